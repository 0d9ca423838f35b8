//! Object storage and results.

use serde_json::{Value, json};
use toolbooth_tests::{
    Reply, Script, Setup, assert_has, eventually,
    oauth::{App, Browser},
};
use toolbooth_wire::MINUTE_MS;

use super::{Release, Reopened};
use crate::mcp;

pub const OWN_KEY: &str = "the-accounts-own";
pub const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\x00\xff";

pub fn large_result() -> Value {
    json!({"text": "long ".repeat(3_400)})
}

impl Reopened {
    fn browser(&self, role: &str) -> Browser {
        let port = self.gateway.url.rsplit(':').next().unwrap();
        let cookie = format!("toolbooth-{role}-{port}={}", self.fact(&format!("{role}_cookie")));
        Browser { client: self.gateway.anonymous(), cookie }
    }

    async fn everything_reads_as_it_did(&self) {
        let account = self.account("resting");
        self.check_readings(&account, &self.facts["readings"]).await;
        let found = self.gateway.admin().get(&format!("/admin/v1/runs/{}", self.fact("large_run"))).await.ok();
        assert_eq!(found["account_id"], account.id);
        let result = async |run: &str| account.get(&format!("/v1/runs/{}/result", self.fact(run))).await.ok();
        assert_eq!(result("picture_run").await.bytes, PICTURE);
        assert_eq!(*result("large_run").await, large_result());
    }

    async fn open_runs_end(&self) {
        let account = self.account("busy");
        eventually("the holds to end", 90, async || (account.wallet().await[1] == "0").then_some(())).await;
        assert_has!(account.get("/v1/runs").await["runs"], [
            {"tool_id": "mock.slow", "status": "FAILED", "billing": {"reason": "waived_unknown_cost"}},
            {"tool_id": "mock.task", "status": "COMPLETED", "billing": {"customer_charge_usd": "0.03"}},
        ]);
        assert_eq!(account.wallet().await, ["0.97", "0"]);
        account.assert_audit_passes().await;
    }

    async fn credentials_work_as_they_did(&self) {
        self.client("revoked_key").get("/v1/whoami").await.refused(401, "UNAUTHORIZED");
        self.browser("account").send("GET", "/v1/wallet", Value::Null).await.ok();
        self.browser("operator").send("GET", "/admin/v1/accounts", Value::Null).await.ok();
        let seen_by_app = mcp::call(&self.client("access_token"), "whoami", json!({})).await.ok();
        assert_has!(seen_by_app["result"]["structuredContent"], {"caller": {"type": "oauth", "name": "Host"}});
        let app = App { client: self.gateway.anonymous(), id: self.fact("client_id").to_owned() };
        app.post("/oauth/token", self.facts["refresh"].clone()).await.ok();

        let script = Script::new([Reply::ok()]);
        self.account("resting").invoke("keyless.flat", script.input()).await.ok();
        assert_eq!(script.seen()[0].headers["authorization"], format!("Bearer {OWN_KEY}"));
    }

    async fn limits_still_bind(&self) {
        let account = self.account("resting");
        let agent = self.client("agent_key");
        let input = Script::new([Reply::ok()]).input();
        assert_has!(agent.invoke_as("first", &self.facts["first_call"]).await.ok(), {"replayed": true});
        agent.invoke("mock.seven", input.clone()).await.refused(409, "BUDGET_EXCEEDED");
        agent.invoke("mock.flat", input.clone()).await.refused(403, "FORBIDDEN");
        account.invoke("mock.get", input.clone()).await.refused(409, "TOOL_NOT_EXECUTABLE");
        account.invoke("mock.granted", input).await.ok();
        account.assert_audit_passes().await;
    }

    async fn health_has_the_runs(&self) {
        self.gateway.move_clock(5 * MINUTE_MS).await;
        let health = async || {
            let contract = self.gateway.anonymous().get("/v1/tools/mock.seven").await;
            (contract["health"]["status"] == "healthy").then_some(())
        };
        eventually("the recorded runs to show in health", 60, health).await;
    }
}

#[tokio::test]
async fn stored_state_opens_whole() {
    for release in Release::all() {
        let reopened = Reopened::start(&release, "", Setup::new("released-state"), |facts| {
            let task = Script { tag: facts["task"].as_str().unwrap().to_owned() };
            task.on("poll", [Reply::json(r#"{"status":"done","units":3}"#)]);
        });
        reopened.everything_reads_as_it_did().await;
        reopened.open_runs_end().await;
        reopened.credentials_work_as_they_did().await;
        reopened.limits_still_bind().await;
        reopened.health_has_the_runs().await;
    }
}
