//! Card payments, with Stripe's own SDK as the judge of our requests and the signer of its webhooks.

use std::sync::LazyLock;

use futures::future::join_all;
use serde_json::{Value, json};
use toolbooth_tests::{
    Account, Answer, Client, Gateway, Reply, Script, Setup, assert_has, catalog::merged, eventually, gateway, now,
    stripe::Stripe,
};

use crate::mcp;

const COMPLETED: &str = "checkout.session.completed";

static STRIPE: LazyLock<Stripe> = LazyLock::new(Stripe::start);
static GATEWAY: LazyLock<Gateway> = LazyLock::new(|| STRIPE.set_up(Setup::new("top-ups")).start());

async fn ask(client: &Client, amount: &str) -> Answer {
    client.post("/v1/top-ups", json!({"amount_usd": amount})).await
}

/// The available balance and the debt.
async fn standing(account: &Account) -> [String; 2] {
    let wallet = account.get("/v1/wallet").await.ok();
    ["/available_usd", "/debt_usd"].map(|field| wallet.str(field).to_owned())
}

fn movement(kind: &str, session: &Value, fields: Value) -> Value {
    let id = format!("{kind}_of_{}", session["id"].as_str().unwrap());
    merged(json!({"id": id, "object": kind, "payment_intent": session["payment_intent"]}), fields)
}

#[tokio::test]
async fn a_blocked_agent_gets_a_link_and_racing_webhooks_credit_it_once() {
    let account = GATEWAY.account("0").await;
    let (agent, _) = account.agent(json!({})).await;
    let call = agent.call("mock.seven", Script::new([Reply::ok()]).input()).await;
    let blocked = agent.invoke_as("k", &call).await.refused(402, "INSUFFICIENT_BALANCE");
    assert_has!(blocked["hints"], [{"code": "TOP_UP", "params": {"url": "/v1/top-ups"}}]);
    let over_mcp = mcp::call(&agent, "top_up", json!({"amount_usd": "1"})).await.ok();
    assert_has!(over_mcp["result"]["structuredContent"], {"status": "pending", "amount_usd": "1"});

    let top_up = ask(&agent, "20.10").await.ok();
    let session = STRIPE.pay(&top_up).await;
    let kinds = [COMPLETED, "checkout.session.async_payment_succeeded"];
    join_all(kinds.iter().cycle().take(12).map(|kind| STRIPE.send(&agent, kind, &session))).await;
    STRIPE
        .send(
            &agent,
            "checkout.session.expired",
            &merged(session, json!({"status": "expired", "payment_status": "unpaid"})),
        )
        .await;

    assert_has!(account.get("/v1/ledger").await["entries"], [{"amount_usd": "20.1", "cause": "top_up"}]);
    let path = format!("/v1/top-ups/{}", top_up.str("/top_up_id"));
    assert_has!(agent.get(&path).await.ok(), {"status": "paid", "credited_usd": "20.1", "url": null});
    account.agent(json!({})).await.0.get(&path).await.refused(404, "NOT_FOUND");
    assert!(account.run("toolbooth", &["top-up", "5"]).await.ok().out.contains("/pay/cs_test_"));
    assert!(account.run("toolbooth", &["top-ups"]).await.ok().out.contains("20.1"));
    agent.invoke_as("k", &call).await.ok();
    account.assert_audit_passes().await;
}

#[tokio::test]
async fn nothing_but_the_paid_session_itself_credits() {
    let account = GATEWAY.account("0").await;
    for amount in ["0.49", "1.001", "10000.01", "0"] {
        ask(&account, amount).await.refused(400, "INVALID_REQUEST");
    }
    let unpaid = STRIPE.session(&ask(&account, "5").await.ok(), json!({})).await;
    let paid = merged(unpaid.clone(), json!({"payment_status": "paid", "payment_intent": "pi_other"}));
    let stale = json!({"timestamp": now().0 / 1_000 - 400});
    for signing in [stale, json!({"secret": "whsec_other"}), json!({"payload": "{}"})] {
        STRIPE.send_signed(&account, COMPLETED, &paid, signing).await.refused(400, "INVALID_REQUEST");
    }
    let spoilers = [
        json!({"payment_status": "unpaid"}),
        json!({"payment_status": "no_payment_required"}),
        json!({"currency": "eur"}),
        json!({"id": "cs_foreign"}),
        json!({"client_reference_id": null}),
        json!({"client_reference_id": "top_00000000000000001111111111111111"}),
    ];
    for spoiler in spoilers {
        STRIPE.send(&account, COMPLETED, &merged(paid.clone(), spoiler)).await;
    }
    STRIPE.send(&account, "customer.created", &json!({"id": "cus_1"})).await;
    assert_eq!(standing(&account).await, ["0", "0"]);

    let with_tax = merged(paid.clone(), json!({"amount_total": 600, "payment_intent": "pi_real"}));
    STRIPE.send(&account, COMPLETED, &with_tax).await;
    STRIPE.send(&account, "charge.refunded", &movement("charge", &paid, json!({"amount_refunded": 500}))).await;
    assert_eq!(standing(&account).await, ["5", "0"]);
}

