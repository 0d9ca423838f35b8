//! People who sign in through a real OpenID provider or a stand-in for GitHub, and their places in accounts.

use std::sync::LazyLock;

use futures::future::join_all;
use serde_json::{Value, json};
use toolbooth_tests::{
    Account, Client, Gateway, Reply, Script, Setup, assert_has, eventually,
    identity::{Jar, WithSignIn},
    oauth::{App, Browser, REDIRECT, VERIFIER, parameter},
    provider, unique,
};

pub const OPERATOR: &str = "operator@staff.test";

static GITHUB: LazyLock<Script> = LazyLock::new(|| Script::new([]));
pub static SITE: LazyLock<WithSignIn> = LazyLock::new(|| {
    let setup = Setup::new("people")
        .env("TOOLBOOTH_SIGN_UP", "Example.com")
        .env("TOOLBOOTH_WELCOME_CREDIT_USD", "1")
        .env("TOOLBOOTH_OPERATORS", OPERATOR);
    WithSignIn::start(github_at(setup, &GITHUB))
});

pub fn address(domain: &str) -> String {
    format!("{}@{domain}", unique())
}

async fn key_of(browser: &Browser, scopes: Value) -> Client {
    let key = browser.send("POST", "/v1/keys", json!({"name": "agent", "scopes": scopes})).await.ok();
    browser.client.with_token(key.str("/key"))
}

pub async fn account_of(browser: &Browser) -> Account {
    let owner = key_of(browser, json!(["invoke", "read", "manage"])).await;
    Account { id: owner.get("/v1/whoami").await.str("/account_id").to_owned(), key_id: String::new(), owner }
}

async fn choose(browser: &Browser, account: &Account) {
    browser.send("POST", "/session/account", json!({"account_id": account.id})).await.ok();
}

