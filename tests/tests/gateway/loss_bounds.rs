//! Losses fall on whoever caused them, and are bounded before the money leaves.

use std::{
    io::Read,
    net::TcpListener,
    thread,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use futures::future::join_all;
use serde_json::{Value, json};

use toolbooth_tests::{
    Account, Gateway, Reply, Script, Setup, assert_has, eventually,
    gateway::account,
    identity::WithSignIn,
    oauth::{App, Browser},
    process::free_port,
    provider,
    seller::{collected, offer, offer_at, with_sellers},
};
use toolbooth_wire::{DAY_MS, MINUTE_MS, Millis};

use crate::people::{account_of, address};

async fn standing(account: &Account) -> Value {
    account.admin("GET", "", Value::Null).await.ok().clone()
}

pub fn with_hook(setup: Setup) -> (Setup, Script) {
    let hook = Script::new([Reply::ok()]);
    let url = format!("{}/{}", *provider::URL, hook.tag);
    (setup.env("TOOLBOOTH_WEBHOOK_URL", &url).env("TOOLBOOTH_WEBHOOK_SECRET", "hook secret"), hook)
}

pub async fn alert(hook: &Script, kind: &str) -> Value {
    eventually(kind, 60, async || hook.seen().iter().map(|seen| seen.json()).find(|alert| alert["type"] == kind)).await
}

async fn takings_after(gateway: &Gateway, runs: u64) -> Value {
    let counted = async || Some(gateway.admin().get("/admin/v1/margin").await["total"]["takings"].clone());
    eventually("the margin report", 60, async || counted().await.filter(|takings| takings["runs"] == runs)).await
}

/// A seller that collects, and then answers 500.
fn taking() -> Script {
    Script::selling(offer(json!({})), [collected(Reply::json("{}").status(500).after_ms(200))])
}

#[tokio::test]
async fn a_strangers_account_can_lose_only_its_welcome_credit_however_many_days_it_tries() {
    let setup = with_sellers(Setup::new("stranger"), &["seller"]).probed();
    let site = WithSignIn::start(setup.env("TOOLBOOTH_SIGN_UP", "open").env("TOOLBOOTH_WELCOME_CREDIT_USD", "0.25"));
    let (stranger, script) = (account_of(&site.sign_in(&address("a.test")).await).await, taking());
    // Another account is served, so the seller is not switched off.
    let (regular, selling) = (site.gateway.account("1").await, Script::selling(offer(json!({})), [Reply::ok()]));
    for _ in 0..3 {
        regular.invoke("seller.flat", selling.input()).await.ok();
        let call = stranger.call("seller.flat", script.input()).await;
        join_all((0..100).map(async |_| stranger.invoke_as(&toolbooth_tests::unique(), &call).await)).await;
        site.gateway.move_clock(DAY_MS).await;
    }
    assert_eq!(script.payments().len(), 25);
    assert_has!(standing(&stranger).await, {"lifetime_loss": {"limit_usd": "0.25", "lost_usd": "0.25"}});
    stranger.invoke("mock.flat", script.input()).await.refused(409, "LOSS_LIMIT_REACHED");

    stranger.credit("1").await;
    stranger.invoke("mock.flat", Script::new([Reply::ok()]).input()).await.ok();
}

#[tokio::test]
async fn payments_wait_for_room_and_a_seller_that_only_collects_is_switched_off() {
    let (setup, hook) = with_hook(with_sellers(Setup::new("sellers"), &["honest", "taker"]));
    let gateway = setup.start();
    let account = gateway.account("10").await;
    account.admin("PATCH", "", json!({"loss_allowance_usd": "0.08"})).await.ok();

    let slow = Script::selling(offer(json!({})), [collected(Reply::ok().held())]);
    let runs = join_all((0..20).map(|_| account.start("honest.flat", slow.input()))).await;
    slow.until_seen(provider::PAID_STEP, 8).await;
    assert_eq!(account.get("/v1/runs?status=READY").await.list("/runs").len(), 12);
    slow.release();
    for run in &runs {
        assert_eq!(account.ended(run).await.ending(), ("COMPLETED", "charged", "0.01"));
    }

    let script = taking();
    join_all((0..30).map(|_| account.invoke("taker.flat", script.input()))).await;
    assert_eq!((script.payments().len(), &standing(&account).await["loss_today_usd"]), (8, &json!("0.08")));
    assert_has!(alert(&hook, "seller.switched_off").await["data"], {"id": "taker"});
    assert_eq!(gateway.admin().get("/admin/v1/disabled").await["disabled"], json!(["taker"]));
}

#[tokio::test]
async fn a_restart_is_the_operators_loss_and_the_rest_of_a_batch_runs() {
    let (mut setup, hook) = with_hook(Setup::new("restart-loss"));
    setup.sources.tool("mock.dime", json!({"pricing": toolbooth_tests::catalog::flat("0.1")}));
    let mut gateway = setup.start();
    let (account, script) = (gateway.account("100").await, Script::new([Reply::ok().held()]));
    let batch = json!({"calls": vec![account.call("mock.dime", script.input()).await; 200], "max_total_usd": "20"});
    let started = account.start_batch(&batch).await;
    script.until_seen("", 64).await;
    gateway.crash_and_restart();
    script.release();

    let (account, path) = (gateway.rejoin(&account), format!("/v1/batches/{}?wait=30", started.str("/batch_id")));
    let ended = async || Some(account.get(&path).await).filter(|batch| !batch["completed_at"].is_null());
    assert_eq!(eventually("the batch", 120, ended).await["counts"], json!({"COMPLETED": 136, "FAILED": 64}));
    assert_has!(standing(&account).await, {"loss_today_usd": "0"});
    assert_has!(takings_after(&gateway, 200).await, {"platform_fault_runs": 64, "platform_fault_usd": "6.4"});
    assert_has!(alert(&hook, "platform.fault").await["data"], {"code": "OUTCOME_UNKNOWN"});
    gateway.crash_and_restart();
    let measured = async || {
        Some(gateway.anonymous().get("/v1/tools/mock.dime").await["health"]["status"].clone())
            .filter(|status| status != "unknown")
    };
    assert_eq!(eventually("its health", 90, measured).await, "healthy");
}

#[tokio::test]
async fn an_empty_wallet_raises_an_alert_and_is_nobodys_loss_but_the_operators() {
    let (setup, hook) = with_hook(with_sellers(Setup::new("empty-wallet"), &["seller"]));
    let gateway = setup.start();
    let account = gateway.account("1").await;
    let script = Script::selling(offer(json!({})), [offer(json!({"error": "insufficient_funds"}))]);
    for _ in 0..6 {
        assert_has!(account.invoke("seller.flat", script.input()).await, {"error": {"code": "WALLET_EMPTY", "origin": "platform"}});
    }
    assert_has!(alert(&hook, "wallet.empty").await["data"], {"tool_id": "seller.flat", "is_confirmed": false});
    assert_has!(takings_after(&gateway, 6).await, {"platform_fault_runs": 6});
    assert_has!(standing(&account).await, {"loss_today_usd": "0"});
    assert_eq!(gateway.admin().get("/admin/v1/disabled").await["disabled"], json!([]));
}

#[tokio::test]
async fn a_key_with_a_budget_loses_no_more_than_that_and_only_it_is_stopped() {
    let (account, script) = (account("10").await, Script::new([Reply::json("{}").after_ms(100)]));
    let (agent, _) = account.agent(json!({"budget": {"total_usd": "0.1"}})).await;
    assert_eq!(agent.invoke("mock.reported", script.input()).await.ending().2, "0");
    for run in join_all((0..10).map(|_| agent.invoke("mock.reported", script.input()))).await {
        assert_eq!(run["status"], "BLOCKED");
    }
    agent.invoke("mock.flat", script.input()).await.refused(409, "LOSS_LIMIT_REACHED");
    assert_eq!(script.seen().len(), 1);
    account.invoke("mock.flat", script.input()).await.ok();
}

#[tokio::test]
async fn a_key_whose_budget_is_above_the_allowance_leaves_some_for_its_owner() {
    let (account, script) = (account("10").await, Script::new([Reply::json("{}")]));
    account.admin("PATCH", "", json!({"loss_allowance_usd": "0.5"})).await.ok();
    let (agent, _) = account.agent(json!({"budget": {"day_usd": "9"}})).await;
    while agent.invoke("mock.reported", script.input()).await.status == 200 {}
    assert_has!(standing(&account).await, {"loss_today_usd": "0.4"});
    account.invoke("mock.flat", script.input()).await.ok();
}

#[tokio::test]
async fn a_connection_that_closes_after_the_request_is_a_loss_and_one_that_is_refused_is_not() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut setup = Setup::new("dropped");
    for (name, port) in [("drops", listener.local_addr().unwrap().port()), ("down", free_port())] {
        setup.sources.provider(name, json!({"base_url": format!("http://127.0.0.1:{port}")}));
        setup.sources.tool(&format!("{name}.flat"), json!({}));
    }
    thread::spawn(move || {
        let mut waits_ms = [2_000].into_iter();
        while let Ok((mut connection, _)) = listener.accept() {
            if connection.read(&mut [0; 4_096]).is_ok_and(|bytes| bytes > 0) {
                thread::sleep(Duration::from_millis(waits_ms.next().unwrap_or(0)));
            }
        }
    });
    let gateway = setup.start();
    let account = gateway.account("1").await;
    let cases = [
        ("down", "PROVIDER_UNREACHABLE", "0"),
        ("drops", "OUTCOME_UNKNOWN", "0.01"),
        ("drops", "OUTCOME_UNKNOWN", "0.02"),
    ];
    for (name, code, lost) in cases {
        assert_has!(account.invoke(&format!("{name}.flat"), json!({"tag": "t"})).await, {"error": {"code": code, "origin": "provider"}});
        assert_has!(standing(&account).await, {"loss_today_usd": lost});
    }
}

