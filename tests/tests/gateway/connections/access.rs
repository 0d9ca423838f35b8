//! Whose token a call is made with, and who may see or end a connection.

use serde_json::{Value, json};
use toolbooth_tests::{
    Reply, Script, assert_has,
    catalog::merged,
    grantor::Hold,
    grantor::Login,
    oauth::{App, Browser, parameter},
    process::{scratch, text},
    unique,
};

use super::{Flow, HOUR_S, SITE, bearers, company, connect, member_of, read, setup, token_sent};

#[tokio::test]
async fn only_a_persons_own_keys_and_apps_use_their_connection() {
    let account = company().await;
    let (first, second) = (member_of(&SITE, &account).await, member_of(&SITE, &account).await);
    let (login, id) = connect(&first.browser, json!({"name": "Work"})).await;
    let (app, _) = App::register_at(&SITE.gateway).await.connect(&first.browser, "/v1", json!({})).await;

    for own in [&first.agent, &app] {
        let (run, sent) = read(own, json!({})).await;
        assert_has!(run, {"status": "COMPLETED", "connection": {"connection_id": id, "name": "work"}, "billing": {"credential": "person"}});
        assert_eq!(sent, Some(login.bearer(1)));
        assert_has!(own.get("/v1/tools/mail.read").await, {"connection": {"name": "work"}});
    }
    for other in [&second.agent, &account.owner] {
        for naming in [json!({}), json!({"connection": "work"}), json!({"connection": id})] {
            let (run, sent) = read(other, naming).await;
            run.refused(409, "CONNECTION_REQUIRED");
            assert_eq!(sent, None);
        }
        assert!(other.get("/v1/tools/mail.read").await["connection"].is_null());
    }

    let path = format!("/v1/connections/{id}");
    assert_has!(second.browser.get("/v1/connections").await, {"connections": []});
    assert_has!(account.get("/v1/connections").await, {"connections": [{"connection_id": id, "scopes": []}]});
    second.browser.send("DELETE", &path, Value::Null).await.refused(404, "NOT_FOUND");
    first.agent.delete(&path).await.refused(403, "FORBIDDEN");
    let sharing = json!({"provider": "mail", "shared": true});
    second.browser.send("POST", "/v1/connections", sharing).await.refused(403, "FORBIDDEN");

    account.delete(&first.member_path).await.ok();
    login.until(|grant| grant.has_ended).await;
    assert_has!(account.get("/v1/connections").await, {"connections": []});
}

#[tokio::test]
async fn a_shared_connection_serves_those_with_none_and_several_must_be_told_apart() {
    let account = company().await;
    let person = member_of(&SITE, &account).await;
    let (shared, _) = connect(&Browser::sign_in(&account).await, json!({"name": "team"})).await;
    assert_eq!(token_sent(&person.agent, json!({})).await, Some(shared.bearer(1)));

    let (work, _) = connect(&person.browser, json!({"name": "work"})).await;
    assert_eq!(token_sent(&person.agent, json!({})).await, Some(work.bearer(1)));
    let (home, _) = connect(&person.browser, json!({"name": "home"})).await;
    let refused = read(&person.agent, json!({})).await.0.refused(409, "CONNECTION_AMBIGUOUS");
    assert_eq!(refused["error"]["details"]["connections"], json!(["home", "work", "team"]));
    assert_eq!(token_sent(&person.agent, json!({"connection": " HOME"})).await, Some(home.bearer(1)));
    assert_eq!(token_sent(&account, json!({})).await, Some(shared.bearer(1)));

    let script = Script::new([Reply::ok()]);
    let call = account.call("mail.read", script.input()).await;
    let steps = [json!({"id": "a", "connection": "team"}), json!({"id": "b", "connection": "work", "when": "a.ok"})];
    let job = json!({"steps": steps.map(|step| merged(call.clone(), step)), "max_total_usd": "0"});
    assert_has!(person.agent.post("/v1/batches", job).await, {"status": "COMPLETED"});
    assert_eq!(bearers(&script), [shared.bearer(1), work.bearer(1)]);

    let key = unique();
    person.agent.invoke_as(&key, &merged(call.clone(), json!({"connection": "work"}))).await.ok();
    person
        .agent
        .invoke_as(&key, &merged(call, json!({"connection": "home"})))
        .await
        .refused(409, "IDEMPOTENCY_KEY_CONFLICT");
}

#[tokio::test]
async fn only_the_browser_that_began_can_finish_and_a_stranger_spoils_nothing() {
    let account = company().await;
    let (person, stranger) = (member_of(&SITE, &account).await, member_of(&SITE, &account).await);
    let (flow, other) =
        (Flow::begin(&person.browser, json!({})).await, Flow::begin(&stranger.browser, json!({})).await);
    assert_eq!(parameter(&flow.authorization_url, "code_challenge_method").unwrap(), "S256");

    let login = Login::with_life(HOUR_S);
    for cookie in ["", &other.cookie, &person.browser.cookie] {
        assert_eq!(flow.come_back(cookie, &login).await, "problem=other_browser");
    }
    assert_eq!(login.grant().generation, 0);
    flow.finish(&login).await;
    assert_eq!(flow.come_back(&flow.cookie, &login).await, "problem=expired");

    account.delete(&stranger.member_path).await.ok();
    assert_eq!(other.come_back(&other.cookie, &login).await, "problem=expired");
    assert_eq!(token_sent(&person.agent, json!({})).await, Some(login.bearer(1)));
}

