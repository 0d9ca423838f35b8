//! Who is let in.

use serde_json::{Value, json};
use toolbooth_auth::SIGN_IN_MS;
use toolbooth_testbed::TestRequest;
use toolbooth_wire::{
    account::Scope,
    routes::{Guard, Operation, ROUTES, Route},
};

use super::{ADMIN, Bench, ORIGIN, request, tool_call};

fn call_of(bench: &Bench, route: &Route, token: &str) -> TestRequest {
    let path = route.path.replace("/admin/v1/accounts/{account_id}", &bench.account).replace("{month}", "2027-01");
    request(token, route.method, &path.replace(['{', '}'], ""), &json!({}))
}

#[test]
fn every_route_lets_through_exactly_those_whom_its_guard_does_and_is_answered() {
    let bench = Bench::new(&[]);
    let scopes = [(Scope::Invoke, "invoke"), (Scope::Read, "read"), (Scope::Manage, "manage")];
    let keys = scopes.map(|(scope, name)| (scope, bench.new_key(&[name]).0));
    // With only `read`, a key passes this route's guard and is refused by the rule behind it.
    for route in ROUTES.iter().filter(|route| route.operation != Operation::SetSessionBudget) {
        let passes = |token: &str| {
            let status = bench.send(call_of(&bench, route, token)).status;
            assert!(status < 500, "{route:?} gave {status}: {:?}", bench.world.log);
            ![401, 403].contains(&status)
        };
        assert_eq!(passes(""), route.guard == Guard::Open, "{route:?}");
        assert_eq!(passes(ADMIN), matches!(route.guard, Guard::Open | Guard::Admin), "{route:?}");
        for (scope, key) in &keys {
            let expected = matches!(route.guard, Guard::Open | Guard::AnyKey) || route.guard == Guard::Scope(*scope);
            assert_eq!(passes(key), expected, "{route:?} with {scope:?}");
        }
    }
}

#[test]
fn a_forged_key_reaches_no_object_and_counts_against_its_network() {
    let bench = Bench::new(&[]);
    let forged = bench.owner.replacen("tb1_", "tb1_0", 1);
    bench.pass(10_000);
    bench.world.messages.take();
    for (address, network) in [("192.0.2.7", "192.0.2.7"), ("2001:db8:0:1::9", "20010db800000001")] {
        bench.world.counted.take();
        let answer = bench.send(request(&forged, "GET", "/v1/wallet", &Value::Null).with("cf-connecting-ip", address));
        assert_eq!((answer.status, bench.world.counted.take()), (401, vec![format!("RATE_PER_ADDRESS {network}")]));
    }
    assert_eq!(bench.world.messages.take(), [""; 0]);
}

#[test]
fn a_limited_guess_learns_nothing_and_a_limiter_that_fails_lets_only_keys_through() {
    let bench = Bench::new(&[]);
    let statuses = || {
        [
            (ADMIN, "/admin/v1/accounts"),
            ("guess", "/admin/v1/accounts"),
            (&bench.owner, "/v1/wallet"),
            ("", "/v1/catalog"),
        ]
        .map(|(token, path)| bench.get(token, path).status)
    };
    assert_eq!(statuses(), [200, 401, 200, 200]);
    bench.world.is_over_rate.set(true);
    assert_eq!(statuses(), [429; 4]);
    bench.world.is_limiter_down.set(true);
    assert_eq!(statuses()[..3], [503, 503, 200]);
}

#[test]
fn a_key_that_has_ended_is_out_at_once_in_this_isolate_and_within_30_s_in_another() {
    let bench = Bench::new(&[("TOOLBOOTH_PRIVATE", "true")]);
    let (key, key_id) = bench.new_key(&["invoke"]);
    let other = bench.testbed.new_isolate();
    let statuses = || {
        [&bench.edge, &other].map(|isolate| {
            bench.run(bench.serve(isolate, tool_call(&key, "find_tools", &json!({"query": "count"})))).status
        })
    };
    assert_eq!((statuses(), bench.get("", "/v1/catalog").status), ([200, 200], 401));
    bench.ask(&bench.owner, "DELETE", &format!("/v1/keys/{key_id}"), Value::Null);
    assert_eq!(statuses(), [401, 200]);
    bench.pass(30_000);
    assert_eq!(statuses(), [401, 401]);
}

#[test]
fn a_sign_in_works_only_from_the_console_and_until_it_is_signed_out_or_old() {
    let bench = Bench::new(&[]);
    for (credential, path) in [(ADMIN, "/admin/v1/accounts"), (&bench.owner, "/v1/wallet")] {
        let sign_in = || {
            bench
                .send(request("", "POST", "/session", &json!({"credential": credential})).with("origin", ORIGIN))
                .cookie
        };
        let status = |cookie: &str, method: &str, path: &str, origin: &str| {
            bench.send(request("", method, path, &Value::Null).with("cookie", cookie).with("origin", origin)).status
        };
        let [first, second] = [sign_in(), sign_in()];
        assert_eq!([ORIGIN, "https://other.example"].map(|origin| status(&first, "GET", path, origin)), [200, 403]);
        assert_eq!(bench.get(first.split_once('=').unwrap().1, path).status, 401);

        status(&first, "DELETE", "/session", ORIGIN);
        assert_eq!([&first, &second].map(|cookie| status(cookie, "GET", path, ORIGIN)), [401, 200]);
        bench.pass(SIGN_IN_MS);
        assert_eq!(status(&second, "GET", path, ORIGIN), 401);
    }
}
