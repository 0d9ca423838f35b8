//! The console and the consent page, in headless Chromium. Pictures of each page are left in the scratch folder.

use std::sync::LazyLock;

use serde_json::{Map, json};
use toolbooth_tests::{
    Client, Reply, Script, Setup, assert_has,
    catalog::Sources,
    gateway::{ADMIN_TOKEN, account},
    identity::WithSignIn,
    process::{Finished, finished, root, scratch},
    provider,
    stripe::Stripe,
};

const MARKUP: &str = "<img src=x onerror=alert(1)><script>alert(2)</script>";

static STRIPE: LazyLock<Stripe> = LazyLock::new(Stripe::start);

/// The shipped catalog with no provider's key, and everything else switched on.
static SITE: LazyLock<WithSignIn> = LazyLock::new(|| {
    let setup = Setup { sources: sources(), ..Setup::new("console") };
    let setup = setup.env("TOOLBOOTH_SIGN_UP", "example.com").env("TOOLBOOTH_WELCOME_CREDIT_USD", "1").probed();
    WithSignIn::start(STRIPE.set_up(setup))
});

fn sources() -> Sources {
    let mut sources = Sources::read(&root().join("catalog-src"));
    let ids = sources.0.keys().filter_map(|path| path.strip_suffix("/provider.yaml")).filter(|id| *id != "sandbox");
    let providers: Map<_, _> = ids.map(|id| (id.to_owned(), json!({"base_url": *provider::URL}))).collect();
    let marked = json!({
        "title": MARKUP, "description": MARKUP, "request": {"method": "POST", "path": "/echo"},
        "input_schema": {"type": "object", "additionalProperties": false, "properties": {"message": {"type": "string", "description": MARKUP}}},
        "pricing": {"source": {"summary": MARKUP, "url": "javascript:alert(3)"}, "meters": [{"unit": "request", "usd": 0}]},
    });
    let read_file = json!({
        "title": "Read a file", "description": "Gives a JSON file back.", "pricing": "free",
        "request": {"method": "POST", "path": "/echo", "body": {"format": "binary", "from": "document"}},
        "input_schema": {"type": "object", "required": ["document"], "additionalProperties": false,
            "properties": {"document": {"type": "string", "contentEncoding": "base64"}}},
    });
    let files =
        [("operator", json!({"providers": providers})), ("sandbox/marked", marked), ("sandbox/read_file", read_file)];
    sources.0.extend(files.map(|(name, source)| (format!("{name}.json"), source.to_string())));
    sources
}

async fn browse(client: &Client, pictures: &str, arguments: &[&str]) -> Finished {
    let mut command = client.command("node", arguments);
    command.env("SCREENSHOTS", scratch(pictures)).env("TOOLBOOTH_ADMIN_TOKEN", ADMIN_TOKEN);
    finished(command).await.ok()
}

/// The script asserts what it sees.
async fn play(script: &str, arguments: &[&str]) -> Finished {
    let path = format!("tests/node/console/{script}.js");
    browse(&SITE.gateway.anonymous(), &format!("console-{script}"), &[&[path.as_str()], arguments].concat()).await
}

#[tokio::test]
async fn a_person_can_use_the_main_pages_and_markup_stays_text() {
    play("tour", &[MARKUP]).await;
    let page = SITE.gateway.anonymous().get("/").await;
    let policy = page.headers["content-security-policy"].to_str().unwrap();
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe-") && !policy.contains(['*', ':']));
}

#[tokio::test]
async fn a_slip_costs_no_money_and_removes_no_cap() {
    play("slips", &[]).await;
}

#[tokio::test]
async fn forms_take_what_people_type() {
    play("forms", &[]).await;
}

#[tokio::test]
async fn results_play_and_failures_have_next_steps() {
    play("results", &[]).await;
}

#[tokio::test]
async fn things_can_be_found_again() {
    play("finding", &[]).await;
}

#[tokio::test]
async fn spending_can_be_seen_and_money_added() {
    play("spending", &[&STRIPE.url]).await;
}

#[tokio::test]
async fn signing_in_loses_no_work() {
    play("signing-in", &[]).await;
}

#[tokio::test]
async fn a_new_person_connects_an_agent_and_invites_a_member() {
    play("people", &[]).await;
}

#[tokio::test]
async fn over_https_the_cookies_are_bound_to_the_host() {
    play("https", &[]).await;
}

#[tokio::test]
#[ignore = "takes minutes; run it alone, and look at .toolbooth/tests/console-pictures"]
async fn every_page_in_every_look() {
    play("pictures", &[]).await;
}

#[tokio::test]
async fn the_official_mcp_client_gets_consent_pays_and_refreshes() {
    let (account, script) = (account("1").await, Script::new([Reply::ok()]));
    assert_has!(browse(&account, "consent-pictures", &["tests/node/oauth.js", &script.input().to_string()]).await.json(), {
        "challenged": true,
        "scope": "invoke",
        "paid": {"status": "COMPLETED", "channel": "mcp", "caller": {"type": "oauth", "name": "Notebook"}, "billing": {"customer_charge_usd": "0.07"}},
        "overBudget": {"status": "BLOCKED", "error": {"code": "BUDGET_EXCEEDED"}},
        "rotated": true,
        "disconnected": 401,
    });
}
