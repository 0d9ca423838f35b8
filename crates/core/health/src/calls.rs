//! How the runs of one tool have ended, and how long they took.

use serde::{Deserialize, Serialize};
use toolbooth_wire::{RunStatus, json};

use crate::{Activity, counter::Counter};

/// The upper bounds of the latency histogram's buckets.
pub const LATENCY_BOUNDS_MS: [u32; 11] = [10, 25, 50, 100, 250, 500, 1_000, 2_500, 10_000, 30_000, 120_000];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Calls {
    pub by_status: Counter<String>,
    /// The completed runs, by the lowest of [`LATENCY_BOUNDS_MS`] that they are within, or else `u32::MAX`.
    pub by_latency: Counter<u32>,
    pub latency_sum_ms: u64,
}

impl Calls {
    pub(crate) fn count(&mut self, activity: &Activity) {
        for sample in &activity.samples {
            self.by_status.add(json::name(&sample.status), 1);
        }
        for sample in activity.samples.iter().filter(|sample| sample.status == RunStatus::Completed) {
            let bound = LATENCY_BOUNDS_MS.into_iter().find(|bound| sample.latency_ms <= *bound);
            self.by_latency.add(bound.unwrap_or(u32::MAX), 1);
            self.latency_sum_ms = self.latency_sum_ms.saturating_add(sample.latency_ms.into());
        }
        if !activity.blocked.is_empty() {
            self.by_status.add(json::name(&RunStatus::Blocked), activity.blocked.total());
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.by_status.merge(&other.by_status);
        self.by_latency.merge(&other.by_latency);
        self.latency_sum_ms = self.latency_sum_ms.saturating_add(other.latency_sum_ms);
    }
}
