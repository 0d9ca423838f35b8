//! Bytes that stay with the runtime until they are asked for, because wasm memory never shrinks.

use std::{any::Any, rc::Rc};

use futures::{channel::mpsc::UnboundedReceiver, future::LocalBoxFuture};

/// Everything that is being read has a few copies of its current piece in wasm memory.
pub const PIECE_BYTES_MAX: usize = 32 * 1024;

pub type Pending<'a, T> = LocalBoxFuture<'a, T>;

/// What the runtime said when it failed. It is for the log, and never for a caller.
#[derive(Debug, derive_more::Display)]
pub struct Fault(pub String);

/// A runtime gets back only its own buffers and streams, and knows them by [`Any`].
pub trait Buffer: Any {
    fn size(&self) -> usize;
    fn append(&self, bytes: &[u8]);
    /// It keeps its capacity.
    fn clear(&self);
    fn to_vec(&self) -> Vec<u8>;
}

/// Dropping it closes its connection, unless it was read to its end.
pub trait Stream: Any {
    /// The next piece, of at most [`PIECE_BYTES_MAX`].
    fn read(&mut self) -> Pending<'_, Result<Option<Vec<u8>>, Fault>>;
    /// For a stream of known length, of which nothing has been read.
    fn read_whole(&mut self) -> Pending<'_, Result<Rc<dyn Buffer>, Fault>>;
}

impl dyn Stream {
    /// `None` if it is longer, or breaks off.
    pub async fn read_up_to(&mut self, bytes_max: usize) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        while let Some(piece) = self.read().await.ok()? {
            bytes.extend(piece);
            if bytes.len() > bytes_max {
                return None;
            }
        }
        Some(bytes)
    }
}

/// What is sent, answered or stored.
#[derive(derive_more::From)]
pub enum Body {
    Empty,
    #[from(String)]
    Bytes(Vec<u8>),
    Buffer(Rc<dyn Buffer>),
    Stream(Box<dyn Stream>),
    /// One after another, with the length that they come to.
    Joined(Vec<Body>, u64),
    /// Pieces that are still to be written. It ends when their writer is dropped.
    Channel(UnboundedReceiver<Vec<u8>>),
}
