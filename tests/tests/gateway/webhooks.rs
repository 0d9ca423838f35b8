//! An account's own webhooks, and the format of the operator's.

use serde_json::{Value, json};
use toolbooth_tests::{
    Account, Answer, Client, Reply, Script, Setup, assert_has, eventually, gateway::account, provider,
};

use crate::packages::verified_type;

fn address(hook: &Script) -> String {
    format!("{}/{}", *provider::URL, hook.tag)
}

async fn add(account: &Account, hook: &Script, more: Value) -> (String, Answer) {
    let body = toolbooth_tests::catalog::merged(json!({"url": address(hook)}), more);
    let made = account.post("/v1/webhooks", body).await.ok();
    (format!("/v1/webhooks/{}", made.str("/webhook_id")), made)
}

async fn ask_for_approval(account: &Account, key_name: &str) -> String {
    let (agent, _) = account.agent(json!({"name": key_name, "approval": {"writes": true}})).await;
    agent.invoke("mock.write", json!({"tag": "private-input"})).await.str("/hints/0/params/url").to_owned()
}

#[tokio::test]
async fn each_webhook_gets_the_events_that_it_chose_from_its_own_account() {
    let (account, other) = (account("5").await, account("5").await);
    let [usual, endings, others] = [(); 3].map(|()| Script::new([Reply::ok()]));
    let (path, made) = add(&account, &usual, json!({})).await;
    add(&account, &endings, json!({"events": ["run.ended", "batch.ended"]})).await;
    add(&other, &others, json!({})).await;

    let link = ask_for_approval(&account, "agent").await;
    let (agent, _) = account.agent(json!({"budget": {"day_usd": "0.08"}})).await;
    let script = Script::new([Reply::ok()]);
    let run = agent.invoke("mock.seven", script.input()).await.ok();
    let call = account.call("mock.flat", script.input()).await;
    account.post("/v1/batches", json!({"calls": [call, call], "max_total_usd": "1"})).await.ok();
    usual.until_seen("", 2).await;
    endings.until_seen("", 2).await;

    let events = |hook: &Script| Value::from_iter(hook.seen().iter().map(|seen| seen.json()));
    assert_has!(events(&usual), [{"type": "approval.requested", "data": {"url": link}}, {"type": "budget.nearly_spent"}]);
    assert_has!(events(&endings), [
        {"type": "run.ended", "data": {"run_id": run["run_id"], "charge_usd": "0.07"}},
        {"type": "batch.ended", "data": {"spent_usd": "0.02"}},
    ]);
    assert!(others.seen().is_empty() && !events(&usual).to_string().contains("private-input"));
    assert_eq!(verified_type(&account, made.str("/secret"), &usual.seen()[0]).await, "approval.requested");

    let listed = account.get("/v1/webhooks").await.text();
    assert!(!listed.contains(made.str("/secret")) && !listed.contains(&usual.tag));
    agent.get("/v1/webhooks").await.refused(403, "FORBIDDEN");
    assert_eq!(other.delete(&path).await.status, 404);
}

#[tokio::test]
async fn a_failed_delivery_is_shown_and_tried_again_after_a_crash() {
    let mut gateway = Setup::new("webhooks").probed().start();
    let (account, hook) = (gateway.account("5").await, Script::new([Reply::ok().status(500)]));
    let (path, _) = add(&account, &hook, json!({})).await;
    assert_has!(account.post(&format!("{path}/test"), json!({})).await, {"status": "failed", "http_status": 500});

    ask_for_approval(&account, "agent").await;
    let newest = async |client: &Client| client.get(&format!("{path}/deliveries")).await["deliveries"][0].clone();
    eventually("a try", 30, async || (newest(&account).await["http_status"] == 500).then_some(())).await;
    assert_has!(newest(&account).await, {"event": "approval.requested", "status": "pending"});

    gateway.crash_and_restart();
    let (account, hook) = (gateway.rejoin(&account), hook.on("", [Reply::ok()]));
    eventually("delivery", 60, async || (newest(&account).await["status"] == "delivered").then_some(())).await;
    let seen = hook.seen();
    assert_eq!(seen[1].headers["webhook-id"], seen.last().unwrap().headers["webhook-id"]);
}

#[tokio::test]
async fn slack_gets_the_link_and_users_text_as_text_from_an_account_and_from_the_operator() {
    let (own, operators) = (Script::new([Reply::ok()]), Script::new([Reply::ok()]));
    let setup = Setup::new("slack").env("TOOLBOOTH_WEBHOOK_URL", &address(&operators));
    let gateway = setup.env("TOOLBOOTH_WEBHOOK_FORMAT", "slack").start();
    let account = gateway.account("5").await;
    add(&account, &own, json!({"format": "slack"})).await;

    let link = ask_for_approval(&account, "<!channel> & co").await;
    for hook in [&own, &operators] {
        hook.until_seen("", 1).await;
        let text = hook.seen()[0].json()["text"].as_str().unwrap().to_owned();
        assert!(text.contains(&format!("<{link}|")) && !text.contains("<!channel>"), "{text}");
    }
    assert!(own.seen()[0].json()["text"].as_str().unwrap().contains("&lt;!channel&gt; &amp; co"));
}
