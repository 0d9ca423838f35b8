//! The commands for a catalog's maintainer that both `cargo xtask` and `toolbooth-server` have.

pub mod check;
pub mod diff;
pub mod import;
pub mod ranges;
