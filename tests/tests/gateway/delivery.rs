//! What was paid for reaches a model in few bytes, and a person by a link.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use toolbooth_tests::{Answer, Client, Reply, Script, Setup, assert_has, catalog::merged, gateway::account};

use crate::hosts::{call, content};

async fn buy(client: &Client, tool_id: &str, reply: Reply, more: Value) -> Answer {
    let order = merged(client.call(tool_id, Script::new([reply]).input()).await, json!({"wait": 50}));
    call(client, "invoke_tool", merged(order, more)).await
}

async fn open(client: &Client, link: &str, range: &str) -> Answer {
    let request = client.with_token("").request("GET", link.strip_prefix(&client.url).unwrap());
    Answer::of(if range.is_empty() { request } else { request.header("range", range) }).await
}

#[tokio::test]
async fn images_and_audio_come_as_blocks_and_other_files_as_links() {
    let account = account("1").await;
    let bytes = b"\x89PNG\x00\xff".to_vec();
    for (content_type, kind) in [("image/png", "image"), ("audio/mpeg", "audio")] {
        let block = json!({"type": kind, "mimeType": content_type, "data": BASE64_STANDARD.encode(&bytes)});
        let answer = buy(&account, "mock.flat", Reply::bytes(content_type, bytes.clone()), json!({})).await;
        assert_eq!(answer["result"]["content"][1], block);
        let again =
            call(&account, "get_result", json!({"run_id": answer["result"]["structuredContent"]["run_id"]})).await;
        assert_eq!(again["result"]["content"][1], block);
    }
    for (content_type, length, ending) in [("application/pdf", 9, ".pdf"), ("image/png", 4_000_000, ".png")] {
        let answer = buy(&account, "mock.flat", Reply::bytes(content_type, vec![7; length]), json!({})).await;
        assert_eq!(answer["result"]["content"][1]["type"], "resource_link");
        let link = answer.str("/result/content/1/uri");
        let file = open(&account, link, "").await.ok();
        assert!(link.ends_with(ending) && file.bytes.len() == length && file.headers["content-type"] == content_type);
    }
}

#[tokio::test]
async fn files_inside_json_are_attached_where_the_catalog_or_mcp_says_so() {
    let mut setup = Setup::new("media");
    setup
        .sources
        .tool("mock.painter", json!({"output": {"media": [{"at": "/data/*/b64", "content_type": "image/png"}]}}));
    setup
        .sources
        .tool("mock.upstream", json!({"request": {"path": "/{tag}", "mcp": {"tool": "draw", "stateless": true}}}));
    let gateway = setup.start();
    let account = gateway.account("1").await;

    let [small, large] = [30_000, 3_500_000].map(|length| BASE64_STANDARD.encode(vec![7; length]));
    let answer = buy(
        &account,
        "mock.painter",
        Reply::json(json!({"data": [{"b64": small, "seed": 1}, {"b64": large}]})),
        json!({}),
    )
    .await;
    assert_has!(answer["result"], {
        "content": [{"type": "text"}, {"type": "image", "data": small}, {"type": "resource_link"}],
        "structuredContent": {"output": {"data": [{"b64": "[file 1, attached]", "seed": 1}, {"b64": "[file 2, attached]"}]}},
    });
    assert!(open(&account, answer.str("/result/content/2/uri"), "").await.ok().bytes == vec![7; 3_500_000]);

    let image = json!({"type": "image", "data": "AAAA", "mimeType": "image/png"});
    let reply = json!({"jsonrpc": "2.0", "id": 2, "result": {"content": [{"type": "text", "text": "Here."}, image]}});
    assert_eq!(buy(&account, "mock.upstream", Reply::json(reply), json!({})).await["result"]["content"][1], image);
}

