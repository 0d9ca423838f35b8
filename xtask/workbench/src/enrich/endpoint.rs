//! A language model behind an OpenAI-compatible chat endpoint.

use std::{thread, time::Duration};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use toolbooth_upkeep::import::printable;
use toolbooth_wire::text::shorten;
use url::Url;

use super::prompt::Question;

const ATTEMPTS: u64 = 4;
const WAIT_S_MAX: u64 = 60;

pub struct Endpoint {
    http: ureq::Agent,
    url: Url,
    model: String,
    key: Option<String>,
    max_tokens: u32,
}

impl Endpoint {
    pub fn new(base: &str, model: &str, key: Option<String>, max_tokens: u32) -> Result<Self> {
        let mut url = Url::parse(base)
            .ok()
            .filter(|url| url.scheme().starts_with("http"))
            .context("--endpoint must be an http or https URL")?;
        let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        url.set_path(&format!("{}/chat/completions", if path.is_empty() { "/v1" } else { path }));
        Ok(Self { http: toolbooth_embedder::http(), url, model: model.to_owned(), key, max_tokens })
    }

    /// The reply's text, which is empty if the model refused or ran out of tokens.
    pub fn ask(&self, question: &Question) -> Result<String> {
        let body =
            json!({"model": self.model, "messages": question.messages(), "max_completion_tokens": self.max_tokens});
        let mut attempt = 1;
        loop {
            let mut request = self.http.post(self.url.as_str()).config().http_status_as_error(false).build();
            if let Some(key) = &self.key {
                request = request.header("authorization", format!("Bearer {}", key.trim()));
            }
            let mut response =
                request.content_type("application/json").send(body.to_string()).context("calling --endpoint")?;
            let status = response.status();
            let text = response.body_mut().read_to_string().context("reading the model's reply")?;
            if status.is_success() {
                let reply: Value = serde_json::from_str(&text).unwrap_or_default();
                let message =
                    reply.pointer("/choices/0/message").context("the endpoint's reply is not a chat completion")?;
                return Ok(message["content"].as_str().unwrap_or_default().to_owned());
            }
            let may_pass = status == 429 || status.is_server_error();
            if !may_pass || attempt == ATTEMPTS {
                let text = self.key.as_ref().map_or(text.clone(), |key| text.replace(key.trim(), "[key]"));
                bail!("the endpoint answered {status}: {}", printable(&shorten(&text, 300)));
            }
            let asked = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
            thread::sleep(Duration::from_secs(asked.unwrap_or(attempt * attempt).min(WAIT_S_MAX)));
            attempt += 1;
        }
    }
}
