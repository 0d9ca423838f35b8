//! Why a node takes no new work. The server that runs the Worker says so through a setting.

use serde::{Deserialize, Serialize};

use crate::ApiError;

pub const CLOSURE_SETTING: &str = "TOOLBOOTH_CLOSED";

/// Under each of these, a batch begins no further call, and runs that were accepted go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Closure {
    Stopping,
    /// Its peers are taking its objects over, and the runtime passes new requests on to them.
    LeavingCluster,
    DiskFull,
}

impl Closure {
    /// What a new run or batch is told.
    pub fn refusal(self) -> Option<ApiError> {
        match self {
            Self::Stopping => Some(ApiError::unavailable("The gateway is stopping, so nothing was run.")),
            Self::DiskFull => Some(ApiError::unavailable("The gateway's disk is full, so nothing was run.")),
            Self::LeavingCluster => None,
        }
    }
}