#[tokio::test]
async fn refunds_and_disputes_take_the_credit_back_in_any_order() {
    let account = GATEWAY.account("0").await;
    let session = STRIPE.pay(&ask(&account, "10").await.ok()).await;
    let refunded = |cents: u32| movement("charge", &session, json!({"amount": 1000, "amount_refunded": cents}));
    let dispute = |status: &str| movement("dispute", &session, json!({"amount": 1000, "status": status}));

    STRIPE.send(&account, "charge.refunded", &refunded(300)).await;
    STRIPE.send(&account, COMPLETED, &session).await;
    STRIPE.send(&account, "charge.refunded", &refunded(100)).await;
    assert_eq!(standing(&account).await, ["7", "0"]);

    let script = Script::new([Reply::ok()]);
    account.invoke("mock.seven", script.input()).await.ok();
    for kind in ["charge.dispute.created", "charge.dispute.funds_withdrawn"] {
        STRIPE.send(&account, kind, &dispute("needs_response")).await;
    }
    assert_eq!(standing(&account).await, ["0", "0.07"]);
    account.invoke("mock.seven", script.input()).await.refused(402, "INSUFFICIENT_BALANCE");

    STRIPE.send(&account, "charge.dispute.closed", &dispute("won")).await;
    STRIPE.send(&account, "charge.dispute.created", &dispute("needs_response")).await;
    assert_eq!(standing(&account).await, ["6.93", "0"]);
    account.assert_audit_passes().await;
}

#[tokio::test]
async fn webhooks_that_never_come_are_made_good_with_the_requests_of_stripes_own_sdk() {
    let stripe = Stripe::start();
    let gateway = stripe.set_up(Setup::new("top-ups-unheard")).probed().start();
    let name = "Müller & Söhne's (EU) 100%+";
    let id = gateway.admin().post("/admin/v1/accounts", json!({"name": name})).await.ok().str("/account_id").to_owned();
    let key =
        gateway.admin().post(&format!("/admin/v1/accounts/{id}/keys"), json!({"name": "k", "scopes": ["read"]})).await;
    let account = Account { id, key_id: String::new(), owner: gateway.admin().with_token(key.str("/key")) };
    let top_up = ask(&account, "12.34").await.ok();
    let session = stripe.pay(&top_up).await;
    eventually("the credit", 60, async || (standing(&account).await[0] == "12.34").then_some(())).await;

    let top_up_id = top_up.str("/top_up_id");
    let metadata = json!({"account_id": account.id, "top_up_id": top_up_id});
    let price = json!({"currency": "usd", "unit_amount": 1234, "product_data": {"name": format!("Toolbooth credit for {name}")}});
    let create = json!({
        "mode": "payment", "managed_payments": {"enabled": false}, "client_reference_id": top_up_id,
        "success_url": format!("{}/#/paid/{top_up_id}", gateway.url), "cancel_url": format!("{}/", gateway.url),
        "line_items": [{"quantity": 1, "price_data": price}],
        "metadata": metadata, "payment_intent_data": {"metadata": metadata},
    });
    let calls = json!({"create": create, "idempotencyKey": top_up_id, "session": session["id"], "payment_intent": session["payment_intent"]});
    let seen = stripe.client().post("/compare", calls).await.ok();
    assert_eq!((seen.list("/gateway"), seen.list("/sdk").len()), (seen.list("/sdk"), 4));

    stripe.set(movement("refund", &session, json!({"amount": 234, "status": "succeeded"}))).await;
    stripe.set(movement("dispute", &session, json!({"amount": 100, "status": "lost"}))).await;
    gateway.move_clock(2 * 3_600_000).await;
    eventually("the reversals", 60, async || (standing(&account).await[0] == "9").then_some(())).await;
    account.assert_audit_passes().await;
}

