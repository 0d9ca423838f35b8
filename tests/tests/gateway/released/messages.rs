//! What the edge and the objects say to each other. After a deploy, either side may still run the release before.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use toolbooth_account::message::{Answer, Message};
use toolbooth_operator::OperatorCommand;
use toolbooth_tests::{
    Reply, Script, Setup, eventually,
    oauth::{App, Browser},
};
use toolbooth_wire::ApiError;

use super::Release;

/// Places in today's messages that the release does not know. Each is in a type whose unknown fields it skips.
const SKIPPED_BY_THE_RELEASE: [&str; 6] =
    ["/origin", "/request_id", "/page", "/op/end_pass/hash", "/implausible_cost_runs", "/samples/*/run"];
/// The edge takes the release's refusal of these as "not signed out", and as a reason to retry.
const NEW_COMMANDS: [&str; 4] = [
    "DirectoryObject /add_signed_feedback",
    "DirectoryObject /is_signed_out",
    "DirectoryObject /sign_out",
    "DirectoryObject /log_changes",
];

/// Uses every command, and returns each message with its answer.
pub async fn conversation() -> Vec<Value> {
    let gateway = Setup::new("messages").env("TOOLBOOTH_PROBE_MESSAGES", "true").probed().start();
    let (admin, account) = (gateway.admin(), gateway.account("1").await);
    let (agent, key_id) = account.agent(json!({"budget": {"day_usd": "1"}})).await;
    let small = Script::new([Reply::ok()]);
    let large = Script::new([Reply::json(json!({"text": "long ".repeat(4_000)}))]);
    let run = agent.invoke("mock.flat", small.input()).await.ok();
    let stored = agent.invoke("mock.flat", large.input()).await.ok();
    agent.invoke("mock.flat", json!({})).await.refused(400, "INPUT_INVALID");

    let browser = Browser::sign_in(&account).await;
    let (app, _) = App::register_at(&gateway).await.connect(&browser, "/v1", json!({})).await;
    app.post("/v1/retrieve_tools", json!({"query": "flat"})).await.ok();
    let app_id = account.get("/v1/apps").await.str("/apps/0/app_id").to_owned();
    let [run, stored] = [&run, &stored].map(|run| format!("/runs/{}", run.str("/run_id")));
    let of_account = format!("/admin/v1/accounts/{}", account.id);
    let changes = [
        ("PUT", format!("/v1/keys/{key_id}/allow-list"), json!({"allowed_tools": ["mock.flat"]})),
        ("PUT", "/v1/budgets/account".to_owned(), json!({"day_usd": "1"})),
        ("PUT", "/v1/credentials/keyless".to_owned(), json!({"secret": "the-accounts-own"})),
        ("GET", format!("/v1{run}"), Value::Null),
        ("GET", format!("/v1{run}/result"), Value::Null),
        ("GET", format!("/v1{stored}/result"), Value::Null),
        ("POST", format!("/v1{run}/stop"), json!({})),
        ("DELETE", format!("/v1{run}/result"), Value::Null),
        ("DELETE", format!("/v1/apps/{app_id}"), Value::Null),
        ("POST", "/v1/feedback".to_owned(), json!({"kind": "bug", "message": "A bug."})),
        ("POST", format!("{of_account}{run}/refunds"), json!({"reference": "r"})),
        ("PUT", format!("{of_account}/grants/mock"), json!({})),
        ("PATCH", of_account.clone(), json!({"suspended": false})),
        ("PUT", "/admin/v1/disabled/mock.get".to_owned(), json!({})),
    ];
    let owners = ["whoami", "wallet", "ledger", "usage", "runs", "keys", "budgets", "credentials"]
        .map(|name| format!("/v1/{name}"));
    let operators = ["accounts", "feedback", "disabled"].map(|name| format!("/admin/v1/{name}"));
    let reads = owners.into_iter().chain(operators).chain([format!("{of_account}/audit"), of_account]);
    for (method, path, body) in changes.into_iter().chain(reads.map(|path| ("GET", path, Value::Null))) {
        let client = if path.starts_with("/admin") { &admin } else { &account.owner };
        client.send(method, &path, body).await.ok();
    }
    gateway.anonymous().post("/v1/feedback", json!({"kind": "bug", "message": "A bug."})).await.ok();
    account.delete(&format!("/v1/keys/{key_id}")).await.ok();
    browser.send("DELETE", "/session", Value::Null).await.ok();
    Browser::sign_in(&admin).await.send("DELETE", "/session", Value::Null).await.ok();
    let is_counted =
        async || (admin.get("/admin/v1/margin").await["total"]["takings"]["refunded_usd"] == "0.01").then_some(());
    eventually("health to hear of the refund", 60, is_counted).await;
    let is_logged =
        async || gateway.log().iter().any(|line| line.contains("margin") && line.contains("mock.flat")).then_some(());
    eventually("the log to catch up", 60, is_logged).await;

    let lines = gateway.log().into_iter().filter_map(|line| line.parse::<Value>().ok());
    lines.filter(|line| line["event"] == "message").collect()
}

