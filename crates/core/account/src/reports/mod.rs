//! What the account tells its owner, the operator and the health objects about the past.

pub mod audit;
pub mod changes;
pub mod csv;
pub mod outbox;
pub mod printing;
pub mod statement;
pub mod usage;