#[tokio::test]
async fn a_key_whose_calls_pass_the_allowance_all_at_once_blocks_no_other() {
    let (account, script) = (account("10").await, Script::new([Reply::json("{}").held()]));
    account.admin("PATCH", "", json!({"loss_allowance_usd": "0.5"})).await.ok();
    let [(agent, _), (other, _)] = [
        account.agent(json!({"budget": {"day_usd": "1"}})).await,
        account.agent(json!({"budget": {"day_usd": "1"}})).await,
    ];
    let runs = join_all((0..10).map(|_| agent.start("mock.reported", script.input()))).await;
    script.until_seen("", 10).await;
    script.release();
    join_all(runs.iter().map(|run| account.ended(run))).await;
    assert_has!(standing(&account).await, {"loss_today_usd": "1"});
    agent.invoke("mock.flat", script.input()).await.refused(409, "LOSS_LIMIT_REACHED");
    for client in [&account.owner, &other] {
        client.invoke("mock.flat", script.input()).await.ok();
    }
}

#[tokio::test]
async fn a_keys_payments_stay_within_its_share_and_no_reply_puts_them_on_the_operator() {
    let gateway = with_sellers(Setup::new("forbidding"), &["seller"]).start();
    let account = gateway.account("10").await;
    account.admin("PATCH", "", json!({"loss_allowance_usd": "0.05"})).await.ok();
    let (agent, _) = account.agent(json!({"budget": {"day_usd": "1"}})).await;
    let script = Script::selling(offer(json!({})), [collected(Reply::json("{}").status(403).after_ms(200))]);
    join_all((0..20).map(|_| agent.invoke("seller.flat", script.input()))).await;
    assert_eq!((script.payments().len(), &standing(&account).await["loss_today_usd"]), (4, &json!("0.04")));
    account.invoke("mock.flat", Script::new([Reply::ok()]).input()).await.ok();
}

