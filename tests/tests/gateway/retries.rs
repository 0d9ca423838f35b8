//! An MCP call with no idempotency key joins an identical one from its credential whose end has not been delivered.

use std::{collections::BTreeSet, time::Instant};

use futures::future::join_all;
use serde_json::{Value, json};
use toolbooth_tests::{
    Account, Client, Reply, Script, Setup, assert_has,
    catalog::merged,
    eventually,
    gateway::account,
    oauth::{App, Browser},
};

use crate::{hosts::content, mcp};

/// Answered at once, with the run still open.
async fn impatient(account: &Client, script: &Script) -> Value {
    merged(account.call("mock.flat", script.input()).await, json!({"wait": 0}))
}

async fn until_settled(account: &Account) {
    eventually("the runs to end", 90, async || (account.wallet().await[1] == "0").then_some(())).await;
}

fn run_ids(runs: &[Value]) -> BTreeSet<String> {
    runs.iter().map(|run| run["run_id"].as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn any_number_of_different_calls_are_each_joined_and_a_restart_forgets_none() {
    let mut gateway = Setup::new("retries").start();
    let account = gateway.account("1").await;
    let scripts: Vec<Script> = (0..64).map(|_| Script::new([Reply::ok().held()])).collect();
    let calls = join_all(scripts.iter().map(|script| account.call("mock.flat", script.input()))).await;
    let first = join_all(calls.iter().map(|call| content(&account, "invoke_tool", call.clone()))).await;
    assert!(first.iter().all(|run| run["status"] == "RUNNING"));
    scripts.iter().for_each(Script::release);
    until_settled(&account).await;

    gateway.crash_and_restart();
    let account = gateway.rejoin(&account);
    let again = join_all(calls.iter().map(|call| content(&account, "invoke_tool", call.clone()))).await;
    assert_eq!((run_ids(&again), account.wallet().await[0].as_str()), (run_ids(&first), "0.36"));
    assert!(scripts.iter().all(|script| script.seen().len() == 1));
}

#[tokio::test]
async fn four_identical_calls_are_four_runs_and_each_retry_gets_its_own() {
    let (account, script) = (account("1").await, Script::new([Reply::ok().held()]));
    let call = account.call("mock.flat", script.input()).await;
    let four = async || run_ids(&join_all((0..4).map(|_| content(&account, "invoke_tool", call.clone()))).await);
    let first = four().await;
    assert_eq!((first.len(), &four().await), (4, &first));

    script.release();
    until_settled(&account).await;
    assert_eq!((four().await, script.seen().len()), (first.clone(), 4));
    assert!(four().await.is_disjoint(&first));
}

#[tokio::test]
async fn once_its_end_is_delivered_by_any_route_the_same_call_is_a_new_purchase() {
    let account = account("1").await;
    let (agent, _) = account.agent(json!({})).await;
    let routes = ["get_result", "get_run", "stop_run", "http", "the owner", "the console", "list_runs"];
    for (place, route) in routes.into_iter().enumerate() {
        let script = Script::new([Reply::ok().held()]);
        let call = impatient(&agent, &script).await;
        let run_id = content(&agent, "invoke_tool", call.clone()).await["run_id"].clone();
        // Reading it while it is open delivers nothing.
        assert_has!(content(&agent, "get_run", json!({"run_id": run_id, "wait": 0})).await, {"completed_at": null});
        script.release();
        until_settled(&account).await;

        let path = format!("/v1/runs/{}", run_id.as_str().unwrap());
        match route {
            "get_result" => drop(content(&agent, route, json!({"run_id": run_id, "select": ["/ok"]})).await),
            "http" => drop(agent.get(&path).await.ok()),
            "the owner" => drop(account.get(&path).await.ok()),
            "the console" => drop(Browser::sign_in(&agent).await.get(&path).await.ok()),
            "list_runs" => drop(content(&agent, route, json!({})).await),
            _ => drop(content(&agent, route, json!({"run_id": run_id})).await),
        }
        let is_delivered = place < 4;
        assert_eq!(content(&agent, "invoke_tool", call).await["run_id"] != run_id, is_delivered, "{route}");
    }
}

#[tokio::test]
async fn another_credential_and_a_failed_reading_leave_the_run_to_its_maker() {
    let (account, script) = (account("1").await, Script::new([Reply::bytes("text/plain", "words").held()]));
    let call = impatient(&account, &script).await;
    let run_id = content(&account, "invoke_tool", call.clone()).await["run_id"].clone();
    assert_ne!(content(&account.agent(json!({})).await.0, "invoke_tool", call.clone()).await["run_id"], run_id);
    script.release();
    until_settled(&account).await;
    assert!(content(&account, "get_result", json!({"run_id": run_id, "select": ["/a"]})).await["error"].is_object());
    assert_has!(content(&account, "invoke_tool", call).await, {"run_id": run_id, "output": "words"});
}

#[tokio::test]
async fn a_batch_is_joined_until_its_end_is_delivered_and_is_then_run_again() {
    let (account, script) = (account("0.01").await, Script::new([Reply::ok().held()]));
    let batch = json!({"calls": vec![account.call("mock.flat", script.input()).await; 3], "max_total_usd": "1"});
    let first = content(&account, "run_batch", batch.clone()).await;
    assert_eq!(first["status"], "RUNNING");
    script.release();
    let ended = content(&account, "run_batch", batch.clone()).await;
    assert_has!(ended, {"batch_id": first["batch_id"], "counts": {"COMPLETED": 1, "BLOCKED": 2}});

    account.credit("1").await;
    assert_has!(content(&account, "run_batch", batch).await, {"counts": {"COMPLETED": 3}});
    assert_eq!(script.seen().len(), 4);
}

#[tokio::test]
async fn the_open_endpoint_answers_before_a_host_gives_up() {
    let (account, script) = (account("1").await, Script::new([Reply::ok().held()]));
    let call = account.call("mock.flat", script.input()).await;
    let invoke = async || mcp::call(&account, "invoke_tool", call.clone()).await["result"]["structuredContent"].clone();
    let started = Instant::now();
    assert_eq!(invoke().await["status"], "RUNNING");
    assert!(started.elapsed().as_secs() < 20, "it waited as long as a call with a key");
    script.release();
    until_settled(&account).await;
    assert_has!(invoke().await, {"status": "COMPLETED", "replayed": true});
    assert_eq!(account.wallet().await, ["0.99", "0"]);
}

#[tokio::test]
async fn a_call_that_is_cut_off_as_its_app_connects_again_is_joined_by_its_retry() {
    let (account, host) = (account("1").await, App::register().await);
    let (browser, script) = (Browser::sign_in(&account).await, Script::new([Reply::ok().held()]));
    let call = account.call("mock.flat", script.input()).await;
    let (first, _) = host.connect(&browser, "/mcp", json!({})).await;
    let code = host.code(&browser, "/mcp", json!({})).await;
    let connecting = async {
        script.until_seen("", 1).await;
        host.client.with_token(host.post("/oauth/token", code).await.ok().str("/access_token"))
    };
    let (_, second) = tokio::join!(mcp::call(&first, "invoke_tool", call.clone()), connecting);

    let retry = content(&second, "invoke_tool", merged(call, json!({"wait": 0}))).await;
    assert_has!(retry, {"replayed": true});
    script.release();
    until_settled(&account).await;
    assert_eq!(account.wallet().await[0], "0.99");
}
