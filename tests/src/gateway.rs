//! The product, started as a user starts it.

use std::{
    ops::Deref,
    path::PathBuf,
    pin::pin,
    sync::{LazyLock, Mutex},
    time::Duration,
};

use futures::{
    FutureExt,
    future::{LocalBoxFuture, join_all, maybe_done},
};
use serde_json::{Value, json};
use tokio::time::timeout;
use toolbooth_wire::Millis;

use crate::{
    Answer, Client,
    catalog::{self, Sources},
    eventually, package,
    process::{Finished, Group, scratch, text, xtask},
};

pub const ADMIN_TOKEN: &str = "test-admin-token";
/// It has characters that change when they are escaped for a URL or JSON.
pub const PROVIDER_KEY: &str = "sk-test/Key+with=odd&chars";

pub struct Setup {
    pub folder: PathBuf,
    pub sources: Sources,
    /// 0 picks a free one.
    pub port: u16,
    pub arguments: Vec<String>,
    pub env: Vec<(String, String)>,
    pub runner: Runner,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Runner {
    /// `cargo xtask dev`.
    Development,
    /// `toolbooth-server`.
    Package,
    /// The package under `--against`, unless a setting or flag needs a development build.
    Either,
}

impl Setup {
    /// The standard catalog, served without wrangler's proxy.
    pub fn new(name: &str) -> Self {
        let setup = Self {
            folder: scratch(name),
            sources: catalog::standard(),
            port: 0,
            arguments: vec!["--direct".to_owned()],
            env: Vec::new(),
            runner: Runner::Either,
        };
        setup.env("TOOLBOOTH_ADMIN_TOKEN", ADMIN_TOKEN).env("MOCK_KEY", PROVIDER_KEY)
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn flag(mut self, name: &str, value: impl ToString) -> Self {
        self.arguments.extend([name.to_owned(), value.to_string()]);
        self
    }

    /// Adds the `/__probe` route.
    pub fn probed(mut self) -> Self {
        self.arguments.push("--probe".to_owned());
        self
    }

    /// Also counts what Cloudflare limits.
    pub fn strict(mut self) -> Self {
        self.arguments.push("--strict".to_owned());
        self
    }

    pub fn run_by(self, runner: Runner) -> Self {
        Self { runner, ..self }
    }

    pub fn on_port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// The Worker's clock starts at this time.
    pub fn clock_at(self, time: Millis) -> Self {
        self.env("TOOLBOOTH_PROBE_CLOCK", &time.to_string()).probed()
    }

    pub fn start(self) -> Gateway {
        let (process, url) = self.launch();
        Gateway { setup: self, process: Mutex::new(process), url }
    }

    /// A node reaches no webhook, chain, identity provider, listed seller or stand-in for Stripe on loopback, and has no
    /// sandbox and no debugger.
    fn needs_development(&self) -> bool {
        const SOURCE_KEYS: [&str; 3] = ["listed_in", "sandbox: true", r#""sandbox":true"#];
        let settings =
            ["WEBHOOK_URL", "X402_RPC_URL", "OIDC_", "GITHUB_", "STRIPE_"].map(|name| format!("TOOLBOOTH_{name}"));
        self.env.iter().any(|(name, _)| settings.iter().any(|start| name.starts_with(start)))
            || self.sources.0.values().any(|source| SOURCE_KEYS.iter().any(|key| source.contains(key)))
            || self.has_flag("--inspector-port")
            || self.has_flag("--model")
            || !self.has_flag("--direct")
    }

    fn has_flag(&self, flag: &str) -> bool {
        self.arguments.iter().any(|argument| argument == flag)
    }

    pub fn is_on_package(&self) -> bool {
        self.runner == Runner::Package
            || (self.runner == Runner::Either && package::serves_all() && !self.needs_development())
    }

    /// With nothing on its path. Unless the flags say otherwise it is like `dev`, with no rate limit and the scripted
    /// provider in reach.
    fn spawn_package(&self, catalog: &str, state: &str) -> Group {
        let mut folder = package::folder();
        if self.has_flag("--probe") || self.has_flag("--strict") {
            folder = self.folder.join("package");
            package::copy_with_probe(&folder, self.has_flag("--strict"));
        }
        let listen = format!("127.0.0.1:{}", self.port);
        let mut arguments = vec!["serve", "--listen", &listen, "--catalog", catalog, "--data", state];
        let own = self.arguments.iter().map(String::as_str);
        arguments.extend(own.filter(|flag| !["--direct", "--probe", "--strict"].contains(flag)));
        let defaults = [
            ("PATH", ""),
            ("TOOLBOOTH_RATE_LIMIT", "0"),
            ("TOOLBOOTH_ALLOW_PRIVATE", "127.0.0.1,localhost"),
            ("TOOLBOOTH_SECRET_KEY", "one secret key for all the tests' gateways"),
        ];
        let env = [&defaults.map(|(name, value)| (name.to_owned(), value.to_owned()))[..], &self.env].concat();
        Group::start(&folder.join("toolbooth-server"), &arguments, &env)
    }

    /// It may not be ready yet.
    pub fn spawn(&self) -> Group {
        let catalog = self.folder.join("catalog");
        let state = self.folder.join("state");
        let port = self.port.to_string();
        self.sources.write(&catalog);
        // So that a run under `--against` can be seen to have used the package.
        std::fs::write(self.folder.join("runner"), if self.is_on_package() { "package\n" } else { "dev\n" }).unwrap();
        if self.is_on_package() {
            return self.spawn_package(text(&catalog), text(&state));
        }
        let fixed = ["dev", "--port", &port, "--catalog", text(&catalog), "--state", text(&state)].map(String::from);
        Group::start(&xtask(), &[&fixed[..], &self.arguments].concat(), &self.env)
    }

    pub fn launch(&self) -> (Group, String) {
        let mut process = self.spawn();
        let url = process.wait_for("Toolbooth is ready at");
        (process, url)
    }
}

pub struct Gateway {
    pub setup: Setup,
    pub process: Mutex<Group>,
    pub url: String,
}

/// It reads as a client with a key that has every scope.
#[derive(Clone)]
pub struct Account {
    pub id: String,
    pub key_id: String,
    pub owner: Client,
}

impl Deref for Account {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.owner
    }
}

impl Gateway {
    /// For tests that need only accounts of their own.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Gateway> = LazyLock::new(|| Setup::new("shared").start());
        &SHARED
    }

