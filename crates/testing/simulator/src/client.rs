//! Writes an act as the HTTP or MCP request that a real caller would send.

use std::collections::HashMap;

use serde_json::{Value, json};
use toolbooth_testbed::TestRequest;
use toolbooth_wire::{SignedUsd, account::BudgetScope, json};

use crate::{
    acts::{APPS, Act, Agent, Intrusion, Job, KEYS, Order, Rule, Subject},
    tools::Tool,
    usd,
};

pub const ORIGIN: &str = "https://gateway.example";
pub const ADMIN_TOKEN: &str = "the-simulated-admin-token";
pub const OWN_KEY: &str = "sk-simulated/own";

/// What an account's callers hold. Keys and apps are by the names in [`crate::acts`].
#[derive(Default)]
pub struct Client {
    pub account_id: String,
    pub owners_key: String,
    pub member_id: String,
    pub members_cookie: String,
    pub client_id: String,
    pub ids: HashMap<&'static str, String>,
    pub tokens: HashMap<&'static str, String>,
    pub refresh_tokens: HashMap<&'static str, String>,
}

/// How an agent happens to ask.
#[derive(Clone, Copy)]
pub struct Manner {
    pub by_mcp: bool,
    pub wait_s: Option<u32>,
}

pub fn request(token: &str, method: &str, path: &str, body: &Value) -> TestRequest {
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let request = TestRequest::new(method, &format!("{ORIGIN}{path}"), body);
    if token.is_empty() { request } else { request.with("authorization", &format!("Bearer {token}")) }
}

pub fn from_console(cookie: &str, method: &str, path: &str, body: &Value) -> TestRequest {
    request("", method, path, body).with("cookie", cookie).with("origin", ORIGIN)
}

pub fn form(path: &str, fields: &[(&str, &str)]) -> TestRequest {
    let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
    TestRequest::new("POST", &format!("{ORIGIN}{path}"), body)
}

fn tool_call(token: &str, name: &str, arguments: &Value) -> TestRequest {
    let message =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
    request(token, "POST", "/mcp", &message).with("content-type", "application/json")
}

/// Only the same keyless call can come from two credentials.
fn call(order: &Order) -> Value {
    let from = if order.is_keyless { String::new() } else { format!("{} {:?}", order.key, order.app) };
    let note = from + &" ".repeat(if order.is_large { 20_000 } else { 0 });
    json!({
        "tool_id": order.tool.id(), "pricing_version": order.pricing_version, "max_cost_usd": usd(order.cap),
        "session_id": order.session, "input": {"units": order.units, "note": note},
    })
}

fn written_rule(rule: Rule) -> Value {
    json!({
        "tools": rule.tool.map(|tool| [format!("{}.*", tool.provider())]),
        "input": rule.most_units.map(|most| json!({"properties": {"units": {"maximum": most}}})),
        "otherwise": rule.otherwise,
    })
}

fn list_of_calls(job: &Job) -> Value {
    let calls: Vec<Value> = job.orders.iter().map(call).collect();
    json!({"calls": calls, "max_total_usd": usd(job.total), "mode": job.mode})
}

fn steps(job: &Job) -> Value {
    let mut steps = Vec::new();
    for (number, step) in job.steps.iter().enumerate() {
        let mut tries: Vec<Value> = job.orders[step.tries.clone()].iter().map(call).collect();
        tries.iter_mut().for_each(|call| call["bind"] = json!({"/units": "item.units"}));
        let mut written = tries.remove(0);
        written["id"] = json!(format!("s{number}"));
        written["for_each"] = json!(step.after.map_or("data".to_owned(), |earlier| format!("s{earlier}[].item")));
        written["fallbacks"] = json!(tries);
        steps.push(written);
    }
    let data: Vec<Value> = (1..=job.items).map(|units| json!({"units": units})).collect();
    json!({"steps": steps, "data": data, "output": "@", "resume": job.resumes, "max_total_usd": usd(job.total)})
}

impl Manner {
    /// An app's token is for one way in, and only a model's calls with no key are joined.
    pub fn fitted_to(self, act: &Act) -> Self {
        let by_mcp = match (act.agent(), act) {
            (None, _) => false,
            (Some((_, Some(app))), _) => app == APPS[1].0,
            (_, Act::Invoke(order)) if order.idempotency_key.is_empty() => order.is_keyless,
            _ => self.by_mcp || act.keyless_fingerprint().is_some(),
        };
        Self { by_mcp, ..self }
    }
}

