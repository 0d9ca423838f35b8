//! The strings, numbers and booleans of a JSON text, each with its pointer.

use std::ops::Range;

use toolbooth_wire::json::{
    pointer_to,
    scan::{Kind, Segment, Visitor},
};

/// Values with longer pointers are passed over.
const POINTER_BYTES_MAX: usize = 1_024;

#[derive(Default)]
pub struct Leaves {
    pointer: String,
    /// For each open value, the length of its parent's pointer.
    lengths: Vec<usize>,
    leaf_start: Option<usize>,
    found: Vec<(String, Range<usize>)>,
}

impl Leaves {
    /// Those that have closed since the last call.
    pub fn take(&mut self) -> Vec<(String, Range<usize>)> {
        std::mem::take(&mut self.found)
    }
}

impl Visitor for Leaves {
    fn open(&mut self, _: usize, segment: Segment<'_>, kind: Kind, start: usize) {
        self.lengths.push(self.pointer.len());
        if self.pointer.len() <= POINTER_BYTES_MAX {
            self.pointer.push_str(&match segment {
                Segment::Root => String::new(),
                Segment::Index(index) => format!("/{index}"),
                Segment::Key(quoted, _) => {
                    pointer_to("", &serde_json::from_slice::<String>(quoted).unwrap_or_default())
                }
            });
        }
        self.leaf_start = if matches!(kind, Kind::Object | Kind::Array | Kind::Null) { None } else { Some(start) };
    }

    fn close(&mut self, _: usize, end: usize) {
        if let Some(start) = self.leaf_start.take()
            && self.pointer.len() <= POINTER_BYTES_MAX
        {
            self.found.push((self.pointer.clone(), start..end));
        }
        self.pointer.truncate(self.lengths.pop().unwrap_or(0));
    }
}
