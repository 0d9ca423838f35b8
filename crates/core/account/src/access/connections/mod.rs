//! People's and the account's own accounts at providers. Their keys and tokens are sealed, and nothing here can open them.

mod attempts;
mod record;
mod revocations;
mod table;
mod wishes;

pub use self::{
    attempts::Attempts,
    record::{Connection, Owner},
    revocations::Revocations,
    table::{Connections, Stored, as_seen_by},
    wishes::Wishes,
};
