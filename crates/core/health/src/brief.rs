//! What the list of runs needs beyond a health sample.

use serde::{Deserialize, Serialize};
use toolbooth_wire::Usd;

/// What a sample does not say of its run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    pub id: String,
    pub charge: Usd,
    pub error: Option<String>,
}
