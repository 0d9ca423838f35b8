//! The account's runs: their table, how they are read, what is under way, and when their payloads go.

pub mod active;
pub mod disabled;
mod excused_payments;
pub mod listeners;
pub mod listing;
mod permits;
pub mod reading;
pub mod retention;
pub mod reusable;
pub mod table;
pub mod terms_cache;
pub mod traffic;
pub mod trash;
pub mod undelivered;
