//! What one person does must not reach, hold up or mislead the others in their account.

use serde_json::{Value, json};
use toolbooth_tests::{
    Reply, Script, assert_has,
    catalog::merged,
    grantor::Hold,
    oauth::{Browser, parameter},
    provider, unique,
};

use super::{Flow, IDENTITY, SITE, bearers, company, connect, member_of, read, setup, token_sent};

#[tokio::test]
async fn one_script_with_one_idempotency_key_runs_for_each_person() {
    let account = company().await;
    let (first, second) = (member_of(&SITE, &account).await, member_of(&SITE, &account).await);
    let mut expected = Vec::new();
    for browser in [&first.browser, &second.browser, &Browser::sign_in(&account).await] {
        expected.extend(vec![connect(browser, json!({})).await.0.bearer(1); 2]);
    }
    let script = Script::new([Reply::ok()]);
    let call = account.call("mail.read", script.input()).await;
    for is_replayed in [false, true] {
        for agent in [&first.agent, &second.agent, &account.owner] {
            assert_has!(agent.invoke_as("monday", &call).await, {"replayed": is_replayed});
            let batch = agent.request("POST", "/v1/batches").header("idempotency-key", "monday");
            toolbooth_tests::Answer::of(batch.json(&json!({"calls": [call], "max_total_usd": "0"}))).await.ok();
        }
    }
    assert_eq!(bearers(&script), expected);
}

#[tokio::test]
async fn a_job_is_its_persons_before_they_have_connected_and_when_it_is_resumed() {
    let account = company().await;
    let (person, script) = (member_of(&SITE, &account).await, Script::new([Reply::ok()]));
    let step = merged(account.call("mail.read", script.input()).await, json!({"id": "a"}));
    let job = json!({"steps": [step], "max_total_usd": "0"});
    let mut ids = Vec::new();
    for agent in [&person.agent, &account.owner] {
        let request = agent.request("POST", "/v1/batches?wait=0").header("idempotency-key", "monday");
        ids.push(toolbooth_tests::Answer::of(request.json(&job)).await.str("/batch_id").to_owned());
    }
    assert_ne!(ids[0], ids[1]);

    connect(&person.browser, json!({})).await;
    assert_has!(person.agent.get(&format!("/v1/batches/{}?wait=30", ids[0])).await, {"status": "COMPLETED"});
    let resuming = |id: &str| merged(job.clone(), json!({"resume": id}));
    let free = merged(account.call("mock.free", Script::new([Reply::ok()]).input()).await, json!({"id": "b"}));
    let before = person.agent.post("/v1/batches", json!({"steps": [free], "max_total_usd": "0"})).await.ok();
    let after = person.agent.post("/v1/batches", merged(resuming(&ids[0]), json!({"steps": [free]}))).await.ok();
    assert_has!(person.agent.post("/v1/batches", resuming(&ids[0])).await, {"status": "COMPLETED"});
    assert_eq!(script.seen().len(), 1);

    let taken_over = person.agent.post("/v1/batches", json!({"steps": [free], "max_total_usd": "0"})).await.ok();
    let again = json!({"steps": [free], "max_total_usd": "0", "resume": taken_over["batch_id"]});
    account.post("/v1/batches", again.clone()).await.ok();
    person.agent.post("/v1/batches", again).await.refused(400, "INVALID_REQUEST");

    person.agent.post("/v1/batches", resuming(before.str("/batch_id"))).await.ok();
    for id in [&ids[0], after.str("/batch_id"), before.str("/batch_id")] {
        let refusal = account.post("/v1/batches", resuming(id)).await.refused(400, "INVALID_REQUEST");
        assert!(refusal.text().contains("another person's"), "{}", refusal.text());
    }
}

#[tokio::test]
async fn a_batch_heeds_the_rest_of_the_connection_that_it_uses() {
    let account = company().await;
    let person = member_of(&SITE, &account).await;
    connect(&Browser::sign_in(&account).await, json!({"name": "team"})).await;
    connect(&person.browser, json!({"name": "home"})).await;
    let limited = Script::new([Reply::ok().status(429).header("retry-after", "600")]);
    account.invoke("mail.single", limited.input()).await;

    let script = Script::new([Reply::ok()]);
    let (resting, other) =
        (account.call("mail.single", script.input()).await, account.call("mock.free", script.input()).await);
    for (name, index) in [("team", 1), ("home", 0)] {
        let calls = json!([merged(resting.clone(), json!({"connection": name})), other]);
        let waterfall = json!({"mode": "first_success", "calls": calls, "max_total_usd": "0"});
        assert_has!(person.agent.post("/v1/batches", waterfall).await, {"success_index": index});
    }
}

