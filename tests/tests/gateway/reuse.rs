//! `max_age_s`: the same thing is not bought twice.

use serde_json::{Value, json};
use toolbooth_tests::{Client, Reply, Script, Setup, assert_has, catalog::merged, gateway::account, unique};

async fn is_reused(client: &Client, call: &Value, max_age_s: impl Into<Value>) -> bool {
    let call = merged(call.clone(), json!({"max_age_s": max_age_s.into()}));
    client.invoke_as(&unique(), &call).await["replayed"] == true
}

#[tokio::test]
async fn a_young_enough_run_that_also_asked_is_replayed_for_free() {
    let gateway = Setup::new("reuse").probed().start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::json(r#"{"answer":42}"#)]));
    let call = account.call("mock.seven", script.input()).await;
    account.invoke_as(&unique(), &call).await.ok();
    let asking = merged(call.clone(), json!({"max_age_s": 600}));
    let bought = account.invoke_as(&unique(), &asking).await;
    assert_has!(bought, {"replayed": false});

    gateway.move_clock(300_000).await;
    assert_has!(account.invoke_as(&unique(), &asking).await, {"replayed": true, "run_id": bought["run_id"], "output": {"answer": 42}});
    assert!(!is_reused(&account, &call, Value::Null).await);
    assert!(!is_reused(&account, &call, 299).await);
    assert_eq!((script.seen().len(), account.wallet().await), (4, ["0.72", "0"].map(String::from)));
    account.assert_audit_passes().await;
}

#[tokio::test]
async fn nothing_is_reused_that_differs_failed_writes_or_may_not_be_read_or_called() {
    let (account, script) = (account("1").await, Script::new([Reply::ok().status(400), Reply::ok()]));
    let call = account.call("mock.flat", json!({"tag": script.tag, "data": {"a": 1, "b": 2}})).await;
    assert!(!is_reused(&account, &call, 600).await);
    assert!(!is_reused(&account, &call, 600).await);
    let reordered = account.call("mock.flat", json!({"data": {"b": 2, "a": 1}, "tag": script.tag})).await;
    assert!(is_reused(&account, &reordered, 600).await);
    assert!(!is_reused(&account, &merged(call.clone(), json!({"input": {"data": {"b": 3}}})), 600).await);

    let (confined, _) = account.agent(json!({"scopes": ["invoke"]})).await;
    assert!(!is_reused(&confined, &call, 600).await);
    assert!(is_reused(&confined, &call, 600).await);
    let (ruled, _) =
        account.agent(json!({"scopes": ["invoke", "read"], "rules": [{"input": {"required": ["x"]}}]})).await;
    ruled.invoke_as(&unique(), &merged(call, json!({"max_age_s": 600}))).await.refused(403, "FORBIDDEN");

    let write = account.call("mock.write", script.input()).await;
    assert!(!is_reused(&account, &write, 600).await && !is_reused(&account, &write, 600).await);
}

#[tokio::test]
async fn a_job_that_is_sent_again_buys_nothing() {
    let (account, script) = (account("1").await, Script::new([Reply::json(r#"{"answer":42}"#)]));
    let step = merged(account.call("mock.seven", script.input()).await, json!({"id": "a", "max_age_s": 600}));
    let job = json!({"steps": [step], "output": "a.answer", "max_total_usd": "1"});
    for charge in ["0.07", "0"] {
        assert_has!(account.post("/v1/batches", job.clone()).await, {"output": 42, "total_charge_usd": charge});
    }
    assert_eq!((script.seen().len(), account.wallet().await), (1, ["0.93", "0"].map(String::from)));
}