    /// The same, for those that need a development build.
    pub fn shared_in_development() -> &'static Self {
        static APART: LazyLock<Gateway> =
            LazyLock::new(|| Setup::new("shared-dev").run_by(Runner::Development).start());
        if package::serves_all() { &APART } else { Self::shared() }
    }

    pub fn anonymous(&self) -> Client {
        Client::new(&self.url, "")
    }

    pub fn admin(&self) -> Client {
        Client::new(&self.url, ADMIN_TOKEN)
    }

    /// Runs `toolbooth admin`.
    pub async fn operate(&self, arguments: &[&str]) -> Finished {
        self.anonymous().run("toolbooth", &[&["admin", "--admin-token", ADMIN_TOKEN], arguments].concat()).await
    }

    pub fn log(&self) -> Vec<String> {
        self.process.lock().unwrap().output()
    }

    /// One of the figures that a probed gateway reports.
    pub async fn figure(&self, name: &str) -> u64 {
        self.anonymous().get("/__probe").await[name].as_u64().unwrap()
    }

    /// Proves that `requests` wait for `event`, and returns their answers. Each must have reached an object, and still
    /// be unanswered, when the event begins. The gateway must be probed, and serve no other test.
    pub async fn answers_after<T, const N: usize>(
        &self,
        account: &Account,
        requests: [LocalBoxFuture<'_, T>; N],
        event: impl Future,
    ) -> [T; N] {
        /// Well short of any wait that the requests ask for, so that one that is never woken fails.
        const WOKEN_WITHIN: Duration = Duration::from_secs(15);
        const TOO_SOON: &str = "a request was answered before the event that it should wait for";
        let mut requests = requests.map(maybe_done);
        for request in &mut requests {
            let before = self.figure("object_requests").await;
            let has_arrived = async || (self.figure("object_requests").await > before).then_some(());
            tokio::select! {
                () = request => panic!("{TOO_SOON}"),
                () = eventually("the request to reach an object", 15, has_arrived) => {}
            }
        }
        // The count includes other objects. Once the account has answered a later request, it has had these too.
        account.wallet().await;
        assert!(requests.iter_mut().all(|request| request.now_or_never().is_none()), "{TOO_SOON}");
        event.await;
        timeout(WOKEN_WITHIN, join_all(&mut requests)).await.expect("the event ends the wait");
        requests.map(|request| pin!(request).take_output().expect("it has ended"))
    }

    /// For a gateway that is probed.
    pub async fn move_clock(&self, ms: i64) {
        self.anonymous().post("/__probe", json!({"move_clock_ms": ms})).await.ok();
    }

    /// For a strict gateway. Returns the most that it has used of each.
    pub async fn assert_within_limits(&self) -> Value {
        let strict = self.anonymous().get("/__probe").await.ok()["strict"].clone();
        assert_eq!(strict["passed"], json!([]), "{strict}");
        strict["peaks"].clone()
    }

    /// `kill -9`, then a start on another port with the same state and the sources as they now are.
    pub fn crash_and_restart(&mut self) {
        self.process.lock().unwrap().kill();
        let (process, url) = self.setup.launch();
        (self.process, self.url) = (Mutex::new(process), url);
    }

    pub async fn account(&self, credit_usd: &str) -> Account {
        let admin = self.admin();
        let id = admin.post("/admin/v1/accounts", json!({"name": "Test"})).await.ok().str("/account_id").to_owned();
        let new_key = json!({"name": "owner", "scopes": ["invoke", "read", "manage"]});
        let key = admin.post(&format!("/admin/v1/accounts/{id}/keys"), new_key).await.ok();
        let account = Account { id, key_id: key.str("/key_id").to_owned(), owner: admin.with_token(key.str("/key")) };
        if credit_usd != "0" {
            account.credit(credit_usd).await;
        }
        account
    }

    /// The same account, after a restart.
    pub fn rejoin(&self, account: &Account) -> Account {
        Account { owner: Client::new(&self.url, &account.token), ..account.clone() }
    }
}

impl Account {
    /// Calls one of the operator's routes for this account.
    pub async fn admin(&self, method: &str, path: &str, body: Value) -> Answer {
        let request = self.with_token(ADMIN_TOKEN).request(method, &format!("/admin/v1/accounts/{}{path}", self.id));
        Answer::of(if body.is_null() { request } else { request.json(&body) }).await
    }

    pub async fn credit(&self, amount_usd: &str) {
        self.admin("POST", "/credits", json!({"amount_usd": amount_usd, "reference": crate::unique()})).await.ok();
    }

    /// A key with the `invoke` scope and `settings`, and its id.
    pub async fn agent(&self, settings: Value) -> (Client, String) {
        let key =
            self.post("/v1/keys", catalog::merged(json!({"name": "agent", "scopes": ["invoke"]}), settings)).await.ok();
        (self.with_token(key.str("/key")), key.str("/key_id").to_owned())
    }

    pub async fn assert_audit_passes(&self) {
        crate::assert_has!(self.admin("GET", "/audit", Value::Null).await.ok(), {"ok": true, "problems": []});
    }
}

/// A new account on the shared gateway.
pub async fn account(credit_usd: &str) -> Account {
    Gateway::shared().account(credit_usd).await
}
