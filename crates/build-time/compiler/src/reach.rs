//! Which addresses a production gateway may call, and which of them on a private network.

use toolbooth_terms::network::MayBePrivate;

use crate::{
    address, credentials,
    report::Findings,
    settings::Options,
    source::{Overrides, ProviderSource, ToolSource},
};

pub struct Addresses<'a> {
    pub tool: &'a ToolSource,
    pub provider: &'a ProviderSource,
    pub overrides: &'a Overrides,
    pub options: &'a Options,
}

impl Addresses<'_> {
    /// Anyone can put an address in a list, or deep in a document that is imported. So a provider is private only by its
    /// main address, which its maintainer sees, or by `operator.yaml`.
    pub fn may_be_private(&self) -> MayBePrivate {
        let Self { provider, overrides, options, .. } = self;
        let own = provider.base_url.as_ref().filter(|_| provider.listed_in.is_none());
        let is_private = overrides.base_url.as_ref().or(own).is_some_and(|url| options.allows_private(url));
        let has_private_override = overrides.token_url.as_ref().is_some_and(|url| options.allows_private(url));
        MayBePrivate { base_url: is_private, token_url: is_private || has_private_override }
    }

    /// Those that `operator.yaml` replaces are checked there.
    pub fn check(&self, is_included: bool, findings: &mut Findings) {
        let Self { tool, provider, overrides, options } = self;
        let is_deployed = options.production && is_included;
        let private = self.may_be_private();

        let is_called = is_deployed && overrides.base_url.is_none();
        // The provider's own file has had the lenient check.
        let inherited = provider.base_url.as_ref().filter(|url| is_called && address::base_url(url, false).is_ok());
        if let Some(url) = tool.base_url.as_ref().or(inherited) {
            let checked = address::base_url(url, is_called && options.is_strict_about(url));
            let checked = checked.and_then(|()| self.check_chosen("base_url", url, private.base_url || !is_called));
            checked.unwrap_or_else(|cause| findings.error("/base_url", cause));
        }

        let grants = provider.all_auth().filter_map(|auth| auth.oauth2.as_ref());
        for mut oauth in grants.filter(|_| is_deployed).cloned() {
            overrides.apply_to(&mut oauth);
            for (key, url) in
                credentials::oauth_urls(&oauth).filter(|own| overrides.oauth_urls().all(|other| other != *own))
            {
                let checked = address::token_url(url, options.is_strict_about(url));
                let checked = checked.and_then(|()| self.check_chosen(key, url, private.token_url));
                checked.unwrap_or_else(|cause| findings.error("", cause));
            }
        }
    }

    /// An entry of a list must not stop a build. Its calls fail.
    fn check_chosen(&self, key: &str, url: &str, is_chosen: bool) -> Result<(), String> {
        if is_chosen || self.provider.listed_in.is_some() || !self.options.allows_private(url) {
            return Ok(());
        }
        Err(format!(
            "`{url}` is on a private host, and the provider's own address is not. If you mean it, give it as `{key}` \
             in operator.yaml."
        ))
    }
}
