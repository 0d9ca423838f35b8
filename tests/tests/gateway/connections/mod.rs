//! People's own accounts at providers, against an OAuth server that rotates its tokens.

mod access;
mod asking;
mod colleagues;
mod renewal;

use std::sync::LazyLock;

use serde_json::{Value, json};
use toolbooth_tests::{
    Account, Answer, Client, Reply, Script, Setup,
    catalog::merged,
    grantor::{self, Login},
    identity::WithSignIn,
    oauth::{Browser, parameter},
    unique,
};

use crate::people::address;

const HOUR_S: u32 = 3_600;

fn setup(name: &str) -> Setup {
    let mut setup = Setup::new(name).env("GRANTOR_ID", "gateway").env("GRANTOR_SECRET", "the-clients-secret");
    let provider = json!({"name": "Mail", "base_url": *toolbooth_tests::provider::URL, "auth": grantor::auth()});
    setup.sources.0.insert("mail/provider.json".to_owned(), provider.to_string());
    setup.sources.tool("mail.read", json!({"pricing": "free", "max_duration_ms": 300_000}));
    setup.sources.tool("mail.send", json!({"pricing": "free", "effects": "write", "scopes": ["send"]}));
    let mut named = provider;
    named["auth"]["oauth2"]["identity"] = json!({"path": format!("/{}", IDENTITY.tag), "at": "/login"});
    named["auth"]["header"] = json!("X-Token");
    let refusal = json!({"when": [{"at": "/error", "in": ["revoked"]}, {"status": [403]}], "code": "PROVIDER_CREDENTIAL_REFUSED"});
    let busy = json!({"when": {"at": "/error", "in": ["busy"]}, "code": "PROVIDER_RATE_LIMITED"});
    named["defaults"] = json!({"response": {"errors": [busy, refusal]}});
    setup.sources.0.insert("named/provider.json".to_owned(), named.to_string());
    setup.sources.tool("named.read", json!({"pricing": "free"}));
    setup.sources.tool("mail.single", json!({"pricing": "free", "pace": {"concurrency": 1}}));
    setup
}

/// Says whose a token of the provider `named` is.
static IDENTITY: LazyLock<Script> = LazyLock::new(|| Script::new([Reply::json(r#"{"login":"someone"}"#)]));
static SITE: LazyLock<WithSignIn> = LazyLock::new(|| WithSignIn::start(setup("connections")));

pub struct Person {
    pub browser: Browser,
    pub agent: Client,
    pub member_path: String,
}

async fn company() -> Account {
    SITE.gateway.account("1").await
}

pub async fn member_of(site: &WithSignIn, account: &Account) -> Person {
    let email = address("example.com");
    let invited = account.post("/v1/members", json!({"email": email})).await.ok();
    let browser = site.sign_in(&email).await;
    let entered = browser.send("POST", "/session/account", json!({"account_id": account.id})).await.ok();
    let browser = Browser { cookie: cookie_of(&entered), ..browser };
    let key = browser.send("POST", "/v1/keys", json!({"name": "agent", "scopes": ["invoke", "read"]})).await.ok();
    let agent = browser.client.with_token(key.str("/key"));
    Person { browser, agent, member_path: format!("/v1/members/{}", invited.str("/member_id")) }
}

fn cookie_of(answer: &Answer) -> String {
    answer.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned()
}

/// A flow that has been begun, and left for the provider.
struct Flow {
    client: Client,
    cookie: String,
    authorization_url: String,
}

impl Flow {
    async fn begin(browser: &Browser, more: Value) -> Self {
        let begun = browser.send("POST", "/v1/connections", merged(json!({"provider": "mail"}), more)).await.ok();
        let cookie = format!("{}; {}", browser.cookie, cookie_of(&begun));
        Self { client: browser.client.clone(), cookie, authorization_url: begun.str("/authorization_url").to_owned() }
    }

    /// Returns the query of the page that the browser ends on.
    async fn come_back(&self, cookie: &str, login: &Login) -> String {
        let state = parameter(&self.authorization_url, "state").unwrap();
        let query = toolbooth_tests::oauth::form(&json!({"code": login.name, "state": state}));
        let request = self.client.request("GET", &format!("/connections/mail/callback?{query}"));
        let answer = Answer::of(request.header("cookie", cookie)).await;
        answer.headers["location"].to_str().unwrap().strip_prefix("/#/connections?").unwrap().to_owned()
    }

    /// Returns the connection's id.
    async fn finish(&self, login: &Login) -> String {
        let query = self.come_back(&self.cookie, login).await;
        query.strip_prefix("connected=").unwrap_or_else(|| panic!("{query}")).to_owned()
    }
}

async fn connect(browser: &Browser, more: Value) -> (Login, String) {
    let login = Login::with_life(HOUR_S);
    let id = Flow::begin(browser, more).await.finish(&login).await;
    (login, id)
}

fn bearers(script: &Script) -> Vec<String> {
    script.seen().iter().map(|seen| seen.headers["authorization"].to_str().unwrap().to_owned()).collect()
}

/// Calls `mail.read`, and gives the run with the token that the provider was sent, if any.
async fn read(agent: &Client, more: Value) -> (Answer, Option<String>) {
    let script = Script::new([Reply::ok()]);
    let run = agent.invoke_as(&unique(), &merged(agent.call("mail.read", script.input()).await, more)).await;
    (run, bearers(&script).pop())
}

async fn token_sent(agent: &Client, more: Value) -> Option<String> {
    read(agent, more).await.1
}