/// Every place in a value, with the items of a list and members named by a number as one.
fn places(value: &Value, at: &str, all: &mut BTreeSet<String>) {
    all.insert(at.to_owned());
    for item in value.as_array().into_iter().flatten() {
        places(item, &format!("{at}/*"), all);
    }
    for (name, member) in value.as_object().into_iter().flatten() {
        let name = if name.starts_with(|first: char| first.is_ascii_digit()) { "*" } else { name };
        places(member, &format!("{at}/{name}"), all);
    }
}

fn side(exchange: &Value, name: &str) -> Value {
    exchange[name].as_str().unwrap().parse().unwrap()
}

/// The places that each command's messages, or its answers, have.
fn shapes(conversation: &[Value], side_name: &str) -> BTreeMap<String, BTreeSet<String>> {
    let mut shapes = BTreeMap::<String, BTreeSet<String>>::new();
    for exchange in conversation {
        let message = side(exchange, "message");
        let command = message.get("op").unwrap_or(&message);
        let name = command.as_str().unwrap_or_else(|| command.as_object().unwrap().keys().next().unwrap());
        let shape = shapes.entry(format!("{} /{name}", exchange["object"].as_str().unwrap())).or_default();
        places(&side(exchange, side_name), "", shape);
    }
    shapes
}

fn recorded(release: &Release) -> Vec<Value> {
    release.text("messages.jsonl").lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn todays_code_reads_what_the_release_says() {
    for exchange in Release::all().iter().flat_map(recorded) {
        let [message, answer] = ["message", "answer"].map(|side| exchange[side].as_str().unwrap());
        match exchange["object"].as_str().unwrap() {
            "AccountObject" => {
                serde_json::from_str::<Message>(message).expect(message);
                serde_json::from_str::<Result<Answer, ApiError>>(answer).expect(answer).ok();
            }
            "DirectoryObject" => drop(serde_json::from_str::<OperatorCommand>(message).expect(message)),
            _ => {
                if let Some(delivery) = side(&exchange, "message").get("ingest") {
                    serde_json::from_str::<toolbooth_health::Delivery>(&delivery.to_string()).expect(message);
                }
            }
        }
    }
}

#[tokio::test]
async fn todays_code_says_what_the_release_reads() {
    let today = conversation().await;
    for release in Release::all() {
        let then = recorded(&release);
        for side in ["message", "answer"] {
            let (old, mut new) = (shapes(&then, side), shapes(&today, side));
            new.retain(|command, _| old.contains_key(command) || !NEW_COMMANDS.contains(&command.as_str()));
            assert!(new.keys().eq(old.keys()), "{:?}", new.keys());
            for (command, places) in &new {
                assert_eq!(old[command].difference(places).next(), None, "the {side} of {command} has lost a field");
                // Answers may gain fields anywhere, as none of their types refuses one.
                let is_unknown = |place: &&String| {
                    side == "message"
                        && !SKIPPED_BY_THE_RELEASE
                            .iter()
                            .any(|end| place.ends_with(end) || place.contains(&format!("{end}/")))
                };
                assert_eq!(places.difference(&old[command]).find(is_unknown), None, "the {side} of {command}");
            }
        }
    }
}
