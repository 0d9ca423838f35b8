//! Records what format version 2 added to storage, and an export of it.

use std::{collections::BTreeMap, fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value, json};
use toolbooth_tests::{
    Account, Answer, Gateway, Reply, Script,
    catalog::merged,
    eventually,
    identity::WithSignIn,
    now,
    oauth::{App, Browser},
    process::{scratch, text},
    seller::{collected, offer},
    stripe::Stripe,
};
use toolbooth_wire::DAY_MS;

use super::{
    features::{FILE, OWN_SECRETS, PREFIX, setup},
    record::write_state,
};
use crate::{archive::segments, hosts};

/// Long enough for results to expire, which lets their runs be archived.
const EARLIER_MS: i64 = 8 * DAY_MS;

pub async fn record(folder: &Path) {
    let stripe = Stripe::start();
    let setup = stripe.set_up(setup("record-features")).clock_at(now().minus(EARLIER_MS));
    let site = WithSignIn::start(setup);
    let gateway = &site.gateway;
    let mut facts = json!({});
    let account = gateway.account("5").await;
    fill_the_archive(gateway, &account, &mut facts).await;
    use_batches_and_approvals(&account, &mut facts).await;
    use_files_and_credentials(&account, &mut facts).await;
    pay_a_seller(&account, &mut facts).await;
    add_people(&site, &account, &mut facts).await;
    fall_into_debt(gateway, &stripe, &mut facts).await;
    facts["rich_id"] = json!(account.id);
    facts["rich_key"] = json!(account.token);
    facts["readings"] = readings(&account, &facts).await.into();

    let export = scratch("record-export");
    gateway.operate(&["export", text(&export)]).await.ok();
    facts["export"] = json!(files_under(&export, &export));
    leave_work_open(&gateway.account("1").await, &mut facts).await;
    write_state(gateway, facts, folder, PREFIX);
}

async fn fill_the_archive(gateway: &Gateway, account: &Account, facts: &mut Value) {
    let call = account.call("mock.flat", Script::new([Reply::ok()]).input()).await;
    facts["archived_run"] = account.invoke_as("archived", &call).await.ok()["run_id"].clone();
    let batch = account.post("/v1/batches", json!({"calls": vec![&call; 8], "max_total_usd": "1"})).await.ok();
    facts["archived_batch"] = batch["batch_id"].clone();
    facts["archived_call"] = call;
    gateway.move_clock(EARLIER_MS).await;
    account.wallet().await;
    eventually("runs and entries to be archived", 60, async || (segments(gateway).await >= 2).then_some(())).await;
}

async fn use_batches_and_approvals(account: &Account, facts: &mut Value) {
    let input = Script::new([Reply::ok()]).input();
    let call = account.call("mock.seven", input.clone()).await;
    let batch = json!({"calls": vec![&call; 3], "max_total_usd": "0.15"});
    let sent = account.request("POST", "/v1/batches").header("idempotency-key", "batch").json(&batch);
    facts["batch_id"] = Answer::of(sent).await.ok()["batch_id"].clone();
    facts["batch"] = batch;

    let (asker, _) = account.agent(json!({"approval": {"writes": true}})).await;
    for decision in ["approve", "deny", "pending"] {
        let call = asker.call("mock.write", merged(input.clone(), json!({"data": decision}))).await;
        let blocked = asker.invoke_as(decision, &call).await.refused(409, "APPROVAL_REQUIRED");
        if decision != "pending" {
            let path = format!("/v1/approvals/{}", blocked.str("/error/details/approval_id"));
            account.post(&path, json!({"decision": decision})).await.ok();
        }
        facts[format!("{decision}_call")] = call;
    }
    asker.put("/v1/budgets/sessions/capped", json!({"total_usd": "0.1"})).await.ok();
    asker.invoke_as("capped", &merged(call, json!({"session_id": "capped"}))).await.ok();
    facts["asker_key"] = json!(asker.token);
}

async fn use_files_and_credentials(account: &Account, facts: &mut Value) {
    let file = Answer::of(account.request("POST", "/v1/files?name=talk.mp3").body(FILE)).await.ok();
    facts["file_id"] = file["file_id"].clone();
    facts["upload_url"] = account.post("/v1/upload-links", json!({})).await.ok()["upload_url"].clone();
    let [first, second] = OWN_SECRETS;
    account.put("/v1/credentials/parts", json!({"secret": first, "secrets": {"PARTS_APP": second}})).await.ok();
}

async fn pay_a_seller(account: &Account, facts: &mut Value) {
    let delivers = Script::selling(offer(json!({})), [collected(Reply::ok())]);
    let paid = account.invoke("seller.flat", delivers.input()).await.ok();
    facts["paid_run"] = paid["run_id"].clone();
    facts["result_link"] = paid["result"]["link"].clone();
    let fails = Script::selling(offer(json!({})), [Reply::json("{}").status(500)]);
    facts["unpaid_run"] = account.invoke("seller.flat", fails.input()).await.ok()["run_id"].clone();
}

