//! The account's rules, through its events, on native SQLite.

mod rules;
mod steps;

use std::{cell::Cell as Slot, collections::BTreeMap, rc::Rc};

use serde_json::{Value, json};
use toolbooth_auth::Actor;
use toolbooth_protocol::{Answer, Arguments, Command, Message, ProviderCall};
use toolbooth_run::{Body, Report};
use toolbooth_sql::{Cell, Row, Sql, SqlError, native::NativeSql};
use toolbooth_terms::{Terms, reply::Intake};
use toolbooth_wire::{ApiError, DAY_MS, Millis, routes::Operation};

use crate::{Account, Effect, Event, MessageId, Segments, Settings};

/// It counts commits and writes of the account's row, and can fail statements.
struct WatchedSql {
    native: NativeSql,
    depth: Slot<u32>,
    commits: Slot<u32>,
    row_writes: Slot<u32>,
    /// Any statement that starts so, or has a parameter with this in it.
    fails_on: Slot<Option<&'static str>>,
}

impl Sql for WatchedSql {
    fn query(&self, sql: &str, params: &[Cell]) -> Result<Vec<Row>, SqlError> {
        let is_in = |text: &str| params.iter().any(|param| matches!(param, Cell::Text(own) if own.contains(text)));
        if self.fails_on.get().is_some_and(|text| sql.starts_with(text) || (sql.starts_with("INSERT") && is_in(text))) {
            return Err(SqlError("it was made to fail".to_owned()));
        }
        self.row_writes.update(|count| count.saturating_add(sql.starts_with("UPDATE account").into()));
        self.native.query(sql, params)
    }

    fn transaction(&self, work: &mut dyn FnMut() -> bool) -> Result<(), SqlError> {
        let depth = self.depth.replace(self.depth.get().saturating_add(1));
        self.commits.update(|count| count.saturating_add((depth == 0).into()));
        let outcome = self.native.transaction(work);
        self.depth.set(depth);
        outcome
    }

    fn size_bytes(&self) -> u64 {
        0
    }
}

struct Bench {
    sql: Rc<WatchedSql>,
    account: Account,
    now: Millis,
    /// Requests that have left and have not been answered.
    sent: Vec<ProviderCall>,
    answers: BTreeMap<MessageId, Result<Answer, ApiError>>,
    numbers: std::ops::RangeFrom<u64>,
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

fn perform(actor: &Actor, operation: Operation, subject: &str, arguments: Value) -> Message {
    let command = Command::Perform { operation, subject: subject.to_owned(), arguments: Arguments::Body(arguments) };
    Message { guard: operation.route().guard, ..Message::new("test", actor, command) }
}

fn command(written: &Value) -> Command {
    serde_json::from_str(&written.to_string()).unwrap()
}

fn credit(amount: &str, reference: &str) -> Message {
    perform(&Actor::Admin, Operation::Credit, "", json!({"amount_usd": amount, "reference": reference}))
}

fn success(call: &ProviderCall) -> Event {
    let (reply, _) = Intake::new(&call.terms, &[], 200, |_| None).finish().unwrap();
    Event::Report(call.ticket, Report::Replied(Box::new(reply), Body::Text(String::new())))
}

/// The code that it was refused or blocked with, or else its status.
fn outcome(answer: &Value) -> String {
    answer["error"]["code"].as_str().or(answer["status"].as_str()).unwrap_or("done").to_owned()
}

impl Bench {
    /// An account with $1, and the key `agent`, which has `settings`.
    fn new(settings: Value) -> Self {
        let (depth, commits, row_writes, fails_on) = Default::default();
        let sql = Rc::new(WatchedSql { native: NativeSql::new().unwrap(), depth, commits, row_writes, fails_on });
        let account = Account::new(sql.clone(), Settings::default());
        let mut bench =
            Self { sql, account, now: Millis(DAY_MS), sent: Vec::new(), answers: BTreeMap::new(), numbers: 0.. };
        bench.give(json!({"create": {"name": "Test"}}));
        bench.ask(credit("1", "first"));
        assert_eq!(bench.add_key("agent", settings)["key_id"], "agent");
        bench
    }

