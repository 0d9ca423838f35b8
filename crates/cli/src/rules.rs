//! Rules on the calls of the account, a key, an app or a member.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use crate::{
    answer::Answer,
    failure::{Exit, Failure, Outcome, bad_request},
    gateway::Gateway,
    show::{self, Screen},
    text_file, yaml,
};

/// With none, the account's.
#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// A key's rules, not the account's
    #[arg(long, global = true, value_name = "KEY_ID")]
    key: Option<String>,
    /// An app's
    #[arg(long, global = true, value_name = "APP_ID")]
    app: Option<String>,
    /// A member's
    #[arg(long, global = true, value_name = "MEMBER_ID")]
    member: Option<String>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Print them, as a file that `set` takes
    Show,
    /// Replace them with those in a file
    Set {
        /// JSON or YAML, or - for standard input
        file: PathBuf,
    },
    /// Lift them all
    Clear,
}

/// The flag of commands that make or change a key or a member.
#[derive(Args)]
pub struct RulesFile {
    /// Rules on its calls, as JSON or YAML, or - for standard input
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
}

impl RulesFile {
    pub fn read(&self) -> Outcome<Option<Vec<Value>>> {
        self.rules.as_deref().map(read).transpose()
    }
}

fn read(path: &Path) -> Outcome<Vec<Value>> {
    parse(&text_file::read(path)?)
}

fn json_or_yaml(text: &str) -> Outcome<Value> {
    match (text.parse::<Value>(), text.trim_start().starts_with(['{', '['])) {
        (Ok(whole), _) => Ok(whole),
        // YAML can start so too, but what is neither was most likely meant as JSON.
        (Err(error), true) => {
            yaml::parse(text).map_err(|_| bad_request(format!("The file is not valid JSON: {error}.")))
        }
        (Err(_), false) => yaml::parse(text),
    }
}

/// A list of rules, one rule, or an object with the list under `rules`. The gateway checks each.
fn parse(text: &str) -> Outcome<Vec<Value>> {
    let whole = json_or_yaml(text)?;
    let rules = match whole {
        Value::Object(mut fields) if fields.contains_key("rules") => {
            if let Some(stray) = fields.keys().find(|name| !["rules", "warnings"].contains(&name.as_str())) {
                return Err(bad_request(format!("`{stray}` is beside `rules`. Move it into one of the rules.")));
            }
            fields.remove("rules").unwrap_or_default()
        }
        Value::Object(_) => json!([whole]),
        other => other,
    };
    match rules {
        // An empty rule would forbid every call.
        Value::Array(rules) if rules.contains(&json!({})) => {
            Err(bad_request("A rule is empty. To forbid every call, write `tools: [\"*\"]`."))
        }
        Value::Array(rules) if rules.iter().all(Value::is_object) => Ok(rules),
        Value::Null => Err(bad_request("The file has no rules. To lift them all, write `[]`.")),
        _ => Err(bad_request(
            "The file must have a list of rules, each with `tools`, `input`, `otherwise` or `message`.",
        )),
    }
}

/// Whose rules they are, if not the account's.
struct Holder<'a> {
    /// Such as `key`.
    kind: &'static str,
    id: &'a str,
}

impl Options {
    /// Clap does not compare flags that stand on both sides of a subcommand.
    fn holder(&self) -> Outcome<Option<Holder<'_>>> {
        let flags = [("key", &self.key), ("app", &self.app), ("member", &self.member)];
        let mut given = flags.into_iter().filter_map(|(kind, id)| Some(Holder { kind, id: id.as_deref()? }));
        match (given.next(), given.next()) {
            (holder, None) => Ok(holder),
            _ => Err(bad_request("Give only one of --key, --app and --member.")),
        }
    }
}

fn current(holder: Option<Holder<'_>>, gateway: &Gateway) -> Outcome<Answer> {
    let Some(Holder { kind, id }) = holder else { return gateway.call("GET", &["v1", "rules"], ()) };
    let list = format!("{kind}s");
    let page = gateway.call("GET", &["v1", &list], json!({"query": (kind == "key").then_some(id)}))?.json;
    let found = page[&list].as_array().into_iter().flatten().find(|one| one[format!("{kind}_id")] == id);
    let found = found.ok_or_else(|| Failure::new(Exit::NotFound, format!("The account has no {kind} `{id}`.")))?;
    Ok(Answer::of(json!({"rules": found.get("rules").unwrap_or(&json!([]))})))
}

fn replace(holder: Option<Holder<'_>>, rules: Vec<Value>, gateway: &Gateway) -> Outcome<Answer> {
    let body = json!({"rules": rules});
    match holder {
        Some(Holder { kind, id }) => gateway.call("PUT", &["v1", &format!("{kind}s"), id, "rules"], body),
        None => gateway.call("PUT", &["v1", "rules"], body),
    }
}

pub fn run(options: &Options, gateway: &Gateway, screen: &Screen) -> Outcome {
    let holder = options.holder()?;
    let answer = match &options.command {
        None | Some(Command::Show) => current(holder, gateway)?,
        Some(Command::Set { file }) => replace(holder, read(file)?, gateway)?,
        Some(Command::Clear) => replace(holder, Vec::new(), gateway)?,
    };
    screen.show(&answer, |list| show::line(&format!("{:#}", list["rules"])))?;
    show::warnings(&answer.json["warnings"]);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::said;

    #[test]
    fn a_file_is_a_list_of_rules_in_any_of_its_forms() {
        let forms = [
            r#"[{"tools": ["a.*"]}]"#,
            r#"{"tools": ["a.*"]}"#,
            r#"{"rules": [{"tools": ["a.*"]}], "warnings": []}"#,
            "# Mail\n- tools: [a.*]\n",
            "---\nrules:\n  - tools:\n      - a.*\n",
        ];
        for text in forms {
            assert_eq!(said(parse(text)), Ok(vec![json!({"tools": ["a.*"]})]), "{text}");
        }
        assert_eq!(said(parse("[]")), Ok(Vec::new()));
    }

    #[test]
    fn a_slip_neither_lifts_the_rules_nor_forbids_everything() {
        let cases = [
            ("", "no rules"),
            ("# later\n", "no rules"),
            ("rules:\n", "no rules"),
            ("{}", "is empty"),
            ("rules:\n  - tools: [a.*]\ninput: {}\n", "`input` is beside"),
            ("- a.*\n", "a list of rules"),
            (r#"[{"tools": ["a.*"]}"#, "not valid JSON"),
            ("```yaml\n- tools: [a.*]\n```\n", "backticks"),
            ("tools: [a.*]\notherwise:\u{a0}deny\nmessage: No.\n", "no-break"),
            ("tools: [a.*]\ntools: [b.*]\n", "Line 2"),
        ];
        for (text, cause) in cases {
            assert!(said(parse(text)).unwrap_err().contains(cause), "{text}");
        }
    }
}
