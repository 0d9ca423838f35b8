//! The memory that a request's body has leased. It is kept until the answer, but for that of a large input.

use std::cell::{Cell, OnceCell};

use toolbooth_platform::{Lease, memory::KIB};

/// About what a request takes beside its body. That covers a few parsed values too.
pub const REQUEST_BYTES: usize = 4 * KIB;

#[derive(Default)]
pub struct BodyMemory {
    for_text: OnceCell<Lease>,
    for_values: OnceCell<Lease>,
    text_bytes: Cell<usize>,
    input_bytes: Cell<usize>,
}

impl BodyMemory {
    pub fn keep_for_text(&self, lease: Lease) {
        self.for_text.set(lease).ok();
    }

    pub fn keep_for_values(&self, lease: Lease) {
        self.for_values.set(lease).ok();
    }

    pub fn note_sizes(&self, text_bytes: usize, input_bytes: usize) {
        self.text_bytes.set(text_bytes);
        self.input_bytes.set(input_bytes);
        self.shrink_to(text_bytes);
    }

    /// Whether letting it go is worth a second message to the account.
    pub fn has_large_input(&self) -> bool {
        self.input_bytes.get() > REQUEST_BYTES
    }

    pub fn release_input(&self) {
        self.shrink_to(self.text_bytes.get().saturating_sub(self.input_bytes.take()));
    }

    fn shrink_to(&self, bytes: usize) {
        self.for_text.get().inspect(|lease| lease.shrink_to(bytes.saturating_add(REQUEST_BYTES)));
    }
}
