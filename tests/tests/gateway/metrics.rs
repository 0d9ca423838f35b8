//! Metrics, log lines and `traceparent`, on any runtime.

use std::{fs, process::Command};

use serde_json::{Value, json};
use toolbooth_tests::{
    Answer, Reply, Script, Setup, assert_has, eventually,
    oauth::{App, Browser},
    unique,
};
use toolbooth_wire::DAY_MS;

use crate::hosts;

const TRACEPARENT: &str = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";

#[tokio::test]
async fn metrics_count_each_thing_once_and_their_token_reads_nothing_else() {
    let mut gateway = Setup::new("metrics").env("TOOLBOOTH_METRICS_TOKEN", "a-metrics-token").probed().start();
    let account = gateway.account("0.03").await;
    let scraper = account.with_token("a-metrics-token");
    let paid = account.invoke("mock.flat", Script::new([Reply::ok()]).input()).await.ok();
    account.invoke("mock.flat", Script::new([Reply::ok().after_ms(300)]).input()).await.ok();
    account.invoke("mock.flat", Script::new([Reply::ok().status(500)]).input()).await;
    account.invoke("mock.per_result", Script::new([Reply::ok().cut_short()]).input()).await;
    account.invoke("mock.seven", json!({"tag": "none"})).await.refused(402, "INSUFFICIENT_BALANCE");
    account.invoke("mock.flat", json!({})).await.refused(400, "INPUT_INVALID");
    hosts::call(&account, "get_run", json!({"run_id": "run_none"})).await;
    let refund = json!({"amount_usd": "0.004", "reference": "goodwill"});
    account.admin("POST", &format!("/runs/{}/refunds", paid.str("/run_id")), refund).await.ok();
    for stranger in [&gateway.anonymous(), &account] {
        stranger.get("/metrics").await.refused(401, "UNAUTHORIZED");
    }
    for path in ["/admin/v1/accounts", "/v1/wallet"] {
        scraper.get(path).await.refused(401, "UNAUTHORIZED");
    }

    let expected = [
        r#"toolbooth_calls_total{tool="mock.flat",status="COMPLETED"} 2"#,
        r#"toolbooth_calls_total{tool="mock.flat",status="FAILED"} 1"#,
        r#"toolbooth_calls_total{tool="mock.seven",status="BLOCKED"} 1"#,
        r#"toolbooth_call_duration_seconds_bucket{tool="mock.flat",le="120"} 2"#,
        r#"toolbooth_call_duration_seconds_count{tool="mock.flat"} 2"#,
        r#"toolbooth_charged_usd_total{tool="mock.flat"} 0.02"#,
        r#"toolbooth_refunded_usd_total{tool="mock.flat"} 0.004"#,
        r#"toolbooth_lost_usd_total{tool="mock.per_result"} 0.005"#,
        r#"toolbooth_refusals_total{code="INPUT_INVALID"} 1"#,
        r#"toolbooth_refusals_total{code="INSUFFICIENT_BALANCE"} 1"#,
        r#"toolbooth_refusals_total{code="RUN_NOT_FOUND"} 1"#,
    ];
    let has_every_count = |text: &String| expected.iter().all(|sample| text.lines().any(|line| line == *sample));
    let scrape = async || Some(scraper.get("/metrics").await.ok().text()).filter(has_every_count);
    let text = eventually("every count", 30, scrape).await;

    // The counts move from buckets into the stored totals, and outlast the window.
    gateway.move_clock(9 * DAY_MS).await;
    assert_eq!(gateway.admin().get("/metrics").await.ok().text(), text);
    gateway.crash_and_restart();
    let restarted = gateway.admin().get("/metrics").await.ok().text();
    assert!(has_every_count(&restarted), "{restarted}");

    // `.ci/run` makes sure that it is there.
    let file = gateway.setup.folder.join("metrics.txt");
    fs::write(&file, text).unwrap();
    match Command::new("promtool").args(["check", "metrics"]).stdin(fs::File::open(file).unwrap()).output() {
        Ok(verdict) => assert!(verdict.status.success(), "{verdict:?}"),
        Err(_) => println!("promtool is not installed, so it has not judged the metrics"),
    }
}

#[tokio::test]
async fn a_log_line_has_its_app_and_session_and_only_a_chosen_provider_gets_the_traceparent() {
    let mut setup = Setup::new("traceparent");
    let operator =
        json!({"providers": {"mock": {"traceparent": true}}, "tools": {"mock.seven": {"traceparent": false}}});
    setup.sources.0.insert("operator.yaml".to_owned(), operator.to_string());
    setup.sources.provider("other", json!({}));
    setup.sources.tool("other.flat", json!({}));
    let gateway = setup.start();
    let account = gateway.account("1").await;
    let (app, _) = App::register_at(&gateway).await.connect(&Browser::sign_in(&account).await, "/v1", json!({})).await;
    for (tool_id, expected) in [("mock.flat", Some(TRACEPARENT)), ("mock.seven", None), ("other.flat", None)] {
        let script = Script::new([Reply::ok()]);
        let mut call = app.call(tool_id, script.input()).await;
        call["session_id"] = "a-session".into();
        Answer::of(app.invoke_request(&unique(), &call).header("traceparent", TRACEPARENT)).await.ok();
        assert_eq!(script.seen()[0].headers.get("traceparent").map(|value| value.to_str().unwrap()), expected);
    }
    let logged = async || {
        gateway.log().iter().find_map(|line| line.parse::<Value>().ok().filter(|line| line["event"] == "run_finished"))
    };
    let line = eventually("the log line", 15, logged).await;
    assert_has!(line, {"session_id": "a-session", "person_id": null, "traceparent": TRACEPARENT});
    assert!(line["app_id"].is_string(), "{line}");
}
