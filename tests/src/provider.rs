//! A provider that answers as each test scripts it, and remembers what it was sent.

use std::{
    collections::HashMap,
    sync::{LazyLock, Mutex},
    time::{Duration, Instant},
};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::{DefaultBodyLimit, Request},
    http::HeaderMap,
    response::Response,
};
use serde_json::Value;
use tokio::sync::watch;

use crate::{eventually, unique};

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Bytes,
    delay: Duration,
    held: bool,
    cut_short: bool,
    chunked: bool,
    stalls: bool,
}

impl Reply {
    pub fn bytes(content_type: &str, body: impl Into<Bytes>) -> Self {
        let headers = vec![("content-type".to_owned(), content_type.to_owned())];
        Self {
            status: 200,
            headers,
            body: body.into(),
            delay: Duration::ZERO,
            held: false,
            cut_short: false,
            chunked: false,
            stalls: false,
        }
    }

    /// JSON, exactly as written.
    pub fn json(text: impl ToString) -> Self {
        Self::bytes("application/json", text.to_string())
    }

    pub fn ok() -> Self {
        Self::json(r#"{"ok":true}"#)
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn after_ms(self, ms: u64) -> Self {
        Self { delay: Duration::from_millis(ms), ..self }
    }

    /// Not sent until [`Script::release`].
    pub fn held(self) -> Self {
        Self { held: true, ..self }
    }

    /// With no `Content-Length`.
    pub fn chunked(self) -> Self {
        Self { chunked: true, ..self }
    }

    /// The connection breaks after the body's bytes, before its end.
    pub fn cut_short(self) -> Self {
        Self { cut_short: true, ..self }
    }

    /// After the body's bytes, nothing more comes until [`Script::release`].
    pub fn stalling(self) -> Self {
        Self { stalls: true, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Seen {
    pub at: Instant,
    pub method: String,
    /// The path and query.
    pub uri: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Seen {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).expect("the request's body is JSON")
    }
}

#[derive(Default)]
struct Stage {
    /// By the path's second part. The last reply of each repeats.
    replies: HashMap<String, Vec<Reply>>,
    seen: HashMap<String, Vec<Seen>>,
    released: watch::Sender<bool>,
}

/// The step at which a request with an x402 payment is answered, whatever its path.
pub const PAID_STEP: &str = "paid";

static STAGES: LazyLock<Mutex<HashMap<String, Stage>>> = LazyLock::new(Mutex::default);

/// One server for all tests.
pub static URL: LazyLock<String> = LazyLock::new(|| serve(Router::new().fallback(answer)));

/// On loopback, and on a thread of its own. Returns its address.
pub fn serve(routes: Router) -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a port is free");
    listener.set_nonblocking(true).expect("the socket can be configured");
    let url = format!("http://{}", listener.local_addr().expect("the socket is bound"));
    std::thread::spawn(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("tokio starts");
        let routes = routes.layer(DefaultBodyLimit::disable());
        runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await })
    });
    url
}

async fn answer(request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let mut parts = head.uri.path().split('/').skip(1).map(String::from);
    let (tag, step) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let step = if head.headers.contains_key("payment-signature") { PAID_STEP.to_owned() } else { step };
    let (reply, mut released) = {
        let mut stages = STAGES.lock().unwrap();
        let stage = stages.entry(tag).or_default();
        let seen = stage.seen.entry(step.clone()).or_default();
        seen.push(Seen {
            at: Instant::now(),
            method: head.method.to_string(),
            uri: head.uri.to_string(),
            headers: head.headers,
            body,
        });
        let replies = stage.replies.get(&step).or_else(|| stage.replies.get("*"));
        let reply = replies.and_then(|replies| replies.get(seen.len() - 1).or(replies.last()));
        (reply.cloned().unwrap_or_else(|| Reply::json("{}").status(404)), stage.released.subscribe())
    };
    if reply.held {
        released.wait_for(|released| *released).await.ok();
    }
    tokio::time::sleep(reply.delay).await;
    let response = reply
        .headers
        .iter()
        .fold(Response::builder().status(reply.status), |response, (name, value)| response.header(name, value));
    let broken = async {
        crate::pause(100).await;
        Err(std::io::Error::other("cut short"))
    };
    let body = match reply.cut_short {
        true => Body::from_stream(futures::StreamExt::chain(
            futures::stream::iter([Ok(reply.body)]),
            futures::stream::once(broken),
        )),
        false if reply.stalls => {
            let end = async move { released.wait_for(|released| *released).await.map(|_| Bytes::new()) };
            Body::from_stream(futures::StreamExt::chain(
                futures::stream::iter([Ok(reply.body)]),
                futures::stream::once(end),
            ))
        }
        false if reply.chunked => Body::from_stream(futures::stream::iter([std::io::Result::Ok(reply.body)])),
        false => Body::from(reply.body),
    };
    response.body(body).expect("the scripted reply is valid")
}

/// The replies under one path, `/{tag}`.
#[derive(Clone)]
pub struct Script {
    pub tag: String,
}

impl Script {
    pub fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        Self { tag: unique() }.on("", replies)
    }

    /// An async task whose polls give these JSON replies.
    pub fn task(polls: &[&str]) -> Self {
        let script = Self { tag: unique() };
        let submitted = Reply::json(serde_json::json!({"id": script.tag, "status": "queued"}));
        script.on("", [submitted]).on("poll", polls.iter().map(Reply::json)).on("cancel", [Reply::ok()])
    }

    /// The replies for `/{tag}/{step}`. The step `*` stands for any other.
    pub fn on(self, step: &str, replies: impl IntoIterator<Item = Reply>) -> Self {
        STAGES
            .lock()
            .unwrap()
            .entry(self.tag.clone())
            .or_default()
            .replies
            .insert(step.to_owned(), replies.into_iter().collect());
        self
    }

    pub fn release(&self) {
        STAGES.lock().unwrap()[&self.tag].released.send_replace(true);
    }

    pub fn seen_at(&self, step: &str) -> Vec<Seen> {
        STAGES.lock().unwrap()[&self.tag].seen.get(step).cloned().unwrap_or_default()
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen_at("")
    }

    pub async fn until_seen(&self, step: &str, count: usize) {
        eventually(&format!("{count} requests to /{step}"), 60, async || {
            (self.seen_at(step).len() >= count).then_some(())
        })
        .await;
    }

    pub fn input(&self) -> Value {
        serde_json::json!({"tag": self.tag})
    }
}
