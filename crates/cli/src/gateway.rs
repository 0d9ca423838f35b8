//! Calls to the gateway.

use std::{
    fs::File,
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::Serialize;
use serde_json::Value;
use ureq::{
    Agent, Body,
    http::{Request, Response},
    tls::{RootCerts, TlsConfig},
};
use url::Url;

use crate::{
    answer::Answer,
    failure::{Exit, Failure, Outcome, bad_request},
    saved::{Renewal, Saved},
    show::plain,
};

const DEFAULT_URL: &str = "http://127.0.0.1:8787";
const TRIES_MAX: u32 = 6;
const WAIT_MAX: Duration = Duration::from_secs(60);
const RENEW_EARLY_S: u64 = 300;

pub struct Gateway {
    agent: Agent,
    /// With no slash at its end.
    pub url: String,
    key: Option<String>,
}

pub struct ApiRequest<'a> {
    pub method: &'a str,
    pub path: &'a [&'a str],
    /// The query for GET, and otherwise the body. What [`is_sent`] passes over is left out.
    pub fields: Value,
    pub idempotency_key: Option<&'a str>,
    pub wait_s: Option<u32>,
    /// It is the body, and the fields are then the query.
    pub file: Option<&'a Path>,
}

pub fn random_text() -> Outcome<String> {
    let mut bytes = [0; 33];
    getrandom::fill(&mut bytes).map_err(|error| Failure::new(Exit::Unexpected, error))?;
    // It goes on command lines, where it must not look like a flag.
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes).replace('-', "."))
}

/// A flag that was not given is null or an empty list. But an input can be anything, and an empty list of
/// rules lifts them.
fn is_sent(name: &str, value: &Value) -> bool {
    match name {
        "input" => true,
        "rules" => !value.is_null(),
        _ => !(value.is_null() || value.as_array().is_some_and(Vec::is_empty)),
    }
}

fn query_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(query_value).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

/// The gateway would refuse a file that is too large before reading it, which looks like a broken connection.
fn open_for_upload(path: &Path) -> Outcome<File> {
    const BYTES_MAX: u64 = 100 * 1024 * 1024;
    let bad = |cause: String| bad_request(format!("{} cannot be uploaded: {cause}.", path.display()));
    let file = File::open(path).map_err(|error| bad(error.to_string()))?;
    match file.metadata() {
        Ok(details) if details.is_dir() => Err(bad("it is a folder".to_owned())),
        Ok(details) if details.len() > BYTES_MAX => Err(bad("it is over the limit of 100 MiB".to_owned())),
        _ => Ok(file),
    }
}

fn retry_after_s(response: &Response<Body>) -> Option<u64> {
    let header = response.headers().get("retry-after")?;
    header.to_str().ok()?.parse().ok()
}

fn now_s() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

