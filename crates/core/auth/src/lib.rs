//! Credentials, as both the edge and an account know them. Nothing here is stored or does I/O.

mod actor;
mod consent;
mod link;
pub mod secrets;

pub use self::{
    actor::{Actor, Holder},
    consent::{ACCESS_MS, Consent, Exchanged, SIGN_IN_MS, TokenExchange},
    link::ResultLink,
};
