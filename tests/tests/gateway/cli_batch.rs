//! `toolbooth batch` and `toolbooth approvals`.

use serde_json::{Value, json};
use toolbooth_tests::{
    Client, Reply, Script, assert_has,
    gateway::account,
    process::{Finished, scratch, text},
    unique,
};

async fn batch(client: &Client, name: &str, content: &[u8], flags: &str) -> Finished {
    let file = scratch(&format!("batch-{}", unique())).join(name);
    std::fs::write(&file, content).unwrap();
    let finished =
        client.run("toolbooth", &[&["batch", text(&file)], &flags.split(' ').collect::<Vec<_>>()[..]].concat()).await;
    std::fs::remove_dir_all(file.parent().unwrap()).unwrap();
    finished
}

#[tokio::test]
async fn a_table_gives_the_same_inputs_however_it_was_saved() {
    let account = account("1").await;
    let saved = [
        "tag,limit,depth,text\nTAG,2,deep,\"a, \"\"b\"\"\nc\"\nTAG,,,007\n",
        "\u{feff}Tag;Limit;DEPTH;Text;Note\r\nTAG;2.0;Deep;\"a, \"\"b\"\"\r\nc\";x\r\n;;;;\r\n TAG ;;;007\r\n\r\n",
        "Leads, March\r\rtext\ttag\tlimit\tdepth\r\"a, \"\"b\"\"\nc\"\tTAG\t2\tdeep\rtext\ttag\tlimit\tdepth\r007\tTAG",
        "\u{feff}{\"tag\":\"TAG\",\"limit\":2,\"depth\":\"deep\",\"text\":\"a, \\\"b\\\"\\nc\"}\r\n\r\n{\"tag\":\"TAG\",\"text\":\"007\"}",
    ];
    for content in saved {
        let script = Script::new([Reply::json(r#"{"results":[]}"#)]);
        let content = content.replace("TAG", &script.tag);
        batch(&account, "leads.txt", content.as_bytes(), "--tool mock.meters --max-total-usd 1").await.ok();
        let mut sent: Vec<Value> = script.seen().iter().map(|seen| seen.json()).collect();
        sent.sort_by_key(|input| input["limit"].as_u64());
        let expected = json!([{"limit": 2, "depth": "deep", "text": "a, \"b\"\nc"}, {"limit": 5, "depth": "basic", "text": "007"}]);
        assert_has!(json!(sent), expected);
    }
}

#[tokio::test]
async fn a_file_that_is_unclear_is_refused_with_its_line_and_nothing_runs() {
    let account = account("1").await;
    let too_long = format!("tag\n{}", "t\n".repeat(501));
    let cases: [(&str, &[u8], &str); 10] = [
        ("a.csv", b"tag,limit\nt,1\n\nt,1.000\n", "Line 4 has `1.000` for `limit`"),
        ("a.csv", b"tag,limit\nt,1\nt,900\n", "Line 3: "),
        ("a.csv", b"tag,text\nt,a,b\n", "Line 2 has more cells"),
        ("a.csv", b"tag,text\nt,\"a\nt,b\n", "Line 2 opens a quote"),
        ("a.csv", b"tag,Tag\nt,u\n", "Two columns"),
        ("a.csv", b"t\nu\n", "needs a header row"),
        ("a.csv", b"tag\n", "no rows"),
        ("a.csv", b"tag,text\nt,caf\xe9\n", "UTF-8"),
        ("a.csv", too_long.as_bytes(), "limit of 500 rows"),
        ("a.jsonl", b"{\"tag\":\"t\"}\n{\"tag\":\n", "Line 2 is not"),
    ];
    for (name, content, message) in cases {
        let refused = batch(&account, name, content, "--tool mock.meters --max-total-usd 1").await;
        assert!(refused.code == Some(2) && refused.err.contains(message), "{message}: {refused:?}");
    }
    assert_has!(account.get("/v1/runs").await, {"runs": []});
}

#[tokio::test]
async fn each_input_gets_a_row_whose_cells_stay_text() {
    let reply = json!({"name": "=HYPERLINK(1);@x", "score": -2}).to_string();
    let (account, script) = (account("1").await, Script::new([Reply::json(reply).after_ms(1_500)]));
    let content = format!("status,tag\n+new,{0}\nold,{0}\n", script.tag);
    let flags = "--tool mock.flat --max-total-usd 0.01 --select /name,/score";
    let done = batch(&account, "leads.csv", content.as_bytes(), flags).await;
    let rows: Vec<Vec<&str>> = done.out.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(
        rows[0],
        ["status", "tag", "toolbooth_status", "charge_usd", "run_id", "error", "output/name", "output/score"]
    );
    assert_eq!(
        [rows[1][0], rows[1][2], rows[1][3], rows[1][6], rows[1][7]],
        ["'+new", "COMPLETED", "0.01", "'=HYPERLINK(1);'@x", "-2"]
    );
    assert_eq!((rows.len(), rows[2][2], done.code), (3, "BLOCKED", Some(4)));
    assert!(done.err.contains("is RUNNING") && done.err.contains("$0.01 of $0.01 is charged"), "{}", done.err);
}

#[tokio::test]
async fn whole_calls_make_a_waterfall_and_large_outputs_are_gathered() {
    let (account, large) = (account("1").await, Script::new([Reply::json(json!({"text": "x".repeat(250_000)}))]));
    let call = |tool_id: &str, script: &Script| format!("{}\n", json!({"tool_id": tool_id, "input": script.input()}));
    let steps = call("mock.finder", &Script::new([Reply::json("{}")])) + &call("mock.flat", &large);
    let found = batch(&account, "steps.jsonl", steps.as_bytes(), "--mode first_success --max-total-usd 1 --json").await;
    assert_has!(found.ok().json(), {"success_index": 1});

    let all =
        batch(&account, "all.jsonl", call("mock.flat", &large).repeat(12).as_bytes(), "--max-total-usd 1").await.ok();
    assert_eq!(all.out.lines().filter(|line| line.len() > 250_000).count(), 12);
}

#[tokio::test]
async fn an_owner_sets_a_rule_and_approves_a_call() {
    let (account, script) = (account("1").await, Script::new([Reply::ok()]));
    let key = account.run("toolbooth", &["keys", "create", "k", "--approve-writes", "--json"]).await.ok().json();
    let (agent, input) = (account.with_token(key["key"].as_str().unwrap()), script.input().to_string());
    let invoke = async || agent.run("toolbooth", &["invoke", "mock.write", "--input", &input, "--json"]).await;
    let blocked = invoke().await;
    let id = blocked.json()["error"]["details"]["approval_id"].as_str().unwrap().to_owned();
    assert_eq!(blocked.code, Some(4));
    assert!(account.run("toolbooth", &["approvals"]).await.ok().out.contains(&id));
    assert!(account.run("toolbooth", &["approvals", "approve", &id]).await.ok().out.contains(&script.tag));
    agent.run("toolbooth", &["approvals", "get", &id, "--wait"]).await.ok();
    invoke().await.ok();
    account.run("toolbooth", &["approvals", "rule", key["key_id"].as_str().unwrap()]).await.ok();
    invoke().await.ok();
}

#[tokio::test]
async fn a_batchs_output_runs_again_with_the_same_inputs() {
    let mut setup = toolbooth_tests::Setup::new("run-again");
    let inputs = json!({"longitude": {"type": "number"}, "phone": {"type": "string"}, "status": {"type": "string"}});
    setup.sources.tool("mock.place", json!({"input_schema": {"properties": inputs}}));
    let gateway = setup.start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::ok()]));
    let mut table = format!("tag,longitude,phone\n{},-122.4194,+4915550101\n", script.tag);
    for _ in 0..3 {
        table = batch(&account, "a.csv", table.as_bytes(), "--tool mock.place --max-total-usd 1").await.ok().out;
        assert!(table.contains(",-122.4194,'+4915550101,"), "{table}");
    }
    let sent: Vec<String> = script.seen().iter().map(|seen| seen.json().to_string()).collect();
    assert_eq!(sent, [r#"{"longitude":-122.4194,"phone":"+4915550101"}"#; 3]);
}

#[tokio::test]
async fn no_column_of_ours_passes_for_an_input_after_json_lines() {
    let mut setup = toolbooth_tests::Setup::new("lines-again");
    setup.sources.tool("mock.embed", json!({"input_schema": {"properties": {"input": {"type": "string"}}}}));
    let gateway = setup.start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::ok()]));
    let (line, out) =
        (json!({"tag": script.tag, "input": "hello"}).to_string(), scratch("lines-again-out").join("out.csv"));
    let flags = "--tool mock.embed --max-total-usd 1";
    batch(&account, "in.jsonl", line.as_bytes(), &format!("{flags} -o {}", text(&out))).await.ok();
    let again = batch(&account, "out.csv", &std::fs::read(&out).unwrap(), flags).await;
    assert!(again.err.contains("needs a header row that names some of the tool's inputs"), "{again:?}");
}
