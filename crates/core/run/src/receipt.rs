//! A run as its caller sees it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};
use toolbooth_terms::{
    Terms,
    price::USD_UNIT,
    reply::{Content, part},
};
use toolbooth_wire::{
    Hint, Millis, RunError, RunStatus,
    limits::INLINE_OUTPUT_BYTES_MAX,
    run::{self as wire, Billing, BillingReason, BillingStatus, KeyOwner, RunResult},
};

use crate::{
    hints::hints,
    record::{Output, Run},
};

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
        let mut input = view.input;
        if expired {
            self.forget_quotations();
            self.input_blob = None;
            input = None;
        }
        if !view.with_output {
            self.input_blob = None;
        }
        let result = self.result(expired, view.with_output);
        let hints = hints(&self, terms, &result);
        let inline = if result.inline { self.output.take() } else { None };
        let output = inline.as_ref().zip(view.output);
        let run = wire::Run {
            object: "run".to_owned(),
            status: self.status,
            tool_id: terms.tool_id.clone(),
            tool_version: terms.tool_version.clone(),
            provider: terms.provider.clone(),
            input: input.and_then(|text| RawValue::from_string(text.to_owned()).ok()),
            created_at: self.created_at,
            started_at: self.started_at,
            completed_at: self.completed_at,
            latency_ms: self.latency_ms(),
            replayed: view.replayed,
            stoppable: self.is_stoppable(terms),
            error: self.shown_error(&hints),
            billing: self.billing(terms, view.is_first),
            next_cursor: if result.available { self.next_page.as_ref().map(cursor_text) } else { None },
            result,
            hints,
            output: output.and_then(|(output, text)| part::as_value(output.content, text.as_bytes())),
            output_preview: None,
            run_id: self.id,
            session_id: self.session_id,
            idempotency_key: self.idempotency_key,
            caller: self.caller,
            channel: self.channel,
            connection: self.connection.map(|connection| connection.used),
            traceparent: self.traceparent,
            provider_response: self.provider,
        };
        let output_blob = inline.and_then(|output| Some((output.blob?, output.content)));
        Receipt { run, input_blob: self.input_blob, output_blob }
    }

    fn result(&self, expired: bool, with_output: bool) -> RunResult {
        // An async run holds its result for a while before it completes.
        let (RunStatus::Completed, Some(output)) = (self.status, &self.output) else { return RunResult::default() };
        let available = !expired;
        RunResult {
            available,
            expired,
            bytes: Some(output.bytes),
            content_type: Some(output.content_type.clone()).filter(|name| !name.is_empty()),
            expires_at: self.expires_at,
            url: available.then(|| format!("/v1/runs/{}/result", self.id)),
            link: None,
            inline: available && with_output && fits_inline(output),
            cut_short: output.is_cut_short,
        }
    }

    /// A task's failure is known a while before its run ends.
    fn shown_error(&self, hints: &[Hint]) -> Option<RunError> {
        if self.status.is_open() {
            return None;
        }
        Some(RunError { hints: hints.to_vec(), ..self.error.clone()? })
    }

    fn billing(&self, terms: &Terms, is_first: bool) -> Billing {
        let charge = self.charge();
        let bill = self.bill.as_ref();
        let (status, reason) = match bill {
            _ if self.status == RunStatus::Blocked => (BillingStatus::None, BillingReason::BlockedBeforeExecution),
            None => (BillingStatus::Reserved, BillingReason::Charged),
            Some(bill) if self.refunded.is_zero() => (BillingStatus::Settled, bill.reason),
            Some(bill) if self.refunded < charge => (BillingStatus::RefundedPartial, bill.reason),
            Some(bill) => (BillingStatus::RefundedFull, bill.reason),
        };
        let shows_base = !terms.hides_base_price;
        let mut meters = bill.map(|bill| bill.meters.clone()).unwrap_or_default();
        meters.retain(|meter| shows_base || meter.unit != USD_UNIT);
        let payment = self.payment.as_ref().zip(terms.connector.x402.as_ref()).filter(|_| shows_base);
        Billing {
            status,
            reason,
            currency: "USD".to_owned(),
            pricing_version: terms.pricing_version.clone(),
            price_multiplier: shows_base.then(|| self.hold.multiplier.clone()),
            promotion_id: self.hold.promotion_id.clone(),
            max_cost_usd: self.max_cost,
            reserved_usd: self.reserved(),
            base_charge_usd: bill.and_then(|bill| bill.base).filter(|_| shows_base),
            customer_charge_usd: charge,
            customer_refund_usd: self.refunded,
            net_charge_usd: charge.saturating_sub(self.refunded),
            charge_is_new: is_first && self.status != RunStatus::Blocked,
            usage: meters.first().cloned(),
            meters,
            payment: payment.and_then(|(payment, seller)| payment.info(seller)),
            credential: match (&terms.connector.auth, self.hold.own_key) {
                (None, _) if terms.connector.x402.is_some() => KeyOwner::Operator,
                (None, _) => KeyOwner::None,
                (Some(_), false) => KeyOwner::Operator,
                (Some(_), true) if self.connection.as_ref().is_some_and(|own| !own.used.shared) => KeyOwner::Person,
                // It was blocked for want of a connection.
                (Some(_), true) if self.connection.is_none() && self.status == RunStatus::Blocked => KeyOwner::None,
                (Some(_), true) => KeyOwner::Account,
            },
        }
    }
}

fn cursor_text(cursor: &Value) -> String {
    cursor.as_str().map_or_else(|| cursor.to_string(), String::from)
}

fn fits_inline(output: &Output) -> bool {
    output.content != Content::Binary && output.bytes <= INLINE_OUTPUT_BYTES_MAX
}
