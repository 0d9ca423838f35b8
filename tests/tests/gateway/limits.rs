//! Whatever callers and providers send, the gateway keeps within Cloudflare's limits.

use std::io::Write;

use futures::future::join_all;
use serde_json::{Value, json};
use toolbooth_tests::{Account, Answer, Gateway, Reply, Runner, Script, Setup, assert_has, eventually, hostile};

fn large_input(script: &Script) -> Value {
    json!({"tag": script.tag, "data": "x".repeat(1_040_000)})
}

#[tokio::test]
async fn costly_inputs_are_answered_within_the_limits() {
    let mut setup = Setup::new("hostile").strict();
    let cases = hostile::cases();
    cases.iter().for_each(|case| case.add_tool(&mut setup.sources));
    let gateway = setup.start();
    assert!(gateway.log().concat().contains("text over 4096 bytes is refused"));

    let (account, script) = (gateway.account("1").await, Script::new([Reply::ok()]));
    for case in &cases {
        for answer in [case.quote(&gateway.anonymous()).await, case.invoke(&account, &script.tag).await] {
            let Some(words) = case.refusal else {
                assert_eq!(answer.status, 200, "{}: {}", case.tool_id, answer["error"]);
                continue;
            };
            assert_eq!(answer.status, 400, "{}", case.tool_id);
            let answer = answer.refused(400, "INPUT_INVALID");
            assert!(
                answer.text().contains(words) && answer.bytes.len() < 10_000,
                "{}: {}",
                case.tool_id,
                answer.text()
            );
        }
    }
    assert_eq!(script.seen().len(), cases.iter().filter(|case| case.refusal.is_none()).count());
    gateway.assert_within_limits().await;
}

#[tokio::test]
async fn fifty_large_invokes_go_a_few_at_a_time_or_are_told_to_retry() {
    let gateway = Setup::new("large-invokes").strict().start();
    let (account, other) = (gateway.account("1").await, gateway.account("1").await);
    let (held, free) = (Script::new([Reply::ok().held()]), Script::new([Reply::ok()]));
    let call = account.call("mock.slow", large_input(&held)).await;
    let crowd = join_all((0..50).map(async |key| account.invoke_as(&key.to_string(), &call).await));
    let meanwhile = async {
        held.until_seen("", 9).await;
        account.invoke("mock.flat", free.input()).await.ok();
        other.invoke("mock.flat", large_input(&free)).await.ok();
        assert_eq!(held.seen().len(), 9);
        held.release();
    };
    let (answers, ()) = tokio::join!(crowd, meanwhile);

    let (served, refused): (Vec<Answer>, Vec<Answer>) = answers.into_iter().partition(|answer| answer.status < 300);
    assert!(served.len() >= 10, "{}", served.len());
    for answer in refused {
        assert_eq!(answer.refused(503, "UNAVAILABLE").headers["retry-after"], "1");
    }
    for run in &served {
        account.ended(run).await;
    }
    assert_eq!(held.seen().len(), served.len());
    assert_eq!(account.get("/v1/runs?limit=200").await.list("/runs").len(), served.len() + 1);
    gateway.assert_within_limits().await;
}

#[tokio::test]
async fn bodies_that_are_announced_and_never_sent_hold_up_nobody() {
    let gateway = Gateway::shared();
    let mut sockets = Vec::new();
    for _ in 0..150 {
        let mut socket = std::net::TcpStream::connect(gateway.url.trim_start_matches("http://")).unwrap();
        write!(socket, "POST /v1/find HTTP/1.1\r\nhost: x\r\ncontent-length: 65000\r\n\r\n").unwrap();
        sockets.push(socket);
    }
    gateway.anonymous().get("/healthz").await.ok();
    gateway.anonymous().post("/v1/find", json!({"query": " ".repeat(400) + "flat"})).await.ok();
}

