//! Which network a request goes out on.
//!
//! The runtime keeps the public network from every private address, after it has resolved the name. So what is decided
//! here is only which requests may use the other one.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::text::placeholders;

/// The setting that lists the [`PrivateHosts`].
pub const ALLOW_PRIVATE_SETTING: &str = "TOOLBOOTH_ALLOW_PRIVATE";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Network {
    #[default]
    Public,
    /// It reaches the operator's own machines too.
    Private,
}

/// Which of a tool's addresses the operator has chosen for a private network. A stranger may have written the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MayBePrivate {
    pub base_url: bool,
    pub token_url: bool,
}

/// The hosts at which a provider may have a private address, and plain HTTP.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PrivateHosts(Vec<PrivateHost>);

#[derive(Clone, Debug, PartialEq)]
struct PrivateHost {
    /// As a URL has it.
    host: String,
    /// `None` allows every port.
    port: Option<u16>,
}

impl PrivateHost {
    fn read(text: &str) -> Option<Self> {
        let is_bare_ipv6 = text.parse::<std::net::Ipv6Addr>().is_ok();
        let (host, port) = match text.rsplit_once(':') {
            _ if is_bare_ipv6 => (format!("[{text}]"), None),
            Some((host, port)) if !text.ends_with(']') => (host.to_owned(), Some(port.parse().ok()?)),
            _ => (text.to_owned(), None),
        };
        let host = Host::parse(&host).ok()?.to_string();
        let is_plain = host.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.:[]".contains(letter));
        is_plain.then_some(Self { host, port })
    }

    fn has_port_of(&self, url: &Url) -> bool {
        self.port.is_none() || self.port == url.port_or_known_default()
    }
}

impl FromStr for PrivateHosts {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let read = |text: &str| {
            PrivateHost::read(text).ok_or_else(|| {
                format!("`{text}` is not HOST or HOST:PORT. Name each host, with no scheme, path, range or wildcard.")
            })
        };
        list.split(',').map(str::trim).filter(|text| !text.is_empty()).map(read).collect::<Result<_, _>>().map(Self)
    }
}

impl fmt::Display for PrivateHosts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let write =
            |PrivateHost { host, port }: &PrivateHost| port.map_or(host.clone(), |port| format!("{host}:{port}"));
        formatter.write_str(&self.0.iter().map(write).collect::<Vec<_>>().join(","))
    }
}

impl PrivateHosts {
    pub fn allows(&self, url: &Url) -> bool {
        self.0.iter().any(|allowed| url.host_str() == Some(&allowed.host) && allowed.has_port_of(url))
    }

    /// Whether the address is allowed, or would be with some values of its variables.
    pub fn may_allow(&self, template: &str) -> bool {
        let Ok(url) = Url::parse(template) else { return false };
        let pattern = url.host_str().unwrap_or_default();
        let (Some((start, _)), Some((_, end))) = (pattern.split_once('{'), pattern.rsplit_once('}')) else {
            return self.allows(&url);
        };
        let fits = |host: &str| host.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
        self.0.iter().any(|allowed| fits(&allowed.host) && allowed.has_port_of(&url))
    }
}

/// Whether a variable has a part in choosing the host.
pub fn has_host_variable(template: &str) -> bool {
    let after_scheme = template.split_once(':').map_or(template, |(_, rest)| rest.trim_start_matches('/'));
    let authority = after_scheme.split(['/', '?']).next().unwrap_or_default();
    placeholders(authority).next().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_host_and_port_are_allowed() {
        let hosts: PrivateHosts = "API.internal, 10.0.0.5:80,[::1]:8080,fd00::7,".parse().unwrap();
        assert_eq!(hosts.to_string(), "api.internal,10.0.0.5:80,[::1]:8080,[fd00::7]");
        let cases = [
            ("https://api.internal:9/x", true),
            ("http://10.0.0.5/", true),
            ("http://0xa000005/", true),
            ("http://[0::1]:8080/", true),
            ("http://[fd00::7]:1/", true),
            ("https://10.0.0.5/", false),
            ("http://10.0.0.50/", false),
            ("http://[::1]/", false),
            ("http://a.api.internal/", false),
            ("http://api.internal.example/", false),
            ("http://api.internal@other.example/", false),
        ];
        for (url, expected) in cases {
            assert_eq!(hosts.allows(&url.parse().unwrap()), expected, "{url}");
        }
    }

    #[test]
    fn what_is_not_one_host_is_refused() {
        for text in ["*", "*.internal", "10.0.0.0/8", "http://a", "a:", "a:99999", "a b", ":80", "{a}.internal"] {
            assert!(text.parse::<PrivateHosts>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_template_may_be_allowed_if_a_named_host_fits_it() {
        let hosts: PrivateHosts = "eu.corp.example:81".parse().unwrap();
        let cases = [
            ("http://{region}.corp.example:81/{a}", true, true),
            ("http://eu.corp.example:81/{a}", true, false),
            ("http://{region}.corp.example", false, true),
            ("http://us-{region}.corp.example:81", false, true),
            ("http:///{region}.other.example:81", false, true),
        ];
        for (template, may_allow, has_variable) in cases {
            assert_eq!(
                (hosts.may_allow(template), has_host_variable(template)),
                (may_allow, has_variable),
                "{template}"
            );
        }
    }
}
