//! A run as its caller sees it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};
use toolbooth_terms::{
    Terms,
    reply::{Content, part},
};
use toolbooth_wire::{
    Hint, HintCode, Millis,
    limits::INLINE_OUTPUT_BYTES_MAX,
    run::{self as wire, Billing, BillingReason, BillingStatus, KeyOwner, RunError, RunResult, RunStatus},
};

use crate::Run;

const RETRY_MS_DEFAULT: u32 = 1_000;

/// A run, with the R2 keys of what the edge has yet to put into it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Receipt {
    pub run: wire::Run,
    pub input_blob: Option<String>,
    pub output_blob: Option<(String, Content)>,
}

pub struct View<'a> {
    pub replayed: bool,
    /// The answer to the invoke that made the run. Any other reading charges nothing new.
    pub is_first: bool,
    pub with_output: bool,
    pub input: Option<&'a str>,
    pub output: Option<&'a str>,
}

impl Run {
    pub fn receipt(mut self, terms: &Terms, view: &View<'_>, now: Millis) -> Receipt {
        let expired = self.is_expired(now);
        if expired {
            self.forget_quotations();
        }
        // An async run holds its result for a while before it completes.
        let stored = self.output.as_ref().filter(|_| self.status == RunStatus::Completed);
        let available = stored.filter(|_| !expired);
        let fits =
            |output: &&crate::Output| output.content != Content::Binary && output.bytes <= INLINE_OUTPUT_BYTES_MAX;
        let inline = available.filter(fits).filter(|_| view.with_output);
        let result = RunResult {
            available: available.is_some(),
            expired: stored.is_some() && expired,
            bytes: stored.map(|output| output.bytes),
            content_type: stored.map(|output| output.content_type.clone()).filter(|name| !name.is_empty()),
            expires_at: stored.and(self.expires_at),
            url: available.map(|_| format!("/v1/runs/{}/result", self.id)),
            inline: inline.is_some(),
        };
        let hints = self.hints(terms, &result);
        let run = wire::Run {
            object: "run".to_owned(),
            status: self.status,
            tool_id: terms.tool_id.clone(),
            tool_version: terms.tool_version.clone(),
            provider: terms.provider.clone(),
            input: view.input.filter(|_| !expired).and_then(|text| RawValue::from_string(text.to_owned()).ok()),
            created_at: self.created_at,
            started_at: self.started_at,
            completed_at: self.completed_at,
            latency_ms: self.latency_ms(),
            replayed: view.replayed,
            stoppable: self.is_stoppable(terms),
            error: self
                .error
                .clone()
                .filter(|_| !self.status.is_open())
                .map(|error| RunError { hints: hints.clone(), ..error }),
            billing: self.billing(terms, view.is_first),
            result,
            next_cursor: self.next_page.as_ref().filter(|_| stored.is_some()).map(cursor_text),
            hints,
            output: inline.zip(view.output).and_then(|(output, text)| part::as_value(output.content, text.as_bytes())),
            output_preview: None,
            run_id: self.id,
            session_id: self.session_id,
            idempotency_key: self.idempotency_key,
            caller: self.caller,
            channel: self.channel,
            provider_response: self.provider,
        };
        let output_blob = inline.and_then(|output| Some((output.blob.clone()?, output.content)));
        Receipt { run, input_blob: self.input_blob.filter(|_| !expired && view.with_output), output_blob }
    }

