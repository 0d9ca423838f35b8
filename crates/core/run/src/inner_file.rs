//! A file that a result holds in base64, once it has been decoded and stored beside that result.

use serde::{Deserialize, Serialize};
use toolbooth_terms::files::RUN_ID_PREFIX;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InnerFile {
    /// Where its string begins in the result.
    pub start: usize,
    pub bytes: usize,
    pub content_type: String,
}

impl InnerFile {
    /// What an input or a link calls it.
    pub fn handle(&self, run_id: &str) -> String {
        format!("{run_id}_{}", self.start)
    }

    /// The run that a handle is of, and its `start` if it is of a file inside the result.
    pub fn named_by(handle: &str) -> (&str, Option<usize>) {
        let inner = handle.rsplit_once('_').filter(|(run_id, _)| run_id.starts_with(RUN_ID_PREFIX));
        inner.and_then(|(run_id, start)| Some((run_id, Some(start.parse().ok()?)))).unwrap_or((handle, None))
    }

    /// It is in the run's folder.
    pub fn blob_key(&self, account_id: &str, run_id: &str) -> String {
        format!("{account_id}/{run_id}/file-{}", self.start)
    }
}
