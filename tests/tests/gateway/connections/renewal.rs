//! Calls that race for a token which has run out, also while the gateway is killed.

use futures::future::join_all;
use serde_json::json;
use toolbooth_tests::{
    Account, Answer, Gateway, Reply, Script, assert_has,
    grantor::{Hold, Login},
    oauth::Browser,
    pause,
};

use super::{Flow, HOUR_S, bearers, setup};

const RACERS: usize = 64;

/// A connection whose first token has run out. The next lasts an hour.
async fn expired(gateway: &Gateway, hold: Hold) -> (Account, Login) {
    let (account, login) = (gateway.account("1").await, Login::with_life(1));
    Flow::begin(&Browser::sign_in(&account).await, json!({})).await.finish(&login).await;
    login.change(|grant| (grant.life_s, grant.hold) = (HOUR_S, hold));
    pause(1_100).await;
    (account, login)
}

async fn race(account: &Account, script: &Script) -> Vec<Answer> {
    join_all((0..RACERS).map(|_| account.start("mail.read", script.input()))).await
}

async fn statuses(account: &Account, runs: &[Answer]) -> Vec<String> {
    join_all(runs.iter().map(async |run| account.ended(run).await.str("/status").to_owned())).await
}

#[tokio::test]
async fn racing_calls_refresh_once_and_so_do_those_that_are_all_refused() {
    let gateway = setup("renewal-race").start();
    let (account, login) = expired(&gateway, Hold::Answer).await;
    let script = Script::new([Reply::ok()]);
    let runs = race(&account, &script).await;
    login.change(|grant| grant.hold = Hold::Nothing);
    assert_eq!(statuses(&account, &runs).await, ["COMPLETED"; RACERS]);
    assert_eq!((bearers(&script), login.grant().refreshes_asked), (vec![login.bearer(2); RACERS], 1));

    let refusing = Script::new([Reply::ok().status(401).held(), Reply::ok().status(401).held(), Reply::ok().held()]);
    let runs = race(&account, &refusing).await;
    refusing.until_seen("", 2).await;
    refusing.release();
    assert_eq!(statuses(&account, &runs).await, ["COMPLETED"; RACERS]);
    assert_eq!((bearers(&refusing).len(), login.grant().refreshes_asked), (RACERS + 2, 2));
}

#[tokio::test]
async fn a_kill_at_any_point_of_a_refresh_rotates_the_token_once() {
    let mut gateway = setup("renewal-kill").start();
    let scripts = [Script::new([Reply::ok()]), Script::new([Reply::ok()]), Script::new([Reply::ok().held()])];
    let mut cases = Vec::new();
    for (hold, script) in [Hold::Request, Hold::Answer, Hold::Nothing].into_iter().zip(&scripts) {
        cases.push((expired(&gateway, hold).await, script));
    }
    let runs = join_all(cases.iter().map(|((account, _), script)| race(account, script))).await;
    for ((_, login), _) in &cases {
        login.until(|grant| grant.refreshes_asked == 1).await;
    }
    scripts[2].until_seen("", 1).await;

    gateway.process.lock().unwrap().kill();
    cases.iter().for_each(|((_, login), _)| login.change(|grant| grant.hold = Hold::Nothing));
    scripts[2].release();
    gateway.crash_and_restart();
    let [unheard, unanswered, in_use] = [0, 1, 2].map(|case| (gateway.rejoin(&cases[case].0.0), &cases[case].0.1));

    // The server never acted on the first request, so the second is the one refresh.
    assert_eq!(statuses(&unheard.0, &runs[0]).await, ["COMPLETED"; RACERS]);
    assert_eq!((bearers(&scripts[0]), unheard.1.grant().refreshes_asked), (vec![unheard.1.bearer(2); RACERS], 2));

    // The new tokens were lost with the process, and this server gives no grace. All ask to reconnect, after one try.
    assert_eq!(statuses(&unanswered.0, &runs[1]).await, ["FAILED"; RACERS]);
    assert_has!(unanswered.0.reread(&runs[1][0]).await, {"error": {"code": "CONNECTION_REQUIRED"}});
    assert_eq!((scripts[1].seen().len(), unanswered.1.grant().refreshes_asked), (0, 2));

    // A token that has been used was stored first, together with the refresh token that the next renewal needs.
    statuses(&in_use.0, &runs[2]).await;
    assert!(bearers(&scripts[2]).iter().all(|bearer| *bearer == in_use.1.bearer(2)));
    assert_eq!(in_use.1.grant().refreshes_asked, 1);
    let refusing_once = Script::new([Reply::ok().status(401), Reply::ok()]);
    assert_has!(in_use.0.invoke("mail.read", refusing_once.input()).await, {"status": "COMPLETED"});
    assert_eq!(bearers(&refusing_once), [in_use.1.bearer(2), in_use.1.bearer(3)]);
    for (account, _) in [unheard, unanswered, in_use] {
        account.assert_audit_passes().await;
    }
}