impl Gateway {
    pub fn new(url: Option<String>, key: Option<String>) -> Outcome<Self> {
        let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let url = given(url).or_else(|| Saved::read().ok()?.map(|saved| saved.url)).unwrap_or(DEFAULT_URL.to_owned());
        let parsed = Url::parse(&url).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let parsed = parsed
            .ok_or_else(|| bad_request(format!("`{url}` is not an address that starts with http:// or https://.")))?;
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into())
            .build();
        let config = Agent::config_builder()
            .tls_config(tls)
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("toolbooth-cli/", env!("CARGO_PKG_VERSION")));
        let agent = config
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_recv_response(Some(Duration::from_secs(90)))
            .timeout_recv_body(Some(Duration::from_secs(600)))
            .build()
            .into();
        Ok(Self { agent, url: parsed.as_str().trim_end_matches('/').to_owned(), key: given(key) })
    }

    pub fn with_key(&self, key: String) -> Self {
        Self { agent: self.agent.clone(), url: self.url.clone(), key: Some(key.trim().to_owned()) }
    }

    fn unreachable(&self, error: impl std::fmt::Display) -> Failure {
        Failure::new(Exit::Unavailable, format!("{} did not answer: {error}. Check --url or TOOLBOOTH_URL.", self.url))
    }

    fn send_once(&self, request: &ApiRequest<'_>, token: Option<&str>) -> Outcome<Response<Body>> {
        let mut url = Url::parse(&self.url).expect("it was parsed before");
        url.path_segments_mut().expect("an HTTP address has a path").pop_if_empty().extend(request.path);
        let fields = request.fields.as_object().into_iter().flatten();
        let fields = fields.filter(|(name, value)| is_sent(name, value));
        let mut body = String::new();
        if matches!(request.method, "GET" | "DELETE") || request.file.is_some() {
            for (name, value) in fields {
                url.query_pairs_mut().append_pair(name, &query_value(value));
            }
        } else {
            body = fields.map(|(name, value)| (name.clone(), value.clone())).collect::<Value>().to_string();
        }
        let headers = [
            ("authorization", token.map(|token| format!("Bearer {token}"))),
            ("content-type", (!body.is_empty()).then(|| "application/json".to_owned())),
            ("toolbooth-channel", Some("cli".to_owned())),
            ("idempotency-key", request.idempotency_key.map(String::from)),
            ("prefer", request.wait_s.map(|seconds| format!("wait={seconds}"))),
        ];
        let mut builder = Request::builder().method(request.method).uri(url.as_str());
        for (name, value) in headers {
            if let Some(value) = value {
                builder = builder.header(name, value);
            }
        }
        let unsendable = |error| bad_request(format!("The key or idempotency key cannot be sent: {error}."));
        let response = match request.file {
            Some(path) => self.agent.run(builder.body(open_for_upload(path)?).map_err(unsendable)?),
            None => self.agent.run(builder.body(body).map_err(unsendable)?),
        };
        response.map_err(|error| self.unreachable(error))
    }

    /// Sends it again after a failure that may pass, if that cannot do anything twice.
    pub fn send<T>(&self, request: &ApiRequest<'_>, read: impl Fn(Response<Body>) -> Outcome<T>) -> Outcome<T> {
        let tries = if request.idempotency_key.is_some() || request.fields.get("wait").is_some() {
            TRIES_MAX
        } else if request.method == "GET" {
            2
        } else {
            1
        };
        for made in 1.. {
            let token = match &self.key {
                Some(key) => Some(key.clone()),
                None => self.saved_token()?,
            };
            let response = self.send_once(request, token.as_deref());
            let asked = response.as_ref().ok().and_then(retry_after_s);
            match response.and_then(&read) {
                Err(failure) if failure.exit == Exit::Unavailable && made < tries => {
                    let wait = asked.map_or(Duration::from_millis(125 << made), Duration::from_secs).min(WAIT_MAX);
                    eprintln!("The gateway is not answering. Trying again in {:.1} s.", wait.as_secs_f32());
                    std::thread::sleep(wait);
                }
                outcome => return outcome,
            }
        }
        unreachable!("the last try returns")
    }

    /// A blocked call is a run, and so an answer.
    pub fn read(&self, response: Response<Body>) -> Outcome<Answer> {
        let status = response.status();
        let text = response
            .into_body()
            .with_config()
            .lossy_utf8(true)
            .read_to_string()
            .map_err(|error| self.unreachable(error))?;
        match serde_json::from_str::<Value>(&text) {
            Ok(json) if status.is_success() || json["object"] == "run" => Ok(Answer { json, text }),
            json => Err(Failure::refused(status.as_u16(), json.unwrap_or_default())),
        }
    }

    pub fn ask(&self, request: &ApiRequest<'_>) -> Outcome<Answer> {
        self.send(request, |response| self.read(response))
    }

    /// For text that need not be JSON.
    pub fn download(&self, request: &ApiRequest<'_>) -> Outcome<String> {
        self.send(request, |response| {
            if !response.status().is_success() {
                return self.read(response).map(|answer| answer.text);
            }
            response.into_body().with_config().read_to_string().map_err(|error| self.unreachable(error))
        })
    }

    pub fn call(&self, method: &str, path: &[&str], fields: impl Serialize) -> Outcome<Answer> {
        self.ask(&ApiRequest::new(method, path, fields))
    }

    pub fn post_form(&self, path: &str, fields: &[(&str, &str)]) -> Outcome<Answer> {
        let request = self.agent.post(format!("{}{path}", self.url));
        let response = request.send_form(fields.iter().copied()).map_err(|error| self.unreachable(error))?;
        self.read(response)
    }

    /// Gets OAuth tokens, and saves them.
    pub fn exchange(&self, client_id: String, grant: &[(&str, &str)]) -> Outcome<Saved> {
        let resource = format!("{}/v1", self.url);
        let form = [grant, &[("client_id", &client_id), ("resource", &resource)]].concat();
        let tokens = self.post_form("/oauth/token", &form)?.json;
        let due_at = now_s() + tokens["expires_in"].as_u64().unwrap_or(0).saturating_sub(RENEW_EARLY_S);
        let renewal = Some(Renewal { client_id, refresh_token: plain(&tokens["refresh_token"]), due_at });
        let saved = Saved { url: self.url.clone(), token: plain(&tokens["access_token"]), renewal };
        saved.write()?;
        Ok(saved)
    }

    /// The saved token for this gateway, renewed if it is about to expire.
    fn saved_token(&self) -> Outcome<Option<String>> {
        let read = || Saved::read().map(|saved| saved.filter(|saved| saved.url == self.url));
        let is_due = |saved: &Saved| saved.renewal.as_ref().is_some_and(|renewal| renewal.due_at <= now_s());
        let _lock = if read()?.as_ref().is_some_and(is_due) { Some(Saved::lock()?) } else { None };
        // Another command may have renewed it while this one waited for the lock.
        match read()? {
            Some(Saved { renewal: Some(Renewal { client_id, refresh_token, due_at }), .. }) if due_at <= now_s() => {
                match self.exchange(client_id, &[("grant_type", "refresh_token"), ("refresh_token", &refresh_token)]) {
                    Err(failure) if failure.exit != Exit::Unavailable => {
                        eprintln!("The sign-in has ended. Run `toolbooth login`.");
                        Saved::remove()?;
                        Ok(None)
                    }
                    renewed => Ok(Some(renewed?.token)),
                }
            }
            saved => Ok(saved.map(|saved| saved.token)),
        }
    }
}

impl<'a> ApiRequest<'a> {
    pub fn new(method: &'a str, path: &'a [&'a str], fields: impl Serialize) -> Self {
        Self {
            method,
            path,
            fields: serde_json::to_value(fields).expect("options are plain data"),
            idempotency_key: None,
            wait_s: None,
            file: None,
        }
    }
}
