//! What an operator sets, and is told.

use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use toolbooth_tests::{Gateway, Reply, Script, Setup, assert_has, eventually, gateway::account, provider, unique};

#[tokio::test]
async fn starting_and_stopping_absorbed_tasks_is_blocked_at_the_loss_allowance() {
    let account = account("1").await;
    account.admin("PATCH", "", json!({"loss_allowance_usd": "0.25"})).await.ok();
    for _ in 0..3 {
        let script = Script::task(&[r#"{"status":"running"}"#]);
        let run = account.invoke("mock.task_absorbed", script.input()).await;
        account.stop(&run).await.ok();
        script.on("poll", [Reply::json(r#"{"status":"cancelled","units":9}"#)]);
        assert_eq!(account.ended(&run).await.ending(), ("STOPPED", "waived_stopped", "0"));
    }
    let script = Script::new([Reply::ok()]);
    account.invoke("mock.task_absorbed", script.input()).await.refused(409, "LOSS_LIMIT_REACHED");
    account.invoke("mock.flat", script.input()).await.refused(409, "LOSS_LIMIT_REACHED");
    assert_has!(account.admin("GET", "", Value::Null).await, {"loss_today_usd": "0.27", "wallet": {"balance_usd": "1"}});
    account.invoke("mock.free", script.input()).await.ok();
}

#[tokio::test]
async fn stops_that_the_provider_has_yet_to_confirm_count_against_the_loss_allowance() {
    let (account, script) = (account("10").await, Script::task(&[r#"{"status":"running"}"#]));
    account.admin("PATCH", "", json!({"loss_allowance_usd": "0.25"})).await.ok();
    for _ in 0..3 {
        account.stop(&account.invoke("mock.task_absorbed", script.input()).await).await.ok();
    }
    let blocked = account.invoke("mock.task_absorbed", script.input()).await;
    assert_has!(blocked["error"], {"code": "LOSS_LIMIT_REACHED", "retryable": true});
    script.on("poll", [Reply::json(r#"{"status":"cancelled","units":1}"#)]);
}

#[tokio::test]
async fn a_refund_happens_once_and_never_exceeds_the_charge() {
    let account = account("1").await;
    let run = account.invoke("mock.seven", Script::new([Reply::ok()]).input()).await;
    let refund = async |body| account.admin("POST", &format!("/runs/{}/refunds", run.str("/run_id")), body).await;
    for replayed in [false, true] {
        assert_has!(refund(json!({"amount_usd": "0.02", "reference": "a"})).await.ok(), {"replayed": replayed, "balance_usd": "0.95"});
    }
    assert_has!(account.reread(&run).await["billing"], {"status": "refunded_partial", "customer_refund_usd": "0.02", "net_charge_usd": "0.05"});
    refund(json!({"amount_usd": "0.051", "reference": "b"})).await.refused(400, "INVALID_REQUEST");
    refund(json!({"reference": "b"})).await.ok();
    assert_has!(account.reread(&run).await["billing"], {"status": "refunded_full", "customer_charge_usd": "0.07", "net_charge_usd": "0"});
    assert_has!(account.admin("GET", "/audit", Value::Null).await, {"ok": true, "charges_usd": "0.07", "refunds_usd": "0.07", "balance_usd": "1"});
}

#[tokio::test]
async fn grants_and_suspension_decide_who_may_run() {
    let (account, script) = (account("1").await, Script::new([Reply::ok()]));
    account.invoke("mock.granted", script.input()).await.refused(403, "FORBIDDEN");
    account.admin("PUT", "/grants/mock.grantd", json!({})).await.refused(404, "TOOL_NOT_FOUND");
    account.admin("PUT", "/grants/mock", json!({})).await.ok();
    assert_has!(account.invoke("mock.granted", script.input()).await.ok()["billing"], {"credential": "operator"});
    account.admin("DELETE", "/grants/mock", Value::Null).await.ok();
    account.invoke("mock.granted", script.input()).await.refused(403, "FORBIDDEN");

    account.admin("PATCH", "", json!({"suspended": true})).await.ok();
    account.invoke("mock.free", script.input()).await.refused(403, "FORBIDDEN");
    assert_eq!(account.wallet().await, ["0.99", "0"]);
    account.admin("PATCH", "", json!({"suspended": false})).await.ok();
    account.invoke("mock.free", script.input()).await.ok();
}

#[tokio::test]
async fn feedback_reaches_the_operator_and_a_finished_run_logs_one_line_without_its_data() {
    let (gateway, secret) = (Gateway::shared(), unique());
    gateway.anonymous().post("/v1/feedback", json!({"kind": "tool_request", "message": secret})).await.ok();
    assert!(
        gateway
            .admin()
            .get("/admin/v1/feedback?kind=tool_request")
            .await
            .each("/feedback", "message")
            .contains(&&*secret)
    );
    let long = json!({"kind": "bug", "message": "x".repeat(5_000)});
    gateway.anonymous().post("/v1/feedback", long).await.refused(413, "REQUEST_TOO_LARGE");

    let script = Script::new([Reply::json(json!(secret))]);
    let run = account("1").await.invoke("mock.flat", json!({"tag": script.tag, "data": secret})).await;
    let lines =
        async || Some(gateway.log().into_iter().filter(|line| line.contains(run.str("/run_id"))).collect::<Vec<_>>());
    let lines = eventually("the log line", 10, async || lines().await.filter(|lines| !lines.is_empty())).await;
    let line: Value = lines.concat().parse().unwrap();
    assert_has!(line, {"event": "run_finished", "tool_id": "mock.flat", "status": "COMPLETED", "charged_usd": "0.01"});
    assert!(!gateway.log().concat().contains(&secret));
}

#[tokio::test]
async fn a_private_gateway_needs_a_key_and_a_limited_one_says_when_to_return() {
    let gateway = Setup::new("private").env("TOOLBOOTH_PRIVATE", "true").flag("--rate-limit", 40).start();
    let account = gateway.account("0").await;
    gateway.anonymous().get("/v1/catalog").await.refused(401, "UNAUTHORIZED");
    gateway.anonymous().post("/v1/find", json!({"query": "x"})).await.refused(401, "UNAUTHORIZED");
    account.get("/v1/catalog").await.ok();
    let limited = eventually("the limit", 60, async || {
        Some(account.get("/v1/wallet").await).filter(|answer| answer.status != 200)
    })
    .await;
    assert_eq!(limited.refused(429, "RATE_LIMITED").headers["retry-after"], "60");
    gateway.anonymous().get("/healthz").await.ok();
}

/// One gateway, because each part waits for the edge's next snapshot.
#[tokio::test]
async fn health_margin_disabling_and_webhooks_follow_real_runs() {
    let hook = Script::new([Reply::ok()]);
    let setup = Setup::new("health").env("TOOLBOOTH_WEBHOOK_URL", &format!("{}/{}", *provider::URL, hook.tag));
    let gateway = setup.env("TOOLBOOTH_WEBHOOK_SECRET", "hook secret").start();
    let (admin, ann, bob) = (gateway.admin(), gateway.account("1.02").await, gateway.account("5").await);
    let times = async |count: usize, account: &toolbooth_tests::Account, tool_id: &str, reply: Reply| {
        let script = Script::new([reply]);
        futures::future::join_all((0..count).map(async |_| account.invoke(tool_id, script.input()).await.ok())).await
    };
    bob.put("/v1/budgets/account", json!({"day_usd": "0.1"})).await.ok();
    let mut hits = times(5, &ann, "mock.finder", Reply::json(r#"{"data":{"email":"a"}}"#).after_ms(20)).await;
    hits.extend(times(1, &ann, "mock.finder", Reply::json("{}")).await);
    // Bob's bad inputs and forced timeouts must not hide what Ann is using.
    times(6, &bob, "mock.finder", Reply::ok().status(400)).await;
    // On a busy machine, Ann's own call may miss the tool's one second.
    let mut timed_out = 6;
    while times(1, &ann, "mock.quick", Reply::ok()).await[0]["status"] == "TIMED_OUT" {
        timed_out += 1;
    }
    times(6, &bob, "mock.quick", Reply::ok().held()).await;
    times(3, &ann, "mock.get", Reply::ok().status(500)).await;
    times(3, &bob, "mock.get", Reply::ok().status(401)).await;
    times(1, &bob, "mock.reported", Reply::json(r#"{"cost":0.3}"#)).await;
    times(1, &ann, "mock.reported", Reply::json("{}")).await;
    ann.ended(&ann.invoke("mock.task", Script::task(&[r#"{"status":"cancelled","units":0}"#]).input()).await).await;

    let health = async |tool_id: &str| ann.get(&format!("/v1/tools/{tool_id}")).await["health"].clone();
    let all_counted =
        async || health("mock.task").await["counts"]["stopped"] == 1 && health("mock.reported").await["samples"] == 2;
    eventually("the last runs to show", 120, async || all_counted().await.then_some(())).await;
    hits.sort_by_key(|run| run["latency_ms"].as_u64());
    let [p50, p95] = [2, 5].map(|rank| &hits[rank]["latency_ms"]);
    let finder = health("mock.finder").await;
    assert_has!(finder, {
        "status": "healthy", "window_days": 7, "window": {"to": finder["computed_at"], "time_basis": "completed_at"}, "samples": 12,
        "counts": {"evaluated": 12, "completed": 6, "failed": 6, "timed_out": 0, "stopped": 0, "empty": 1, "provider_errors": 0},
        "success_rate": 0.5, "empty_rate": 1.0 / 12.0, "p50_ms": p50, "p95_ms": p95,
        "latency": {"basis": "execution", "population": "completed", "samples": 6, "method": "nearest_rank", "p50_ms": p50, "p95_ms": p95},
        "last_success_at": hits.iter().map(|run| run.str("/completed_at")).max(),
    });
    assert_has!(health("mock.quick").await, {"status": "degraded", "counts": {"timed_out": timed_out}});
    assert_has!(health("mock.get").await, {"status": "outage", "provider_error_rate": 0.5, "platform_error_rate": 0.5, "p50_ms": null});
    assert_has!(health("mock.reported").await, {"status": "unknown"});
    let finds = async |tool_id: &str, all: bool| {
        ann.post("/v1/find", json!({"query": tool_id, "include_unavailable": all}))
            .await
            .each("/candidates", "tool_id")
            .contains(&tool_id)
    };
    assert_eq!(
        [finds("mock.get", false).await, finds("mock.get", true).await, finds("mock.quick", false).await],
        [false, true, true]
    );

    let margin = admin.get("/admin/v1/margin").await;
    assert_has!(margin.list("/tools").iter().find(|row| row["tool_id"] == "mock.reported").unwrap(), {
        "takings": {"runs": 2, "charged_usd": "0.1", "owed_usd": "0.4", "capped_usd": "0.2", "waived_usd": "0.1", "unknown_cost_runs": 1},
        "margin_usd": "-0.3",
    });

    hook.until_seen("", 4).await;
    let mut kinds: Vec<String> =
        hook.seen().iter().map(|alert| alert.json()["type"].as_str().unwrap().to_owned()).collect();
    kinds.sort();
    assert_eq!(kinds, ["balance.low", "budget.nearly_spent", "provider.credential_refused", "tool.outage"]);
    for alert in hook.seen() {
        let [id, time, signature] =
            ["webhook-id", "webhook-timestamp", "webhook-signature"].map(|name| alert.headers[name].to_str().unwrap());
        let mac = Hmac::<sha2::Sha256>::new_from_slice(b"hook secret")
            .unwrap()
            .chain_update(format!("{id}.{time}."))
            .chain_update(&alert.body);
        assert_eq!(signature, format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes())));
    }

    for id in ["mock.free", "mock"] {
        admin.put(&format!("/admin/v1/disabled/{id}"), json!({})).await.ok();
        ann.invoke("mock.free", hook.input()).await.refused(409, "TOOL_NOT_EXECUTABLE");
        assert!(!finds("mock.free", true).await);
        admin.delete(&format!("/admin/v1/disabled/{id}")).await.ok();
        eventually("the tool to return", 60, async || finds("mock.free", false).await.then_some(())).await;
    }
}

#[tokio::test]
async fn an_account_can_be_placed_near_its_agents() {
    let admin = toolbooth_tests::Gateway::shared().admin();
    let made = admin.post("/admin/v1/accounts", json!({"name": "Far", "location_hint": "apac"})).await.ok();
    assert_eq!(made["location_hint"], "apac");
    admin.get(&format!("/admin/v1/accounts/{}", made.str("/account_id"))).await.ok();
    let refused = admin.post("/admin/v1/accounts", json!({"name": "Far", "location_hint": "mars"})).await;
    assert!(refused.refused(400, "INVALID_REQUEST").str("/error/message").contains("weur"));
}
