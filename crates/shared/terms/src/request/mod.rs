//! Builds the HTTP request for an input. Input cannot change the host, leave the path template or add a header.

mod body;
mod email;
mod multipart;
mod parts;
mod redirect;
mod style;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value};
use toolbooth_wire::limits::URL_BYTES_MAX;
use url::Url;

pub use self::{
    parts::{CallDetails, Insert},
    redirect::Redirects,
};
use crate::connector::{Auth, Connector, HOLD_PLACEHOLDER, KEY_PLACEHOLDER, Method, Place, RequestSpec, Style};
pub use crate::{
    fault::InputFault,
    text::{is_header_text, placeholders},
};

#[derive(Clone, PartialEq)]
pub struct HttpRequest {
    pub method: Method,
    pub url: Url,
    /// Names are in lower case, and each appears once.
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
    /// In order.
    pub inserts: Vec<Insert>,
}

impl HttpRequest {
    pub fn new(method: Method, url: Url, headers: Vec<(String, String)>, body: Option<Vec<u8>>) -> Self {
        Self { method, url, headers, body, inserts: Vec::new() }
    }
}

impl Auth {
    /// Adds the key to a request that no tool describes.
    pub fn add_to(&self, request: &mut HttpRequest, key: &str) {
        request.headers.extend(self.header.iter().map(|name| (name.to_ascii_lowercase(), self.written(key))));
        if let Some(name) = &self.query {
            request.url.query_pairs_mut().append_pair(name, &self.written(key));
        }
    }

    /// The key as it is sent.
    fn written(&self, key: &str) -> String {
        if self.base64 {
            format!("{}{}", self.prefix, BASE64_STANDARD.encode(key))
        } else {
            format!("{}{key}", self.prefix)
        }
    }
}

/// It takes the input apart instead of copying it, because a large one leaves no memory for a second.
pub fn build(
    connector: &Connector,
    spec: &RequestSpec,
    input: Value,
    details: &CallDetails<'_>,
) -> Result<HttpRequest, InputFault> {
    let no_members = Map::new();
    let members = input.as_object().unwrap_or(&no_members);
    check_no_stand_in(spec, members)?;
    let placed = |place: Place| members.iter().filter(move |(name, _)| spec.place_of(name) == place);
    let keys = connector.all_auth().filter_map(|auth| Some((auth, auth.written(details.keyring.key_for(auth)?))));
    let keys: Vec<(&Auth, String)> = keys.collect();
    let filled_in = |fixed: &Map<String, Value>| filled_in(fixed, connector, details);

    let mut fixed = filled_in(&spec.set.query);
    fixed.extend(keys.iter().filter_map(|(auth, key)| Some((auth.query.clone()?, key.clone().into()))));
    let mut query = style::encode_all(spec, placed(Place::Query), |name| fixed.contains_key(name))?;
    query.extend(style::encode_all(&RequestSpec::default(), fixed.iter(), |_| false)?);
    let url = url(&details.keyring.address(&connector.base_url), &path(spec, members)?, &query.join("&"))?;

    let mut headers = vec![("user-agent".to_owned(), details.user_agent.to_owned())];
    let mut set = |name: &str, value: String| {
        headers.retain(|(earlier, _)| !earlier.eq_ignore_ascii_case(name));
        headers.push((name.to_ascii_lowercase(), value));
    };
    for (name, value) in placed(Place::Header).filter(|(_, value)| !value.is_null()) {
        let text = style::joined(value, spec.style_of(name), |text| text.to_owned());
        if !is_header_text(&text) {
            return Err(InputFault::at(name, "goes in a header, so it must be printable ASCII on one line"));
        }
        set(spec.wire_name(name), text);
    }
    let mut cookies = style::encode_all(spec, placed(Place::Cookie), |_| false)?;
    if !cookies.is_empty() {
        set("cookie", cookies.join("; "));
    }
    let mut inserts = Vec::new();
    let body = body::build(spec, input, filled_in(&spec.set.body), details)?.map(|body| {
        set("content-type", body.content_type);
        inserts = body.inserts;
        body.bytes
    });
    for (name, value) in &filled_in(&spec.set.headers) {
        set(name, style::scalar(value));
    }
    if let Some(name) = &spec.idempotency_header {
        set(name, details.run_id.to_owned());
    }
    for (auth, key) in keys {
        match &auth.header {
            Some(name) if name.eq_ignore_ascii_case("cookie") => {
                cookies.insert(0, key);
                set(name, cookies.join("; "));
            }
            Some(name) => set(name, key),
            None => {}
        }
    }
    Ok(HttpRequest { method: spec.method, url, headers, body, inserts })
}

