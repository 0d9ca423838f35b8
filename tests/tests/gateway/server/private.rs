//! What may reach a private address. Every address here is a loopback server of the test's own.

use std::net::TcpListener;

use serde_json::{Value, json};
use toolbooth_tests::{
    Reply, Script, assert_has,
    catalog::Sources,
    eventually,
    oauth::{App, Browser},
    package,
    process::{Group, free_port, root, text, until_listening},
    provider,
    workshop::Workshop,
};

use super::{node, run};

/// A port that nothing may connect to.
struct Guarded(TcpListener);

impl Guarded {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    fn port(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }

    #[track_caller]
    fn assert_untouched(&self) {
        assert!(self.0.accept().is_err(), "the gateway connected to a private address");
    }
}

#[tokio::test]
async fn only_a_providers_own_address_is_reached_even_on_a_host_that_is_allowed() {
    let guarded = Guarded::new();
    let port = guarded.port();
    let tokens = Script::new([Reply::json(json!({"access_token": "an-issued-token"}))]);
    let mut setup = node("server-private")
        .flag("--allow-private", "127.0.0.1")
        .flag("--allow-private", format!("localhost:{port}"))
        .flag("--allow-private", format!("own.localhost:{port}"))
        .env("CLIENT_ID", "gateway")
        .env("TOOLBOOTH_LOW_BALANCE_USD", "0.995")
        .env("TOOLBOOTH_WEBHOOK_URL", &format!("http://localhost:{port}/hook"))
        .env("TOOLBOOTH_WEBHOOK_SECRET", "hook secret");
    let sources = &mut setup.sources;
    sources.tool("mock.follows", json!({"request": {"method": "GET"}, "response": {"redirect_hosts": ["*"]}}));
    let grant = json!({"token_url": format!("{}/{}", *provider::URL, tokens.tag), "client_id": "CLIENT_ID"});
    sources.provider("granting", json!({"auth": {"header": null, "prefix": "", "oauth2": grant}}));
    let tenant = json!({"tenant": {"setting": "TENANT"}});
    sources
        .provider("tenants", json!({"base_url": format!("http://{{tenant}}.localhost:{port}"), "variables": tenant}));
    sources.provider("seller", json!({"base_url": format!("http://127.0.0.1:{port}"), "listed_in": "a list"}));
    for provider in ["granting", "tenants", "seller"] {
        sources.tool(&format!("{provider}.flat"), json!({}));
    }
    let gateway = setup.start();
    let account = gateway.account("1").await;

    let script = Script::new([Reply::ok()]);
    assert_eq!(account.invoke("granting.flat", script.input()).await.ending(), ("COMPLETED", "charged", "0.01"));
    let moving = |to: &str| Script::new([Reply::ok().status(302).header("location", to)]);
    let within_origin = moving(&format!("/{}", script.tag));
    assert_has!(account.invoke("mock.follows", within_origin.input()).await, {"status": "COMPLETED"});

    for host in ["127.0.0.1", "localhost", "0x7f.1", "0.0.0.0", "[::ffff:127.0.0.1]"] {
        let run = account.invoke("mock.follows", moving(&format!("http://{host}:{port}/")).input()).await;
        assert_has!(run, {"status": "FAILED", "billing": {"customer_charge_usd": "0"}});
        guarded.assert_untouched();
    }
    account.put("/v1/credentials/tenants", json!({"secret": "an-own-key", "variables": {"tenant": "own"}})).await.ok();
    assert_has!(account.invoke("tenants.flat", script.input()).await, {"error": {"code": "PROVIDER_UNREACHABLE"}});
    account
        .invoke_as("listed", &json!({"tool_id": "seller.flat", "pricing_version": "x", "input": {}}))
        .await
        .refused(404, "TOOL_NOT_FOUND");
    let browser = Browser::sign_in(&account).await;
    for start in ["http://127.0.0.1", "https://127.0.0.1", "https://localhost"] {
        let app = App { client: gateway.anonymous(), id: format!("{start}:{port}/app.json") };
        let review = browser.send("POST", "/oauth/review", json!({"query": app.query(json!({}))})).await;
        assert_has!(review, {"error": "invalid_client"});
    }
    // The log tells the guard's refusal from a name that does not resolve.
    for origin in ["http://own.localhost", "http://localhost", "http://127.0.0.1"] {
        gateway.process.lock().unwrap().wait_for(&format!("{origin}:{port} was not called"));
    }
    let has_tried = async || gateway.log().iter().any(|line| line.contains("webhook_failed")).then_some(());
    eventually("the alert of a low balance to be tried", 60, has_tried).await;
    guarded.assert_untouched();
}

