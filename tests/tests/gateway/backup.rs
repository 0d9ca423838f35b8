//! Exports, and restores into another gateway.

use std::{fs, path::Path};

use futures::future::join;
use serde_json::{Value, json};
use toolbooth_tests::{
    Account, Client, Gateway, Reply, Script, Setup, assert_has, eventually,
    process::{scratch, text},
};
use toolbooth_wire::HOUR_MS;

use crate::archive::{all, segments};

async fn audit(account: &Account) -> Value {
    account.admin("GET", "/audit", Value::Null).await.ok().clone()
}

/// Each makes a row of about 16 KB.
async fn bulky_runs(account: &Account, count: usize) {
    let call = account.call("mock.flat", Script::new([Reply::json(json!("x".repeat(15_000)))]).input()).await;
    account.post("/v1/batches", json!({"calls": vec![call; count], "max_total_usd": "5"})).await.ok();
}

/// So that the counts are the same on a package.
async fn add_devs_own_account(gateway: &Gateway) {
    if gateway.setup.is_on_package() {
        gateway.account("10").await;
    }
}

pub async fn part(account: &Account, cursor: &Value) -> toolbooth_tests::Answer {
    let query = toolbooth_tests::oauth::form(&json!({"cursor": cursor}));
    account.admin("GET", &format!("/export?{query}"), Value::Null).await
}

fn part_file(folder: &Path, account: &Account, number: usize) -> std::path::PathBuf {
    folder.join(&account.id).join(format!("part-{number:06}.json"))
}

#[tokio::test]
async fn every_account_comes_back_whole_with_its_keys_budgets_results_and_archive() {
    let old = Setup::new("export-from").env("TOOLBOOTH_RECEIPTS_KEPT", "5").probed().start();
    add_devs_own_account(&old).await;
    let (account, script) = (old.account("10").await, Script::new([Reply::ok()]));
    let (agent, _) = account.agent(json!({"budget": {"total_usd": "0.1"}})).await;
    let call = agent.call("mock.seven", script.input()).await;
    let archived = agent.invoke_as("once", &call).await.ok();
    bulky_runs(&account, 12).await;
    old.move_clock(8 * 24 * HOUR_MS).await;
    bulky_runs(&account, 80).await;
    let picture =
        account.invoke("mock.flat", Script::new([Reply::bytes("image/png", vec![7u8; 300_000])]).input()).await.ok();
    account.put("/v1/credentials/keyless", json!({"secret": "the-accounts-own"})).await.ok();
    account.post("/v1/members", json!({"email": "member@example.com"})).await.ok();
    old.admin().put("/admin/v1/disabled/mock.get", json!({})).await.ok();
    eventually("the archive", 60, async || (segments(&old).await >= 10).then_some(())).await;

    let folder = scratch("export");
    assert!(old.operate(&["export", text(&folder)]).await.ok().out.contains("Exported 2 of 2"));
    fs::remove_file(folder.join("disabled.json")).unwrap();
    old.operate(&["export", text(&folder)]).await.ok();
    old.account("0").await;
    assert_eq!(old.operate(&["export", text(&folder)]).await.code, Some(7));
    let refused = old.operate(&["restore", text(&folder), &account.id]).await;
    assert!(refused.code == Some(7) && refused.out.contains("never overwrites"), "{refused:?}");

    let new = Setup::new("restore-into").clock_at(toolbooth_tests::now().plus(8 * 24 * HOUR_MS)).start();
    new.operate(&["restore", text(&folder)]).await.ok();
    let (restored, agent) = (new.rejoin(&account), Client::new(&new.url, &agent.token));
    assert_eq!(audit(&restored).await, audit(&account).await);
    for (path, list) in [("/v1/runs?", "/runs"), ("/v1/ledger?", "/entries"), ("/v1/keys?", "/keys")] {
        assert_eq!(all(&restored, path, list).await, all(&account, path, list).await);
    }
    assert_eq!(restored.get(picture.str("/result/url")).await.ok().bytes, [7; 300_000]);
    assert_has!(agent.invoke_as("once", &call).await.ok(), {"replayed": true, "run_id": archived["run_id"]});
    agent.invoke_as("twice", &call).await.refused(409, "BUDGET_EXCEEDED");
    assert_has!(restored.invoke("keyless.flat", script.input()).await.ok(), {"billing": {"credential": "account"}});
    restored.invoke("mock.get", script.input()).await.refused(409, "TOOL_NOT_EXECUTABLE");
    assert_eq!(
        new.admin().get("/admin/v1/accounts?query=member@").await.each("/accounts", "account_id"),
        [&account.id]
    );

    let balance = restored.wallet().await;
    assert_eq!(new.operate(&["restore", text(&folder)]).await.code, Some(7));
    assert_eq!(restored.wallet().await, balance);
}

