//! A provider's secrets and variables: checks them, and picks those that one tool takes.

use std::collections::BTreeMap;

use toolbooth_catalog::credentials::{ConnectionSettings, ProviderSettings};
use toolbooth_terms::{
    connector::{Auth, ClientAuth, Connector, OAuth2, Variable},
    network::MayBePrivate,
    request::{is_header_text, placeholders},
};
use toolbooth_wire::{connection::is_scope, json::pointer_to};

use crate::{
    address,
    checks::header_name,
    report::{Findings, suggestion},
    source::{AuthList, Overrides, ProviderSource, ToolSource},
};

impl ProviderSource {
    pub fn all_auth(&self) -> impl Iterator<Item = &Auth> {
        self.auth.entries().iter().chain(self.other_auth.entries())
    }

    /// `connection` is that of one of its tools.
    pub fn settings(&self, connection: Option<ConnectionSettings>) -> ProviderSettings {
        let required_secrets = self.auth.names();
        let mut other_secrets = self.other_auth.names();
        other_secrets.retain(|name| !required_secrets.contains(name));
        ProviderSettings {
            required_secrets,
            other_secrets,
            variables: self.variables.clone(),
            connection: connection.map(Box::new),
        }
    }
}

pub fn check(provider: &ProviderSource, findings: &mut Findings) {
    for (key, list) in [("auth", &provider.auth), ("other_auth", &provider.other_auth)] {
        for (index, auth) in list.entries().iter().enumerate() {
            let at = if let AuthList::One(_) = list { format!("/{key}") } else { format!("/{key}/{index}") };
            check_entry(auth, &at, provider, findings);
        }
    }
    if provider.all_auth().filter_map(Auth::connection).count() > 1 {
        findings.error("/other_auth", "A provider can have only one secret with `authorization_url`.");
    }
    for (name, variable) in &provider.variables {
        let at = pointer_to("/variables", name);
        check_name(&variable.setting, &format!("{at}/setting"), findings);
        if provider.all_auth().flat_map(Auth::names).any(|secret| *secret == variable.setting) {
            findings.error(&at, "A variable is not hidden in replies, so it cannot have a secret's name.");
        }
        if !variable.values.iter().chain(&variable.default).all(|value| Variable::can_be_listed(value)) {
            findings.error(&at, "A variable's values have only letters, digits, `-` and `_`, with dots between.");
        }
    }
}

fn check_name(name: &str, at: &str, findings: &mut Findings) {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let key = at.rsplit('/').next().unwrap_or(at);
    if !name.bytes().all(is_allowed) || !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        findings
            .error(at, format!("`{key}` is the name of a Worker secret, such as EXAMPLE_API_KEY, not the key itself."));
    }
    if name.to_uppercase().starts_with("TOOLBOOTH_") {
        findings.error(at, "Secrets named TOOLBOOTH_… are the gateway's own, and are never sent to a provider.");
    }
}

fn check_entry(auth: &Auth, at: &str, provider: &ProviderSource, findings: &mut Findings) {
    check_name(&auth.secret, &format!("{at}/secret"), findings);
    if auth.header.is_some() && auth.query.is_some() {
        findings.error(at, "`auth` needs exactly one of `header` and `query`.");
    }
    if !is_header_text(&auth.prefix) {
        findings.error(&format!("{at}/prefix"), "`prefix` must be printable ASCII.");
    }
    if let Some(name) = &auth.header {
        header_name(name, &format!("{at}/header"), findings);
    }
    let Some(oauth) = &auth.oauth2 else { return };
    check_name(&oauth.client_id, &format!("{at}/oauth2/client_id"), findings);
    for (key, url) in oauth_urls(oauth) {
        if let Err(cause) = address::token_url(url, false).and_then(|()| address::declared(url, &provider.variables)) {
            findings.error(&format!("{at}/oauth2/{key}"), cause);
        }
    }
    check_flow(oauth, &format!("{at}/oauth2"), findings);
}

/// Each with its key.
pub fn oauth_urls(oauth: &OAuth2) -> impl Iterator<Item = (&'static str, &String)> {
    let urls = [
        ("token_url", Some(&oauth.token_url)),
        ("authorization_url", oauth.authorization_url.as_ref()),
        ("registration_url", oauth.registration_url.as_ref()),
        ("revocation_url", oauth.revocation_url.as_ref()),
    ];
    urls.into_iter().filter_map(|(key, url)| Some((key, url?)))
}

