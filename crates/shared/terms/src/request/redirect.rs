//! Which redirects are followed. No credential leaves the origin, and no body goes twice unless the tool allows it.

use toolbooth_wire::limits::REDIRECTS_MAX;
use url::{Host, Url};

use super::HttpRequest;
use crate::{
    connector::{Connector, Method},
    reply::Redactor,
};

/// The way of one request, from the tool's own address on.
pub struct Redirects<'a> {
    connector: &'a Connector,
    secrets: &'a [&'a str],
    first: Url,
    left: usize,
    has_left_origin: bool,
    created: Option<Url>,
    has_had_effect: bool,
}

impl<'a> Redirects<'a> {
    pub fn new(connector: &'a Connector, secrets: &'a [&'a str], first: &HttpRequest) -> Self {
        let first = first.url.clone();
        Self {
            connector,
            secrets,
            first,
            left: REDIRECTS_MAX,
            has_left_origin: false,
            created: None,
            has_had_effect: false,
        }
    }

    /// Whether a request's body may be needed again.
    pub fn may_resend(&self) -> bool {
        self.connector.response.resend_on_redirect || self.connector.request.idempotency_header.is_some()
    }

    /// Whether the provider has already taken the request, so that what comes next says nothing of input or key.
    pub fn is_secondhand(&self) -> bool {
        self.has_left_origin || self.has_had_effect
    }

    pub fn has_left_origin(&self) -> bool {
        self.has_left_origin
    }

    pub fn has_followed_any(&self) -> bool {
        self.left < REDIRECTS_MAX
    }

    /// Where a write was redirected to within the origin, which often names what it made.
    pub fn created(&self) -> Option<&Url> {
        self.created.as_ref()
    }

    /// The request that a reply leads to, if it is a redirect that may be followed.
    pub fn next(&mut self, request: HttpRequest, status: u16, location: &str) -> Option<HttpRequest> {
        self.left = self.left.checked_sub(1)?;
        let url =
            request.url.join(location).ok().filter(|url| url.username().is_empty() && url.password().is_none())?;
        let stays = !self.has_left_origin && url.origin() == self.first.origin() && url.scheme() == self.first.scheme();
        if !stays && !self.may_leave_for(&url) {
            return None;
        }
        let mut next = HttpRequest { url, ..request };
        match (next.method, status) {
            (Method::Get | Method::Head, 301 | 302 | 303 | 307 | 308) => {}
            (_, 307 | 308) if stays && self.may_resend() => {}
            (_, 303) | (Method::Post, 302) => {
                self.has_had_effect = true;
                self.created = stays.then(|| next.url.clone());
                next = as_get(next);
            }
            _ => return None,
        }
        if stays {
            self.restore_keys(&mut next.url);
        } else {
            self.has_left_origin = true;
            next.headers.retain(|(name, _)| name == "user-agent");
        }
        Some(next)
    }

    fn may_leave_for(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        let is_listed = self.connector.response.redirect_hosts.iter().any(|listed| {
            let listed = listed.to_ascii_lowercase();
            listed.strip_prefix('*').map_or(host == listed, |ending| host.ends_with(ending))
        });
        let is_public =
            matches!(url.host(), Some(Host::Domain(_))) && host.contains('.') && !host.ends_with(".localhost");
        // A provider on plain HTTP is in a development build, or on a private network.
        let is_reachable = match self.first.scheme() {
            "https" => url.scheme() == "https" && is_public,
            _ => ["http", "https"].contains(&url.scheme()),
        };
        // A server that keeps the query in its redirect would hand on a key that is sent there.
        let is_basic_auth = self.connector.all_auth().any(|auth| auth.base64);
        let has_secret = Redactor::new(self.secrets, is_basic_auth).text(url.as_str()) != url.as_str();
        is_listed && is_reachable && !has_secret
    }

    /// A key that goes in the query is seldom in the new address.
    fn restore_keys(&self, url: &mut Url) {
        for name in self.connector.all_auth().filter_map(|auth| auth.query.as_deref()) {
            let is_missing = url.query_pairs().all(|(known, _)| known != name);
            if is_missing && let Some((_, key)) = self.first.query_pairs().find(|(known, _)| known == name) {
                url.query_pairs_mut().append_pair(name, &key);
            }
        }
    }
}

fn as_get(mut request: HttpRequest) -> HttpRequest {
    request.headers.retain(|(name, _)| name != "content-type");
    HttpRequest::new(Method::Get, request.url, request.headers, None)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_chain_takes_a_key_elsewhere_or_sends_a_body_twice() {
        let connector: Connector = serde_json::from_value(json!({
            "base_url": "https://api.invalid", "auth": {"secret": "K", "query": "key"}, "max_duration_ms": 1, "effects": "read",
            "request": {"method": "GET", "path": "/"}, "response": {"redirect_hosts": ["*"]},
        }))
        .unwrap();
        let locations = [
            "/next",
            "?key=the-secret",
            "https://api.invalid/back",
            "//cdn.invalid/file",
            "https://cdn.invalid/?k=the%2Dsecret",
            "https://api.invalid:8443/",
            "http://api.invalid/",
            "https://127.0.0.1/",
            "blob:https://api.invalid/x",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        let mut followed_elsewhere = 0;
        for _ in 0..2_000 {
            let method = random.choice([Method::Get, Method::Post, Method::Delete]).unwrap();
            let headers = vec![("x-key".to_owned(), "the-secret".to_owned())];
            let body = (method != Method::Get).then(Vec::new);
            let mut request =
                HttpRequest::new(method, "https://api.invalid/?key=the-secret".parse().unwrap(), headers, body);
            let mut redirects = Redirects::new(&connector, &["the-secret"], &request);
            let mut followed = 0;
            while let Some(next) = redirects.next(request, random.u16(300..310), random.choice(locations).unwrap()) {
                assert!(next.method == Method::Get && next.body.is_none() && next.url.scheme() == "https");
                if next.url.origin().ascii_serialization() != "https://api.invalid" {
                    assert!(
                        next.headers.is_empty() && !next.url.as_str().contains("secret") && next.url.domain().is_some()
                    );
                    followed_elsewhere += 1;
                }
                followed += 1;
                request = next;
            }
            assert!(followed <= REDIRECTS_MAX);
        }
        assert!(followed_elsewhere > 100);
    }
}
