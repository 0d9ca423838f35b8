//! One account: its keys, budgets, runs and ledger.
//!
//! [`Account::step`] is told [`Event`]s and the time, and answers with [`Effect`]s. It does no I/O but SQL.
//!
//! The state has four subjects, `access`, `purchases`, `money` and `books`, and each uses only those before it.
//! Whatever involves several is a function in `rules`, and `commands` says which of those answers a message.

mod access;
mod account;
mod agenda;
mod archive;
mod backup;
mod books;
mod commands;
mod event;
mod money;
mod purchases;
mod rules;
mod settings;
mod state;
mod store;
#[cfg(test)]
mod tests;
mod transaction;
mod upgrade;
mod waiting;
mod work;

pub use self::{
    account::{Account, Step},
    archive::{Parcel, Segments},
    books::{Outgoing, Shipment, StatementLines, UsageLines},
    event::{Chore, Effect, Event, MessageId, READ_DISABLED_MS, Renewal},
    settings::Settings,
};
