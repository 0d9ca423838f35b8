use std::{cell::Cell, collections::BTreeSet};

use futures::future::{join, join_all};
use serde_json::json;
use toolbooth_tests::{Reply, Script, assert_has, eventually, gateway::account, unique};
use toolbooth_wire::Usd;

#[tokio::test]
async fn one_key_makes_one_request_one_charge_and_one_run() {
    let (account, script) = (account("1").await, Script::new([Reply::ok().after_ms(300)]));
    let call = account.call("mock.flat", script.input()).await;
    let runs = join_all((0..200).map(|_| account.invoke_as("the-key", &call))).await;

    assert!(runs.iter().all(|run| run.status == 200 && run.ending() == ("COMPLETED", "charged", "0.01")));
    assert_eq!(runs.iter().map(|run| run.str("/run_id")).collect::<BTreeSet<_>>().len(), 1);
    assert_eq!(runs.iter().filter(|run| run["replayed"] == false).count(), 1);
    assert_eq!(runs.iter().filter(|run| run["billing"]["charge_is_new"] == true).count(), 1);
    assert_eq!(script.seen().len(), 1);
    assert_eq!(account.wallet().await, ["0.99", "0"]);
    assert_eq!(account.get("/v1/ledger").await.each("/entries", "kind"), ["charge", "credit"]);
}

#[tokio::test]
async fn a_balance_that_covers_37_calls_runs_exactly_37() {
    let (account, script) = (account("2.6").await, Script::new([Reply::ok().held().after_ms(100)]));
    let call = account.call("mock.seven", script.input()).await;
    let invokes = join_all((0..200).map(async |_| account.invoke_as(&unique(), &call).await));
    let calls_worth = |amount: Usd| {
        let calls = (0..=37).find(|calls| Usd::from_cents(7 * calls) == amount);
        calls.unwrap_or_else(|| panic!("{amount} is not the price of up to 37 calls"))
    };
    let accepted = Cell::new(0);
    let watching = eventually("37 calls to be charged", 60, async || {
        let [balance, held] = account.wallet().await.map(|amount| amount.parse::<Usd>().unwrap());
        assert!(held <= balance, "{held} is held of {balance}");
        let charged = calls_worth(Usd::from_cents(260).checked_sub(balance).unwrap());
        let open = calls_worth(held);
        // No call fails, so a hold may end only together with its charge.
        assert!(charged + open >= accepted.replace(charged + open), "a hold ended before its charge was posted");
        // Nothing is charged until a look has found money held.
        if open > 0 {
            script.release();
        }
        (charged == 37).then_some(())
    });
    let (runs, ()) = join(invokes, watching).await;

    let (ran, blocked): (Vec<_>, Vec<_>) = runs.into_iter().partition(|run| run.status == 200);
    assert_eq!((ran.len(), script.seen().len()), (37, 37));
    for run in blocked {
        assert_has!(run.refused(402, "INSUFFICIENT_BALANCE"), {
            "status": "BLOCKED",
            "error": {"origin": "client"},
            "provider_response": {"outcome": "pending"},
            "billing": {"status": "none", "reason": "blocked_before_execution", "reserved_usd": "0"},
            "hints": [{"code": "TOP_UP", "params": {"required_usd": "0.07"}}],
        });
    }
    assert_eq!(account.wallet().await, ["0.01", "0"]);
    account.assert_audit_passes().await;
}

