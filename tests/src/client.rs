//! A plain HTTP caller.

use std::{io::Write, ops::Deref, time::Duration};

use reqwest::{Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};

use crate::process::{Finished, cli, finished, root};

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    pub url: String,
    pub token: String,
}

/// It reads as its JSON body.
#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub bytes: Vec<u8>,
    json: Value,
}

impl Deref for Answer {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.json
    }
}

impl Answer {
    pub async fn try_of(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let bytes = response.bytes().await?.to_vec();
        Ok(Self { status, headers, json: serde_json::from_slice(&bytes).unwrap_or_default(), bytes })
    }

    pub async fn of(request: RequestBuilder) -> Self {
        Self::try_of(request).await.expect("the gateway answers")
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    #[track_caller]
    pub fn str(&self, pointer: &str) -> &str {
        self.pointer(pointer).and_then(Value::as_str).unwrap_or_else(|| panic!("no text at {pointer} in {}", self.json))
    }

    #[track_caller]
    pub fn list(&self, pointer: &str) -> &[Value] {
        self.pointer(pointer)
            .and_then(Value::as_array)
            .unwrap_or_else(|| panic!("no list at {pointer} in {}", self.json))
    }

    /// One field of each item of a list.
    #[track_caller]
    pub fn each(&self, pointer: &str, field: &str) -> Vec<&str> {
        self.list(pointer).iter().map(|item| item[field].as_str().unwrap_or_default()).collect()
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 200, "{}", self.text());
        self
    }

    /// Every refusal must also carry a hint, except in the envelope of `retrieve_tools`.
    #[track_caller]
    pub fn refused(self, status: u16, code: &str) -> Self {
        assert_eq!((self.status, self["error"]["code"].as_str()), (status, Some(code)), "{}", self.text());
        assert!(self["success"] == false || !self.str("/error/hints/0/message").is_empty());
        self
    }

    /// The run's status, billing reason and charge.
    #[track_caller]
    pub fn ending(&self) -> (&str, &str, &str) {
        (self.str("/status"), self.str("/billing/reason"), self.str("/billing/customer_charge_usd"))
    }
}

impl Client {
    pub fn new(url: &str, token: &str) -> Self {
        Self::with_patience(url, token, Duration::from_secs(120))
    }

    pub fn with_patience(url: &str, token: &str, patience: Duration) -> Self {
        // workerd closes an idle connection after 5 s, and a request sent at that moment would be lost.
        let http = reqwest::Client::builder().no_proxy().pool_idle_timeout(Duration::from_secs(2)).timeout(patience);
        let http = http.redirect(reqwest::redirect::Policy::none()).build().expect("the client builds");
        Self { http, url: url.to_owned(), token: token.to_owned() }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: token.to_owned(), ..self.clone() }
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let request =
            self.http.request(Method::from_bytes(method.as_bytes()).expect("a method"), format!("{}{path}", self.url));
        if self.token.is_empty() { request } else { request.bearer_auth(&self.token) }
    }

    /// Posts, and resets the connection once `when` has come. Local workerd does not notice a gentler close.
    pub async fn hang_up(&self, path: &str, body: &Value, when: impl Future<Output = ()>) {
        let body = body.to_string();
        let mut socket = std::net::TcpStream::connect(self.url.trim_start_matches("http://")).expect("it listens");
        let head =
            format!("POST {path} HTTP/1.1\r\nhost: x\r\nprefer: wait=60\r\nauthorization: Bearer {}", self.token);
        write!(socket, "{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).expect("it reads");
        when.await;
        tokio::net::TcpSocket::from_std_stream(socket).set_zero_linger().expect("the socket is open");
    }

    pub async fn send(&self, method: &str, path: &str, body: Value) -> Answer {
        Answer::of(self.request(method, path).json(&body)).await
    }

    pub async fn get(&self, path: &str) -> Answer {
        Answer::of(self.request("GET", path)).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        Answer::of(self.request("DELETE", path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        self.send("POST", path, body).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Answer {
        self.send("PUT", path, body).await
    }

    /// An invoke's body, at the tool's current price.
    pub async fn call(&self, tool_id: &str, input: Value) -> Value {
        let contract = self.get(&format!("/v1/tools/{tool_id}")).await.ok();
        json!({"tool_id": tool_id, "pricing_version": contract["pricing"]["pricing_version"].as_str().unwrap_or("none"), "input": input})
    }

    pub fn invoke_request(&self, key: &str, call: &Value) -> RequestBuilder {
        self.request("POST", "/v1/invoke").header("idempotency-key", key).json(call)
    }

    pub async fn invoke_as(&self, key: &str, call: &Value) -> Answer {
        Answer::of(self.invoke_request(key, call)).await
    }

    pub async fn invoke(&self, tool_id: &str, input: Value) -> Answer {
        self.invoke_as(&crate::unique(), &self.call(tool_id, input).await).await
    }

    /// Invokes without waiting.
    pub async fn start(&self, tool_id: &str, input: Value) -> Answer {
        Answer::of(self.invoke_request(&crate::unique(), &self.call(tool_id, input).await).header("prefer", "wait=0"))
            .await
    }

    /// Sends a batch without waiting.
    pub async fn start_batch(&self, batch: &Value) -> Answer {
        Answer::of(self.request("POST", "/v1/batches").header("prefer", "wait=0").json(batch)).await
    }

    pub async fn stop(&self, run: &Answer) -> Answer {
        self.post(&format!("/v1/runs/{}/stop", run.str("/run_id")), json!({})).await
    }

    pub async fn reread(&self, run: &Answer) -> Answer {
        self.get(&format!("/v1/runs/{}", run.str("/run_id"))).await
    }

    pub async fn ended(&self, run: &Answer) -> Answer {
        let poll = async || {
            Some(self.get(&format!("/v1/runs/{}?wait=30", run.str("/run_id"))).await.ok())
                .filter(|run| !run["completed_at"].is_null())
        };
        crate::eventually("the run to end", 90, poll).await
    }

    /// A command that finds this gateway and key in its environment, and the checkout's programs on its path.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &[&str]) -> std::process::Command {
        let own = ["node_modules/.bin", "tests/node/node_modules/.bin", ".toolbooth/python/bin"]
            .map(|folder| root().join(folder));
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = own.into_iter().chain(cli().parent().map(Into::into)).chain(std::env::split_paths(&inherited));
        let mut command = std::process::Command::new(program);
        command
            .args(arguments)
            .current_dir(root())
            .env("PATH", std::env::join_paths(path).expect("the folders have plain names"));
        command
            .env("TOOLBOOTH_URL", &self.url)
            .env("TOOLBOOTH_API_KEY", &self.token)
            .env("TOOLBOOTH_CONFIG_DIR", root().join(".toolbooth/tests/no-login"));
        command
    }

    pub async fn run(&self, program: &str, arguments: &[&str]) -> Finished {
        finished(self.command(program, arguments)).await
    }

    /// The balance and what is held of it.
    pub async fn wallet(&self) -> [String; 2] {
        let wallet = self.get("/v1/wallet").await.ok();
        ["/balance_usd", "/held_usd"].map(|field| wallet.str(field).to_owned())
    }
}
