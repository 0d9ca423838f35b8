//! Which requests go out on the private network. The bench allows `a.corp.example` and `tokens.example`.

use std::rc::Rc;

use serde_json::{Value, json};
use toolbooth_platform::{
    Network::{self, Private, Public},
    settings,
};
use toolbooth_protocol::Credential;
use toolbooth_terms::network::MayBePrivate;
use toolbooth_wire::credential::NewCredential;

use super::{Bench, reply};

/// The provider answers with each redirect in turn.
fn networks(connector: Value, may_be_private: bool, has_own_key: bool, redirects: &[&str]) -> Vec<Network> {
    let redirects = redirects.iter().map(|to| (0, reply(303, &[("location", to)], "")));
    let bench = Bench::new(redirects.chain([(0, reply(200, &[], "{}"))]));
    let mut call = bench.call(1, &connector);
    Rc::make_mut(&mut call.terms).may_be_private = MayBePrivate { base_url: may_be_private, token_url: may_be_private };
    if has_own_key {
        let own = json!({"secret": "an-own-key", "secrets": {"CLIENT": "own"}, "variables": {"tenant": "a"}});
        let own: NewCredential = serde_json::from_value(own).unwrap();
        call.credential = Credential::Own(settings::secrets(&bench.env).unwrap().seal("account", "p", &own, [0; 24]));
    }
    bench.run(bench.perform(call));
    bench.script.networks.take()
}

#[test]
fn a_host_must_be_allowed_and_of_the_operators_choosing() {
    let at = |base_url: &str| json!({"base_url": base_url, "variables": {"tenant": {"setting": "TENANT"}}});
    let cases = [
        ("https://a.corp.example", true, false, Private),
        ("https://b.corp.example", true, false, Public),
        ("https://a.corp.example", false, false, Public),
        ("https://a.corp.example/{tenant}", true, true, Private),
        ("https://{tenant}.corp.example", true, false, Private),
        ("https://{tenant}.corp.example", true, true, Public),
    ];
    for (base_url, may_be_private, has_own_key, expected) in cases {
        assert_eq!(networks(at(base_url), may_be_private, has_own_key, &[]), [expected], "{base_url} {has_own_key}");
    }
}

#[test]
fn a_token_is_judged_by_its_own_address() {
    let granted_at = |token_url: &str| {
        let auth = json!({"secret": "KEY", "oauth2": {"token_url": token_url, "client_id": "CLIENT"}});
        json!({"auth": auth, "variables": {"tenant": {"setting": "TENANT"}}})
    };
    assert_eq!(networks(granted_at("https://tokens.example/"), true, true, &[]), [Private, Public]);
    assert_eq!(networks(granted_at("https://tokens.example/"), false, false, &[]), [Public, Public]);
    assert_eq!(networks(granted_at("https://{tenant}.corp.example/tokens"), true, true, &[]), [Public, Public]);
}

#[test]
fn a_redirect_that_has_left_the_origin_never_comes_back_to_the_private_network() {
    let at = |base_url: &str| json!({"base_url": base_url, "response": {"redirect_hosts": ["*"]}});
    let way = ["/own", "https://elsewhere.example/", "https://a.corp.example/back"];
    assert_eq!(networks(at("https://a.corp.example"), true, false, &way), [Private, Private, Public, Public]);
    assert_eq!(networks(at("https://provider.example"), true, false, &way), [Public; 4]);
}
