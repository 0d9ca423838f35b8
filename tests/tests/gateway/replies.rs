//! Replies as real servers give them: headers, charsets, errors, redirects and streams.

use std::{sync::LazyLock, time::Instant};

use serde_json::json;
use toolbooth_tests::{
    Account, Answer, Gateway, Reply, Runner, Script, Setup, assert_has, catalog::merged, gateway::PROVIDER_KEY,
    provider,
};

async fn account() -> Account {
    static GATEWAY: LazyLock<Gateway> = LazyLock::new(|| {
        let mut setup = Setup::new("replies");
        let usage =
            json!({"meters": [{"unit": "usd", "used": {"reply": "/usage/cost"}, "max": "0.1", "max_because": "test"}]});
        let streamed = json!({"pricing": usage, "response": {"error_when": [{"at": "/error", "is": "set"}]}});
        let paged = |pagination| {
            let inputs = json!({"page": {"type": "integer"}, "after": {"type": "string"}});
            json!({"input_schema": {"properties": inputs}, "pagination": pagination})
        };
        let tools = [
            ("extra", json!({"response": {"headers": ["X-Order-Id"]}})),
            ("linked", paged(json!({"style": "page", "input": "page", "next_header": "Link"}))),
            ("continued", paged(json!({"style": "cursor", "input": "after", "next_header": "X-Next"}))),
            ("resent", json!({"response": {"resend_on_redirect": true}})),
            ("streamed", streamed.clone()),
            ("mislabelled", merged(streamed, json!({"response": {"stream": "lines"}}))),
            ("brief", json!({"max_duration_ms": 3_000})),
            ("mcp", json!({"request": {"mcp": {"tool": "t"}}})),
        ];
        tools.into_iter().for_each(|(name, keys)| setup.sources.tool(&format!("mock.{name}"), keys));
        setup.start()
    });
    GATEWAY.account("1").await
}

async fn run(account: &Account, tool: &str, reply: Reply) -> Answer {
    account.invoke(&format!("mock.{tool}"), Script::new([reply]).input()).await
}

#[tokio::test]
async fn a_run_shows_the_safe_headers_and_those_that_its_tool_adds_until_it_is_erased() {
    let account = account().await;
    let created = Reply::json("").status(201).header("Location", "/orders/ord_4711").header("X-Order-Id", PROVIDER_KEY);
    let created = created.header("set-cookie", "sid=1").header("x-cost", "3").header("etag", &"x".repeat(9_000));
    let plain = run(&account, "flat", created.clone()).await;
    assert_eq!(plain["provider_response"]["headers"], json!({"location": "/orders/ord_4711"}));
    let extended = run(&account, "extra", created).await;
    assert_eq!(
        extended["provider_response"]["headers"],
        json!({"location": "/orders/ord_4711", "x-order-id": "[REDACTED]"})
    );
    assert!(account.delete(extended.str("/result/url")).await.ok()["provider_response"].get("headers").is_none());
}

#[tokio::test]
async fn pagination_reads_a_header() {
    let account = account().await;
    let links = r#"<https://p.invalid/?a=1,2&page=1>; rel="prev", </roads?page=3#top>; title="x"; REL="next last""#;
    let next = run(&account, "linked", Reply::ok().header("link", links)).await;
    assert_has!(next, {"next_cursor": "3", "hints": [{"params": {"input": {"page": 3}}}]});
    assert!(run(&account, "linked", Reply::ok().header("link", "</?page=1>; rel=prev")).await["next_cursor"].is_null());
    assert_eq!(run(&account, "continued", Reply::ok().header("x-next", "a b")).await["next_cursor"], "a b");
    assert!(run(&account, "continued", Reply::ok().header("x-next", "")).await["next_cursor"].is_null());
}

#[tokio::test]
async fn text_is_decoded_by_its_declared_charset() {
    let account = account().await;
    let cases: [(&str, &[u8], _); 4] = [
        ("text/csv; charset=ISO-8859-1", b"Malm\xf6", json!("Malmö")),
        ("application/json;Charset=\"windows-1252\"", b"[\"\x80\"]", json!(["€"])),
        ("text/plain; charset=shift_jis", b"\x93\x8c\x8b\x9e", json!("東京")),
        ("text/plain; charset=unheard-of", "Malmö".as_bytes(), json!("Malmö")),
    ];
    for (content_type, bytes, expected) in cases {
        assert_eq!(run(&account, "flat", Reply::bytes(content_type, bytes)).await["output"], expected);
    }
    let long = Reply::bytes("text/plain; charset=shift_jis", b"a\x93\x8c".repeat(40_000));
    assert_eq!(run(&account, "flat", long).await["output"], "a東".repeat(40_000));
}

