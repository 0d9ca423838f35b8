//! Async tools: the request submits a task, which is then polled until it ends.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::request_spec::RequestSpec;
use crate::{pointer::Pointer, reply::Reply};

pub const TASK_ID: &str = "task_id";
const POLL_MS_DEFAULT: u32 = 1_000;
const POLL_MS_CEILING: u32 = 15_000;
const REFERENCE_BYTES_MAX: usize = 1_024;

/// The paths of `poll`, `result` and `cancel` take `{task_id}` and the names under `values`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Task {
    /// Where the first reply has the task's id.
    pub task_id: Pointer,
    /// More values to keep from the provider's replies.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, Pointer>,
    pub poll: RequestSpec,
    /// The wait before the first poll. It grows by half each time, to 15 s.
    pub poll_ms: Option<u32>,
    /// Where a poll's reply has the status. One that is not listed below means still running.
    pub status: Pointer,
    pub succeeded: Vec<String>,
    #[serde(default)]
    pub failed: Vec<String>,
    #[serde(default)]
    pub stopped: Vec<String>,
    #[serde(default)]
    pub timed_out: Vec<String>,
    /// Fetches the output. Without it, the output is the last poll's reply.
    pub result: Option<RequestSpec>,
    /// Makes the tool stoppable.
    pub cancel: Option<RequestSpec>,
    /// The first final cost is provisional: poll once more after this long, then settle.
    pub cost_after_ms: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskEnd {
    Succeeded,
    Failed,
    Stopped,
    TimedOut,
}

impl Task {
    pub fn end(&self, status: &str) -> Option<TaskEnd> {
        let lists = [
            (&self.succeeded, TaskEnd::Succeeded),
            (&self.failed, TaskEnd::Failed),
            (&self.stopped, TaskEnd::Stopped),
            (&self.timed_out, TaskEnd::TimedOut),
        ];
        lists.into_iter().find(|(names, _)| names.iter().any(|name| name == status)).map(|(_, end)| end)
    }

    /// The named values, `task_id` among them, that this reply has.
    pub fn references(&self, reply: &Reply) -> impl Iterator<Item = (String, String)> {
        let named = self.values.iter().map(|(name, at)| (name.as_str(), at)).chain([(TASK_ID, &self.task_id)]);
        let usable = |text: &String| (1..=REFERENCE_BYTES_MAX).contains(&text.len());
        named.filter_map(move |(name, at)| Some((name.to_owned(), reply.scalar(at).filter(usable)?)))
    }

    pub fn wait_before_poll_ms(&self, polls_made: u32) -> u32 {
        let first = self.poll_ms.unwrap_or(POLL_MS_DEFAULT);
        let grown = (0..polls_made.min(32)).fold(first, |wait, _| wait.saturating_add(wait / 2));
        grown.min(POLL_MS_CEILING.max(first))
    }
}
