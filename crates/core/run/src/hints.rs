//! What a caller can do next about a run.

use serde_json::json;
use toolbooth_terms::{Terms, verdict::CREDENTIAL_REFUSED};
use toolbooth_wire::{
    Code, Hint, HintCode, RunError, RunStatus,
    run::{Origin, RunResult},
};

use crate::record::Run;

const RETRY_MS_DEFAULT: u32 = 1_000;

pub fn hints(run: &Run, terms: &Terms, result: &RunResult) -> Vec<Hint> {
    if run.status.is_open() {
        return vec![poll(run)];
    }
    let mut hints = Vec::new();
    if let Some(error) = &run.error {
        hints.extend(error.hints.iter().cloned());
        // These have hints of their own.
        if !matches!(run.status, RunStatus::Blocked | RunStatus::Stopped) && !error.is(Code::ConnectionRequired) {
            hints.push(after_failure(run, terms, error));
        }
    }
    if let Some(url) = &result.url
        && !result.inline
    {
        let message = "The result is not in `output`. Fetch it for free, whole or by `pointer`, `offset` and `limit`.";
        hints.push(Hint::new(HintCode::FetchResult, message).with("url", url).with("run_id", &run.id));
    }
    if result.available {
        hints.extend(next_page(run, terms));
    }
    hints
}

fn naming(run: &Run, code: HintCode, message: String) -> Hint {
    Hint::new(code, message).with("run_id", &run.id).with("idempotency_key", &run.idempotency_key)
}

fn poll(run: &Run) -> Hint {
    let Run { id, idempotency_key: key, .. } = run;
    let message = format!(
        "Run {id} is still going. Poll it, or repeat the call with the same key, {key}. A new key would pay again."
    );
    naming(run, HintCode::PollRun, message).with("url", format!("/v1/runs/{id}?wait=30"))
}

fn after_failure(run: &Run, terms: &Terms, error: &RunError) -> Hint {
    let Run { id, idempotency_key: key, .. } = run;
    if error.retryable == Some(true) {
        let message =
            format!("Run {id} is over, and its key, {key}, only replays it. To try again, wait and use a new key.");
        let wait_ms = run.retry_after_ms.unwrap_or(RETRY_MS_DEFAULT);
        return naming(run, HintCode::RetryWithNewKey, message).with("retry_after_ms", wait_ms);
    }
    if error.origin == Origin::Client {
        let message = "The provider refused the input or your provider key. See `error.details`.";
        return Hint::new(HintCode::FixInput, message);
    }
    let never_answered = run.status == RunStatus::TimedOut || run.provider.http_status.is_none();
    let may_have_acted = run.started_at.is_some() && never_answered && error.code != CREDENTIAL_REFUSED;
    if may_have_acted || error.retryable.is_none() {
        let message = format!(
            "The provider may have acted on run {id} (key {key}). Check that before calling again with a new key."
        );
        return naming(run, HintCode::CheckBeforeRetry, message);
    }
    Hint::describe(&terms.tool_id, "Calling again will not help. The contract lists alternatives.")
}

fn next_page(run: &Run, terms: &Terms) -> Option<Hint> {
    let next = run.next_page.as_ref()?;
    let input = &terms.connector.pagination.as_ref()?.input;
    let message =
        format!("For the next page, call again with a new key and this `{input}`. It is billed as a new call.");
    Some(Hint::new(HintCode::NextPage, message).with("input", json!({input: next})))
}
