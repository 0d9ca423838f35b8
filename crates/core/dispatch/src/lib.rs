//! One call to a provider: its credentials and token, its redirects, its payment, its reply's way into storage, and its
//! handover to a sender. It reports what happened, and the run's state machine says what follows.

mod connections;
mod credentials;
pub mod grants;
mod handover;
mod network;
mod parts;
mod provider;
mod receive;
mod registration;
mod request;
mod send;
mod sender;
mod spool;
mod stalls;
pub mod stripe;
#[cfg(test)]
mod tests;
mod tidying;
mod token_endpoint;
mod token_keeper;
mod upstream;
pub mod webhook;
mod x402;

pub use self::{
    connections::{Connections, News},
    parts::Destination,
    sender::Sender,
    spool::Spool,
    tidying::Tidying,
    token_keeper::TokenKeeper,
};
