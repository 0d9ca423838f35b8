//! A node that is stopped or killed, or runs out of room.

use serde_json::json;
use toolbooth_tests::{
    Answer, Gateway, Reply, Script, assert_has, eventually,
    process::{free_port, signal},
    unique,
};

use super::node;

async fn until_ended(gateway: &Gateway) -> bool {
    eventually("the server to end", 60, async || gateway.process.lock().unwrap().succeeded()).await
}

#[tokio::test]
async fn sigterm_lets_calls_under_way_end_and_a_batch_goes_on_after_the_restart() {
    let mut gateway = node("server-sigterm").start();
    let account = gateway.account("1").await;
    let [left, awaited, batched] = [(); 3].map(|()| Script::new([Reply::ok().held()]));
    let unattended = account.start("mock.flat", left.input()).await;
    let calls = vec![account.call("mock.one_at_a_time", batched.input()).await; 3];
    let batch = account.start_batch(&json!({"calls": calls, "max_total_usd": "1"})).await;
    let late = Script::new([Reply::ok()]);
    let stop = async {
        for script in [&left, &awaited, &batched] {
            script.until_seen("", 1).await;
        }
        gateway.process.lock().unwrap().signal("TERM");
        let is_refused = async || Some(account.invoke("mock.free", late.input()).await).filter(|run| run.status != 200);
        eventually("new runs to be refused", 15, is_refused).await.refused(503, "UNAVAILABLE");
        assert_has!(account.reread(&unattended).await, {"status": "RUNNING"});
        awaited.release();
        batched.release();
    };
    let (attended, ()) = tokio::join!(account.invoke("mock.flat", awaited.input()), stop);
    assert_eq!(attended.ending(), ("COMPLETED", "charged", "0.01"));
    toolbooth_tests::pause(500).await;
    left.release();
    assert!(until_ended(&gateway).await);
    assert_eq!(batched.seen().len(), 1);

    gateway.crash_and_restart();
    let account = gateway.rejoin(&account);
    assert_eq!(account.reread(&unattended).await.ending(), ("COMPLETED", "charged", "0.01"));
    account.get(&format!("/v1/batches/{}?wait=30", batch.str("/batch_id"))).await.ok();
    assert_eq!((account.wallet().await, batched.seen().len()), (["0.95", "0"].map(String::from), 3));
}

#[tokio::test]
async fn a_second_signal_does_not_wait() {
    let gateway = node("server-impatient").start();
    let script = Script::new([Reply::ok().held()]);
    gateway.account("1").await.start("mock.slow", script.input()).await;
    script.until_seen("", 1).await;
    let mut process = gateway.process.into_inner().unwrap();
    process.signal("INT");
    process.wait_for("Stopping once");
    process.signal("INT");
    process.wait_for("stopped before its calls had ended");
}

#[tokio::test]
async fn what_was_acknowledged_outlasts_a_kill_of_the_runtime_or_of_the_server() {
    let mut gateway = node("server-kills").on_port(free_port()).start();
    let account = gateway.account("1").await;
    let script = Script::new([Reply::bytes("image/png", vec![7u8; 300_000])]);
    let first = account.invoke("mock.flat", script.input()).await.ok();
    signal(gateway.process.lock().unwrap().child("workerd").unwrap(), "KILL");
    gateway.process.lock().unwrap().wait_for("The runtime is serving again");
    let account = gateway.rejoin(&account);
    let second = account.invoke("mock.flat", script.input()).await.ok();

    // The port and the folder come free only if the runtime has ended with its server.
    gateway.process.lock().unwrap().signal("KILL");
    gateway.crash_and_restart();
    let account = gateway.rejoin(&account);
    for run in [first, second] {
        assert_eq!(account.get(&format!("/v1/runs/{}/result", run.str("/run_id"))).await.ok().bytes.len(), 300_000);
    }
    assert_eq!(account.wallet().await, ["0.98", "0"]);
    account.assert_audit_passes().await;
}

#[tokio::test]
async fn a_full_disk_refuses_new_runs_and_still_answers_for_old_ones() {
    let mut gateway = node("server-full").start();
    let account = gateway.account("1").await;
    let script = Script::new([Reply::ok()]);
    let call = account.call("mock.flat", script.input()).await;
    account.invoke_as("earlier", &call).await.ok();
    gateway.setup.env.push(("TOOLBOOTH_DISK_FREE_BYTES".to_owned(), u64::MAX.to_string()));
    gateway.crash_and_restart();
    let account = gateway.rejoin(&account);
    let batch = account.request("POST", "/v1/batches").json(&json!({"calls": [call], "max_total_usd": "1"}));
    for refusal in [account.invoke_as(&unique(), &call).await, Answer::of(batch).await] {
        assert!(refusal.refused(503, "UNAVAILABLE").str("/error/message").contains("disk is full"));
    }
    assert_has!(account.invoke_as("earlier", &call).await.ok(), {"replayed": true});
    assert_eq!((account.wallet().await, script.seen().len()), (["0.99", "0"].map(String::from), 1));
}
