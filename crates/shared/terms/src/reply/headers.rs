//! Which of a reply's headers are kept, and which of those its run shows.

use std::collections::BTreeMap;

use toolbooth_wire::limits::SHOWN_HEADERS_BYTES_MAX;

use super::{REQUEST_ID, Reply, redact::Redactor};
use crate::{Terms, connector::ResponseSpec, quantity::Quantity, x402::RECEIPT_HEADERS};

/// What a caller needs in order to go on. None says anything of the operator's key, quota or costs.
const SHOWN: [&str; 12] = [
    "location",
    "content-location",
    "operation-location",
    "link",
    "etag",
    "last-modified",
    "retry-after",
    "content-range",
    "content-disposition",
    "x-total-count",
    "deprecation",
    "sunset",
];

fn shown(response: &ResponseSpec) -> impl Iterator<Item = &str> {
    response.headers.iter().map(String::as_str).chain(SHOWN)
}

/// A value that is too long is left out, since part of one would mislead.
pub fn kept(terms: &Terms, redactor: &Redactor, header: impl Fn(&str) -> Option<String>) -> Vec<(String, String)> {
    let used = terms.price.meters.iter().map(|meter| &meter.used);
    let used = used.chain(terms.price.offer.iter().map(|offer| &offer.pixels)).flat_map(Quantity::leaves);
    let metered = used.filter_map(|leaf| match leaf {
        Quantity::Header(name) => Some(name.as_str()),
        _ => None,
    });
    let paging = terms.connector.pagination.iter().filter_map(|pagination| pagination.next_header.as_deref());
    let receipts = terms.connector.x402.iter().flat_map(|_| RECEIPT_HEADERS);
    let challenge = terms.connector.connection().map(|_| "www-authenticate");
    let names =
        ["content-type"].into_iter().chain(REQUEST_ID).chain(metered).chain(paging).chain(receipts).chain(challenge);
    let present = names.chain(shown(&terms.connector.response)).filter_map(|name| Some((name, header(name)?)));
    let short = present.filter(|(_, value)| value.len() <= SHOWN_HEADERS_BYTES_MAX);
    short.map(|(name, value)| (name.to_owned(), redactor.text(&value))).collect()
}

impl Reply {
    /// By name in lower case.
    pub fn shown_headers(&self, response: &ResponseSpec) -> BTreeMap<String, String> {
        let mut headers = BTreeMap::new();
        let mut bytes_left = SHOWN_HEADERS_BYTES_MAX;
        for name in shown(response) {
            let Some(mut value) = self.header(name).map(String::from) else { continue };
            if self.is_redirect() && name.eq_ignore_ascii_case("location") {
                value = without_signature(&value);
            }
            if let Some(left) = bytes_left.checked_sub(value.len()) {
                bytes_left = left;
                headers.insert(name.to_ascii_lowercase(), value);
            }
        }
        headers
    }
}

/// A redirect that is not followed is free, and a signed address would give away what was not paid for.
fn without_signature(location: &str) -> String {
    let absolute = location.strip_prefix("//").map_or_else(|| location.to_owned(), |rest| format!("https://{rest}"));
    match url::Url::parse(&absolute) {
        Ok(url) => url.origin().ascii_serialization(),
        Err(_) => location.split('?').next().unwrap_or_default().to_owned(),
    }
}