impl Client {
    pub fn token(&self, (key, app): Agent) -> &str {
        &self.tokens[app.unwrap_or(key)]
    }

    fn buy(&self, agent: Agent, [path, tool]: [&str; 2], key: &str, mut body: Value, manner: Manner) -> TestRequest {
        let key = Some(key).filter(|key| !key.is_empty());
        if manner.by_mcp {
            body["idempotency_key"] = json!(key);
            body["wait"] = json!(manner.wait_s);
            return tool_call(self.token(agent), tool, &body);
        }
        let headers =
            [("idempotency-key", key.map(String::from)), ("prefer", manner.wait_s.map(|wait| format!("wait={wait}")))];
        let given = headers.into_iter().filter_map(|(name, value)| Some((name, value?)));
        given.fold(request(self.token(agent), "POST", path, &body), |request, (name, value)| request.with(name, &value))
    }

    pub fn request(&self, act: &Act, manner: Manner) -> TestRequest {
        let owner = |method: &str, path: String, body: Value| request(&self.owners_key, method, &path, &body);
        let operator = |method: &str, path: &str, body: Value| {
            request(ADMIN_TOKEN, method, &format!("/admin/v1/accounts/{}{path}", self.account_id), &body)
        };
        let put_or_delete = |is_set: &bool| if *is_set { "PUT" } else { "DELETE" };
        let wait_s = manner.wait_s.unwrap_or(0);
        match act {
            Act::Invoke(order) => self.buy(
                (order.key, order.app),
                ["/v1/invoke", "invoke_tool"],
                &order.idempotency_key,
                call(order),
                manner,
            ),
            Act::StartBatch(job) => {
                let body = if job.steps.is_empty() { list_of_calls(job) } else { steps(job) };
                let agent = (job.orders[0].key, job.orders[0].app);
                self.buy(agent, ["/v1/batches", "run_batch"], &job.idempotency_key, body, manner)
            }
            Act::ReadRun(agent, id) if manner.by_mcp => {
                tool_call(self.token(*agent), "get_run", &json!({"run_id": id, "wait": wait_s}))
            }
            Act::ReadRun(agent, id) => {
                request(self.token(*agent), "GET", &format!("/v1/runs/{id}?wait={wait_s}"), &Value::Null)
            }
            Act::ReadResult(agent, id) if manner.by_mcp => {
                tool_call(self.token(*agent), "get_result", &json!({"run_id": id}))
            }
            Act::ReadResult(agent, id) => {
                request(self.token(*agent), "GET", &format!("/v1/runs/{id}/result"), &Value::Null)
            }
            Act::CapSession(agent, session, total) if manner.by_mcp => {
                tool_call(self.token(*agent), "cap_session", &json!({"session_id": session, "total_usd": usd(*total)}))
            }
            Act::CapSession(agent, session, total) => request(
                self.token(*agent),
                "PUT",
                &format!("/v1/budgets/sessions/{session}"),
                &json!({"total_usd": usd(*total)}),
            ),
            Act::Intrude(intrusion) => self.intrude(*intrusion),

            Act::Stop(id) => owner("POST", format!("/v1/runs/{id}/stop"), json!({})),
            Act::StopBatch(id) => owner("POST", format!("/v1/batches/{id}/stop"), json!({})),
            Act::Erase(id) => owner("DELETE", format!("/v1/runs/{id}/result"), Value::Null),
            Act::Decide(id, verdict) => owner("POST", format!("/v1/approvals/{id}"), json!({"decision": verdict})),
            Act::SetBudget(BudgetScope::Member, _, budget) => {
                owner("PATCH", format!("/v1/members/{}", self.member_id), json!({"budget": budget}))
            }
            Act::SetBudget(BudgetScope::Key, Some(key), budget) => {
                owner("PUT", format!("/v1/budgets/keys/{}", self.ids[key]), json::value(budget))
            }
            Act::SetBudget(_, Some(session), budget) => {
                owner("PUT", format!("/v1/budgets/sessions/{session}"), json::value(budget))
            }
            Act::SetBudget(_, None, budget) => owner("PUT", "/v1/budgets/account".to_owned(), json::value(budget)),
            Act::SetOwnKey(is_set) => owner(
                put_or_delete(is_set),
                format!("/v1/credentials/{}", Tool::Keyed.provider()),
                json!({"secret": OWN_KEY}),
            ),
            Act::Connect(..) | Act::Disconnect(_) => unreachable!("it takes an earlier request to write it"),
            Act::SetRule(subject, rule) => {
                let path = match subject {
                    Subject::Account => String::new(),
                    Subject::Member => format!("/members/{}", self.member_id),
                    Subject::Key(key) => format!("/keys/{}", self.ids[key]),
                    Subject::App(app) => format!("/apps/{}", self.ids[app]),
                };
                owner("PUT", format!("/v1{path}/rules"), json!({"rules": Vec::from_iter(rule.map(written_rule))}))
            }
            Act::RevokeKey(key) => owner("DELETE", format!("/v1/keys/{}", self.ids[key]), Value::Null),
            Act::RevokeApp(app) => owner("DELETE", format!("/v1/apps/{}", self.ids[app]), Value::Null),
            Act::SetAllowList(key, tools) => {
                owner("PUT", format!("/v1/keys/{}/allow-list", self.ids[key]), json!({"allowed_tools": tools}))
            }
            Act::Renew(app) => {
                let token = &self.refresh_tokens[app];
                form(
                    "/oauth/token",
                    &[("grant_type", "refresh_token"), ("refresh_token", token), ("client_id", &self.client_id)],
                )
            }
            Act::ReadWallet => owner("GET", "/v1/wallet".to_owned(), Value::Null),

            Act::Credit(reference, amount) => {
                operator("POST", "/credits", json!({"amount_usd": usd(*amount), "reference": reference}))
            }
            Act::Adjust(reference, amount) => {
                let amount = SignedUsd::difference(usd((*amount).max(0)), usd((-amount).max(0)));
                operator(
                    "POST",
                    "/adjustments",
                    json!({"amount_usd": amount, "reason": "A correction", "reference": reference}),
                )
            }
            Act::Refund(reference, id, amount) => operator(
                "POST",
                &format!("/runs/{id}/refunds"),
                json!({"amount_usd": amount.map(usd), "reference": reference}),
            ),
            Act::Suspend(is_suspended) => operator("PATCH", "", json!({"suspended": is_suspended})),
            Act::Grant(is_set) => operator(put_or_delete(is_set), &format!("/grants/{}", Tool::Paced.id()), json!({})),
        }
    }

