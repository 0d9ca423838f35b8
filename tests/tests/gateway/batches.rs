//! Many calls under one total.

use std::collections::BTreeSet;

use futures::future::join_all;
use serde_json::{Value, json};
use toolbooth_tests::{
    Answer, Client, Reply, Script, Setup, assert_has, catalog::merged, eventually, gateway::account, unique,
};

use crate::hosts;

/// A batch of `count` numbered inputs for one tool.
async fn table(client: &Client, tool_id: &str, script: &Script, count: usize, total: &str) -> Value {
    let version = &client.call(tool_id, json!({})).await["pricing_version"];
    let inputs: Vec<_> = (0..count).map(|n| json!({"tag": script.tag, "data": n})).collect();
    json!({"tool_id": tool_id, "pricing_version": version, "inputs": inputs, "max_total_usd": total})
}

async fn send(client: &Client, key: &str, wait_s: u32, batch: &Value) -> Answer {
    let request = client.request("POST", "/v1/batches").header("idempotency-key", key);
    Answer::of(request.header("prefer", format!("wait={wait_s}")).json(batch)).await
}

async fn run(client: &Client, batch: &Value) -> Answer {
    send(client, &unique(), 60, batch).await
}

fn path(batch: &Answer) -> String {
    format!("/v1/batches/{}", batch.str("/batch_id"))
}

async fn ended(client: &Client, batch: &Answer) -> Answer {
    let poll = async || {
        Some(client.get(&format!("{}?wait=30", path(batch))).await.ok()).filter(|now| !now["completed_at"].is_null())
    };
    eventually("the batch to end", 150, poll).await
}

async fn waterfall(client: &Client, steps: &[(&str, Reply)]) -> Answer {
    let mut calls = Vec::new();
    for (tool_id, reply) in steps {
        calls.push(client.call(tool_id, Script::new([reply.clone()]).input()).await);
    }
    run(client, &json!({"calls": calls, "max_total_usd": "0.05", "mode": "first_success"})).await.ok()
}

#[tokio::test]
async fn forty_leads_take_one_small_mcp_call_and_stay_under_a_dollar() {
    let mut setup = Setup::new("leads");
    setup.sources.tool("mock.verify", json!({"pricing": toolbooth_tests::catalog::flat("0.03")}));
    let gateway = setup.start();
    let reply = json!({"email": "someone@example.com", "status": "valid", "sources": ["a page ".repeat(300)]});
    let (account, script) = (gateway.account("5").await, Script::new([Reply::json(reply).after_ms(300)]));
    let job = merged(table(&account, "mock.verify", &script, 40, "1").await, json!({"select": ["/status"]}));
    let answer = hosts::call(&account, "run_batch", job.clone()).await;

    let batch = &answer["result"]["structuredContent"];
    assert_has!(batch, {"status": "COMPLETED", "total_charge_usd": "0.99", "counts": {"COMPLETED": 33, "BLOCKED": 7}});
    assert_has!(batch["calls"][32], {"status": "COMPLETED", "charge_usd": "0.03", "output": {"status": "valid"}});
    assert_has!(batch["calls"][39], {"status": "BLOCKED", "error": {"code": "BATCH_TOTAL_EXCEEDED"}});
    println!("The answer has {} bytes, and the request {}.", answer.bytes.len(), job.to_string().len());
    assert!(answer.bytes.len() < 12_000);
    assert_eq!((script.seen().len(), account.wallet().await), (33, ["4.01".into(), "0".into()]));
    account.assert_audit_passes().await;
}

