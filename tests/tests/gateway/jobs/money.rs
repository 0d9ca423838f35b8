//! The promises, through a job: its total, its key, approvals, stops and refunds.

use serde_json::{Value, json};
use toolbooth_tests::{Client, Reply, Script, assert_has, catalog::merged, eventually};

use super::{account, call, ended, gateway, path, replying, run, send, sent};

#[tokio::test]
async fn the_total_binds_all_steps_together_and_a_higher_one_buys_only_the_rest() {
    let (account, script) = (account().await, Script::new([Reply::ok().after_ms(50)]));
    let step = async |id: &str| {
        call(
            &account,
            "mock.flat",
            &script,
            json!({"id": id, "for_each": "data", "bind": {"/data": format!("['{id}', item]")}}),
        )
        .await
    };
    let job = json!({"steps": [step("a").await, step("b").await], "data": (0..10).collect::<Vec<_>>(), "max_total_usd": "0.155"});
    let short = run(&account, job.clone()).await.ok();
    assert_has!(short, {"total_charge_usd": "0.15", "counts": {"COMPLETED": 15, "BLOCKED": 5}, "hints": [{"code": "RESUME_JOB"}]});
    // The same job can be named again and again, past the limit of a chain.
    for charge in ["0.05"].into_iter().chain(["0"; 12]) {
        let rest = run(&account, merged(job.clone(), json!({"resume": short["batch_id"]}))).await.ok();
        assert_has!(rest, {"status": "COMPLETED", "total_charge_usd": charge, "counts": {"COMPLETED": 20}, "hints": []});
    }
    assert_eq!((script.seen().len(), account.wallet().await), (20, ["4.8".into(), "0".into()]));

    let run_id = account.get(&format!("{}?offset=0", path(&short))).await.str("/calls/0/run_id").to_owned();
    let refund = format!("/admin/v1/accounts/{}/runs/{run_id}/refunds", account.id);
    gateway().admin().post(&refund, json!({"reference": "r"})).await.ok();
    assert_has!(account.get(&path(&short)).await, {"total_charge_usd": "0.14"});
}

