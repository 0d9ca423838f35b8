//! Whatever a caller can make for free is bounded or swept.

use futures::{StreamExt, stream};
use serde_json::{Value, json};
use toolbooth_tests::{Account, Reply, Script, Setup, assert_has, catalog::merged, gateway::account};
use toolbooth_wire::DAY_MS;

use crate::archive::all;

/// The rows of each part of the account's export that are in this table, and the bytes of the whole.
async fn stored(account: &Account, table: &str) -> (usize, usize) {
    let (mut rows, mut bytes, mut cursor) = (0, 0, Value::Null);
    loop {
        let part = crate::backup::part(account, &cursor).await.ok();
        let tables = part.list("/tables").iter().filter(|rows| rows["name"] == table);
        rows += tables.map(|table| table["rows"].as_array().unwrap().len()).sum::<usize>();
        bytes += part.bytes.len();
        cursor = part["next_cursor"].clone();
        if cursor.is_null() {
            account.admin("DELETE", "/export", Value::Null).await.ok();
            return (rows, bytes);
        }
    }
}

async fn times<T>(count: usize, work: impl AsyncFn(usize) -> T) -> Vec<T> {
    stream::iter(0..count).map(|number| work(number)).buffered(8).collect().await
}

#[tokio::test]
async fn blocked_batches_stop_adding_to_storage_and_old_ones_still_list_every_call() {
    let account = account("1").await;
    let (agent, _) = account.agent(json!({"budget": {"total_usd": "0.01"}})).await;
    let call = agent.call("mock.flat", Script::new([Reply::ok()]).input()).await;
    let too_dear = merged(call.clone(), json!({"max_cost_usd": "0"}));
    let mut calls = vec![too_dear; 500];
    calls[7] = call;
    let send = async || agent.post("/v1/batches", json!({"calls": calls, "max_total_usd": "5"})).await.ok();
    let first = send().await;
    for _ in 0..3 {
        send().await;
    }
    let (_, before) = stored(&account, "").await;
    for _ in 0..6 {
        send().await;
    }
    let (rows, after) = stored(&account, "batch_calls").await;
    assert!(rows <= 1_001 && after < before + 6 * 5_000, "{rows} rows, and from {before} to {after} bytes");

    let old = agent.get(&format!("/v1/batches/{}", first.str("/batch_id"))).await.ok();
    assert_eq!((&old["counts"], old.each("/calls", "status")), (&first["counts"], first.each("/calls", "status")));
    assert_has!(old["calls"][499], {"index": 499, "tool_id": "mock.flat", "error": {"code": "MAX_COST_EXCEEDED"}});
}

#[tokio::test]
async fn unused_caps_keys_and_batches_are_bounded() {
    let gateway = Setup::new("bounded").probed().start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::ok()]));
    let (agent, _) = account.agent(json!({})).await;
    let cap =
        async |session: &str| agent.put(&format!("/v1/budgets/sessions/{session}"), json!({"total_usd": "0.01"})).await;
    let in_session = merged(agent.call("mock.flat", script.input()).await, json!({"session_id": "used"}));
    cap("used").await.ok();
    agent.invoke_as("first", &in_session).await.ok();

    let caps = times(1_100, async |number| cap(&number.to_string()).await.status).await;
    assert_eq!(caps.iter().filter(|status| **status == 200).count(), 1_000);
    gateway.move_clock(DAY_MS).await;
    cap("later").await.ok();
    assert_eq!(stored(&account, "session_caps").await.0, 2);
    agent.invoke_as("second", &in_session).await.refused(409, "BUDGET_EXCEEDED");

    times(1_200, async |_| account.delete(&format!("/v1/keys/{}", account.agent(json!({})).await.1)).await.ok()).await;
    assert!(all(&account, "/v1/keys?", "/keys").await.len() < 1_120);

    let blocked = json!({"calls": [in_session], "max_total_usd": "1"});
    times(1_010, async |_| agent.post("/v1/batches", blocked.clone()).await.ok()).await;
    assert_eq!(stored(&account, "batches").await.0, 1_000);
    account.assert_audit_passes().await;
}
