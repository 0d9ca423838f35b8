//! What an operator adds to the catalog, and how they check it against the providers.

use std::process::Command;

use serde_json::json;
use toolbooth_tests::{
    Reply, Script, Setup, assert_has,
    catalog::{Sources, flat},
    process::{finished, root, task, text, xtask},
    workshop::Workshop,
};

#[tokio::test]
async fn a_private_folder_adds_tools_and_prices_and_hides_the_markup_and_keys_come_in_packs() {
    let shop = Workshop::new("own-folder");
    let mut private = Sources::default();
    private.provider("private", json!({"auth": {"secret": "PRIVATE_KEY"}, "needs_contact": true}));
    private.tool("private.flat", json!({}));
    let operator =
        json!({"multiplier": "1.37", "hide_base_prices": true, "tools": {"mock.pending": {"pricing": flat("0.1")}}});
    private.0.insert("operator.yaml".to_owned(), operator.to_string());
    private.write(&shop.catalog);
    let mut setup = Setup::new("two-folders")
        .flag("--catalog", text(&shop.catalog))
        .env("TOOLBOOTH_PROVIDER_KEYS_1", r#"{"PRIVATE_KEY": ""}"#)
        .env("TOOLBOOTH_PROVIDER_KEYS_2", r#"{"PRIVATE_KEY": "a-packed-key"}"#);
    setup.sources.0.insert(
        "operator.yaml".to_owned(),
        json!({"multiplier": "9", "tools": {"mock.seven": {"multiplier": "2"}}}).to_string(),
    );
    let gateway = setup.start();
    let account = gateway.account("1").await;
    let script = Script::new([Reply::ok()]);
    for (tool_id, charge) in [("private.flat", "0.0137"), ("mock.pending", "0.137"), ("mock.seven", "0.14")] {
        let run = account.invoke(tool_id, script.input()).await;
        assert_has!(run["billing"], {"customer_charge_usd": charge, "base_charge_usd": null, "price_multiplier": null});
    }
    assert_eq!(script.seen()[0].headers["authorization"], "Bearer a-packed-key");
    for path in [
        "/v1/tools/private.flat",
        "/v1/catalog?provider=private",
        "/v1/search?query=private",
        "/v1/runs?tool_id=private.flat",
    ] {
        let shown = account.get(path).await.ok().text();
        assert!(
            shown.contains("0.0137") && !["1.37", "\"0.01\"", "$0.01 "].iter().any(|base| shown.contains(base)),
            "{shown}"
        );
    }
    let refused = account.invoke("private.flat", Script::new([Reply::ok().status(403)]).input()).await;
    assert_has!(refused, {"error": {"code": "CONTACT_MISSING", "origin": "platform"}});

    let twice = task(&["check", "--catalog", text(&shop.catalog), "--catalog", text(&shop.catalog)]).await;
    assert!(twice.err.contains("private/flat.json has the same name"), "{}", twice.err);
}

#[tokio::test]
async fn a_live_check_spends_only_what_is_confirmed_and_finds_what_differs_and_saves_replies() {
    let shop = Workshop::new("live");
    let mut sources = Sources::default();
    sources.provider("p", json!({"access": "granted"}));
    sources.provider("locked", json!({"auth": {"secret": "UNSET_KEY"}}));
    let pricing =
        json!({"meters": [{"unit": "usd", "used": {"reply": "/cost"}, "max": "0.01", "max_because": "test"}]});
    let replies = json!({"origin": "constructed", "cases": [{"title": "A hit", "reply": {"body": {"rows": [], "cost": 0}}, "expect": {"outcome": "success", "charge_usd": "0"}}]});
    let bodies = [
        ("p.agrees", r#"{"rows": [1], "cost": 0.004}"#),
        ("p.dearer", r#"{"rows": [], "cost": 0.012}"#),
        ("p.renamed", r#"{"items": [], "cost": 0}"#),
        ("p.writes", "{}"),
        ("locked.tool", "{}"),
    ];
    let scripts = bodies.map(|(tool_id, body)| {
        let script = Script::new([Reply::json(body)]);
        let effects = if tool_id == "p.writes" { "write" } else { "read" };
        sources.tool(
            tool_id,
            json!({"effects": effects, "pricing": null, "examples": [{"title": "One", "input": script.input()}]}),
        );
        let file = sources.0.get_mut(&format!("{}.json", tool_id.replace('.', "/"))).unwrap();
        *file =
            toolbooth_tests::catalog::merged(file.parse().unwrap(), json!({"pricing": pricing, "replies": replies}))
                .to_string();
        script
    });
    sources.0.insert("operator.yaml".to_owned(), "multiplier: 2".to_owned());
    sources.write(&shop.catalog);
    let check = async |flags: &[&str]| {
        let mut command = Command::new(xtask());
        command
            .args(["check", "--catalog", text(&shop.catalog)])
            .args(flags)
            .env("MOCK_KEY", "a-test-key")
            .current_dir(root());
        finished(command).await
    };
    assert_eq!(
        check(&[]).await.ok().out,
        "cannot run locked.tool: The secret UNSET_KEY is not set.\n4 of 5 tools can run.\n"
    );
    assert!(check(&["--live"]).await.err.contains("nothing was called"));
    assert!(check(&["--live", "--max-usd", "0.029"]).await.err.contains("can cost $0.03,"));
    assert!(scripts.iter().all(|script| script.seen().is_empty()));

    let done = check(&["--live", "--max-usd", "0.03", "--save"]).await;
    let lines = ["ok p.agrees", "DIFFERS p.dearer: it reported $0.012", "DIFFERS p.renamed: its reply lacks `rows`"];
    assert!(done.code == Some(1) && lines.iter().all(|line| done.out.contains(line)), "{done:?}");
    assert_eq!(scripts.map(|script| script.seen().len()), [1, 1, 1, 0, 0]);
    assert_has!(shop.source("p/agrees.json")["replies"]["cases"][1], {"origin": "captured", "reply": {"body": {"rows": [1]}}, "expect": {"charge_usd": "0.004"}});
    shop.build().await.ok();
}
