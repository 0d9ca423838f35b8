//! Which of a document's security schemes people connect, by the authorization code flow.

use std::{cmp::Reverse, collections::BTreeMap};

use serde_json::Value;
use toolbooth_terms::connector::OAuth2;

use super::{
    schemes::{client_credentials, flow_in},
    servers,
};
use crate::connection::{Connect, OFFLINE_SCOPE};

/// The gateway adds these to the address, and a server refuses one that comes twice.
const OWN_FIELDS: [&str; 7] =
    ["response_type", "client_id", "redirect_uri", "state", "code_challenge", "code_challenge_method", "scope"];
/// Google gives no refresh token without these, and its documents do not say so.
const GOOGLE: (&str, [(&str, &str); 2]) =
    ("https://accounts.google.com/", [("access_type", "offline"), ("prompt", "consent")]);

/// A provider has only one.
pub struct Flow<'a> {
    pub name: &'a str,
    pub scheme: &'a Value,
    pub oauth: OAuth2,
}

impl<'a> Flow<'a> {
    pub fn of(name: &'a str, scheme: &'a Value, base_url: &str) -> Option<Self> {
        let flow = flow_in(scheme, "accessCode", "authorizationCode")?;
        let authorization_url = authorization_url(flow, base_url)?;
        let (google, google_fields) = GOOGLE;
        let mut authorization_parameters = BTreeMap::new();
        if authorization_url.starts_with(google) {
            let lacking =
                google_fields.into_iter().filter(|(name, _)| !authorization_url.contains(&format!("{name}=")));
            authorization_parameters.extend(lacking.map(|(name, value)| (name.to_owned(), value.to_owned())));
        }
        let oauth = OAuth2 {
            token_url: servers::oauth_url(&flow["tokenUrl"], base_url)?,
            authorization_url: Some(authorization_url),
            authorization_parameters,
            scopes: flow["scopes"].get(OFFLINE_SCOPE).map(|_| OFFLINE_SCOPE.to_owned()).into_iter().collect(),
            ..OAuth2::default()
        };
        Some(Self { name, scheme, oauth })
    }

    /// Of several, it is the one with the most `merit`, and then the first.
    pub fn choose<M: Ord>(
        flows: Vec<Self>,
        connect: Connect,
        base_url: &str,
        merit: impl Fn(&str) -> M,
    ) -> Option<Self> {
        let usable = flows.into_iter().filter(|flow| is_left_to_people(flow.scheme, connect, base_url));
        usable.min_by_key(|flow| Reverse(merit(flow.name)))
    }

    /// Whether this flow's token is good for a scheme. Google's documents have one scheme for each of its flows.
    pub fn meets(&self, scheme: &Value, connect: Connect, base_url: &str) -> bool {
        let flow = flow_in(scheme, "accessCode", "authorizationCode").or(flow_in(scheme, "implicit", "implicit"));
        let asks_there = flow.and_then(|flow| authorization_url(flow, base_url)) == self.oauth.authorization_url;
        asks_there && is_left_to_people(scheme, connect, base_url)
    }
}

fn is_left_to_people(scheme: &Value, connect: Connect, base_url: &str) -> bool {
    match connect {
        Connect::Never => false,
        Connect::IfNeeded => client_credentials(scheme, base_url).is_none(),
        Connect::Always => true,
    }
}

fn authorization_url(flow: &Value, base_url: &str) -> Option<String> {
    let url = servers::oauth_url(&flow["authorizationUrl"], base_url)?;
    let Some((start, query)) = url.split_once('?') else { return Some(url) };
    let is_kept = |pair: &&str| !pair.is_empty() && !OWN_FIELDS.contains(&pair.split('=').next().unwrap_or(pair));
    let kept: Vec<&str> = query.split('&').filter(is_kept).collect();
    Some(if kept.is_empty() { start.to_owned() } else { format!("{start}?{}", kept.join("&")) })
}