/// An input that is sent under another name must not be given under that name, past its schema, price and rules.
fn check_no_stand_in(spec: &RequestSpec, members: &Map<String, Value>) -> Result<(), InputFault> {
    for input in spec.parameters.keys() {
        let name = spec.wire_name(input);
        let is_sent_in_its_place = spec.wire_name(name) == name && spec.place_of(name) == spec.place_of(input);
        if name != input && is_sent_in_its_place && members.contains_key(name) {
            return Err(InputFault::at(name, &format!("must be given as `{input}`")));
        }
    }
    Ok(())
}

fn filled_in(fixed: &Map<String, Value>, connector: &Connector, details: &CallDetails<'_>) -> Map<String, Value> {
    let first_key = connector.auth.as_ref().and_then(|auth| details.keyring.key_for(auth));
    let filled = |value: &Value| match value {
        Value::String(text) if text == HOLD_PLACEHOLDER => details.hold.exact().to_json_number(),
        Value::String(text) if text == KEY_PLACEHOLDER => first_key.unwrap_or_default().into(),
        Value::String(text) => {
            text.strip_prefix('$').and_then(|name| details.keyring.secret(name)).unwrap_or(text).into()
        }
        Value::Object(members) => Value::Object(filled_in(members, connector, details)),
        other => other.clone(),
    };
    fixed.iter().map(|(name, value)| (name.clone(), filled(value))).collect()
}

fn path(spec: &RequestSpec, members: &Map<String, Value>) -> Result<String, InputFault> {
    let segment = |template: &str| {
        let mut segment = template.to_owned();
        for name in placeholders(template) {
            let value = members.get(name).filter(|value| !value.is_null());
            let text = value.map(|value| match spec.style_of(name) {
                Some(Style::Matrix) => style::matrix(name, spec.wire_name(name), value),
                Some(Style::Segments) => style::segments(name, value),
                other => Ok(style::joined(value, other, style::escape)),
            });
            let text = text.transpose()?.filter(|text| !text.is_empty());
            let text = text.ok_or_else(|| InputFault::at(name, "goes in the path, so it cannot be empty"))?;
            segment = segment.replace(&format!("{{{name}}}"), &text);
        }
        // URLs resolve these, even when they are percent-encoded.
        let is_dots = segment.split('/').any(|part| part == "." || part == "..");
        if is_dots && let Some(name) = placeholders(template).next() {
            return Err(InputFault::at(name, "goes in the path, so no segment of it can be `.` or `..`"));
        }
        Ok(segment)
    };
    Ok(spec.path.split('/').map(segment).collect::<Result<Vec<_>, _>>()?.join("/"))
}

fn url(base_url: &str, path: &str, query: &str) -> Result<Url, InputFault> {
    let mark = if query.is_empty() { "" } else { "?" };
    let text = format!("{}{path}{mark}{query}", base_url.trim_end_matches('/'));
    if text.len() > URL_BYTES_MAX {
        return Err(InputFault::whole(format!("makes a URL longer than the limit of {URL_BYTES_MAX} bytes")));
    }
    Url::parse(&text).map_err(|error| InputFault::whole(format!("does not make a valid URL: {error}")))
}
