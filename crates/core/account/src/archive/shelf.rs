//! The segments that a request has at hand.
//!
//! A transaction cannot wait for object storage. So one that needs a segment which is not at hand fails and names it,
//! and the object fetches it and sends the message again. No segment outlives its request.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use toolbooth_sql::SqlError;
use toolbooth_wire::ApiError;

use super::segment::Segment;

/// Those that have been fetched for one message.
#[derive(Clone, Default)]
pub struct Segments(HashMap<String, Rc<Segment>>);

impl Segments {
    pub fn add(&mut self, blob: String, bytes: &[u8]) -> Result<(), ApiError> {
        let segment =
            Segment::read(&blob, bytes).ok_or_else(|| ApiError::unavailable("A part of the archive is damaged."))?;
        self.0.insert(blob, Rc::new(segment));
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

#[derive(Default)]
pub struct Shelf {
    at_hand: RefCell<Segments>,
    lacking: RefCell<Option<String>>,
}

impl Shelf {
    pub fn stock(&self, segments: &Segments) {
        self.at_hand.replace(segments.clone());
    }

    /// Returns the segment that was asked for in vain, if one was.
    pub fn clear(&self) -> Option<String> {
        self.at_hand.take();
        self.lacking.take()
    }

    pub fn is_lacking(&self) -> bool {
        self.lacking.borrow().is_some()
    }

    /// For a report in pages that has just failed: whether that was for want of a segment, and it has read enough of
    /// them to end its page instead.
    pub fn ends_page(&self) -> bool {
        const SEGMENTS_PER_PAGE: usize = 2;
        self.at_hand.borrow().count() >= SEGMENTS_PER_PAGE && self.lacking.take().is_some()
    }

    pub fn get(&self, blob: &str) -> Result<Rc<Segment>, SqlError> {
        if let Some(segment) = self.at_hand.borrow().0.get(blob) {
            return Ok(segment.clone());
        }
        self.lacking.replace(Some(blob.to_owned()));
        Err(SqlError(format!("{blob} is not at hand")))
    }
}
