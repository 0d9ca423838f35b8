//! Thousands of mixed calls on workerd, with retries, stops and `kill -9`.

use std::cell::{Cell, RefCell};

use futures::{StreamExt, stream};
use serde_json::json;
use toolbooth_tests::{
    Account, Setup, now, pause,
    soak::{Order, order, run_to_its_end},
};
use toolbooth_wire::{Millis, Usd};

const CALLS: usize = 5_000;
/// Few enough that each has more calls under way than connections.
const ACCOUNTS: usize = 8;
const KILLS: usize = 12;
const CALLERS: usize = 40;
const CREDIT_USD: &str = "100";

#[tokio::test]
async fn every_balance_matches_its_receipts_after_kills() {
    let mut gateway = Setup::new("soak").env("TOOLBOOTH_LOSS_ALLOWANCE_USD", "100").strict().start();
    let accounts: Vec<Account> = stream::iter(0..ACCOUNTS).then(|_| gateway.account(CREDIT_USD)).collect().await;
    let catalog = gateway.anonymous().get("/v1/catalog").await;
    let version = |id: &str| {
        catalog.list("/tools").iter().find(|tool| tool["tool_id"] == id).unwrap()["price"]["pricing_version"].clone()
    };
    let mut random = fastrand::Rng::with_seed(1);
    let orders: Vec<Order> = (0..CALLS).map(|_| order(&mut random)).collect();
    let (current, ended) = (RefCell::new(gateway.anonymous()), Cell::new(0));

    let calls = stream::iter(orders.iter().enumerate()).map(async |(number, order)| {
        let call =
            json!({"tool_id": order.tool_id, "pricing_version": version(order.tool_id), "input": order.script.input()});
        let run =
            run_to_its_end(&|| current.borrow().clone(), &accounts[number % ACCOUNTS], order, &call, number % 7 == 0)
                .await;
        ended.set(ended.get() + 1);
        (number, run)
    });
    let kills = async {
        let mut outages = Vec::new();
        for kill in 1..=KILLS {
            while ended.get() < kill * CALLS / (KILLS + 1) {
                pause(10).await;
            }
            gateway.assert_within_limits().await;
            // Callers are paused meanwhile, so none can reach a port that the gateway has left.
            let from = now();
            gateway.crash_and_restart();
            current.replace(gateway.anonymous());
            outages.push((from, now()));
        }
        outages
    };
    let (runs, outages) = tokio::join!(calls.buffer_unordered(CALLERS).collect::<Vec<_>>(), kills);

    let (mut balances, mut cut, mut repeated) = (vec![CREDIT_USD.parse::<Usd>().unwrap(); ACCOUNTS], 0, 0);
    for (number, run) in &runs {
        let (order, (status, reason, charge)) = (&orders[*number], run.ending());
        let [created, completed] = ["/created_at", "/completed_at"].map(|at| run.str(at).parse::<Millis>().unwrap());
        let was_cut = outages.iter().any(|(from, to)| created <= *to && completed >= *from);
        let is_lost = was_cut && (status, reason, charge) == ("FAILED", "waived_unknown_cost", "0");
        assert!(is_lost || order.expected == [status, reason, charge], "expected {:?}: {}", order.expected, run.text());
        let sent = order.script.seen().len();
        assert!(
            sent == 1 || (sent == 0 && is_lost) || (was_cut && order.tool_id == "mock.safe"),
            "sent {sent} times: {}",
            run.text()
        );
        let balance = &mut balances[number % ACCOUNTS];
        *balance = balance.checked_sub(charge.parse().unwrap()).unwrap();
        (cut, repeated) = (cut + usize::from(is_lost), repeated + usize::from(sent > 1));
    }
    for (account, balance) in accounts.iter().map(|account| gateway.rejoin(account)).zip(balances) {
        assert_eq!(account.wallet().await, [balance.to_string(), "0".to_owned()]);
        account.assert_audit_passes().await;
    }
    println!("The most used since the last kill: {}", gateway.assert_within_limits().await);
    assert!(cut > 0, "no kill met a call under way");
    println!(
        "{} runs, {KILLS} kills: {cut} ended OUTCOME_UNKNOWN, and {repeated} that are safe to repeat were sent again",
        runs.len()
    );
}
