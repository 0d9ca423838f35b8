//! Writes a release's folder. `docs/testing.md` says when and how.

use std::{fs, path::Path};

use serde_json::{Map, Value, json};
use toolbooth_tests::{
    Account, Gateway, Reply, Script, Setup,
    catalog::{self, Sources},
    eventually, now,
    oauth::{App, Browser},
    process::root,
    provider,
    workshop::Workshop,
};

use super::{
    GATEWAY, PROVIDER,
    interfaces::{SOURCE_KINDS, help_pages, mcp_tools, source_schema},
    sources,
    state::{OWN_KEY, PICTURE, large_result},
    storage_text,
};

#[tokio::test]
#[ignore = "it writes tests/released/new"]
async fn record_release() {
    let folder = root().join("tests/released/new");
    fs::create_dir_all(&folder).unwrap();
    record_interfaces(&folder).await;
    record_state(&folder).await;
    super::record_features::record(&folder).await;
}

async fn record_interfaces(folder: &Path) {
    let write = |file: &str, value: Value| fs::write(folder.join(file), format!("{value}\n")).unwrap();
    let sources = varied_sources().await;
    write("sources.json", json!(sources.0));
    let gateway = sources::setup("record-sources", sources).start();
    let client = gateway.anonymous();
    write("versions.json", sources::versions(&client).await);
    write("openapi.json", client.get("/openapi.json").await.ok().clone());
    write("mcp-tools.json", mcp_tools(&client).await);
    write("help.json", json!(help_pages()));
    write("source-schemas.json", SOURCE_KINDS.map(|kind| (kind, source_schema(kind))).into_iter().collect());
}

/// The shipped tools, the tests' own and an import. The sandbox is left out, as its address changes.
async fn varied_sources() -> Sources {
    let workshop = Workshop::new("record-import");
    workshop.import(sources::imported_document("List roads"), &[]).await.ok();
    let mut all = Sources::read(&workshop.catalog);
    all.0.extend(Sources::read(&root().join("catalog-src")).0);
    all.0.retain(|path, _| !path.starts_with("sandbox/"));
    for (path, text) in catalog::standard().0 {
        all.0.insert(path, text.replace(&*provider::URL, "https://mock.example"));
    }
    all
}

async fn record_state(folder: &Path) {
    let gateway = Setup::new("record-state").start();
    let mut facts = json!({});
    let resting = gateway.account("2").await;
    use_keys_and_budgets(&resting, &mut facts).await;
    store_results(&resting, &mut facts).await;
    sign_in(&gateway, &resting, &mut facts).await;
    gateway.admin().put("/admin/v1/disabled/mock.get", json!({})).await.ok();
    resting.post("/v1/feedback", json!({"kind": "tool_request", "message": "Tide tables, please."})).await.ok();
    let has_every_run = async || {
        let margin = gateway.admin().get("/admin/v1/margin").await;
        (margin["total"]["takings"]["runs"] == 10).then_some(())
    };
    eventually("health to hear of the runs", 60, has_every_run).await;
    leave_runs_open(&gateway.account("1").await, &mut facts).await;
    facts["readings"] = readings(&gateway, &resting).await.into();
    write_state(&gateway, facts, folder, "");
}

/// Kills the gateway, and writes its storage and the facts to files whose names start with `prefix`.
pub fn write_state(gateway: &Gateway, mut facts: Value, folder: &Path, prefix: &str) {
    gateway.process.lock().unwrap().kill();
    facts["recorded_at"] = json!(now());
    let write = |file: &str, text: String| {
        let text = text.replace(&*provider::URL, PROVIDER).replace(&gateway.url, GATEWAY);
        fs::write(folder.join(format!("{prefix}{file}")), text).unwrap();
    };
    write("facts.json", format!("{facts}\n"));
    write("storage.txt", storage_text("dump", &gateway.setup.folder, ""));
}