#[tokio::test]
async fn a_client_that_hangs_up_leaks_neither_memory_nor_room() {
    let gateway = Setup::new("hang-ups").strict().start();
    let account = gateway.account("10").await;
    let mut sizes = Vec::new();
    // The runs stay open, so only the hang-up can end each request. Ten would fill the account's room.
    let task = Script::task(&[r#"{"status":"running"}"#]);
    let call = account.call("mock.task", large_input(&task)).await;
    for sent in 1..=24 {
        account.hang_up("/v1/invoke", &call, task.until_seen("", sent)).await;
        sizes.push(gateway.figure("wasm_bytes").await);
    }
    assert!(sizes[23] - sizes[3] < 4_000_000, "{sizes:?}");
    task.on("poll", [Reply::json(r#"{"status":"done","units":1}"#)]);
    eventually("the runs to settle", 90, async || (account.wallet().await == ["9.76", "0"]).then_some(())).await;
}

#[tokio::test]
async fn stalled_replies_hold_up_no_other() {
    let gateway = Setup::new("stalls").strict().start();
    let text = |bytes: usize| -> Vec<u8> { (0..bytes).map(|at| b'a' + (at % 23) as u8).collect() };
    let mut stalled = Vec::new();
    for (bytes, count) in [(1_000_000, 3), (100_000, 16), (100_000, 16)] {
        let account = gateway.account("1").await;
        let script = Script::new([Reply::bytes("text/plain", text(bytes)).stalling()]);
        let runs = join_all((0..count).map(|_| account.start("mock.slow", script.input()))).await;
        script.until_seen("", count).await;
        stalled.push((account, script, runs, bytes));
    }

    let result = async |account: &Account, run: &Answer| {
        assert_eq!(account.ended(run).await.ending(), ("COMPLETED", "charged", "0.01"));
        account.get(&format!("/v1/runs/{}/result", run.str("/run_id"))).await.bytes
    };
    let other = gateway.account("1").await;
    for bytes in [100_000, 6_000_000] {
        let run = other.invoke("mock.slow", Script::new([Reply::bytes("text/plain", text(bytes))]).input()).await;
        assert!(result(&other, &run).await == text(bytes));
    }
    for (account, script, runs, bytes) in &stalled {
        script.release();
        for run in runs {
            assert!(result(account, run).await == text(*bytes));
        }
    }
    gateway.assert_within_limits().await;
}

#[tokio::test]
async fn an_account_has_128_slow_calls_under_way_on_five_connections_an_object() {
    let mut gateway = Setup::new("fan-out").run_by(Runner::Development).strict().start();
    let account = gateway.account("10").await;
    let script = Script::new([Reply::json(json!({"echo": toolbooth_tests::gateway::PROVIDER_KEY})).held()]);
    let runs = join_all((0..130).map(|_| account.start("mock.slow", script.input()))).await;
    script.until_seen("", 128).await;
    assert_eq!(account.get("/v1/runs?status=READY").await.list("/runs").len(), 2);
    script.release();
    for run in &runs {
        assert_has!(account.ended(run).await, {"status": "COMPLETED", "output": {"echo": "[REDACTED]"}});
    }
    assert_eq!((script.seen().len(), account.wallet().await), (130, ["8.7", "0"].map(String::from)));
    assert!(gateway.assert_within_limits().await["object_connections"].as_u64() >= Some(3));

    // A call that a sender had is not sent again after a crash.
    let script = Script::new([Reply::ok().held()]);
    let runs = join_all((0..10).map(|_| account.start("mock.slow", script.input()))).await;
    script.until_seen("", 10).await;
    gateway.crash_and_restart();
    let account = gateway.rejoin(&account);
    for run in &runs {
        assert_eq!(account.ended(run).await.ending(), ("FAILED", "waived_unknown_cost", "0"));
    }
    assert_eq!(script.seen().len(), 10);
}

#[tokio::test]
async fn slow_calls_among_quick_ones_hold_up_neither() {
    let gateway = Setup::new("quick-and-slow").strict().start();
    let account = gateway.account("10").await;
    let quick = Script::new([Reply::ok()]);
    let slow = Script::new([Reply::ok().held()]);
    let inputs = (1..=60).map(|number| if number % 6 == 0 { slow.input() } else { quick.input() });
    let runs = join_all(inputs.map(|input| account.start("mock.slow", input))).await;
    slow.until_seen("", 10).await;
    quick.until_seen("", 50).await;
    slow.release();
    for run in &runs {
        assert_eq!(account.ended(run).await.ending(), ("COMPLETED", "charged", "0.01"));
    }
    assert_eq!((quick.seen().len(), slow.seen().len()), (50, 10));
    gateway.assert_within_limits().await;
}

#[tokio::test]
async fn a_read_whose_first_wait_is_a_timer_is_answered() {
    let gateway = Setup::new("idle").probed().start();
    gateway.anonymous().get("/v1/tools/mock.flat").await.ok();
    // After a long rest, describe waits for fresh health.
    for _ in 0..3 {
        gateway.move_clock(120_000).await;
        gateway.anonymous().get("/v1/tools/mock.flat").await.ok();
    }
}

#[tokio::test]
async fn find_says_which_contracts_it_left_out() {
    let mut setup = Setup::new("large-contracts");
    let values: Vec<String> = (0..3_000).map(|value| format!("{value:030}")).collect();
    for number in 0..50 {
        let keys = json!({"title": "Weather report", "input_schema": {"properties": {"place": {"enum": values}}}});
        setup.sources.tool(&format!("mock.weather{number}"), keys);
    }
    let gateway = setup.start();
    let request = json!({"query": "weather report", "limit": 50, "include_contract": true});
    let found = gateway.anonymous().post("/v1/find", request).await.ok();
    assert!(found.bytes.len() < 1_200_000);
    let without: Vec<&Value> = found
        .list("/candidates")
        .iter()
        .filter(|tool| tool["contract"].is_null())
        .map(|tool| &tool["tool_id"])
        .collect();
    assert!((30..50).contains(&without.len()));
    assert_eq!(found.list("/hints").last().unwrap()["params"]["tool_ids"], json!(without));
}

#[tokio::test]
async fn a_page_of_large_rows_ends_early_and_leads_on() {
    let account = toolbooth_tests::gateway::account("0").await;
    let names: Vec<String> = (0..100).map(|name| format!("{name:🦀<200}")).collect();
    for _ in 0..20 {
        account.agent(json!({"allowed_tools": names, "allowed_providers": names})).await;
    }
    let first = account.get("/v1/keys").await.ok();
    let second = account.get(&format!("/v1/keys?cursor={}", first.str("/next_cursor"))).await.ok();
    assert!(first.bytes.len() < 2_400_000);
    assert_eq!((first.list("/keys").len() + second.list("/keys").len(), &second["next_cursor"]), (21, &Value::Null));
}

#[tokio::test]
async fn invoke_works_while_the_directory_is_down_and_a_disabled_tool_stays_so() {
    let mut gateway = Setup::new("directory-down").probed().start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::ok()]));
    gateway.admin().put("/admin/v1/disabled/mock.get", json!({})).await.ok();
    gateway.setup.env.push(("TOOLBOOTH_PROBE_DOWN".to_owned(), "DirectoryObject".to_owned()));
    gateway.crash_and_restart();
    let account = gateway.rejoin(&account);
    gateway.admin().get("/admin/v1/accounts").await.refused(503, "UNAVAILABLE");
    account.invoke("mock.get", script.input()).await.refused(409, "TOOL_NOT_EXECUTABLE");
    for run in join_all((0..3).map(|_| account.invoke("mock.five_a_second", script.input()))).await {
        assert_eq!(run.ending(), ("COMPLETED", "charged", "0.01"));
    }
}