#[tokio::test]
async fn a_seller_that_keeps_blaming_the_wallet_is_switched_off_and_no_account_is() {
    let (mut setup, hook) = with_hook(with_sellers(Setup::new("blaming"), &["blamer", "other"]));
    setup.sources.tool("blamer.dear", json!({"pricing": toolbooth_tests::catalog::flat("0.5")}));
    let gateway = setup.start();
    let account = gateway.account("1").await;
    account.admin("PATCH", "", json!({"loss_allowance_usd": "0.5"})).await.ok();
    let script = Script::selling(offer_at("500000", json!({})), [offer(json!({"error": "insufficient_funds"}))]);
    for code in ["WALLET_EMPTY"; 10].into_iter().chain(["TOOL_NOT_EXECUTABLE"]) {
        assert_has!(account.invoke("blamer.dear", script.input()).await, {"error": {"code": code}});
    }
    assert_eq!(script.payments().len(), 10);
    account.invoke("other.flat", Script::selling(offer(json!({})), [Reply::ok()]).input()).await.ok();
    assert_has!(alert(&hook, "seller.switched_off").await["data"], {"id": "blamer", "reason": "blames_the_wallet", "until": null});
    assert_has!(standing(&account).await, {"loss_today_usd": "0"});
}

#[tokio::test]
async fn a_seller_that_fails_with_no_sign_of_collecting_is_only_paused() {
    let (setup, hook) = with_hook(with_sellers(Setup::new("paused"), &["shaky"]).probed());
    let gateway = setup.start();
    let account = gateway.account("1").await;
    let script = Script::selling(offer(json!({})), [Reply::json("{}").status(503)]);
    for _ in 0..5 {
        assert_has!(account.invoke("shaky.flat", script.input()).await, {"status": "FAILED"});
    }
    assert_has!(alert(&hook, "seller.switched_off").await["data"], {"id": "shaky", "reason": "may_collect"});
    for (minutes, disabled) in [(10, json!(["shaky"])), (6, json!([]))] {
        gateway.move_clock(minutes * MINUTE_MS).await;
        assert_eq!(gateway.admin().get("/admin/v1/disabled").await["disabled"], disabled);
    }
    account.invoke("shaky.flat", Script::selling(offer(json!({})), [Reply::ok()]).input()).await.ok();
}

