//! Rules on what a key, an app, a member or an account may send.

use serde_json::{Value, json};
use toolbooth_tests::{
    Client, Reply, Script, assert_has, catalog::merged, eventually, gateway::account, oauth::App, unique,
};

use crate::{connections::member_of, people::SITE};

fn colleagues_only(otherwise: &str) -> Value {
    let input = json!({"properties": {"data": {"type": "string", "pattern": "@example\\.com$"}}});
    json!({"tools": ["mock.*"], "input": input, "otherwise": otherwise, "message": "Mail goes to colleagues only."})
}

fn to(script: &Script, data: impl Into<Value>) -> Value {
    json!({"tag": script.tag, "data": data.into()})
}

async fn set(client: &Client, path: &str, rules: Value) -> Vec<String> {
    let saved = client.put(&format!("{path}/rules"), json!({"rules": rules})).await.ok();
    saved.list("/warnings").iter().map(|warning| warning.as_str().unwrap().to_owned()).collect()
}

#[tokio::test]
async fn a_rule_denies_or_asks_the_owner_and_the_agent_reads_its_message() {
    let (account, script) = (account("1").await, Script::new([Reply::ok()]));
    let (denied, _) = account.agent(json!({"rules": [colleagues_only("deny")]})).await;
    let (asking, _) = account.agent(json!({"rules": [colleagues_only("approve")]})).await;
    for outsider in [json!("a@example.org"), json!(["a@example.org"]), json!("a@example.com\n"), json!(null)] {
        let refused = denied.invoke("mock.write", to(&script, outsider)).await.refused(403, "FORBIDDEN");
        assert!(refused.str("/error/message").ends_with("Mail goes to colleagues only."));
    }
    let call = account.call("mock.write", to(&script, "a@example.org")).await;
    let blocked = asking.invoke_as("mail", &call).await.refused(409, "APPROVAL_REQUIRED");
    assert!(blocked.str("/error/message").contains("Mail goes to colleagues only."));
    assert_eq!(script.seen().len(), 0);

    let path = format!("/v1/approvals/{}", blocked.str("/error/details/approval_id"));
    assert_has!(account.post(&path, json!({"decision": "approve"})).await, {"rule_message": "Mail goes to colleagues only."});
    assert_has!(asking.invoke_as("mail", &call).await, {"status": "COMPLETED"});
    for agent in [&denied, &asking] {
        assert_has!(agent.invoke("mock.write", to(&script, "a@example.com")).await, {"status": "COMPLETED"});
    }
    denied.put("/v1/rules", json!({"rules": []})).await.refused(403, "FORBIDDEN");
}

#[tokio::test]
async fn a_rule_sees_defaults_and_one_with_no_input_covers_every_call() {
    let (account, script) = (account("1").await, Script::new([Reply::ok()]));
    let few = json!({"tools": ["mock.per_result"], "input": {"properties": {"limit": {"maximum": 3}}}});
    set(&account, "/v1", json!([few, {"tools": ["*.seven"]}])).await;
    account.invoke("mock.per_result", script.input()).await.refused(403, "FORBIDDEN");
    account.invoke("mock.seven", script.input()).await.refused(403, "FORBIDDEN");
    account.invoke("mock.per_result", json!({"tag": script.tag, "limit": 3})).await.ok();

    let (agent, _) = account.agent(json!({"allowed_tools": ["mock.f*"]})).await;
    agent.invoke("mock.flat", script.input()).await.ok();
    agent.invoke("mock.get", script.input()).await.refused(403, "FORBIDDEN");
    assert_eq!(script.seen().len(), 2);
}

#[tokio::test]
async fn all_that_apply_must_pass_and_a_member_cannot_lift_those_on_them() {
    let (account, script) = (SITE.gateway.account("1").await, Script::new([Reply::ok()]));
    let person = member_of(&SITE, &account).await;
    let (app, _) = App::register_at(&SITE.gateway).await.connect(&person.browser, "/v1", json!({})).await;
    let not = |word: &str| json!([{"input": {"properties": {"data": {"not": {"const": word}}}}}]);
    let key_path = format!("/v1/keys/{}", person.agent.get("/v1/whoami").await.str("/caller/key_id"));
    let app_path = format!("/v1/apps/{}", account.get("/v1/apps").await.str("/apps/0/app_id"));
    for (path, word) in [("/v1", "account"), (&person.member_path, "member"), (&key_path, "key"), (&app_path, "app")] {
        let warnings = set(&account, path, not(word)).await;
        assert_eq!(warnings.iter().any(|text| text.contains("with no rules")), ["key", "app"].contains(&word));
    }
    for path in ["/v1", &person.member_path] {
        person.browser.send("PUT", &format!("{path}/rules"), json!({"rules": []})).await.refused(403, "FORBIDDEN");
    }

    let callers = [(&account.owner, "account"), (&person.agent, "account member key"), (&app, "account member app")];
    for (caller, denied) in callers {
        for word in ["account", "member", "key", "app"] {
            let status = caller.invoke("mock.free", to(&script, word)).await.status;
            assert_eq!(status, if denied.contains(word) { 403 } else { 200 }, "{word} of {denied}");
        }
    }
}

