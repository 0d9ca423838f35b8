//! Access ends when it should, and a check that cannot be made refuses.

use serde_json::{Value, json};
use toolbooth_tests::{
    Client, Reply, Script, Setup, assert_has, eventually,
    gateway::account,
    oauth::{App, Browser},
    pause,
};

use crate::people::{SITE, address};

async fn link_of(client: &Client) -> Client {
    Client::new(client.invoke("mock.flat", Script::new([Reply::ok()]).input()).await.ok().str("/result/link"), "")
}

#[tokio::test]
async fn a_results_link_ends_with_the_credential_that_it_was_given_to() {
    let account = SITE.gateway.account("1").await;
    let (agent, key_id) = account.agent(json!({})).await;
    let (app, _) =
        App::register_at(&SITE.gateway).await.connect(&Browser::sign_in(&account).await, "/v1", json!({})).await;
    let email = address("elsewhere.test");
    let member = account.admin("POST", "/members", json!({"email": email})).await.ok();
    let members_key =
        SITE.sign_in(&email).await.send("POST", "/v1/keys", json!({"name": "k", "scopes": ["invoke"]})).await.ok();

    let ends = [
        (agent, format!("/v1/keys/{key_id}")),
        (app, format!("/v1/apps/{}", account.get("/v1/apps").await.str("/apps/0/app_id"))),
        (account.with_token(members_key.str("/key")), format!("/v1/members/{}", member.str("/member_id"))),
    ];
    for (holder, path) in ends {
        let link = link_of(&holder).await;
        let run = format!("/v1/runs/{}", account.get("/v1/runs").await.str("/runs/0/run_id"));
        let owners_link = Client::new(account.get(&run).await.str("/result/link"), "");
        link.get("").await.ok();
        account.delete(&path).await.ok();
        link.get("").await.refused(403, "FORBIDDEN");
        owners_link.get("").await.ok();
    }

    let link = link_of(&account).await;
    for (suspended, status) in [(true, 403), (false, 200)] {
        account.admin("PATCH", "", json!({"suspended": suspended})).await.ok();
        assert_eq!(link.get("").await.status, status);
    }
}

#[tokio::test]
async fn every_request_that_is_waiting_ends_with_its_key() {
    let (account, script) = (account("1").await, Script::new([Reply::ok().held()]));
    let (agent, key_id) = account.agent(json!({"approval": {"writes": true}})).await;
    let call = agent.call("mock.slow", script.input()).await;
    let run = agent.start("mock.slow", script.input()).await;
    let approval = agent.invoke("mock.write", script.input()).await;
    let paths = [
        format!("/v1/runs/{}?wait=30", run.str("/run_id")),
        format!("/v1/approvals/{}?wait=30", approval.str("/error/details/approval_id")),
    ];
    let revoking = async {
        script.until_seen("", 3).await;
        pause(500).await;
        account.delete(&format!("/v1/keys/{key_id}")).await.ok();
    };
    let batch = agent.post("/v1/batches", json!({"calls": [call], "max_total_usd": "1"}));
    let waits = tokio::join!(agent.get(&paths[0]), agent.get(&paths[1]), agent.invoke_as("k", &call), batch, revoking);
    for answer in [waits.0, waits.1, waits.2, waits.3] {
        answer.refused(401, "UNAUTHORIZED");
    }
    script.release();
    assert_eq!(account.ended(&run).await.ending(), ("COMPLETED", "charged", "0.01"));
}

