//! One caller's load, beside another's small request. Each test looks at who is served first, and not at the clock.

use std::cell::Cell;

use futures::future::join_all;
use serde_json::{Value, json};
use toolbooth_tests::{
    Answer, Client, Gateway, Reply, Script, Setup, assert_has, catalog::merged, eventually, gateway::account, unique,
};

async fn start_batch(client: &Client, mode: &str, calls: &[(&str, &Script)]) -> Answer {
    let mut list = Vec::new();
    for (tool_id, script) in calls {
        list.push(client.call(tool_id, script.input()).await);
    }
    client.start_batch(&json!({"calls": list, "mode": mode, "max_total_usd": "5"})).await
}

async fn read(client: &Client, batch: &Answer, wait_s: u32) -> Answer {
    client.get(&format!("/v1/batches/{}?wait={wait_s}", batch.str("/batch_id"))).await.ok()
}

/// `own` keeps a pace for each account, `shared` one for all, and `mock` none.
fn paced(name: &str, per_second: u32) -> Gateway {
    let mut setup = Setup::new(name).probed();
    for (id, key) in [("own", "pace"), ("shared", "shared_pace")] {
        setup.sources.provider(id, json!({key: {"per_second": per_second}}));
        setup.sources.tool(&format!("{id}.flat"), json!({}));
    }
    setup.start()
}

#[tokio::test]
async fn replays_that_only_wait_hold_no_memory_for_their_bodies() {
    const REPLAYS: usize = 300;
    let gateway = Setup::new("replays").strict().start();
    let (greedy, other) = (gateway.account("1").await, gateway.account("1").await);
    let agents = [greedy.agent(json!({})).await.0, greedy.agent(json!({})).await.0];
    let slow = Script::new([Reply::ok().held()]);
    let call = greedy.call("mock.slow", json!({"tag": slow.tag, "data": "x".repeat(60_000)})).await;
    let waiting = Cell::new(0);
    let replay = async |number: usize| {
        // They come a few at a time, so that none is refused for the memory that it takes to be read.
        toolbooth_tests::pause(20 * number as u64).await;
        waiting.set(waiting.get() + 1);
        let request = agents[number % 2].request("POST", "/v1/invoke").header("idempotency-key", number % 4);
        Answer::of(request.header("prefer", "wait=60").json(&call)).await
    };
    let meanwhile = async {
        eventually("the replays to be sent", 60, async || (waiting.get() == REPLAYS).then_some(())).await;
        let quick = other.invoke("mock.flat", Script::new([Reply::ok()]).input()).await;
        let found = gateway.anonymous().post("/v1/find", json!({"query": "finder"})).await;
        slow.release();
        assert_eq!((quick.status, found.status), (200, 200));
    };
    let (replays, ()) = tokio::join!(join_all((0..REPLAYS).map(replay)), meanwhile);

    // Their bodies come to more than twice the memory that there is for them.
    for answer in replays {
        assert_has!(answer.ok(), {"status": "COMPLETED", "input": call["input"]});
    }
    assert_eq!((slow.seen().len(), greedy.wallet().await), (4, ["0.96", "0"].map(String::from)));
    gateway.assert_within_limits().await;
}

#[tokio::test]
async fn a_small_selection_passes_another_accounts_searches_of_a_large_result() {
    let gateway = Setup::new("large-reads").start();
    let (greedy, other) = (gateway.account("1").await, gateway.account("1").await);
    let result_of = async |client: &Client, rows: usize| {
        let script = Script::new([Reply::json(json!({"meta": "x", "rows": vec!["some words"; rows]}))]);
        format!("/v1/runs/{}/result", client.invoke("mock.slow", script.input()).await.ok().str("/run_id"))
    };
    let (large, small) = (result_of(&greedy, 920_000).await, result_of(&other, 28_000).await);
    let searched = Cell::new(0);
    let search = async |_| {
        greedy.get(&format!("{large}?search=words")).await;
        searched.set(searched.get() + 1);
    };
    let select = async {
        eventually("the first search", 60, async || (searched.get() > 0).then_some(())).await;
        let before = searched.get();
        assert_eq!(other.get(&format!("{small}?select=/meta")).await.ok()["value"], json!({"meta": "x"}));
        assert!(searched.get() <= before + 1 && before < 6, "it waited from search {before} to {}", searched.get());
    };
    tokio::join!(join_all((0..8).map(search)), select);
}

#[tokio::test]
async fn calls_that_send_many_results_as_files_keep_within_memory() {
    let mut setup = Setup::new("results-as-files").strict();
    let pages = json!({"type": "array", "items": {"type": "string", "contentEncoding": "base64"}});
    let request = json!({"body": {"format": "multipart"}, "parameters": {"pages": {"style": "file"}}});
    let tool =
        json!({"input_schema": {"properties": {"pages": pages}}, "request": request, "max_duration_ms": 300_000});
    setup.sources.tool("mock.form", tool);
    let gateway = setup.start();
    let account = gateway.account("10").await;
    let page = Script::new([Reply::bytes("text/plain", "x".repeat(16_000))]);
    let pages = join_all((0..20).map(|_| account.invoke("mock.flat", page.input()))).await;
    let slow = Script::new([Reply::ok().held()]);
    let input = merged(slow.input(), json!({"pages": pages.iter().map(|run| &run["run_id"]).collect::<Vec<_>>()}));

    let runs = join_all((0..128).map(|_| account.start("mock.form", input.clone()))).await;
    slow.until_seen("", 20).await;
    slow.release();
    for run in &runs {
        assert_eq!(account.ended(run).await["status"], "COMPLETED");
    }
    assert!(slow.seen().iter().all(|seen| seen.body.len() > 20 * 16_000));
    gateway.assert_within_limits().await;
}

