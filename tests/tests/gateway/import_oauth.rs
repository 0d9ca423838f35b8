//! Importing an MCP server that asks for OAuth.

use std::cell::RefCell;

use serde_json::{Value, json};
use toolbooth_tests::{
    Answer, Client, Reply, Script, Setup, assert_has,
    catalog::{Sources, merged},
    eventually,
    identity::Jar,
    oauth::{self, form},
    process::{Group, free_port, node, text, xtask},
    provider,
    workshop::Workshop,
};

const TOKEN: &str = "the-maintainers-token";

fn parameter(url: &str, name: &str) -> String {
    oauth::parameter(url, name).unwrap_or_default()
}

fn start_import(shop: &Workshop, url: &str, flags: &[&str], env: &[(&str, &str)]) -> Group {
    let fixed = ["import", "mcp", url, "--provider", "p", "--free", "--out", text(&shop.catalog)];
    let env: Vec<_> = env.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect();
    Group::start(&xtask(), &[&fixed[..], flags].concat(), &env)
}

/// Whether it succeeded, and all that it printed.
async fn end_of(import: Group) -> (bool, String) {
    let import = RefCell::new(import);
    let succeeded = eventually("the import to end", 60, async || import.borrow_mut().succeeded()).await;
    let mut import = import.into_inner();
    import.kill();
    (succeeded, import.output().join("\n"))
}

/// Fills in the real authorization server's forms. Returns the address that it sends the browser back to.
async fn allow(authorization_url: &str, login: &str) -> String {
    let back = parameter(authorization_url, "redirect_uri");
    let mut forms =
        [json!({"prompt": "login", "login": login, "password": "x"}), json!({"prompt": "consent"})].into_iter();
    let (mut jar, mut url) = (Jar::default(), authorization_url.to_owned());
    while !url.starts_with(&back) {
        let fields = if url.contains("/interaction/") { forms.next() } else { None };
        url = jar.follow(&url, fields.as_ref().map(form)).await;
    }
    url
}

async fn visit(url: &str) -> Answer {
    Client::new(url, "").get("").await
}

#[tokio::test]
async fn a_real_server_is_imported_through_a_sign_in_and_then_called_on_a_connection() {
    let mut server = Group::start(&node(), &["tests/node/oauth-mcp-server.js"], &[]);
    let (url, issuer) = (server.wait_for("listening on"), server.wait_for("its issuer is"));
    let shop = Workshop::new("oauth-mcp-import");
    let mut import = start_import(&shop, &url, &[], &[]);
    let back = allow(&import.wait_for("Open this in a browser:"), "maintainer").await;
    assert_eq!(visit(&back.replace("state=", "state=other")).await.status, 404);
    visit(&back).await.ok();
    let (succeeded, report) = end_of(import).await;
    assert!(succeeded && report.contains("3 added") && report.contains("registers itself"), "{report}");
    assert_has!(visit(&format!("{issuer}/stats")).await, {"registrations": 1, "accounts": []});
    assert_has!(shop.source("p/provider.yaml")["auth"], {"secret": "P_MCP_CLIENT_SECRET", "oauth2": {
        "client_id": "P_MCP_CLIENT_ID", "issuer": issuer, "always_sends_iss": true, "resource": url,
        "authorization_url": format!("{issuer}/auth"), "registration_url": format!("{issuer}/reg"),
    }});

    let setup = Setup { sources: Sources::read(&shop.catalog), ..Setup::new("oauth-mcp-import") };
    let gateway = setup.env("TOOLBOOTH_KEYWORDS_ONLY", "1").start();
    let account = gateway.account("0").await;
    assert_has!(account.invoke("p.whoami", json!({})).await, {"error": {"code": "CONNECTION_REQUIRED"}});
    let begun = account.post("/v1/connections", json!({"provider": "p"})).await.ok();
    let cookie = begun.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let back = allow(begun.str("/authorization_url"), "colleague").await;
    Answer::of(Client::new(&back, "").request("GET", "").header("cookie", cookie)).await;
    assert_has!(account.invoke("p.whoami", json!({})).await, {"output": {"structuredContent": {"account": "colleague"}}});
}

/// An MCP server at `/mcp` that answers as it is told, and an authorization server beside it.
struct Scripted {
    script: Script,
    base: String,
    url: String,
}

fn listing() -> [Reply; 2] {
    let tools = json!({"tools": [{"name": "echo", "inputSchema": {"type": "object"}}]});
    let results = [(1, json!({"supportedVersions": ["2026-07-28"]})), (2, tools)];
    results.map(|(id, result)| Reply::json(json!({"jsonrpc": "2.0", "id": id, "result": result})))
}

