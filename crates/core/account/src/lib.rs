//! One account: its keys, budgets, runs and ledger.
//!
//! [`Account`] does no I/O but SQL. It is told what happened and when, and answers with [`effect::Effect`]s for its
//! shell to carry out. The Durable Object and the simulator are two such shells.
//!
//! Each folder uses only those before it: `store`, `archive`, `backup`, `access`, `runs`, `batches`, `money`, `reports`, and then `turn`, where one
//! transaction brings them together.

mod access;
mod account;
mod agenda;
mod archive;
mod backup;
mod batches;
pub mod effect;
pub mod message;
mod money;
pub mod pacer;
mod reports;
mod runs;
mod settings;
mod state;
mod store;
#[cfg(test)]
mod tests;
mod turn;
mod upgrade;
mod uploads;

pub use self::{
    account::{Account, account_not_found},
    archive::{segment::Parcel, shelf::Segments},
    money::top_ups::{Enquiry, PaymentNews},
    reports::{
        csv::usage_csv,
        outbox::{Shipment, Update},
        printing::{statement_csv, statement_page},
        statement::StatementLines,
        usage::UsageLines,
    },
    settings::Settings,
    turn::waiting::{Handled, Waiting},
};
