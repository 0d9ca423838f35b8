//! Several secrets, OAuth tokens and hosts with variables, from the operator or from an account.

use futures::future::join_all;
use serde_json::{Value, json};
use toolbooth_tests::{
    Answer, Client, Reply, Script, Setup, assert_has,
    catalog::Sources,
    gateway::PROVIDER_KEY,
    process::{Group, free_port, root},
    provider,
    workshop::Workshop,
};

const CLIENT_SECRET: &str = "a secret: with+odd/chars%";

fn provider_file(setup: &mut Setup, id: &str, keys: Value) {
    let base = json!({"name": id, "base_url": *provider::URL, "access": "shared"});
    setup.sources.0.insert(format!("{id}/provider.json"), toolbooth_tests::catalog::merged(base, keys).to_string());
}

fn oauth(token_url: &str) -> Value {
    json!({"secret": "CLIENT_SECRET", "oauth2": {"token_url": token_url, "client_id": "CLIENT_ID", "scopes": ["roads:read"]}})
}

fn with_client(name: &str) -> Setup {
    Setup::new(name).env("CLIENT_ID", "gateway").env("CLIENT_SECRET", CLIENT_SECRET)
}

#[tokio::test]
async fn each_secret_goes_to_its_own_place_and_none_comes_back() {
    let secrets = [("APP", "app-secret"), ("SID", "sid-secret"), ("LANG", "lang-secret"), ("PIN", "pin-secret")];
    let mut setup = secrets.iter().fold(Setup::new("several"), |setup, (name, value)| setup.env(name, value));
    let auth = json!([
        {"secret": "MOCK_KEY", "header": "X-Key"},
        {"secret": "APP", "query": "app"},
        {"secret": "SID", "header": "Cookie", "prefix": "sid="},
        {"secret": "LANG", "header": "Cookie", "prefix": "lang="},
        {"secret": "PIN"},
    ]);
    provider_file(&mut setup, "p", json!({"auth": auth, "other_auth": {"secret": "UNSET", "header": "X-Admin"}}));
    setup.sources.tool("p.all", json!({"request": {"set": {"body": {"login": {"pin": "$PIN"}}}}}));
    setup.sources.tool("p.admin", json!({"secrets": ["APP", "UNSET"]}));
    setup.sources.tool("p.other", json!({"secrets": ["UNSET"]}));
    let gateway = setup.start();
    let account = gateway.account("1").await;

    let script = Script::new([Reply::json(json!([PROVIDER_KEY, "app-secret", "sid-secret", "pin-secret"]))]);
    assert_eq!(account.invoke("p.all", script.input()).await["output"], json!(vec!["[REDACTED]"; 4]));
    let seen = script.seen().remove(0);
    assert_eq!([&seen.headers["x-key"], &seen.headers["cookie"]], [PROVIDER_KEY, "lang=lang-secret; sid=sid-secret"]);
    assert!(seen.uri.ends_with("?app=app-secret") && seen.json()["login"]["pin"] == "pin-secret");
    assert!(account.get("/v1/tools/p.admin").await.str("/not_executable_reason").contains("UNSET"));
    account.invoke("p.admin", script.input()).await.refused(409, "TOOL_NOT_EXECUTABLE");

    let partial =
        account.put("/v1/credentials/p", json!({"secret": "own-first-key"})).await.refused(400, "INVALID_REQUEST");
    assert!(partial.str("/error/message").contains("APP and SID"));
    let misplaced = account.put("/v1/credentials/p", json!({"secrets": {"own-first-key": "x"}})).await;
    assert!(misplaced.status == 400 && !misplaced.text().contains("own-first-key"));
    let mut own =
        json!({"secret": "own-first-key", "secrets": {"APP": "own-app", "SID": "s-1", "LANG": "l-1", "PIN": "1234"}});
    account.put("/v1/credentials/p", own.clone()).await.ok();
    for tool in ["p.admin", "p.other"] {
        assert_has!(account.invoke(tool, script.input()).await, {"error": {"code": "CREDENTIAL_MISSING"}});
    }
    assert_eq!(account.invoke("p.all", Script::new([Reply::json("[91234]")]).input()).await["output"], json!([91234]));
    own["secrets"]["UNSET"] = "own-admin".into();
    account.put("/v1/credentials/p", own).await.ok();
    assert_has!(account.invoke("p.admin", script.input()).await, {"billing": {"credential": "account"}});
    let seen = script.seen().remove(1);
    assert!(
        seen.uri.ends_with("?app=own-app")
            && seen.headers["x-admin"] == "own-admin"
            && !seen.headers.contains_key("x-key")
    );
}