#[tokio::test]
async fn an_app_that_connects_again_replaces_itself_and_keeps_what_it_has_spent() {
    let (account, host) = (account("1").await, App::register().await);
    let browser = Browser::sign_in(&account).await;
    let connect = async || host.connect(&browser, "/v1", json!({"budget": {"day_usd": "0.15"}})).await.0;
    let spend = async |app: &Client| app.invoke("mock.seven", Script::new([Reply::ok()]).input()).await;
    let first = connect().await;
    spend(&first).await.ok();
    let slow = Script::new([Reply::ok().held()]);
    let open = first.start("mock.seven", slow.input()).await;
    let link = async || Client::new(first.post("/v1/upload-links", json!({})).await.ok().str("/upload_url"), "");
    let (kept_link, ended_link) = (link().await, link().await);
    let put = async |link: &Client| toolbooth_tests::Answer::of(link.request("PUT", "").body("a file")).await;

    // A consent that is never taken up changes nothing.
    host.code(&browser, "/v1", json!({})).await;
    first.get("/v1/whoami").await.ok();
    let second = connect().await;
    first.get("/v1/whoami").await.refused(401, "UNAUTHORIZED");
    let apps = account.get("/v1/apps").await;
    assert_has!(apps["apps"], [{"standings": [{"spent_usd": "0.07", "held_usd": "0.07"}]}]);
    spend(&second).await.refused(409, "BUDGET_EXCEEDED");
    slow.release();
    second.ended(&open).await;
    put(&kept_link).await.ok();

    account.delete(&format!("/v1/apps/{}", apps.str("/apps/0/app_id"))).await.ok();
    second.get("/v1/whoami").await.refused(401, "UNAUTHORIZED");
    spend(&connect().await).await.refused(409, "BUDGET_EXCEEDED");
    put(&ended_link).await.refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn an_operators_cookie_is_refused_while_the_directorys_answer_cannot_be_read() {
    let port = toolbooth_tests::process::free_port();
    let mut gateway = Setup::new("garbled").probed().on_port(port).start();
    let (account, operator) = (gateway.account("1").await, Browser::sign_in(&gateway.admin()).await);
    let path = format!("/admin/v1/accounts/{}", account.id);
    operator.get(&path).await.ok();
    operator.send("DELETE", "/session", Value::Null).await.ok();
    gateway.setup.env.push(("TOOLBOOTH_PROBE_GARBLED".to_owned(), "DirectoryObject".to_owned()));
    gateway.crash_and_restart();
    let operator = Browser { client: gateway.anonymous(), ..operator };
    let refusal = operator.get(&path).await.refused(500, "INTERNAL_ERROR");
    let error_id = refusal.str("/error/details/error_id");
    let is_logged = |line: &String| line.contains(error_id) && line.contains("cannot be read");
    eventually("the cause to be logged", 30, async || gateway.log().iter().any(is_logged).then_some(())).await;
    assert!(!refusal.text().contains("cannot be read"));
    gateway.admin().get(&path).await.ok();
}

#[tokio::test]
async fn a_message_from_another_release_is_refused_before_any_write_and_can_be_sent_again() {
    let mut gateway = Setup::new("other-release").probed().start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::ok()]));
    gateway.setup.env.push(("TOOLBOOTH_PROBE_OTHER_RELEASE".to_owned(), "AccountObject".to_owned()));
    gateway.crash_and_restart();
    let refusal = gateway.rejoin(&account).invoke("mock.flat", script.input()).await.refused(503, "UNAVAILABLE");
    assert_eq!(refusal.str("/error/hints/0/code"), "RETRY_WITH_SAME_KEY");

    gateway.setup.env.pop();
    gateway.crash_and_restart();
    let account = gateway.rejoin(&account);
    assert_eq!(account.get("/v1/runs").await.ok().list("/runs").len(), 0);
    account.invoke("mock.flat", script.input()).await.ok();
}

#[tokio::test]
async fn long_text_is_checked_against_a_pattern_that_backtracks_or_is_refused() {
    let mut setup = Setup::new("backtracks");
    let text = json!({"type": "string", "maxLength": 1_000_000, "pattern": r"^(a)\1"});
    setup.sources.tool("mock.doubled", json!({"input_schema": {"properties": {"text": text}}}));
    let gateway = setup.start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::ok()]));
    let send = async |text: String| account.invoke("mock.doubled", json!({"tag": script.tag, "text": text})).await;
    send("a".repeat(300)).await.ok();
    for length in [300, 100_000] {
        send("b".repeat(length)).await.refused(400, "INPUT_INVALID");
    }
}

#[tokio::test]
async fn an_app_that_connects_again_and_may_not_invoke_spends_no_more() {
    let (account, host) = (account("1").await, App::register().await);
    let (browser, script) = (Browser::sign_in(&account).await, Script::new([Reply::ok().held()]));
    let (app, _) = host.connect(&browser, "/v1", json!({})).await;
    let link = Client::new(app.post("/v1/upload-links", json!({})).await.ok().str("/upload_url"), "");
    let batch = json!({"calls": vec![app.call("mock.flat", script.input()).await; 80], "max_total_usd": "1"});
    let started = app.start_batch(&batch).await;
    script.until_seen("", 64).await;

    host.connect(&browser, "/v1", json!({"scopes": ["read"]})).await;
    script.release();
    let ended = account.get(&format!("/v1/batches/{}?wait=30", started.str("/batch_id"))).await;
    assert!(!ended["completed_at"].is_null());
    assert_eq!((script.seen().len(), account.wallet().await[0].as_str()), (64, "0.36"));
    toolbooth_tests::Answer::of(link.request("PUT", "").body("a file")).await.refused(401, "UNAUTHORIZED");
}