#[tokio::test]
async fn a_key_for_others_to_hold_uses_none_of_its_makers_connections() {
    let account = company().await;
    let person = member_of(&SITE, &account).await;
    let (_, id) = connect(&person.browser, json!({})).await;
    let settings = json!({"name": "ci", "scopes": ["invoke"], "shared_connections_only": true});
    let lent = person.agent.with_token(person.browser.send("POST", "/v1/keys", settings).await.ok().str("/key"));
    assert_eq!([token_sent(&lent, json!({})).await, token_sent(&lent, json!({"connection": id})).await], [None, None]);
    assert_has!(lent.get("/v1/connections").await, {"connections": []});

    let (shared, _) = connect(&Browser::sign_in(&account).await, json!({})).await;
    assert_eq!(token_sent(&lent, json!({})).await, Some(shared.bearer(1)));
}

#[tokio::test]
async fn a_call_that_waits_for_a_new_token_is_checked_again() {
    let account = company().await;
    let person = member_of(&SITE, &account).await;
    let (login, _) = connect(&person.browser, json!({"scopes": ["send"]})).await;
    login.change(|grant| grant.hold = Hold::Answer);
    let script = Script::new([Reply::ok().status(401), Reply::ok()]);
    let run = person.agent.start("mail.send", script.input()).await;
    login.until(|grant| grant.refreshes_asked == 1).await;

    account.put("/v1/rules", json!({"rules": [{"tools": ["mail.send"]}]})).await.ok();
    login.change(|grant| grant.hold = Hold::Nothing);
    assert_has!(account.ended(&run).await, {"status": "STOPPED", "error": {"code": "FORBIDDEN"}});
    assert_eq!(script.seen().len(), 1);
}

#[tokio::test]
async fn a_call_that_waits_for_a_new_token_can_be_stopped() {
    let account = company().await;
    let (login, _) = connect(&Browser::sign_in(&account).await, json!({"scopes": ["send"]})).await;
    login.change(|grant| grant.hold = Hold::Answer);
    let script = Script::new([Reply::ok().status(401), Reply::ok()]);
    let run = account.start("mail.send", script.input()).await;
    login.until(|grant| grant.refreshes_asked == 1).await;

    assert_has!(account.stop(&run).await, {"status": "STOPPED"});
    login.change(|grant| grant.hold = Hold::Nothing);
    assert_eq!(token_sent(&account, json!({})).await, Some(login.bearer(2)));
    assert_eq!(script.seen().len(), 1);
}

#[tokio::test]
async fn a_named_connection_holds_for_the_providers_other_tools() {
    let account = company().await;
    let person = member_of(&SITE, &account).await;
    let (team, _) = connect(&Browser::sign_in(&account).await, json!({"name": "team"})).await;
    connect(&person.browser, json!({"name": "home"})).await;
    let script = Script::new([Reply::ok().status(503), Reply::ok()]);
    let (call, other) =
        (account.call("mail.read", script.input()).await, account.call("mail.single", script.input()).await);

    let step = merged(call, json!({"id": "a", "connection": "team", "fallbacks": [other]}));
    let batch = json!({"tool_id": "mail.read", "connection": "team", "calls": [other]});
    for body in [json!({"steps": [step]}), batch] {
        person.agent.post("/v1/batches", merged(body, json!({"max_total_usd": "0"}))).await.ok();
    }
    assert_eq!(bearers(&script), vec![team.bearer(1); 3]);
}