#[tokio::test]
async fn a_link_opens_with_no_key_takes_ranges_runs_no_page_and_ends_with_its_result() {
    let account = account("1").await;
    for length in [10, 100_000] {
        let page = format!("<script>alert(1)</script>{}", "x".repeat(length));
        let run = account.invoke("mock.flat", Script::new([Reply::bytes("text/html", page.clone())]).input()).await;
        let link = run.str("/result/link");
        let file = open(&account, link, "").await.ok();
        assert!(link.ends_with(".html") && file.text() == page);
        assert_eq!(file.headers["content-type"], "text/plain; charset=utf-8");
        assert!(file.headers["content-disposition"].to_str().unwrap().starts_with("attachment"));

        let part = open(&account, link, "bytes=1-6").await;
        assert_eq!((part.status, part.text().as_str()), (206, "script"));
        assert_eq!(part.headers["content-range"], format!("bytes 1-6/{}", page.len()));
        assert_eq!(open(&account, link, "bytes=999999-").await.status, 416);
        open(&account, &link.replace("-run_", "-run_0"), "").await.refused(404, "NOT_FOUND");
        account.delete(run.str("/result/url")).await.ok();
        open(&account, link, "").await.refused(404, "NO_RESULT");
    }
}

#[tokio::test]
async fn select_shapes_the_answer_and_not_the_run() {
    let account = account("1").await;
    let url = |number| json!({"url": format!("https://example.com/{number}")});
    let results: Value = (0..50).map(|number| merged(url(number), json!({"text": "x".repeat(2_000)}))).collect();
    let (script, urls) = (
        Script::new([Reply::json(json!({"results": results}))]),
        json!({"results": (0..50).map(url).collect::<Value>()}),
    );
    let order = account.call("mock.flat", script.input()).await;
    let selecting = merged(order.clone(), json!({"select": ["/results/*/url"]}));
    account
        .invoke_as("k", &merged(order.clone(), json!({"select": ["results"]})))
        .await
        .refused(400, "INVALID_REQUEST");

    let answer = call(&account, "invoke_tool", merged(selecting.clone(), json!({"idempotency_key": "k"}))).await;
    assert!(answer.bytes.len() < 8_000 && answer["result"]["structuredContent"]["output"] == urls);
    assert_eq!(account.invoke_as("k", &selecting).await["output"], urls);
    let whole = account.invoke_as("k", &order).await;
    assert!(whole["replayed"] == true && whole["output"]["results"] == results);
    assert_eq!(account.get(&format!("{}?select=/results/*/url", whole.str("/result/url"))).await["value"], urls);
    assert_eq!(script.seen().len(), 1);
}

#[tokio::test]
async fn one_fact_is_read_out_of_a_long_page_in_two_calls() {
    let account = account("1").await;
    let filler = |count| {
        (0..count)
            .map(|day| format!("On day {day} the \"harbour\" was calm and the ships came in.\n"))
            .collect::<String>()
    };
    let page = format!("{}The lighthouse was built in 1874 by the harbour board. {}", filler(3_000), filler(2_200));
    assert!(page.len() > 290_000);
    for reply in
        [Reply::bytes("text/html", page.clone()), Reply::json(json!({"data": {"markdown": page, "title": "Log"}}))]
    {
        let bought = buy(&account, "mock.flat", reply, json!({})).await;
        let run_id = &bought["result"]["structuredContent"]["run_id"];
        let found =
            call(&account, "get_result", json!({"run_id": run_id, "search": "when was the lighthouse built"})).await;
        let passage = &found["result"]["structuredContent"]["passages"][0];
        assert!(passage["text"].as_str().unwrap().contains("built in 1874"), "{passage}");
        println!("{} bytes", bought.bytes.len() + found.bytes.len());
        assert!(bought.bytes.len() + found.bytes.len() < 6_000);

        let place = json!({"run_id": run_id, "pointer": passage["pointer"], "offset": passage["offset"], "limit": 50});
        let there = content(&account, "get_result", place).await;
        assert!(passage["text"].as_str().unwrap().starts_with(there["value"].as_str().unwrap()));
    }
}
