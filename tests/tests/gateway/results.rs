use serde_json::json;
use toolbooth_tests::{Reply, Script, Setup, assert_has, eventually, gateway::account};

const MIB: usize = 1 << 20;

#[tokio::test]
async fn output_is_the_providers_json_byte_for_byte_at_any_size() {
    let account = account("1").await;
    for (padding, inline) in [(0, true), (100_000, true), (300_000, false), (11 * MIB, false)] {
        let text = format!(r#"{{"z":12345678901234567890123, "a":1.50,"pad":"{}"}}"#, "é".repeat(padding / 2));
        let run = account.invoke("mock.flat", Script::new([Reply::json(&text)]).input()).await;
        let run = account.ended(&run).await;
        assert_has!(run["result"], {"available": true, "inline": inline, "bytes": text.len(), "expired": false});
        assert_eq!((run.text().contains(&text), run["output"].is_null()), (inline, !inline));
        assert!(account.get(run.str("/result/url")).await.text() == text);
    }
    let over = Script::new([Reply::json(format!("\"{}\"", "x".repeat(12 * MIB)))]);
    let run = account.ended(&account.invoke("mock.flat", over.input()).await).await;
    assert_eq!((run.ending(), run.str("/error/code")), (("FAILED", "waived_provider_error", "0"), "REPLY_TOO_LARGE"));
}

#[tokio::test]
async fn a_download_is_exact_and_can_never_run_as_a_page() {
    let account = account("1").await;
    let audio: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(13 * MIB).collect();
    let page = b"<script>alert(1)</script>".to_vec();
    let cases = [
        ("audio/mpeg", audio, "audio/mpeg"),
        ("text/html", page.clone(), "text/plain"),
        ("image/svg+xml", page, "text/plain"),
    ];
    for (sent_as, bytes, served_as) in cases {
        let run = account.invoke("mock.flat", Script::new([Reply::bytes(sent_as, bytes.clone())]).input()).await;
        let run = account.ended(&run).await;
        assert_has!(run["result"], {"content_type": sent_as, "inline": served_as == "text/plain"});
        let download = account.get(run.str("/result/url")).await.ok();
        let header = |name: &str| download.headers[name].to_str().unwrap();
        assert!(download.bytes == bytes && header("content-type").starts_with(served_as));
        assert!(
            header("content-disposition").starts_with("attachment")
                && header("content-security-policy").contains("sandbox")
        );
        assert_eq!(header("x-content-type-options"), "nosniff");
    }
}

#[tokio::test]
async fn part_of_a_result_is_fetched_by_pointer_offset_and_limit() {
    let (account, items) = (account("1").await, (0..60_000).map(|n| json!({"n": n})).collect::<Vec<_>>());
    let script = Script::new([Reply::json(json!({"items": items, "note": "añb"}))]);
    let run = account.invoke("mock.flat", script.input()).await;
    assert_has!(run["hints"], [{"code": "FETCH_RESULT"}]);
    let part = async |query: &str| account.get(&format!("{}?{query}", run.str("/result/url"))).await;
    assert_has!(part("pointer=/items&offset=7&limit=2").await, {"value": [{"n": 7}, {"n": 8}], "total": 60_000, "next_offset": 9});
    assert_has!(part("pointer=/items&offset=59999").await, {"value": [{"n": 59_999}], "next_offset": null});
    assert_has!(part("pointer=/note&offset=1&limit=1").await, {"value": "ñ", "total": 3});
    part("pointer=/nothing").await.refused(404, "NO_RESULT");
    assert_eq!((script.seen().len(), account.wallet().await), (1, ["0.99", "0"].map(String::from)));
}

#[tokio::test]
async fn a_next_page_is_hinted_until_the_last() {
    let (account, script) =
        (account("1").await, Script::new([Reply::json(r#"{"next":"p2"}"#), Reply::json(r#"{"next":null}"#)]));
    let first = account.invoke("mock.cursor", script.input()).await;
    assert_has!(first, {"next_cursor": "p2", "hints": [{"code": "NEXT_PAGE", "params": {"input": {"cursor": "p2"}}}]});
    let last = account.invoke("mock.cursor", json!({"tag": script.tag, "cursor": first["next_cursor"]})).await;
    assert_has!(last, {"next_cursor": null, "hints": []});
    assert_eq!(script.seen()[1].json(), json!({"cursor": "p2"}));
}

#[tokio::test]
async fn inputs_and_results_are_erased_or_expire_and_receipts_stay() {
    let gateway = Setup::new("retention").env("TOOLBOOTH_RETENTION_SECONDS", "5").start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::json(json!("r".repeat(50_000)))]));
    let call = account.call("mock.flat", json!({"tag": script.tag, "data": "i".repeat(50_000)})).await;
    let gone = json!({"input": null, "output": null, "result": {"available": false, "expired": true}, "billing": {"customer_charge_usd": "0.01"}});
    let stored = || {
        let listed = std::process::Command::new("find")
            .arg(&gateway.setup.folder)
            .args(["-path", "*/r2/*blobs/*", "-type", "f"])
            .output();
        listed.unwrap().stdout.iter().filter(|byte| **byte == b'\n').count()
    };

    let (erased, expiring) = (account.invoke_as("a", &call).await.ok(), account.invoke_as("b", &call).await.ok());
    assert_eq!(stored(), 4);
    assert_has!(account.delete(erased.str("/result/url")).await.ok(), gone);
    account.get(erased.str("/result/url")).await.refused(404, "NO_RESULT");
    eventually("object storage to be emptied", 60, async || (stored() == 0).then_some(())).await;
    assert_has!(account.invoke_as("b", &call).await.ok(), gone);
    account.get(expiring.str("/result/url")).await.refused(404, "NO_RESULT");
    assert_eq!(script.seen().len(), 2);
}