fn check_flow(oauth: &OAuth2, at: &str, findings: &mut Findings) {
    const OWN_FIELDS: [&str; 7] =
        ["response_type", "client_id", "redirect_uri", "state", "code_challenge", "code_challenge_method", "scope"];

    let OAuth2 { token_url, client_id, scopes, client_auth, parameters, .. } = oauth.clone();
    let for_machines = OAuth2 { token_url, client_id, scopes, client_auth, parameters, ..OAuth2::default() };
    if oauth.authorization_url.is_none() && (*oauth != for_machines || client_auth == Some(ClientAuth::None)) {
        findings
            .error(at, "Some of these keys are for a provider that people connect, which needs `authorization_url`.");
    }
    for name in oauth.authorization_parameters.keys().filter(|name| OWN_FIELDS.contains(&name.as_str())) {
        findings.error(&format!("{at}/authorization_parameters"), format!("The gateway sets `{name}` itself."));
    }
    if oauth.identity.as_ref().is_some_and(|identity| !identity.path.starts_with('/')) {
        findings.error(&format!("{at}/identity/path"), "The path starts with `/`.");
    }
}

/// How people connect the provider of a tool that runs on a connection.
pub fn connection_settings(
    connector: &Connector,
    provider: &ProviderSource,
    overrides: &Overrides,
    may_be_private: MayBePrivate,
) -> Option<ConnectionSettings> {
    let mut auth = connector.auth.clone().filter(|auth| auth.connection().is_some())?;
    let usual = provider.all_auth().find_map(Auth::connection)?.scopes.clone();
    let mut other_scopes = std::mem::replace(&mut auth.oauth2.as_mut()?.scopes, usual.clone());
    other_scopes.retain(|scope| !usual.contains(scope));
    let base_url = overrides.base_url.clone().or_else(|| provider.base_url.clone())?;
    let error_rules = provider.defaults.response.errors.clone();
    Some(ConnectionSettings { auth, other_scopes, base_url, error_rules, may_be_private })
}

/// The entries that the tool sends, as its terms have them.
pub fn of_tool(
    tool: &ToolSource,
    provider: &ProviderSource,
    overrides: &Overrides,
    findings: &mut Findings,
) -> Vec<Auth> {
    let mut entries = match &tool.secrets {
        _ if tool.keyless => Vec::new(),
        Some(names) => named(names, provider, findings),
        None => provider.auth.entries().to_vec(),
    };
    for auth in &mut entries {
        let Some(oauth) = &mut auth.oauth2 else { continue };
        overrides.apply_to(oauth);
        if let Some(scopes) = &tool.scopes {
            oauth.scopes.clone_from(scopes);
        }
        if auth.header.is_none() && auth.query.is_none() {
            auth.header = Some("Authorization".to_owned());
            if auth.prefix.is_empty() {
                auth.prefix = "Bearer ".to_owned();
            }
        }
    }
    if entries.len() > 1 && entries.iter().any(|auth| auth.connection().is_some()) {
        findings.error(
            "/secrets",
            "A tool that runs on a person's connection sends no other secret. Name one in `secrets`.",
        );
    }
    if entries.iter().filter_map(Auth::connection).flat_map(|oauth| &oauth.scopes).any(|scope| !is_scope(scope)) {
        findings.error("/scopes", "Write each scope as an item of its own, with no space in it.");
    }
    match entries.iter().filter(|auth| auth.oauth2.is_some()).count() {
        0 if tool.scopes.is_some() => findings.error("/scopes", "`scopes` needs a secret with `oauth2`."),
        0 | 1 => {}
        _ => findings.error("/secrets", "A tool can send only one secret with `oauth2`."),
    }
    entries
}

fn named(names: &[String], provider: &ProviderSource, findings: &mut Findings) -> Vec<Auth> {
    for name in names.iter().filter(|name| provider.all_auth().all(|auth| auth.secret != **name)) {
        let near = suggestion(name, provider.all_auth().map(|auth| auth.secret.as_str()));
        findings.error("/secrets", format!("provider.yaml has no secret `{name}` under `auth` or `other_auth`.{near}"));
    }
    provider.all_auth().filter(|auth| names.contains(&auth.secret)).cloned().collect()
}

/// Only those that the tool's own addresses have, so that no other can keep it from running.
pub fn variables(base_url: &str, entries: &[Auth], provider: &ProviderSource) -> BTreeMap<String, Variable> {
    let token_urls =
        entries.iter().filter_map(|auth| auth.oauth2.as_ref()).flat_map(oauth_urls).map(|(_, url)| url.as_str());
    let names = token_urls.chain([base_url]).flat_map(placeholders);
    names.filter_map(|name| Some((name.to_owned(), provider.variables.get(name)?.clone()))).collect()
}
