//! The tools that are called, at each of their prices.

use serde_json::{Value, json};
use toolbooth_account::message::Admission;
use toolbooth_terms::Terms;
use toolbooth_wire::json;

use crate::{Pico, usd};

pub const PROMOTED_CALLS: usize = 3;
/// The provider for which an account may have its own key.
pub const KEYED_PROVIDER: &str = "Keyed";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Metered,
    /// Its rules charge for an error and a timeout.
    Flat,
    /// It has an idempotency header.
    Safe,
    /// It may answer 202, and be asked again.
    Repeating,
    /// Its rules charge for a stop.
    Task,
    /// It has a late cost and a separate result, and its stops are absorbed.
    LateTask,
    /// Half price for the first calls of each day.
    Promoted,
    /// It needs a grant, and the operator may disable it.
    Paced,
    Keyed,
    /// It is paid by x402.
    Sold,
}

use Tool::*;

pub const TOOLS: [Tool; 10] = [Metered, Flat, Safe, Repeating, Task, LateTask, Promoted, Paced, Keyed, Sold];

impl Tool {
    pub fn id(self) -> String {
        format!("{self:?}")
    }

    pub fn is_task(self) -> bool {
        matches!(self, Task | LateTask)
    }

    pub fn duration_ms(self) -> i64 {
        if self.is_task() { 40_000 } else { 5_000 }
    }

    /// Even, so that half price needs no rounding.
    pub fn rate(self, price_changes: u32) -> Pico {
        if self == Sold {
            // In whole units of its token.
            return 3_000_000_000 + 700_000_000 * Pico::from(price_changes % 3);
        }
        1_000_000_006 * (1 + self as Pico) + 700_000_002 * Pico::from(price_changes % 3)
    }

    pub fn admission(self, rate: Pico, units: u32) -> Admission {
        let used = if self == Flat { json!({"input": "/units"}) } else { json!({"reply": "/units"}) };
        let meter =
            json!({"unit": "unit", "rate": {"fixed": usd(rate)}, "per": 1, "used": used, "max": {"input": "/units"}});
        let step = |path: &str| json!({"method": "POST", "path": format!("/{{task_id}}/{path}")});
        let task = json!({
            "task_id": "/id", "status": "/status", "succeeded": ["done"], "failed": ["failed"], "stopped": ["cancelled"],
            "poll": step("poll"), "cancel": step("cancel"),
            "result": (self == LateTask).then(|| step("result")),
            "cost_after_ms": (self == LateTask).then_some(10_000),
        });
        let text = json::raw(&json!({
            "tool_id": format!("{self:?}"), "provider": format!("{self:?}"), "lane": format!("{self:?}"),
            "tool_version": "1", "pricing_version": rate.to_string(),
            "access": if self == Paced { "granted" } else { "shared" },
            "pace": if self == Paced { json!({"per_second": 1, "concurrency": 2}) } else { json!({}) },
            "shared_pace": if matches!(self, Keyed | LateTask) { json!({"per_second": 2, "concurrency": 3}) } else { json!({}) },
            "connector": {
                "base_url": "https://provider.invalid",
                "auth": (self != Sold).then(|| json!({"secret": "KEY", "header": "Authorization"})),
                "x402": (self == Sold).then(|| json!({"chain_id": 8453, "asset": "0xa", "pay_to": "0xb"})),
                "request": {"method": "POST", "path": "/", "idempotency_header": (self == Safe).then_some("Idempotency-Key")},
                "response": {
                    "empty_when": {"at": "/empty", "is": "set"},
                    "repeat_when": if self == Repeating { json!({"status": [202]}) } else { json!([]) },
                },
                "task": if self.is_task() { task } else { Value::Null },
                "max_duration_ms": self.duration_ms(),
                "effects": "read",
            },
            "price": {
                "meters": [meter],
                "multiplier": 1,
                "rules": match self {
                    Flat => json!({"error": "charge", "timeout": "charge"}),
                    Task => json!({"stop": "charge", "timeout": "absorb"}),
                    LateTask => json!({"stop": "absorb", "timeout": "absorb"}),
                    _ => json!({}),
                },
                "promotion": (self == Promoted)
                    .then(|| json!({"id": "half", "multiplier": "0.5", "per_account_daily_calls": PROMOTED_CALLS})),
            },
        }));
        let terms: Terms = serde_json::from_str(text.get()).expect("the terms are valid");
        let (plan, _) = terms.plan(json!({"units": units}), &[]).expect("the input is valid");
        Admission { terms_id: format!("{self:?}-{rate}"), terms: text, plan }
    }
}
