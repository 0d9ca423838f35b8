//! The memory that large replies take while their providers keep up.
//!
//! This is a target of its own, so that no other test runs beside it. A provider that is held up for a moment counts as
//! stalled, and the gateway then takes a third buffer.

use futures::future::join_all;
use toolbooth_tests::{
    Reply, Script, Setup,
    process::{Group, free_port, node},
};

const MIB: usize = 1 << 20;

#[tokio::test]
async fn twenty_large_replies_at_once_take_under_40_mb() {
    let port = free_port();
    let gateway = Setup::new("memory").probed().flag("--inspector-port", port).start();
    let account = gateway.account("1").await;
    account.invoke("mock.flat", Script::new([Reply::ok()]).input()).await.ok();
    let mut watcher = Group::start(&node(), &["xtask/runtime/buffers.js", &port.to_string()], &[]);
    let before = watcher.wait_for("buffers").parse::<u64>().unwrap() + gateway.figure("wasm_bytes").await;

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
    let (buffers, wasm) = (samples.iter().max().unwrap(), gateway.figure("wasm_bytes").await);
    let grown = buffers + wasm - before;
    println!("grew by {grown} bytes, to {buffers} in buffers and {wasm} in wasm memory");
    assert!(samples.len() > 10 && grown < 40_000_000, "grew by {grown} bytes: {samples:?}");
}
