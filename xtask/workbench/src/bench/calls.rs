//! The requests that the benchmark makes of a gateway.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use toolbooth_wire::text::provider_of;

use super::{
    catalogs::PAID_TOOL,
    load::{ask, request},
};

pub const ADMIN_TOKEN: &str = "bench-admin-token";
pub const BATCH_CALLS: u32 = 100;

/// A funded account.
pub struct Caller {
    port: u16,
    id: String,
    authorization: String,
    pricing_version: Value,
}

fn admin(port: u16, method: &str, path: &str, body: &Value) -> Result<Value> {
    let body = if body.is_null() { String::new() } else { body.to_string() };
    ask(
        port,
        &request(
            method,
            &format!("/admin/v1/accounts{path}"),
            &format!("authorization: Bearer {ADMIN_TOKEN}\r\n"),
            &body,
        ),
    )
}

pub fn tool_call(path: &str, authorization: &str, name: &str, arguments: &Value) -> String {
    const HEADERS: &str = "content-type: application/json\r\naccept: application/json, text/event-stream\r\nmcp-protocol-version: 2025-06-18\r\n";
    let call =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
    request("POST", path, &format!("{authorization}{HEADERS}"), &call.to_string())
}

impl Caller {
    pub fn new(port: u16) -> Result<Self> {
        Self::with_rules(port, &json!([]))
    }

    pub fn with_rules(port: u16, rules: &Value) -> Result<Self> {
        let text =
            |reply: Value, field: &str| reply[field].as_str().map(String::from).context("the gateway made no account");
        let id = text(admin(port, "POST", "", &json!({"name": "Bench"}))?, "account_id")?;
        admin(port, "POST", &format!("/{id}/credits"), &json!({"amount_usd": "1000000", "reference": "bench"}))?;
        let key = text(
            admin(
                port,
                "POST",
                &format!("/{id}/keys"),
                &json!({"name": "bench", "scopes": ["invoke", "read"], "rules": rules}),
            )?,
            "key",
        )?;
        let pricing_version =
            ask(port, &request("GET", &format!("/v1/tools/{PAID_TOOL}"), "", ""))?["pricing"]["pricing_version"].take();
        Ok(Self { port, id, authorization: format!("authorization: Bearer {key}\r\n"), pricing_version })
    }

    /// Keys are scattered, as callers' own are, so that the index on them is not only appended to.
    pub fn invoke_with(&self, number: u64, text: &str) -> String {
        self.invoke_request(number, text, "")
    }

    /// All but the first are replays.
    pub fn invoke_again(&self, number: u64) -> String {
        self.invoke_request(number, "the same question", r#","max_age_s":3600"#)
    }

    fn invoke_request(&self, number: u64, text: &str, more_fields: &str) -> String {
        let body = format!(
            r#"{{"tool_id":"{PAID_TOOL}","pricing_version":{},"input":{{"q":"{text}"}}{more_fields}}}"#,
            self.pricing_version
        );
        let key = number.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        request(
            "POST",
            "/v1/invoke",
            &format!("{}idempotency-key: {key:x}\r\nprefer: wait=60\r\n", self.authorization),
            &body,
        )
    }

    pub fn invoke(&self, number: u64) -> String {
        self.invoke_with(number, &format!("question {number}"))
    }

    /// It waits for all its calls, and has their outputs.
    pub fn batch(&self, number: u64) -> String {
        let inputs: Vec<Value> =
            (0..BATCH_CALLS).map(|call| json!({"q": format!("question {number} {call}")})).collect();
        let body = json!({"tool_id": PAID_TOOL, "pricing_version": self.pricing_version, "inputs": inputs, "max_total_usd": "10"});
        let headers = format!("{}idempotency-key: {number}\r\nprefer: wait=60\r\n", self.authorization);
        request("POST", "/v1/batches", &headers, &body.to_string())
    }

    /// Two steps, each with a call for every item. The second reads the first, and the output reads the second.
    /// It is small, because bare workerd has no R2.
    pub fn job(&self, number: u64) -> String {
        let data: Vec<String> = (0..BATCH_CALLS).map(|call| format!("question {number} {call}")).collect();
        let steps = json!([
            {"id": "first", "for_each": "data", "bind": {"/q": "item"}},
            {"id": "second", "for_each": "first", "bind": {"/q": "to_string(item.output)"}},
        ]);
        let body = json!({
            "tool_id": PAID_TOOL, "pricing_version": self.pricing_version, "max_total_usd": "10",
            "steps": steps, "data": data, "output": "second[].keys(output)[0]",
        });
        let headers = format!("{}idempotency-key: job-{number}\r\nprefer: wait=60\r\n", self.authorization);
        request("POST", "/v1/batches", &headers, &body.to_string())
    }

    pub fn invoke_by_mcp(&self, text: &str) -> String {
        let arguments = json!({"tool_id": PAID_TOOL, "pricing_version": self.pricing_version, "input": {"q": text}});
        tool_call("/mcp/connect", &self.authorization, "invoke_tool", &arguments)
    }

    /// Its calls then go with a connection of the account's.
    pub fn store_own_key(&self) -> Result<()> {
        let owner =
            admin(self.port, "POST", &format!("/{}/keys", self.id), &json!({"name": "owner", "scopes": ["manage"]}))?;
        let authorization = format!("authorization: Bearer {}\r\n", owner["key"].as_str().context("no key was made")?);
        let body = json!({"provider": provider_of(PAID_TOOL), "secret": "the-accounts-own-key"}).to_string();
        let stored = ask(self.port, &request("POST", "/v1/connections", &authorization, &body))?;
        ensure!(stored["connection"].is_object(), "no key was stored: {stored}");
        Ok(())
    }

    pub fn wallet(&self) -> String {
        request("GET", "/v1/wallet", &self.authorization, "")
    }

    /// A failed run also answers 200, and would be measured as if it had worked.
    pub fn check_all_completed(&self) -> Result<()> {
        let total = &ask(self.port, &request("GET", "/v1/usage", &self.authorization, ""))?["total"];
        ensure!(
            total["runs"] == total["completed"] && total["runs"] != 0,
            "some runs of {} did not complete: {total}",
            self.id
        );
        Ok(())
    }
}
