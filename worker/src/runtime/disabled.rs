//! The operator's disabled tools. The directory holds the list, and keeps a copy in R2 for when it is down.

use std::collections::BTreeSet;

use toolbooth_operator::OperatorCommand;
use toolbooth_wire::admin::Disabled;
use worker::Env;

use super::{
    blobs::Blobs,
    hop::{self, Object},
    within,
};

const COPY_KEY: &str = "operator/disabled.json";

/// The directory, and then the copy, each get `each_ms` to answer.
pub async fn read(env: &Env, each_ms: i64) -> Option<BTreeSet<String>> {
    match hop::call::<Disabled>(env, Object::Directory, &OperatorCommand::Disabled, each_ms).await {
        Ok(list) => Some(list.disabled),
        Err(_) => within(each_ms, from_copy(env)).await.flatten(),
    }
}

/// `None` if it cannot be read. There is none until a tool is first disabled.
async fn from_copy(env: &Env) -> Option<BTreeSet<String>> {
    let Some(bytes) = Blobs::of(env).read_if_there(COPY_KEY).await.ok()? else { return Some(BTreeSet::new()) };
    serde_json::from_slice::<Disabled>(&bytes.to_vec()).ok().map(|list| list.disabled)
}

pub async fn write_copy(env: &Env, list: &Disabled) -> worker::Result<()> {
    Blobs::of(env).put(COPY_KEY, &toolbooth_wire::json::text(list).as_bytes().into()).await
}
