//! What format version 2 added: batches, approvals, people, payments, uploads, the archive and exports.

use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use toolbooth_tests::{
    Answer, Client, Reply, Script, Setup, assert_has,
    catalog::merged,
    eventually,
    oauth::Browser,
    process::{scratch, text},
    seller::with_sellers,
    stripe::Stripe,
};

use toolbooth_wire::Millis;

use super::{Release, Reopened};
use crate::hosts;

/// Of the files of this recording.
pub const PREFIX: &str = "features-";
pub const FILE: &[u8] = b"ID3\x00\xff a recording";
pub const OWN_SECRETS: [&str; 2] = ["own-first-part", "own-second-part"];

pub fn setup(name: &str) -> Setup {
    let mut setup = with_sellers(Setup::new(name), &["seller"]);
    let auth = json!([{"secret": "PARTS_KEY", "header": "X-Key"}, {"secret": "PARTS_APP", "header": "X-App"}]);
    setup.sources.provider("parts", json!({"auth": auth}));
    setup.sources.tool("parts.flat", json!({}));
    let file = json!({"type": "string", "contentEncoding": "base64"});
    let raw = json!({"input_schema": {"properties": {"audio": file}}, "request": {"body": {"format": "binary", "from": "audio"}}});
    setup.sources.tool("mock.raw", raw);
    setup
        .env("TOOLBOOTH_RECEIPTS_KEPT", "4")
        .env("TOOLBOOTH_SIGN_UP", "example.com")
        .env("TOOLBOOTH_WELCOME_CREDIT_USD", "1")
}

fn releases() -> Vec<Release> {
    let mut releases = Release::all();
    releases.retain(|release| release.folder.join(format!("{PREFIX}facts.json")).exists());
    assert!(!releases.is_empty());
    releases
}

fn answer_again(call: &Value) {
    Script { tag: call["input"]["tag"].as_str().unwrap().to_owned() }.on("", [Reply::ok()]);
}

impl Reopened {
    async fn everything_later_reads_as_it_did(&self) {
        self.check_readings(&self.account("rich"), &self.facts["readings"]).await;
        self.check_readings(&self.account("debtor"), &self.facts["debtor_readings"]).await;
    }

    async fn keys_still_replay(&self) {
        let account = self.account("rich");
        let archived = account.invoke_as("archived", &self.facts["archived_call"]).await.ok();
        assert_has!(archived, {"replayed": true, "run_id": self.fact("archived_run")});
        let batch =
            account.request("POST", "/v1/batches").header("idempotency-key", "batch").json(&self.facts["batch"]);
        assert_has!(Answer::of(batch).await.ok(), {"replayed": true, "batch_id": self.fact("batch_id")});
    }

    async fn approvals_caps_and_members_still_bind(&self) {
        let asker = self.client("asker_key");
        answer_again(&self.facts["approve_call"]);
        assert_has!(asker.invoke_as("approve", &self.facts["approve_call"]).await.ok(), {"status": "COMPLETED"});
        asker.invoke_as("deny", &self.facts["deny_call"]).await.refused(409, "APPROVAL_DENIED");
        asker.invoke_as("pending", &self.facts["pending_call"]).await.refused(409, "APPROVAL_REQUIRED");

        let call = asker.call("mock.seven", Script::new([Reply::ok()]).input()).await;
        let in_session = merged(call.clone(), json!({"session_id": "capped"}));
        asker.invoke_as("over", &in_session).await.refused(409, "BUDGET_EXCEEDED");
        self.client("member_key").invoke_as("over", &call).await.refused(409, "BUDGET_EXCEEDED");
        self.account("debtor").invoke_as("over", &call).await.refused(402, "INSUFFICIENT_BALANCE");
    }

    async fn files_and_credentials_reach_the_provider(&self) {
        let (account, script) = (self.account("rich"), Script::new([Reply::ok()]));
        account.invoke("mock.raw", json!({"tag": script.tag, "audio": self.fact("file_id")})).await.ok();
        account.invoke("parts.flat", script.input()).await.ok();
        let seen = script.seen();
        assert_eq!(seen[0].body, FILE);
        assert_eq!([&seen[1].headers["x-key"], &seen[1].headers["x-app"]], OWN_SECRETS);
        let link = Client::new(self.fact("upload_url"), "");
        assert_has!(Answer::of(link.request("PUT", "").body(FILE)).await.ok(), {"status": "ready"});
        assert_has!(Client::new(self.fact("result_link"), "").get("").await.ok(), {"ok": true});
        account.assert_audit_passes().await;
    }

