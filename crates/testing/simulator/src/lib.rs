//! Drives the real gateway, objects, accounts and dispatch through seeded faults, by HTTP and MCP. Only the clock,
//! storage and network are replaced. An auditor with its own books checks the promises after every step.

/// Ends the simulation with a finding unless the condition holds.
macro_rules! require {
    ($holds:expr, $($finding:tt)+) => {
        if $holds {} else {
            return Err(format!($($finding)+));
        }
    };
}

mod acts;
mod auditor;
mod bank;
mod callers;
mod client;
mod grantor;
mod provider;
mod seller;
mod storage;
mod tools;
mod units;
mod world;

use self::units::{CENT, Checked, Pico, pico, usd};
pub use self::{units::Tally, world::simulate};
