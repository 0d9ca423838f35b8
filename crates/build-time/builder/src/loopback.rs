//! A client for a gateway that this program has started.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub const ACCOUNTS: &str = "/admin/v1/accounts";

/// Each answer is a status and a JSON body.
pub struct Loopback {
    http: ureq::Agent,
    url: String,
}

pub fn random_text() -> Result<String> {
    let mut random = [0; 24];
    getrandom::fill(&mut random).ok().context("no randomness is available")?;
    Ok(hex::encode(random))
}

impl Loopback {
    pub fn new(url: &str) -> Self {
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        Self { http: config.timeout_global(Some(Duration::from_secs(60))).build().into(), url: url.to_owned() }
    }

    pub fn get(&self, path: &str, token: &str) -> Result<(u16, Value)> {
        let request = self.http.get(format!("{}{path}", self.url)).header("authorization", format!("Bearer {token}"));
        let mut response = request.call()?;
        Ok((response.status().as_u16(), serde_json::from_reader(response.body_mut().as_reader())?))
    }

    /// A refusal is an error. Each call has a new idempotency key.
    pub fn send(&self, method: &str, path: &str, token: &str, body: &Value) -> Result<Value> {
        let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request =
            request.header("authorization", format!("Bearer {token}")).header("idempotency-key", random_text()?);
        let mut response = self.http.run(request.body(body.to_string())?)?;
        let reply: Value = serde_json::from_reader(response.body_mut().as_reader())?;
        ensure!(response.status().is_success(), "{path} was refused: {}", reply["error"]["message"]);
        Ok(reply)
    }

    pub fn post(&self, path: &str, token: &str, body: Value) -> Result<Value> {
        self.send("POST", path, token, &body)
    }

    /// Returns its id.
    pub fn create_account(&self, admin_token: &str, name: &str, credit_usd: &str) -> Result<String> {
        let account = self.post(ACCOUNTS, admin_token, json!({"name": name}))?;
        let account_id = account["account_id"].as_str().context("the new account has no id")?;
        let credit = json!({"amount_usd": credit_usd, "reference": "local"});
        self.post(&format!("{ACCOUNTS}/{account_id}/credits"), admin_token, credit)?;
        Ok(account_id.to_owned())
    }

    /// It has every scope.
    pub fn create_key(&self, admin_token: &str, account_id: &str) -> Result<String> {
        let new_key = json!({"name": "local", "scopes": ["invoke", "read", "manage"]});
        let key = self.post(&format!("{ACCOUNTS}/{account_id}/keys"), admin_token, new_key)?;
        Ok(key["key"].as_str().context("the new key was not returned")?.to_owned())
    }
}
