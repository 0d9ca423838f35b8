//! The catalog, at each of its prices, as the real compiler builds it.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use serde_json::{Value, json};
use toolbooth_catalog::{Catalog, Live};
use toolbooth_wire::Millis;

use crate::{
    Pico,
    seller::{ASSET, PAYEE},
    usd,
};

pub const PROMOTED_CALLS: usize = 3;
pub const PRICES: u32 = 3;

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
    /// An account may have its own key for it.
    Keyed,
    /// It is paid by x402.
    Sold,
    /// It takes an OAuth token.
    Tokened,
    /// It runs on a connection: the member's own, or the account's.
    Connected,
}

use Tool::*;

pub const TOOLS: [Tool; 12] =
    [Metered, Flat, Safe, Repeating, Task, LateTask, Promoted, Paced, Keyed, Sold, Tokened, Connected];

/// One deployment's catalog.
pub struct Prices {
    pub catalog: Rc<Catalog>,
    pub number: u32,
    /// In the order of [`TOOLS`].
    pub versions: Vec<String>,
}

impl Prices {
    /// `percent` is the operator's multiplier.
    pub fn of(number: u32, percent: Pico) -> Rc<Self> {
        thread_local! { static BUILT: RefCell<HashMap<(u32, Pico), Rc<Prices>>> = RefCell::default(); }
        BUILT.with_borrow_mut(|built| {
            built.entry((number, percent)).or_insert_with(|| Rc::new(Self::build(number, percent))).clone()
        })
    }

    fn build(number: u32, percent: Pico) -> Self {
        let operator = json!({"multiplier": format!("{}.{:02}", percent / 100, percent % 100)});
        let mut sources = vec![("operator.yaml".to_owned(), operator)];
        for tool in TOOLS {
            sources.push((format!("{}/provider.json", tool.provider()), tool.provider_source()));
            sources.push((format!("{}/call.json", tool.provider()), tool.source(tool.rate(number))));
        }
        let catalog = toolbooth_testbed::catalog(&sources);
        let now = Millis(1_800_000_000_000);
        let live = Live { now, has_secret: &|_| true, disabled: &Default::default(), health: &Default::default() };
        let version = |tool: Tool| {
            let quote = catalog.tool(&tool.id()).and_then(|tool| tool.quote(json!({"units": 1}), &[], &live));
            quote.expect("the tool can run").pricing_version
        };
        Self { versions: TOOLS.map(version).into(), catalog, number }
    }
}

impl Tool {
    pub fn provider(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn id(self) -> String {
        format!("{}.call", self.provider())
    }

    pub fn is_task(self) -> bool {
        matches!(self, Task | LateTask)
    }

    pub fn duration_ms(self) -> i64 {
        if self.is_task() { 40_000 } else { 5_000 }
    }

    /// A multiple of four, so that no multiplier needs rounding.
    pub fn rate(self, prices: u32) -> Pico {
        if self == Sold {
            // In whole units of its token.
            return 3_000_000_000 + 700_000_000 * Pico::from(prices);
        }
        1_000_000_008 * (1 + self as Pico) + 700_000_004 * Pico::from(prices)
    }

    fn provider_source(self) -> Value {
        let mut source = json!({
            "name": self.provider(),
            "base_url": "https://provider.example",
            "access": if self == Paced { "granted" } else { "shared" },
            "auth": {"secret": "PROVIDER_KEY", "header": "Authorization"},
        });
        match self {
            Paced => source["pace"] = json!({"per_second": 1, "concurrency": 2}),
            Keyed | LateTask => source["shared_pace"] = json!({"per_second": 2, "concurrency": 3}),
            Tokened => {
                source["auth"]["oauth2"] = json!({"token_url": "https://tokens.example/", "client_id": "CLIENT_ID"})
            }
            Connected => {
                source["auth"]["oauth2"] = json!({
                    "authorization_url": "https://grants.example/authorize",
                    "token_url": "https://grants.example/token",
                    "client_id": "CLIENT_ID",
                });
                source["pace"] = json!({"concurrency": 2});
            }
            Sold => {
                source["auth"] = Value::Null;
                source["x402"] = json!({"pay_to": PAYEE, "asset": ASSET});
            }
            _ => {}
        }
        source
    }

    fn source(self, rate: Pico) -> Value {
        let used = if self == Flat { json!({"input": "/units"}) } else { json!({"reply": "/units"}) };
        let meter = json!({"unit": "unit", "usd": usd(rate), "used": used, "max": {"input": "/units"}});
        let properties = json!({"units": {"type": "integer", "minimum": 1, "maximum": 6}, "note": {"type": "string"}});
        let mut source = json!({
            "title": self.id(),
            "description": "A simulated tool.",
            "input_schema": {"type": "object", "required": ["units"], "additionalProperties": false, "properties": properties},
            "request": {"method": "POST", "path": "/"},
            "response": {"empty_when": [{"at": "/empty", "is": "set"}]},
            "max_duration_ms": self.duration_ms(),
            "effects": "read",
            "pricing": {"meters": [meter]},
        });
        if self.is_task() {
            let step = |path: &str| json!({"method": "POST", "path": format!("/{{task_id}}/{path}")});
            source["async"] = json!({
                "task_id": "/id", "status": "/status", "succeeded": ["done"], "failed": ["failed"], "stopped": ["cancelled"],
                "poll": step("poll"), "cancel": step("cancel"),
                "result": (self == LateTask).then(|| step("result")),
                "cost_after_ms": (self == LateTask).then_some(10_000),
            });
        }
        let half = json!({
            "id": "half", "multiplier": "0.5", "per_account_daily_calls": PROMOTED_CALLS,
            "starts_at": "2020-01-01", "ends_at": "2040-01-01",
        });
        match self {
            Safe => source["request"]["idempotency_header"] = json!("Idempotency-Key"),
            Repeating => source["response"]["repeat_when"] = json!([{"status": [202]}]),
            Flat => source["pricing"]["rules"] = json!({"error": "charge", "timeout": "charge"}),
            Task => source["pricing"]["rules"] = json!({"stop": "charge", "timeout": "absorb"}),
            LateTask => source["pricing"]["rules"] = json!({"stop": "absorb", "timeout": "absorb"}),
            Promoted => source["pricing"]["promotions"] = json!([half]),
            _ => {}
        }
        source
    }
}
