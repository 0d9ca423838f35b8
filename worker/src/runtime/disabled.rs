//! The operator's disabled tools. The directory holds the list, and keeps a copy in R2 for when it is down.

use std::collections::BTreeSet;

use toolbooth_operator::OperatorCommand;
use toolbooth_wire::{ApiError, admin::Disabled};
use worker::Env;

use super::{
    blobs::Blobs,
    hop::{self, Object},
};

const COPY_KEY: &str = "operator/disabled.json";

pub async fn from_directory(env: &Env, deadline_ms: i64) -> Result<BTreeSet<String>, ApiError> {
    let list: Disabled = hop::call(env, Object::Directory, &OperatorCommand::Disabled, deadline_ms).await?;
    Ok(list.disabled)
}

/// `None` if it cannot be read, or if no tool has ever been disabled.
pub async fn from_copy(env: &Env) -> Option<BTreeSet<String>> {
    let bytes = Blobs::of(env).read(COPY_KEY).await.ok()?.to_vec();
    serde_json::from_slice::<Disabled>(&bytes).ok().map(|list| list.disabled)
}

pub async fn write_copy(env: &Env, list: &Disabled) -> worker::Result<()> {
    Blobs::of(env).put(COPY_KEY, &toolbooth_wire::json::text(list).as_bytes().into()).await
}
