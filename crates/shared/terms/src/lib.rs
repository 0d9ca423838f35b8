//! A tool's terms: what it costs, what is sent for it and how the reply is read. No I/O.

pub mod authorizer;
pub mod bill;
pub mod condition;
pub mod connector;
pub mod defaults;
mod fault;
pub mod files;
pub mod grant;
pub mod keyring;
pub mod mcp;
pub mod network;
pub mod one_or_many;
pub mod pagination;
pub mod pointer;
pub mod price;
pub mod quantity;
pub mod reply;
pub mod request;
pub mod terms;
mod text;
pub mod token;
pub mod verdict;
pub mod x402;

pub use terms::{Plan, Terms};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
