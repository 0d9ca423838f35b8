//! A batch's rows and a job's output: their links, their parts and their end.

use serde_json::{Value, json};
use toolbooth_tests::{Reply, Script, assert_has, eventually};

use super::{account, call, open, path, replying, run, setup};
use crate::hosts::content;

#[tokio::test]
async fn a_batchs_rows_download_with_their_inputs_and_can_be_searched() {
    let account = account().await;
    let (agent, key_id) = account.agent(json!({})).await;
    let long = json!({"text": format!("{}The lighthouse was built in 1759.", "Nothing here. ".repeat(30_000))});
    let script =
        Script::new([Reply::json(r#"{"text": "=1+1"}"#), Reply::json(long), Reply::bytes("image/png", vec![1, 2])]);
    let inputs: Vec<Value> = ["+4915550101", "b", "c", "d"].map(|data| json!({"tag": script.tag, "data": data})).into();
    let version = &account.call("mock.one_at_a_time", json!({})).await["pricing_version"];
    let batch = run(
        &agent,
        json!({"tool_id": "mock.one_at_a_time", "pricing_version": version, "inputs": inputs, "max_total_usd": "0.03"}),
    )
    .await
    .ok();

    let csv = open(&batch["links"]["csv"]).await.ok();
    assert!(csv.headers["content-disposition"].to_str().unwrap().starts_with("attachment"));
    let lines: Vec<String> = csv.text().lines().map(String::from).collect();
    assert_eq!(
        lines[0],
        "index,input.tag,input.data,tool_id,status,empty,charge_usd,run_id,output.text,link,error.code,error.message"
    );
    let run_id = batch.str("/calls/0/run_id");
    assert_eq!(
        lines[1],
        format!("0,{},'+4915550101,mock.one_at_a_time,COMPLETED,false,0.01,{run_id},'=1+1,,,", script.tag)
    );
    let rows: Vec<Value> =
        open(&batch["links"]["jsonl"]).await.text().lines().map(|line| line.parse().unwrap()).collect();
    assert_has!(json!(rows), [{"index": 0, "output": {"text": "=1+1"}}, {}, {}, {"input": inputs[3], "error": {"code": "BATCH_TOTAL_EXCEEDED"}}]);
    assert_eq!(open(&rows[2]["link"]).await.bytes, [1, 2]);

    let found =
        content(&agent, "get_result", json!({"batch_id": batch["batch_id"], "search": "lighthouse built"})).await;
    assert_eq!(found["passages"][0]["pointer"], "/1/output/text");
    let picked =
        content(&agent, "get_result", json!({"run_id": batch["batch_id"], "select": ["/*/index"], "limit": 2})).await;
    assert_has!(picked, {"value": [{"index": 0}, {"index": 1}], "total": 4});
    account.agent(json!({})).await.0.get(&format!("{}/result", path(&batch))).await.refused(404, "BATCH_NOT_FOUND");
    account.delete(&format!("/v1/keys/{key_id}")).await.ok();
    open(&batch["links"]["csv"]).await.refused(403, "FORBIDDEN");
}

#[tokio::test]
async fn a_large_output_is_previewed_for_a_model_and_can_be_erased() {
    let account = account().await;
    let script = replying(
        json!({"posts": (0..3_000).map(|n| json!({"n": n, "text": format!("post {n}")})).collect::<Vec<_>>()}),
    );
    let request = json!({"steps": [call(&account, "mock.flat", &script, json!({"id": "a"})).await], "output": "a.posts", "max_total_usd": "1", "wait": 50});
    let brief = content(&account, "run_batch", request).await;
    assert!(brief.to_string().len() < 3_000 && brief.get("output").is_none(), "{brief}");
    assert_has!(brief["output_preview"], {"total": 3_000});
    assert_eq!(open(&brief["links"]["csv"]).await.text().lines().count(), 3_001);

    let job = account.get(&format!("/v1/batches/{}", brief["batch_id"].as_str().unwrap())).await.ok();
    assert_eq!(job.list("/output").len(), 3_000);
    let result = format!("{}/result", path(&job));
    assert_has!(account.get(&format!("{result}?pointer=/2999/text")).await, {"value": "post 2999"});
    assert!(account.delete(&result).await.ok().get("output").is_none());
    account.get(&result).await.refused(404, "NO_RESULT");
}

#[tokio::test]
async fn an_output_and_the_inputs_of_skipped_calls_expire_with_the_results() {
    let gateway = setup("job-expiry").env("TOOLBOOTH_RETENTION_SECONDS", "3").start();
    let (account, script) = (gateway.account("1").await, replying(json!({"n": 1})));
    let step = call(&account, "mock.flat", &script, json!({"id": "a"})).await;
    let job = run(&account, json!({"steps": [step], "output": "[a]"})).await.ok();
    let one = call(&account, "mock.flat", &script, json!({})).await;
    let waterfall = run(&account, json!({"calls": [one, one], "mode": "first_success"})).await.ok();
    let rows = format!("{}/result", path(&waterfall));
    assert_has!(account.get(&rows).await, [{}, {"status": "SKIPPED", "input": script.input()}]);
    assert_eq!(open(&job["links"]["csv"]).await.text(), "n\r\n1\r\n");

    eventually("the inputs to go", 30, async || account.get(&rows).await[1]["input"].is_null().then_some(())).await;
    open(&job["links"]["csv"]).await.refused(404, "NO_RESULT");
    run(&account, json!({"steps": [step], "resume": job["batch_id"]})).await.refused(400, "INVALID_REQUEST");
}
