//! One call at a time, against a scripted provider on the testbed.

mod handover;
mod networks;
mod sending;
mod storing;
mod timers;

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    rc::Rc,
};

use serde_json::{Value, json};
use toolbooth_platform::{
    Env, Exchange, Network, Outgoing, Pending,
    runtime::{Address, Unanswered},
};
use toolbooth_protocol::{CallInput, Credential, ProviderCall, Ticket};
use toolbooth_run::{Report, Step};
use toolbooth_testbed::{BlobUse, Fate, Link, Outside, Scheduler, Testbed, exchange};
use toolbooth_wire::{Millis, Usd};

use crate::{Tidying, provider};

const KEY: &str = "the-operators-key";
const TIME_MS: i64 = 30_000;

type Scripted = Result<Exchange, Unanswered>;

#[derive(Default)]
struct Script {
    scheduler: Rc<Scheduler>,
    /// Each with how long it takes.
    replies: RefCell<VecDeque<(i64, Scripted)>>,
    /// The method, address and `Authorization` of each request, but for those for a token.
    seen: RefCell<Vec<String>>,
    tokens: RefCell<Vec<String>>,
    /// Of every request.
    networks: RefCell<Vec<Network>>,
    is_deaf: Cell<bool>,
    handover_fate: Cell<Fate>,
    handovers: RefCell<Vec<String>>,
    /// How long each use of the bucket takes, and whether it fails.
    bucket: Cell<(i64, bool)>,
}

impl Outside for Script {
    fn answer(self: Rc<Self>, request: Outgoing) -> Pending<'static, Scripted> {
        Box::pin(async move {
            self.networks.borrow_mut().push(request.network);
            if request.url.contains("tokens") {
                let token = format!("token-number-{}", self.tokens.borrow().len());
                self.tokens.borrow_mut().push(token.clone());
                self.scheduler.sleep(10).await;
                return reply(200, &[], &json!({"access_token": token}).to_string());
            }
            let authorization = request.headers.iter().find(|(name, _)| name == "authorization");
            let authorization = authorization.map_or("-", |(_, value)| value);
            self.seen.borrow_mut().push(format!("{} {} {authorization}", request.method, request.url));
            let (delay_ms, reply) = self.replies.borrow_mut().pop_front().expect("a request too many");
            self.scheduler.sleep(delay_ms).await;
            reply
        })
    }

    fn is_listening(&self) -> bool {
        !self.is_deaf.get()
    }

    fn link(&self, to: &Address, _message: &str) -> Link {
        if to.binding != "SENDERS" {
            return Link::default();
        }
        self.handovers.borrow_mut().push(to.name.clone());
        Link { delay_ms: 1, fate: self.handover_fate.get() }
    }

    fn use_blob(&self, _use: BlobUse, _key: &str) -> (i64, bool) {
        let (delay_ms, fails) = self.bucket.get();
        (delay_ms, !fails)
    }
}

fn reply(status: u16, headers: &[(&str, &str)], body: &str) -> Scripted {
    Ok(exchange(status, headers, body.to_owned().into()))
}

struct Bench {
    script: Rc<Script>,
    testbed: Rc<Testbed>,
    env: Env,
}

impl Bench {
    fn new(replies: impl IntoIterator<Item = (i64, Scripted)>) -> Self {
        let script = Rc::new(Script { replies: RefCell::new(replies.into_iter().collect()), ..Script::default() });
        let variables = [
            ("KEY", KEY),
            ("CLIENT", "the-client"),
            ("TENANT", "a"),
            ("TOOLBOOTH_ALLOW_PRIVATE", "a.corp.example,tokens.example"),
        ];
        let testbed =
            Testbed::new(script.scheduler.clone(), script.clone(), toolbooth_testbed::empty_catalog(), &variables);
        Self { env: testbed.objects_isolate(), script, testbed }
    }

    /// A POST with the operator's key, but for `more` in its connector.
    fn call(&self, run: i64, more: &Value) -> ProviderCall {
        let mut connector = json!({
            "base_url": "https://provider.example", "auth": {"secret": "KEY", "header": "Authorization"},
            "request": {"method": "POST", "path": "/"}, "max_duration_ms": TIME_MS, "effects": "read",
        });
        connector.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let terms = json!({
            "tool_id": "p.t", "provider": "p", "lane": "p", "tool_version": "1", "pricing_version": "1", "access": "shared",
            "connector": connector, "price": {"multiplier": 1, "meters": []},
        });
        ProviderCall {
            ticket: Ticket { run, attempt: 1 },
            account_id: "account".to_owned(),
            run_id: format!("run_{run}"),
            terms: serde_json::from_str(&terms.to_string()).unwrap(),
            step: Step::Send,
            input: CallInput::Here("{}".to_owned()),
            files: Some(Vec::new()),
            credential: Credential::Operator("KEY".to_owned()),
            payment: None,
            traceparent: None,
            hold: Usd::ZERO,
            deadline: Millis(TIME_MS),
            output_blob: Some(format!("account/{run}")),
        }
    }

    async fn perform(&self, call: ProviderCall) -> Report {
        let tidying = Tidying::default();
        let report = provider::perform(&self.env, &call, &tidying).await;
        tidying.carry_out(&self.env).await;
        report
    }

    fn run<T>(&self, work: impl Future<Output = T>) -> T {
        self.script.scheduler.block_on(work)
    }
}

/// A reply is its status, and any other report its name.
fn in_brief(report: &Report) -> String {
    match report {
        Report::Replied(reply, _) => reply.status.to_string(),
        other => format!("{other:?}"),
    }
}
