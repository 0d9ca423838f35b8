//! Which of a call's requests may reach a private address.

use toolbooth_platform::{Env, Network, settings};
use toolbooth_protocol::{Credential, ProviderCall};
use toolbooth_terms::{
    network::{ALLOW_PRIVATE_SETTING, PrivateHosts, has_host_variable},
    token::TokenRequest,
};

pub fn of_request(env: &Env, call: &ProviderCall, url: &str) -> Option<Network> {
    let terms = &call.terms;
    choose(env, url, terms.may_be_private.base_url && !is_accounts_host(call, &terms.connector.base_url))
}

pub fn of_token_request(env: &Env, call: &ProviderCall, request: &TokenRequest) -> Option<Network> {
    let (template, url) = request.addresses();
    choose(env, url, call.terms.may_be_private.token_url && !is_accounts_host(call, template))
}

fn is_accounts_host(call: &ProviderCall, template: &str) -> bool {
    matches!(call.credential, Credential::Own(_)) && has_host_variable(template)
}

/// `None` if the request must not go at all. The hosts are read anew, because a run can outlast the setting that it was
/// accepted under.
pub fn choose(env: &Env, url: &str, may_be_private: bool) -> Option<Network> {
    let is_allowed = || {
        let hosts: PrivateHosts = settings::parsed(env, ALLOW_PRIVATE_SETTING).ok().flatten().unwrap_or_default();
        url.parse().is_ok_and(|url| hosts.allows(&url))
    };
    if may_be_private && is_allowed() {
        return Some(Network::Private);
    }
    // A variable can lead away from the host for which plain HTTP was accepted.
    if url.starts_with("http:") && !settings::is_development(env) {
        env.log_forbidden_address(url);
        return None;
    }
    Some(Network::Public)
}
