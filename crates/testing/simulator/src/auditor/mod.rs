//! Judges an account by books of its own.

mod approvals;
mod batches;
mod books;
mod bounds;
pub mod cards;
mod connections;
pub mod disabled;
mod liability;
mod losses;
pub mod retries;
mod switches;

pub use self::books::Auditor;