    fn add_key(&mut self, id: &str, mut settings: Value) -> Value {
        settings["name"] = id.into();
        settings.as_object_mut().unwrap().entry("scopes").or_insert(json!(["invoke"]));
        self.give(json!({"create_key": {"key_id": id, "hash": id, "arguments": {"body": settings}}}))
    }

    fn restart(&mut self) {
        self.account = Account::new(self.sql.clone(), Settings::default());
    }

    fn step(&mut self, events: Vec<Event>) {
        for effect in self.account.step(events, self.now) {
            match effect {
                Effect::Call(call) => self.sent.push(*call),
                Effect::Answer(id, answer) => assert!(self.answers.insert(id, answer).is_none()),
                _ => {}
            }
        }
    }

    fn event(&mut self, message: Message) -> (MessageId, Event) {
        let id = self.numbers.next().unwrap();
        (id, Event::Message(id, Box::new(message), Segments::default()))
    }

    fn send(&mut self, message: Message) -> MessageId {
        let (id, event) = self.event(message);
        self.step(vec![event]);
        id
    }

    /// A receipt is its run, a refusal is `{"error": …}`, and a message that still waits has `None`.
    fn answer(&mut self, id: MessageId) -> Option<Value> {
        Some(match self.answers.remove(&id)? {
            Ok(answer) => {
                let body: Value = answer.body.get().parse().unwrap();
                body.get("run").cloned().unwrap_or(body)
            }
            Err(error) => json!({"error": error}),
        })
    }

    fn ask(&mut self, message: Message) -> Value {
        let id = self.send(message);
        self.answer(id).unwrap()
    }

    fn give(&mut self, written: Value) -> Value {
        self.ask(Message::new("test", &Actor::Admin, command(&written)))
    }

    fn operate(&mut self, operation: Operation, subject: &str, arguments: Value) -> Value {
        self.ask(perform(&Actor::Admin, operation, subject, arguments))
    }

    /// `changes` are to the call, or to its purchase.
    fn invocation(&mut self, actor: &Actor, terms: &Value, changes: &Value) -> Message {
        let (plan, _) = serde_json::from_str::<Terms>(&terms.to_string()).unwrap().plan(json!({}), &[]).unwrap();
        let key = self.numbers.next().unwrap().to_string();
        let mut call = json!({
            "purchase": {"idempotency_key": key, "fingerprint": "", "nonce": "0", "channel": "http"},
            "input": {}, "until_submitted": false,
            "admission": {"Ok": {"terms_id": terms.to_string(), "terms": terms, "plan": plan}},
        });
        for (name, value) in changes.as_object().unwrap() {
            let place = if call["purchase"].get(name).is_some() { &mut call["purchase"] } else { &mut call };
            place[name] = value.clone();
        }
        Message {
            guard: Operation::Invoke.route().guard,
            ..Message::new("test", actor, command(&json!({"invoke": call})))
        }
    }

    fn invoke(&mut self, actor: Actor, terms: &Value, changes: Value) -> Value {
        let message = self.invocation(&actor, terms, &changes);
        self.ask(message)
    }

    fn call(&mut self, changes: Value) -> String {
        outcome(&self.invoke(key("agent"), &terms("shared"), changes))
    }

    fn answer_all(&mut self) {
        let reports = std::mem::take(&mut self.sent).iter().map(success).collect();
        self.step(reports);
    }

    /// The balance, and what is held of it.
    fn wallet(&mut self) -> Value {
        let wallet = self.operate(Operation::GetWallet, "", json!({}));
        json!([wallet["balance_usd"], wallet["held_usd"]])
    }

    /// Reads a report page by page, with `between` after each page but the last.
    fn pages(&mut self, mut message: Message, mut between: impl FnMut(&mut Self)) -> Vec<Value> {
        let mut pages = Vec::new();
        loop {
            let id = self.send(message.clone());
            let answer = self.answers.remove(&id).unwrap().unwrap();
            pages.push(answer.body.get().parse().unwrap());
            message.page = answer.next_page;
            if message.page.is_none() {
                return pages;
            }
            between(self);
        }
    }
}
