//! Measures time and memory under the costliest requests that are known, one by one and then all at once.

use futures::future::join_all;
use serde_json::{Value, json};
use toolbooth_tests::{
    Answer, Client, Reply, Script, Setup,
    catalog::Sources,
    hostile,
    process::{Group, free_port, node, root},
    unique,
};

const BUSY_MS_MAX: f64 = 250.0;
const MEMORY_BYTES_MAX: u64 = 100_000_000;

/// Each with its name, and the status that it ends with. `huge` is the id of a run with a result of 12 MB.
async fn jobs(client: &Client, huge: &str, quick: &Script) -> Vec<(&'static str, &'static str, Value)> {
    let on_huge = |output: &str| json!({"steps": [{"id": "huge", "run_id": huge}], "output": output});
    let mut each = client.call("mock.flat", quick.input()).await;
    each["id"] = json!("each");
    let once = each.clone();
    each["for_each"] = json!("data");
    each["when"] = json!("length(sort(data)) == `0`");
    let numbers: Vec<u32> = (0..5_000).map(|n| n * 7_919 % 5_000).collect();
    let rows: Vec<Value> = (0..20_000).map(|n| json!({"n": n, "name": format!("=Lead {n}")})).collect();
    let doubling = format!("data{}", " | [@, @]".repeat(40));
    vec![
        ("a job that doubles", "refused", json!({"steps": [once], "data": [1], "output": doubling})),
        ("a job that sorts often", "refused", json!({"steps": [each], "data": numbers})),
        ("a job on a long list", "FAILED", on_huge("max(huge.list)")),
        ("a job on a long text", "COMPLETED", on_huge("[length(huge.text), contains(huge.text, 'x')]")),
        ("a job with many rows", "COMPLETED", json!({"steps": [once], "data": rows, "output": "sort_by(data, &name)"})),
    ]
}

/// Runs it, downloads its rows if it has some, and gives how it ended.
async fn outcome(client: &Client, job: &Value) -> String {
    let mut job = job.clone();
    job["max_total_usd"] = json!("1");
    let request = client.request("POST", "/v1/batches").header("idempotency-key", unique());
    let answer = Answer::of(request.header("prefer", "wait=60").json(&job)).await;
    if let Some(link) = answer["links"]["csv"].as_str() {
        Client::new("", "").get(link).await;
    }
    answer["status"].as_str().unwrap_or("refused").to_owned()
}

#[tokio::test]
async fn the_hostile_mix_keeps_within_its_time_and_memory() {
    let inspector_port = free_port();
    let mut setup = Setup::new("hostile-mix").strict().flag("--inspector-port", inspector_port);
    // They are only searched, never called.
    setup
        .sources
        .0
        .extend(Sources::read(&root().join("catalog-src")).0.into_iter().filter(|(path, _)| path.contains('/')));
    let cases = hostile::cases();
    cases.iter().for_each(|case| case.add_tool(&mut setup.sources));
    let gateway = setup.start();
    let arguments = ["xtask/runtime/buffers.js".to_owned(), inspector_port.to_string(), "live".to_owned()];
    let heap = Group::start(&node(), &arguments, &[]);
    let (anonymous, account, other) = (gateway.anonymous(), gateway.account("50").await, gateway.account("50").await);
    let quick = Script::new([Reply::ok()]);

    let mut worst_ms: f64 = 0.0;
    let mut report = async |what: &str| {
        let peaks = anonymous.post("/__probe", json!({"forget_busy_ms": true})).await["strict"]["peaks"].clone();
        println!(
            "{what:>24}: {:>4} ms, {:>2} MiB of wasm memory",
            peaks["busy_ms"],
            peaks["wasm_bytes"].as_u64().unwrap() >> 20
        );
        worst_ms = worst_ms.max(peaks["busy_ms"].as_f64().unwrap());
    };
    anonymous.post("/v1/find", json!({"query": "search the web", "limit": 50, "include_contract": true})).await.ok();
    report("find").await;
    for case in &cases {
        case.quote(&anonymous).await;
        case.invoke(&account, &quick.tag).await;
        report(case.tool_id).await;
    }
    let huge = Script::new([Reply::json(json!({"text": "é\n".repeat(2_000_000), "list": vec![0; 2_000_000]}))]);
    let run = account.invoke("mock.slow", huge.input()).await.ok();
    let queries =
        ["pointer=/text&max_bytes=9999", "pointer=/list&max_bytes=9999", "search=x&pointer=/meta", "search=x"];
    let parts = queries.map(|query| format!("/v1/runs/{}/result?{query}", run.str("/run_id")));
    for part in &parts {
        account.get(part).await.ok();
    }
    report("parts of a 12 MB result").await;
    let jobs = jobs(&account, run.str("/run_id"), &quick).await;
    for (name, expected, job) in &jobs {
        assert_eq!(outcome(&account, job).await, *expected, "{name}");
        report(name).await;
    }

    let slow = Script::new([Reply::ok().after_ms(1_000)]);
    let large = json!({"tag": slow.tag, "data": "x".repeat(1_040_000)});
    let (.., invokes) = tokio::join!(
        join_all(cases.iter().map(|case| case.quote(&anonymous))),
        join_all(cases.iter().map(|case| case.invoke(&other, &quick.tag))),
        join_all((0..8).map(|_| other.invoke("mock.slow", huge.input()))),
        join_all(jobs.iter().map(|(.., job)| outcome(&account, job))),
        join_all(parts.iter().map(|part| account.get(part))),
        join_all((0..50).map(|_| account.invoke("mock.slow", large.clone()))),
    );
    report("all at once").await;

    let served = invokes.iter().filter(|answer| answer.status < 300).count();
    let most = |name: &str| heap.output().iter().filter_map(|line| line.strip_prefix(name)?.parse::<u64>().ok()).max();
    let javascript = most("javascript ").expect("the debugger answered");
    let wasm = gateway.assert_within_limits().await["wasm_bytes"].as_u64().unwrap();
    println!("{served} of 50 large invokes were served.");
    println!("Wasm memory reached {wasm} bytes, and JavaScript's live heap and buffers {javascript}.");
    assert!(wasm + javascript < MEMORY_BYTES_MAX);
    assert!(worst_ms <= BUSY_MS_MAX, "a request held the isolate for {worst_ms} ms");
}
