//! The account's rules, through its messages, on native SQLite.

use std::rc::Rc;

use serde_json::{Value, json};
use toolbooth_auth::Actor;
use toolbooth_run::{Body, Report};
use toolbooth_sql::native::NativeSql;
use toolbooth_terms::{Terms, reply::Intake};
use toolbooth_wire::{Millis, json, time::DAY_MS};

use crate::{
    Account, Handled, Segments, Settings, UsageLines,
    effect::{Effect, ProviderCall},
    message::{Answer, Message, Page},
};

struct Bench {
    sql: Rc<NativeSql>,
    account: Account,
    now: Millis,
    /// Requests that have left and have not been answered.
    sent: Vec<ProviderCall>,
    calls: std::ops::RangeFrom<u32>,
}

fn key(id: &str) -> Actor {
    Actor::Key { id: id.to_owned(), hash: id.to_owned() }
}

/// A tool at $0.10 a call.
fn terms(access: &str) -> Value {
    json!({
        "tool_id": "p.t", "provider": "p", "lane": "p", "tool_version": "1", "pricing_version": "1", "access": access,
        "connector": {"base_url": "https://provider.invalid", "auth": {"secret": "KEY", "header": "Key"},
            "request": {"method": "POST", "path": "/"}, "max_duration_ms": 5_000, "effects": "read"},
        "price": {"multiplier": 1, "meters": [{"unit": "call", "rate": {"fixed": "0.1"}, "per": 1, "used": 1, "max": 1}]},
    })
}

impl Bench {
    /// An account with $1, and the key `agent`, which has `settings`.
    fn new(settings: Value) -> Self {
        let sql = Rc::new(NativeSql::new().unwrap());
        let account = Account::new(sql.clone(), Settings::default());
        let mut bench = Self { sql, account, now: Millis(DAY_MS), sent: Vec::new(), calls: 0.. };
        bench.operate(json!({"create": {"name": "Test"}}));
        bench.operate(json!({"credit": {"amount_usd": "1", "reference": "first"}}));
        assert_eq!(bench.add_key("agent", settings)["key_id"], "agent");
        bench
    }

    fn add_key(&mut self, id: &str, mut settings: Value) -> Value {
        settings["name"] = id.into();
        settings.as_object_mut().unwrap().entry("scopes").or_insert(json!(["invoke"]));
        self.operate(json!({"create_key": {"key_id": id, "hash": id, "key": settings}}))
    }

    fn restart(&mut self) {
        self.account = Account::new(self.sql.clone(), Settings::default());
    }

    fn operate(&mut self, command: Value) -> Value {
        self.ask(Actor::Admin, command)
    }

    /// A refusal is `{"error": …}`.
    fn ask(&mut self, actor: Actor, command: Value) -> Value {
        let op = serde_json::from_str(&command.to_string()).unwrap();
        let handled = self.account.handle(Message::new("test", &actor, op), &Segments::default(), self.now);
        self.tick();
        let answer = handled.and_then(|handled| match handled {
            Handled::Done(answer) | Handled::Delayed { answer, .. } => Ok(answer),
            Handled::Run(waiting) => self.account.answer(&waiting, &Segments::default(), self.now),
            Handled::Lacks { .. } => panic!("nothing is archived"),
        });
        match answer {
            Ok(Answer::Json(body)) => body.get().parse().unwrap(),
            Ok(Answer::Run(receipt)) => json::text(&receipt.run).parse().unwrap(),
            Ok(other) => panic!("{other:?}"),
            Err(error) => json!({"error": error}),
        }
    }

    fn tick(&mut self) {
        self.account.tick(self.now);
        for effect in self.account.take_effects() {
            if let Effect::Call(call) = effect {
                self.sent.push(*call);
            }
        }
    }

    fn invoke(&mut self, actor: Actor, terms: &Value, changes: Value) -> Value {
        let (plan, _) = serde_json::from_str::<Terms>(&terms.to_string()).unwrap().plan(json!({}), &[]).unwrap();
        let mut call = json!({
            "idempotency_key": self.calls.next().unwrap().to_string(), "fingerprint": "", "nonce": "0",
            "channel": "http", "input": {},
            "admission": {"Ok": {"terms_id": terms.to_string(), "terms": terms, "plan": plan}},
        });
        call.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        self.ask(actor, json!({"invoke": call}))
    }

    /// The code that it was refused or blocked with, or else its status.
    fn call(&mut self, changes: Value) -> String {
        outcome(&self.invoke(key("agent"), &terms("shared"), changes))
    }

    fn answer_all(&mut self) {
        for call in std::mem::take(&mut self.sent) {
            let (reply, _) = Intake::new(&call.terms, &[], 200, |_| None).finish().unwrap();
            self.account.report(call.ticket, Report::Replied(Box::new(reply), Body::Text(String::new())), self.now);
        }
        self.tick();
    }