async fn add_people(site: &WithSignIn, account: &Account, facts: &mut Value) {
    let invitation = json!({"email": "member@elsewhere.test", "budget": {"day_usd": "0.1"}});
    account.admin("POST", "/members", invitation).await.ok();
    account.post("/v1/members", json!({"email": "invited@elsewhere.test"})).await.ok();
    let member = site.sign_in("member@elsewhere.test").await;
    let key = member.send("POST", "/v1/keys", json!({"name": "agent", "scopes": ["invoke"]})).await.ok();
    let agent = account.with_token(key.str("/key"));
    agent.invoke("mock.seven", Script::new([Reply::ok()]).input()).await.ok();
    facts["member_key"] = json!(agent.token);
    facts["member_cookies"] = json!(member.cookie);

    // The same app is connected twice, and spends through each connection.
    let (app, browser) = (App::register_at(&site.gateway).await, Browser::sign_in(account).await);
    for name in ["earlier_app_token", "later_app_token"] {
        let (connected, _) = app.connect(&browser, "/v1", json!({"budget": {"total_usd": "0.2"}})).await;
        connected.invoke("mock.seven", Script::new([Reply::ok()]).input()).await.ok();
        facts[name] = json!(connected.token);
    }
    facts["client_id"] = json!(app.id);

    let founder = site.sign_in("founder@example.com").await;
    let key = founder.send("POST", "/v1/keys", json!({"name": "owner", "scopes": ["invoke", "read", "manage"]})).await;
    let owner = account.with_token(key.str("/key"));
    facts["founder_id"] = owner.get("/v1/whoami").await.ok()["account_id"].clone();
    facts["founder_key"] = json!(owner.token);
    owner.invoke("mock.reported", Script::new([Reply::ok()]).input()).await.ok();
}

async fn fall_into_debt(gateway: &Gateway, stripe: &Stripe, facts: &mut Value) {
    let account = gateway.account("0").await;
    let top_up = async |amount: &str| account.post("/v1/top-ups", json!({"amount_usd": amount})).await.ok();
    let session = stripe.pay(&top_up("1").await).await;
    stripe.send(&account, "checkout.session.completed", &session).await;
    account.invoke("mock.seven", Script::new([Reply::ok()]).input()).await.ok();
    let dispute = json!({
        "id": "dp_1", "object": "dispute", "payment_intent": session["payment_intent"],
        "amount": 100, "status": "needs_response",
    });
    stripe.send(&account, "charge.dispute.created", &dispute).await;
    let correction = json!({"amount_usd": "-0.01", "reason": "A correction", "reference": "correction"});
    account.admin("POST", "/adjustments", correction).await.ok();
    facts["unpaid_session"] = stripe.session(&top_up("2").await, json!({})).await;
    facts["dispute"] = dispute;
    facts["debtor_id"] = json!(account.id);
    facts["debtor_key"] = json!(account.token);
    facts["debtor_readings"] = read_all(&account, ["wallet", "ledger", "top-ups"].map(String::from)).await.into();
}

/// A batch with calls still to begin, and a call with no key whose end nobody has been told.
async fn leave_work_open(account: &Account, facts: &mut Value) {
    let slow = Script::new([Reply::ok().held()]);
    let keyless = account.call("mock.flat", slow.input()).await;
    facts["keyless_run"] = hosts::content(account, "invoke_tool", keyless.clone()).await["run_id"].clone();
    slow.release();
    eventually("the run to end", 60, async || (account.wallet().await[1] == "0").then_some(())).await;
    facts["keyless_call"] = keyless;

    let script = Script::new([Reply::ok().held()]);
    let calls = vec![account.call("mock.one_at_a_time", script.input()).await; 3];
    let batch = json!({"calls": calls, "max_total_usd": "1"});
    facts["open_batch"] = account.start_batch(&batch).await["batch_id"].clone();
    script.until_seen("", 1).await;
    facts["batch_script"] = json!(script.tag);
    facts["busy_id"] = json!(account.id);
    facts["busy_key"] = json!(account.token);
}

async fn readings(account: &Account, facts: &Value) -> Map<String, Value> {
    let lists =
        ["wallet", "ledger", "runs", "keys", "members", "approvals", "credentials", "files", "changes", "batches"];
    let batches = ["batch_id", "archived_batch"].map(|name| format!("batches/{}", facts[name].as_str().unwrap()));
    let reports = ["usage?group_by=tool,person,app".to_owned(), format!("statements/{}", now().month())];
    read_all(account, lists.map(String::from).into_iter().chain(batches).chain(reports)).await
}

/// With the account's audit, by path.
async fn read_all(account: &Account, routes: impl IntoIterator<Item = String>) -> Map<String, Value> {
    let mut readings = Map::new();
    for path in routes.into_iter().map(|route| format!("/v1/{route}")) {
        readings.insert(path.clone(), account.get(&path).await.ok().clone());
    }
    let audit = account.admin("GET", "/audit", Value::Null).await.ok().clone();
    readings.insert(format!("/admin/v1/accounts/{}/audit", account.id), audit);
    readings
}

/// By their paths from `root`. Blobs are in base64, and the rest is text, in which addresses can be replaced.
fn files_under(root: &Path, folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = text(path.strip_prefix(root).unwrap()).to_owned();
        if path.is_dir() {
            files.extend(files_under(root, &path));
        } else if name.ends_with(".json") {
            files.insert(name, fs::read_to_string(&path).unwrap());
        } else {
            files.insert(name, BASE64_STANDARD.encode(fs::read(&path).unwrap()));
        }
    }
    files
}
