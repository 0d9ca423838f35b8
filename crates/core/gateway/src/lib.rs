//! The edge, on any runtime: who is calling, what they may send, and the operations.
//!
//! `router` sends a request to `http` or `mcp`. Each learns from `auth` who is calling, hands a `Call` to `operations`,
//! and encodes the typed `Output` once. Operations reach objects through `gateway`, and the catalog through `snapshots`.

mod auth;
mod body;
mod body_memory;
mod credentials;
mod gateway;
mod http;
mod incoming;
mod mcp;
mod operations;
mod principal;
mod refusals;
mod reply;
mod router;
mod snapshots;
mod spreadsheet;
#[cfg(test)]
mod tests;

pub use self::router::serve;
