//! Async tools, stopping and pacing.

use futures::future::join_all;
use serde_json::json;
use toolbooth_tests::{Reply, Script, assert_has, gateway::account, unique};

const RUNNING: &str = r#"{"status":"running","units":1}"#;

#[tokio::test]
async fn a_task_answers_202_once_taken_and_is_polled_with_backoff_to_its_end() {
    let account = account("1").await;
    let script =
        Script::task(&[RUNNING, RUNNING, RUNNING, RUNNING, RUNNING, RUNNING, r#"{"status":"done","units":3}"#]);
    let run = account.invoke("mock.task", script.input()).await;
    assert_eq!(run.status, 202);
    assert_has!(run, {
        "status": "RUNNING",
        "stoppable": true,
        "provider_response": {"task_id": script.tag, "status": "queued", "outcome": "pending"},
        "billing": {"status": "reserved", "reserved_usd": "0.1"},
    });
    let ended = account.get(&format!("/v1/runs/{}?wait=30", run.str("/run_id"))).await;
    assert_eq!((ended.ending(), &ended["output"]["units"]), (("COMPLETED", "charged", "0.03"), &json!(3)));
    let polls = script.seen_at("poll");
    // 50 ms, growing by half: the last wait is more than half a second.
    assert!((polls[6].at - polls[5].at).as_millis() > 500);
    assert_eq!((script.seen().len(), account.wallet().await), (1, ["0.97", "0"].map(String::from)));
}

#[tokio::test]
async fn each_of_the_providers_endings_is_mapped_and_billed_by_the_tools_rules() {
    let account = account("5").await;
    let cases = [
        ("mock.task", "failed", ("FAILED", "charged", "0.02")),
        ("mock.task", "cancelled", ("STOPPED", "charged", "0.02")),
        ("mock.task", "expired", ("TIMED_OUT", "charged", "0.02")),
        ("mock.task_absorbed", "failed", ("FAILED", "waived_provider_error", "0")),
        ("mock.task_absorbed", "cancelled", ("STOPPED", "waived_stopped", "0")),
        ("mock.task_absorbed", "expired", ("TIMED_OUT", "waived_timeout", "0")),
    ];
    for (tool_id, status, ending) in cases {
        let said = Reply::json(json!({"status": status, "units": 2}));
        let script = Script::task(&[]).on("poll", [Reply::ok().status(502), said]);
        assert_eq!(account.ended(&account.invoke(tool_id, script.input()).await).await.ending(), ending);
    }
    assert_has!(account.admin("GET", "", json!(null)).await, {"loss_today_usd": "0.04"});
}

#[tokio::test]
async fn a_provisional_cost_is_read_again_before_the_result_is_fetched() {
    let account = account("1").await;
    let script = Script::task(&[]).on("result", [Reply::json("[1,2]")]);
    let done = |units: u32| Reply::json(json!({"status": "done", "units": units, "set": script.tag}));
    script.clone().on("poll", [done(1), done(6)]);
    let run = account.ended(&account.invoke("mock.task_late", script.input()).await).await;
    assert_eq!((run.ending(), &run["output"]), (("COMPLETED", "charged", "0.06"), &json!([1, 2])));
    let polls = script.seen_at("poll");
    assert!((polls[1].at - polls[0].at).as_millis() >= 700);
}

#[tokio::test]
async fn stopping_waits_for_the_provider_and_a_task_that_finishes_first_is_completed() {
    let account = account("1").await;
    for (last, ending) in [("cancelled", ("STOPPED", "charged", "0.02")), ("done", ("COMPLETED", "charged", "0.02"))] {
        let script = Script::task(&[RUNNING]);
        let run = account.invoke("mock.task", script.input()).await;
        assert_has!(account.stop(&run).await.ok(), {"status": "STOPPING", "billing": {"status": "reserved"}});
        script.until_seen("cancel", 1).await;
        assert_has!(account.stop(&run).await.ok(), {"status": "STOPPING"});
        script.clone().on("poll", [Reply::json(json!({"status": last, "units": 2}))]);
        assert_eq!(account.ended(&run).await.ending(), ending);
        assert_eq!((account.stop(&run).await.ok().ending(), script.seen_at("cancel").len()), (ending, 1));
    }
}

#[tokio::test]
async fn the_deadline_ends_a_stop_that_is_ignored_and_cancels_a_task_that_runs_over() {
    let (account, deaf, slow) = (account("1").await, Script::task(&[RUNNING]), Script::task(&[RUNNING]));
    let stopping = account.invoke("mock.task_quick", deaf.input()).await;
    account.stop(&stopping).await.ok();
    let running = account.invoke("mock.task_quick", slow.input()).await;
    assert_eq!(account.ended(&stopping).await.ending(), ("STOPPED", "waived_stopped", "0"));
    assert_eq!(account.ended(&running).await.ending(), ("TIMED_OUT", "waived_timeout", "0"));
    slow.until_seen("cancel", 1).await;
    assert_eq!(account.wallet().await, ["1", "0"]);
}

#[tokio::test]
async fn a_reply_that_is_not_ready_is_asked_for_again_and_charged_once() {
    let script = Script::new([Reply::ok().status(202), Reply::ok().status(202), Reply::json("42")]);
    let run = account("1").await.invoke("mock.repeat", script.input()).await;
    assert_eq!((run.ending(), &run["output"], script.seen().len()), (("COMPLETED", "charged", "0.01"), &json!(42), 3));
}

#[tokio::test]
async fn runs_past_a_providers_concurrency_wait_in_ready_and_stop_for_free() {
    let (account, script) = (account("1").await, Script::new([Reply::ok().held()]));
    let start = async || account.start("mock.one_at_a_time", script.input()).await;
    let (first, second, third) = (start().await, start().await, start().await);
    assert_eq!([&first, &second, &third].map(|run| run.str("/status")), ["RUNNING", "READY", "READY"]);
    assert_eq!(account.stop(&second).await.ending(), ("STOPPED", "waived_stopped", "0"));
    script.until_seen("", 1).await;
    // A run is RUNNING before its request leaves, so this one has not been sent.
    assert_eq!(account.reread(&third).await["status"], "READY");
    assert_eq!(script.seen().len(), 1);
    script.release();
    assert_eq!(account.ended(&third).await.ending(), ("COMPLETED", "charged", "0.01"));
    assert_eq!((script.seen().len(), account.wallet().await), (2, ["0.98", "0"].map(String::from)));
}

#[tokio::test]
async fn runs_past_a_providers_rate_are_spaced_out() {
    let (account, script) = (account("1").await, Script::new([Reply::ok()]));
    let call = account.call("mock.five_a_second", script.input()).await;
    let runs = join_all((0..8).map(async |_| account.invoke_as(&unique(), &call).await.ok())).await;
    let mut starts: Vec<toolbooth_wire::Millis> =
        runs.iter().map(|run| run.str("/started_at").parse().unwrap()).collect();
    starts.sort();
    assert!(starts.windows(2).all(|pair| pair[1].since(pair[0]) >= 200), "{starts:?}");
    assert_eq!(account.wallet().await, ["0.92", "0"]);
}

#[tokio::test]
async fn a_hundred_slow_calls_of_one_account_overlap() {
    let (account, script) = (account("1").await, Script::new([Reply::ok().held()]));
    let call = account.call("mock.flat", script.input()).await;
    // The provider answers none until it has all of them at once.
    let release = async {
        script.until_seen("", 100).await;
        script.release();
    };
    let calls = join_all((0..100).map(async |_| account.ended(&account.invoke_as(&unique(), &call).await).await));
    assert!(tokio::join!(calls, release).0.iter().all(|run| run["status"] == "COMPLETED"));
    assert_eq!(account.wallet().await, ["0", "0"]);
}