/// `addresses` are verified, and the first is the primary one.
async fn with_github(gateway: &Gateway, github: &Script, number: u32, addresses: &[&str]) -> Browser {
    let listed =
        addresses.iter().map(|email| json!({"email": email, "primary": *email == addresses[0], "verified": true}));
    let listed: Value =
        listed.rev().chain([json!({"email": "unverified@example.com", "primary": false, "verified": false})]).collect();
    let mut replies = vec![Reply::ok(); github.seen_at("api").len()];
    replies.extend([Reply::json(json!({"id": number, "login": "someone", "name": null})), Reply::json(listed)]);
    github.clone().on("login", [Reply::json(r#"{"access_token":"t"}"#)]).on("api", replies);
    let mut jar = Jar::default();
    let leaving = jar.follow(&format!("{}/sign-in/github", gateway.url), None).await;
    let [back, state] = ["redirect_uri", "state"].map(|name| parameter(&leaving, name).unwrap());
    assert!(jar.follow(&format!("{back}?code=c&state={state}"), None).await.ends_with("#/signed-in"));
    Browser { client: gateway.anonymous(), cookie: jar.header() }
}

fn github_at(setup: Setup, github: &Script) -> Setup {
    setup
        .env("TOOLBOOTH_GITHUB_URL", &format!("{}/{}", *provider::URL, github.tag))
        .env("TOOLBOOTH_GITHUB_CLIENT_ID", "id")
        .env("TOOLBOOTH_GITHUB_CLIENT_SECRET", "secret")
}

#[tokio::test]
async fn chromium_signs_in_on_the_consent_page_and_the_app_is_that_persons() {
    let (app, email) = (App::register_at(&SITE.gateway).await, address("example.com"));
    let query = app.query(json!({"resource": format!("{}/v1", SITE.gateway.url)}));
    let code = app.client.run("node", &["tests/node/sign-in.js", &email, &query]).await.ok().json();
    let grant =
        json!({"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER, "redirect_uri": REDIRECT});
    let agent = app.client.with_token(app.post("/oauth/token", grant).await.ok().str("/access_token"));
    let run = agent.invoke("mock.seven", Script::new([Reply::ok()]).input()).await.ok();

    let browser = SITE.sign_in(&email).await;
    let person_id = browser.get("/session").await["person"]["person_id"].clone();
    assert_eq!(run["caller"]["person_id"], person_id);
    assert_has!(browser.get("/v1/usage?group_by=person,app").await["rows"], [
        {"person_id": person_id, "app_name": "Host", "key_id": null, "net_usd": "0.07"},
    ]);
    assert!(browser.get("/v1/usage?group_by=app&format=csv").await.text().ends_with(",Host\r\n"));
}

#[tokio::test]
async fn a_new_person_gets_one_account_one_welcome_and_no_more_loss_than_they_paid_in() {
    let email = address("example.com");
    let browsers = join_all((0..4).map(|_| SITE.sign_in(&email))).await;
    let accounts = join_all(browsers.iter().map(account_of)).await;
    assert!(accounts.iter().all(|other| other.id == accounts[0].id));
    let account = &accounts[0];
    assert_has!(account.get("/v1/ledger").await["entries"], [{"amount_usd": "1", "cause": "welcome"}]);

    let allowance = async || account.admin("GET", "", Value::Null).await["loss_allowance_usd"].clone();
    assert_eq!(allowance().await, "1");
    account.credit("2").await;
    assert_eq!(allowance().await, "3");
    account.credit("20").await;
    assert_eq!(allowance().await, "5");

    let same_address = account_of(&SITE.sign_in(&format!("{email}#another")).await).await;
    assert_ne!(same_address.id, account.id);
    assert_eq!(same_address.wallet().await, ["0", "0"]);
}

#[tokio::test]
async fn only_a_verified_address_signs_up_or_takes_an_invitation() {
    let (account, email) = (SITE.gateway.account("1").await, address("elsewhere.test"));
    let no_account = async |login: &str| SITE.sign_in(login).await.get("/session").await["account"].is_null();
    assert!(no_account(&email).await);
    assert!(no_account(&format!("{}#unverified", address("example.com"))).await);

    let invited = account.run("toolbooth", &["members", "invite", &email.to_uppercase(), "--day-usd", "2"]).await.ok();
    assert!(invited.out.contains(&email));
    assert!(no_account(&format!("{email}#unverified")).await);
    assert!(no_account(&email).await);
    choose(&SITE.sign_in(&email).await, &account).await;
    assert_eq!(SITE.sign_in(&email).await.get("/v1/whoami").await["account_id"], account.id);
    assert!(no_account(&format!("{email}#second")).await);

    let found = SITE.gateway.admin().get(&format!("/admin/v1/accounts?query={}", email[2..].to_uppercase())).await;
    assert_eq!(found.each("/accounts", "account_id"), [&account.id]);
}

#[tokio::test]
async fn a_members_budget_covers_all_their_keys_and_removing_them_ends_all() {
    let owner = SITE.sign_in(&address("example.com")).await;
    let (account, email) = (account_of(&owner).await, address("example.com"));
    let member = SITE.sign_in(&email).await;
    let invitation = json!({"email": email, "budget": {"day_usd": "0.15"}});
    let path = format!("/v1/members/{}", account.post("/v1/members", invitation).await.ok().str("/member_id"));
    assert_has!(member.get("/session").await["accounts"], [{"is_invitation": false}, {"account_id": account.id, "is_invitation": true}]);
    let entered = member.send("POST", "/session/account", json!({"account_id": account.id})).await.ok();
    let cookie = entered.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned();
    let member = Browser { cookie, ..member };

    let [first, second] = [key_of(&member, json!(["invoke"])).await, key_of(&member, json!(["invoke"])).await];
    let (app, _) = App::register_at(&SITE.gateway).await.connect(&member, "/v1", json!({})).await;
    let input = Script::new([Reply::ok()]).input();
    let runs = join_all([&first, &second, &app].map(|agent| agent.invoke("mock.seven", input.clone()))).await;
    let blocked: Vec<_> = runs.iter().filter(|run| run.status == 409).collect();
    assert_eq!(blocked.iter().map(|run| run.str("/hints/0/params/budget/scope")).collect::<Vec<_>>(), ["member"]);

    account.invoke("mock.seven", input).await.ok();
    assert_eq!(
        (member.get("/v1/runs").await.list("/runs").len(), member.get("/v1/keys").await.list("/keys").len()),
        (3, 2)
    );
    let owners_key = format!("/v1/keys/{}", account.get("/v1/whoami").await.str("/caller/key_id"));
    member.send("DELETE", &owners_key, Value::Null).await.refused(404, "KEY_NOT_FOUND");
    member.send("POST", "/v1/keys", json!({"name": "k", "scopes": ["manage"]})).await.refused(400, "INVALID_REQUEST");
    member.send("PATCH", &path, json!({"budget": {}})).await.refused(403, "FORBIDDEN");
    first.post("/v1/keys", json!({"name": "k", "scopes": ["invoke"]})).await.refused(403, "FORBIDDEN");

    account.send("PATCH", &path, json!({"role": "owner"})).await.ok();
    let managing = key_of(&member, json!(["manage"])).await;
    account.send("PATCH", &path, json!({"role": "member"})).await.ok();
    managing.get("/v1/whoami").await.refused(401, "UNAUTHORIZED");
    first.get("/v1/whoami").await.ok();

    account.delete(&path).await.ok();
    for agent in [&first, &second, &app] {
        agent.get("/v1/whoami").await.refused(401, "UNAUTHORIZED");
    }
    member.get("/v1/whoami").await.refused(401, "UNAUTHORIZED");
    let last = format!("/v1/members/{}", account.get("/v1/members").await.str("/members/0/member_id"));
    account.delete(&last).await.refused(403, "FORBIDDEN");
    account.assert_audit_passes().await;
}

#[tokio::test]
async fn a_callback_works_once_and_only_in_the_browser_that_left() {
    let (mut own, mut other) = (Jar::default(), Jar::default());
    let callback = SITE.approach(&address("example.com"), &mut own).await;
    SITE.approach(&address("example.com"), &mut other).await;
    for mut stranger in [Jar::default(), other] {
        assert!(stranger.follow(&callback, None).await.ends_with("problem=expired"));
    }
    let mixed_up = callback.replace("iss=http", "iss=https");
    assert!(own.clone().follow(&mixed_up, None).await.ends_with("problem=failed"));
    assert!(own.clone().follow(&callback, None).await.ends_with("#/signed-in"));
    assert!(own.follow(&callback, None).await.ends_with("problem=failed"));
}

#[tokio::test]
async fn a_named_operator_has_the_admin_routes_until_they_sign_out() {
    let (operator, other) = (SITE.sign_in(OPERATOR).await, SITE.sign_in(&format!("{OPERATOR}#unverified")).await);
    other.get("/admin/v1/accounts").await.refused(401, "UNAUTHORIZED");
    other.send("POST", "/session/operator-token", json!({})).await.refused(401, "UNAUTHORIZED");
    operator.get("/admin/v1/accounts").await.ok();
    let token = operator.send("POST", "/session/operator-token", json!({})).await.ok();
    let at_terminal = operator.client.with_token(token.str("/token"));
    at_terminal.get("/admin/v1/accounts").await.ok();
    operator.send("DELETE", "/session", Value::Null).await.ok();
    operator.get("/admin/v1/accounts").await.refused(401, "UNAUTHORIZED");
    at_terminal.get("/admin/v1/accounts").await.refused(401, "UNAUTHORIZED");
}

#[tokio::test]
async fn beside_openid_connect_a_github_address_counts_for_nothing() {
    let (account, email) = (SITE.gateway.account("1").await, address("example.com"));
    account.admin("POST", "/members", json!({"email": email})).await.ok();
    for addresses in [[OPERATOR, &email], [&email, OPERATOR]] {
        let browser = with_github(&SITE.gateway, &GITHUB, 7, &addresses).await;
        let session = browser.get("/session").await;
        assert_has!(session, {"person": {"email": addresses[0]}, "operator": false, "account": null, "accounts": []});
        assert!(session.str("/why_no_account").contains("single sign-on"));
        browser.send("POST", "/session/account", json!({"account_id": account.id})).await.refused(403, "FORBIDDEN");
    }
    assert_eq!(SITE.sign_in(&email).await.get("/v1/whoami").await["account_id"], account.id);
    assert_eq!(GITHUB.seen_at("api")[1].headers["authorization"], "Bearer t");
}

#[tokio::test]
async fn github_alone_vouches_for_every_verified_address_but_makes_an_operator_only_by_number() {
    let github = Script::new([]);
    let setup = Setup::new("github")
        .env("TOOLBOOTH_SIGN_UP", "example.com")
        .env("TOOLBOOTH_OPERATORS", &format!("{OPERATOR} github:2"));
    let gateway = github_at(setup, &github).start();
    let session = async |number, addresses: &[&str]| {
        with_github(&gateway, &github, number, addresses).await.get("/session").await
    };
    assert_has!(session(1, &[OPERATOR]).await, {"operator": false, "account": null});
    assert_has!(session(2, &["a@b.test"]).await, {"operator": true});
    assert_has!(session(3, &["home@b.test", "work@example.com"]).await, {"account": {"account_name": "home@b.test"}});

    let account = gateway.account("1").await;
    account.admin("POST", "/members", json!({"email": "second@b.test"})).await.ok();
    assert_has!(session(4, &["first@b.test", "second@b.test"]).await, {"account": {"account_id": account.id}});
    assert!(session(5, &[]).await.str("/why_no_account").contains("verified no address"));
    eventually("the log to say why", 30, async || gateway.log().concat().contains("verified no address").then_some(()))
        .await;

    github.on("login", [Reply::json(r#"{"error":"bad_verification_code"}"#)]);
    let mut jar = Jar::default();
    let state = parameter(&jar.follow(&format!("{}/sign-in/github", gateway.url), None).await, "state").unwrap();
    let callback = format!("{}/sign-in/github/callback?code=c&state={state}", gateway.url);
    assert!(jar.follow(&callback, None).await.ends_with("problem=failed"));
}

#[tokio::test]
async fn each_change_is_logged_once_with_who_made_it() {
    let email = address("example.com");
    let (owner, operator) = (SITE.sign_in(&email).await, SITE.sign_in(OPERATOR).await);
    let account = account_of(&owner).await;
    let credit = json!({"amount_usd": "3", "reference": "r"});
    for _ in 0..2 {
        operator.send("POST", &format!("/admin/v1/accounts/{}/credits", account.id), credit.clone()).await.ok();
    }
    account.put("/v1/credentials/mock", json!({"secret": "the-accounts-own"})).await.ok();
    account.put("/v1/budgets/account", json!({"total_usd": "1"})).await.refused(400, "INVALID_REQUEST");
    account.admin("PATCH", "", json!({"suspended": true})).await.ok();
    operator.send("PUT", "/admin/v1/disabled/mock.get", json!({})).await.ok();

    let log = account.get("/v1/changes").await.ok();
    assert_has!(log["changes"], [
        {"action": "change_account", "by": {"is_operator": true, "name": "admin token"}, "details": {"suspended": true}},
        {"action": "set_credential", "by": {"is_operator": false, "name": "agent"}},
        {"action": "credit", "by": {"is_operator": true, "name": OPERATOR}, "details": credit},
        {"action": "create_key", "by": {"name": email, "key_id": null}},
    ]);
    assert!(!log.text().contains("the-accounts-own") && !log.text().contains("hash"));
    let by_operator = async || {
        let all = operator.get("/admin/v1/changes?limit=200").await.ok();
        let named = all.list("/changes").iter().filter(|change| change["by"]["name"] == OPERATOR);
        Some(named.map(|change| change["action"].clone()).collect::<Vec<_>>()).filter(|actions| actions.len() > 1)
    };
    let actions = eventually("the directory to hear of the credit", 60, by_operator).await;
    assert!(actions.len() == 2 && actions.contains(&json!("credit")) && actions.contains(&json!("disable")));
}

#[tokio::test]
async fn a_colleagues_invitation_does_not_capture_a_new_person() {
    let (stranger, email) = (account_of(&SITE.sign_in(&address("example.com")).await).await, address("example.com"));
    stranger.post("/v1/members", json!({"email": email})).await.ok();
    assert_has!(SITE.sign_in(&email).await.get("/session").await, {
        "account": {"account_name": email},
        "accounts": [{"is_invitation": false}, {"account_id": stranger.id, "is_invitation": true}],
    });
}

#[tokio::test]
async fn someone_who_was_invited_twice_is_removed_once() {
    let (account, email) = (SITE.gateway.account("1").await, address("elsewhere.test"));
    let person_id = SITE.sign_in(&email).await.get("/session").await["person"]["person_id"].clone();
    account.post("/v1/members", json!({"email": email})).await.ok();
    let member = account.post("/v1/members", json!({"person_id": person_id})).await.ok();
    choose(&SITE.sign_in(&email).await, &account).await;
    account.delete(&format!("/v1/members/{}", member.str("/member_id"))).await.ok();
    assert_has!(SITE.sign_in(&email).await.get("/session").await, {"account": null, "accounts": []});
}

#[tokio::test]
async fn an_address_earns_one_welcome_whichever_github_account_has_it() {
    let github = Script::new([]);
    let setup = Setup::new("welcomes").env("TOOLBOOTH_SIGN_UP", "example.com").env("TOOLBOOTH_WELCOME_CREDIT_USD", "1");
    let gateway = github_at(setup, &github).start();
    for (number, home, balance) in [(1, "one@b.test", "1"), (2, "two@b.test", "0")] {
        let browser = with_github(&gateway, &github, number, &[home, "work@example.com"]).await;
        assert_has!(browser.get("/v1/wallet").await.ok(), {"balance_usd": balance});
    }
}
