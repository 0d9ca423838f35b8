//! The hosts and frameworks that agents run in.

use serde_json::{Value, json};
use toolbooth_tests::{
    Answer, Client, Gateway, Reply, Script, Setup, assert_has,
    catalog::merged,
    eventually,
    gateway::account,
    oauth::{App, Browser},
    process::{Group, finished, node, root},
};

fn request(client: &Client, path: &str, name: &str, arguments: Value) -> reqwest::RequestBuilder {
    let message =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
    client.request("POST", path).header("mcp-protocol-version", "2025-11-25").json(&message)
}

pub async fn call(client: &Client, name: &str, arguments: Value) -> Answer {
    Answer::of(request(client, "/mcp/connect", name, arguments)).await.ok()
}

pub async fn content(client: &Client, name: &str, arguments: Value) -> Value {
    call(client, name, arguments).await["result"]["structuredContent"].clone()
}

/// The scripted model's last word.
async fn agent(client: &Client, framework: &str, path: &str, script: &Script) -> Value {
    let mut model = Group::start(&node(), &["tests/node/scripted-model.js"], &[]);
    let task = json!({"tool": "mock.seven", "input": script.input()}).to_string();
    let mut command = match framework {
        "vercel" => client.command("node", &["tests/node/ai-sdk.js", path, &task]),
        _ => client.command(
            root().join(".toolbooth/frameworks/bin/python"),
            &["tests/python/frameworks.py", framework, path, &task],
        ),
    };
    command.env("MODEL_URL", model.wait_for("The model is at")).env("LANGSMITH_TRACING", "false");
    finished(command).await.ok().json().as_str().unwrap().parse().unwrap()
}

