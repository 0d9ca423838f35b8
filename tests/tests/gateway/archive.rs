//! Old receipts and ledger entries, which move to R2.

use serde_json::{Value, json};
use toolbooth_tests::{Client, Gateway, Reply, Script, Setup, assert_has, catalog::merged, eventually, now};
use toolbooth_wire::DAY_MS;

/// Every item of a list, read a few at a time.
pub async fn all(client: &Client, path: &str, list: &str) -> Vec<Value> {
    let (mut items, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(next) = cursor {
        let page = client.get(&format!("{path}&limit=7&cursor={next}")).await.ok();
        items.extend_from_slice(page.list(list));
        cursor = page["next_cursor"].as_str().map(String::from);
    }
    items
}

/// How many blobs the archives of a gateway's accounts have.
pub async fn segments(gateway: &Gateway) -> usize {
    let count = "import glob, sqlite3, sys
files = glob.glob(sys.argv[1] + '/state/storage/v3/r2/*/*.sqlite')
query = \"SELECT count(*) FROM _mf_objects WHERE key LIKE '%/archive/%'\"
under_dev = sum(sqlite3.connect(file).execute(query).fetchone()[0] for file in files if 'metadata' not in file)
on_node = sum('/archive/' in open(file).read() for file in glob.glob(sys.argv[1] + '/state/blobs/r2/objects/*'))
print(under_dev + on_node)";
    let folder = gateway.setup.folder.to_str().unwrap();
    gateway.anonymous().run("python", &["-c", count, folder]).await.ok().out.trim().parse().unwrap()
}

#[tokio::test]
async fn archived_receipts_read_replay_refund_and_audit_as_before() {
    let mut gateway = Setup::new("archive").probed().start();
    let account = gateway.account("10").await;
    let (agent, _) = account.agent(json!({})).await;
    let script = Script::new([Reply::ok()]);
    let call = agent.call("mock.seven", script.input()).await;
    let first = agent.invoke_as("first", &merged(call.clone(), json!({"session_id": "s"}))).await.ok();
    let batch = account.post("/v1/batches", json!({"calls": vec![&call; 12], "max_total_usd": "1"})).await.ok();
    agent
        .invoke_as("blocked", &merged(call.clone(), json!({"max_cost_usd": "0"})))
        .await
        .refused(409, "MAX_COST_EXCEEDED");
    for _ in 0..30 {
        account.invoke("mock.flat", script.input()).await.ok();
    }
    let statement = format!("/v1/statements/{}", now().month());
    let paths =
        [format!("/v1/runs/{}", first.str("/run_id")), format!("/v1/batches/{}", batch.str("/batch_id")), statement];
    let readings = async |gateway: &Gateway| {
        let (account, agent) = (gateway.rejoin(&account), Client::new(&gateway.url, &agent.token));
        let mut readings = vec![account.admin("GET", "/audit", Value::Null).await.ok().clone()];
        for filter in ["", "tool_id=mock.seven", "session_id=s", "status=blocked", "idempotency_key=first"] {
            readings.push(all(&account, &format!("/v1/runs?{filter}"), "/runs").await.into());
        }
        readings.push(all(&agent, "/v1/runs?", "/runs").await.into());
        readings.push(all(&account, "/v1/ledger?", "/entries").await.into());
        for path in &paths {
            // A batch's links have the gateway's port, which a restart changes.
            readings.push(account.get(path).await.ok().text().replace(&gateway.url, "").parse().unwrap());
        }
        readings
    };
    gateway.move_clock(40 * DAY_MS).await;
    let before = readings(&gateway).await;
    assert_eq!(
        (before[1].as_array().unwrap().len(), &before[0]["ok"], segments(&gateway).await),
        (44, &json!(true), 0)
    );

    let later = now().plus(40 * DAY_MS).to_string();
    gateway
        .setup
        .env
        .extend([("TOOLBOOTH_RECEIPTS_KEPT".to_owned(), "4".to_owned()), ("TOOLBOOTH_PROBE_CLOCK".to_owned(), later)]);
    gateway.crash_and_restart();
    let (account, agent) = (gateway.rejoin(&account), Client::new(&gateway.url, &agent.token));
    account.wallet().await;
    // The charges were stored eight to a row, and a segment has whole rows.
    eventually("ten segments of runs, and five of entries", 60, async || {
        (segments(&gateway).await == 15).then_some(())
    })
    .await;
    for (now, then) in readings(&gateway).await.iter().zip(&before) {
        assert_eq!(now, then);
    }

    let again = agent.invoke_as("first", &merged(call.clone(), json!({"session_id": "s"}))).await.ok();
    assert_has!(again, {"run_id": first["run_id"], "replayed": true});
    agent.invoke_as("first", &call).await.refused(409, "IDEMPOTENCY_KEY_CONFLICT");
    assert_has!(agent.invoke_as("blocked", &call).await.ok(), {"replayed": false});
    let refunds = format!("/runs/{}/refunds", first.str("/run_id"));
    for (reference, status) in [("a", 200), ("b", 400)] {
        assert_eq!(
            account.admin("POST", &refunds, json!({"amount_usd": "0.04", "reference": reference})).await.status,
            status
        );
    }
    assert_has!(account.get("/v1/runs?session_id=s").await["runs"], [{"billing": {"net_charge_usd": "0.03"}}]);
    account.assert_audit_passes().await;
}
