//! The edge, with the real objects behind it, on the testbed.

mod callers;
mod operations;
mod sharing;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use serde_json::{Value, json};
use toolbooth_platform::{
    Env, Exchange, Outgoing, Pending,
    runtime::{Address, Unanswered},
};
use toolbooth_testbed::{Fate, Link, Outside, Scheduler, TestRequest, Testbed, exchange, into_bytes};
use toolbooth_wire::Millis;

const ORIGIN: &str = "https://gateway.example";
const ADMIN: &str = "the-admin-token";

#[derive(Default)]
struct World {
    scheduler: Rc<Scheduler>,
    provider_ms: Cell<i64>,
    provider_calls: RefCell<Vec<String>>,
    /// The binding of each message to an object.
    messages: RefCell<Vec<&'static str>>,
    /// For the messages to one binding.
    fate: Cell<(&'static str, Fate)>,
    /// Each is a limiter and its key.
    counted: RefCell<Vec<String>>,
    is_limiter_down: Cell<bool>,
    is_over_rate: Cell<bool>,
    log: RefCell<Vec<String>>,
}

impl Outside for World {
    fn answer(self: Rc<Self>, request: Outgoing) -> Pending<'static, Result<Exchange, Unanswered>> {
        Box::pin(async move {
            self.provider_calls.borrow_mut().push(request.url);
            self.scheduler.sleep(self.provider_ms.get()).await;
            Ok(exchange(200, &[("content-type", "application/json")], r#"{"n": 1.10}"#.to_owned().into()))
        })
    }

    fn link(&self, to: &Address, _message: &str) -> Link {
        self.messages.borrow_mut().push(to.binding);
        let (binding, fate) = self.fate.get();
        Link { delay_ms: 0, fate: if binding == to.binding { fate } else { Fate::Answered } }
    }

    fn is_within_rate(&self, limiter: &str, key: &dyn Fn() -> String) -> Option<bool> {
        self.counted.borrow_mut().push(format!("{limiter} {}", key()));
        (!self.is_limiter_down.get()).then(|| !self.is_over_rate.get())
    }

    fn log(&self, line: &str) {
        self.log.borrow_mut().push(line.to_owned());
    }
}

struct Answer {
    status: u16,
    body: Value,
    cookie: String,
}

impl Answer {
    fn text(&self, pointer: &str) -> String {
        self.body.pointer(pointer).and_then(Value::as_str).unwrap_or_else(|| panic!("{}", self.body)).to_owned()
    }
}

fn request(token: &str, method: &str, path: &str, body: &Value) -> TestRequest {
    let request = TestRequest::new(method, &format!("{ORIGIN}{path}"), body.to_string());
    if token.is_empty() { request } else { request.with("authorization", &format!("Bearer {token}")) }
}

fn tool_call(token: &str, name: &str, arguments: &Value) -> TestRequest {
    let message =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
    request(token, "POST", "/mcp", &message)
}

/// A gateway with one tool at $0.10, and an account that has $1.
struct Bench {
    world: Rc<World>,
    testbed: Rc<Testbed>,
    edge: Env,
    /// Its path for the operator.
    account: String,
    owner: String,
    call: Value,
}

impl Bench {
    fn new(variables: &[(&str, &str)]) -> Self {
        let world = Rc::new(World { scheduler: Scheduler::starting_at(Millis(1_800_000_000_000)), ..World::default() });
        let tool = json!({
            "title": "Count", "description": "Counts things.", "effects": "read", "request": {"method": "POST", "path": "/"},
            "input_schema": {"type": "object", "additionalProperties": false},
            "pricing": {"meters": [{"unit": "request", "usd": "0.1"}]},
        });
        let provider = json!({"name": "p", "base_url": "https://provider.example", "access": "shared"});
        let catalog =
            toolbooth_testbed::catalog(&[("p/provider.json".to_owned(), provider), ("p/count.json".to_owned(), tool)]);
        let variables = [&[("TOOLBOOTH_ADMIN_TOKEN", ADMIN)], variables].concat();
        let testbed = Testbed::new(world.scheduler.clone(), world.clone(), catalog, &variables);
        let (account, owner, call) = Default::default();
        let mut bench = Self { edge: testbed.new_isolate(), world, testbed, account, owner, call };

        (bench.account, bench.owner) = bench.new_account();
        let quote = bench.ask(ADMIN, "POST", "/v1/quote", json!({"tool_id": "p.count", "input": {}}));
        bench.call = json!({"tool_id": "p.count", "pricing_version": quote.text("/pricing_version"), "input": {}});
        bench
    }

    fn new_account(&self) -> (String, String) {
        let id = self.ask(ADMIN, "POST", "/admin/v1/accounts", json!({"name": "Test"})).text("/account_id");
        let account = format!("/admin/v1/accounts/{id}");
        self.ask(ADMIN, "POST", &format!("{account}/credits"), json!({"amount_usd": "1", "reference": "first"}));
        let key = json!({"name": "owner", "scopes": ["invoke", "read", "manage"]});
        let owner = self.ask(ADMIN, "POST", &format!("{account}/keys"), key).text("/key");
        (account, owner)
    }

    /// With its id.
    fn new_key(&self, scopes: &[&str]) -> (String, String) {
        let made = self.ask(&self.owner, "POST", "/v1/keys", json!({"name": "agent", "scopes": scopes}));
        (made.text("/key"), made.text("/key_id"))
    }

    async fn serve(&self, isolate: &Env, request: TestRequest) -> Answer {
        let response = crate::serve(isolate.clone(), Box::new(request), self.testbed.background()).await;
        let cookie = response.headers.iter().find(|(name, _)| *name == "set-cookie");
        let cookie = cookie.and_then(|(_, value)| value.split(';').next()).unwrap_or_default().to_owned();
        let body = serde_json::from_slice(&into_bytes(response.body).await.unwrap()).unwrap_or_default();
        Answer { status: response.status, body, cookie }
    }

    fn send(&self, request: TestRequest) -> Answer {
        self.run(self.serve(&self.edge, request))
    }

    fn ask(&self, token: &str, method: &str, path: &str, body: Value) -> Answer {
        self.send(request(token, method, path, &body))
    }

    fn get(&self, token: &str, path: &str) -> Answer {
        self.ask(token, "GET", path, Value::Null)
    }

    fn run<T>(&self, work: impl Future<Output = T>) -> T {
        self.world.scheduler.block_on(work)
    }

    fn pass(&self, ms: i64) {
        self.run(self.edge.sleep(ms));
    }
}
