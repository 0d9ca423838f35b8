//! Batches: calls that become ordinary runs, one after another, under one total.
//!
//! A batch has steps, and a step has rounds of calls. A list of calls is one step with one round, in which every call is
//! an item. A waterfall is the same with one item, whose other calls are its fallbacks. A job is given its rounds as its
//! steps are worked out.

mod expiry;
pub mod job;
mod job_calls;
mod lines;
pub mod pace;
mod parts;
pub mod pins;
pub mod reading;
pub mod record;
pub mod round;
mod summary;
pub mod table;
mod unrun;