#[tokio::test]
async fn one_tools_401_ends_a_shared_token_only_if_its_provider_confirms_it() {
    let account = company().await;
    let refusing = Script::new([Reply::ok().status(401)]);
    let status = async || account.get("/v1/connections").await.str("/connections/0/status").to_owned();
    for provider in ["mail", "named"] {
        account.post("/v1/connections", json!({"provider": provider, "secret": "a-token-made-by-hand"})).await.ok();
        let tool_id = format!("{provider}.read");
        assert_has!(account.invoke(&tool_id, refusing.input()).await, {"error": {"code": "CONNECTION_REQUIRED"}});
        assert_has!(account.invoke(&tool_id, Script::new([Reply::ok()]).input()).await, {"status": "COMPLETED"});
    }
    assert_eq!(IDENTITY.seen()[0].headers["x-token"], "a-token-made-by-hand");

    let answers = [
        (Reply::json(r#"{"error":"busy"}"#).status(403), false),
        (Reply::bytes("text/html", "Down for upkeep"), false),
        (Reply::json(r#"{"error":"revoked"}"#), true),
        (Reply::ok().status(401), true),
        (Reply::ok().status(403), true),
    ];
    for (answer, is_dead) in answers {
        IDENTITY.clone().on("", [answer]);
        account.post("/v1/connections", json!({"provider": "named", "secret": "a-token-made-by-hand"})).await.ok();
        account.invoke("named.read", refusing.input()).await;
        assert_eq!(status().await == "dead", is_dead);
    }
}

#[tokio::test]
async fn a_rest_on_one_persons_token_holds_up_only_them() {
    let account = company().await;
    let (resting, other) = (member_of(&SITE, &account).await, member_of(&SITE, &account).await);
    for person in [&resting, &other] {
        connect(&person.browser, json!({})).await;
    }
    resting
        .agent
        .invoke("mail.single", Script::new([Reply::ok().status(429).header("retry-after", "600")]).input())
        .await;
    let script = Script::new([Reply::ok()]);
    let waiting = resting.agent.start("mail.single", script.input()).await;

    let call = account.call("mail.single", script.input()).await;
    assert_has!(other.agent.invoke_as(&unique(), &call).await, {"status": "COMPLETED"});
    let batch = json!({"calls": [call], "max_total_usd": "0"});
    assert_has!(other.agent.post("/v1/batches", batch).await, {"status": "COMPLETED"});
    assert_has!(resting.agent.reread(&waiting).await, {"status": "READY"});
}

#[tokio::test]
async fn an_approval_is_for_the_account_that_was_connected_and_names_a_keys_own_rule() {
    let account = company().await;
    let person = member_of(&SITE, &account).await;
    connect(&person.browser, json!({})).await;
    let settings =
        json!({"name": "k", "scopes": ["invoke"], "rules": [{"otherwise": "approve", "message": "Cleared."}]});
    let agent = person.agent.with_token(person.browser.send("POST", "/v1/keys", settings).await.ok().str("/key"));
    let call = account.call("mail.read", Script::new([Reply::ok()]).input()).await;
    let path = format!("/v1/approvals/{}", agent.invoke_as("a", &call).await.str("/error/details/approval_id"));
    let approved = account.post(&path, json!({"decision": "approve"})).await;
    assert_has!(approved, {"rule_message": "The key's own rule says: Cleared."});

    connect(&person.browser, json!({})).await;
    agent.invoke_as("a", &call).await.refused(409, "APPROVAL_REQUIRED");
}

#[tokio::test]
async fn nobody_can_use_up_their_colleagues_approvals_or_room_for_rules() {
    let account = company().await;
    let (greedy, other) = (member_of(&SITE, &account).await, member_of(&SITE, &account).await);
    account.put("/v1/rules", json!({"rules": [{"otherwise": "approve"}]})).await.ok();
    let rules = vec![json!({"tools": ["x.y"], "message": "m".repeat(1_000)}); 30];
    let call = account.call("mock.free", json!({"tag": "t"})).await;
    for number in 0..4 {
        let with_rules = json!({"name": "k", "scopes": ["invoke"], "rules": rules});
        assert_eq!(
            greedy.browser.send("POST", "/v1/keys", with_rules).await.status,
            if number < 2 { 200 } else { 409 }
        );
        let key = greedy.browser.send("POST", "/v1/keys", json!({"name": "k", "scopes": ["invoke"]})).await.ok();
        let agent = greedy.agent.with_token(key.str("/key"));
        for data in 0..50 {
            agent.invoke_as(&unique(), &merged(call.clone(), json!({"input": {"data": data}}))).await;
        }
    }
    greedy.agent.invoke_as(&unique(), &call).await.refused(409, "LIMIT_REACHED");
    other.agent.invoke_as(&unique(), &call).await.refused(409, "APPROVAL_REQUIRED");
}

#[tokio::test]
async fn scopes_that_calls_have_lacked_are_shown_and_can_be_left_out() {
    let account = company().await;
    let browser = Browser::sign_in(&account).await;
    connect(&browser, json!({})).await;
    let person = member_of(&SITE, &account).await;
    person.agent.invoke("mail.send", json!({"tag": "t"})).await.refused(409, "CONNECTION_REQUIRED");
    assert_has!(account.get("/v1/connections").await, {"lacked_shared_scopes": {"mail": ["send"]}});
    account.send("PATCH", &person.member_path, json!({"role": "owner"})).await.ok();
    let as_owner = person.browser.send("GET", "/v1/connections", Value::Null).await.ok();
    assert!(as_owner.text().contains("lacked_shared_scopes") && !as_owner.text().contains("lacked_scopes"));
    let flow = Flow::begin(&browser, json!({"name": "read-only", "scopes": []})).await;
    assert_eq!(parameter(&flow.authorization_url, "scope").unwrap(), "read");
    assert_has!(read(&person.agent, json!({})).await.0, {"status": "COMPLETED"});
}

#[tokio::test]
async fn made_up_scopes_cannot_keep_the_gateway_registering() {
    let registrar = Script::new([Reply::json(r#"{"client_id":"registered"}"#)]);
    let mut setup = setup("registering").env("GRANTOR_ID", "");
    let source = setup.sources.0.get_mut("mail/provider.json").unwrap();
    let registration =
        json!({"auth": {"oauth2": {"registration_url": format!("{}/{}", *provider::URL, registrar.tag)}}});
    *source = merged(source.parse::<Value>().unwrap(), registration).to_string();
    let gateway = setup.start();
    let browser = Browser::sign_in(&gateway.account("1").await.owner).await;
    for _ in 0..20 {
        Flow::begin(&browser, json!({"scopes": [unique()]})).await;
        registrar.clone().on("", [Reply::ok().status(429)]);
    }
    assert_eq!(registrar.seen().len(), 5);

    registrar.clone().on("", [Reply::json(r#"{"client_id":"usual"}"#)]);
    let flow = Flow::begin(&browser, json!({})).await;
    assert_eq!(parameter(&flow.authorization_url, "client_id").unwrap(), "usual");
}
