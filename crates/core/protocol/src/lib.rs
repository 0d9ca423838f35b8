//! The messages between the edge and the objects, and how they travel. None is stored, and only code of one release
//! reads them, so they may change freely.

pub mod account;
pub mod call;
pub mod directory;
pub mod health;
pub mod pace;
pub mod purchase;
pub mod transport;
