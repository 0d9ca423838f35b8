//! Edits to the catalog of a gateway that is busy.

use std::{cell::Cell, fs};

use serde_json::json;
use toolbooth_tests::{
    Client, Gateway, Reply, Runner, Script, Setup,
    catalog::{Sources, flat},
    eventually, pause,
};

use super::node;

/// Writes only these files.
fn edit(gateway: &Gateway, change: impl FnOnce(&mut Sources)) {
    let mut sources = Sources::default();
    change(&mut sources);
    for (path, text) in sources.0 {
        let path = gateway.setup.folder.join("catalog").join(path);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }
}

async fn until_shown(client: &Client, tool_id: &str, words: &str) {
    let is_shown = async || client.get(&format!("/v1/tools/{tool_id}")).await.text().contains(words).then_some(());
    eventually("the edit to be served", 60, is_shown).await;
}

async fn edits_drop_nothing(setup: Setup) -> Gateway {
    let gateway = setup.env("LATER_KEY", "a-later-key").start();
    let account = gateway.account("1").await;
    let (slow, quick) = (Script::new([Reply::ok().held()]), Script::new([Reply::ok()]));
    let is_over = Cell::new(false);
    let keep_calling = async {
        while !is_over.get() {
            // A new client makes a new connection.
            Client::new(&gateway.url, &account.token).invoke("mock.free", quick.input()).await.ok();
            pause(10).await;
        }
    };
    let edits = async {
        slow.until_seen("", 1).await;
        edit(&gateway, |sources| {
            sources.tool("mock.slow", json!({"pricing": flat("0.123")}));
            sources.provider("later", json!({"auth": {"secret": "LATER_KEY"}}));
            sources.tool("later.flat", json!({}));
        });
        until_shown(&account, "later.flat", r#""executable":true"#).await;
        edit(&gateway, |sources| sources.tool("mock.slow", json!({"pricing": "dear"})));
        let has_failed = async || gateway.log().iter().any(|line| line.contains("last good catalog")).then_some(());
        eventually("the broken edit to be reported", 60, has_failed).await;
        slow.release();
        is_over.set(true);
    };
    let (under_way, ..) = tokio::join!(account.invoke("mock.slow", slow.input()), edits, keep_calling);
    assert_eq!(account.ended(&under_way).await.ending(), ("COMPLETED", "charged", "0.01"));
    assert_eq!(account.invoke("mock.slow", quick.input()).await.ending(), ("COMPLETED", "charged", "0.123"));
    account.invoke("later.flat", quick.input()).await.ok();
    assert_eq!(quick.seen().pop().unwrap().headers["authorization"], "Bearer a-later-key");
    gateway
}

#[tokio::test]
async fn under_dev_no_connection_or_call_is_dropped() {
    edits_drop_nothing(node("reload-dev").run_by(Runner::Development)).await;
}

#[tokio::test]
async fn on_a_node_none_is_either_and_a_key_can_be_replaced_and_a_broken_edit_stops_no_restart() {
    let mut gateway = edits_drop_nothing(node("reload-node")).await;
    gateway.setup.sources = Sources::read(&gateway.setup.folder.join("catalog"));
    gateway.crash_and_restart();
    let account = gateway.account("1").await;
    until_shown(&account, "mock.slow", "0.123").await;

    edit(&gateway, |sources| sources.tool("mock.slow", json!({})));
    let settings = gateway.setup.folder.join("state/settings.env");
    for key in ["first-key", "second-key"] {
        fs::write(&settings, format!("UNSET_KEY={key}\n")).unwrap();
        let script = Script::new([Reply::ok()]);
        let is_sent = async || {
            account.invoke("keyless.flat", script.input()).await;
            script.seen().pop().filter(|seen| seen.headers["authorization"] == format!("Bearer {key}"))
        };
        eventually("the key to be used", 60, async || {
            pause(200).await;
            is_sent().await
        })
        .await;
    }
    fs::remove_file(settings).unwrap();
    until_shown(&account, "keyless.flat", r#""executable":false"#).await;
}