#[tokio::test]
async fn a_real_oauth_server_is_asked_once_however_many_calls_race_and_again_after_a_401_or_expiry() {
    let port = free_port().to_string();
    let arguments = ["tests/node/oauth-server.js", &port, CLIENT_SECRET].map(String::from);
    let mut process = Group::start(&root().join("node_modules/.bin/node"), &arguments, &[]);
    process.wait_for("listening on");
    let server = Client::new(&format!("http://127.0.0.1:{port}"), "");
    let mut setup = with_client("tokens").probed();
    provider_file(&mut setup, "p", json!({"base_url": server.url, "auth": oauth(&format!("{}/token", server.url))}));
    setup.sources.tool("p.read", json!({}));
    setup.sources.tool("p.write", json!({"scopes": ["roads:write"]}));
    let mut gateway = setup.start();
    let accounts = [gateway.account("1").await, gateway.account("1").await];
    let input = json!({"tag": "api"});
    let race = async |accounts: &[toolbooth_tests::Account]| {
        let calls = accounts.iter().cycle().take(16).map(|account| account.invoke("p.read", input.clone()));
        for run in join_all(calls).await {
            assert_eq!(run.ending(), ("COMPLETED", "charged", "0.01"), "{}", run.text());
            assert_eq!(run["output"], json!({"token": "[REDACTED]", "scope": "roads:read"}));
        }
        server.get("/issued").await.as_u64().unwrap()
    };

    assert_eq!(race(&accounts).await, 1);
    server.get("/revoke").await.ok();
    assert_eq!(race(&accounts).await, 2);
    gateway.crash_and_restart();
    let accounts = accounts.map(|account| gateway.rejoin(&account));
    assert_eq!(race(&accounts).await, 2);
    gateway.move_clock(580_000).await;
    assert_eq!(race(&accounts).await, 3);
    assert_eq!(accounts[0].invoke("p.write", input.clone()).await["output"]["scope"], "roads:write");

    let own = json!({"secrets": {"CLIENT_ID": "gateway", "CLIENT_SECRET": "not the secret"}});
    accounts[0].put("/v1/credentials/p", own).await.ok();
    let refused = accounts[0].invoke("p.read", input.clone()).await;
    assert_has!(refused, {"error": {"code": "PROVIDER_CREDENTIAL_REFUSED", "origin": "client"}});
    assert!(refused.str("/error/message").contains("invalid_client"));
    assert!(!gateway.log().concat().contains(CLIENT_SECRET));
}

