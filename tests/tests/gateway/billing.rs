use futures::FutureExt;
use serde_json::json;
use toolbooth_tests::{Answer, Reply, Script, Setup, assert_has, gateway::account};

async fn run(tool_id: &str, reply: Reply) -> Answer {
    let account = account("1").await;
    let run = account.invoke(tool_id, Script::new([reply]).input()).await.ok();
    let [balance, held] = account.wallet().await.map(|amount| amount.parse::<toolbooth_wire::Usd>().unwrap());
    assert_eq!(balance.checked_add(run.str("/billing/net_charge_usd").parse().unwrap()), "1".parse().ok());
    assert!(held.is_zero());
    run
}

fn results(count: usize) -> Reply {
    Reply::json(json!({"results": vec![json!({"a": [1, 2]}); count]}))
}

#[tokio::test]
async fn the_default_that_was_priced_is_sent() {
    let (account, script) = (account("1").await, Script::new([results(3)]));
    let run = account.invoke("mock.per_result", script.input()).await;
    assert_eq!(script.seen()[0].json(), json!({"limit": 5}));
    assert_eq!(run["input"], script.input());
    assert_has!(run["billing"], {"reserved_usd": "0.005", "customer_charge_usd": "0.003", "usage": {"unit": "result", "quantity": "3", "status": "known"}});
}

#[tokio::test]
async fn a_nested_page_size_is_held() {
    let (account, script) = (account("1").await, Script::new([results(100)]));
    let run = account.invoke("mock.nested", json!({"tag": script.tag, "paging": {"limit": 100}})).await;
    assert_has!(run["billing"], {"reserved_usd": "0.1", "customer_charge_usd": "0.1", "reason": "charged"});
    let run = account.invoke("mock.nested", script.input()).await;
    assert_eq!(script.seen()[1].json(), json!({"paging": {"limit": 5}}));
    assert_has!(run["billing"], {"reserved_usd": "0.005", "customer_charge_usd": "0.005", "base_charge_usd": "0.1", "reason": "charged_capped"});
}

