//! An account's export, and its restore.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Millis, admin::LocationHint};

pub const EXPORT_FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportQuery {
    /// The `next_cursor` of the part before.
    pub cursor: Option<String>,
}

/// Applied in order, the parts give the account as it stood at the last one.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ExportPart {
    pub format: u32,
    pub account_id: String,
    pub export_id: String,
    /// From 0.
    pub number: u32,
    pub taken_at: Millis,
    /// It tells whether a gateway has the same `TOOLBOOTH_SECRET_KEY`, and nothing of that key.
    pub secret_check: String,
    pub tables: Vec<TableRows>,
    /// The account's own row, in the last part.
    pub account: Option<String>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TableRows {
    pub name: String,
    pub columns: Vec<String>,
    /// Each takes the place of any earlier one with its key.
    pub rows: Vec<Vec<Value>>,
    /// The keys of rows that have gone since the export began.
    pub deleted: Vec<Vec<Value>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BlobQuery {
    /// Leaves out those that were stored well after this.
    pub until: Option<Millis>,
    pub cursor: Option<String>,
}

/// What an account has in R2: its archive, uploads, and large inputs and results.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BlobPage {
    pub blobs: Vec<BlobInfo>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BlobInfo {
    pub name: String,
    pub bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BlobName {
    pub name: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RestoreOptions {
    /// Where the account is to live. Only the first request about it decides that.
    pub location_hint: Option<LocationHint>,
    /// Restores it although `TOOLBOOTH_SECRET_KEY` has changed, so that none of its keys will work.
    pub new_secret: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RestoreProgress {
    /// The account exists, whether it was restored or not.
    pub is_open: bool,
    /// The export that it is being, or was, restored from.
    pub export_id: Option<String>,
    /// How many parts of that have come.
    pub parts: u32,
}
