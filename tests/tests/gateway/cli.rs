//! The `toolbooth` command.

use serde_json::json;
use toolbooth_tests::{
    Client, Reply, Script, assert_has,
    gateway::{ADMIN_TOKEN, account},
    process::{Finished, Group, cli, finished, scratch},
};

async fn toolbooth(client: &Client, line: &str) -> Finished {
    client.run("toolbooth", &line.split(' ').collect::<Vec<_>>()).await
}

#[tokio::test]
async fn input_comes_inline_from_a_file_or_from_a_pipe() {
    let (account, script, folder) =
        (account("1").await, Script::new([Reply::json(r#"{"big":12345678901234567890.10}"#)]), scratch("cli-input"));
    let (input, file) = (script.input().to_string(), folder.join("input.json"));
    std::fs::write(&file, format!("\u{feff}{input}\r\n")).unwrap();
    let run = toolbooth(&account, &format!("invoke mock.seven --input {input} --session-id s --json")).await.ok();
    assert!(run.out.contains("12345678901234567890.10"));
    assert_has!(run.json(), {"channel": "cli", "session_id": "s", "billing": {"customer_charge_usd": "0.07"}});
    assert!(
        toolbooth(&account, &format!("invoke mock.seven --input @{}", file.display()))
            .await
            .ok()
            .out
            .contains("COMPLETED")
    );
    for _ in 0..2 {
        account
            .run(
                "sh",
                &["-c", &format!("echo '{input}' | toolbooth invoke mock.seven --input - --idempotency-key once")],
            )
            .await
            .ok();
    }
    assert_has!(toolbooth(&account, "wallet --json").await.ok().json(), {"balance_usd": "0.79"});
}

#[tokio::test]
async fn each_way_of_failing_has_its_own_exit_code() {
    let (account, failing) = (account("0.05").await, Script::new([Reply::ok().status(500)]).input());
    let closed = format!("http://127.0.0.1:{}", toolbooth_tests::process::free_port());
    let cases = [
        ("invoke mock.flat --input {}".to_owned(), 2),
        ("invoke mock.flat --input {".to_owned(), 2),
        ("wallet --api-key wrong".to_owned(), 3),
        (format!("invoke mock.seven --input {failing}"), 4),
        (format!("invoke mock.flat --input {failing}"), 5),
        ("describe mock.flot".to_owned(), 6),
        (format!("invoke mock.flat --input {failing} --pricing-version old"), 7),
        (format!("wallet --url {closed}"), 8),
    ];
    for (line, code) in cases {
        assert_eq!(toolbooth(&account, &line).await.code, Some(code), "{line}");
        assert!(toolbooth(&account, &format!("{line} --json")).await.json()["error"]["code"].is_string(), "{line}");
    }
}

#[tokio::test]
async fn a_retry_reuses_its_key() {
    let gateway = Script::new([]).on(
        "v1",
        [
            Reply::json("busy").status(503),
            Reply::json("{").cut_short(),
            Reply::json(r#"{"object":"run","completed_at":"now"}"#),
        ],
    );
    let client = Client::new(&format!("{}/{}", *toolbooth_tests::provider::URL, gateway.tag), "key");
    toolbooth(&client, "invoke a.b --pricing-version 1").await.ok();
    let keys: Vec<_> = gateway.seen_at("v1").iter().map(|seen| seen.headers["idempotency-key"].clone()).collect();
    assert_eq!(keys, [&keys[0]; 3]);
}

#[tokio::test]
async fn ctrl_c_says_how_to_resume() {
    let (account, script) = (account("1").await, Script::new([Reply::ok().held()]));
    let env = [("TOOLBOOTH_URL", &account.url), ("TOOLBOOTH_API_KEY", &account.token)]
        .map(|(name, value)| (name.to_owned(), value.clone()));
    let mut invoke = Group::start(&cli(), &["invoke", "mock.flat", "--input", &script.input().to_string()], &env);
    invoke.wait_for("is RUNNING");
    account.run("sh", &["-c", &format!("kill -INT {}", invoke.id())]).await.ok();
    let resume = invoke.wait_for("Resume: toolbooth");
    script.release();
    assert!(toolbooth(&account, &resume).await.ok().out.contains("COMPLETED"));
    assert_eq!(script.seen().len(), 1);
}

#[tokio::test]
async fn a_providers_escape_codes_are_shown_as_text() {
    let (account, evil) = (account("1").await, "\u{1b}]0;owned\u{7}\u{9b}2J");
    for reply in [
        Reply::bytes("text/plain", evil),
        Reply::json(json!({evil: evil})),
        Reply::json(json!({"error": evil})).status(400),
    ] {
        let input = Script::new([reply]).input();
        for flag in ["", " --json"] {
            let shown = toolbooth(&account, &format!("invoke mock.flat --input {input}{flag}")).await;
            assert!(shown.out.contains("owned") && !(shown.out + &shown.err).contains(['\u{1b}', '\u{7}', '\u{9b}']));
        }
    }
}

#[tokio::test]
async fn every_command_reaches_its_route() {
    let account = account("1").await;
    let run = account.invoke("mock.flat", Script::new([Reply::json("[5,6,7]")]).input()).await;
    let (id, run_id) = (&account.id, run.str("/run_id"));
    let cases = [
        ("find scripted tool --provider keyless", "keyless.flat"),
        ("describe mock.per_result", "$0.001 per result"),
        (r#"quote mock.per_result --input {"tag":"x","limit":30}"#, "0.03"),
        ("discover --provider mock --execution-modes async --limit 9", "mock.task_late"),
        ("catalog --provider mock", "mock.seven"),
        ("feedback thanks --kind other", "Sent"),
        ("runs list --status completed", run_id),
        (&format!("runs stop {run_id}"), "COMPLETED"),
        (&format!("runs result {run_id}"), "[5,6,7]"),
        (&format!("runs result {run_id} --offset 1 --limit 1"), "[6]"),
        ("usage --group-by tool", "mock.flat"),
        ("usage --csv", "charged_usd"),
        ("ledger", "charge"),
        ("keys create helper --day-usd 2 --allowed-providers mock", "tb1_"),
        ("keys", "day_usd 2"),
        ("budgets set --month-usd 3", "2.99"),
        ("whoami", "2.99"),
        ("budgets remove", "account"),
        ("budgets", "day_usd 2"),
        ("completions bash", "complete"),
        ("admin create Other", "acct_"),
        ("admin accounts --limit 200", "Other"),
        (&format!("admin credit {id} 2 --reference r"), "2.99"),
        (&format!("admin refund {id} {run_id} --reference r"), "3"),
        (&format!("admin adjust {id} -0.25 --reason typo --reference r"), "2.75"),
        (&format!("admin ledger {id} --without-charges"), "typo"),
        (&format!("admin grant {id} mock.granted"), "mock.granted"),
        (&format!("admin account {id} --loss-allowance-usd 7"), "7"),
        (&format!("admin keys {id} list"), "helper"),
        (&format!("admin runs {id}"), run_id),
        (&format!("admin audit {id}"), "yes"),
        (&format!("admin run {run_id}"), id),
        ("admin all-runs --status failed --tool-id nothing", "None"),
        ("changes", "set_budget"),
        (&format!("admin changes {id}"), "adjust"),
        ("admin enable nothing", "None"),
        ("admin feedback", "thanks"),
        ("admin margin", "MARGIN"),
    ];
    for (line, expected) in cases {
        let mut command = account.command("toolbooth", &line.split(' ').collect::<Vec<_>>());
        command.env("TOOLBOOTH_ADMIN_TOKEN", ADMIN_TOKEN);
        let shown = finished(command).await.ok().out;
        assert!(shown.contains(expected), "{line}:\n{shown}");
    }
}
