//! `cargo xtask dev` under wrangler, as a newcomer runs it.

use std::process::Command;

use serde_json::json;
use toolbooth_tests::{
    Client, assert_has, eventually,
    process::{Group, scratch, xtask},
};

/// The processes in a group, by name.
fn members(group: u32) -> Vec<String> {
    let table = Command::new("ps").args(["-A", "-o", "pgid=,stat=,comm="]).output().unwrap().stdout;
    let rows = String::from_utf8_lossy(&table)
        .lines()
        .map(|row| row.split_whitespace().map(String::from).collect::<Vec<_>>())
        .collect::<Vec<_>>();
    rows.into_iter()
        .filter(|row| row[0] == group.to_string() && !row[1].starts_with('Z'))
        .map(|row| row[2].clone())
        .collect()
}

#[tokio::test]
async fn the_printed_calls_make_a_paid_call_and_ctrl_c_leaves_nothing_behind() {
    let state = scratch("launch");
    let start = |more: &[&str]| {
        Group::start(&xtask(), &[&["dev", "--port", "0", "--state", state.to_str().unwrap()], more].concat(), &[])
    };
    let mut dev = start(&[]);
    let (url, key) = (dev.wait_for("Toolbooth is ready at"), dev.wait_for("TOOLBOOTH_API_KEY="));
    let port = url::Url::parse(&url).unwrap().port().unwrap();
    assert!(port < 32_768, "the system could have given {port} to another socket before workerd had it");
    let output = dev.output();
    let printed = output
        .iter()
        .skip_while(|line| !line.contains("Paste this"))
        .filter(|line| line.starts_with("  ") && !line.contains("wrangler"));
    let script = printed.map(String::as_str).collect::<Vec<_>>().join("\n");
    let pasted = Command::new("sh").args(["-ec", &script]).env("NO_PROXY", "127.0.0.1").output().unwrap();
    let replies: Vec<serde_json::Value> =
        serde_json::Deserializer::from_slice(&pasted.stdout).into_iter().map(Result::unwrap).collect();
    assert_has!(json!(replies), [
        {"match": "exact", "candidates": [{"tool_id": "sandbox.email_verifier", "executable": true}]},
        {"tool_id": "sandbox.email_verifier", "sandbox": true},
        {"status": "COMPLETED", "output": {"status": "valid"}, "billing": {"customer_charge_usd": "0.005"}},
        {"balance_usd": "9.995"},
    ]);
    assert!(start(&[]).wait_for("error:").contains("--state"));

    assert!(members(dev.id()).iter().any(|name| name.contains("workerd")));
    dev.signal("INT");
    // The one that stays is the harness's own watcher.
    eventually("every process to end", 20, async || (members(dev.id()).len() <= 1).then_some(())).await;
    assert!(std::net::TcpStream::connect(url.trim_start_matches("http://")).is_err());

    let mut again = start(&["--direct"]);
    let owner = Client::new(&again.wait_for("Toolbooth is ready at"), &key);
    assert_eq!(owner.wallet().await, ["9.995", "0"]);

    let key_id = owner.get("/v1/whoami").await.str("/caller/key_id").to_owned();
    owner.delete(&format!("/v1/keys/{key_id}")).await.ok();
    again.kill();
    let mut rekeyed = start(&["--direct"]);
    let owner = Client::new(&rekeyed.wait_for("Toolbooth is ready at"), &rekeyed.wait_for("TOOLBOOTH_API_KEY="));
    assert_eq!(owner.wallet().await, ["9.995", "0"], "the new key is of the same account");
}
