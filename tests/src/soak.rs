//! Mixed calls whose endings are known, and a caller who keeps asking.

use serde_json::{Value, json};

use crate::{Account, Answer, Client, Reply, Script, pause};

pub struct Order {
    pub tool_id: &'static str,
    pub script: Script,
    stops: bool,
    /// The status, reason and charge.
    pub expected: [String; 3],
}

impl Order {
    pub fn flat(reply: Reply) -> Self {
        let expected = ["COMPLETED", "charged", "0.01"].map(String::from);
        Self { tool_id: "mock.flat", script: Script::new([reply]), stops: false, expected }
    }
}

pub fn order(random: &mut fastrand::Rng) -> Order {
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
pub async fn insist(
    current: &impl Fn() -> Client,
    account: &Account,
    request: impl Fn(&Client) -> reqwest::RequestBuilder,
) -> Answer {
    loop {
        let client = current().with_token(&account.token);
        match Answer::try_of(request(&client)).await {
            Ok(answer) if answer.status < 500 => return answer,
            _ => pause(100).await,
        }
    }
}

pub async fn run_to_its_end(
    current: &impl Fn() -> Client,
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
