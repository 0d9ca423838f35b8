//! What one call and one find ask of the runtime. These counts decide their speed, so none may rise unnoticed.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};
use toolbooth_tests::{Answer, Gateway, Reply, Runner, Script, Setup};

use crate::hosts;

const NAMES: [&str; 8] =
    ["commits", "statements", "rows_written", "timers", "fetches", "object_requests", "crossings", "object_bytes"];

/// The least of several tries, because work in the background adds to some.
async fn counts_of(gateway: &Gateway, request: impl AsyncFn() -> Answer) -> [u64; 8] {
    let read = async || {
        let probe = gateway.anonymous().get("/__probe").await;
        NAMES.map(|name| probe[name].as_u64().unwrap())
    };
    let mut least = [u64::MAX; 8];
    for _ in 0..12 {
        let before = read().await;
        request().await.ok();
        let after = read().await;
        least = std::array::from_fn(|place| least[place].min(after[place] - before[place]));
    }
    least
}

/// A count that has fallen must be lowered here, or it could rise again. Bytes vary a little with ports and times.
fn check(what: &str, counts: [u64; 8], expected: [u64; 8]) {
    let table: Value = NAMES.into_iter().zip(counts).collect();
    assert_eq!(counts[..7], expected[..7], "{what}: {table}");
    assert!(counts[7] <= expected[7] && counts[7] + 20 >= expected[7], "{what}: {table}");
}

#[tokio::test]
async fn a_call_and_a_find_ask_no_more_of_the_runtime_than_they_did() {
    let gateway =
        Setup::new("counts").run_by(Runner::Development).env("TOOLBOOTH_PROBE_MESSAGES", "true").probed().start();
    let (account, script) = (gateway.account("10").await, Script::new([Reply::ok()]));
    let call = account.call("mock.flat", script.input()).await;
    let keys = AtomicU32::new(100);

    let invoke = async || account.invoke_as(&keys.fetch_add(1, Ordering::Relaxed).to_string(), &call).await;
    let by_http = counts_of(&gateway, invoke).await;
    let by_mcp = counts_of(&gateway, async || hosts::call(&account, "invoke_tool", call.clone()).await).await;
    let find =
        counts_of(&gateway, async || gateway.anonymous().post("/v1/find", json!({"query": "finder"})).await).await;
    assert_eq!(script.seen().len(), 24);

    check("invoke", by_http, [2, 4, 4, 2, 1, 1, 202, 2_220]);
    check("invoke by MCP", by_mcp, [2, 4, 4, 3, 1, 1, 214, 2_295]);
    check("find", find, [0, 0, 0, 1, 0, 0, 50, 0]);
}
