//! Follows one pointer through a scan.

use std::ops::Range;

use super::scan::{Kind, Segment, Visitor};
use crate::pointer::Pointer;

#[derive(Clone, Debug)]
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

#[derive(Clone, Debug)]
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
        self.found.as_mut().filter(|_| self.on_path == depth && depth > self.segments.len())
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
        } else if depth.checked_sub(1).is_none_or(|index| self.segments.get(index).is_some_and(|name| segment.is(name))) {
            self.on_path = depth.saturating_add(1);
            // Of two equal keys the later wins, as in other parsers.
            self.found = (depth == self.segments.len()).then_some(Found {
                kind,
                start,
                end: None,
                children: 0,
                window: None,
                taken: 0,
            });
        }
    }

    fn close(&mut self, depth: usize, end: usize) {
        let (wanted, bytes_max) = (self.window.clone(), self.window_bytes_max);
        if let Some(parent) = self.parent_of(depth) {
            if let Some(window) = parent
                .window
                .as_mut()
                .filter(|window| wanted.contains(&parent.children) && end.saturating_sub(window.start) <= bytes_max)
            {
                (window.end, parent.taken) = (end, parent.taken.saturating_add(1));
            }
            parent.children = parent.children.saturating_add(1);
        } else if self.on_path > depth {
            self.on_path = depth;
            if let Some(found) = self.found.as_mut().filter(|_| depth == self.segments.len()) {
                found.end = Some(end);
            }
        }
    }
}
