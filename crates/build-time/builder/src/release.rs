//! What a package says of itself.

use std::fmt;

use serde::{Deserialize, Serialize};
use toolbooth_wire::Millis;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Release {
    pub version: String,
    pub commit: String,
    /// Of that commit. It is what tells a newer package from an older one.
    pub date: Millis,
}

impl Release {
    pub const FILE: &str = "release.json";
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({} of {})", self.version, self.commit, self.date)
    }
}