#[tokio::test]
async fn each_framework_finds_a_tool_pays_and_reads_the_result() {
    for framework in ["openai", "langchain", "vercel"] {
        let (account, script) = (account("1").await, Script::new([Reply::json(r#"{"answer":42}"#)]));
        assert_has!(agent(&account, framework, "/mcp/connect", &script).await, {"status": "COMPLETED", "output": {"answer": 42}});
        assert_eq!(account.wallet().await, ["0.93", "0"], "{framework}");
    }
}

#[tokio::test]
async fn a_framework_that_gives_up_after_five_seconds_pays_once() {
    let pays_once = async |path| {
        let (account, script) = (account("1").await, Script::new([Reply::json(r#"{"answer":42}"#).after_ms(8_000)]));
        assert_has!(agent(&account, "openai", path, &script).await, {"status": "COMPLETED", "output": {"answer": 42}});
        assert_eq!((script.seen().len(), account.wallet().await[0].as_str()), (1, "0.93"), "{path}");
    };
    tokio::join!(pays_once("/mcp"), pays_once("/mcp/connect"));
}

#[tokio::test]
async fn a_call_that_was_hung_up_on_is_joined_once_and_meant_calls_stay_apart() {
    let gateway = Setup::new("abandoned").env("TOOLBOOTH_PROBE_MESSAGES", "true").probed().start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::ok().held()]));
    let order = account.call("mock.flat", script.input()).await;
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "invoke_tool", "arguments": order}});
    account.hang_up("/mcp", &message, script.until_seen("", 1)).await;
    let is_noted = async || gateway.log().concat().contains("abandon").then_some(());
    eventually("the hang-up to be noted", 60, is_noted).await;
    script.release();
    eventually("the run to end", 60, async || (account.wallet().await[1] == "0").then_some(())).await;
    assert_has!(content(&account, "invoke_tool", order.clone()).await, {"status": "COMPLETED", "replayed": true});

    let meant = merged(order, json!({"wait": 50}));
    futures::future::join_all((0..3).map(|_| content(&account, "invoke_tool", meant.clone()))).await;
    assert_eq!((script.seen().len(), account.wallet().await[0].as_str()), (4, "0.96"));
}

#[tokio::test]
async fn the_desktop_bridge_signs_in_and_pays() {
    let account = account("1").await;
    let order = account.call("mock.seven", Script::new([Reply::ok()]).input()).await.to_string();
    assert_has!(account.run("node", &["tests/node/bridge.js", &order]).await.ok().json(), {"status": "COMPLETED", "charge_usd": "0.07"});
    assert_eq!(account.get("/v1/runs").await["runs"][0]["caller"]["type"], "oauth");
}

#[tokio::test]
async fn connect_challenges_at_once_and_both_endpoints_speak_the_oldest_revision() {
    let (anonymous, account) = (Gateway::shared().anonymous(), account("0").await);
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-03-26"}});
    let challenge = anonymous.post("/mcp/connect", hello.clone()).await;
    assert_eq!((challenge.status, challenge.get("id")), (401, None));
    let metadata = "/.well-known/oauth-protected-resource/mcp/connect";
    assert!(challenge.headers["www-authenticate"].to_str().unwrap().contains(metadata));
    assert_eq!(anonymous.get(metadata).await["resource"], format!("{}/mcp/connect", anonymous.url));

    let batch = json!([hello, {"jsonrpc": "2.0", "method": "notifications/initialized"}, {"jsonrpc": "2.0", "id": 2, "method": "ping"}]);
    for path in ["/mcp", "/mcp/connect"] {
        assert_has!(account.post(path, batch.clone()).await.ok(), [{"result": {"protocolVersion": "2025-03-26"}}, {"id": 2}]);
        let refused = Answer::of(account.request("POST", path).body("{")).await;
        assert_eq!((&refused["error"]["code"], refused.get("id")), (&json!(-32700), None));
    }
}

#[tokio::test]
async fn an_input_survives_strict_schemas_and_a_small_receipt_is_brief() {
    let (account, script) = (account("1").await, Script::new([Reply::json(r#"{"answer":42}"#)]));
    let listed = account.post("/mcp/connect", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})).await;
    let invoke = listed.list("/result/tools").iter().find(|tool| tool["name"] == "invoke_tool").unwrap();
    assert_eq!(invoke["inputSchema"]["properties"]["input"]["additionalProperties"], true);

    let strict = json!({"input_json": script.input().to_string(), "select": null, "session_id": null, "wait": 50});
    let order = merged(account.call("mock.flat", json!({})).await, strict);
    let answer = call(&account, "invoke_tool", order.clone()).await;
    assert!(answer.bytes.len() < 600, "{}", answer.text());
    let run = &answer["result"]["structuredContent"];
    assert_has!(run, {"status": "COMPLETED", "charge_usd": "0.01", "output": {"answer": 42}});
    assert_has!(content(&account, "get_run", json!({"run_id": run["run_id"]})).await, {"input": script.input()});
    assert_has!(content(&account, "list_runs", json!({"status": ["COMPLETED"]})).await, {"runs": [{"run_id": run["run_id"]}]});
    let quote = json!({"tool_id": "mock.flat", "input_json": order["input_json"]});
    assert_has!(content(&account, "quote", quote).await, {"maximum_usd": "0.01"});
    let missing = content(&account, "get_run", json!({"run_id": "run_0"})).await;
    assert!(missing["error"]["hints"][0]["message"].as_str().unwrap().starts_with("list_runs"));
}

#[tokio::test]
async fn each_credential_has_its_own_idempotency_keys_but_one_request_pays_once() {
    let (account, script) = (account("1").await, Script::new([Reply::ok()]));
    let [(ann, _), (bob, _), (cy, _)] =
        [account.agent(json!({})).await, account.agent(json!({})).await, account.agent(json!({})).await];
    let (first, second) = (ann.call("mock.flat", script.input()).await, bob.call("mock.seven", script.input()).await);
    for replayed in [false, true] {
        assert_has!(ann.invoke_as("search-1", &first).await.ok(), {"replayed": replayed, "tool_id": "mock.flat"});
        assert_has!(bob.invoke_as("search-1", &second).await.ok(), {"replayed": replayed, "idempotency_key": "search-1"});
    }
    cy.invoke_as("search-1", &second).await.refused(409, "IDEMPOTENCY_KEY_CONFLICT");
    assert_eq!(account.get("/v1/runs?idempotency_key=search-1").await.list("/runs").len(), 2);
    assert_eq!(account.wallet().await, ["0.92", "0"]);
}

#[tokio::test]
async fn an_app_that_connects_again_keeps_its_runs() {
    let account = account("1").await;
    let (app, browser) = (App::register().await, Browser::sign_in(&account).await);
    let (before, _) = app.connect(&browser, "/v1", json!({})).await;
    let order = before.call("mock.flat", Script::new([Reply::ok()]).input()).await;
    let run = before.invoke_as("k", &order).await.ok();
    app.post("/oauth/revoke", json!({"token": before.token})).await.ok();

    let (after, _) = app.connect(&browser, "/v1", json!({})).await;
    assert_has!(after.invoke_as("k", &order).await.ok(), {"run_id": run["run_id"], "replayed": true});
    assert_has!(after.get("/v1/runs").await, {"runs": [{"run_id": run["run_id"]}]});
    App::register().await.connect(&browser, "/v1", json!({})).await.0.reread(&run).await.refused(404, "RUN_NOT_FOUND");
}

#[tokio::test]
async fn find_puts_first_what_the_caller_can_run_and_only_near_ids_are_offered() {
    let account = account("0").await;
    let (agent, _) = account.agent(json!({"allowed_tools": ["mock.task_late"]})).await;
    let found = agent.post("/v1/find", json!({"query": "task", "limit": 2})).await;
    assert_has!(found["candidates"], [{"tool_id": "mock.task_late", "can_run": true}, {"can_run": false}]);
    let can_run = async |tool_id: &str| {
        account.post("/v1/find", json!({"query": tool_id})).await["candidates"][0]["can_run"].clone()
    };
    assert_eq!([can_run("keyless.flat").await, can_run("mock.granted").await], [false, false]);
    account.put("/v1/credentials/keyless", json!({"secret": "the-accounts-own"})).await.ok();
    account.admin("PUT", "/grants/mock", json!({})).await.ok();
    assert_eq!([can_run("keyless.flat").await, can_run("mock.granted").await], [true, true]);

    for (typed, near) in [("mock.sevn", json!(["mock.seven"])), ("mock.zebra", json!([])), ("weather.today", json!([]))]
    {
        assert_eq!(
            account.get(&format!("/v1/tools/{typed}")).await["error"]["hints"][0]["params"]["nearest_tool_ids"],
            near
        );
    }
}