    fn intrude(&self, intrusion: Intrusion) -> TestRequest {
        let whoami = |token: &str| request(token, "GET", "/v1/whoami", &Value::Null);
        let credit = |token: &str| {
            let path = format!("/admin/v1/accounts/{}/credits", self.account_id);
            request(token, "POST", &path, &json!({"amount_usd": "1", "reference": "stolen"}))
        };
        let altered =
            |token: &str| format!("{}{}", &token[..token.len() - 1], if token.ends_with('0') { 1 } else { 0 });
        let key = &self.tokens[KEYS[0]];
        match intrusion {
            Intrusion::AlteredKey => whoami(&altered(key)),
            Intrusion::RefreshTokenAsBearer => whoami(&self.refresh_tokens[APPS[0].0]),
            Intrusion::CookieAsBearer => whoami(self.members_cookie.split_once('=').expect("a cookie has a name").1),
            Intrusion::CookieFromElsewhere => {
                from_console(&self.members_cookie, "POST", "/v1/keys", &json!({"name": "stolen"}))
                    .with("origin", "https://other.example")
            }
            Intrusion::KeyAsOperator => credit(&self.owners_key),
            Intrusion::AlteredAdminToken => credit(&altered(ADMIN_TOKEN)),
            Intrusion::ShortenedAdminToken => credit(&ADMIN_TOKEN[..ADMIN_TOKEN.len() - 1]),
            Intrusion::TokenForOtherResource => whoami(&self.tokens[APPS[1].0]),
            Intrusion::AgentAsOwner => request(key, "DELETE", "/v1/budgets/account", &Value::Null),
        }
    }
}
