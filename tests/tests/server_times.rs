//! Times a package's first start, and how soon it serves an edit. It prints the figures beside their targets.

use std::time::{Duration, Instant};

use serde_json::json;
use toolbooth_tests::{
    Client,
    catalog::{Sources, flat},
    package, pause,
    process::{Group, scratch, text},
};

const ROUNDS: usize = 7;

fn report(what: &str, mut times: Vec<Duration>, target_s: u64) {
    times.sort();
    let (median, worst) = (times[times.len() / 2], times[times.len() - 1]);
    let verdict = if worst <= Duration::from_secs(target_s) { "met" } else { "MISSED" };
    println!("{what}: median {median:.2?}, worst {worst:.2?}, target {target_s} s, {verdict}");
}

fn start(more: &[&str]) -> (Group, Client) {
    let data = scratch("server-times-data");
    let arguments = [&["serve", "--listen", "127.0.0.1:0", "--data", text(&data)], more].concat();
    let mut server = Group::start(&package::folder().join("toolbooth-server"), &arguments, &[]);
    let client = Client::new(&server.wait_for("Toolbooth is ready at"), "");
    (server, client)
}

#[tokio::test]
async fn a_start_and_an_edit() {
    let mut starts = Vec::new();
    for _ in 0..ROUNDS {
        let started = Instant::now();
        let (_server, client) = start(&[]);
        client.post("/v1/find", json!({"query": "search the web"})).await.ok();
        starts.push(started.elapsed());
    }
    report("From a first start to its first find", starts, 2);

    let (own, shipped) = (scratch("server-times-catalog"), package::folder().join("catalog-src"));
    let mut sources = Sources::default();
    sources.provider("own", json!({}));
    sources.write(&own);
    let (_server, client) =
        start(&["--catalog", text(&shipped), "--catalog", text(&own), "--allow-private", "127.0.0.1"]);
    let mut edits = Vec::new();
    for round in 1..=ROUNDS {
        let words = format!("Counts the crates in depot number {round}.");
        sources.tool("own.stock", json!({"description": words, "pricing": flat(&format!("0.0{round}"))}));
        // So that the edits meet the watcher at different moments.
        pause(fastrand::u64(..400)).await;
        let edited = Instant::now();
        std::fs::write(own.join("own/stock.json"), &sources.0["own/stock.json"]).unwrap();
        while !client.get("/v1/tools/own.stock").await.text().contains(&words) {
            assert!(edited.elapsed() < Duration::from_secs(120), "the edit was not served");
            pause(10).await;
        }
        edits.push(edited.elapsed());
    }
    report("From an edit of a price and a description to its being served", edits, 3);
}
