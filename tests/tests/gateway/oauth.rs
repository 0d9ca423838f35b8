//! Cookies and OAuth, as a browser and an app use them.

use serde_json::{Value, json};
use toolbooth_tests::{
    Answer, Client, Gateway, Reply, Script, assert_has,
    catalog::merged,
    gateway::{ADMIN_TOKEN, account},
    oauth::{App, Browser, REDIRECT, VERIFIER, form, parameter},
    process::{Group, cli, finished, scratch},
    provider,
};

use url::Url;

use crate::mcp::call;

async fn works(client: &Client) -> bool {
    call(client, "find_tools", json!({"query": "x"})).await.status == 200
}

#[tokio::test]
async fn a_code_is_good_once_and_only_with_what_it_was_issued_for() {
    let (browser, app) = (Browser::sign_in(&*account("1").await).await, App::register().await);
    let code = app.code(&browser, "/mcp", json!({})).await;
    let wrong = [
        (json!({"code_verifier": VERIFIER.to_uppercase()}), "invalid_grant"),
        (json!({"code_verifier": null}), "invalid_request"),
        (json!({"redirect_uri": "http://127.0.0.1:1/other"}), "invalid_grant"),
        (json!({"client_id": App::register().await.id}), "invalid_grant"),
        (json!({"client_id": "made-up"}), "invalid_client"),
        (json!({"resource": format!("{}/v1", app.client.url)}), "invalid_target"),
        (json!({"grant_type": "refresh_token", "refresh_token": code["code"]}), "invalid_grant"),
    ];
    for (change, error) in wrong {
        assert_eq!(app.post("/oauth/token", merged(code.clone(), change.clone())).await["error"], error, "{change}");
    }
    assert!(!works(&app.client.with_token(code["code"].as_str().unwrap())).await);
    let granted = app.client.with_token(app.post("/oauth/token", code.clone()).await.ok().str("/access_token"));
    assert!(works(&granted).await);
    granted.get("/v1/whoami").await.refused(401, "UNAUTHORIZED");
    assert_eq!(app.post("/oauth/token", code).await["error"], "invalid_grant");
    assert!(!works(&granted).await);
    assert!(!works(&app.connect(&browser, "/v1", json!({})).await.0).await);
}

#[tokio::test]
async fn a_bad_request_is_sent_back_only_to_a_registered_loopback_address() {
    let app = App::register().await;
    let authorize = async |changes| app.client.get(&format!("/oauth/authorize?{}", app.query(changes))).await;
    assert_eq!(authorize(json!({"redirect_uri": "http://127.0.0.1:2/callback"})).await.status, 200);
    for changes in [
        json!({"redirect_uri": "https://elsewhere.example/callback"}),
        json!({"client_id": app.id.replace("tbi1_e", "tbi1_f")}),
    ] {
        assert_eq!(authorize(changes).await.status, 400);
    }
    let faults = [
        (json!({"code_challenge_method": "plain"}), "invalid_request"),
        (json!({"code_challenge": null}), "invalid_request"),
        (json!({"resource": "https://elsewhere.example/mcp"}), "invalid_target"),
        (json!({"scope": "manage"}), "invalid_scope"),
    ];
    for (changes, error) in faults {
        assert_eq!(parameter(authorize(changes).await.headers["location"].to_str().unwrap(), "error").unwrap(), error);
    }
    for uri in ["javascript:alert(1)", "http://elsewhere.example/", "https://a.example/#b"] {
        assert_eq!(
            app.client.post("/oauth/register", json!({"redirect_uris": [uri]})).await["error"],
            "invalid_redirect_uri"
        );
    }
}

#[tokio::test]
async fn a_client_may_have_a_secret_or_be_a_document() {
    let gateway = Gateway::shared_in_development();
    let (browser, client) = (Browser::sign_in(&*gateway.account("1").await).await, gateway.anonymous());
    let registered = client
        .post(
            "/oauth/register",
            json!({"redirect_uris": [REDIRECT], "token_endpoint_auth_method": "client_secret_basic"}),
        )
        .await;
    let app = App { client: client.clone(), id: registered.str("/client_id").to_owned() };
    let code = app.code(&browser, "/mcp", json!({})).await;
    assert_eq!(app.post("/oauth/token", merged(code.clone(), json!({"client_secret": "wrong"}))).await.status, 401);
    Answer::of(
        client
            .request("POST", "/oauth/token")
            .basic_auth(&app.id, Some(registered.str("/client_secret")))
            .body(form(&code)),
    )
    .await
    .ok();

    let host = Script::new([]);
    let app = App { client, id: format!("{}/{}/client.json", *provider::URL, host.tag) };
    let document =
        |id: &str| Reply::json(json!({"client_id": id, "client_name": "Documented", "redirect_uris": [REDIRECT]}));
    host.on("client.json", [document("https://another.example/client.json"), document(&app.id)]);
    assert_eq!(
        browser.send("POST", "/oauth/review", json!({"query": app.query(json!({}))})).await["error"],
        "invalid_client"
    );
    assert!(works(&app.connect(&browser, "/mcp", json!({})).await.0).await);
}