#[tokio::test]
async fn the_same_key_is_the_same_job() {
    let (account, script) = (account().await, replying(json!({"n": 1})));
    let job = json!({"steps": [call(&account, "mock.flat", &script, json!({"id": "a", "bind": {"/data": "data"}})).await], "data": {"x": 1, "y": 2}});
    let first = send(&account, "job", 60, &job).await.ok();
    let mut respelled = job.clone();
    respelled["data"] = json!(r#"{"y": 2.0, "x": 1}"#);
    assert_has!(send(&account, "job", 60, &respelled).await.ok(), {"replayed": true, "batch_id": first["batch_id"], "output": {"n": 1}});
    for change in [json!({"data": {"x": 2}}), json!({"output": "a.n"})] {
        send(&account, "job", 0, &merged(job.clone(), change)).await.refused(409, "IDEMPOTENCY_KEY_CONFLICT");
    }
    assert_eq!(script.seen().len(), 1);
}

async fn pending(owner: &Client, count: usize) -> Vec<Value> {
    let asked =
        async || Some(owner.get("/v1/approvals").await.list("/approvals").to_vec()).filter(|all| all.len() == count);
    eventually("the owner to be asked", 30, asked).await
}

async fn decide(owner: &Client, approval: &Value, decision: &str) {
    owner
        .post(&format!("/v1/approvals/{}", approval["approval_id"].as_str().unwrap()), json!({"decision": decision}))
        .await
        .ok();
}

#[tokio::test]
async fn a_step_waits_for_approval_and_the_owner_sees_each_real_input() {
    let account = account().await;
    let (agent, _) = account.agent(json!({"approval": {"writes": true}})).await;
    let (draft, write, other) =
        (replying(json!({"to": ["ann", "bob"]})), replying(json!({"data": {"email": "sent"}})), replying(json!({})));
    let fallback = call(&account, "mock.flat", &other, json!({})).await;
    let steps = [
        call(&account, "mock.flat", &draft, json!({"id": "draft"})).await,
        call(
            &account,
            "mock.write",
            &write,
            json!({"id": "send", "for_each": "draft.to", "bind": {"/data": "item"}, "fallbacks": [fallback]}),
        )
        .await,
    ];
    let job = run(&agent, json!({"steps": steps, "output": "send[].[item, status, error]"})).await;
    assert_eq!((job.status, job.str("/hints/0/code")), (202, "ASK_OWNER"));
    assert!(job.str("/hints/0/params/url").starts_with(&account.url));

    let asked = pending(&account, 2).await;
    assert_has!(json!(asked), [{"input": {"data": "bob"}}, {"input": {"data": "ann"}}]);
    assert_has!(agent.get(&path(&job)).await, {"held_usd": "0", "steps": [{}, {"counts": {"WAITING": 2}}]});
    decide(&account, &asked[0], "approve").await;
    write.until_seen("", 1).await;
    decide(&account, &asked[1], "deny").await;
    assert_eq!(
        ended(&agent, &job).await["output"],
        json!([["ann", "BLOCKED", "APPROVAL_DENIED"], ["bob", "COMPLETED", null]])
    );
    assert_eq!((sent(&write), other.seen().len()), (vec![json!("bob")], 0));
}

#[tokio::test]
async fn a_job_with_more_calls_than_may_await_approval_asks_as_room_comes() {
    let (account, write) = (account().await, replying(json!({})));
    let (agent, _) = account.agent(json!({"approval": {"writes": true}})).await;
    let step =
        call(&account, "mock.write", &write, json!({"id": "send", "for_each": "data", "bind": {"/data": "item"}}))
            .await;
    let job = run(&agent, json!({"steps": [step], "data": (0..52).collect::<Vec<_>>()})).await;
    for count in [50, 2] {
        for approval in pending(&account, count).await {
            decide(&account, &approval, "approve").await;
        }
    }
    assert_has!(ended(&agent, &job).await, {"status": "COMPLETED", "counts": {"COMPLETED": 52}});
}

#[tokio::test]
async fn a_job_that_waits_for_approval_ends_with_its_key() {
    let (account, write) = (account().await, replying(json!({})));
    let (agent, key_id) = account.agent(json!({"approval": {"writes": true}})).await;
    let job = run(&agent, json!({"steps": [call(&account, "mock.write", &write, json!({"id": "send"})).await]})).await;
    pending(&account, 1).await;
    account.delete(&format!("/v1/keys/{key_id}")).await.ok();
    let ended = account.get(&format!("{}?wait=30", path(&job))).await;
    assert_has!(ended, {"status": "FAILED", "steps": [{"errors": [{"code": "UNAUTHORIZED"}]}]});
    assert!(write.seen().is_empty());
}

#[tokio::test]
async fn a_stop_ends_a_job_where_it_is_and_it_can_be_resumed() {
    let (account, held, later) = (account().await, Script::new([Reply::ok().held()]), replying(json!({})));
    let steps = [
        call(&account, "mock.one_at_a_time", &held, json!({"id": "a", "for_each": "data", "bind": {"/data": "item"}}))
            .await,
        call(&account, "mock.flat", &later, json!({"id": "b", "when": "a"})).await,
    ];
    let request = json!({"steps": steps, "data": [1, 2, 3]});
    let job = send(&account, "job", 0, &request).await;
    held.until_seen("", 1).await;
    let resumed = merged(request, json!({"resume": job["batch_id"]}));
    run(&account, resumed.clone()).await.refused(400, "INVALID_REQUEST");
    assert_has!(account.post(&format!("{}/stop", path(&job)), json!({})).await, {"status": "STOPPING"});
    held.release();
    let stopped = json!([{"status": "STOPPED", "counts": {"COMPLETED": 1, "SKIPPED": 2}}, {"status": "SKIPPED"}]);
    assert_has!(ended(&account, &job).await, {"status": "STOPPED", "steps": stopped});
    assert_has!(run(&account, resumed).await.ok(), {"status": "COMPLETED", "total_charge_usd": "0.03"});
    assert_eq!(sent(&held), [1, 2, 3]);
}
