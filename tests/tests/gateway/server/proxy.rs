//! A node behind a TLS proxy, and one with no proxy.

use serde_json::json;
use toolbooth_tests::{Answer, Client, Reply, Script, gateway::ADMIN_TOKEN};

use super::node;

const PUBLIC: &str = "https://tools.example.com";
const LIMIT: usize = 10;

async fn issuer(client: &Client, host: &str) -> String {
    let request = client.request("GET", "/.well-known/oauth-authorization-server").header("host", host);
    let request = request.header("x-forwarded-host", "other.example").header("x-forwarded-proto", "https");
    Answer::of(request).await.ok().str("/issuer").to_owned()
}

/// Whether requests whose `header` has these values all count as one caller's. A window may end among them.
async fn is_one_caller(client: &Client, header: &str, value: impl Fn(usize) -> String) -> bool {
    for number in 0..=2 * LIMIT {
        if Answer::of(client.request("GET", "/v1/tools/mock.flat").header(header, value(number))).await.status == 429 {
            return true;
        }
    }
    false
}

#[tokio::test]
async fn cookies_links_and_oauth_follow_the_public_url_and_a_named_proxy_gives_the_address() {
    let setup = node("server-proxy").flag("--public-url", format!("{PUBLIC}/")).flag("--trust-proxy", "127.0.0.0/8");
    let gateway = setup.flag("--rate-limit", LIMIT).start();
    let (account, client) = (gateway.account("1").await, gateway.anonymous());
    assert_eq!(issuer(&client, "other.example").await, PUBLIC);
    let sign_in = |origin: &str| {
        Answer::of(
            client.request("POST", "/session").header("origin", origin).json(&json!({"credential": ADMIN_TOKEN})),
        )
    };
    sign_in(&gateway.url).await.refused(403, "FORBIDDEN");
    let cookie = sign_in(PUBLIC).await.ok().headers["set-cookie"].to_str().unwrap().to_owned();
    assert!(cookie.starts_with("__Host-") && cookie.contains("; Secure"), "{cookie}");
    let picture = account.invoke("mock.flat", Script::new([Reply::bytes("image/png", vec![7; 99])]).input()).await;
    let link = picture.str("/result/link").strip_prefix(PUBLIC).expect("the link is public");
    assert_eq!(client.get(link).await.ok().bytes, [7; 99]);

    assert!(!is_one_caller(&client, "x-forwarded-for", |number| format!("203.0.113.{number}")).await);
    assert!(is_one_caller(&client, "x-forwarded-for", |number| format!("203.0.113.{number}, 198.51.100.1")).await);
}

#[tokio::test]
async fn with_no_proxy_named_no_header_is_believed() {
    let gateway = node("server-no-proxy").flag("--rate-limit", LIMIT).start();
    let client = gateway.anonymous();
    assert_eq!(issuer(&client, "other.example").await, gateway.url);
    assert_eq!(issuer(&client, "localhost:1").await, "http://localhost:1");
    let rebound =
        client.request("POST", "/mcp").header("host", "other.example").header("origin", "http://other.example");
    assert_eq!(Answer::of(rebound).await.status, 403);
    for header in ["cf-connecting-ip", "x-forwarded-for"] {
        assert!(is_one_caller(&client, header, |number| format!("203.0.113.{number}")).await, "{header}");
    }
}