impl Scripted {
    /// Each of `replies` that is `None` is a 401. `metadata` changes the authorization server's.
    fn new(replies: Vec<Option<Reply>>, metadata: Value) -> Self {
        let script = Script::new([]);
        let base = format!("{}/{}", *provider::URL, script.tag);
        let url = format!("{base}/mcp");
        let challenge = format!(r#"Bearer resource_metadata="{base}/resource", scope="notes""#);
        let refusal = Reply::ok().status(401).header("www-authenticate", &challenge);
        let usual = json!({
            "issuer": base,
            "authorization_endpoint": format!("{base}/ask"),
            "token_endpoint": format!("{base}/token"),
            "revocation_endpoint": format!("{base}/revoke"),
            "code_challenge_methods_supported": ["S256"],
            "authorization_response_iss_parameter_supported": true,
        });
        let script = script
            .on("mcp", replies.into_iter().map(|reply| reply.unwrap_or(refusal.clone())))
            .on("resource", [Reply::json(json!({"resource": url, "authorization_servers": [base]}))])
            .on(".well-known", [Reply::json(merged(usual, metadata))])
            .on("token", [Reply::json(json!({"access_token": TOKEN}))])
            .on("revoke", [Reply::ok()]);
        Self { script, base, url }
    }

    /// Signs in with the maintainer's own client, as a browser that comes back with `query` would.
    async fn import_with_answer(&self, shop: &Workshop, query: &str) -> (bool, String) {
        let port = free_port().to_string();
        let client = [("P_MCP_CLIENT_ID", "own"), ("P_MCP_CLIENT_SECRET", "own-secret")];
        let mut import = start_import(shop, &self.url, &["--own-client", "--redirect-port", &port], &client);
        let asked = import.wait_for("Open this in a browser:");
        assert_eq!(["client_id", "resource", "scope"].map(|name| parameter(&asked, name)), ["own", &self.url, "notes"]);
        visit(&format!("http://127.0.0.1:{port}/callback?state={}&{query}", parameter(&asked, "state"))).await.ok();
        end_of(import).await
    }
}

#[tokio::test]
async fn the_maintainers_own_client_signs_in_and_its_token_is_revoked_and_never_shown() {
    let [hello, _] = listing();
    let echo = Reply::json(json!({"jsonrpc": "2.0", "id": 2, "error": {"code": 1, "message": TOKEN}}));
    let server = Scripted::new(vec![None, Some(hello), Some(echo)], json!({}));
    let shop = Workshop::new("oauth-own-client");
    let (succeeded, report) = server.import_with_answer(&shop, &format!("code=c&iss={}", server.base)).await;
    assert!(!succeeded && report.contains("[hidden]"), "{report}");
    assert!(!report.contains(TOKEN) && !report.contains("own-secret"), "{report}");
    let exchange = &server.script.seen_at("token")[0];
    let sent = String::from_utf8_lossy(&exchange.body);
    assert!(
        sent.contains("code_verifier=") && sent.contains("resource=") && exchange.headers.contains_key("authorization")
    );
    assert!(String::from_utf8_lossy(&server.script.seen_at("revoke")[0].body).contains(TOKEN));
}

#[tokio::test]
async fn a_sign_in_that_goes_wrong_says_why_and_sends_no_code() {
    let (shop, server) = (Workshop::new("oauth-wrong"), Scripted::new(vec![None], json!({})));
    let answers = [
        ("code=c".to_owned(), "`iss`"),
        ("error=planted&iss=https://other.invalid".to_owned(), "`iss`"),
        (format!("error=access_denied%1b[2J&iss={}", server.base), "refused (access_denied [2J)"),
    ];
    for (query, cause) in answers {
        let (succeeded, report) = server.import_with_answer(&shop, &query).await;
        assert!(!succeeded && report.contains(cause) && !report.contains("planted"), "{report}");
    }
    let impatient = start_import(&shop, &server.url, &["--sign-in-timeout", "1"], &[("P_MCP_CLIENT_ID", "own")]);
    assert!(end_of(impatient).await.1.contains("within 1 s"));
    let unmeant =
        start_import(&shop, &server.url, &[], &[("P_MCP_CLIENT_ID", "own"), ("P_MCP_CLIENT_SECRET", "for-another")]);
    assert!(end_of(unmeant).await.1.contains("P_MCP_CLIENT_SECRET is set, and would be sent to"));
    assert!(server.script.seen_at("token").is_empty() && !shop.catalog.exists());
}

#[tokio::test]
async fn a_server_that_cannot_be_connected_is_refused_with_the_cause() {
    let shop = Workshop::new("oauth-refused");
    let cases = [
        (json!({}), "registers no clients"),
        (json!({"code_challenge_methods_supported": ["plain"]}), "S256"),
        (json!({"padding": "x".repeat(300_000)}), "over the limit"),
    ];
    for (metadata, cause) in cases {
        let refused = shop.import_from("mcp", &Scripted::new(vec![None], metadata).url, "p", &[]).await;
        assert!(refused.code == Some(1) && refused.err.contains(cause), "{refused:?}");
    }
    let keyed = Script::new([Reply::ok().status(401)]);
    let refused = shop.import_from("mcp", &format!("{}/{}", *provider::URL, keyed.tag), "p", &[]).await;
    assert!(refused.err.contains("--secret"), "{refused:?}");
}

#[tokio::test]
async fn tools_can_be_listed_with_no_sign_in_and_the_next_import_remembers() {
    let [hello, tools] = listing().map(Some);
    let replies = vec![hello, tools, None];
    let import = async |shop: &Workshop, source: &str, flags: &[&str]| {
        let (succeeded, report) = end_of(start_import(shop, source, flags, &[("LISTING_TOKEN", TOKEN)])).await;
        assert!(succeeded && !report.contains("browser"), "{report}");
        assert_has!(shop.source("p/provider.yaml")["auth"]["oauth2"], {"scopes": ["notes"], "client_auth": "basic"});
    };

    let (shop, open) =
        (Workshop::new("oauth-open"), Scripted::new([replies.clone(), replies.clone()].concat(), json!({})));
    import(&shop, &open.url, &["--oauth"]).await;
    import(&shop, &open.url, &[]).await;

    let (shop, closed) = (Workshop::new("oauth-token"), Scripted::new(replies, json!({})));
    import(&shop, &closed.url, &["--token", "LISTING_TOKEN"]).await;
    assert_eq!(closed.script.seen_at("mcp")[1].headers["authorization"], format!("Bearer {TOKEN}"));
    assert!(closed.script.seen_at("revoke").is_empty());

    let shop = Workshop::new("oauth-saved");
    let saved = shop.folder.join("tools.json");
    std::fs::write(&saved, r#"[{"name": "echo", "inputSchema": {}}]"#).unwrap();
    import(&shop, text(&saved), &["--oauth", "--base-url", &closed.url]).await;
    let moved = shop.import_from("mcp", text(&saved), "p", &["--base-url", &open.url]).await;
    assert!(moved.err.contains(&format!("was {}, and is now {}", closed.base, open.base)), "{moved:?}");

    let shop = Workshop::new("oauth-keyed");
    shop.import_from("mcp", text(&saved), "p", &["--secret", "P_KEY", "--base-url", &closed.url]).await.ok();
    assert!(shop.import_from("mcp", &closed.url, "p", &[]).await.err.contains("give --oauth"));
}

#[tokio::test]
async fn an_openapi_tool_sends_its_connections_token() {
    let (shop, script) = (Workshop::new("oauth-openapi"), Script::new([]).on("*", [Reply::ok()]));
    let flow = json!({"authorizationUrl": "ask", "tokenUrl": "token", "scopes": {"offline_access": ""}});
    let document = json!({
        "openapi": "3.1.0",
        "servers": [{"url": format!("{}/{}", *provider::URL, script.tag)}],
        "components": {"securitySchemes": {"o": {"type": "oauth2", "flows": {"authorizationCode": flow}}}},
        "paths": {"/notes": {"get": {"operationId": "notes", "security": [{"o": ["notes:read"]}]}}},
    });
    shop.import(document, &["--free"]).await.ok();
    let gateway = shop.serve();
    let account = gateway.account("0").await;
    let begun = account.post("/v1/connections", json!({"provider": "p"})).await.ok();
    assert_eq!(parameter(begun.str("/authorization_url"), "scope"), "offline_access notes:read");
    account.post("/v1/connections", json!({"provider": "p", "secret": TOKEN})).await.ok();
    assert_has!(account.invoke("p.notes", json!({})).await, {"status": "COMPLETED"});
    assert_eq!(script.seen_at("notes")[0].headers["authorization"], format!("Bearer {TOKEN}"));
}
