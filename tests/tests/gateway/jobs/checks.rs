//! What is refused before anything runs, and a job's ceiling.

use serde_json::{Value, json};
use toolbooth_tests::{assert_has, catalog::merged};

use super::{account, call, gateway, replying, run, send};

#[tokio::test]
async fn what_can_be_checked_is_refused_before_anything_runs() {
    let (account, script) = (account().await, replying(json!({})));
    let (agent, _) = account.agent(json!({"allowed_tools": ["mock.typed", "mock.flat", "mock.per_result"]})).await;
    let first = call(&account, "mock.typed", &script, json!({"id": "a"})).await;
    let second = call(&account, "mock.per_result", &script, json!({"id": "b"})).await;
    let third = call(&account, "mock.flat", &script, json!({"id": "c", "bind": {"/data": "b"}})).await;
    let forbidden = call(&account, "mock.seven", &script, json!({})).await;
    let doubling = |start: &str| format!("{start}{}", " | [@, @]".repeat(40));
    let cases = [
        (json!({"id": "a"}), "INVALID_REQUEST", "a name of its own"),
        (json!({"id": "my-step"}), "INVALID_REQUEST", "letters, digits"),
        (json!({"foreach": "data"}), "INVALID_REQUEST", "did you mean `for_each`"),
        (json!({"bind": {"data": "a"}}), "INVALID_REQUEST", "write `/data`"),
        (json!({"pages": 2}), "INVALID_REQUEST", "`pagination`"),
        (json!({"run_id": "run_1"}), "INVALID_REQUEST", "together with `run_id`"),
        (json!({"bind": {"/data": "c"}}), "EXPRESSION_FAILED", "circle"),
        (json!({"when": "b"}), "EXPRESSION_FAILED", "circle"),
        (json!({"when": "missing.x"}), "EXPRESSION_FAILED", "can see only `a`, `data`"),
        (json!({"bind": {"/data": "item"}}), "EXPRESSION_FAILED", "`for_each`"),
        (json!({"when": "a.n > 5"}), "EXPRESSION_FAILED", "backticks"),
        (json!({"when": "upper(a)"}), "EXPRESSION_FAILED", "not a function"),
        (json!({"for_each": "a.reslts"}), "EXPRESSION_FAILED", "{results: [{url: string}]}"),
        (json!({"for_each": "a"}), "EXPRESSION_FAILED", "looks for an array"),
        (json!({"for_each": "a.results", "bind": {"/data": "item.link"}}), "EXPRESSION_FAILED", "`link`"),
        (
            json!({"bind": {"/limit": "a.results[0].url"}}),
            "EXPRESSION_FAILED",
            "gives a string, and the tool takes a number",
        ),
        (json!({"bind": {"/tag/x": "a"}}), "EXPRESSION_FAILED", "has no place"),
        (json!({"bind": {"/data": doubling("data")}}), "EXPRESSION_FAILED", "limit"),
        (json!({"bind": {"/data": doubling("a")}}), "EXPRESSION_FAILED", "limit"),
        (json!({"for_each": "data", "bind": {"/data": "item.m"}}), "EXPRESSION_FAILED", "There was {n: number}"),
        (json!({"for_each": "data", "bind": {"/limit": "item.n"}}), "INPUT_INVALID", "item at index 1"),
        (json!({"input": {"limit": 0}, "bind": {"/data": "a"}}), "INPUT_INVALID", "`input/limit`"),
        (json!({"bind": {"/dtaa": "a"}}), "INPUT_INVALID", "`input/dtaa` is not accepted"),
        (json!({"pricing_version": "old"}), "PRICING_CHANGED", "step `b`"),
        (json!({"pricing_version": null}), "PRICING_VERSION_REQUIRED", "step `b`"),
        (
            json!({"fallbacks": [{"tool_id": "mock.missing", "pricing_version": "v"}]}),
            "TOOL_NOT_FOUND",
            "fallback at index 0",
        ),
        (json!({"fallbacks": [forbidden]}), "FORBIDDEN", "step `b`"),
    ];
    let job = |second: Value| json!({"steps": [first, second, third], "data": [{"n": 1}, {"n": 900}]});
    for (fault, code, words) in cases {
        let refusal = send(&agent, "k", 0, &job(merged(second.clone(), fault.clone()))).await;
        assert_eq!(refusal["error"]["code"], code, "{fault}: {}", refusal.text());
        assert!(refusal.str("/error/message").contains(words), "{fault}: {}", refusal.text());
    }
    let on_each = merged(second.clone(), json!({"for_each": "data"}));
    for fault in [
        json!({"output": "b[].title"}),
        json!({"output": doubling("data")}),
        json!({"mode": "first_success"}),
        json!({"inputs": [{}]}),
    ] {
        assert_eq!(send(&agent, "k", 0, &merged(job(on_each.clone()), fault)).await.status, 400);
    }
    send(&agent, "k", 0, &merged(job(second.clone()), json!({"resume": "bat_0"})))
        .await
        .refused(404, "BATCH_NOT_FOUND");
    assert_eq!(script.seen().len(), 0);
    send(&agent, "k", 60, &job(second)).await.ok();
}

#[tokio::test]
async fn a_quote_gives_the_ceiling_where_there_is_one() {
    let (account, script) = (account().await, replying(json!({"results": [1, 2, 3, 4, 5], "next": "b"})));
    let search = call(&account, "mock.per_result", &script, json!({"id": "search"})).await;
    let fallback = call(&account, "mock.seven", &script, json!({})).await;
    let cases = [
        ("mock.flat", json!({"for_each": "search.results[:3]", "bind": {"/data": "item"}}), json!("0.035")),
        ("mock.flat", json!({"for_each": "search.results[-2:]", "fallbacks": [fallback]}), json!("0.165")),
        ("mock.flat", json!({"for_each": "search.results"}), json!(null)),
        ("mock.free", json!({"for_each": "search.results"}), json!("0.005")),
        ("mock.cursor", json!({"pages": 4}), json!("0.045")),
        (
            "mock.per_result",
            json!({"for_each": "data", "when": "item < `9`", "bind": {"/limit": "item"}}),
            json!("0.012"),
        ),
        ("mock.per_result", json!({"bind": {"/limit": "search.results[0]"}}), json!("0.205")),
        ("mock.per_result", json!({"bind": {"/limit": "search.results[0]"}, "max_cost_usd": "0.1"}), json!("0.105")),
    ];
    for (tool_id, more, ceiling) in cases {
        let steps = [search.clone(), merged(call(&account, tool_id, &script, more).await, json!({"id": "next"}))];
        let job = json!({"steps": steps, "data": [3, 4, 100]});
        let quote = gateway().anonymous().post("/v1/quote", job.clone()).await.ok();
        assert_eq!(quote["maximum_usd"], ceiling, "{job}");
        let total = json!({"max_total_usd": ceiling.as_str().unwrap_or("1")});
        assert_has!(run(&account, merged(job, total)).await.ok(), {"status": "COMPLETED", "steps": [{"errors": []}, {"errors": []}]});
    }
    let unpriced = json!({"steps": [{"id": "a", "tool_id": "mock.per_result", "input": script.input()}]});
    assert_has!(crate::hosts::content(&account, "quote", unpriced).await, {"steps": [{"pricing_version": search["pricing_version"]}]});
}
