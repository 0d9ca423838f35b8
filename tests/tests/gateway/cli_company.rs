//! Connections, rules and webhooks through the `toolbooth` command, and connections through the two clients.

use std::{path::Path, sync::LazyLock};

use serde_json::{Value, json};
use toolbooth_tests::{
    Account, Client, Gateway, Reply, Runner, Script, Setup, assert_has,
    process::{Finished, Group, cli, node, root, scratch, text},
    provider,
};

static GATEWAY: LazyLock<Gateway> = LazyLock::new(|| {
    let mut setup = Setup::new("cli-company").run_by(Runner::Development);
    let address = |path: &str| format!("{}/{path}", *provider::URL);
    let oauth = json!({"client_id": "NOTES_ID", "authorization_url": address("ask"), "token_url": address("token")});
    setup.sources.provider("notes", json!({"auth": {"oauth2": oauth}}));
    setup.sources.tool("notes.read", json!({}));
    setup.env("NOTES_ID", "gateway").start()
});

/// `line` is for a shell.
async fn toolbooth(client: &Client, line: &str) -> Finished {
    piped(client, "", line).await
}

async fn piped(client: &Client, input: &str, line: &str) -> Finished {
    client.run("sh", &["-c", &format!(r#"printf %s "$0" | toolbooth {line}"#), input]).await
}

async fn connect(account: &Account, name: &str) {
    let line = format!("connections add notes --name {name} --with-key");
    let Finished { out, err, .. } = piped(account, &format!("token-of-{name}\r\n"), &line).await.ok();
    assert!(out.contains("con_") && !(out + &err).contains("token-of"));
}

fn start(client: &Client, program: &Path, arguments: &[&str]) -> Group {
    let env = [("TOOLBOOTH_URL", &*client.url), ("TOOLBOOTH_API_KEY", &client.token), ("PYTHONPATH", "clients/python")];
    Group::start(program, arguments, &env.map(|(name, value)| (name.to_owned(), value.to_owned())))
}

#[tokio::test]
async fn a_call_waits_for_its_connection_and_then_names_one_of_several() {
    let (account, script) = (GATEWAY.account("1").await, Script::new([Reply::ok()]));
    let (input, page) = (script.input().to_string(), format!("{}/#/connections", account.url));
    let call = format!("invoke notes.read --input '{input}'");
    let blocked = toolbooth(&account, &call).await;
    assert!(blocked.code == Some(4) && blocked.err.contains(&page), "{blocked:?}");
    assert!(toolbooth(&account, "find notes.read").await.ok().out.contains("needed"));
    let link = toolbooth(&account, "connections add notes --name 'my work' --shared").await.ok().out;
    assert_eq!(link.trim(), format!("{page}?provider=notes&name=my+work&shared=true"));
    assert_eq!(toolbooth(&account, "connections add nots").await.code, Some(6));

    let mut waiting = start(&account, &cli(), &["invoke", "notes.read", "--input", &input, "--wait-for-person", "60"]);
    assert!(waiting.wait_for("Connect at").starts_with(&page));
    connect(&account, "work").await;
    assert_eq!(waiting.wait_for("Connection"), "work");

    connect(&account, "home").await;
    let unclear = toolbooth(&account, &call).await;
    let said = unclear.out + &unclear.err;
    assert!(["home", "work", "--connection"].iter().all(|word| said.contains(word)), "{said}");
    assert!(toolbooth(&account, "describe notes.read").await.ok().out.contains("one of home, work"));
    toolbooth(&account, &format!("{call} --connection home")).await.ok();
    piped(&account, &input, "batch - --tool notes.read --max-total-usd 1 --connection work").await.ok();
    let sent: Vec<_> = script.seen().iter().map(|seen| seen.headers["authorization"].clone()).collect();
    assert_eq!(sent, ["Bearer token-of-work", "Bearer token-of-home", "Bearer token-of-work"]);

    let (agent, _) = account.agent(json!({})).await;
    for line in ["connections add mock --with-key", "connections remove home"] {
        let refused = piped(&agent, "a-made-up-key", line).await;
        assert!(refused.code == Some(3) && refused.err.contains(&page), "{refused:?}");
    }
    piped(&account, r#"{"secrets": {"MOCK_KEY": "a-made-up-key"}}"#, "connections add mock --name home --with-key")
        .await
        .ok();
    assert!(toolbooth(&account, "connections remove Home").await.err.contains("--provider"));
    toolbooth(&account, "connections remove Home --provider notes").await.ok();
    let left = toolbooth(&agent, "connections").await.ok().out;
    assert_eq!(left.matches("the account's").count(), 2, "{left}");
}

#[tokio::test]
async fn a_call_waits_for_its_approval_only_as_long_as_it_is_told() {
    let (account, input) = (GATEWAY.account("1").await, Script::new([Reply::ok()]).input().to_string());
    let (agent, _) = account.agent(json!({"approval": {"writes": true}})).await;
    assert_eq!(toolbooth(&agent, &format!("invoke mock.write -i '{input}' --wait-for-person 2")).await.code, Some(4));
    let mut waiting = start(&agent, &cli(), &["invoke", "mock.write", "--input", &input, "--wait-for-person", "60"]);
    let link = waiting.wait_for("Approve at");
    toolbooth(&account, &format!("approvals approve {}", link.rsplit('/').next().unwrap())).await.ok();
    waiting.wait_for("COMPLETED");
}

#[tokio::test]
async fn a_recent_result_is_taken_for_free() {
    let (account, script) = (GATEWAY.account("1").await, Script::new([Reply::ok()]));
    let input = script.input().to_string();
    for _ in 0..2 {
        piped(&account, &input, "invoke mock.seven --input - --max-age 60").await.ok();
    }
    piped(&account, &input, "batch - --tool mock.seven --max-total-usd 1 --max-age 60").await.ok();
    assert_eq!(json!([script.seen().len(), account.wallet().await]), json!([1, ["0.93", "0"]]));
}

#[tokio::test]
async fn rules_are_set_shown_and_lifted_for_each_holder() {
    let account = GATEWAY.account("1").await;
    let rules = "- tools: [mock.fl*, mok.*]\n  message: Not this one.\n";
    let call = format!("invoke mock.flat --input '{}'", Script::new([Reply::ok()]).input());
    let made = piped(&account, rules, "keys create helper --rules - --json").await.ok();
    let invited = piped(&account, rules, "members invite someone@example.com --rules - --json").await.ok();
    let set = piped(&account, rules, "rules set -").await.ok();
    assert!([&made, &invited, &set].iter().all(|saved| saved.err.contains("warning:") && saved.err.contains("mok.*")));
    assert!(toolbooth(&account, &call).await.err.contains("Not this one."));

    let id = |saved: &Finished, field: &str| saved.json()[field].as_str().unwrap().to_owned();
    let holders =
        [format!("--key {}", id(&made, "key_id")), format!("--member {}", id(&invited, "member_id")), String::new()];
    for holder in holders {
        let shown = toolbooth(&account, &format!("rules {holder}")).await.ok().out;
        assert_has!(shown.parse::<Value>().unwrap(), [{"message": "Not this one."}]);
        toolbooth(&account, &format!("rules clear {holder}")).await.ok();
        assert_eq!(toolbooth(&account, &format!("rules show {holder} --json")).await.ok().json()["rules"], json!([]));
        assert_eq!(piped(&account, &shown, &format!("rules {holder} set -")).await.ok().out, shown);
    }
    assert_eq!(toolbooth(&account, "rules set -").await.code, Some(2));
    assert_eq!(toolbooth(&account, "rules --key a clear --app b").await.code, Some(2));
    assert_eq!(toolbooth(&account, "rules --app none").await.code, Some(6));
    toolbooth(&account, "rules clear").await.ok();
    toolbooth(&account, &call).await.ok();
}

#[tokio::test]
async fn a_webhook_is_added_tested_changed_and_removed() {
    let (account, hook) = (GATEWAY.account("1").await, Script::new([Reply::ok(), Reply::ok().status(500)]));
    let added =
        piped(&account, &format!("{}/{}\n", *provider::URL, hook.tag), "webhooks add - --name alerts").await.ok();
    assert!(added.out.contains("whsec_") && !added.out.contains(&hook.tag), "{added:?}");
    let listed = toolbooth(&account, "webhooks --json").await.ok().json();
    let id = listed["webhooks"][0]["webhook_id"].as_str().unwrap();
    let cases = [
        (format!("test {id}"), 0, "delivered"),
        (format!("test {id}"), 5, "500"),
        (format!("deliveries {id}"), 0, "webhook.test"),
        (format!("change {id} --events run.ended,balance.low"), 0, "run.ended"),
        ("list".to_owned(), 0, "alerts"),
        (format!("remove {id}"), 0, "alerts"),
        ("list".to_owned(), 0, "None."),
    ];
    for (line, code, expected) in cases {
        let shown = toolbooth(&account, &format!("webhooks {line}")).await;
        assert!(shown.code == Some(code) && shown.out.contains(expected), "{line}: {shown:?}");
    }
}

const PYTHON_CLIENT: &str = r#"
import json, sys
from toolbooth import Toolbooth
client, given = Toolbooth(), json.loads(sys.argv[1])
options = {"connection": "work", "max_age_s": 60}
run = client.invoke("notes.read", given, wait_for_person_s=60, on_link=lambda url, _: print("link", url, flush=True), **options)
job = client.batch(steps=[{"id": "a", "tool_id": "notes.read", "input": given, **options}], max_total_usd="1")
print("report", json.dumps([run, job, client.list_connections()]))
"#;
const TYPESCRIPT_CLIENT: &str = r#"
const { Toolbooth } = await import(process.argv[2]);
const client = new Toolbooth();
const call = { tool_id: "notes.read", input: JSON.parse(process.argv[1]), connection: "work", max_age_s: 60 };
const run = await client.invoke(call, { waitForPersonS: 60, onLink: (url) => console.log("link", url) });
const job = await client.batch({ steps: [{ id: "a", ...call }], max_total_usd: "1" });
console.log("report", JSON.stringify([run, job, await client.listConnections()]));
"#;

#[tokio::test]
async fn each_client_waits_for_a_connection_and_takes_a_recent_result() {
    let built = scratch("cli-company-client");
    let tsc = root().join("clients/typescript/node_modules/.bin/tsc");
    let build = ["--project", "clients/typescript", "--noCheck", "--outDir", text(&built)];
    GATEWAY.anonymous().run(text(&tsc), &build).await.ok();
    std::fs::write(built.join("package.json"), r#"{"type": "module"}"#).unwrap();
    let module = built.join("index.js");
    let python = root().join(".toolbooth/frameworks/bin/python");

    let programs =
        [(python, vec!["-B", "-c", PYTHON_CLIENT]), (node(), vec!["--input-type=module", "-e", TYPESCRIPT_CLIENT])];
    for (program, arguments) in programs {
        let (account, script) = (GATEWAY.account("1").await, Script::new([Reply::ok()]));
        let input = script.input().to_string();
        let mut client = start(&account, &program, &[&arguments[..], &[&input, text(&module)]].concat());
        assert!(client.wait_for("link ").contains("/#/connections"));
        connect(&account, "work").await;
        assert_has!(client.wait_for("report ").parse::<Value>().unwrap(), [
            {"status": "COMPLETED", "connection": {"name": "work"}},
            {"status": "COMPLETED", "total_charge_usd": "0"},
            {"connections": [{"name": "work"}]},
        ]);
        assert_eq!(script.seen().len(), 1);
    }
}
