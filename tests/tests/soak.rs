//! Thousands of mixed calls on workerd, with retries, stops and `kill -9`.

use std::cell::{Cell, RefCell};

use futures::{StreamExt, stream};
use serde_json::{Value, json};
use toolbooth_tests::{Account, Answer, Client, Reply, Script, Setup, now, pause};
use toolbooth_wire::{Millis, Usd};

const CALLS: usize = 5_000;
/// Few enough that each has more calls under way than connections.
const ACCOUNTS: usize = 8;
const KILLS: usize = 12;
const CALLERS: usize = 40;
const CREDIT_USD: &str = "100";

struct Order {
    tool_id: &'static str,
    script: Script,
    stops: bool,
    /// The status, reason and charge.
    expected: [String; 3],
}

fn order(random: &mut fastrand::Rng) -> Order {
    let units = random.u32(1..=5);
    let cents = format!("0.0{units}");
    let reply = |reply: Reply| Script::new([reply.after_ms(u64::from(units) * 30)]);
    let (tool_id, script, expected) = match random.u8(..10) {
        0 | 1 => ("mock.flat", reply(Reply::ok()), ["COMPLETED", "charged", "0.01"].map(String::from)),
        2 => ("mock.safe", reply(Reply::ok()), ["COMPLETED", "charged", "0.01"].map(String::from)),
        3 => ("mock.flat", reply(Reply::ok().status(500)), ["FAILED", "waived_provider_error", "0"].map(String::from)),
        4 => ("mock.finder", reply(Reply::json("{}")), ["COMPLETED", "waived_empty_result", "0"].map(String::from)),
        5 => {
            let results = json!({"results": vec!["x".repeat(5_000); units as usize]});
            (
                "mock.per_result",
                reply(Reply::json(results)),
                ["COMPLETED", "charged", &format!("0.00{units}")].map(String::from),
            )
        }
        6 => (
            "mock.reported",
            reply(Reply::json(r#"{"cost":0.012345678901}"#)),
            ["COMPLETED", "charged", "0.012345678901"].map(String::from),
        ),
        7 => (
            "mock.reported",
            reply(Reply::json(r#"{"cost":0.11}"#)),
            ["COMPLETED", "charged_capped", "0.1"].map(String::from),
        ),
        8 => {
            let done = json!({"status": "done", "units": units}).to_string();
            (
                "mock.task",
                Script::task(&[r#"{"status":"running"}"#, &done]),
                ["COMPLETED", "charged", &cents].map(String::from),
            )
        }
        _ => {
            ("mock.task", Script::task(&[r#"{"status":"running"}"#]), ["STOPPED", "charged", "0.02"].map(String::from))
        }
    };
    Order { tool_id, script, stops: expected[0] == "STOPPED", expected }
}

/// Sends until the gateway, wherever it now is, gives an answer.
async fn insist(
    current: &RefCell<Client>,
    account: &Account,
    request: impl Fn(&Client) -> reqwest::RequestBuilder,
) -> Answer {
    loop {
        let client = current.borrow().with_token(&account.token);
        match Answer::try_of(request(&client)).await {
            Ok(answer) if answer.status < 500 => return answer,
            _ => pause(100).await,
        }
    }
}

async fn run_to_its_end(
    current: &RefCell<Client>,
    account: &Account,
    order: &Order,
    call: &Value,
    twice: bool,
) -> Answer {
    let invoke = || insist(current, account, |client| client.invoke_request(&order.script.tag, call));
    let mut run = match twice {
        false => invoke().await,
        true => {
            let (first, second) = tokio::join!(invoke(), invoke());
            assert_eq!(first.str("/run_id"), second.str("/run_id"));
            first
        }
    };
    let path = format!("/v1/runs/{}", run.str("/run_id"));
    if order.stops {
        insist(current, account, |client| client.request("POST", &format!("{path}/stop"))).await;
        order.script.clone().on("poll", [Reply::json(r#"{"status":"cancelled","units":2}"#)]);
    }
    while run["completed_at"].is_null() {
        run = insist(current, account, |client| client.request("GET", &format!("{path}?wait=30"))).await.ok();
    }
    run
}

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
        let run = run_to_its_end(&current, &accounts[number % ACCOUNTS], order, &call, number % 7 == 0).await;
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
