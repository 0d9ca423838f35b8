//! What an account asks a provider's pacer, and what it is allotted.

use serde::{Deserialize, Serialize};
use toolbooth_terms::connector::Pace;
use toolbooth_wire::SECOND_MS;

/// Accounts come back at least this often, which also keeps the pacer's object in memory.
pub const ASK_AGAIN_MS_MAX: i64 = 5 * SECOND_MS;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ask {
    pub account_id: String,
    pub provider: String,
    pub pace: Pace,
    /// First requests of runs, which also need a place under `concurrency`.
    pub starts: u32,
    /// Requests of runs that are under way, such as polls.
    pub later: u32,
    pub under_way: u32,
    /// The provider has asked for this long a rest.
    pub pause_ms: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Allotment {
    pub permits: Vec<Permit>,
    pub ask_again_ms: i64,
    /// What is left of a rest that the provider has asked some account for.
    pub rest_ms: i64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Permit {
    pub wait_ms: i64,
    pub may_start: bool,
}
