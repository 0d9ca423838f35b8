//! The rows that calls write.

use serde_json::json;
use toolbooth_tests::{Reply, Runner, Script, Setup, eventually};

#[tokio::test]
async fn a_call_writes_at_most_8_rows_on_its_own_and_fewer_among_others() {
    const CALLS: u64 = 200;
    let gateway = Setup::new("rows").probed().start();
    let (account, script) = (gateway.account("10").await, Script::new([Reply::ok()]));
    // The operator's three changes leave as reports do, and a call is on its own only after 5 s of quiet.
    let changes_have_left = async || {
        (gateway
            .admin()
            .get("/admin/v1/changes")
            .await
            .each("/changes", "account_id")
            .iter()
            .filter(|id| **id == account.id)
            .count()
            == 3)
            .then_some(())
    };
    eventually("the changes to be logged", 120, changes_have_left).await;
    tokio::time::sleep(std::time::Duration::from_secs(5)).await;
    let mut call = account.call("mock.flat", script.input()).await;
    let written_after = async |calls: std::ops::Range<u64>, call: &serde_json::Value| {
        let alarms_before = gateway.figure("alarms_set").await;
        for number in calls.clone() {
            account.invoke_as(&number.to_string(), call).await.ok();
        }
        let health_has_heard = async || {
            let margin = gateway.admin().get("/admin/v1/margin").await;
            (margin["total"]["takings"]["runs"] == calls.end).then_some(())
        };
        eventually("health to hear of the calls", 120, health_has_heard).await;
        // A call sets the alarm as its watchdog, which sets it again for the next sweep when it fires.
        let watchdog_has_fired = async || (gateway.figure("alarms_set").await >= alarms_before + 2).then_some(());
        eventually("the watchdog to fire", 120, watchdog_has_fired).await;
        // An alarm is billed as a row.
        gateway.figure("rows_written").await + gateway.figure("alarms_set").await
    };
    let warm = written_after(0..1, &call).await;
    let alone = written_after(1..2, &call).await;
    assert!((5..=8).contains(&(alone - warm)), "{} rows for a call on its own", alone - warm);
    call["session_id"] = "task".into();
    let rows = written_after(2..2 + CALLS, &call).await - alone;
    assert!((4 * CALLS..=6 * CALLS).contains(&rows), "{rows} rows for {CALLS} calls");
}

#[tokio::test]
async fn a_popular_tools_reports_reach_its_shard_together_and_count_once() {
    const ACCOUNTS: usize = 150;
    const ROUNDS: usize = 3;
    let gateway = Setup::new("relays").env("TOOLBOOTH_PROBE_MESSAGES", "true").probed().start();
    let mut accounts = Vec::new();
    for _ in 0..ACCOUNTS {
        accounts.push(gateway.account("1").await);
    }
    let call = accounts[0].call("mock.flat", Script::new([Reply::ok()]).input()).await;
    let count =
        |words: [&str; 2]| gateway.log().iter().filter(|line| words.iter().all(|word| line.contains(word))).count();
    let is_relayed = || count(["RelayObject", "delivery"]) > 0;
    let mut rounds = 0;
    // On a loaded machine a round can be too slow to make the shard busy.
    while rounds < ROUNDS || !is_relayed() {
        assert!(rounds < 20, "no delivery went through a relay");
        rounds += 1;
        let key = rounds.to_string();
        futures::future::join_all(accounts.iter().map(|account| account.invoke_as(&key, &call))).await;
        let health_has_heard = async || {
            let margin = gateway.admin().get("/admin/v1/margin").await;
            (margin["total"]["takings"]["runs"] == rounds * ACCOUNTS).then_some(())
        };
        eventually("health to hear of the calls", 120, health_has_heard).await;
    }
    let (requests, deliveries) = (count(["HealthObject", "ingest"]), rounds * ACCOUNTS);
    assert!(requests < deliveries, "{requests} requests for {deliveries}");
}

#[tokio::test]
async fn a_new_isolate_takes_its_neighbours_snapshot() {
    let mut gateway = Setup::new("shared-snapshots")
        .run_by(Runner::Development)
        .on_port(toolbooth_tests::process::free_port())
        .env("TOOLBOOTH_PROBE_MESSAGES", "true")
        .clock_at("2027-01-01".parse().unwrap())
        .start();
    let asks_objects = async |gateway: &toolbooth_tests::Gateway| {
        gateway.anonymous().get("/v1/tools/mock.flat").await.ok();
        toolbooth_tests::pause(3_000).await;
        gateway.log().iter().filter(|line| line.contains("snapshot") && line.contains("HealthObject")).count()
    };
    assert_eq!(asks_objects(&gateway).await, 4);
    gateway.crash_and_restart();
    gateway.move_clock(12_000).await;
    assert_eq!(asks_objects(&gateway).await, 0);
    gateway.move_clock(30_000).await;
    assert_eq!(asks_objects(&gateway).await, 4);
}

#[tokio::test]
async fn a_directory_that_wakes_does_not_write_its_copy_again() {
    let mut gateway = Setup::new("directory-wakes").probed().start();
    gateway.admin().put("/admin/v1/disabled/mock.get", json!({})).await.ok();
    assert!(gateway.figure("blobs_written").await > 0);
    gateway.crash_and_restart();
    assert_eq!(gateway.admin().get("/admin/v1/disabled").await["disabled"], json!(["mock.get"]));
    assert_eq!(gateway.figure("blobs_written").await, 0);
}
