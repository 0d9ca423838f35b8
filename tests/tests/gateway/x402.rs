//! Paying sellers, against the official x402 middleware and facilitator on a local chain.

use serde_json::json;
use toolbooth_tests::{
    Client, assert_has,
    catalog::merged,
    eventually,
    process::{Group, free_port, node, task, text},
    seller::WALLET_KEY,
    workshop::Workshop,
};

use crate::loss_bounds::{alert, with_hook};

#[tokio::test]
async fn an_agent_finds_an_imported_tool_and_pays_for_it_and_the_chain_agrees_with_the_margin() {
    let [port, chain_port] = [free_port(), free_port()].map(|port| port.to_string());
    let mut rig = Group::start(&node(), &["tests/node/x402.js", &port, &chain_port, WALLET_KEY], &[]);
    rig.wait_for("listening on");
    let seller = Client::new(&format!("http://127.0.0.1:{port}"), "");
    let shop = Workshop::new("x402");
    task(&["import", "x402", &format!("{}/list", seller.url), "--out", text(&shop.catalog)]).await.ok();
    let mut setup = shop
        .setup()
        .env("TOOLBOOTH_X402_KEY", WALLET_KEY)
        .env("TOOLBOOTH_X402_RPC_URL", &format!("http://127.0.0.1:{chain_port}"));
    setup.sources.0.insert("operator.yaml".to_owned(), "multiplier: 1.5".to_owned());
    let (setup, hook) = with_hook(setup);
    let gateway = setup.start();
    let account = gateway.account("9").await;

    let found = account.post("/v1/find", json!({"query": "when is high tide"})).await;
    let (provider, name) = found.str("/candidates/0/tool_id").split_once('.').unwrap();
    assert_eq!(name, "tide");
    let call = async |name: &str| {
        let input = if name == "moon" { json!({}) } else { json!({"port": "Oban"}) };
        account.invoke(&format!("{provider}.{name}"), input).await
    };
    call("tide").await.refused(403, "FORBIDDEN");
    account.admin("PUT", &format!("/grants/{provider}"), json!({})).await.ok();

    let tide = call("tide").await;
    assert_has!(tide, {"status": "COMPLETED", "output": {"port": "Oban"}, "billing": {
        "customer_charge_usd": "0.003",
        "payment": {"status": "settled", "amount_usd": "0.002", "network": "eip155:8453"},
    }});
    let chain = Client::new(&format!("http://127.0.0.1:{chain_port}"), "");
    let asked = json!({"jsonrpc": "2.0", "id": 1, "method": "eth_getTransactionReceipt", "params": [tide["billing"]["payment"]["transaction"]]});
    assert_has!(chain.post("/", asked).await, {"result": {"status": "0x1"}});
    assert_eq!(call("cheaper").await.ending(), ("COMPLETED", "charged", "0.00225"));
    assert_eq!(call("moon").await.ending(), ("COMPLETED", "charged", "0.0045"));
    for (name, code) in [("dearer", "SELLER_PRICE_RAISED"), ("moved", "SELLER_PAYEE_CHANGED")] {
        assert_has!(call(name).await, {"status": "FAILED", "error": {"code": code}, "billing": {"customer_charge_usd": "0"}});
    }

    let failed = [(call("fails").await, "unspent"), (call("takes").await, "settled")];
    assert_has!(account.admin("GET", "", json!(null)).await, {"loss_today_usd": "0.004"});
    for (run, status) in &failed {
        assert_eq!(run.ending(), ("FAILED", "waived_provider_error", "0"));
        eventually(status, 60, async || {
            (account.reread(run).await["billing"]["payment"]["status"] == *status).then_some(())
        })
        .await;
    }
    assert_eq!(*seller.get("/signed").await, json!(["/tide", "/cheaper", "/moon", "/fails", "/takes"]));
    assert_eq!(*seller.get("/balance").await, json!(1_000_000 - 8_500));
    let margin = async || {
        Some(gateway.admin().get("/admin/v1/margin").await)
            .filter(|margin| margin["total"]["takings"]["unspent_usd"] == "0.002")
    };
    assert_has!(eventually("the margin", 60, margin).await["total"], {"takings": {"owed_usd": "0.0085", "waived_usd": "0.002"}, "margin_usd": "0.00125"});
    assert_has!(account.admin("GET", "", json!(null)).await, {"loss_today_usd": "0.002"});
    assert_eq!(call("identified").await.ending(), ("COMPLETED", "charged", "0.003"));
    let costly = merged(
        account.call(&format!("{provider}.costly"), json!({"port": "Oban"})).await,
        json!({"max_cost_usd": "3"}),
    );
    assert_has!(account.invoke_as("costly", &costly).await, {"error": {"code": "WALLET_EMPTY", "origin": "platform"}});
    assert_has!(alert(&hook, "wallet.empty").await["data"], {"is_confirmed": true});
    assert_has!(account.admin("GET", "", json!(null)).await, {"loss_today_usd": "0.002"});
    account.assert_audit_passes().await;
    assert!(!gateway.log().concat().contains(&WALLET_KEY[2..]));
}
