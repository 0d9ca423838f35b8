//! What an owner sets, and reads back.

use futures::future::join_all;
use serde_json::json;
use toolbooth_tests::{Answer, Reply, Script, Setup, assert_has, catalog::merged, gateway::account, now, unique};
use toolbooth_wire::{DAY_MS, routes::ROUTES};

#[tokio::test]
async fn a_twenty_dollar_key_runs_exactly_285_of_500_calls_and_cannot_raise_its_limit() {
    let (account, script) = (account("100").await, Script::new([Reply::ok().after_ms(50)]));
    let (agent, key_id) = account.agent(json!({"scopes": ["invoke", "read"], "budget": {"total_usd": "20"}})).await;
    let call = agent.call("mock.seven", script.input()).await;
    let answers = join_all((0..500).map(async |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let (key, call) = (unique(), merged(call.clone(), json!({"session_id": random.u8(..).to_string()})));
        let mut tries = join_all((0..random.u8(1..3)).map(|_| agent.invoke_as(&key, &call))).await;
        // A try that was blocked does not stop a later one under the same key from running.
        tries.sort_by_key(|answer| answer.status);
        tries.swap_remove(0)
    }))
    .await;
    let (ran, blocked): (Vec<_>, Vec<_>) = answers.into_iter().partition(|run| run["status"] != "BLOCKED");
    assert!(join_all(ran.iter().map(|run| agent.ended(run))).await.iter().all(|run| run["status"] == "COMPLETED"));
    assert_eq!((ran.len(), script.seen().len()), (285, 285));
    let why = json!({"required_usd": "0.07", "remaining_usd": "0.05", "budget": {"scope": "key", "period": "total", "limit_usd": "20"}});
    blocked.into_iter().for_each(|run| assert_has!(run.refused(409, "BUDGET_EXCEEDED")["hints"][0]["params"], why));

    let run_id = ran[0].str("/run_id");
    let bodies =
        [json!({"total_usd": "99"}), json!({"name": "k", "scopes": ["invoke"]}), json!({"reference": "r"}), json!({})];
    for route in ROUTES.iter().filter(|route| route.method != "GET") {
        let path =
            route.path.replace("{key_id}", &key_id).replace("{account_id}", &account.id).replace("{run_id}", run_id);
        for body in &bodies {
            let answer = agent.send(route.method, &path, body.clone()).await;
            assert!(
                answer.status >= 400
                    || ["/v1/runs/", "/v1/files", "/v1/upload-links"].iter().any(|free| path.starts_with(free))
                    || answer["standings"][0]["set_by_caller"] == true,
                "{} {path}: {}",
                route.method,
                answer.text()
            );
        }
    }
    assert_has!(agent.get("/v1/whoami").await["budgets"], [{"limit_usd": "20", "spent_usd": "19.95", "held_usd": "0", "remaining_usd": "0.05"}]);
    assert_has!(agent.invoke_as(&unique(), &call).await, {"error": {"code": "BUDGET_EXCEEDED", "retryable": false}});
    assert_eq!(account.wallet().await, ["80.05", "0"]);
    account.assert_audit_passes().await;
}

#[tokio::test]
async fn each_kind_of_budget_binds_until_it_is_removed() {
    let script = Script::new([Reply::ok()]);
    let cases = [
        ("account", "day_usd", "BUDGET_EXCEEDED"),
        ("account", "month_usd", "BUDGET_EXCEEDED"),
        ("account", "per_call_usd", "MAX_COST_EXCEEDED"),
        ("keys/KEY", "day_usd", "BUDGET_EXCEEDED"),
        ("keys/KEY", "per_session_usd", "BUDGET_EXCEEDED"),
        ("sessions/s%2F1", "total_usd", "BUDGET_EXCEEDED"),
    ];
    for (owner, cap, code) in cases {
        let account = account("1").await;
        let (agent, key_id) = account.agent(json!({})).await;
        let (path, limit) = (format!("/v1/budgets/{}", owner.replace("KEY", &key_id)), json!({cap: "0.069"}));
        let call = merged(agent.call("mock.seven", script.input()).await, json!({"session_id": "s/1"}));
        account.put(&path, limit.clone()).await.ok();
        assert_has!(account.get("/v1/budgets").await["budgets"], [{"budget": limit}]);
        let blocked = agent.invoke_as("k", &call).await.refused(409, code);
        assert_eq!(blocked["hints"][0]["params"]["resets_at"].is_string(), ["day_usd", "month_usd"].contains(&cap));
        account.delete(&path).await.ok();
        agent.invoke_as("k", &call).await.ok();
    }
}