async fn use_keys_and_budgets(account: &Account, facts: &mut Value) {
    let input = Script::new([Reply::ok()]).input();
    account.put("/v1/budgets/account", json!({"month_usd": "5"})).await.ok();
    account.put("/v1/budgets/sessions/job", json!({"total_usd": "1"})).await.ok();
    account.admin("PUT", "/grants/mock.granted", json!({})).await.ok();
    account.admin("PATCH", "", json!({"loss_allowance_usd": "3"})).await.ok();
    account.put("/v1/credentials/keyless", json!({"secret": OWN_KEY})).await.ok();
    account.invoke("keyless.flat", input.clone()).await.ok();

    let (agent, _) = account.agent(json!({"budget": {"total_usd": "0.4"}, "allowed_tools": ["mock.seven"]})).await;
    let mut call = agent.call("mock.seven", input).await;
    call["session_id"] = "job".into();
    for key in ["first", "second", "third", "fourth", "fifth"] {
        agent.invoke_as(key, &call).await.ok();
    }
    agent.invoke_as("sixth", &call).await.refused(409, "BUDGET_EXCEEDED");
    let (revoked, revoked_id) = account.agent(json!({})).await;
    account.delete(&format!("/v1/keys/{revoked_id}")).await.ok();

    facts["resting_id"] = json!(account.id);
    facts["resting_key"] = json!(account.token);
    facts["agent_key"] = json!(agent.token);
    facts["revoked_key"] = json!(revoked.token);
    facts["first_call"] = call;
}

async fn store_results(account: &Account, facts: &mut Value) {
    let run = async |reply: Reply| account.invoke("mock.flat", Script::new([reply]).input()).await.ok();
    let picture = run(Reply::bytes("image/png", PICTURE)).await;
    let refund = json!({"amount_usd": "0.004", "reference": "blurred"});
    account.admin("POST", &format!("/runs/{}/refunds", picture.str("/run_id")), refund).await.ok();
    run(Reply::json(r#"{"error":"down"}"#).status(502)).await;
    facts["picture_run"] = picture["run_id"].clone();
    facts["large_run"] = run(Reply::json(large_result())).await["run_id"].clone();
}

async fn sign_in(gateway: &Gateway, account: &Account, facts: &mut Value) {
    let value = |browser: &Browser| json!(browser.cookie.split_once('=').unwrap().1);
    let browser = Browser::sign_in(account).await;
    let app = App::register_at(gateway).await;
    let (connected, refresh) = app.connect(&browser, "", json!({"budget": {"day_usd": "1"}})).await;
    connected.invoke("mock.flat", Script::new([Reply::ok()]).input()).await.ok();

    facts["account_cookie"] = value(&browser);
    facts["operator_cookie"] = value(&Browser::sign_in(&gateway.admin()).await);
    facts["client_id"] = json!(app.id);
    facts["access_token"] = json!(connected.token);
    facts["refresh"] = refresh;
}

async fn leave_runs_open(account: &Account, facts: &mut Value) {
    let task = Script::task(&[r#"{"status":"running"}"#]);
    account.invoke("mock.task", task.input()).await;
    task.until_seen("poll", 2).await;
    let unanswered = Script::new([Reply::ok().held()]);
    account.start("mock.slow", unanswered.input()).await;
    unanswered.until_seen("", 1).await;
    assert_eq!(account.wallet().await, ["1", "0.11"]);

    facts["busy_id"] = json!(account.id);
    facts["busy_key"] = json!(account.token);
    facts["task"] = json!(task.tag);
}

/// What every route that reads the resting account answers, by path.
async fn readings(gateway: &Gateway, account: &Account) -> Map<String, Value> {
    let mut readings = Map::new();
    let usage = "usage?group_by=day,tool,key,session";
    for route in ["whoami", "wallet", "ledger", "runs", "keys", "apps", "budgets", "credentials", usage] {
        let path = format!("/v1/{route}");
        readings.insert(path.clone(), account.get(&path).await.ok().clone());
    }
    let own = format!("accounts/{}", account.id);
    for route in ["accounts", "disabled", "feedback", &own, &format!("{own}/audit")] {
        let path = format!("/admin/v1/{route}");
        readings.insert(path.clone(), gateway.admin().get(&path).await.ok().clone());
    }
    readings
}
