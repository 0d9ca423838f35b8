//! Checks on the addresses that requests go to.

use std::collections::BTreeMap;

use toolbooth_terms::{connector::Variable, keyring::Keyring, request::placeholders};
use url::{Host, Url};

/// Before a country's ending, these are open to anyone, as in `co.uk`.
const REGISTRY_LABELS: [&str; 10] = ["ac", "co", "com", "edu", "go", "gov", "ne", "net", "or", "org"];

/// Whether a variable has a value is left to [`declared`].
pub fn base_url(template: &str, production: bool) -> Result<(), String> {
    let text = Keyring::default().address(template);
    let url = Url::parse(&text).map_err(|error| format!("`{template}` is not a URL: {error}."))?;
    let is_plain =
        url.query().is_none() && url.fragment().is_none() && url.username().is_empty() && url.password().is_none();
    if !["http", "https"].contains(&url.scheme()) || !is_plain || text.contains(['{', ' ', '\\']) {
        return Err("A base URL starts with https:// and has no query, fragment, user name or stray brace.".to_owned());
    }
    if !stays_in_one_domain(template) {
        return Err(format!(
            "In `{template}`, a variable could change the domain. It can be in the path, or before the provider's \
             own domain, as in https://{{tenant}}.example.com."
        ));
    }
    if production && (is_loopback(&url) || url.scheme() == "http") {
        return Err(format!(
            "`{template}` is plain HTTP or loopback, which only development builds accept, or a server whose \
             --allow-private names the host."
        ));
    }
    Ok(())
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        None => true,
    }
}

/// Whether its spelling alone suggests a private network.
pub fn is_local(template: &str) -> bool {
    let url = Url::parse(&Keyring::default().address(template));
    url.is_ok_and(|url| is_loopback(&url)) || is_unreachable_from_cloudflare(template)
}

/// Unlike a base URL, it can have a query.
pub fn token_url(template: &str, production: bool) -> Result<(), String> {
    base_url(template.split('?').next().unwrap_or(template), production)
}

pub fn declared(template: &str, variables: &BTreeMap<String, Variable>) -> Result<(), String> {
    match placeholders(template).find(|name| !variables.contains_key(*name)) {
        None => Ok(()),
        Some(name) => Err(format!(
            "The placeholder `{{{name}}}` needs an entry in provider.yaml: `variables: {{ {name}: {{ setting: NAME }} }}`."
        )),
    }
}

fn stays_in_one_domain(template: &str) -> bool {
    if !template.contains('{') {
        return true;
    }
    let Some(after_scheme) = template.strip_prefix("https://").or(template.strip_prefix("http://")) else {
        return false;
    };
    let authority = after_scheme.trim_start_matches('/').split('/').next().unwrap_or_default().to_lowercase();
    let Some((_, after_last_variable)) = authority.rsplit_once('}') else { return !authority.contains('{') };
    let host_end = after_last_variable.split(':').next().unwrap_or_default().trim_end_matches('.');
    let fixed_labels: Vec<&str> = host_end.split('.').skip(1).collect();
    match fixed_labels[..] {
        [] => false,
        [only] => only == "localhost",
        [second, top] if top.len() == 2 && REGISTRY_LABELS.contains(&second) => false,
        [.., top] => top.starts_with(|first: char| first.is_ascii_alphabetic()),
    }
}

/// Cloudflare fetches neither a bare address nor a name that only a private network knows.
pub fn is_unreachable_from_cloudflare(base_url: &str) -> bool {
    const PRIVATE_ENDINGS: [&str; 4] = [".local", ".internal", ".lan", ".home.arpa"];
    match Url::parse(&Keyring::default().address(base_url)).as_ref().map(Url::host) {
        Ok(Some(Host::Domain(name))) => {
            !name.contains('.') || PRIVATE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        }
        Ok(Some(Host::Ipv4(_) | Host::Ipv6(_))) => true,
        Ok(None) | Err(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_comes_before_a_fixed_domain_or_in_the_path() {
        let allowed = ["{a}.example.com", "api-{a}.{b}.example.co.uk:8443/{c}", "example.com/{a}", "{a}.example.de"];
        for address in allowed {
            assert_eq!(base_url(&format!("https://{address}"), true), Ok(()));
        }
        let refused = [
            "{a}",
            "{a}.com",
            "{a}.com.",
            "/{a}.com",
            "{a}example.com",
            "api.{a}.com",
            "example.{a}",
            "example.com{a}",
            "example.com:{a}",
            "{a}.co.uk",
            "{a}.0.0.1",
            "{a}@example.com",
            "{a/b}.com",
        ];
        for address in refused {
            assert!(base_url(&format!("https://{address}"), false).is_err(), "{address}");
        }
    }
}