#[tokio::test]
async fn setting_a_budget_while_calls_are_under_way_does_not_stretch_the_allowance_again() {
    let account = account("10").await;
    account.admin("PATCH", "", json!({"loss_allowance_usd": "0.5"})).await.ok();
    let (agent, key_id) = account.agent(json!({})).await;
    let budget = format!("/v1/budgets/keys/{key_id}");
    for _ in 0..2 {
        let script = Script::new([Reply::json("{}").held()]);
        let runs = join_all((0..6).map(|_| agent.start("mock.reported", script.input()))).await;
        script.until_seen("", 6).await;
        account.put(&budget, json!({"day_usd": "9"})).await.ok();
        script.release();
        join_all(runs.iter().map(|run| account.ended(run))).await;
        account.delete(&budget).await.ok();
    }
    agent.invoke("mock.flat", json!({"tag": "t"})).await.refused(409, "LOSS_LIMIT_REACHED");
}

#[tokio::test]
async fn storage_is_blamed_when_it_stalls_and_a_provider_when_it_leaves_no_time() {
    let mut setup = Setup::new("stalled-storage").env("TOOLBOOTH_PROBE_PUT_MS", "20000").probed();
    setup.sources.tool("mock.brief", json!({"max_duration_ms": 6_000, "pricing": {"rules": {"timeout": "absorb"}}}));
    let gateway = setup.start();
    let account = gateway.account("1").await;
    for (takes_ms, origin, lost) in [(0, "platform", "0"), (4_000, "provider", "0.01")] {
        let script = Script::new([Reply::bytes("audio/mpeg", vec![0xff; 100]).after_ms(takes_ms)]);
        assert_has!(account.invoke("mock.brief", script.input()).await, {"status": "TIMED_OUT", "error": {"origin": origin}});
        assert_has!(standing(&account).await, {"loss_today_usd": lost});
    }
}

#[tokio::test]
async fn a_seller_whose_replies_are_never_stored_in_time_is_switched_off_and_no_account_is() {
    let (mut setup, hook) = with_hook(with_sellers(Setup::new("unstored-sales"), &["heavy"]));
    setup
        .sources
        .tool("heavy.dear", json!({"max_duration_ms": 6_000, "pricing": toolbooth_tests::catalog::flat("0.5")}));
    let gateway = setup.env("TOOLBOOTH_PROBE_PUT_MS", "20000").probed().start();
    let account = gateway.account("10").await;
    let script =
        Script::selling(offer_at("500000", json!({})), [collected(Reply::bytes("audio/mpeg", vec![0xff; 100]))]);
    for run in join_all((0..10).map(|_| account.invoke("heavy.dear", script.input()))).await {
        assert_has!(run, {"status": "TIMED_OUT", "error": {"origin": "platform"}});
    }
    assert_has!(account.invoke("heavy.dear", script.input()).await, {"error": {"code": "TOOL_NOT_EXECUTABLE"}});
    assert_has!(alert(&hook, "seller.switched_off").await["data"], {"id": "heavy", "reason": "replies_not_stored"});
    assert_eq!((script.payments().len(), &standing(&account).await["loss_today_usd"]), (10, &json!("0")));
}