#[tokio::test]
async fn an_export_that_is_stopped_goes_on_and_ends_as_the_account_then_stands() {
    let old = Setup::new("export-busy").probed().start();
    let (account, folder) = (old.account("10").await, scratch("export-resumed"));
    bulky_runs(&account, 100).await;
    let first = part(&account, &Value::Null).await.ok();
    fs::create_dir_all(folder.join(&account.id)).unwrap();
    fs::write(part_file(&folder, &account, 0), &first.bytes).unwrap();

    let oldest = all(&account, "/v1/runs?", "/runs").await.pop().unwrap();
    let refunds = format!("/runs/{}/refunds", oldest["run_id"].as_str().unwrap());
    account.admin("POST", &refunds, json!({"reference": "r"})).await.ok();
    let (agent, _) = account.agent(json!({})).await;
    account.put("/v1/budgets/sessions/s", json!({"total_usd": "1"})).await.ok();
    account.delete("/v1/budgets/sessions/s").await.ok();
    let arguments = ["export", text(&folder), &account.id];
    join(old.operate(&arguments), bulky_runs(&account, 60)).await.0.ok();
    assert_eq!(fs::read(part_file(&folder, &account, 0)).unwrap(), first.bytes);
    assert_has!(part(&account, &first["next_cursor"]).await.refused(400, "INVALID_REQUEST"), {"error": {"details": {"has_lapsed": true}}});

    let new = Gateway::shared();
    let second = part_file(&folder, &account, 1);
    let whole = fs::read_to_string(&second).unwrap();
    fs::write(&second, &whole[..1_000]).unwrap();
    assert!(new.operate(&["restore", text(&folder)]).await.out.contains("is not whole JSON"));
    new.rejoin(&account).get("/v1/wallet").await.refused(401, "UNAUTHORIZED");
    fs::write(&second, format!("\u{feff}{whole}\r\n")).unwrap();
    new.operate(&["restore", text(&folder)]).await.ok();
    Client::new(&new.url, &agent.token).get("/v1/whoami").await.ok();
    assert_has!(audit(&new.rejoin(&account)).await, {"ok": true, "refunds_usd": "0.01"});
}

#[tokio::test]
async fn a_restore_stays_closed_if_its_books_are_wrong_or_its_keys_would_not_work() {
    let old = Setup::new("export-other-secret").env("TOOLBOOTH_SECRET_KEY", &"s".repeat(32)).start();
    let (account, folder, new) = (old.account("3").await, scratch("export-tampered"), Gateway::shared());
    old.operate(&["export", text(&folder), &account.id]).await.ok();
    assert!(new.operate(&["restore", text(&folder)]).await.out.contains("TOOLBOOTH_SECRET_KEY"));

    let file = part_file(&folder, &account, 0);
    fs::write(&file, fs::read_to_string(&file).unwrap().replace(r#"\"balance\":\"3\""#, r#"\"balance\":\"30\""#))
        .unwrap();
    let failed = new.operate(&["restore", text(&folder), "--new-secret"]).await;
    assert!(failed.code == Some(1) && failed.out.contains("failed its audit"), "{failed:?}");
    new.rejoin(&account).admin("GET", "", Value::Null).await.refused(404, "ACCOUNT_NOT_FOUND");
}

#[tokio::test]
async fn results_full_of_nuls_export_and_restore_within_memory_even_from_one_huge_part() {
    let old = Setup::new("export-awkward").strict().start();
    let (account, folder) = (old.account("10").await, scratch("export-awkward-files"));
    let utf16: Vec<u8> = "a,b\n".repeat(1_875).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let call = account.call("mock.flat", Script::new([Reply::bytes("text/csv", utf16.clone())]).input()).await;
    let batch = account.post("/v1/batches", json!({"calls": vec![call; 500], "max_total_usd": "5"})).await;
    let run = format!("/v1/runs/{}/result", batch.str("/calls/0/run_id"));
    eventually("the batch", 120, async || (account.wallet().await == ["5", "0"]).then_some(())).await;
    old.operate(&["export", text(&folder), &account.id]).await.ok();
    old.assert_within_limits().await;

    // An export of format version 2 can have hundreds of such rows in one part.
    let files: Vec<_> =
        (0..).map(|number| part_file(&folder, &account, number)).take_while(|file| file.exists()).collect();
    let mut parts: Vec<Value> = files.iter().map(|file| fs::read_to_string(file).unwrap().parse().unwrap()).collect();
    assert!(files.iter().all(|file| file.metadata().unwrap().len() < 700_000));
    files.iter().for_each(|file| fs::remove_file(file).unwrap());
    let mut last = parts.pop().unwrap();
    last["number"] = 1.into();
    parts[0]["tables"] = parts.iter().flat_map(|part| part["tables"].as_array().unwrap().clone()).collect();
    for (file, part) in files.iter().zip([&parts[0], &last]) {
        fs::write(file, part.to_string()).unwrap();
    }

    let new = Setup::new("restore-awkward").strict().start();
    new.operate(&["restore", text(&folder)]).await.ok();
    assert_eq!(new.rejoin(&account).get(&run).await.ok().bytes, utf16);
    assert_eq!(audit(&new.rejoin(&account)).await, audit(&account).await);
    for gateway in [&old, &new] {
        assert!(gateway.figure("wasm_bytes").await < 64 << 20);
    }
}

#[tokio::test]
async fn one_account_whose_storage_fails_stops_neither_the_export_nor_the_restore_of_the_others() {
    let mut old = Setup::new("export-one-bad").probed().start();
    add_devs_own_account(&old).await;
    let (mut accounts, folder) =
        (vec![old.account("1").await, old.account("2").await], scratch("export-one-bad-files"));
    accounts.sort_by_key(|account| account.id.clone());
    let failing = |account: &Account| ("TOOLBOOTH_PROBE_DOWN".to_owned(), account.id.clone());
    old.setup.env.push(failing(&accounts[0]));
    old.crash_and_restart();
    let partly = old.operate(&["export", text(&folder)]).await;
    assert!(partly.code != Some(0) && partly.out.contains("Exported 2 of 3"), "{partly:?}");
    old.setup.env.pop();
    old.crash_and_restart();
    assert!(old.operate(&["export", text(&folder)]).await.ok().out.contains("Exported 1 of 3"));

    let mut setup = Setup::new("restore-one-bad").probed();
    setup.env.push(failing(&accounts[0]));
    let new = setup.start();
    assert!(
        new.operate(&["restore", text(&folder)]).await.out.contains(&format!("{} is not restored", accounts[0].id))
    );
    new.rejoin(&accounts[1]).assert_audit_passes().await;
}