#[tokio::test]
async fn rules_bind_a_jobs_steps_a_batchs_calls_and_runs_that_wait() {
    let (account, mail) = (account("1").await, Script::new([Reply::ok()]));
    let (agent, _) = account.agent(json!({"rules": [colleagues_only("deny")]})).await;
    let found = Script::new([Reply::json(json!({"email": "a@example.org"}))]);
    let first = merged(account.call("mock.flat", found.input()).await, json!({"id": "a"}));
    let second =
        merged(account.call("mock.write", mail.input()).await, json!({"id": "b", "bind": {"/data": "a.email"}}));
    let job = agent.post("/v1/batches", json!({"steps": [first, second], "max_total_usd": "1"})).await;
    assert_has!(job, {"status": "FAILED", "steps": [{}, {"errors": [{"code": "FORBIDDEN"}]}]});
    let call = account.call("mock.write", to(&mail, "a@example.org")).await;
    let batch = agent.post("/v1/batches", json!({"calls": [call], "max_total_usd": "1"})).await;
    assert!(batch.text().contains("Mail goes to colleagues only."));
    assert_eq!(mail.seen().len(), 0);

    let held = Script::new([Reply::ok().held()]);
    account.start("mock.one_at_a_time", held.input()).await;
    held.until_seen("", 1).await;
    let outside = account.start("mock.one_at_a_time", to(&mail, "a@example.org")).await;
    let inside = account.start("mock.one_at_a_time", to(&mail, "a@example.com")).await;
    set(&account, "/v1", json!([colleagues_only("deny")])).await;
    held.release();
    assert_has!(account.ended(&outside).await, {"error": {"code": "FORBIDDEN"}, "billing": {"customer_charge_usd": "0"}});
    assert_has!(account.ended(&inside).await, {"status": "COMPLETED"});
    eventually("one mail", 10, async || (mail.seen().len() == 1).then_some(())).await;
    account.assert_audit_passes().await;
}

#[tokio::test]
async fn saving_warns_of_what_matches_nothing_or_slips_through_and_refuses_what_cannot_be_checked() {
    let account = account("1").await;
    let pattern = json!({"pattern": "@example\\.com$"});
    let cases = [
        (json!({"tools": ["mokc.*"]}), "mokc.*"),
        (json!({"tools": ["mock.write"], "input": {"properties": {"dtaa": pattern}}}), "dtaa"),
        (json!({"tools": ["mock.write"], "input": {"properties": {"data": pattern}}}), "list"),
    ];
    for (rule, word) in cases {
        let warnings = set(&account, "/v1", json!([rule])).await;
        assert!(warnings.iter().any(|warning| warning.contains(word)), "{warnings:?}");
    }
    for input in [json!({"type": "word"}), json!({"$ref": "#"}), json!({"pattern": "(a"}), json!(7)] {
        account.put("/v1/rules", json!({"rules": [{"input": input}]})).await.refused(400, "INVALID_REQUEST");
    }
    let many = vec![json!({"message": unique()}); 51];
    account.put("/v1/rules", json!({"rules": many})).await.refused(400, "INVALID_REQUEST");
    assert_eq!(account.get("/v1/rules").await.list("/rules").len(), 1);
}

#[tokio::test]
async fn an_input_cannot_reach_the_provider_in_a_form_that_the_rule_does_not_see() {
    let mut setup = toolbooth_tests::Setup::new("rule-spellings");
    let inputs = json!({"additionalProperties": true, "properties": {"to": {}, "more": {"type": "object"}}});
    let parameters = json!({"to": {"name": "recipient"}, "more": {"style": "repeat"}});
    for (id, format) in [("mock.json", "json"), ("mock.form", "form")] {
        setup.sources.tool(
            id,
            json!({"pricing": "free", "input_schema": inputs, "request": {"parameters": parameters, "body": {"format": format}}}),
        );
    }
    let gateway = setup.start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::ok()]));
    let status =
        async |tool_id: &str, input: Value| account.invoke(tool_id, merged(script.input(), input)).await.status;

    set(&account, "/v1", json!([{"input": {"properties": {"to": {"const": "a@example.com"}}}}])).await;
    for tool_id in ["mock.json", "mock.form"] {
        assert_eq!(status(tool_id, json!({"to": "a@example.com", "recipient": "b@example.org"})).await, 400);
    }
    assert_eq!(status("mock.form", json!({"more": {"recipient": "b@example.org"}})).await, 403);
    for input in
        [json!({"required": ["to"]}), json!({"properties": {"to": {"type": ["string", "array"], "minItems": 1}}})]
    {
        set(&account, "/v1", json!([{"input": input}])).await;
        for nothing in [json!(null), json!([])] {
            assert_eq!(account.invoke("mock.form", json!({"tag": script.tag, "to": nothing})).await.status, 403);
        }
    }
    assert_eq!((status("mock.form", json!({"to": "a@example.com"})).await, script.seen().len()), (200, 1));
}

#[tokio::test]
async fn keys_that_have_expired_take_no_room_for_rules() {
    let gateway = toolbooth_tests::Setup::new("rule-room").probed().start();
    let account = gateway.account("1").await;
    let rules = vec![json!({"tools": ["x.y"], "message": "m".repeat(1_000)}); 30];
    let first = account.post("/v1/keys", json!({"name": "k", "scopes": ["invoke"]})).await.ok();
    let now: toolbooth_wire::Millis = first.str("/created_at").parse().unwrap();
    let lasting = json!({"name": "k", "scopes": ["invoke"], "rules": rules});
    let brief = merged(lasting.clone(), json!({"expires_at": now.plus(600_000)}));
    while account.post("/v1/keys", brief.clone()).await.status == 200 {}
    account.post("/v1/keys", lasting.clone()).await.refused(409, "LIMIT_REACHED");

    gateway.move_clock(600_000).await;
    account.post("/v1/keys", lasting).await.ok();
}
