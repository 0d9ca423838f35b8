//! What reaches an OTLP collector.

use serde_json::json;
use toolbooth_tests::{Reply, Script, eventually, gateway::ADMIN_TOKEN, provider};

use super::node;

#[tokio::test]
async fn spans_reach_the_collector_with_no_credential_in_them() {
    let collector = Script::new([]).on("v1", [Reply::json("{}")]);
    let mut setup = node("server-traces")
        .env("QUERY_KEY", "a-key-in-the-query")
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", &format!("{}/{}", *provider::URL, collector.tag))
        .env("OTEL_EXPORTER_OTLP_HEADERS", "x-team=a%20team");
    let source = json!({"name": "q", "base_url": *provider::URL, "access": "shared", "auth": {"secret": "QUERY_KEY", "query": "key"}});
    setup.sources.0.insert("q/provider.json".to_owned(), source.to_string());
    setup.sources.tool("q.flat", json!({}));
    let gateway = setup.start();
    let account = gateway.account("1").await;
    let script = Script::new([Reply::bytes("image/png", vec![7; 99])]);
    let run = account.invoke("q.flat", json!({"tag": script.tag, "data": "a private input"})).await.ok();
    let link = run.str("/result/link").strip_prefix(&gateway.url).unwrap();
    gateway.anonymous().get(link).await.ok();
    account.wallet().await;

    let provider_port = format!(r#""intValue":"{}""#, provider::URL.rsplit(':').next().unwrap());
    let wanted = ["POST /v1/invoke", "GET /v1/wallet", "durable_object_storage_exec", &provider_port];
    let exported = async || {
        let all: String = collector.seen_at("v1").iter().map(|seen| String::from_utf8_lossy(&seen.body)).collect();
        wanted.iter().all(|words| all.contains(words)).then_some(all)
    };
    let spans = eventually("the spans", 60, exported).await;
    let signed_part = link.split('/').max_by_key(|part| part.len()).unwrap();
    for secret in ["a-key-in-the-query", "a private input", &script.tag, &account.token, ADMIN_TOKEN, signed_part] {
        assert!(!spans.contains(secret), "a span has {secret}");
    }
    let first = collector.seen_at("v1").remove(0);
    assert!(first.uri.ends_with("/v1/traces") && first.headers["x-team"] == "a team");
}