#[tokio::test]
async fn fifty_runs_settle_at_the_same_moment() {
    let (account, script) = (account("1").await, Script::new([Reply::json(r#"{"cost":0.000000000007}"#).held()]));
    account.credit("4").await;
    let call = account.call("mock.reported", script.input()).await;
    let release = async {
        script.until_seen("", 50).await;
        assert_eq!(account.wallet().await, ["5", "5"]);
        script.release();
    };
    let (runs, ()) = join(join_all((0..50).map(async |_| account.invoke_as(&unique(), &call).await)), release).await;
    assert!(runs.iter().all(|run| run.ending() == ("COMPLETED", "charged", "0.000000000007")));
    assert_eq!(account.wallet().await, ["4.99999999965", "0"]);
    assert_eq!(account.get("/v1/ledger?limit=200").await.list("/entries").len(), 52);
}

#[tokio::test]
async fn one_reference_credits_once() {
    let account = account("0").await;
    let credit =
        async |amount| account.admin("POST", "/credits", json!({"amount_usd": amount, "reference": "invoice-1"})).await;
    let answers = join_all((0..20).map(|_| credit(json!("2.50")))).await;
    assert_eq!(answers.iter().filter(|answer| answer["replayed"] == false).count(), 1);
    assert_has!(credit(json!(2.5)).await.ok(), {"replayed": true, "balance_usd": "2.5"});
    credit(json!("3")).await.refused(409, "REFERENCE_CONFLICT");
    assert_eq!(account.wallet().await, ["2.5", "0"]);
}

#[tokio::test]
async fn requests_are_the_same_when_their_values_are() {
    let (account, script) = (account("1").await, Script::new([Reply::ok()]));
    let call = account.call("mock.flat", json!({})).await;
    let (version, tag) = (&call["pricing_version"], &script.tag);
    let send = async |body: String| {
        toolbooth_tests::Answer::of(account.request("POST", "/v1/invoke").header("idempotency-key", "k").body(body))
            .await
    };
    let first = send(format!(r#"{{"tool_id":"mock.flat","pricing_version":{version},"max_cost_usd":"0.50","input":{{"tag":"{tag}","data":100}}}}"#)).await.ok();
    let again = send(format!(r#"{{ "input": {{"data": 1e2, "tag": "{tag}"}}, "max_cost_usd": 5e-1, "pricing_version": {version}, "tool_id": "mock.flat" }}"#)).await;
    assert_has!(again, {"run_id": first["run_id"], "replayed": true, "billing": {"charge_is_new": false}});

    let other = account.call("mock.flat", script.input()).await;
    assert_has!(account.invoke_as("k", &other).await.refused(409, "IDEMPOTENCY_KEY_CONFLICT"), {"error": {"details": {"run_id": first["run_id"]}}});
    // Another key of the account may not read the run, so it learns nothing of it.
    let (agent, _) = account.agent(json!({})).await;
    let same = json!({"tool_id": "mock.flat", "pricing_version": version, "max_cost_usd": "0.5", "input": {"tag": tag, "data": 100}});
    assert!(
        !agent
            .invoke_as("k", &same)
            .await
            .refused(409, "IDEMPOTENCY_KEY_CONFLICT")
            .text()
            .contains(first.str("/run_id"))
    );
    assert_eq!(script.seen().len(), 1);
}

#[tokio::test]
async fn a_blocked_call_does_not_use_up_its_key() {
    let (account, script) = (account("0").await, Script::new([Reply::ok()]));
    let mut call = account.call("mock.seven", script.input()).await;
    call["max_cost_usd"] = json!("0.069999999999");
    let blocked = account.invoke_as("k", &call).await.refused(409, "MAX_COST_EXCEEDED");
    assert_has!(blocked, {"status": "BLOCKED", "hints": [{"code": "RAISE_MAX_COST", "params": {"required_usd": "0.07"}}]});
    call["max_cost_usd"] = json!(0.07);
    account.invoke_as("k", &call).await.refused(402, "INSUFFICIENT_BALANCE");
    account.credit("0.07").await;
    assert_has!(account.invoke_as("k", &call).await.ok(), {"status": "COMPLETED", "replayed": false, "idempotency_key": "k"});
    assert_eq!(
        account.get("/v1/runs?idempotency_key=k").await.each("/runs", "status"),
        ["COMPLETED", "BLOCKED", "BLOCKED"]
    );
    assert_eq!(account.wallet().await, ["0", "0"]);
}
