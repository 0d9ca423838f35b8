//! Which of a call's requests may reach a private address.

use toolbooth_platform::{Env, Network, settings};
use toolbooth_protocol::{Credential, ProviderCall};
use toolbooth_terms::network::{ALLOW_PRIVATE_SETTING, PrivateHosts, has_host_variable};

/// `url` was made from `template`, which is one of the tool's own addresses. The hosts are read anew, because a run can
/// outlast the setting that it was accepted under.
pub fn network_for(env: &Env, call: &ProviderCall, template: &str, url: &str) -> Network {
    let is_accounts_host = matches!(call.credential, Credential::Own(_)) && has_host_variable(template);
    if !call.terms.may_be_private || is_accounts_host {
        return Network::Public;
    }
    let hosts: PrivateHosts = settings::parsed(env, ALLOW_PRIVATE_SETTING).ok().flatten().unwrap_or_default();
    if url.parse().is_ok_and(|url| hosts.allows(&url)) { Network::Private } else { Network::Public }
}