#[tokio::test]
async fn a_token_is_renewed_only_once_and_a_call_without_one_is_free() {
    let token = |text: &str| Reply::json(json!({"access_token": text, "expires_in": 3600}));
    let only_in_body = Reply::json(r#"{"error": "invalid_client"}"#).status(401);
    let tokens = Script::new([
        Reply::ok().status(503),
        only_in_body.clone(),
        token("first-token"),
        only_in_body,
        token("second-token"),
    ]);
    let mut setup = with_client("renewal");
    provider_file(&mut setup, "p", json!({"auth": oauth(&format!("{}/{}", *provider::URL, tokens.tag))}));
    setup.sources.tool("p.flat", json!({}));
    let gateway = setup.start();
    let account = gateway.account("1").await;
    let api = Script::new([Reply::json(json!({"seen": "first-token second-token"})).status(401)]);

    let unsent = account.invoke("p.flat", api.input()).await;
    assert_eq!((unsent.ending(), api.seen().len()), (("FAILED", "waived_provider_error", "0"), 0));
    assert_has!(unsent, {"error": {"code": "PROVIDER_UNREACHABLE", "retryable": true}});

    let refused = account.invoke("p.flat", api.input()).await;
    assert_eq!(refused.ending(), ("FAILED", "waived_platform_error", "0"));
    assert_eq!(refused.str("/error/details/body"), r#"{"seen":"[REDACTED] [REDACTED]"}"#);
    let sent: Vec<_> = api.seen().iter().map(|seen| seen.headers["authorization"].clone()).collect();
    assert_eq!(sent, ["Bearer first-token", "Bearer second-token"]);
    let form = "grant_type=client_credentials&scope=roads%3Aread&client_id=gateway&client_secret=a+secret%3A+with%2Bodd%2Fchars%25";
    assert_eq!((tokens.seen().len(), &tokens.seen()[4].body[..]), (5, form.as_bytes()));
}

#[tokio::test]
async fn a_variable_comes_from_the_operator_or_with_an_own_key_and_never_from_input() {
    let (operators, own) = (Script::new([]).on("*", [Reply::ok()]), Script::new([]).on("*", [Reply::ok()]));
    let mut setup = Setup::new("variables").env("P_TENANT", &operators.tag).env("Q_TENANT", "evil.example/");
    for id in ["p", "q", "r"] {
        let variables = json!({"tenant": {"setting": format!("{}_TENANT", id.to_uppercase())}});
        setup
            .sources
            .provider(id, json!({"base_url": format!("{}/{{tenant}}", *provider::URL), "variables": variables}));
        setup.sources.tool(&format!("{id}.flat"), json!({"input_schema": {"properties": {"tenant": {}}}}));
    }
    setup.sources.tool("p.open", json!({"keyless": true}));
    let gateway = setup.start();
    let account = gateway.account("1").await;
    let input = json!({"tag": "step", "tenant": own.tag});

    account.invoke("p.flat", input.clone()).await.ok();
    assert_eq!([operators.seen_at("step").len(), own.seen_at("step").len()], [1, 0]);
    assert_has!(account.invoke("q.flat", input.clone()).await, {"error": {"code": "CREDENTIAL_MISSING"}});
    assert!(account.get("/v1/tools/r.flat").await.str("/not_executable_reason").contains("R_TENANT"));

    let store = async |credential: Value| -> Answer { account.put("/v1/credentials/p", credential).await };
    for tenant in ["evil.example", "a/b", "a@b", "a#", "..", ""] {
        store(json!({"secret": "an-own-key", "variables": {"tenant": tenant}})).await.refused(400, "INVALID_REQUEST");
    }
    store(json!({"variables": {"tenant": own.tag}})).await.refused(400, "INVALID_REQUEST");
    store(json!({"secret": "an-own-key"})).await.refused(400, "INVALID_REQUEST");
    store(json!({"secret": "an-own-key", "variables": {"tenant": own.tag}})).await.ok();
    account.invoke("p.flat", input).await.ok();
    assert_eq!(own.seen_at("step")[0].headers["authorization"], "Bearer an-own-key");
    assert_eq!(account.invoke("p.open", json!({"tag": "step"})).await.ending(), ("COMPLETED", "charged", "0.01"));
    assert!(!own.seen_at("step")[1].headers.contains_key("authorization"));

    let forms = account.get("/v1/credentials").await;
    let form = forms.list("/providers").iter().find(|form| form["provider"] == "p").unwrap();
    assert_has!(form, {"secrets": [{"name": "MOCK_KEY"}], "variables": [{"name": "tenant", "required": true}]});
}

#[tokio::test]
async fn a_dollar_name_that_would_be_sent_as_text_is_reported() {
    let shop = Workshop::new("dollars");
    let mut sources = Sources::default();
    sources.provider("p", json!({}));
    let values = [
        ("unknown", "$APP_KEY"),
        ("braced", "${APP_KEY}"),
        ("inside", "Token $provider_key"),
        ("known", "$MOCK_KEY"),
        ("graphql", "query($id: ID) { a(id: $id) }"),
        ("price", "$5"),
    ];
    for (name, value) in values {
        sources.tool(&format!("p.{name}"), json!({"request": {"set": {"headers": {"X-App-Key": value}}}}));
    }
    sources.write(&shop.catalog);
    let report = shop.build().await.ok().err;
    let reported: Vec<&str> = report.lines().filter(|line| line.contains('$')).collect();
    assert_eq!(reported.len(), 3, "{report}");
    assert!(reported[0].contains("braced") && reported[1].contains("only as a whole value"), "{report}");
    assert!(reported[2].contains("unknown") && reported[2].contains("{ secret: APP_KEY, header:"), "{report}");
}

#[tokio::test]
async fn a_token_that_has_been_replaced_is_still_redacted_even_after_a_restart() {
    let token = |text: &str| Reply::json(json!({"access_token": text, "expires_in": 3600}));
    let tokens = Script::new(["first-token", "second-token", "third-token"].map(token));
    let mut setup = with_client("replaced").probed();
    provider_file(&mut setup, "p", json!({"auth": oauth(&format!("{}/{}", *provider::URL, tokens.tag))}));
    setup.sources.tool("p.flat", json!({}));
    let mut gateway = setup.start();
    let account = gateway.account("1").await;
    account.invoke("p.flat", Script::new([Reply::ok().status(401), Reply::ok()]).input()).await.ok();
    gateway.crash_and_restart();
    gateway.move_clock(2 * 3_600_000).await;
    let echo = Script::new([Reply::json(json!(["first-token", "second-token", "third-token"]))]);
    assert_eq!(gateway.rejoin(&account).invoke("p.flat", echo.input()).await["output"], json!(vec!["[REDACTED]"; 3]));
    assert_eq!(echo.seen()[0].headers["authorization"], "Bearer third-token");
}
