//! What calls use of the runtime: memory and rows.

use futures::future::join_all;
use toolbooth_tests::{
    Client, Reply, Script, Setup, eventually,
    process::{Group, free_port, node},
};

const MIB: usize = 1 << 20;

async fn probed(client: &Client, field: &str) -> u64 {
    client.get("/__probe").await[field].as_u64().unwrap()
}

#[tokio::test]
async fn twenty_large_replies_at_once_take_under_40_mb() {
    let port = free_port();
    let gateway = Setup::new("memory").probed().flag("--inspector-port", port).start();
    let account = gateway.account("1").await;
    account.invoke("mock.flat", Script::new([Reply::ok()]).input()).await.ok();
    let mut watcher = Group::start(&node(), &["xtask/runtime/buffers.js", &port.to_string()], &[]);
    let before = watcher.wait_for("buffers").parse::<u64>().unwrap() + probed(&account, "wasm_bytes").await;

    let large = Reply::json(format!(r#"{{"text":"{}"}}"#, "x".repeat(12 * MIB - 11))).held();
    let script = Script::new([large.clone(), large.chunked()].into_iter().cycle().take(20));
    let runs = join_all((0..20).map(|_| account.start("mock.slow", script.input()))).await;
    script.until_seen("", 20).await;
    script.release();
    for run in &runs {
        let run = account.ended(run).await;
        assert_eq!((run.ending(), &run["result"]["bytes"]), (("COMPLETED", "charged", "0.01"), &(12 * MIB).into()));
    }
    let samples: Vec<u64> =
        watcher.output().iter().filter_map(|line| line.strip_prefix("buffers ")?.parse().ok()).collect();
    // Wasm memory never shrinks, so its size now is its peak.
    let (buffers, wasm) = (samples.iter().max().unwrap(), probed(&account, "wasm_bytes").await);
    let grown = buffers + wasm - before;
    println!("grew by {grown} bytes, to {buffers} in buffers and {wasm} in wasm memory");
    assert!(samples.len() > 10 && grown < 40_000_000, "grew by {grown} bytes: {samples:?}");
}

#[tokio::test]
async fn a_synchronous_call_writes_at_most_12_rows() {
    const CALLS: u64 = 200;
    let gateway = Setup::new("rows").probed().start();
    let (account, script) = (gateway.account("10").await, Script::new([Reply::ok()]));
    let mut call = account.call("mock.flat", script.input()).await;
    let written_after = async |calls: std::ops::Range<u64>, call: &serde_json::Value| {
        let alarms_before = probed(&account, "alarms_set").await;
        for number in calls.clone() {
            account.invoke_as(&number.to_string(), call).await.ok();
        }
        let health_has_heard = async || {
            let margin = gateway.admin().get("/admin/v1/margin").await;
            (margin["total"]["takings"]["runs"] == calls.end).then_some(())
        };
        eventually("health to hear of the calls", 120, health_has_heard).await;
        // A call sets the alarm as its watchdog, which sets it again for the next sweep when it fires.
        let watchdog_has_fired = async || (probed(&account, "alarms_set").await >= alarms_before + 2).then_some(());
        eventually("the watchdog to fire", 120, watchdog_has_fired).await;
        // An alarm is billed as a row.
        probed(&account, "rows_written").await + probed(&account, "alarms_set").await
    };
    let warm = written_after(0..1, &call).await;
    let alone = written_after(1..2, &call).await;
    assert!((5..=12).contains(&(alone - warm)), "{} rows for a call on its own", alone - warm);
    call["session_id"] = "task".into();
    let rows = written_after(2..2 + CALLS, &call).await - alone;
    assert!((5 * CALLS..=12 * CALLS).contains(&rows), "{rows} rows for {CALLS} calls");
}
