//! Batches: lists of calls that become ordinary runs, one after another, under one total.

pub mod pace;
pub mod reading;
pub mod record;
pub mod table;
mod unrun;