#[tokio::test]
async fn a_budget_that_only_holds_have_used_up_is_worth_a_retry() {
    let (account, script) = (account("1").await, Script::new([Reply::json(r#"{"cost":0.01}"#).held()]));
    let (agent, _) = account.agent(json!({"budget": {"day_usd": "0.15"}})).await;
    let first = agent.start("mock.reported", script.input()).await;
    assert_has!(agent.start("mock.reported", script.input()).await["error"], {"code": "BUDGET_EXCEEDED", "retryable": true});
    script.release();
    agent.ended(&first).await;
    agent.invoke("mock.reported", script.input()).await.ok();
}

#[tokio::test]
async fn a_key_is_limited_to_its_tools_and_its_sessions() {
    let (account, script) = (account("1").await, Script::new([Reply::ok()]));
    let (agent, key_id) = account.agent(json!({"allowed_tools": ["mock.flat"]})).await;
    agent.invoke("mock.flat", script.input()).await.ok();
    agent.invoke("mock.free", script.input()).await.refused(403, "FORBIDDEN");
    account.put(&format!("/v1/keys/{key_id}/allow-list"), json!({"allowed_providers": ["mock"]})).await.ok();
    agent.invoke("mock.free", script.input()).await.ok();
    account.delete(&format!("/v1/keys/{key_id}")).await.ok();
    agent.invoke("mock.free", script.input()).await.refused(401, "UNAUTHORIZED");
    assert_has!(account.get("/v1/keys").await["keys"], [{"key_id": key_id}, {"name": "owner"}]);
    assert!(!account.get("/v1/keys").await.text().contains("tb1_"));

    let (by_session, _) = account.agent(json!({"budget": {"per_session_usd": 1}})).await;
    by_session.invoke("mock.flat", script.input()).await.refused(400, "INVALID_REQUEST");
    let capped_owner = json!({"name": "k", "scopes": ["manage"], "budget": {"day_usd": 1}});
    account.post("/v1/keys", capped_owner).await.refused(400, "INVALID_REQUEST");
}

#[tokio::test]
async fn a_key_ends_at_its_expiry() {
    let gateway = Setup::new("key-expiry").probed().start();
    let account = gateway.account("1").await;
    let (agent, _) = account.agent(json!({"expires_at": now().plus(DAY_MS)})).await;
    agent.get("/v1/whoami").await.ok();
    gateway.move_clock(DAY_MS).await;
    agent.get("/v1/whoami").await.refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn usage_is_grouped_and_its_csv_holds_no_formula() {
    let (account, script) = (account("1").await, Script::new([Reply::ok()]));
    for (tool_id, session_id) in [("mock.flat", "=SUM(A1)"), ("mock.flat", "=SUM(A1)"), ("mock.seven", "a,\"b\";@c")] {
        account
            .invoke_as(
                &unique(),
                &merged(account.call(tool_id, script.input()).await, json!({"session_id": session_id})),
            )
            .await
            .ok();
    }
    assert_has!(account.get("/v1/usage?group_by=tool,key").await, {
        "rows": [
            {"tool_id": "mock.flat", "key_id": account.key_id, "day": null, "runs": 2, "net_usd": "0.02"},
            {"tool_id": "mock.seven", "runs": 1, "net_usd": "0.07"},
        ],
        "total": {"runs": 3, "completed": 3, "charged_usd": "0.09"},
    });
    assert!(account.get("/v1/usage").await["rows"][0]["day"].is_string());
    assert_has!(account.get("/v1/usage?from=2020-01-01&to=2020-12-31").await, {"rows": []});
    let csv = Answer::of(account.request("GET", "/v1/usage?group_by=session&format=csv")).await.ok().text();
    assert_eq!(
        csv.lines().skip(1).collect::<Vec<_>>(),
        [",,,'=SUM(A1),2,2,0.02,0,0.02,0", r#",,,"a,""b"";'@c",1,1,0.07,0,0.07,0"#]
    );
}

#[tokio::test]
async fn an_accounts_own_provider_key_runs_instead_and_is_never_shown_or_stored_in_the_clear() {
    let (account, secret) = (account("0").await, format!("own-{}", unique()));
    let script = Script::new([Reply::json(json!({"echo": secret})), Reply::ok().status(401)]);
    let (agent, _) = account.agent(json!({"budget": {"total_usd": "0.025"}})).await;
    let stored = account.put("/v1/credentials/keyless", json!({"secret": secret})).await.ok();
    assert!(!stored.text().contains(&secret) && stored.each("/credentials", "provider") == ["keyless"]);

    assert_has!(agent.invoke("keyless.flat", script.input()).await, {
        "output": {"echo": "[REDACTED]"},
        "billing": {"credential": "account", "reason": "zero_base", "reserved_usd": "0", "customer_charge_usd": "0"},
    });
    assert_eq!(script.seen()[0].headers["authorization"], format!("Bearer {secret}"));
    assert_has!(agent.get("/v1/whoami").await["budgets"], [{"spent_usd": "0.01"}]);
    assert_has!(agent.invoke("keyless.flat", script.input()).await["error"], {"origin": "client"});
    let state = &toolbooth_tests::Gateway::shared().setup.folder;
    assert!(std::process::Command::new("grep").args(["-rl", &secret]).arg(state).output().unwrap().stdout.is_empty());

    account.delete("/v1/credentials/keyless").await.ok();
    agent.invoke("keyless.flat", script.input()).await.refused(409, "TOOL_NOT_EXECUTABLE");
}

#[tokio::test]
async fn an_agent_caps_its_own_session_and_only_lowers_it() {
    const JOB: &str = "/v1/budgets/sessions/job";
    let (account, script) = (account("1").await, Script::new([Reply::ok()]));
    let ((agent, _), (other, _)) = (account.agent(json!({})).await, account.agent(json!({})).await);
    let mut call = account.call("mock.flat", script.input()).await;
    call["session_id"] = "job".into();
    let completed = async |client: &toolbooth_tests::Client| {
        let runs = futures::future::join_all((0..8).map(|_| client.post("/v1/invoke", call.clone()))).await;
        runs.iter().filter(|run| run["status"] == "COMPLETED").count()
    };

    agent.put(JOB, json!({"total_usd": "0.05"})).await.ok();
    assert_has!(agent.put(JOB, json!({"total_usd": "0.03"})).await.ok(), {"standings": [{"remaining_usd": "0.03", "set_by_caller": true}]});
    agent.put(JOB, json!({"total_usd": "0.04"})).await.refused(403, "FORBIDDEN");
    agent.put(JOB, json!({})).await.refused(403, "FORBIDDEN");
    agent.delete(JOB).await.refused(403, "FORBIDDEN");
    agent.put(JOB, json!({"total_usd": "0.03", "per_call_usd": "1"})).await.refused(400, "INVALID_REQUEST");
    let (reader, _) = account.agent(json!({"scopes": ["read"]})).await;
    reader.put(JOB, json!({"total_usd": "0"})).await.refused(403, "FORBIDDEN");

    // Another key's total on the same name is its own, and the owner's binds both.
    other.put(JOB, json!({"total_usd": "9"})).await.ok();
    account.put(JOB, json!({"total_usd": "0.08"})).await.ok();
    assert_eq!([completed(&agent).await, completed(&other).await], [3, 5]);

    account.delete(JOB).await.ok();
    assert_eq!(completed(&agent).await, 8);
}

#[tokio::test]
async fn over_mcp_even_the_owners_key_cannot_raise_a_sessions_cap() {
    let account = account("1").await;
    let cap = async |usd| {
        crate::hosts::content(&account, "cap_session", json!({"session_id": "a/b", "total_usd": usd})).await
    };
    assert_has!(cap("0.2").await, {"id": "a/b", "standings": [{"limit_usd": "0.2"}]});
    assert_has!(cap("0.3").await, {"error": {"code": "FORBIDDEN"}});
    assert_has!(account.get("/v1/whoami?session_id=a/b").await, {"budgets": [{"limit_usd": "0.2", "set_by_caller": true}]});
}

#[tokio::test]
async fn an_own_key_that_is_refused_costs_nothing_and_the_operators_never_stands_in() {
    let (account, script) = (account("1").await, Script::new([Reply::ok().status(401), Reply::ok()]));
    account.put("/v1/credentials/mock", json!({"secret": "the-accounts-own"})).await.ok();
    assert_has!(account.invoke("mock.flat", script.input()).await, {
        "status": "FAILED",
        "error": {"code": "PROVIDER_CREDENTIAL_REFUSED", "origin": "client"},
        "billing": {"credential": "account", "customer_charge_usd": "0"},
    });
    account.invoke("mock.flat", script.input()).await.ok();
    let sent: Vec<_> = script.seen().iter().map(|seen| seen.headers["authorization"].clone()).collect();
    assert_eq!(sent, ["Bearer the-accounts-own"; 2]);
    assert_has!(account.get("/v1/usage").await["total"], {"net_usd": "0", "own_key_usd": "0.01"});
}

#[tokio::test]
async fn a_patch_changes_only_the_caps_that_it_names() {
    let account = account("1").await;
    let (agent, key_id) = account.agent(json!({"budget": {"day_usd": "1", "total_usd": "9"}})).await;
    let path = format!("/v1/budgets/keys/{key_id}");
    let changed = account.send("PATCH", &path, json!({"day_usd": null, "per_call_usd": 0.25})).await.ok();
    assert_eq!(changed["budget"], json!({"total_usd": "9", "per_call_usd": "0.25"}));
    agent.send("PATCH", &path, json!({"total_usd": null})).await.refused(403, "FORBIDDEN");

    // Lifting the owner's cap on a session leaves the agent's own.
    const JOB: &str = "/v1/budgets/sessions/job";
    agent.put(JOB, json!({"total_usd": "0.5"})).await.ok();
    agent.send("PATCH", JOB, json!({"total_usd": "2"})).await.refused(403, "FORBIDDEN");
    account.send("PATCH", JOB, json!({"total_usd": null})).await.ok();
    agent.put(JOB, json!({"total_usd": "2"})).await.refused(403, "FORBIDDEN");
}