#[tokio::test]
async fn free_means_a_ceiling_of_zero() {
    let account = account("0").await;
    for tool_id in ["mock.free", "mock.shown_free"] {
        assert_has!(account.get(&format!("/v1/tools/{tool_id}")).await["pricing"], {"free": true, "max_per_call_usd": "0"});
        let run = account.invoke(tool_id, Script::new([Reply::json(r#"{"cost":5.49}"#)]).input()).await;
        assert_has!(run, {"status": "COMPLETED", "billing": {"reserved_usd": "0", "customer_charge_usd": "0"}});
    }
    assert_eq!(account.wallet().await, ["0", "0"]);
}

#[tokio::test]
async fn outcomes_inside_a_200_decide_the_charge() {
    let finder = async |body: &str| run("mock.finder", Reply::json(body)).await;
    let miss = finder(r#"{"data":{"email":null}}"#).await;
    assert_eq!(
        (miss.ending(), miss.str("/provider_response/outcome")),
        (("COMPLETED", "waived_empty_result", "0"), "empty")
    );
    let error = finder(r#"{"error":{"code":502}}"#).await;
    assert_eq!(error.ending(), ("FAILED", "waived_provider_error", "0"));
    assert_has!(error, {"output": null, "error": {"details": {"body": r#"{"error":{"code":502}}"#, "truncated": false}}});
    assert_eq!(
        finder(r#"{"data":{"email":"a@example.com"},"error":false}"#).await.ending(),
        ("COMPLETED", "charged", "0.01")
    );
    assert_eq!(
        finder(r#"{"data":{"email":"a@example.com"},"cached":true}"#).await.ending(),
        ("COMPLETED", "zero_base", "0")
    );
    assert_eq!(finder(r#"{"data":{"email":"a@exa"#).await.ending(), ("FAILED", "waived_provider_error", "0"));
    assert_eq!(
        run("mock.flat", Reply::json("[1,2]").cut_short()).await.ending(),
        ("FAILED", "waived_provider_error", "0")
    );
}

#[tokio::test]
async fn a_reported_cost_is_read_from_its_text_and_capped() {
    let cases = [
        ("7e-3", "charged", "0.007"),
        ("0.007000000000000001", "charged", "0.007"),
        ("0.0000000000025", "charged", "0.000000000002"),
        ("\"0.02\"", "charged", "0.02"),
        ("0", "zero_base", "0"),
        ("0.100000000001", "charged_capped", "0.1"),
        ("1e999999", "charged_capped", "0.1"),
        ("-1", "waived_unknown_cost", "0"),
        ("null", "waived_unknown_cost", "0"),
        ("\"lots\"", "waived_unknown_cost", "0"),
    ];
    for (cost, reason, charge) in cases {
        assert_eq!(
            run("mock.reported", Reply::json(format!(r#"{{"cost":{cost}}}"#))).await.ending(),
            ("COMPLETED", reason, charge),
            "{cost}"
        );
    }
    let script = Script::new([Reply::json("{}")]);
    assert_has!(account("1").await.invoke("mock.reported", script.input()).await["billing"], {"usage": {"quantity": null, "status": "unknown"}});
    assert_eq!(script.seen()[0].body, r#"{"cap":0.1}"#);
}

#[tokio::test]
async fn meters_add_up_and_are_rounded_once() {
    let (account, script) = (account("1").await, Script::new([results(13).header("x-characters", "7")]));
    let input = json!({"tag": script.tag, "depth": "deep", "limit": 30, "text": "é".repeat(100)});
    // 1.2 × (0.012 + 3 × 0.0245 + 100 × 0.1 / 3000)
    assert_eq!(
        account.post("/v1/quote", json!({"tool_id": "mock.meters", "input": input})).await["maximum_usd"],
        "0.1066"
    );
    assert_has!(account.invoke("mock.meters", input).await["billing"], {
        "reserved_usd": "0.1066",
        // 0.012 + 2 × 0.0245 + 20 × 0.1 / 3000
        "base_charge_usd": "0.061666666667",
        "customer_charge_usd": "0.074",
        "price_multiplier": "1.2",
        "meters": [{"unit": "search", "quantity": "1"}, {"unit": "email", "quantity": "13"}, {"unit": "character", "quantity": "7"}],
    });
}

#[tokio::test]
async fn a_provider_error_has_an_origin_and_is_waived() {
    let cases = [
        (400, "client", "waived_provider_error"),
        (404, "client", "waived_provider_error"),
        (422, "client", "waived_provider_error"),
        (451, "client", "waived_provider_error"),
        (401, "platform", "waived_platform_error"),
        (402, "platform", "waived_platform_error"),
        (403, "platform", "waived_platform_error"),
        (409, "provider", "waived_provider_error"),
        (500, "provider", "waived_provider_error"),
    ];
    for (status, origin, reason) in cases {
        let run = run("mock.finder", Reply::bytes("text/html", "<b>no</b>").status(status)).await;
        assert_eq!((run.ending(), run.str("/error/origin")), (("FAILED", reason, "0"), origin));
        assert_has!(run, {"provider_response": {"http_status": status, "outcome": "provider_error"}, "error": {"details": {"body": "<b>no</b>"}}});
    }
    let limited =
        run("mock.reported", Reply::json(r#"{"cost":0.5,"why":"slow"}"#).status(429).header("retry-after", "7")).await;
    assert_has!(limited, {
        "error": {"retryable": true, "details": {"body": r#"{"cost":"[REDACTED]","why":"slow"}"#}},
        "hints": [{"code": "RETRY_WITH_NEW_KEY", "params": {"retry_after_ms": 7000}}],
    });
}

#[tokio::test]
async fn a_tools_rules_can_charge_for_an_error_a_miss_or_a_timeout() {
    assert_eq!(run("mock.write", Reply::json("{}").status(404)).await.ending(), ("FAILED", "charged", "0.01"));
    assert_eq!(run("mock.write", Reply::json("{}")).await.ending(), ("COMPLETED", "charged", "0.01"));
    assert_eq!(run("mock.write_quick", Reply::ok().held()).await.ending(), ("TIMED_OUT", "charged", "0.01"));
    // The operator's key being refused is never the caller's cost.
    assert_eq!(
        run("mock.write", Reply::json("{}").status(401)).await.ending(),
        ("FAILED", "waived_platform_error", "0")
    );
}

#[tokio::test]
async fn a_timeouts_hint_repeats_the_key_and_the_run_id() {
    let read = run("mock.quick", Reply::ok().held()).await;
    assert_eq!(read.ending(), ("TIMED_OUT", "waived_timeout", "0"));
    assert!(read["latency_ms"].as_u64().unwrap() >= 1_000);
    let write = run("mock.write_quick", Reply::ok().held()).await;
    for (run, code) in [(read, "RETRY_WITH_NEW_KEY"), (write, "CHECK_BEFORE_RETRY")] {
        assert_has!(run["hints"][0], {"code": code, "params": {"run_id": run["run_id"], "idempotency_key": run["idempotency_key"]}});
    }
}

#[tokio::test]
async fn a_slow_call_answers_202_and_can_be_polled() {
    let gateway = Setup::new("slow-call").probed().start();
    let (account, script) =
        (gateway.account("1").await, Script::new([Reply::ok().header("x-request-id", "req-1").held()]));
    let call = account.call("mock.flat", script.input()).await;
    let run =
        Answer::of(account.request("POST", "/v1/invoke").header("prefer", "respond-async, wait=1").json(&call)).await;
    assert_eq!(run.status, 202);
    assert_has!(run, {"status": "RUNNING", "billing": {"status": "reserved", "reserved_usd": "0.01"}, "hints": [{"code": "POLL_RUN"}]});
    account.stop(&run).await.refused(409, "RUN_NOT_STOPPABLE");
    // With no key sent, the edge made one, and it replays.
    let again = account.invoke_as(run.str("/idempotency_key"), &call).boxed_local();
    let [replay] = gateway.answers_after(&account, [again], async { script.release() }).await;
    assert_has!(replay.ok(), {"run_id": run["run_id"], "status": "COMPLETED", "provider_response": {"request_id": "req-1"}, "channel": "http"});
}

#[tokio::test]
async fn a_reply_that_is_not_json_is_not_taken_for_an_empty_one() {
    let csv = Reply::bytes("text/csv", "email\na@example.com\n");
    assert_eq!(run("mock.finder", csv).await.ending(), ("COMPLETED", "charged", "0.01"));
}