#[tokio::test]
async fn access_ends_with_a_revocation_or_its_key() {
    let (account, app) = (account("1").await, App::register().await);
    let (agent, key_id) = account.agent(json!({})).await;
    let browser = Browser::sign_in(&agent).await;
    for ending in ["revoke", "disconnect", "key"] {
        let (_, first) = app.connect(&browser, "/mcp", json!({})).await;
        let renewed = app.post("/oauth/token", first.clone()).await.ok();
        let client = app.client.with_token(renewed.str("/access_token"));
        assert!(works(&client).await && renewed["refresh_token"] != first["refresh_token"]);
        match ending {
            "revoke" => app.post("/oauth/revoke", json!({"token": renewed["refresh_token"]})).await.ok(),
            "disconnect" => {
                account.delete(&format!("/v1/apps/{}", account.get("/v1/apps").await.str("/apps/0/app_id"))).await.ok()
            }
            _ => account.delete(&format!("/v1/keys/{key_id}")).await.ok(),
        };
        assert!(!works(&client).await, "{ending}");
        assert_eq!(
            app.post("/oauth/token", merged(first, json!({"refresh_token": renewed["refresh_token"]}))).await["error"],
            "invalid_grant",
            "{ending}"
        );
    }
    browser.send("GET", "/v1/whoami", Value::Null).await.refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn an_app_has_no_more_than_its_key_and_spends_from_both_budgets() {
    let (account, app, script) = (account("5").await, App::register().await, Script::new([Reply::ok()]));
    let (agent, _) = account.agent(json!({"budget": {"total_usd": "0.35"}})).await;
    let (owner, limited) = (Browser::sign_in(&account).await, Browser::sign_in(&agent).await);
    for (browser, scopes) in [(&owner, json!(["manage"])), (&limited, json!(["read"]))] {
        browser
            .send("POST", "/oauth/consent", json!({"query": app.query(json!({})), "scopes": scopes}))
            .await
            .refused(400, "INVALID_REQUEST");
    }
    let (first, _) = app.connect(&limited, "", json!({"budget": {"day_usd": "0.21"}})).await;
    let (second, _) = App::register().await.connect(&limited, "", json!({})).await;
    for (client, completed, scope) in [(&first, 3, "app"), (&second, 2, "key")] {
        let runs = futures::future::join_all((0..10).map(|_| client.invoke("mock.seven", script.input()))).await;
        assert_eq!(runs.iter().filter(|run| run.status == 200).count(), completed);
        assert_has!(client.invoke("mock.seven", script.input()).await, {"caller": {"type": "oauth", "name": "Host"}, "error": {"hints": [{"params": {"budget": {"scope": scope}}}]}});
        assert_eq!(client.get("/v1/runs?status=COMPLETED").await.list("/runs").len(), completed);
    }
    let (owners, _) = app.connect(&owner, "", json!({})).await;
    owners.get("/v1/keys").await.refused(403, "FORBIDDEN");
    assert_has!(owners.get("/v1/runs").await, {"runs": []});
    assert_eq!(owners.get("/v1/apps").await.list("/apps").len(), 1);
    Browser { cookie: String::new(), ..owner }
        .send("POST", "/session", json!({"credential": owners.token}))
        .await
        .refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn a_cookie_works_only_from_the_console_and_until_sign_out() {
    let account = account("1").await;
    let (browser, operator) =
        (Browser::sign_in(&account).await, Browser::sign_in(&account.with_token(ADMIN_TOKEN)).await);
    let invoke = account.call("mock.flat", Script::new([Reply::ok()]).input()).await;
    assert_eq!(browser.send("POST", "/v1/invoke", invoke.clone()).await.ok()["caller"]["type"], "session");
    operator.send("GET", "/admin/v1/accounts", Value::Null).await.ok();
    browser.send("GET", "/admin/v1/accounts", Value::Null).await.refused(401, "UNAUTHORIZED");
    for (holder, path) in [
        (&browser, "/v1/invoke"),
        (&browser, "/oauth/consent"),
        (&browser, "/session"),
        (&operator, "/admin/v1/accounts"),
    ] {
        for (name, value) in [
            ("origin", "https://elsewhere.example"),
            ("origin", "null"),
            ("sec-fetch-site", "same-site"),
            ("accept", "*/*"),
        ] {
            Answer::of(
                holder.client.request("POST", path).header("cookie", &holder.cookie).header(name, value).json(&invoke),
            )
            .await
            .refused(403, "FORBIDDEN");
        }
    }
    browser.send("DELETE", "/session", Value::Null).await.ok();
    browser.send("GET", "/v1/wallet", Value::Null).await.refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn the_cli_logs_in_renews_and_logs_out() {
    let (account, folder) = (account("1").await, scratch("cli-login"));
    let mut login = Group::start(
        &cli(),
        &["login", "--no-browser", "--url", &account.url],
        &[("TOOLBOOTH_CONFIG_DIR".to_owned(), folder.display().to_string())],
    );
    let address = Url::parse(&login.wait_for("Approve the sign-in at")).unwrap();
    Client::new(&Browser::sign_in(&account).await.approve(address.query().unwrap(), json!({})).await, "")
        .get("")
        .await
        .ok();
    login.wait_for("Signed in");

    let file = folder.join("login.json");
    let saved = || std::fs::read_to_string(&file).unwrap().parse::<Value>().unwrap();
    let first = account.with_token(saved()["token"].as_str().unwrap());
    std::fs::write(&file, merged(saved(), json!({"renewal": {"due_at": 0}})).to_string()).unwrap();
    let toolbooth = |arguments: &[&str]| {
        let mut command = account.command("toolbooth", arguments);
        command.env_remove("TOOLBOOTH_API_KEY").env_remove("TOOLBOOTH_URL").env("TOOLBOOTH_CONFIG_DIR", &folder);
        finished(command)
    };
    for who in futures::future::join_all((0..4).map(|_| toolbooth(&["whoami", "--json"]))).await {
        assert_has!(who.ok().json()["caller"], {"type": "oauth", "name": "Toolbooth CLI"});
    }
    assert_ne!(saved()["token"], first.token);
    toolbooth(&["logout"]).await.ok();
    first.get("/v1/whoami").await.refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn refreshes_at_one_moment_share_a_successor_and_a_later_reuse_disconnects() {
    let gateway = toolbooth_tests::Setup::new("refreshes").probed().start();
    let (account, app) = (gateway.account("1").await, App::register_at(&gateway).await);
    let (_, refresh) = app.connect(&Browser::sign_in(&account).await, "/mcp", json!({})).await;
    let answers = futures::future::join_all((0..10).map(|_| app.post("/oauth/token", refresh.clone()))).await;
    assert!(answers.iter().all(|answer| answer.status == 200 && answer.bytes == answers[0].bytes));
    let client = app.client.with_token(answers[0].str("/access_token"));
    assert!(works(&client).await);

    gateway.move_clock(121_000).await;
    assert_eq!(app.post("/oauth/token", refresh).await["error"], "invalid_grant");
    assert!(!works(&client).await);
}

#[tokio::test]
async fn a_client_that_prefers_a_method_we_lack_gets_one_that_both_have() {
    let document = Script::new([]);
    let id = format!("{}/{}", *toolbooth_tests::provider::URL, document.tag);
    let metadata = json!({
        "client_id": id, "redirect_uris": [toolbooth_tests::oauth::REDIRECT], "token_endpoint_auth_method": "private_key_jwt",
        "token_endpoint_auth_methods_supported": ["private_key_jwt", "none"],
    });
    document.on("", [Reply::json(&metadata)]);
    let account = Gateway::shared_in_development().account("1").await;
    assert_eq!(account.with_token("").post("/oauth/register", metadata).await["token_endpoint_auth_method"], "none");
    let app = App { client: account.with_token(""), id };
    assert!(works(&app.connect(&Browser::sign_in(&account).await, "/mcp", json!({})).await.0).await);
}

#[tokio::test]
async fn a_cookie_ends_after_twelve_hours_or_with_its_keys_expiry() {
    const HOUR_MS: i64 = 3_600_000;
    let gateway = toolbooth_tests::Setup::new("cookie-expiry").probed().start();
    let account = gateway.account("1").await;
    let in_an_hour = account
        .get("/v1/keys")
        .await
        .str("/keys/0/created_at")
        .parse::<toolbooth_wire::Millis>()
        .unwrap()
        .plus(HOUR_MS);
    let (brief, _) = account.agent(json!({"expires_at": in_an_hour})).await;
    let browsers = [
        (Browser::sign_in(&brief).await, "/v1/whoami"),
        (Browser::sign_in(&account).await, "/v1/whoami"),
        (Browser::sign_in(&gateway.admin()).await, "/admin/v1/accounts"),
    ];
    for (hours, expected) in [(0, [200, 200, 200]), (11, [401, 200, 200]), (1, [401, 401, 401])] {
        gateway.move_clock(hours * HOUR_MS).await;
        for ((browser, path), status) in browsers.iter().zip(expected) {
            assert_eq!(browser.get(path).await.status, status, "{path}, {hours} hours on");
        }
    }
}
