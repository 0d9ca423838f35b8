//! When a request goes again, and what its silence means.

use futures::future::join_all;
use serde_json::{Value, json};
use toolbooth_platform::runtime::Unanswered::{NeverConnected, RefusedOrClosed};
use toolbooth_protocol::{CallInput, Credential, ProviderCall};
use toolbooth_run::{Body, Report};
use toolbooth_wire::Millis;

use super::{Bench, KEY, TIME_MS, in_brief, reply};

fn with_token() -> Value {
    let oauth2 = json!({"token_url": "https://tokens.example/", "client_id": "CLIENT"});
    json!({"auth": {"secret": "KEY", "header": "Authorization", "oauth2": oauth2}})
}

#[test]
fn a_request_that_may_have_arrived_is_told_from_one_that_did_not() {
    let cases = [
        (0, NeverConnected, false, "Unreachable"),
        (5_000, NeverConnected, false, "Unreachable"),
        (0, RefusedOrClosed, true, "Unreachable"),
        (0, RefusedOrClosed, false, "Dropped"),
        (1_000, RefusedOrClosed, true, "Dropped"),
        (TIME_MS + 1, RefusedOrClosed, true, "Deadline"),
    ];
    for (delay_ms, failure, is_deaf, expected) in cases {
        let bench = Bench::new([(delay_ms, Err(failure))]);
        bench.script.is_deaf.set(is_deaf);
        assert_eq!(in_brief(&bench.run(bench.perform(bench.call(1, &json!({}))))), expected, "{delay_ms} {failure:?}");
    }
}

#[test]
fn a_request_goes_again_only_for_a_refused_token_or_a_redirect_that_its_terms_allow() {
    let safe = json!({"request": {"method": "POST", "path": "/", "idempotency_header": "Idempotency-Key"}});
    let cases = [
        (json!({}), vec![401], "401"),
        (with_token(), vec![401, 200], "200"),
        (with_token(), vec![401, 401], "401"),
        (with_token(), vec![403], "403"),
        // The provider has done the work, so the token was good.
        (with_token(), vec![303, 401], "401"),
        (json!({}), vec![307], "307"),
        (safe, vec![307, 200], "200"),
        (json!({}), vec![500], "500"),
    ];
    for (connector, statuses, expected) in cases {
        let bench = Bench::new(statuses.iter().map(|status| (0, reply(*status, &[("location", "/next")], ""))));
        assert_eq!(in_brief(&bench.run(bench.perform(bench.call(1, &connector)))), expected);
        assert_eq!(bench.script.seen.borrow().len(), statuses.len(), "{connector} {statuses:?}");
    }
}

#[test]
fn a_key_does_not_follow_a_redirect_to_another_host() {
    let bench = Bench::new([(0, reply(303, &[("location", "https://files.example/a")], "")), (0, reply(200, &[], ""))]);
    bench.run(bench.perform(bench.call(1, &json!({"response": {"redirect_hosts": ["files.example"]}}))));
    assert_eq!(
        *bench.script.seen.borrow(),
        [format!("POST https://provider.example/ {KEY}"), "GET https://files.example/a -".to_owned()]
    );
}

#[test]
fn calls_that_race_fetch_one_token_and_one_more_when_it_is_refused() {
    let refusals = (0..5).map(|_| (5, reply(401, &[], "")));
    let bench = Bench::new(refusals.chain((0..6).map(|_| (5, reply(200, &[], "token-number-0 and token-number-1")))));
    let reports = bench.run(join_all((0..5).map(|run| bench.perform(bench.call(run, &with_token())))));
    assert!(
        reports
            .iter()
            .all(|report| matches!(report, Report::Replied(_, Body::Text(text)) if !text.contains("token-number")))
    );

    // The keeper has stored it, for an isolate that has no copy.
    bench.testbed.objects().iter().for_each(|keeper| keeper.crash(0));
    let bench = Bench { env: bench.testbed.new_isolate(), ..bench };
    bench.run(bench.perform(bench.call(5, &with_token())));
    assert_eq!(bench.script.tokens.borrow().len(), 2);
    assert!(bench.script.seen.borrow().iter().skip(5).all(|seen| seen.ends_with("token-number-1")));
}

#[test]
fn nothing_is_sent_without_its_time_its_key_its_input_or_its_files() {
    let bench = Bench::new([]);
    let call = || bench.call(1, &json!({}));
    let cases = [
        (ProviderCall { deadline: Millis(0), ..call() }, "NotSent(Late)"),
        (ProviderCall { credential: Credential::Own(None), ..call() }, "NotSent(NoCredential)"),
        (ProviderCall { input: CallInput::Blob("gone".to_owned()), ..call() }, "NotSent(Storage)"),
        (ProviderCall { files: None, ..call() }, "NotSent(FileGone)"),
    ];
    for (call, expected) in cases {
        assert_eq!(in_brief(&bench.run(bench.perform(call))), expected);
    }
}