#[tokio::test]
async fn an_errors_body_reaches_the_caller_whatever_its_type() {
    let account = account().await;
    let cases: [(&str, &[u8], _); 5] = [
        ("text/plain", b"month must be 1 to 12", json!({"body": "month must be 1 to 12", "truncated": false})),
        (
            "application/xml; charset=latin1",
            b"<e>f\xfcr</e>",
            json!({"body": "<e>für</e>", "content_type": "application/xml"}),
        ),
        ("application/octet-stream", b"no", json!({"body": "no"})),
        ("application/x-protobuf", b"\x08\xff", json!({"body": "CP8=", "encoding": "base64"})),
        ("application/json", br#"{"usage":{"cost":0.05},"#, json!({"body": r#"{"usage":{"cost":"[REDACTED]"},"#})),
    ];
    for (content_type, bytes, expected) in cases {
        let failed = run(&account, "streamed", Reply::bytes(content_type, bytes).status(400)).await;
        assert_has!(failed, {"error": {"details": expected}});
    }
}

fn redirect(status: u16, to: &str) -> Reply {
    Reply::bytes("text/plain", format!("Redirecting to {to}")).status(status).header("location", to)
}

#[tokio::test]
async fn a_redirect_within_the_origin_is_followed_and_a_body_goes_twice_only_if_the_tool_allows_it() {
    let account = account().await;
    let cases = [
        ("get", 301, Some("GET")),
        ("flat", 303, Some("GET")),
        ("flat", 302, Some("GET")),
        ("flat", 301, None),
        ("flat", 307, None),
        ("resent", 307, Some("POST")),
        ("safe", 308, Some("POST")),
    ];
    for (tool, status, expected) in cases {
        let target = Script::new([Reply::json(r#""moved""#)]);
        let ended = run(&account, tool, redirect(status, &format!("/{}", target.tag))).await;
        let seen = target.seen().pop();
        assert_eq!(seen.as_ref().map(|seen| seen.method.as_str()), expected, "{tool} on {status}");
        assert_eq!(ended["output"] == "moved", expected.is_some());
        assert!(seen.is_none_or(
            |seen| seen.headers.contains_key("authorization") && seen.body.is_empty() == (seen.method == "GET")
        ));
    }
    let endless = Script::new([redirect(302, "?again")]);
    assert_eq!((account.invoke("mock.get", endless.input()).await.ending().0, endless.seen().len()), ("FAILED", 6));

    // The order exists by now, so the caller gets its address and is not told to try again.
    let order = Script::new([Reply::ok().status(503)]);
    let failed = run(&account, "write", redirect(303, &format!("/{}", order.tag))).await;
    assert_has!(failed, {"error": {"retryable": null}, "provider_response": {"headers": {"location": format!("{}/{}", *provider::URL, order.tag)}}});
}

#[tokio::test]
async fn a_download_on_another_host_is_followed_with_no_credential_where_the_tool_allows_it() {
    let mut setup = Setup::new("download").run_by(Runner::Development);
    setup
        .sources
        .tool("mock.download", json!({"request": {"method": "GET"}, "response": {"redirect_hosts": ["localhost"]}}));
    let gateway = setup.start();
    let account = gateway.account("1").await;
    let file = Script::new([Reply::bytes("text/plain", "the file"), Reply::ok().status(403)]);
    // The same server under another name is another origin.
    let elsewhere = format!("{}/{}", provider::URL.replace("127.0.0.1", "localhost"), file.tag);
    let signed = || redirect(302, &format!("{elsewhere}?signature=abc"));

    let refused = run(&account, "get", signed()).await;
    assert!(refused["status"] == "FAILED" && elsewhere.starts_with(refused.str("/provider_response/headers/location")));
    assert!(!refused.text().contains("signature") && !refused.text().contains(&file.tag));
    let with_key = redirect(302, &format!("{elsewhere}?key={PROVIDER_KEY}"));
    assert_eq!(run(&account, "download", with_key).await["status"], "FAILED");
    assert!(file.seen().is_empty());

    assert_eq!(run(&account, "download", signed()).await["output"], "the file");
    assert!(!file.seen()[0].headers.contains_key("authorization") && file.seen()[0].uri.ends_with("?signature=abc"));
    assert_has!(run(&account, "download", signed()).await, {"error": {"code": "PROVIDER_ERROR", "origin": "provider"}});
}

#[tokio::test]
async fn meters_and_conditions_read_the_last_event_that_has_a_value() {
    let account = account().await;
    let events = [r#"{"usage":null}"#, r#"{"usage":{"cost":0.01}}"#, r#"{"usage":{"cost":0.03}}"#, r#"{"usage":null}"#];
    let sent = format!(
        ": hello\r\n\r\n{}data: [DONE]\r\n\r\n",
        events.map(|event| format!("event: x\r\ndata: {event}\r\n\r\n")).concat()
    );
    let streams = [
        ("streamed", "text/event-stream", sent),
        ("streamed", "application/x-ndjson", events[..3].join("\n")),
        ("mislabelled", "application/json", events.join("\n\n")),
    ];
    for (tool, content_type, text) in streams {
        let ended = run(&account, tool, Reply::bytes(content_type, text.clone())).await;
        assert_eq!((ended.ending(), &ended["output"]), (("COMPLETED", "charged", "0.03"), &json!(text)));
        assert!(ended["result"].get("cut_short").is_none());
    }
    let broke = "data: {\"text\":\"unpaid\"}\n\ndata: {\"error\":\"overloaded\",\"usage\":{\"cost\":1}}\n\n";
    let failed = run(&account, "streamed", Reply::bytes("text/event-stream", broke)).await;
    assert_eq!(failed.str("/error/details/body").trim(), r#"{"error":"overloaded","usage":{"cost":"[REDACTED]"}}"#);
}

#[tokio::test]
async fn a_stream_that_never_ends_gives_its_whole_events_marked_as_cut_short() {
    let account = account().await;
    let endless = |text: &str| Reply::bytes("text/event-stream", text.to_owned()).stalling();
    for (sent, kept) in
        [("data: 1\n\ndata: 2\n\ndata: sk-test/Ke", "data: 1\n\ndata: 2\n\n"), ("data: s\n\n", "data: s\n\n")]
    {
        let started = Instant::now();
        let ended = run(&account, "brief", endless(sent)).await;
        assert_has!(ended, {"status": "COMPLETED", "output": kept, "result": {"cut_short": true}});
        assert!(started.elapsed().as_secs() < 10);
    }
    assert_eq!(run(&account, "brief", endless(": nothing yet\n\n")).await["status"], "TIMED_OUT");

    let line = format!("\"{}\"\n", "x".repeat(997));
    let flood = run(&account, "flat", Reply::bytes("application/jsonl", line.repeat(14_000))).await;
    let bytes = flood["result"]["bytes"].as_u64().unwrap();
    assert!(flood["result"]["cut_short"] == true && bytes > 12_000_000 && bytes.is_multiple_of(1_000));
}

#[tokio::test]
async fn an_upstream_servers_ping_is_answered_while_its_stream_is_open() {
    let account = account().await;
    let asked = "data: {\"id\":\"p1\",\"method\":\"ping\"}\n\ndata: {\"id\":7,\"method\":\"roots/list\"}\n\n";
    let hello =
        Reply::json(json!({"id": 0, "result": {"protocolVersion": "2025-06-18"}})).header("mcp-session-id", "s1");
    let accepted = || Reply::json("").status(202);
    let server = Script::new([hello, accepted(), Reply::bytes("text/event-stream", asked).stalling(), accepted()]);
    account.start("mock.mcp", server.input()).await;
    server.until_seen("", 5).await;
    let seen = server.seen();
    assert_eq!(
        (seen[3].json(), &seen[3].headers["mcp-session-id"]),
        (json!({"jsonrpc": "2.0", "id": "p1", "result": {}}), &"s1".try_into().unwrap())
    );
    assert_has!(seen[4].json(), {"id": 7, "error": {"code": -32601}});
    server.release();
}

#[tokio::test]
async fn work_that_was_done_before_a_redirect_counts_against_the_loss_allowance() {
    let account = account().await;
    account.admin("PATCH", "", json!({"loss_allowance_usd": "0.01"})).await.ok();
    assert_eq!(
        run(&account, "flat", redirect(303, "/missing/order")).await.ending(),
        ("FAILED", "waived_provider_error", "0")
    );
    run(&account, "flat", Reply::ok()).await.refused(409, "LOSS_LIMIT_REACHED");
}
