//! How a tool's runs went over the last seven days, across accounts.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Exact, Millis, Usd,
    time::{DAY_MS, MINUTE_MS},
};

pub const WINDOW_DAYS: i64 = 7;
pub const WINDOW_MS: i64 = WINDOW_DAYS * DAY_MS;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HealthStatus {
    /// Too few recent runs to say.
    #[default]
    Unknown,
    Healthy,
    Degraded,
    Outage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct HealthCounts {
    pub evaluated: u64,
    pub completed: u64,
    pub failed: u64,
    pub timed_out: u64,
    pub stopped: u64,
    pub empty: u64,
    pub provider_errors: u64,
    pub platform_errors: u64,
}

/// What is measured for one tool. The rest of [`Health`] follows from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measured {
    pub status: HealthStatus,
    pub counts: HealthCounts,
    pub p50_ms: Option<u32>,
    pub p95_ms: Option<u32>,
    pub last_success_at: Option<Millis>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Health {
    pub status: HealthStatus,
    pub window_days: i64,
    pub window: HealthWindow,
    pub computed_at: Millis,
    pub samples: u64,
    pub counts: HealthCounts,
    pub success_rate: Option<f64>,
    pub provider_error_rate: Option<f64>,
    pub platform_error_rate: Option<f64>,
    pub empty_rate: Option<f64>,
    pub latency: HealthLatency,
    pub last_success_at: Option<Millis>,
    pub p50_ms: Option<u32>,
    pub p95_ms: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct HealthWindow {
    /// Inclusive.
    pub from: Millis,
    /// Exclusive.
    pub to: Millis,
    pub time_basis: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct HealthLatency {
    pub basis: String,
    pub population: String,
    pub samples: u64,
    pub method: String,
    pub p50_ms: Option<u32>,
    pub p95_ms: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct HealthBrief {
    pub status: HealthStatus,
    pub success_rate: Option<f64>,
    pub p50_ms: Option<u32>,
}

fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

impl Measured {
    pub fn success_rate(&self) -> Option<f64> {
        share(self.counts.completed, self.counts.evaluated)
    }

    /// The evaluated runs that say something of the provider.
    pub fn providers_runs(&self) -> u64 {
        self.counts.evaluated.saturating_sub(self.counts.platform_errors)
    }

    /// `None` unless a run has completed.
    pub fn cost_per_success(&self, price: Usd) -> Option<Usd> {
        Usd::rounded(&price.exact().times(&self.providers_runs().into()), &Exact::from(self.counts.completed))
    }

    pub fn brief(&self) -> HealthBrief {
        HealthBrief { status: self.status, success_rate: self.success_rate(), p50_ms: self.p50_ms }
    }

    pub fn in_full(&self, cutoff: Millis) -> Health {
        let Self { status, counts, p50_ms, p95_ms, last_success_at } = *self;
        Health {
            status,
            window_days: WINDOW_DAYS,
            window: HealthWindow { from: cutoff.minus(WINDOW_MS), to: cutoff, time_basis: "completed_at".into() },
            computed_at: cutoff,
            samples: counts.evaluated,
            counts,
            success_rate: self.success_rate(),
            provider_error_rate: share(counts.provider_errors, counts.evaluated),
            platform_error_rate: share(counts.platform_errors, counts.evaluated),
            empty_rate: share(counts.empty, counts.evaluated.saturating_add(counts.stopped)),
            latency: HealthLatency {
                basis: "execution".into(),
                population: "completed".into(),
                samples: counts.completed,
                method: "nearest_rank".into(),
                p50_ms,
                p95_ms,
            },
            last_success_at,
            p50_ms,
            p95_ms,
        }
    }
}

/// Every measured tool at one cutoff.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// `None` before the first one is read.
    pub cutoff: Option<Millis>,
    pub tools: BTreeMap<String, Measured>,
    /// The ids of those in an outage, so that find need not look through them all.
    pub outages: Vec<String>,
}

impl Snapshot {
    pub fn of(&self, tool_id: &str) -> Measured {
        self.tools.get(tool_id).copied().unwrap_or_default()
    }

    pub fn in_full(&self, tool_id: &str, now: Millis) -> Health {
        self.of(tool_id).in_full(self.cutoff.unwrap_or(now.floor(MINUTE_MS)))
    }
}