    /// The balance, and what is held of it.
    fn wallet(&mut self) -> Value {
        let wallet = self.operate(json!("wallet"));
        json!([wallet["balance_usd"], wallet["held_usd"]])
    }
}

fn outcome(answer: &Value) -> String {
    answer["error"]["code"].as_str().or(answer["status"].as_str()).unwrap_or("done").to_owned()
}

#[test]
fn a_key_lets_through_exactly_the_calls_that_its_rules_allow() {
    let in_session = json!({"session_id": "s"});
    let cases = [
        (json!({}), json!({}), 10, "INSUFFICIENT_BALANCE"),
        (json!({}), json!({"max_cost_usd": "0.09"}), 0, "MAX_COST_EXCEEDED"),
        (json!({"budget": {"per_call_usd": "0.09"}}), json!({}), 0, "MAX_COST_EXCEEDED"),
        (json!({"budget": {"day_usd": "0.3"}}), json!({}), 3, "BUDGET_EXCEEDED"),
        (json!({"budget": {"month_usd": "0.29"}}), json!({}), 2, "BUDGET_EXCEEDED"),
        (json!({"budget": {"total_usd": "0.1"}}), json!({}), 1, "BUDGET_EXCEEDED"),
        (json!({"budget": {"per_session_usd": "0.2"}}), in_session, 2, "BUDGET_EXCEEDED"),
        (json!({"budget": {"per_session_usd": "0.2"}}), json!({}), 0, "INVALID_REQUEST"),
        (json!({"allowed_tools": ["p.other"]}), json!({}), 0, "FORBIDDEN"),
        (json!({"allowed_tools": [], "allowed_providers": ["p"]}), json!({}), 10, "INSUFFICIENT_BALANCE"),
        (json!({"scopes": ["read"]}), json!({}), 0, "FORBIDDEN"),
        (json!({}), json!({"unkeyed_tool": "p.t"}), 0, "TOOL_NOT_EXECUTABLE"),
    ];
    for (settings, changes, allowed, code) in cases {
        let mut bench = Bench::new(settings.clone());
        for _ in 0..allowed {
            assert_eq!(bench.call(changes.clone()), "RUNNING", "{settings}");
        }
        assert_eq!(bench.call(changes.clone()), code, "while held, with {settings}");
        bench.answer_all();
        bench.restart();
        assert_eq!(bench.call(changes), code, "once settled, with {settings}");
    }
}

#[test]
fn a_days_budget_opens_again_at_midnight_and_not_when_the_clock_steps_back() {
    let mut bench = Bench::new(json!({"budget": {"day_usd": "0.1"}}));
    bench.call(json!({}));
    bench.answer_all();
    bench.now = bench.now.minus(1);
    assert_eq!(bench.call(json!({})), "BUDGET_EXCEEDED");
    bench.now = Millis(2 * DAY_MS);
    assert_eq!(bench.call(json!({})), "RUNNING");
}

#[test]
fn an_idempotency_key_makes_one_run_and_a_blocked_call_does_not_take_it() {
    let mut bench = Bench::new(json!({}));
    assert_eq!(bench.call(json!({"idempotency_key": "k", "max_cost_usd": "0"})), "MAX_COST_EXCEEDED");
    assert_eq!(bench.call(json!({"idempotency_key": "k"})), "RUNNING");
    bench.answer_all();
    assert_eq!(bench.call(json!({"idempotency_key": "k"})), "COMPLETED");
    assert_eq!(bench.call(json!({"idempotency_key": "k", "fingerprint": "other"})), "IDEMPOTENCY_KEY_CONFLICT");
    assert_eq!(bench.wallet(), json!(["0.9", "0"]));
}

#[test]
fn a_granted_tool_needs_a_grant_or_the_accounts_own_key() {
    let ways = [
        (json!("inspect"), "FORBIDDEN", "0"),
        (json!({"grant": {"id": "p", "granted": true}}), "RUNNING", "0.1"),
        (json!({"grant": {"id": "p.t", "granted": true}}), "RUNNING", "0.1"),
        (json!({"set_credential": {"provider": "p", "sealed": "x"}}), "RUNNING", "0"),
    ];
    for (command, expected, held) in ways {
        let mut bench = Bench::new(json!({}));
        bench.operate(command);
        bench.restart();
        assert_eq!(outcome(&bench.invoke(key("agent"), &terms("granted"), json!({}))), expected);
        assert_eq!(bench.wallet(), json!(["1", held]));
    }
}