    fn billing(&self, terms: &Terms, is_first: bool) -> Billing {
        let (charge, bill) = (self.charge(), self.bill.as_ref());
        let (status, reason) = match bill {
            _ if self.status == RunStatus::Blocked => (BillingStatus::None, BillingReason::BlockedBeforeExecution),
            None => (BillingStatus::Reserved, BillingReason::Charged),
            Some(bill) if self.refunded.is_zero() => (BillingStatus::Settled, bill.reason),
            Some(bill) if self.refunded < charge => (BillingStatus::RefundedPartial, bill.reason),
            Some(bill) => (BillingStatus::RefundedFull, bill.reason),
        };
        let meters = bill.map(|bill| bill.meters.clone()).unwrap_or_default();
        Billing {
            status,
            reason,
            currency: "USD".to_owned(),
            pricing_version: terms.pricing_version.clone(),
            price_multiplier: Some(self.hold.multiplier.clone()),
            promotion_id: self.hold.promotion_id.clone(),
            max_cost_usd: self.max_cost,
            reserved_usd: self.reserved(),
            base_charge_usd: bill.and_then(|bill| bill.base),
            customer_charge_usd: charge,
            customer_refund_usd: self.refunded,
            net_charge_usd: charge.saturating_sub(self.refunded),
            charge_is_new: is_first && self.status != RunStatus::Blocked,
            usage: meters.first().cloned(),
            meters,
            credential: match (&terms.connector.auth, self.hold.own_key) {
                (None, _) => KeyOwner::None,
                (Some(_), false) => KeyOwner::Operator,
                (Some(_), true) => KeyOwner::Account,
            },
        }
    }

    fn hints(&self, terms: &Terms, result: &RunResult) -> Vec<Hint> {
        let (id, key) = (&self.id, &self.idempotency_key);
        let naming_run =
            |code: HintCode, message: String| Hint::new(code, message).with("run_id", id).with("idempotency_key", key);
        if self.status.is_open() {
            let message = format!(
                "Run {id} is still going. Poll it, or repeat the call with the same key, {key}. A new key would pay again."
            );
            return vec![naming_run(HintCode::PollRun, message).with("url", format!("/v1/runs/{id}?wait=30"))];
        }
        let mut hints = Vec::new();
        if let Some(error) = &self.error {
            hints.extend(error.hints.iter().cloned());
            let may_have_acted = self.started_at.is_some()
                && (self.status == RunStatus::TimedOut || self.provider.http_status.is_none());
            match error.retryable {
                _ if self.status == RunStatus::Blocked => {}
                Some(true) => {
                    let message = format!(
                        "Run {id} is over, and its key, {key}, only replays it. To try again, wait and use a new key."
                    );
                    let wait_ms = self.retry_after_ms.unwrap_or(RETRY_MS_DEFAULT);
                    hints.push(naming_run(HintCode::RetryWithNewKey, message).with("retry_after_ms", wait_ms));
                }
                _ if error.origin == wire::Origin::Client => {
                    hints.push(Hint::new(
                        HintCode::FixInput,
                        "The provider refused the input or your provider key. See `error.details`.",
                    ));
                }
                retryable if may_have_acted || retryable.is_none() => {
                    let message = format!(
                        "The provider may have acted on run {id} (key {key}). Check that before calling again with a new key."
                    );
                    hints.push(naming_run(HintCode::CheckBeforeRetry, message));
                }
                _ => hints.push(Hint::describe(
                    &terms.tool_id,
                    "Calling again will not help. The contract lists alternatives.",
                )),
            }
        }
        if let Some(url) = result.url.as_ref().filter(|_| !result.inline) {
            let message =
                "The result is not in `output`. Fetch it for free, whole or by `pointer`, `offset` and `limit`.";
            hints.push(Hint::new(HintCode::FetchResult, message).with("url", url).with("run_id", id));
        }
        if let Some((next, pagination)) =
            self.next_page.as_ref().zip(terms.connector.pagination.as_ref()).filter(|_| result.available)
        {
            let message = format!(
                "For the next page, call again with a new key and this `{}`. It is billed as a new call.",
                pagination.input
            );
            hints.push(Hint::new(HintCode::NextPage, message).with("input", json!({&pagination.input: next})));
        }
        hints
    }
}

fn cursor_text(cursor: &Value) -> String {
    cursor.as_str().map_or_else(|| cursor.to_string(), String::from)
}
