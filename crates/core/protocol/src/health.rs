//! What health objects and their relays are asked.

use futures::future::try_join_all;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use toolbooth_health::{Delivery, SHARDS, runs::Search, totals::Counter};
use toolbooth_platform::Env;
use toolbooth_wire::{ApiError, Millis};

use crate::transport::{self, DEADLINE_MS, Object};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HealthCommand {
    /// Answers with whether the shard is busy.
    Ingest(Vec<Delivery>),
    Snapshot,
    Margin {
        first: Millis,
        last: Millis,
    },
    Runs(Search),
    Totals,
    /// The requests that an edge has refused, by code.
    CountRefusals(Counter<String>),
}

/// A relay answers it with what the shard has said.
#[derive(Serialize, Deserialize)]
pub struct PassOn {
    pub shard: u8,
    pub delivery: Delivery,
}

pub async fn ask_every_shard<T: DeserializeOwned>(env: &Env, command: &HealthCommand) -> Result<Vec<T>, ApiError> {
    try_join_all((0..SHARDS).map(|shard| transport::call(env, Object::Health(shard), command, DEADLINE_MS))).await
}
