//! Each switch ends the runs that wait, for free and with the reason.

use serde_json::{Value, json};
use toolbooth_tests::{
    Account, Answer, Client, Gateway, Reply, Script, Setup, assert_has, eventually,
    gateway::account,
    oauth::{App, Browser},
};

/// One run that its provider holds, and five that wait behind it.
struct Queue {
    script: Script,
    runs: Vec<Answer>,
}

impl Queue {
    async fn of(caller: &Client, tool_id: &str) -> Self {
        let script = Script::new([Reply::ok().held()]);
        let mut runs = Vec::new();
        for _ in 0..6 {
            runs.push(caller.start(tool_id, script.input()).await);
        }
        script.until_seen("", 1).await;
        assert_eq!(runs[5]["status"], "READY");
        Self { script, runs }
    }

    /// The first `sent` are charged, and the others end with `code`.
    async fn assert_ends(self, account: &Account, sent: usize, code: &str) {
        self.script.release();
        for run in &self.runs[..sent] {
            assert_eq!(account.ended(run).await.ending(), ("COMPLETED", "charged", "0.01"));
        }
        for run in &self.runs[sent..] {
            let run = account.ended(run).await;
            assert_eq!(run.ending(), ("STOPPED", "waived_stopped", "0"));
            assert_has!(run, {"error": {"code": code}, "started_at": null});
        }
        assert_eq!((self.script.seen().len(), account.wallet().await[1].as_str()), (sent, "0"));
        account.assert_audit_passes().await;
    }
}

const ONE_AT_A_TIME: &str = "mock.one_at_a_time";

#[tokio::test]
async fn the_owners_switches_end_waiting_runs_at_once() {
    let cases = [
        ("DELETE", "/v1/keys/{key}", Value::Null, 1, "UNAUTHORIZED"),
        ("PUT", "/v1/keys/{key}/allow-list", json!({"allowed_tools": ["mock.flat"]}), 1, "FORBIDDEN"),
        ("PUT", "/v1/budgets/account", json!({"day_usd": "0"}), 1, "BUDGET_EXCEEDED"),
        ("PUT", "/v1/budgets/keys/{key}", json!({"total_usd": "0.035"}), 3, "BUDGET_EXCEEDED"),
        ("PUT", "/v1/budgets/account", json!({"per_call_usd": "0.005"}), 1, "MAX_COST_EXCEEDED"),
    ];
    for (method, path, body, sent, code) in cases {
        let account = account("1").await;
        let (agent, key_id) = account.agent(json!({})).await;
        let queue = Queue::of(&agent, ONE_AT_A_TIME).await;
        account.send(method, &path.replace("{key}", &key_id), body).await.ok();
        assert_eq!(account.wallet().await[1], format!("0.0{sent}"), "{path}");
        queue.assert_ends(&account, sent, code).await;
    }
}

#[tokio::test]
async fn suspending_the_account_ends_its_waiting_runs() {
    let account = account("1").await;
    let queue = Queue::of(&account, ONE_AT_A_TIME).await;
    account.admin("PATCH", "", json!({"suspended": true})).await.ok();
    queue.assert_ends(&account, 1, "FORBIDDEN").await;
}

#[tokio::test]
async fn a_disabled_tool_a_lost_grant_and_an_expired_key_end_waiting_runs() {
    let mut setup = Setup::new("switches").clock_at("2027-03-01T00:00:00Z".parse().unwrap());
    setup
        .sources
        .tool("mock.queued", json!({"access": "granted", "pace": {"concurrency": 1}, "max_duration_ms": 100_000}));
    let gateway: Gateway = setup.start();

    let account = gateway.account("1").await;
    let queue = Queue::of(&account, ONE_AT_A_TIME).await;
    gateway.admin().put(&format!("/admin/v1/disabled/{ONE_AT_A_TIME}"), json!({})).await.ok();
    queue.assert_ends(&account, 1, "TOOL_NOT_EXECUTABLE").await;

    account.admin("PUT", "/grants/mock.queued", json!({})).await.ok();
    let now: toolbooth_wire::Millis =
        account.invoke("mock.free", Script::new([Reply::ok()]).input()).await.str("/created_at").parse().unwrap();
    let (agent, _) = account.agent(json!({"expires_at": now.plus(30_000)})).await;
    let queue = Queue::of(&agent, "mock.queued").await;
    gateway.move_clock(30_000).await;
    queue.assert_ends(&account, 1, "UNAUTHORIZED").await;

    let queue = Queue::of(&account, "mock.queued").await;
    account.admin("DELETE", "/grants/mock.queued", Value::Null).await.ok();
    queue.assert_ends(&account, 1, "FORBIDDEN").await;
}

#[tokio::test]
async fn disconnecting_an_app_ends_its_waiting_runs_and_a_dead_token_cannot() {
    let account = account("1").await;
    let app = App::register().await;
    let (first, refresh) = app.connect(&Browser::sign_in(&account).await, "/v1", json!({})).await;
    let second = app.post("/oauth/token", refresh.clone()).await.ok();
    let third = app
        .post("/oauth/token", json!({"grant_type": "refresh_token", "refresh_token": second["refresh_token"]}))
        .await
        .ok();
    for dead in [&json!(first.token), &refresh["refresh_token"]] {
        app.post("/oauth/revoke", json!({"token": dead})).await.ok();
    }

    let queue = Queue::of(&first.with_token(third.str("/access_token")), ONE_AT_A_TIME).await;
    app.post("/oauth/revoke", json!({"token": third["refresh_token"]})).await.ok();
    queue.assert_ends(&account, 1, "UNAUTHORIZED").await;
}

#[tokio::test]
async fn the_operators_sign_out_ends_that_cookie_and_no_other() {
    let admin = Gateway::shared().admin();
    // Some of these sign in within one millisecond.
    for browser in futures::future::join_all((0..40).map(|_| Browser::sign_in(&admin))).await {
        browser.send("GET", "/admin/v1/disabled", Value::Null).await.ok();
        browser.send("DELETE", "/session", Value::Null).await.ok();
        browser.send("GET", "/admin/v1/disabled", Value::Null).await.refused(401, "UNAUTHORIZED");
    }
}

#[tokio::test]
async fn a_dead_token_and_a_busy_address_limit_nobody_else() {
    let gateway = Setup::new("rates").flag("--rate-limit", 40).start();
    let account = gateway.account("1").await;
    let (app, browser) = (App::register_at(&gateway).await, Browser::sign_in(&account).await);
    let (dead, _) = app.connect(&browser, "/v1", json!({})).await;
    let (live, _) = App::register_at(&gateway).await.connect(&browser, "/v1", json!({})).await;
    dead.get("/v1/whoami").await.ok();
    app.post("/oauth/revoke", json!({"token": dead.token})).await.ok();

    for sender in [dead, gateway.anonymous(), account.with_token("forged")] {
        let is_limited = async || (sender.get("/v1/whoami").await.status == 429).then_some(());
        eventually("the limit", 60, is_limited).await;
    }
    for client in [&live, &live, &account.owner] {
        client.get("/v1/whoami").await.ok();
        client.post("/v1/find", json!({"query": "flat"})).await.ok();
    }
    browser.send("GET", "/v1/wallet", Value::Null).await.ok();
}
