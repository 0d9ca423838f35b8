//! Follows one pointer through a scan.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use toolbooth_wire::json::scan::{Kind, Segment, Visitor};

use crate::pointer::Pointer;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Found {
    pub kind: Kind,
    pub start: usize,
    /// `None` until the value closes.
    pub end: Option<usize>,
    /// Items or members.
    pub children: usize,
    /// The bytes of the children that fall in the probe's window.
    pub window: Option<Range<usize>>,
    /// How many children those are.
    pub taken: usize,
}

impl Found {
    pub fn is_empty(&self) -> bool {
        match self.kind {
            Kind::Null => true,
            Kind::Object | Kind::Array => self.children == 0,
            Kind::String => self.end == self.start.checked_add(2),
            Kind::Number | Kind::True | Kind::False => false,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    segments: Vec<String>,
    /// How many of the values now open lie on the pointer's path.
    on_path: usize,
    window: Range<usize>,
    /// The window stops before a child that would take it past this.
    pub window_bytes_max: usize,
    pub found: Option<Found>,
}

impl Probe {
    pub fn new(at: &Pointer, window: Range<usize>) -> Self {
        Self { segments: at.steps(), on_path: 0, window, window_bytes_max: usize::MAX, found: None }
    }

    /// The value that the pointer names, if one at `depth` is its child.
    fn parent_of(&mut self, depth: usize) -> Option<&mut Found> {
        let is_child = self.on_path == depth && depth > self.segments.len();
        if is_child { self.found.as_mut() } else { None }
    }

    /// Whether a value at `depth`, whose parent is on the pointer's path, is on it too. The root always is.
    fn follows_path(&self, depth: usize, segment: Segment<'_>) -> bool {
        let Some(index) = depth.checked_sub(1) else { return true };
        self.segments.get(index).is_some_and(|name| segment.is(name))
    }
}

impl Visitor for Probe {
    fn open(&mut self, depth: usize, segment: Segment<'_>, kind: Kind, start: usize) {
        if self.on_path != depth {
            return;
        }
        let first_wanted = self.window.start;
        if let Some(parent) = self.parent_of(depth) {
            if parent.children == first_wanted {
                let start = if let Segment::Key(_, key_start) = segment { key_start } else { start };
                parent.window = Some(start..start);
            }
        } else if self.follows_path(depth, segment) {
            self.on_path = depth.saturating_add(1);
            // Of two equal keys the later wins, as in other parsers.
            self.found = None;
            if depth == self.segments.len() {
                self.found = Some(Found { kind, start, end: None, children: 0, window: None, taken: 0 });
            }
        }
    }

    fn close(&mut self, depth: usize, end: usize) {
        let wanted = self.window.clone();
        let bytes_max = self.window_bytes_max;
        if let Some(parent) = self.parent_of(depth) {
            if wanted.contains(&parent.children)
                && let Some(window) = &mut parent.window
                && end.saturating_sub(window.start) <= bytes_max
            {
                window.end = end;
                parent.taken = parent.taken.saturating_add(1);
            }
            parent.children = parent.children.saturating_add(1);
        } else if self.on_path > depth {
            self.on_path = depth;
            if depth == self.segments.len()
                && let Some(found) = &mut self.found
            {
                found.end = Some(end);
            }
        }
    }
}