#[tokio::test]
async fn calls_go_side_by_side_and_one_that_does_not_fit_waits_for_holds() {
    // Each holds 0.005 and uses 0.001, so the total covers four holds at first, and sixteen calls in the end.
    let (account, script) = (account("1").await, Script::new([Reply::json(r#"{"results":[1]}"#).held()]));
    let batch = send(&account, "k", 0, &table(&account, "mock.per_result", &script, 20, "0.02").await).await;
    assert_eq!(batch.status, 202);
    script.until_seen("", 4).await;
    assert_has!(account.get(&path(&batch)).await, {"status": "RUNNING", "held_usd": "0.02", "counts": {"RUNNING": 4, "WAITING": 16}});
    script.release();
    let batch = ended(&account, &batch).await;
    assert_has!(batch, {"status": "COMPLETED", "total_charge_usd": "0.016", "counts": {"COMPLETED": 16, "BLOCKED": 4}});
    let run = account.get(&format!("/v1/runs/{}", batch.str("/calls/7/run_id"))).await;
    assert_has!(run, {"input": {"data": 7}, "output": batch["calls"][7]["output"]});
}

#[tokio::test]
async fn a_keys_budget_and_a_providers_pace_bind_each_call() {
    let (account, script) = (account("1").await, Script::new([Reply::ok().after_ms(100)]));
    let (agent, _) = account.agent(json!({"budget": {"day_usd": "0.05"}})).await;
    let batch = run(&agent, &table(&account, "mock.one_at_a_time", &script, 7, "1").await).await.ok();
    assert_has!(batch, {"total_charge_usd": "0.05", "counts": {"COMPLETED": 5, "BLOCKED": 2}});
    assert_has!(batch["calls"][6], {"error": {"code": "BUDGET_EXCEEDED"}});
    assert!(script.seen().windows(2).all(|pair| (pair[1].at - pair[0].at).as_millis() >= 100));
    account.get(&path(&batch)).await.ok();
    account.agent(json!({})).await.0.get(&path(&batch)).await.refused(404, "BATCH_NOT_FOUND");
}

#[tokio::test]
async fn batches_that_share_a_pace_do_not_queue_runs_behind_one_another() {
    let (account, script) = (account("1").await, Script::new([Reply::ok().held()]));
    let job = table(&account, "mock.one_at_a_time", &script, 1, "1").await;
    let batches = join_all((0..8).map(async |n| send(&account, &n.to_string(), 0, &job).await)).await;
    script.until_seen("", 1).await;
    assert_eq!(account.wallet().await[1], "0.01");
    script.release();
    for batch in batches {
        assert_has!(ended(&account, &batch).await, {"counts": {"COMPLETED": 1}});
    }
}

#[tokio::test]
async fn the_same_key_is_the_same_batch_however_many_race() {
    let (account, script) = (account("1").await, Script::new([Reply::ok()]));
    let job = table(&account, "mock.flat", &script, 10, "1").await;
    let answers = join_all((0..20).map(async |_| send(&account, "job", 60, &job).await.ok())).await;
    assert_eq!(answers.iter().map(|batch| batch.str("/batch_id")).collect::<BTreeSet<_>>().len(), 1);
    assert_eq!(answers.iter().filter(|batch| batch["replayed"] == false).count(), 1);
    assert_eq!(script.seen().len(), 10);
    send(&account, "job", 0, &merged(job, json!({"max_total_usd": "2"})))
        .await
        .refused(409, "IDEMPOTENCY_KEY_CONFLICT");
}

#[tokio::test]
async fn a_model_that_sends_a_batch_again_with_no_key_pays_once() {
    let (account, script) = (account("1").await, Script::new([Reply::ok().held()]));
    let job = table(&account, "mock.flat", &script, 3, "1").await;
    let first = hosts::content(&account, "run_batch", merged(job.clone(), json!({"wait": 0}))).await;
    script.until_seen("", 3).await;
    let second = hosts::content(&account, "run_batch", merged(job, json!({"wait": 1}))).await;
    script.release();
    assert_has!(second, {"status": "RUNNING", "replayed": true, "batch_id": first["batch_id"]});
    assert!(second["hints"][0]["message"].as_str().unwrap().contains("get_batch"));
    assert_eq!(script.seen().len(), 3);
}

#[tokio::test]
async fn a_bad_call_is_refused_with_its_index_before_anything_runs() {
    let (account, script) = (account("1").await, Script::new([Reply::ok()]));
    let (agent, _) = account.agent(json!({"allowed_tools": ["mock.flat", "keyless.flat"]})).await;
    let good = account.call("mock.flat", script.input()).await;
    let cases = [
        (merged(good.clone(), json!({"input": {"tag": 7}})), 400, "INPUT_INVALID"),
        (merged(good.clone(), json!({"pricing_version": "old"})), 409, "PRICING_CHANGED"),
        (merged(good.clone(), json!({"tool_id": "mock.missing"})), 404, "TOOL_NOT_FOUND"),
        (merged(good.clone(), json!({"select": ["no slash"]})), 400, "INVALID_REQUEST"),
        (merged(good.clone(), json!({"price": 0})), 400, "PRICE_NOT_CLIENT_SETTABLE"),
        (json!(7), 400, "INVALID_REQUEST"),
        (account.call("mock.seven", script.input()).await, 403, "FORBIDDEN"),
        (account.call("keyless.flat", script.input()).await, 409, "TOOL_NOT_EXECUTABLE"),
    ];
    for (bad, status, code) in cases {
        let refusal = send(&agent, "k", 0, &json!({"calls": [good, good, bad, good], "max_total_usd": "1"})).await;
        assert_has!(refusal.refused(status, code), {"error": {"details": {"index": 2}}});
    }
    for bad in [
        json!({"calls": []}),
        json!({"calls": {}}),
        json!({"calls": vec![&good; 501]}),
        json!({"calls": [good], "mode": "any"}),
    ] {
        send(&agent, "k", 0, &merged(bad, json!({"max_total_usd": "1"}))).await.refused(400, "INVALID_REQUEST");
    }
    send(&agent, "k", 0, &json!({"calls": [good]})).await.refused(400, "INVALID_REQUEST");
    assert_eq!(script.seen().len(), 0);
    send(&agent, "k", 60, &json!({"calls": [good], "max_total_usd": "1"})).await.ok();
}

#[tokio::test]
async fn a_waterfall_goes_on_after_a_failure_or_a_miss_and_stops_at_a_success() {
    let account = account("1").await;
    let hit = Reply::json(r#"{"data":{"email":"a"}}"#);
    let steps = [
        ("mock.finder", Reply::ok().status(500)),
        ("mock.finder", Reply::json("{}")),
        ("mock.seven", hit.clone()),
        ("mock.write", Reply::ok().status(429)),
        ("mock.finder", hit.clone()),
        ("mock.finder", hit),
    ];
    let batch = waterfall(&account, &steps).await;
    assert_eq!(batch.each("/calls", "status"), ["FAILED", "COMPLETED", "BLOCKED", "FAILED", "COMPLETED", "SKIPPED"]);
    assert_has!(batch, {"status": "COMPLETED", "success_index": 4, "total_charge_usd": "0.01"});
    assert_has!(waterfall(&account, &steps[..2]).await, {"status": "FAILED", "calls": [{}, {"empty": true}]});
}

#[tokio::test]
async fn a_waterfall_does_not_go_past_a_write_that_may_have_happened_or_awaits_approval() {
    let account = account("1").await;
    let unknown = [
        Reply::ok().held(),
        Reply::ok().status(500),
        Reply::ok().status(524),
        Reply::ok().cut_short(),
        Reply::json("{"),
    ];
    for reply in unknown {
        let batch = waterfall(&account, &[("mock.write_quick", reply), ("mock.flat", Reply::ok())]).await;
        assert_has!(batch, {"status": "FAILED", "calls": [{}, {"status": "SKIPPED"}], "hints": [{"code": "CHECK_BEFORE_RETRY"}]});
    }
    // The second send is turned down, which says nothing of the first.
    let resent = Script::new([Reply::ok().status(521), Reply::ok().status(429)]);
    let calls =
        [account.call("mock.safe_write", resent.input()).await, account.call("mock.flat", resent.input()).await];
    let batch = run(&account, &json!({"calls": calls, "max_total_usd": "1", "mode": "first_success"})).await;
    assert_eq!(batch.each("/calls", "status"), ["FAILED", "SKIPPED"]);

    let (agent, _) = account.agent(json!({"approval": {"writes": true}})).await;
    let batch = waterfall(&agent, &[("mock.write", Reply::ok()), ("mock.flat", Reply::ok())]).await;
    assert_has!(batch, {"calls": [{"error": {"code": "APPROVAL_REQUIRED"}}, {"status": "SKIPPED"}]});
    assert!(batch.str("/calls/0/error/hints/0/params/url").starts_with(&account.url));
}

#[tokio::test]
async fn a_stop_a_revoked_key_and_a_disabled_tool_each_end_what_has_not_been_sent() {
    let gateway = Setup::new("batch-switches").start();
    let account = gateway.account("1").await;
    for (switch, status) in [("stop", "SKIPPED"), ("revoke", "BLOCKED"), ("disable", "STOPPED")] {
        let ((agent, key_id), script) = (account.agent(json!({})).await, Script::new([Reply::ok().held()]));
        let batch = send(&agent, switch, 0, &table(&account, "mock.one_at_a_time", &script, 4, "1").await).await;
        script.until_seen("", 1).await;
        match switch {
            "stop" => {
                assert_has!(agent.post(&format!("{}/stop", path(&batch)), json!({})).await, {"status": "STOPPING"})
            }
            "revoke" => drop(account.delete(&format!("/v1/keys/{key_id}")).await.ok()),
            _ => drop(gateway.admin().put("/admin/v1/disabled/mock", json!({})).await.ok()),
        }
        toolbooth_tests::pause(600).await;
        script.release();
        assert_eq!(ended(&account, &batch).await.each("/calls", "status"), ["COMPLETED", status, status, status]);
        assert_eq!(script.seen().len(), 1);
    }
}

#[tokio::test]
async fn large_inputs_and_outputs_come_in_pages() {
    let reply = json!({"n": 1, "text": "x".repeat(200_000)});
    let (account, script) = (account("1").await, Script::new([Reply::json(&reply)]));
    let mut job = table(&account, "mock.flat", &script, 14, "1").await;
    job["inputs"][0]["data"] = json!(vec![0; 50_000]);
    let batch = run(&account, &job).await.ok();
    assert_has!(batch, {"next_offset": 11, "counts": {"COMPLETED": 14}});
    assert_has!(batch["calls"][11], {"output": null, "output_left_out": true});
    let rest = account.get(&format!("{}?offset=11&select=/n", path(&batch))).await;
    assert_has!(rest, {"next_offset": null, "calls": [{"index": 11, "output": {"n": 1}}, {}, {}]});
    assert_eq!(batch["calls"][10]["output"], reply);

    let for_a_model = hosts::call(&account, "get_batch", json!({"batch_id": batch["batch_id"]})).await;
    assert_has!(for_a_model["result"]["structuredContent"]["calls"][0], {"output_left_out": true});
    assert!(for_a_model.bytes.len() < 5_000);
}

#[tokio::test]
async fn five_hundred_calls_run_through_a_crash_and_none_is_sent_twice() {
    let mut gateway = Setup::new("batch-crash").strict().start();
    let (account, script) = (gateway.account("10").await, Script::new([Reply::ok().after_ms(400)]));
    let job = table(&account, "mock.flat", &script, 500, "5").await;
    let batch = send(&account, "job", 0, &job).await;
    script.until_seen("", 150).await;
    gateway.crash_and_restart();
    assert!(script.seen().len() < 500, "the crash came too late to show anything");

    // Only its alarm wakes the account.
    let is_last = |seen: &toolbooth_tests::provider::Seen| seen.json()["data"] == 499;
    eventually("the last call", 120, async || script.seen().iter().any(is_last).then_some(())).await;
    let account = gateway.rejoin(&account);
    let done = send(&account, "job", 60, &job).await.ok();
    assert_has!(done, {"batch_id": batch["batch_id"], "status": "COMPLETED", "held_usd": "0"});
    let sent: BTreeSet<u64> = script.seen().iter().map(|seen| seen.json()["data"].as_u64().unwrap()).collect();
    assert_eq!(sent.len(), script.seen().len());
    let (completed, lost): (Vec<_>, Vec<_>) =
        done.list("/calls").iter().partition(|call| call["status"] == "COMPLETED");
    assert!(lost.len() <= 64 && lost.iter().all(|call| call["error"]["code"] == "OUTCOME_UNKNOWN"), "{lost:?}");
    assert!(completed.iter().all(|call| sent.contains(&call["index"].as_u64().unwrap())));
    let cents = toolbooth_wire::Usd::from_cents(completed.len() as u32);
    assert_eq!(done.str("/total_charge_usd"), cents.to_string());
    println!("{} completed and {} were lost. {}", completed.len(), lost.len(), gateway.assert_within_limits().await);
    account.assert_audit_passes().await;
}

#[tokio::test]
async fn a_key_lists_its_own_batches_and_the_owner_all() {
    let account = account("1").await;
    let ((agent, _), (other, _)) = (account.agent(json!({})).await, account.agent(json!({})).await);
    let call = account.call("mock.flat", Script::new([Reply::ok()]).input()).await;
    let batch = agent.post("/v1/batches", json!({"calls": [call], "max_total_usd": "1"})).await.ok();
    for reader in [&agent, &*account] {
        assert_has!(reader.get("/v1/batches").await["batches"], [{"batch_id": batch["batch_id"], "size": 1, "spent_usd": "0.01"}]);
    }
    assert!(other.get("/v1/batches").await.list("/batches").is_empty());
}
