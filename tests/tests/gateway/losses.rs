//! What counts against the loss allowance, and what a repeat or a cancel that is refused means.

use serde_json::{Value, json};
use toolbooth_tests::{Account, Reply, Script, Setup, assert_has, eventually, gateway::account, provider};

async fn loss(account: &Account) -> String {
    account.admin("GET", "", Value::Null).await.str("/loss_today_usd").to_owned()
}

#[tokio::test]
async fn a_tool_that_holds_nothing_but_costs_the_operator_is_blocked_at_the_allowance() {
    let (account, script) = (account("0").await, Script::new([Reply::json(r#"{"cost":5.49}"#)]));
    assert_eq!(account.invoke("mock.shown_free", script.input()).await.ending().2, "0");
    account.invoke("mock.shown_free", script.input()).await.refused(409, "LOSS_LIMIT_REACHED");
    account.invoke("mock.free", script.input()).await.ok();
}

#[tokio::test]
async fn a_task_that_is_turned_down_is_no_loss_and_one_whose_result_is_lost_is_what_it_used() {
    let (account, refused) = (account("1").await, Script::new([Reply::json("{}").status(404)]));
    let run = account.ended(&account.start("mock.task", refused.input()).await).await;
    assert_eq!((run.ending(), loss(&account).await.as_str()), (("FAILED", "waived_provider_error", "0"), "0"));

    let script = Script::task(&[]);
    let done = Reply::json(json!({"status": "done", "units": 2, "set": script.tag}));
    let script = script.on("poll", [done]).on("result", [Reply::json("{}").status(404)]);
    assert_has!(account.ended(&account.start("mock.task_late", script.input()).await).await, {"error": {"code": "RESULT_UNAVAILABLE"}});
    assert_eq!(loss(&account).await, "0.02");
}

#[tokio::test]
async fn a_repeat_that_is_turned_away_does_not_invite_a_second_purchase() {
    let (account, script) =
        (account("1").await, Script::new([Reply::json(r#"{"id":"#).cut_short(), Reply::json("{}").status(429)]));
    assert_has!(account.invoke("mock.safe", script.input()).await, {"error": {"code": "OUTCOME_UNKNOWN", "retryable": false}});
    assert_eq!(loss(&account).await, "0.01");
}

#[tokio::test]
async fn a_task_that_fails_after_its_cancel_was_refused_has_failed_and_was_not_stopped() {
    let (account, script) =
        (account("1").await, Script::task(&[r#"{"status":"running"}"#]).on("cancel", [Reply::json("{}").status(409)]));
    let run = account.invoke("mock.task", script.input()).await;
    account.stop(&run).await.ok();
    script.until_seen("cancel", 1).await;
    script.on("poll", [Reply::json(r#"{"status":"failed","units":1}"#)]);
    assert_has!(account.ended(&run).await, {"status": "FAILED", "error": {"code": "TASK_FAILED"}});
}

#[tokio::test]
async fn a_missing_provider_key_is_reported_before_a_fault_in_the_input() {
    account("1").await.invoke("keyless.flat", json!({"wrong": 1})).await.refused(409, "TOOL_NOT_EXECUTABLE");
}

#[tokio::test]
async fn absurd_usage_is_capped_flagged_and_counted_at_twice_its_hold() {
    let hook = Script::new([Reply::ok()]);
    let url = format!("{}/{}", *provider::URL, hook.tag);
    let setup = Setup::new("absurd").env("TOOLBOOTH_WEBHOOK_URL", &url).env("TOOLBOOTH_WEBHOOK_SECRET", "hook secret");
    let gateway = setup.start();
    let account = gateway.account("5").await;
    for cost in ["1e300", "1e14", "10.01"] {
        let script = Script::new([Reply::json(format!(r#"{{"cost": {cost}}}"#))]);
        let run = account.invoke("mock.reported", script.input()).await;
        assert_eq!(run.ending(), ("COMPLETED", "charged_capped", "0.1"), "{cost}");
    }
    assert_eq!(loss(&account).await, "0.3");

    hook.until_seen("", 1).await;
    assert_has!(hook.seen()[0].json(), {"type": "tool.implausible_usage", "data": {"tool_id": "mock.reported"}});
    let counted = async || {
        let margin = gateway.admin().get("/admin/v1/margin").await;
        (margin["total"]["takings"]["runs"] == 3).then_some(margin)
    };
    let margin = eventually("the margin report", 60, counted).await;
    assert_has!(margin["total"], {"takings": {"owed_usd": "0.6", "implausible_cost_runs": 3}, "margin_usd": "-0.3"});
}

#[tokio::test]
async fn cloudflares_own_replies_tell_never_sent_from_may_have_been_billed() {
    let never_sent = ("PROVIDER_UNREACHABLE", "waived_provider_error", "0");
    let unknown = ("OUTCOME_UNKNOWN", "waived_unknown_cost", "0.01");
    for (statuses, (code, reason, lost)) in [(&[521, 523, 525, 526, 530][..], never_sent), (&[520, 522, 524], unknown)]
    {
        for status in statuses {
            let account = account("1").await;
            // This tool charges for its provider's errors.
            let run = account.invoke("mock.write", Script::new([Reply::ok().status(*status)]).input()).await;
            assert_eq!((run.ending(), run.str("/error/code")), (("FAILED", reason, "0"), code), "{status}");
            assert_eq!(loss(&account).await, lost, "{status}");
        }
    }
}
