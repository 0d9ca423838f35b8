//! Calls that the owner must allow first.

use futures::{FutureExt, future::join_all};
use serde_json::{Value, json};
use toolbooth_tests::{
    Answer, Client, Gateway, Reply, Script, Setup, assert_has,
    gateway::account,
    oauth::{App, Browser},
    provider, unique,
};

async fn ask(agent: &Client, call: &Value) -> String {
    let blocked = agent.invoke_as(&unique(), call).await.refused(409, "APPROVAL_REQUIRED");
    blocked.str("/error/details/approval_id").to_owned()
}

async fn decide(owner: &Client, id: &str, decision: &str) -> Answer {
    owner.post(&format!("/v1/approvals/{id}"), json!({"decision": decision})).await
}

#[tokio::test]
async fn an_approval_covers_one_run_of_that_request_from_that_key() {
    let (account, script) = (account("1").await, Script::new([Reply::ok()]));
    let rule = json!({"approval": {"writes": true}});
    let ((agent, key_id), (twin, _)) = (account.agent(rule.clone()).await, account.agent(rule).await);
    let input = json!({"tag": script.tag, "data": "long ".repeat(5_000)});
    let call = account.call("mock.write", input.clone()).await;

    let blocked = agent.invoke_as("mail", &call).await;
    let id = ask(&agent, &call).await;
    let link = format!("{}/#/approvals/{id}", account.url);
    assert_has!(blocked, {"status": "BLOCKED", "billing": {"reserved_usd": "0"}, "hints": [{"params": {"url": link}}, {}]});
    assert_has!(account.get("/v1/approvals").await.ok(), {"approvals": [
        {"approval_id": id, "tool_id": "mock.write", "input": input, "maximum_usd": "0.01", "caller": {"key_id": key_id}},
    ]});
    agent.get("/v1/approvals").await.refused(403, "FORBIDDEN");
    decide(&agent, &id, "approve").await.refused(403, "FORBIDDEN");
    twin.get(&format!("/v1/approvals/{id}")).await.refused(404, "APPROVAL_NOT_FOUND");
    assert_has!(decide(&account, &id, "approve").await.ok(), {"status": "approved"});
    decide(&account, &id, "deny").await.refused(409, "ALREADY_DECIDED");

    assert_ne!(ask(&twin, &call).await, id);
    assert_ne!(ask(&agent, &account.call("mock.write", script.input()).await).await, id);
    assert_eq!(script.seen().len(), 0);

    let racing = join_all((0..10).map(async |n| agent.invoke_as(&format!("race-{n}"), &call).await)).await;
    let ran: Vec<_> = racing.iter().filter(|run| run["status"] == "COMPLETED").collect();
    assert_eq!((ran.len(), script.seen().len()), (1, 1));
    assert_has!(agent.invoke_as(ran[0].str("/idempotency_key"), &call).await, {"replayed": true});
    assert_has!(decide(&account, &id, "approve").await.ok(), {"status": "used", "run_id": ran[0]["run_id"]});
    assert_ne!(ask(&agent, &call).await, id);
    assert_has!(agent.invoke("mock.seven", script.input()).await, {"status": "COMPLETED"});
    account.assert_audit_passes().await;
}

#[tokio::test]
async fn an_agent_waits_for_the_decision_and_reads_the_reason() {
    let gateway = Setup::new("approval-wait").probed().start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::ok()]));
    let (agent, _) = account.agent(json!({"approval": {"above_usd": "0.01"}})).await;
    assert_has!(agent.invoke("mock.write", script.input()).await, {"status": "COMPLETED"});
    let mut call = account.call("mock.seven", script.input()).await;

    let id = ask(&agent, &call).await;
    let refusing = async {
        account.post(&format!("/v1/approvals/{id}"), json!({"decision": "deny", "reason": "Too dear."})).await.ok()
    };
    let path = format!("/v1/approvals/{id}?wait=30");
    let resent = Answer::of(agent.invoke_request("again", &call).header("prefer", "wait=60"));
    let waiting = [agent.get(&path).boxed_local(), resent.boxed_local()];
    let [read, resent] = gateway.answers_after(&account, waiting, refusing).await;
    assert_has!(read, {"status": "denied", "reason": "Too dear."});
    assert_has!(resent.refused(409, "APPROVAL_DENIED"), {"status": "BLOCKED", "error": {"details": {"reason": "Too dear."}}});

    // Over MCP, where the first answer does not wait.
    call["session_id"] = "other".into();
    call["wait"] = 50.into();
    let first = crate::hosts::content(&agent, "invoke_tool", call.clone()).await;
    assert!(first["hints"][1]["message"].as_str().unwrap().contains("`wait: 50`"), "{first}");
    let approving =
        async { decide(&account, first["error"]["details"]["approval_id"].as_str().unwrap(), "approve").await.ok() };
    // A host has given up on the first of these, and its model has sent the second.
    let waiting = || crate::hosts::content(&agent, "invoke_tool", call.clone()).boxed_local();
    let [abandoned, run] = gateway.answers_after(&account, [waiting(), waiting()], approving).await;
    assert_has!(run, {"status": "COMPLETED", "charge_usd": "0.07", "run_id": abandoned["run_id"]});
    assert_has!(account.get("/v1/approvals").await, {"approvals": []});
}