#[tokio::test]
async fn a_member_keeps_a_provider_key_of_their_own() {
    let account = company().await;
    let (first, second) = (member_of(&SITE, &account).await, member_of(&SITE, &account).await);
    let key = json!({"provider": "mock", "secret": "the-members-own"});
    first.browser.send("POST", "/v1/connections", key).await.ok();

    let script = Script::new([Reply::ok()]);
    assert_has!(first.agent.invoke("mock.seven", script.input()).await, {"billing": {"customer_charge_usd": "0"}});
    assert_has!(second.agent.invoke("mock.seven", script.input()).await, {"billing": {"customer_charge_usd": "0.07"}});
    let operators = format!("Bearer {}", toolbooth_tests::gateway::PROVIDER_KEY);
    assert_eq!(bearers(&script), ["Bearer the-members-own", &operators]);
}

#[tokio::test]
async fn a_result_is_reused_only_with_its_own_connection() {
    let account = company().await;
    let (first, second) = (member_of(&SITE, &account).await, member_of(&SITE, &account).await);
    let mut expected = Vec::new();
    let script = Script::new([Reply::ok()]);
    let call = account.call("mail.read", script.input()).await;
    for (person, name) in [(&first, "work"), (&first, "home"), (&second, "work"), (&first, "work")] {
        expected.push(connect(&person.browser, json!({"name": name})).await.0.bearer(1));
        let call = merged(call.clone(), json!({"connection": name, "max_age_s": 600}));
        for is_replayed in [false, true] {
            assert_has!(person.agent.invoke_as(&unique(), &call).await, {"replayed": is_replayed});
        }
    }
    assert_eq!(bearers(&script), expected);
}

#[tokio::test]
async fn disconnecting_revokes_the_grant_and_ends_the_runs_that_wait() {
    let account = company().await;
    let person = member_of(&SITE, &account).await;
    let (login, id) = connect(&person.browser, json!({})).await;
    let script = Script::new([Reply::ok().held()]);
    let running = person.agent.start("mail.single", script.input()).await;
    script.until_seen("", 1).await;
    let waiting = person.agent.start("mail.single", script.input()).await;

    person.browser.send("DELETE", &format!("/v1/connections/{id}"), Value::Null).await.ok();
    assert_has!(person.agent.ended(&waiting).await, {"status": "STOPPED", "error": {"code": "CONNECTION_REQUIRED"}});
    login.until(|grant| grant.has_ended).await;
    script.release();
    assert_has!(person.agent.ended(&running).await, {"status": "COMPLETED"});
    assert_eq!(script.seen().len(), 1);
}

#[tokio::test]
async fn a_token_is_never_shown_and_comes_back_from_an_export() {
    let old = setup("connections-from").start();
    let account = old.account("1").await;
    let (login, _) = connect(&Browser::sign_in(&account).await, json!({})).await;
    let echo = Script::new([Reply::json(json!({"you_sent": login.bearer(1)}))]);
    let mut shown = vec![account.invoke("mail.read", echo.input()).await.ok().text()];
    shown.push(account.get("/v1/connections").await.text());

    let folder = scratch("connections-export");
    old.operate(&["export", text(&folder)]).await.ok();
    let parts = std::fs::read_dir(folder.join(&account.id)).unwrap();
    shown.extend(parts.filter_map(|part| std::fs::read_to_string(part.unwrap().path()).ok()));
    shown.extend(old.log());
    assert!(shown.iter().all(|text| !text.contains(&login.name)));

    let new = setup("connections-into").start();
    new.operate(&["restore", text(&folder), &account.id]).await.ok();
    let refusing_once = Script::new([Reply::ok().status(401), Reply::ok()]);
    assert_has!(new.rejoin(&account).invoke("mail.read", refusing_once.input()).await, {"status": "COMPLETED"});
    assert_eq!(bearers(&refusing_once), [login.bearer(1), login.bearer(2)]);
}

#[tokio::test]
async fn a_write_that_waits_for_a_new_token_is_not_sent_again_from_an_export() {
    let old = setup("resend-from").start();
    let account = old.account("1").await;
    let (login, _) = connect(&Browser::sign_in(&account).await, json!({"scopes": ["send"]})).await;
    let new = setup("resend-into").start();
    login.change(|grant| grant.hold = Hold::Answer);
    let run = account.start("mail.send", Script::new([Reply::ok().status(401), Reply::ok()]).input()).await;
    login.until(|grant| grant.refreshes_asked == 1).await;

    let folder = scratch("resend-export");
    old.operate(&["export", text(&folder)]).await.ok();
    new.operate(&["restore", text(&folder), &account.id]).await.ok();
    assert_has!(new.rejoin(&account).reread(&run).await, {"status": "STOPPED", "error": {"code": "UNAVAILABLE"}});
    login.change(|grant| grant.hold = Hold::Nothing);
}
