//! Calls that need a person to connect, or to connect again.

use futures::FutureExt;
use serde_json::{Value, json};
use toolbooth_tests::{
    Answer, Client, Reply, Script, assert_has,
    catalog::merged,
    eventually,
    grantor::Login,
    oauth::{Browser, parameter},
    provider, unique,
};

use super::{Flow, HOUR_S, SITE, bearers, company, connect, member_of, read, setup, token_sent};

#[tokio::test]
async fn a_call_is_blocked_for_free_with_a_link_and_can_wait_for_the_connection() {
    let gateway = setup("connection-wait").probed().start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::ok()]));
    let call = account.call("mail.read", script.input()).await;
    let blocked = account.invoke_as("mail", &call).await.refused(409, "CONNECTION_REQUIRED");
    let link = format!("{}/#/connections?provider=mail&shared=true", gateway.url);
    assert_has!(blocked, {"status": "BLOCKED", "billing": {"reserved_usd": "0"}, "hints": [{"code": "CONNECT", "params": {"url": link}}, {}]});

    let (flow, login) = (Flow::begin(&Browser::sign_in(&account).await, json!({})).await, Login::with_life(HOUR_S));
    let again = Answer::of(account.invoke_request("mail", &call).header("prefer", "wait=60")).boxed_local();
    let [run] = gateway.answers_after(&account, [again], flow.finish(&login)).await;
    assert_has!(run, {"status": "COMPLETED", "connection": {"shared": true}});
    assert_eq!(bearers(&script), [login.bearer(1)]);
}

#[tokio::test]
async fn a_job_waits_for_its_own_persons_connection() {
    let account = company().await;
    let (person, other) = (member_of(&SITE, &account).await, member_of(&SITE, &account).await);
    let script = Script::new([Reply::ok()]);
    let step = merged(account.call("mail.read", script.input()).await, json!({"id": "a"}));
    let job = person.agent.start_batch(&json!({"steps": [step], "max_total_usd": "0"})).await;
    let path = format!("/v1/batches/{}", job.str("/batch_id"));
    let asks = async || person.agent.get(&path).await.each("/hints", "code").contains(&"CONNECT").then_some(());
    eventually("the job to ask", 30, asks).await;

    connect(&other.browser, json!({})).await;
    let (login, _) = connect(&person.browser, json!({})).await;
    assert_has!(person.agent.get(&format!("{path}?wait=30")).await, {"status": "COMPLETED"});
    assert_eq!(bearers(&script), [login.bearer(1)]);
}

#[tokio::test]
async fn a_missing_scope_is_asked_for_by_the_next_flow() {
    let account = company().await;
    let person = member_of(&SITE, &account).await;
    let (login, id) = connect(&person.browser, json!({})).await;
    let script = Script::new([Reply::ok()]);
    let blocked = person.agent.invoke("mail.send", script.input()).await.refused(409, "CONNECTION_REQUIRED");
    assert!(blocked.str("/error/message").contains("lacks the scope send"));
    assert_has!(blocked, {"billing": {"credential": "none"}});

    let challenge = r#"Bearer error="insufficient_scope", scope="archive""#;
    let refusing = Script::new([Reply::ok().status(403).header("www-authenticate", challenge)]);
    assert_has!(person.agent.invoke("mail.read", refusing.input()).await, {"status": "FAILED", "error": {"code": "CONNECTION_REQUIRED"}});

    let flow = Flow::begin(&person.browser, json!({})).await;
    assert_eq!(parameter(&flow.authorization_url, "scope").unwrap(), "read send");
    assert_eq!(flow.finish(&login).await, id);
    person.agent.invoke("mail.send", script.input()).await.ok();
    assert_eq!(bearers(&script), [login.bearer(2)]);
}

#[tokio::test]
async fn a_dead_grant_asks_to_reconnect_tells_the_webhook_and_never_falls_back() {
    let (account, hook) = (company().await, Script::new([Reply::ok()]));
    account
        .post("/v1/webhooks", json!({"url": format!("{}/{}", *provider::URL, hook.tag), "events": ["connection.died"]}))
        .await
        .ok();
    let person = member_of(&SITE, &account).await;
    connect(&Browser::sign_in(&account).await, json!({})).await;
    let (login, id) = connect(&person.browser, json!({})).await;

    login.change(|grant| grant.has_ended = true);
    let refusing = Script::new([Reply::ok().status(401)]);
    let run = person.agent.invoke("mail.read", refusing.input()).await;
    assert_has!(run, {"status": "FAILED", "error": {"code": "CONNECTION_REQUIRED"}, "hints": [{"code": "CONNECT"}, {}]});
    let (run, sent) = read(&person.agent, json!({})).await;
    assert_eq!((run.str("/status"), sent, login.grant().refreshes_asked), ("BLOCKED", None, 1));
    hook.until_seen("", 1).await;
    assert_has!(hook.seen()[0].json(), {"type": "connection.died", "data": {"connection_id": id}});

    Flow::begin(&person.browser, json!({})).await.finish(&login).await;
    assert_eq!(token_sent(&person.agent, json!({})).await, Some(login.bearer(2)));
}

async fn invoke_over_mcp(agent: &Client, capabilities: Value, arguments: &Value, more: Value) -> Value {
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": capabilities});
    let params = merged(json!({"name": "invoke_tool", "arguments": arguments, "_meta": meta}), more);
    let request = agent.request("POST", "/mcp").header("mcp-protocol-version", "2026-07-28");
    let request = request.header("mcp-method", "tools/call").header("mcp-name", "invoke_tool");
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    Answer::of(request.json(&message)).await.ok()["result"].clone()
}

#[tokio::test]
async fn a_host_that_opens_links_is_asked_to_for_a_connection_and_for_an_approval() {
    let account = company().await;
    let browser = Browser::sign_in(&account).await;
    let (agent, _) = account.agent(json!({"approval": {"writes": true}})).await;
    let opens_links = json!({"elicitation": {"url": {}}});
    for (tool_id, page) in [("mail.read", "/#/connections?"), ("mock.write", "/#/approvals/")] {
        let call = account.call(tool_id, Script::new([Reply::ok()]).input()).await;
        let call = merged(call, json!({"idempotency_key": unique()}));
        let plain = invoke_over_mcp(&agent, json!({"elicitation": {}}), &call, json!({})).await;
        assert_has!(plain, {"structuredContent": {"status": "BLOCKED"}});

        let asked = invoke_over_mcp(&agent, opens_links.clone(), &call, json!({})).await;
        let (name, request) = asked["inputRequests"].as_object().unwrap().iter().next().unwrap();
        assert_has!(request, {"method": "elicitation/create", "params": {"mode": "url"}});
        let (_, rest) = request["params"]["url"].as_str().unwrap().split_once(page).unwrap();

        let returned = json!({"requestState": asked["requestState"], "inputResponses": {name: {"action": "accept"}}});
        let visit = async {
            toolbooth_tests::pause(300).await;
            match tool_id {
                "mail.read" => drop(connect(&browser, json!({})).await),
                _ => drop(account.post(&format!("/v1/approvals/{rest}"), json!({"decision": "approve"})).await.ok()),
            }
        };
        let (done, ()) = tokio::join!(invoke_over_mcp(&agent, opens_links.clone(), &call, returned), visit);
        assert_has!(done, {"structuredContent": {"status": "COMPLETED"}});
    }
}
