use serde_json::json;
use toolbooth_tests::{Reply, Script, Setup, assert_has, catalog::flat};

#[tokio::test]
async fn a_retry_gets_the_original_run_after_the_tool_changes_or_goes() {
    let mut gateway = Setup::new("changed-tool").start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::json(r#"{"answer":42}"#)]));
    let call = account.call("mock.flat", script.input()).await;
    let original = account.invoke_as("k", &call).await.ok();
    let replay = json!({"run_id": original["run_id"], "replayed": true, "output": {"answer": 42}, "billing": {"customer_charge_usd": "0.01"}});

    gateway.setup.sources.tool("mock.flat", json!({"pricing": flat("0.02")}));
    gateway.crash_and_restart();
    let account = gateway.rejoin(&account);
    assert_has!(account.invoke_as("k", &call).await.ok(), replay);
    account.invoke_as("new", &call).await.refused(409, "PRICING_CHANGED");

    gateway.setup.sources.0.remove("mock/flat.json");
    gateway.crash_and_restart();
    let account = gateway.rejoin(&account);
    assert_has!(account.invoke_as("k", &call).await.ok(), replay);
    account.invoke_as("new", &call).await.refused(404, "TOOL_NOT_FOUND");
    assert_eq!((script.seen().len(), account.wallet().await), (1, ["0.99", "0"].map(String::from)));
}

#[tokio::test]
async fn a_run_that_a_crash_cuts_short_ends_by_itself() {
    let mut gateway = Setup::new("crash").start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::ok().held()]));
    let run = account.start("mock.flat", script.input()).await;
    script.until_seen("", 1).await;
    assert_eq!((run.status, account.wallet().await), (202, ["1", "0.01"].map(String::from)));

    gateway.crash_and_restart();
    // Nothing calls the account until its own alarm has ended the run.
    let line = gateway.process.lock().unwrap().wait_for(r#""event":"run_finished""#);
    assert!(line.contains(run.str("/run_id")));
    let account = gateway.rejoin(&account);
    assert_has!(account.reread(&run).await, {
        "status": "FAILED",
        "error": {"code": "OUTCOME_UNKNOWN", "origin": "platform", "retryable": false},
        "billing": {"reason": "waived_unknown_cost", "customer_charge_usd": "0"},
    });
    assert_eq!((script.seen().len(), account.wallet().await), (1, ["1", "0"].map(String::from)));
}

#[tokio::test]
async fn open_runs_resume_after_a_crash_on_the_terms_they_had() {
    let mut gateway = Setup::new("resume").env("TOOLBOOTH_SEND_SLOTS", "3").start();
    let account = gateway.account("1").await;
    let (safe, task) = (Script::new([Reply::ok().held(), Reply::ok()]), Script::task(&[r#"{"status":"running"}"#]));
    let (hog, queued) = (Script::new([Reply::ok().held()]), Script::new([Reply::ok()]));
    let polling = account.invoke("mock.task", task.input()).await;
    let sending = account.start("mock.safe", safe.input()).await;
    account.start("mock.one_at_a_time", hog.input()).await;
    safe.until_seen("", 1).await;
    hog.until_seen("", 1).await;
    let large = json!({"tag": queued.tag, "data": "x".repeat(100_000)});
    let waiting = account.start("mock.one_at_a_time", large.clone()).await;
    // Storing that input takes the last send slot, so another run can end only once the account knows it is stored.
    let next = account.start("mock.free", Script::new([Reply::ok()]).input()).await;
    assert_eq!(account.ended(&next).await["status"], "COMPLETED");
    assert_eq!(account.reread(&waiting).await["input"], large);
    assert_eq!(account.reread(&waiting).await["status"], "READY");

    gateway.setup.sources.0.retain(|path, _| !["mock/task.json", "mock/safe.json"].contains(&path.as_str()));
    gateway.setup.sources.tool("mock.one_at_a_time", json!({"pricing": flat("0.3")}));
    task.clone().on("poll", [Reply::json(r#"{"status":"done","units":4}"#)]);
    gateway.crash_and_restart();
    let account = gateway.rejoin(&account);
    assert_eq!(account.ended(&polling).await.ending(), ("COMPLETED", "charged", "0.04"));
    assert_eq!(account.ended(&sending).await.ending(), ("COMPLETED", "charged", "0.01"));
    assert_eq!(account.ended(&waiting).await.ending(), ("COMPLETED", "charged", "0.01"));
    let keys: Vec<_> = safe.seen().iter().map(|seen| seen.headers["idempotency-key"].clone()).collect();
    assert_eq!(keys, [sending.str("/run_id"); 2]);
    assert_eq!([task.seen().len(), hog.seen().len(), queued.seen().len()], [1, 1, 1]);
    assert_eq!(queued.seen()[0].json()["data"], large["data"]);
    assert_eq!(account.wallet().await, ["0.94", "0"]);
}

#[tokio::test]
async fn a_task_that_finished_during_downtime_is_polled_once_more() {
    let start: toolbooth_wire::Millis = "2027-03-01T00:00:00Z".parse().unwrap();
    let mut gateway = Setup::new("downtime").clock_at(start).start();
    let account = gateway.account("1").await;
    let [finished, endless] = [(); 2].map(|()| Script::task(&[r#"{"status":"running"}"#]));
    let runs =
        [account.invoke("mock.task", finished.input()).await, account.invoke("mock.task", endless.input()).await];

    gateway.process.lock().unwrap().kill();
    finished.on("poll", [Reply::json(r#"{"status":"done","units":3}"#)]);
    gateway.setup.env.push(("TOOLBOOTH_PROBE_CLOCK".to_owned(), start.plus(3_600_000).to_string()));
    gateway.crash_and_restart();
    let account = gateway.rejoin(&account);
    assert_eq!(account.ended(&runs[0]).await.ending(), ("COMPLETED", "charged", "0.03"));
    assert_eq!(account.ended(&runs[1]).await.ending(), ("TIMED_OUT", "waived_timeout", "0"));
}