#[tokio::test]
async fn a_short_batch_takes_turns_with_another_keys_long_one() {
    let gateway = paced("turns", 2);
    for tool_id in ["own.flat", "shared.flat"] {
        let account = gateway.account("5").await;
        let (agent, _) = account.agent(json!({})).await;
        let (long, short) = (Script::new([Reply::ok()]), Script::new([Reply::ok()]));
        let flood = start_batch(&account, "all", &[(tool_id, &long); 200]).await;
        long.until_seen("", 1).await;
        let one = start_batch(&agent, "all", &[(tool_id, &short)]).await;
        let accepted_at = std::time::Instant::now();

        assert_eq!(read(&agent, &one, 30).await["status"], "COMPLETED");
        let between = long.seen().iter().filter(|seen| (accepted_at..short.seen()[0].at).contains(&seen.at)).count();
        assert!(between <= 1, "{between} calls of {tool_id} went first");
        account.post(&format!("/v1/batches/{}/stop", flood.str("/batch_id")), json!({})).await.ok();
    }
}

#[tokio::test]
async fn a_key_with_all_its_calls_under_way_leaves_room_for_another() {
    let account = account("5").await;
    let (agent, _) = account.agent(json!({})).await;
    let slow = Script::new([Reply::ok().held()]);
    join_all((0..140).map(|_| account.start("mock.slow", slow.input()))).await;
    slow.until_seen("", 128).await;

    let quick = agent.invoke("mock.flat", Script::new([Reply::ok()]).input()).await;
    let under_way = slow.seen().len();
    slow.release();
    assert_eq!((&quick["status"], under_way), (&json!("COMPLETED"), 128));
    slow.until_seen("", 140).await;
}

#[tokio::test]
async fn a_batch_waits_out_a_providers_rest_and_a_waterfall_goes_on() {
    let gateway = paced("rests", 1);
    for tool_id in ["own.flat", "shared.flat", "mock.flat"] {
        let (account, other) = (gateway.account("1").await, gateway.account("1").await);
        let tired = Script::new([Reply::ok().status(429).header("retry-after", "120"), Reply::ok()]);
        // Without a pace, a batch's calls would all leave before the first was refused.
        let is_paced = tool_id != "mock.flat";
        if !is_paced {
            account.invoke(tool_id, tired.input()).await;
        }
        let batch = start_batch(&account, "all", &vec![(tool_id, &tired); if is_paced { 3 } else { 2 }]).await;
        let has_failed = async || (read(&account, &batch, 0).await["counts"]["FAILED"] == 1).then_some(());
        if is_paced {
            eventually("the refusal", 30, has_failed).await;
        }

        // Another account hears of a shared pace's rest from its pacer.
        let caller = if tool_id == "shared.flat" { &other } else { &account };
        let spare = Script::new([Reply::ok()]);
        let next_tool = if is_paced { "mock.flat" } else { "own.flat" };
        let waterfall = start_batch(caller, "first_success", &[(tool_id, &tired), (next_tool, &spare)]).await;
        let waterfall = read(caller, &waterfall, 30).await;
        assert_has!(waterfall, {"status": "COMPLETED", "total_charge_usd": "0.01"});
        assert_has!(waterfall["calls"][0], {"status": "BLOCKED", "error": {"code": "PROVIDER_RATE_LIMITED"}});

        gateway.move_clock(90_000).await;
        assert_eq!((&read(&account, &batch, 1).await["status"], tired.seen().len()), (&json!("RUNNING"), 1));
        gateway.move_clock(31_000).await;
        assert_has!(read(&account, &batch, 30).await, {"status": "COMPLETED", "counts": {"COMPLETED": 2}});
    }
}

#[tokio::test]
async fn the_thousandth_key_or_upload_reads_no_more_rows_than_the_tenth() {
    let gateway = Setup::new("thousands").probed().start();
    let account = gateway.account("1").await;
    let new_key = || account.request("POST", "/v1/keys").json(&json!({"name": unique(), "scopes": ["read"]}));
    let new_file = || account.request("POST", "/v1/files").body("text");
    for request in [&new_key as &dyn Fn() -> reqwest::RequestBuilder, &new_file] {
        // The least of a few, because work in the background adds to some.
        let rows_read = async || {
            let mut counts = Vec::new();
            for _ in 0..10 {
                let before = gateway.figure("rows_read").await;
                Answer::of(request()).await.ok();
                counts.push(gateway.figure("rows_read").await - before);
            }
            counts.into_iter().min().unwrap()
        };
        let at_first = rows_read().await;
        for _ in 0..97 {
            join_all((0..10).map(|_| Answer::of(request()))).await.into_iter().for_each(|answer| drop(answer.ok()));
        }
        let at_last = rows_read().await;
        assert!(at_last <= at_first + 2, "{at_first} rows at first, and {at_last} at last");
    }
    let files: Value = account.get("/v1/files").await["used_bytes"].clone();
    assert_eq!(files, 990 * 4);
}
