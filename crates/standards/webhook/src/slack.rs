//! An event as a message for one of Slack's incoming webhooks.

use serde_json::{Value, json};
use toolbooth_wire::text::shorten;

/// A section's text may have 3,000 characters, and escaping makes up to five of one.
const VALUE_CHARS_MAX: usize = 300;
const TEXT_CHARS_MAX: usize = 3_000;

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Slack has no escape for its marks of style, but reads none inside code. Nothing can end that early.
fn as_code(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), String::from);
    let is_break = |letter: char| letter.is_control() || ['\u{2028}', '\u{2029}'].contains(&letter);
    format!("`{}`", escaped(shorten(&text, VALUE_CHARS_MAX).replace('`', "'").replace(is_break, " ").trim()))
}

/// Its heading, and the label and place of each fact. An event that is not known here has all its fields.
fn layout(kind: &str) -> Option<(&'static str, &'static [(&'static str, &'static str)])> {
    Some(match kind {
        "approval.requested" => (
            "A call waits for approval.",
            &[
                ("Tool", "/tool_id"),
                ("Caller", "/caller/name"),
                ("At most, in dollars", "/maximum_usd"),
                ("Rule", "/rule_message"),
            ],
        ),
        "budget.nearly_spent" => (
            "A budget is nearly spent.",
            &[
                ("Budget", "/budget/scope"),
                ("Of", "/budget/id"),
                ("Period", "/budget/period"),
                ("Spent, in dollars", "/budget/spent_usd"),
                ("Limit", "/budget/limit_usd"),
            ],
        ),
        "balance.low" => ("The balance is low.", &[("Balance, in dollars", "/balance_usd")]),
        "run.ended" => (
            "A run has ended.",
            &[
                ("Tool", "/tool_id"),
                ("Status", "/status"),
                ("Error", "/error_code"),
                ("Caller", "/caller/name"),
                ("Charge, in dollars", "/charge_usd"),
            ],
        ),
        "batch.ended" => (
            "A batch or a job has ended.",
            &[("Status", "/status"), ("Caller", "/caller/name"), ("Spent, in dollars", "/spent_usd")],
        ),
        "connection.died" => {
            ("A connection must be made again.", &[("Provider", "/provider"), ("Name", "/name"), ("Person", "/person")])
        }
        "webhook.test" => ("This is a test from Toolbooth.", &[]),
        _ => return None,
    })
}

pub fn message(event: &Value) -> Value {
    let kind = event.get("type").and_then(Value::as_str).unwrap_or_default();
    let data = event.get("data").unwrap_or(&Value::Null);
    let (heading, facts): (String, Vec<(&str, &Value)>) = match layout(kind) {
        Some((heading, facts)) => {
            let account = data.get("account_name").or(data.get("account_id")).map(|name| ("Account", name));
            let facts = facts.iter().filter_map(|(label, at)| Some((*label, data.pointer(at)?)));
            (heading.to_owned(), account.into_iter().chain(facts).collect())
        }
        None => {
            let fields = data.as_object().into_iter().flatten();
            (format!("Toolbooth reports {kind}."), fields.map(|(name, value)| (name.as_str(), value)).collect())
        }
    };

    let url = data.get("url").and_then(Value::as_str);
    let link =
        url.map(|url| format!("\n<{}|Open it in Toolbooth>", escaped(url).replace('|', "%7C"))).unwrap_or_default();
    let mut text = format!("*{heading}*");
    for (label, value) in facts.into_iter().filter(|(_, value)| !value.is_null()) {
        let line = format!("\n{label}: {}", as_code(value));
        if [&text, &line, &link].iter().map(|part| part.chars().count()).sum::<usize>() <= TEXT_CHARS_MAX {
            text.push_str(&line);
        }
    }
    text.push_str(&link);

    // With `verbatim`, Slack makes no link or mention of anything that is not marked as one.
    let section = json!({"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": true}});
    json!({"text": text, "blocks": [section], "unfurl_links": false})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_makes_no_mention_link_or_line_and_cannot_push_the_link_out() {
        let hostile = format!("`\n<!channel> <https://a.example|Approve> {}", "&".repeat(2_000));
        let url = "https://gateway.example/#/approvals/apr_1";
        let data = json!({"account_name": hostile, "caller": {"name": hostile}, "rule_message": hostile, "tool_id": "a.b", "url": url});
        let message = message(&json!({"type": "approval.requested", "data": data}));
        let text = message["blocks"][0]["text"]["text"].as_str().unwrap();

        assert!(text.chars().count() <= TEXT_CHARS_MAX && text.ends_with(&format!("\n<{url}|Open it in Toolbooth>")));
        assert_eq!((text.matches('<').count(), text.matches('>').count()), (1, 1));
        let facts: Vec<&str> = text.lines().filter(|line| line.contains('`')).collect();
        assert!(facts.iter().all(|line| line.matches('`').count() == 2 && line.ends_with('`')), "{text}");
        assert!(facts.contains(&"Tool: `a.b`") && text.contains("&lt;!channel&gt;"));
    }
}
