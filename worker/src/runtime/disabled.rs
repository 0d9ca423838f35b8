//! The operator's disabled tools. The directory holds the list, and keeps a copy in R2 for when it is down.

use std::collections::BTreeSet;

use toolbooth_operator::OperatorCommand;
use toolbooth_wire::{ApiError, admin::Disabled};
use worker::Env;

use super::hop::{self, Object};

pub async fn from_directory(env: &Env, deadline_ms: i64) -> Result<BTreeSet<String>, ApiError> {
    let list: Disabled = hop::call(env, Object::Directory, &OperatorCommand::Disabled, deadline_ms).await?;
    Ok(list.disabled)
}