#[tokio::test]
async fn a_run_that_was_accepted_for_a_host_does_not_reach_it_once_it_is_no_longer_allowed() {
    let mut gateway = node("server-disallowed").start();
    let account = gateway.account("1").await;
    let script = Script::task(&[r#"{"status":"running"}"#]);
    let run = account.start("mock.task", script.input()).await;
    script.until_seen("poll", 1).await;
    gateway.process.lock().unwrap().kill();
    let polls = script.seen_at("poll").len();
    gateway.setup.sources = Sources([("operator.yaml".to_owned(), "{}".to_owned())].into());
    gateway.setup.env.push(("TOOLBOOTH_ALLOW_PRIVATE".to_owned(), "127.0.0.1:1".to_owned()));
    gateway.crash_and_restart();
    let account = gateway.rejoin(&account);
    account.get(&format!("/v1/runs/{}?wait=3", run.str("/run_id"))).await.ok();
    account.stop(&run).await;
    assert_eq!((script.seen_at("poll").len(), script.seen_at("cancel").len()), (polls, 0));
}

#[tokio::test]
async fn an_import_follows_no_description_to_a_private_address() {
    let (shop, guarded) = (Workshop::new("server-import"), Guarded::new());
    let inner = format!("http://localhost:{}", guarded.port());
    let import = async |kind: &str, source: &str, more: &[&str]| {
        let arguments = [&["import", kind, source, "--out", text(&shop.catalog)], more].concat();
        let done = run(&package::folder().join("toolbooth-server"), &arguments).await;
        guarded.assert_untouched();
        done.out + &done.err
    };
    let saved = |name: &str, content: Value| {
        std::fs::write(shop.folder.join(name), content.to_string()).unwrap();
        text(&shop.folder.join(name)).to_owned()
    };
    let document = |server: &str, item: Value| json!({"openapi": "3.0.0", "info": {"title": "A", "version": "1"}, "servers": [{"url": server}], "paths": {"/a": item}});
    let served = |reply: Reply| format!("{}/{}", *provider::URL, Script::new([reply]).tag);

    let referring = Reply::json(document("https://api.example", json!({"$ref": format!("{inner}/item.json")})));
    for reply in [referring, Reply::ok().status(302).header("location", &inner)] {
        assert!(import("openapi", &served(reply), &["--provider", "p"]).await.contains("has a private address"));
    }
    let entry = json!({"server": {"name": "example/a", "remotes": [{"type": "streamable-http", "url": inner}]}});
    assert!(
        import("mcp-registry", &saved("registry.json", json!([entry])), &[]).await.contains("has a private address")
    );
    let price = json!({"price": {"mode": "fixed", "currency": "USD", "amount": "0.01"}});
    let selling = saved("seller.json", document(&inner, json!({"get": {"x-payment-info": price, "responses": {}}})));
    assert!(import("openapi", &selling, &["--provider", "p"]).await.contains("give it with --base-url"));

    let item = served(Reply::json(json!({"get": {"responses": {}}})));
    let referring =
        served(Reply::json(document("https://api.example", json!({"$ref": item.replace("127.0.0.1", "localhost")}))));
    assert!(
        import("openapi", &referring, &["--provider", "p", "--allow-private", "localhost"]).await.contains("1 added")
    );
}

#[tokio::test]
async fn a_stdio_mcp_server_comes_in_through_a_bridge() {
    let (shop, port) = (Workshop::new("server-bridge"), free_port());
    let server = package::folder().join("toolbooth-server");
    let import = async |source: &[&str]| {
        run(&server, &[&["import", "mcp", "--provider", "local", "--out", text(&shop.catalog)], source].concat()).await
    };
    for command in [
        &["npx -y a-server"][..],
        &["a-server"],
        &["npx", "-y", "a-server"],
        &["--", "python", "-m", "a_server"],
        &[text(&server)],
    ] {
        assert!(import(command).await.err.contains("npx mcp-proxy"), "{command:?}");
    }

    assert!(import(&["127.0.0.1:1/mcp"]).await.err.contains("starts with http://"));

    let modules = root().join("tests/node/node_modules");
    let [bridge, stdio] =
        [".bin/mcp-proxy", "@modelcontextprotocol/server-everything/dist/index.js"].map(|file| modules.join(file));
    let runtime = toolbooth_tests::process::node();
    let arguments =
        [text(&bridge), "--host", "127.0.0.1", "--port", &port.to_string(), "--", text(&runtime), text(&stdio)];
    let _bridge = Group::start(&runtime, &arguments, &[]);
    until_listening(port).await;
    import(&[&format!("http://127.0.0.1:{port}/mcp")]).await.ok();
    shop.edit("local/get_sum.yaml", |source| source + "pricing:\n  meters: [{ unit: request, usd: \"0.002\" }]\n");
    let mut setup = node("server-bridge").flag("--allow-private", format!("127.0.0.1:{port}"));
    setup.sources = Sources::read(&shop.catalog);
    let gateway = setup.start();
    let run = gateway.account("1").await.invoke("local.get_sum", json!({"a": 2, "b": 3})).await.ok();
    assert_eq!(run.ending(), ("COMPLETED", "charged", "0.002"));
    assert!(run.str("/output/content/0/text").contains("is 5"));
}