#[tokio::test]
async fn a_call_that_lacks_money_neither_asks_nor_uses_its_approval() {
    let (account, script) = (account("0.07").await, Script::new([Reply::ok()]));
    let (agent, _) = account.agent(json!({"approval": {"above_usd": "0"}})).await;
    let call = account.call("mock.seven", script.input()).await;
    decide(&account, &ask(&agent, &call).await, "approve").await.ok();
    account.invoke("mock.flat", script.input()).await.ok();
    agent.invoke_as("k", &call).await.refused(402, "INSUFFICIENT_BALANCE");
    agent.invoke("mock.seven", json!({"tag": "other"})).await.refused(402, "INSUFFICIENT_BALANCE");
    assert_has!(account.get("/v1/approvals").await, {"approvals": []});
    account.credit("0.01").await;
    assert_has!(agent.invoke_as("k", &call).await, {"status": "COMPLETED"});
}

#[tokio::test]
async fn pending_approvals_are_bounded_and_end_with_their_key() {
    let account = account("1").await;
    let (agent, key_id) = account.agent(json!({"approval": {"writes": true}})).await;
    let runs = join_all((0..55).map(|n| agent.invoke("mock.write", json!({"tag": format!("t{n}")})))).await;
    assert_eq!(runs.iter().filter(|run| run["error"]["code"] == "LIMIT_REACHED").count(), 5);
    let page = account.get("/v1/approvals?limit=30").await.ok();
    let rest = account.get(&format!("/v1/approvals?cursor={}", page.str("/next_cursor"))).await.ok();
    assert_eq!([page.list("/approvals").len(), rest.list("/approvals").len()], [30, 20]);
    account.delete(&format!("/v1/keys/{key_id}")).await.ok();
    assert_has!(account.get("/v1/approvals").await, {"approvals": []});
}

#[tokio::test]
async fn a_rule_binds_an_app_and_waiting_runs_and_no_key_that_could_lift_it() {
    let (account, script) = (account("1").await, Script::new([Reply::ok().held()]));
    let lifter = json!({"name": "k", "scopes": ["invoke", "manage"], "approval": {"writes": true}});
    account.post("/v1/keys", lifter).await.refused(400, "INVALID_REQUEST");

    let browser = Browser::sign_in(&account).await;
    let (app, _) = App::register().await.connect(&browser, "/v1", json!({"approval": {"writes": true}})).await;
    assert_has!(app.get("/v1/whoami").await, {"approval": {"writes": true}});
    let id = ask(&app, &account.call("mock.write", script.input()).await).await;
    decide(&app, &id, "approve").await.refused(403, "FORBIDDEN");
    assert_has!(decide(&account, &id, "approve").await.ok(), {"caller": {"type": "oauth", "name": "Host"}});

    let (agent, key_id) = account.agent(json!({})).await;
    agent.start("mock.one_at_a_time", script.input()).await;
    let waiting = agent.start("mock.one_at_a_time", script.input()).await;
    account.put(&format!("/v1/keys/{key_id}/approval"), json!({"above_usd": "0"})).await.ok();
    assert_has!(agent.ended(&waiting).await, {"status": "STOPPED", "error": {"code": "APPROVAL_REQUIRED"}});
    script.release();
}

#[tokio::test]
async fn a_webhook_announces_an_approval_which_outlives_a_crash_and_lapses_after_a_day() {
    const HOUR_MS: i64 = 3_600_000;
    let (hook, script) = (Script::new([Reply::ok()]), Script::new([Reply::ok()]));
    let setup = Setup::new("approvals").env("TOOLBOOTH_WEBHOOK_URL", &format!("{}/{}", *provider::URL, hook.tag));
    let mut gateway: Gateway = setup.env("TOOLBOOTH_WEBHOOK_SECRET", "hook secret").probed().start();
    let account = gateway.account("5").await;
    let (agent, _) = account.agent(json!({"approval": {"writes": true}})).await;
    let call = account.call("mock.write", script.input()).await;
    let id = ask(&agent, &call).await;
    hook.until_seen("", 1).await;
    assert_has!(hook.seen()[0].json(), {"type": "approval.requested", "data": {"approval_id": id, "account_id": account.id}});
    assert!(!hook.seen()[0].json().to_string().contains(&script.tag));

    gateway.crash_and_restart();
    let (account, agent) = (gateway.rejoin(&account), Client::new(&gateway.url, &agent.token));
    gateway.move_clock(23 * HOUR_MS).await;
    decide(&account, &id, "approve").await.ok();
    gateway.move_clock(23 * HOUR_MS).await;
    assert_has!(agent.get(&format!("/v1/approvals/{id}")).await, {"status": "approved"});
    gateway.move_clock(2 * HOUR_MS).await;
    assert_ne!(ask(&agent, &call).await, id);
    decide(&account, &id, "approve").await.refused(404, "APPROVAL_NOT_FOUND");
}
