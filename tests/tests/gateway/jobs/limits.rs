//! Jobs at their limits, and through a crash.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use toolbooth_tests::assert_has;

use super::{account, call, ended, open, replying, run, send, sent, setup};

#[tokio::test]
async fn two_thousand_rows_go_through_three_steps_and_a_crash_and_none_is_sent_twice() {
    let mut gateway = setup("job-crash").strict().start();
    let account = gateway.account("100").await;
    // Together the replies are larger than all that a job may keep.
    let scripts = [(); 3].map(|()| replying(json!({"verdict": "fine", "details": "word ".repeat(600)})));
    let mut steps = Vec::new();
    for (script, (id, list, row)) in
        scripts.iter().zip([("a", "data", "item"), ("b", "a", "item.item"), ("c", "b", "item.item.item")])
    {
        steps.push(
            call(
                &account,
                "mock.flat",
                script,
                json!({"id": id, "for_each": list, "bind": {"/data": format!("{row}.n")}}),
            )
            .await,
        );
    }
    let data: Vec<Value> =
        (0..2_000).map(|n| json!({"n": n, "name": format!("Lead {n}"), "domain": "example.com"})).collect();
    let output = "c[].{n: item.item.item.n, first: item.item.output.verdict, second: item.output.verdict, third: output.verdict}";
    let request = json!({"steps": steps, "data": data, "output": output, "max_total_usd": "60"});
    let job = send(&account, "job", 0, &request).await;
    assert_eq!(job.status, 202, "{}", job.text());
    for count in [1_000, 2_000] {
        scripts[0].until_seen("", count).await;
    }
    scripts[1].until_seen("", 300).await;
    gateway.crash_and_restart();
    assert!(scripts[2].seen().is_empty(), "the crash came too late to show anything");

    // Only its alarm wakes the account.
    scripts[2].until_seen("", 1).await;
    let account = gateway.rejoin(&account);
    let done = ended(&account, &job).await;
    for script in &scripts {
        let numbers: BTreeSet<String> = sent(script).iter().map(Value::to_string).collect();
        assert_eq!(numbers.len(), script.seen().len());
    }
    let completed = done["counts"]["COMPLETED"].as_u64().unwrap();
    assert!(completed >= 6_000 - 64, "{}", done["counts"]);
    assert_eq!(done.str("/total_charge_usd"), toolbooth_wire::Usd::from_cents(completed as u32).to_string());
    assert_eq!(done["output"][1_999], json!({"n": 1_999, "first": "fine", "second": "fine", "third": "fine"}));
    assert_eq!(open(&done["links"]["csv"]).await.text().lines().count(), 2_001);
    let peaks = gateway.assert_within_limits().await;
    println!("{completed} completed. {peaks}");
    assert!(peaks["wasm_bytes"].as_u64() < Some(64 << 20), "{peaks}");
    account.assert_audit_passes().await;
}

#[tokio::test]
async fn a_job_that_would_keep_too_much_says_so_and_can_be_mended_for_free() {
    let (account, script) = (account().await, replying(json!({"title": "T", "body": "x".repeat(3_000_000)})));
    let steps =
        [call(&account, "mock.flat", &script, json!({"id": "pages", "for_each": "data", "bind": {"/data": "item"}}))
            .await];
    let greedy = run(&account, json!({"steps": steps, "data": [1, 2, 3, 4, 5]})).await.ok();
    assert_has!(greedy, {"status": "FAILED", "steps": [{"errors": [{"code": "LIMIT_REACHED"}]}]});
    let mended = json!({"steps": steps, "data": [1, 2, 3, 4, 5], "output": "pages[].output.title", "resume": greedy["batch_id"]});
    assert_has!(run(&account, mended).await.ok(), {"total_charge_usd": "0", "output": vec!["T"; 5]});

    let too_many =
        run(&account, json!({"steps": steps, "data": vec![0; 5_001]})).await.refused(400, "EXPRESSION_FAILED");
    assert!(too_many.str("/error/message").contains("the limit is 5000"));
}
