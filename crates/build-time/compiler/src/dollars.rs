//! Checks the `$names` under a request's `set`.

use serde_json::Value;
use toolbooth_terms::connector::{Auth, Connector, HOLD_PLACEHOLDER, KEY_PLACEHOLDER, RequestSpec};
use toolbooth_wire::json::pointer_to;

use crate::report::Findings;

/// A text under `set`.
struct Text<'a> {
    at: String,
    text: &'a str,
    is_in_list: bool,
}

fn gather<'a>(value: &'a Value, at: String, is_in_list: bool, texts: &mut Vec<Text<'a>>) {
    match value {
        Value::String(text) => texts.push(Text { at, text, is_in_list }),
        Value::Array(items) => items.iter().for_each(|item| gather(item, at.clone(), true, texts)),
        Value::Object(members) => {
            members.iter().for_each(|(name, member)| gather(member, pointer_to(&at, name), is_in_list, texts));
        }
        _ => {}
    }
}

fn texts_of(connector: &Connector) -> Vec<Text<'_>> {
    let mut requests: Vec<(&str, &RequestSpec)> = vec![("/request", &connector.request)];
    if let Some(task) = &connector.task {
        requests.push(("/async/poll", &task.poll));
        requests.extend(task.result.iter().map(|spec| ("/async/result", spec)));
        requests.extend(task.cancel.iter().map(|spec| ("/async/cancel", spec)));
    }
    let mut texts = Vec::new();
    for (at, RequestSpec { set, .. }) in requests {
        for (part, values) in [("query", &set.query), ("body", &set.body), ("headers", &set.headers)] {
            for (name, value) in values {
                gather(value, pointer_to(&format!("{at}/set/{part}"), name), false, &mut texts);
            }
        }
    }
    texts
}

/// The first `$name` that looks meant to be replaced. A longer text may be GraphQL, whose variables are not.
fn likely_name(text: &str) -> Option<&str> {
    text.split('$').skip(1).find_map(|rest| {
        let mut words =
            rest.trim_start_matches('{').split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let name = words.next().filter(|name| name.starts_with(|first: char| first.is_ascii_alphabetic()))?;
        let is_alone = text.trim_matches(['$', '{', '}']) == name;
        let is_ours = [KEY_PLACEHOLDER, HOLD_PLACEHOLDER].contains(&format!("${name}").as_str());
        (is_alone || is_ours || name == name.to_uppercase()).then_some(name)
    })
}

pub fn check(connector: &Connector, findings: &mut Findings) {
    let texts = texts_of(connector);
    let secrets = connector.all_auth().flat_map(Auth::names).map(|name| format!("${name}"));
    let known: Vec<String> = secrets.chain([HOLD_PLACEHOLDER, KEY_PLACEHOLDER].map(String::from)).collect();
    for Text { at, text, is_in_list } in &texts {
        let Some(name) = likely_name(text) else { continue };
        let written = format!("${name}");
        if written == KEY_PLACEHOLDER && connector.auth.is_none() && at.starts_with("/request") {
            findings.error(at, "`$provider_key` needs the provider to have `auth`.");
        } else if !known.contains(&written) {
            let example =
                format!("auth: [{{ secret: FIRST_KEY, header: X-Api-Key }}, {{ secret: {name}, header: X-App-Key }}]");
            findings.warn(
                at,
                format!(
                    "`{written}` names no secret of this tool, so it is sent as that text. \
                     To send a second secret, make `auth` in provider.yaml a list: `{example}`."
                ),
            );
        } else if *text != written || *is_in_list {
            findings.warn(
                at,
                format!("`{written}` is replaced only as a whole value outside a list, so here it is sent as text."),
            );
        }
    }
    for (index, auth) in connector.all_auth().enumerate() {
        let is_named = |Text { text, .. }: &Text<'_>| {
            text.strip_prefix('$') == Some(&auth.secret) || (index == 0 && *text == KEY_PLACEHOLDER)
        };
        if auth.header.is_none() && auth.query.is_none() && !texts.iter().any(is_named) {
            let name = &auth.secret;
            findings.error(
                "/request",
                format!("The secret {name} goes nowhere. Give it `header` or `query`, or put `${name}` under `set`."),
            );
        }
    }
}
