//! Jobs: batches of steps.

mod checks;
mod cli;
mod files;
mod limits;
mod money;
mod results;
mod shipped;
mod steps;

use std::sync::LazyLock;

use serde_json::{Value, json};
use toolbooth_tests::{Account, Answer, Client, Gateway, Reply, Script, Setup, catalog::merged, eventually, unique};

fn setup(name: &str) -> Setup {
    let mut setup = Setup::new(name);
    let file = json!({"type": "string", "contentEncoding": "base64"});
    let raw = json!({"input_schema": {"properties": {"audio": file}}, "request": {"body": {"format": "binary", "from": "audio"}}});
    setup.sources.tool("mock.raw", raw);
    setup
        .sources
        .tool("mock.draws", json!({"output": {"media": [{"at": "/images/*/data", "content_type": "image/png"}]}}));
    let hit = json!({"type": "object", "additionalProperties": false, "properties": {"url": {"type": "string"}}});
    let reply = json!({"type": "object", "properties": {"results": {"type": "array", "items": hit}}});
    setup.sources.tool("mock.typed", json!({"output": {"schema": reply}}));
    // The provider answers each `/{tag}/{step}` in its own way.
    let by_step = json!({
        "input_schema": {"required": ["tag", "step"], "properties": {"step": {"type": "string"}}},
        "request": {"path": "/{tag}/{step}"},
        "response": {"empty_when": [{"at": "/email", "is": "empty"}]},
    });
    setup.sources.tool("mock.by_step", by_step);
    setup
}

fn gateway() -> &'static Gateway {
    static GATEWAY: LazyLock<Gateway> = LazyLock::new(|| setup("jobs").start());
    &GATEWAY
}

async fn account() -> Account {
    gateway().account("5").await
}

fn replying(reply: Value) -> Script {
    Script::new([Reply::json(reply)])
}

/// A call of the tool to the script, with `more` on top.
async fn call(client: &Client, tool_id: &str, script: &Script, more: Value) -> Value {
    merged(client.call(tool_id, script.input()).await, more)
}

/// The total is $1 unless the job has its own.
async fn send(client: &Client, key: &str, wait_s: u32, job: &Value) -> Answer {
    let request = client.request("POST", "/v1/batches").header("idempotency-key", key);
    Answer::of(
        request.header("prefer", format!("wait={wait_s}")).json(&merged(json!({"max_total_usd": "1"}), job.clone())),
    )
    .await
}

async fn run(client: &Client, job: Value) -> Answer {
    send(client, &unique(), 60, &job).await
}

fn path(job: &Answer) -> String {
    format!("/v1/batches/{}", job.str("/batch_id"))
}

async fn ended(client: &Client, job: &Answer) -> Answer {
    let poll = async || {
        Some(client.get(&format!("{}?wait=30", path(job))).await.ok()).filter(|now| !now["completed_at"].is_null())
    };
    eventually("the job to end", 400, poll).await
}

/// With no key.
async fn open(link: &Value) -> Answer {
    Client::new("", "").get(link.as_str().expect("it is a link")).await
}

/// The `data` of each request that the script has seen.
fn sent(script: &Script) -> Vec<Value> {
    script.seen().iter().map(|seen| seen.json()["data"].clone()).collect()
}