#[test]
fn a_run_is_read_by_its_own_key_and_by_the_owner() {
    let mut bench = Bench::new(json!({}));
    bench.add_key("other", json!({"scopes": ["invoke", "read"]}));
    bench.add_key("owner", json!({"scopes": ["manage"]}));
    let run = bench.invoke(key("agent"), &terms("shared"), json!({}));
    let read = json!({"run": {"run_id": run["run_id"], "wait_ms": 0}});
    let seen = ["agent", "other", "owner", "nobody"].map(|id| outcome(&bench.ask(key(id), read.clone())));
    assert_eq!(seen, ["RUNNING", "RUN_NOT_FOUND", "RUNNING", "UNAUTHORIZED"]);
}

#[test]
fn a_reference_credits_once_and_a_refund_never_passes_the_charge() {
    let mut bench = Bench::new(json!({}));
    let run = bench.invoke(key("agent"), &terms("shared"), json!({}));
    let refund = |amount: &str, reference: &str| json!({"refund": {"run_id": run["run_id"], "refund": {"amount_usd": amount, "reference": reference}}});
    assert_eq!(outcome(&bench.operate(refund("0.06", "a"))), "RUN_STILL_OPEN");
    bench.answer_all();
    let steps = [
        (json!({"credit": {"amount_usd": "1", "reference": "first"}}), "done", "0.9"),
        (json!({"credit": {"amount_usd": "2", "reference": "first"}}), "REFERENCE_CONFLICT", "0.9"),
        (refund("0.06", "a"), "done", "0.96"),
        (refund("0.06", "a"), "done", "0.96"),
        (refund("0.06", "b"), "INVALID_REQUEST", "0.96"),
        (refund("0.04", "b"), "done", "1"),
    ];
    for (command, expected, balance) in steps {
        assert_eq!(outcome(&bench.operate(command.clone())), expected, "{command}");
        bench.restart();
        assert_eq!(bench.wallet(), json!([balance, "0"]), "{command}");
    }
    assert_eq!(bench.operate(json!("audit"))["ok"], true);
}

#[test]
fn a_key_that_could_lift_its_own_limit_is_refused() {
    for limit in [json!({"budget": {"day_usd": "1"}}), json!({"allowed_tools": []})] {
        let mut settings = limit.clone();
        settings["scopes"] = json!(["manage"]);
        assert_eq!(outcome(&Bench::new(json!({})).add_key("owner", settings)), "INVALID_REQUEST", "{limit}");
    }
}

impl Bench {
    /// Reads a report page by page, with `between` after each page but the last.
    fn pages(&mut self, command: Value, mut between: impl FnMut(&mut Self)) -> Vec<Value> {
        let mut pages = Vec::new();
        let mut page = Page::First;
        loop {
            let op = serde_json::from_str(&command.to_string()).unwrap();
            let message = Message { page: Some(page), ..Message::new("test", &Actor::Admin, op) };
            let Ok(Handled::Done(answer)) = self.account.handle(message, &Segments::default(), self.now) else {
                panic!("it was refused")
            };
            match answer {
                Answer::Page(part, next) => {
                    pages.push(part.get().parse().unwrap());
                    page = next;
                    between(self);
                }
                Answer::Json(last) => return [pages, vec![last.get().parse().unwrap()]].concat(),
                other => panic!("{other:?}"),
            }
        }
    }
}

#[test]
fn long_reports_come_in_pages_and_are_right_while_the_account_goes_on() {
    let mut bench = Bench::new(json!({}));
    bench.account = Account::new(bench.sql.clone(), Settings { page_rows: 100, ..Settings::default() });
    bench.operate(json!({"credit": {"amount_usd": "100", "reference": "more"}}));
    let mut run_ids = Vec::new();
    for session in 0..600 {
        bench.answer_all();
        let run = bench.invoke(key("agent"), &terms("shared"), json!({"session_id": session.to_string()}));
        run_ids.push(run["run_id"].clone());
    }

    let at_once = bench.operate(json!("audit"));
    let pages = bench.pages(json!("audit"), |bench| {
        bench.answer_all();
        let run_id = run_ids.pop().unwrap();
        assert_eq!(
            outcome(&bench.operate(json!({"refund": {"run_id": run_id, "refund": {"reference": run_id}}}))),
            "done"
        );
        bench.call(json!({}));
    });
    assert!(pages.len() > 10);
    assert_eq!((pages.last().unwrap(), &at_once["ok"], &at_once["held_usd"]), (&at_once, &json!(true), &json!("0.1")));

    let query = json!({"usage": {"group_by": ["tool"]}});
    let at_once = bench.operate(query.clone());
    let mut lines = UsageLines::default();
    let pages = bench.pages(query, |_| ());
    assert_eq!(pages.len(), 2);
    for page in pages {
        lines.add_page(serde_json::from_str(&page["rows"].to_string()).unwrap()).unwrap();
    }
    assert_eq!(json!(lines.into_report(String::new(), String::new()).rows), at_once["rows"]);
}
