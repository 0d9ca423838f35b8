//! The messages between the edge and the objects, and how they travel. None is stored, and only code of one release
//! reads them, so they may change freely.

mod account;
mod call;
pub mod connection;
pub mod directory;
pub mod health;
mod job;
mod pace;
mod purchase;
mod stage;
pub mod transport;

pub use self::{
    account::*,
    call::*,
    directory::OperatorCommand,
    health::HealthCommand,
    job::*,
    pace::*,
    purchase::*,
    stage::*,
    transport::{DEADLINE_MS, Object},
};