#[tokio::test]
async fn a_key_with_a_budget_leaves_its_owner_some_of_a_lifetime_limit() {
    let setup = Setup::new("lifetime-share").env("TOOLBOOTH_SIGN_UP", "open").env("TOOLBOOTH_WELCOME_CREDIT_USD", "1");
    let site = WithSignIn::start(setup);
    let account = account_of(&site.sign_in(&address("a.test")).await).await;
    let ((agent, _), script) =
        (account.agent(json!({"budget": {"day_usd": "5"}})).await, Script::new([Reply::json("{}")]));
    while agent.invoke("mock.reported", script.input()).await.status == 200 {}
    assert_has!(standing(&account).await, {"lifetime_loss": {"limit_usd": "1", "lost_usd": "0.8"}});
    account.invoke("mock.flat", script.input()).await.ok();
}

#[tokio::test]
async fn a_keys_calls_that_cross_midnight_block_no_other() {
    let gateway = Setup::new("midnight-share").probed().start();
    let (account, script) = (gateway.account("10").await, Script::new([Reply::json("{}").held()]));
    account.admin("PATCH", "", json!({"loss_allowance_usd": "0.5"})).await.ok();
    let (agent, _) = account.agent(json!({"budget": {"day_usd": "9"}})).await;
    let now = Millis(SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as i64);
    gateway.move_clock(now.day_start().plus(2 * DAY_MS - 10_000).since(now)).await;
    let runs = join_all((0..10).map(|_| agent.start("mock.reported", script.input()))).await;
    script.until_seen("", 10).await;
    gateway.move_clock(10_000).await;
    script.release();
    join_all(runs.iter().map(|run| account.ended(run))).await;

    assert_has!(standing(&account).await, {"loss_today_usd": "1"});
    agent.invoke("mock.flat", script.input()).await.refused(409, "LOSS_LIMIT_REACHED");
    account.invoke("mock.flat", script.input()).await.ok();
}

#[tokio::test]
async fn replies_that_run_out_of_time_behind_their_own_accounts_are_its_loss() {
    let mut setup = Setup::new("own-queue").env("TOOLBOOTH_PROBE_PUT_MS", "700").probed();
    setup.sources.tool("mock.brief", json!({"max_duration_ms": 10_000, "pricing": {"rules": {"timeout": "absorb"}}}));
    let gateway = setup.start();
    let account = gateway.account("1").await;
    let script = Script::new([Reply::bytes("audio/mpeg", vec![0xff; 400_000])]);
    let runs = join_all((0..40).map(|_| account.invoke("mock.brief", script.input()))).await;
    let late: Vec<_> = runs.iter().filter(|run| run["status"] != "COMPLETED").collect();
    assert!(!late.is_empty());
    late.iter().for_each(|run| assert_has!(run, {"status": "TIMED_OUT", "error": {"origin": "provider"}}));
    assert_ne!(standing(&account).await["loss_today_usd"], "0");
}

#[tokio::test]
async fn disconnecting_an_app_whose_calls_are_losing_money_locks_nobody_out() {
    let (account, script) = (account("10").await, Script::new([Reply::json("{}").held()]));
    account.admin("PATCH", "", json!({"loss_allowance_usd": "0.5"})).await.ok();
    let (host, browser) = (App::register().await, Browser::sign_in(&account).await);
    let (app, _) = host.connect(&browser, "/v1", json!({"budget": {"day_usd": "9"}})).await;
    let runs = join_all((0..10).map(|_| app.start("mock.reported", script.input()))).await;
    script.until_seen("", 10).await;
    account.delete(&format!("/v1/apps/{}", account.get("/v1/apps").await.str("/apps/0/app_id"))).await.ok();
    script.release();
    join_all(runs.iter().map(|run| account.ended(run))).await;
    assert_has!(standing(&account).await, {"loss_today_usd": "1"});
    account.invoke("mock.flat", script.input()).await.ok();
}