    async fn people_stay_signed_in(&self) {
        let port = self.gateway.url.rsplit(':').next().unwrap();
        let renamed = self.fact("member_cookies").split("; ").filter_map(|cookie| {
            let (name, value) = cookie.strip_prefix("toolbooth-")?.split_once('=')?;
            Some(format!("toolbooth-{}-{port}={value}", name.split('-').next()?))
        });
        let member = Browser { client: self.gateway.anonymous(), cookie: renamed.collect::<Vec<_>>().join("; ") };
        assert_has!(member.get("/session").await.ok(), {
            "person": {"email": "member@elsewhere.test"},
            // The cookie does not say who vouched for that address.
            "operator": false,
            "account": {"account_id": self.fact("rich_id")},
        });
        // It was connected twice, and has now one budget.
        for token in ["earlier_app_token", "later_app_token"] {
            assert_has!(self.client(token).get("/v1/whoami").await.ok()["budgets"], [{"scope": "app", "spent_usd": "0.14"}]);
        }
        let founder = self.account("founder").admin("GET", "", Value::Null).await;
        assert_has!(founder["lifetime_loss"], {"limit_usd": "1", "lost_usd": "0.1"});
        assert_eq!(self.account("founder").wallet().await, ["1", "0"]);
    }

    async fn an_app_keeps_what_it_has_spent(&self) {
        let account = self.account("rich");
        let spent = async || account.get("/v1/apps").await.ok()["apps"][0]["standings"][0]["spent_usd"].clone();
        assert_eq!(spent().await, "0.14");
    }

    async fn payments_go_on(&self, stripe: &Stripe) {
        let account = self.account("debtor");
        let won = merged(self.facts["dispute"].clone(), json!({"status": "won"}));
        let recorded_at: Millis = serde_json::from_value(self.facts["recorded_at"].clone()).unwrap();
        let signing = json!({"timestamp": recorded_at.0 / 1_000 + 120});
        stripe.send_signed(&account, "charge.dispute.closed", &won, signing.clone()).await.ok();
        let paid = json!({"status": "complete", "payment_status": "paid", "payment_intent": "pi_later"});
        let session = merged(self.facts["unpaid_session"].clone(), paid);
        stripe.send_signed(&account, "checkout.session.completed", &session, signing).await.ok();
        assert_eq!(account.wallet().await, ["2.92", "0"]);
        account.assert_audit_passes().await;
    }

    async fn open_work_goes_on(&self) {
        let account = self.account("busy");
        let again = hosts::content(&account, "invoke_tool", self.facts["keyless_call"].clone()).await;
        assert_has!(again, {"run_id": self.fact("keyless_run"), "replayed": true});
        let path = format!("/v1/batches/{}?wait=30", self.fact("open_batch"));
        let ended = async || Some(account.get(&path).await.ok()).filter(|batch| !batch["completed_at"].is_null());
        assert_has!(eventually("the batch to end", 90, ended).await, {"counts": {"FAILED": 1, "COMPLETED": 2}});
        account.assert_audit_passes().await;
    }
}

#[tokio::test]
async fn later_features_open_whole() {
    for release in releases() {
        let stripe = Stripe::start();
        let setup = stripe.set_up(setup("released-features")).env("TOOLBOOTH_OPERATORS", "member@elsewhere.test");
        let reopened = Reopened::start(&release, PREFIX, setup, |facts| {
            Script { tag: facts["batch_script"].as_str().unwrap().to_owned() }.on("", [Reply::ok()]);
        });
        reopened.everything_later_reads_as_it_did().await;
        reopened.open_work_goes_on().await;
        reopened.keys_still_replay().await;
        reopened.approvals_caps_and_members_still_bind().await;
        reopened.files_and_credentials_reach_the_provider().await;
        reopened.people_stay_signed_in().await;
        reopened.payments_go_on(&stripe).await;
    }
}

#[tokio::test]
async fn an_export_is_restored_whole() {
    for release in releases() {
        let restored = Reopened::empty(&release, PREFIX, setup("released-export"));
        let folder = scratch("released-export-files");
        for (name, content) in restored.facts["export"].as_object().unwrap() {
            let content = content.as_str().unwrap();
            let bytes = if name.ends_with(".json") { content.into() } else { BASE64_STANDARD.decode(content).unwrap() };
            fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
            fs::write(folder.join(name), bytes).unwrap();
        }
        restored.gateway.operate(&["restore", text(&folder)]).await.ok();
        for (name, readings) in [("rich", "readings"), ("debtor", "debtor_readings")] {
            let mut readings = restored.facts[readings].clone();
            // The restore is itself a change.
            readings.as_object_mut().unwrap().remove("/v1/changes");
            restored.check_readings(&restored.account(name), &readings).await;
        }
        restored.keys_still_replay().await;
        restored.approvals_caps_and_members_still_bind().await;
        restored.files_and_credentials_reach_the_provider().await;
        restored.an_app_keeps_what_it_has_spent().await;
    }
}
