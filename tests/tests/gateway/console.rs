//! The console and the consent page, in headless Chromium. Pictures of each page are left in the scratch folder.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};
use toolbooth_tests::{
    Client, Reply, Script, Setup, assert_has,
    catalog::{Sources, merged},
    gateway::{ADMIN_TOKEN, account},
    identity::WithSignIn,
    process::{Finished, Group, finished, free_port, node, root, scratch},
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

/// A gateway whose providers take connections: `diary` is an API and `notes` an MCP server, each behind a real OAuth
/// server. The operator has a client only at the first.
struct Connectable {
    site: WithSignIn,
    diary_issuer: String,
    notes_issuer: String,
    _servers: [Group; 2],
}

static CONNECTABLE: LazyLock<Connectable> = LazyLock::new(|| {
    const SECRET: &str = "the diary's client secret";
    let mut notes = Group::start(&node(), &["tests/node/oauth-mcp-server.js"], &[]);
    let (notes_url, notes_issuer) = (notes.wait_for("listening on"), notes.wait_for("its issuer is"));
    let [api_port, issuer_port] = [free_port(), free_port()].map(|port| port.to_string());
    let diary_issuer = format!("http://localhost:{issuer_port}");

    let mut setup =
        Setup::new("console-connectable").env("DIARY_CLIENT_ID", "gateway").env("DIARY_CLIENT_SECRET", SECRET);
    let sources = &mut setup.sources;
    let known = json!({"scopes": ["diary:read", "offline_access"], "identity": {"path": "/me", "at": "/account"}});
    add_oauth_provider(sources, "diary", &format!("http://127.0.0.1:{api_port}"), &diary_issuer, known);
    let open = json!({"scopes": ["notes"], "registration_url": format!("{notes_issuer}/reg"), "resource": notes_url});
    add_oauth_provider(sources, "notes", &notes_url, &notes_issuer, open);
    add_oauth_provider(sources, "unregistered", &provider::URL, &provider::URL, json!({}));
    sources.tool("unregistered.flat", json!({}));
    let tool = json!({
        "title": "Whose account is this?", "description": "Says whose token came.", "effects": "read", "pricing": "free",
        "input_schema": {"type": "object", "additionalProperties": false, "properties": {}},
    });
    let tools = [
        ("diary/whoami", json!({"request": {"method": "GET", "path": "/me"}})),
        (
            "diary/write",
            json!({"title": "Write an entry", "effects": "write", "scopes": ["diary:write"], "request": {"method": "POST", "path": "/entries"}}),
        ),
        ("notes/whoami", json!({"request": {"method": "POST", "path": "", "mcp": {"tool": "whoami"}}})),
    ];
    sources.0.extend(tools.map(|(name, keys)| (format!("{name}.json"), merged(tool.clone(), keys).to_string())));

    let site = WithSignIn::start(setup);
    let redirect = format!("{}/connections/diary/callback", site.gateway.url);
    let mut diary =
        Group::start(&node(), &["tests/node/oauth-api.js", &api_port, &issuer_port, SECRET, &redirect], &[]);
    diary.wait_for("listening on");
    Connectable { site, diary_issuer, notes_issuer, _servers: [diary, notes] }
});

fn add_oauth_provider(sources: &mut Sources, id: &str, base_url: &str, issuer: &str, keys: Value) {
    let prefix = id.to_uppercase();
    let oauth = json!({
        "client_id": format!("{prefix}_CLIENT_ID"),
        "issuer": issuer,
        "authorization_url": format!("{issuer}/auth"),
        "token_url": format!("{issuer}/token"),
        "revocation_url": format!("{issuer}/token/revocation"),
    });
    let auth = json!({"secret": format!("{prefix}_CLIENT_SECRET"), "oauth2": merged(oauth, keys)});
    sources
        .0
        .insert(format!("{id}/provider.json"), json!({"name": id, "base_url": base_url, "auth": auth}).to_string());
}

async fn browse(client: &Client, pictures: &str, arguments: &[&str]) -> Finished {
    let mut command = client.command("node", arguments);
    command.env("SCREENSHOTS", scratch(pictures)).env("TOOLBOOTH_ADMIN_TOKEN", ADMIN_TOKEN);
    finished(command).await.ok()
}

/// The script asserts what it sees.
async fn play(script: &str, arguments: &[&str]) -> Finished {
    play_at(&SITE, script, arguments).await
}

async fn play_at(site: &WithSignIn, script: &str, arguments: &[&str]) -> Finished {
    let path = format!("tests/node/console/{script}.js");
    browse(&site.gateway.anonymous(), &format!("console-{script}"), &[&[path.as_str()], arguments].concat()).await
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
async fn two_people_connect_an_api_and_each_agent_reaches_only_their_own() {
    play_at(&CONNECTABLE.site, "connections", &[&CONNECTABLE.diary_issuer]).await;
}

#[tokio::test]
async fn two_people_connect_an_mcp_server_at_which_the_gateway_registers_once() {
    play_at(&CONNECTABLE.site, "mcp-connections", &[&CONNECTABLE.notes_issuer]).await;
}

#[tokio::test]
async fn a_member_keeps_a_key_and_a_token_of_their_own() {
    let script = Script::new([Reply::ok()]);
    play_at(&CONNECTABLE.site, "own-keys", &[&script.input().to_string()]).await;
    let sent: Vec<_> = script.seen().into_iter().map(|seen| seen.headers["authorization"].clone()).collect();
    assert_eq!(sent, ["Bearer a-members-own-key", "Bearer a-token-made-by-hand"]);
}

#[tokio::test]
async fn rules_are_saved_with_their_warnings() {
    play("rules", &[]).await;
}

#[tokio::test]
async fn a_webhook_is_tested_and_shows_its_deliveries() {
    play("webhooks", &[]).await;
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
        "ruledOut": {"error": {"code": "FORBIDDEN"}},
        "disconnected": 401,
    });
}
