//! What the account tells its owner, the operator and the health objects about the past.

pub mod audit;
pub mod changes;
pub mod outbox;
pub mod statement;
pub mod usage;

use std::rc::Rc;

use crate::{archive::Archive, backup::export::Exports};

pub struct Books {
    pub usage: usage::Usage,
    pub outbox: outbox::Outbox,
    pub changes: changes::Changes,
    pub exports: Exports,
    pub archive: Rc<Archive>,
}
