//! A stand-in for Stripe, whose webhooks Stripe's own SDK signs.

use serde_json::{Value, json};

use crate::{
    Answer, Client, Setup,
    catalog::merged,
    process::{Group, free_port, node},
};

const KEY: &str = "sk_test_loopback";
const WEBHOOK_SECRET: &str = "whsec_loopback";

pub struct Stripe {
    pub url: String,
    _process: Group,
}

impl Stripe {
    pub fn start() -> Self {
        let port = free_port().to_string();
        let mut process = Group::start(&node(), &["tests/node/stripe.js", &port, KEY, WEBHOOK_SECRET], &[]);
        process.wait_for("listening on");
        Self { url: format!("http://127.0.0.1:{port}"), _process: process }
    }

    /// Tests share the server, and a connection does not outlive the test that opened it.
    pub fn client(&self) -> Client {
        Client::new(&self.url, "")
    }

    pub fn set_up(&self, setup: Setup) -> Setup {
        setup
            .env("TOOLBOOTH_STRIPE_URL", &self.url)
            .env("TOOLBOOTH_STRIPE_KEY", KEY)
            .env("TOOLBOOTH_STRIPE_WEBHOOK_SECRET", WEBHOOK_SECRET)
    }

    /// Stores an object, or changes the one with its id. It sends no webhook.
    pub async fn set(&self, object: Value) -> Value {
        self.client().post("/set", object).await.ok().clone()
    }

    /// The session behind a top-up's link, with `changes`.
    pub async fn session(&self, top_up: &Answer, changes: Value) -> Value {
        let id = top_up.str("/url").rsplit('/').next().unwrap();
        self.set(merged(json!({"id": id}), changes)).await
    }

    pub async fn pay(&self, top_up: &Answer) -> Value {
        let payment_intent = format!("pi_{}", crate::unique());
        self.session(top_up, json!({"status": "complete", "payment_status": "paid", "payment_intent": payment_intent}))
            .await
    }

    /// `signing` changes what the SDK signs with, such as its `timestamp` or `secret`.
    pub async fn send_signed(&self, gateway: &Client, kind: &str, object: &Value, signing: Value) -> Answer {
        let event = json!({"id": format!("evt_{}", crate::unique()), "object": "event", "type": kind, "data": {"object": object}});
        let payload = format!("{event:#}");
        let signature = self.client().post("/sign", merged(json!({"payload": payload}), signing)).await.ok();
        let request = gateway.with_token("").request("POST", "/webhooks/stripe");
        Answer::of(request.header("stripe-signature", signature.str("")).body(payload)).await
    }

    pub async fn send(&self, gateway: &Client, kind: &str, object: &Value) {
        self.send_signed(gateway, kind, object, json!({})).await.ok();
    }
}
