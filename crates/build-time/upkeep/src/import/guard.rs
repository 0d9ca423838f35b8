//! Keeps an import from following a stranger's description into a private network.

use toolbooth_terms::network::PrivateHosts;
use ureq::{
    Agent, Error,
    config::Config,
    http::Uri,
    unversioned::{
        resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver},
        transport::{DefaultConnector, NextTimeout},
    },
};
use url::Url;

use crate::ranges::not_public;

#[derive(Debug)]
struct Guard {
    typed: Vec<Url>,
    allowed: PrivateHosts,
}

impl Guard {
    fn may_be_private(&self, uri: &Uri, config: &Config) -> bool {
        let is_proxy = config.proxy().is_some_and(|proxy| proxy.uri().authority() == uri.authority());
        // A server may send plain HTTP on to HTTPS, so the usual ports count as one.
        let is_typed =
            |url: &Url| self.typed.iter().any(|typed| (typed.host(), typed.port()) == (url.host(), url.port()));
        is_proxy || Url::parse(&uri.to_string()).is_ok_and(|url| is_typed(&url) || self.allowed.allows(&url))
    }
}

impl Resolver for Guard {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        let is_private = addresses
            .iter()
            .any(|address| not_public().iter().any(|range| range.contains(&address.ip().to_canonical())));
        if is_private && !self.may_be_private(uri, config) {
            let host = uri.host().unwrap_or_default();
            let message = format!("{host} has a private address, and --allow-private does not name it");
            return Err(std::io::Error::other(message).into());
        }
        Ok(addresses)
    }
}

/// It reaches a private address only at one that the maintainer has typed, or at an allowed host.
pub fn agent(typed: Vec<Url>, allowed: PrivateHosts) -> Agent {
    let config = toolbooth_embedder::http().config().clone();
    Agent::with_parts(config, DefaultConnector::default(), Guard { typed, allowed })
}