#[tokio::test]
async fn without_a_key_for_stripe_there_are_no_top_ups() {
    let account = gateway::account("0").await;
    assert_has!(ask(&account, "5").await.refused(404, "NOT_FOUND")["error"]["hints"], [{"code": "ASK_OPERATOR"}]);
    account.post("/webhooks/stripe", json!({})).await.refused(404, "NOT_FOUND");
}

#[tokio::test]
async fn a_dispute_takes_the_credit_back_only_when_the_cardholder_has_the_money() {
    let cases: [(&[(&str, &str)], &str); 5] = [
        (&[("warning_needs_response", "inquiry")], "10"),
        (&[("warning_needs_response", "inquiry"), ("warning_closed", "inquiry")], "10"),
        (&[("needs_response", "chargeback"), ("warning_under_review", "inquiry")], "0"),
        (&[("prevented", "block")], "10"),
        (&[("prevented", "resolution")], "0"),
    ];
    for (events, left) in cases {
        let account = GATEWAY.account("0").await;
        let session = STRIPE.pay(&ask(&account, "10").await.ok()).await;
        STRIPE.send(&account, COMPLETED, &session).await;
        for (status, case_type) in events {
            let fields =
                json!({"amount": 1000, "status": status, "payment_method_details": {"card": {"case_type": case_type}}});
            STRIPE.send(&account, "charge.dispute.updated", &movement("dispute", &session, fields)).await;
        }
        assert_eq!(standing(&account).await, [left, "0"], "{events:?}");
    }
}

#[tokio::test]
async fn a_bank_payment_that_fails_ends_its_top_up() {
    let account = GATEWAY.account("0").await;
    let top_up = ask(&account, "10").await.ok();
    let session = STRIPE.session(&top_up, json!({"status": "complete", "payment_intent": "pi_debit"})).await;
    let path = format!("/v1/top-ups/{}", top_up.str("/top_up_id"));
    for (kind, status) in
        [(COMPLETED, "pending"), ("checkout.session.async_payment_failed", "failed"), (COMPLETED, "failed")]
    {
        STRIPE.send(&account, kind, &session).await;
        assert_has!(account.get(&path).await, {"status": status, "credited_usd": "0"});
    }
}

#[tokio::test]
async fn a_gateway_that_takes_no_test_payments_credits_none_and_logs_why_stripe_refused() {
    let mut gateway = STRIPE.set_up(Setup::new("top-ups-live")).start();
    let account = gateway.account("0").await;
    let (in_test_mode, live) = (ask(&account, "5").await.ok(), ask(&account, "7").await.ok());
    // This is a production build's default.
    gateway.setup.env.push(("TOOLBOOTH_STRIPE_ALLOW_TEST_PAYMENTS".to_owned(), "false".to_owned()));
    gateway.crash_and_restart();
    let account = gateway.rejoin(&account);
    STRIPE.send(&account, COMPLETED, &STRIPE.pay(&in_test_mode).await).await;
    STRIPE.session(&live, json!({"livemode": true})).await;
    STRIPE.send(&account, COMPLETED, &STRIPE.pay(&live).await).await;
    assert_eq!(standing(&account).await, ["7", "0"]);
    assert!(ask(&account, "5").await.refused(403, "FORBIDDEN").str("/error/message").contains("test mode"));

    let error = json!({"error": {"code": "parameter_missing", "param": "tax_code", "message": "sk_test_lo***"}});
    let refusing = Script::new([]).on("v1", [Reply::json(error).status(400)]);
    gateway
        .setup
        .env
        .push(("TOOLBOOTH_STRIPE_URL".to_owned(), format!("{}/{}", *toolbooth_tests::provider::URL, refusing.tag)));
    gateway.crash_and_restart();
    ask(&gateway.rejoin(&account), "5").await.refused(503, "UNAVAILABLE");
    let line = gateway.process.lock().unwrap().wait_for("answered 400");
    assert!(line.contains("code parameter_missing, param tax_code") && !line.contains("sk_test"), "{line}");
}
