//! What the account tells its owner, the operator and the health objects about the past.

mod audit;
mod changes;
mod outbox;
mod statement;
mod usage;
mod webhooks;

pub use self::{
    audit::Recount,
    changes::Changes,
    outbox::{Outbox, Shipment},
    statement::{Reading, StatementLines},
    usage::{Sums, Usage, UsageLines},
    webhooks::{Outgoing, Webhooks},
};

use std::rc::Rc;

use crate::{archive::Archive, backup::export::Exports};

pub struct Books {
    pub usage: Usage,
    pub outbox: Outbox,
    pub changes: Changes,
    pub webhooks: Webhooks,
    pub exports: Exports,
    pub archive: Rc<Archive>,
}
