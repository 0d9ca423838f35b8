//! Credentials, as both the edge and an account know them. Nothing here is stored or does I/O.

mod actor;
mod consent;
pub mod secrets;

pub use self::{
    actor::Actor,
    consent::{ACCESS_MS, Consent, Exchanged, SIGN_IN_MS, TokenExchange},
};
