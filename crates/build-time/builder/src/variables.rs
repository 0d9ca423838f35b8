//! Files of `NAME=value` lines. A value is a secret, so it is taken exactly as it is written: nothing in it is expanded,
//! as the usual readers would, and no message quotes it.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result, ensure};
use toolbooth_wire::limits::SECRET_KEY_CHARS_MIN;

pub const SECRET_KEY: &str = "TOOLBOOTH_SECRET_KEY";
pub const ADMIN_TOKEN: &str = "TOOLBOOTH_ADMIN_TOKEN";

pub type Variables = BTreeMap<String, String>;

/// An empty value counts as unset, as it does in the Worker.
pub fn setting(variables: &Variables, name: &str) -> Option<String> {
    variables.get(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The Worker would refuse a short one only once it runs.
pub fn check_secret_key(variables: &Variables) -> Result<()> {
    let is_short = setting(variables, SECRET_KEY).is_some_and(|key| key.len() < SECRET_KEY_CHARS_MIN);
    ensure!(!is_short, "{SECRET_KEY} must have {SECRET_KEY_CHARS_MIN} or more random characters");
    Ok(())
}

pub fn read(file: &Path) -> Result<Variables> {
    let text = fs::read_to_string(file).with_context(|| format!("reading {}, which must be UTF-8", file.display()))?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let lines = text.split(['\n', '\r']).map(str::trim).zip(1..);
    lines
        .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
        .map(|(line, number)| entry(line).with_context(|| format!("line {number} of {}", file.display())))
        .collect()
}

fn entry(line: &str) -> Result<(String, String)> {
    let (name, written) = line.split_once('=').context("it is not NAME=value")?;
    let name = name.strip_prefix("export ").unwrap_or(name).trim();
    let is_name = !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    ensure!(is_name, "it is not NAME=value");
    Ok((name.to_owned(), value(written)?.to_owned()))
}

fn value(written: &str) -> Result<&str> {
    let Some(quote) = written.trim_start().chars().next().filter(|first| ['\'', '"', '`'].contains(first)) else {
        let comment = [" #", "\t#"].iter().filter_map(|start| written.find(start)).min();
        return Ok(written[..comment.unwrap_or(written.len())].trim());
    };
    let (value, rest) = written.trim_start()[1..].split_once(quote).context("its quotes do not close on that line")?;
    ensure!(quote != '"' || !value.contains('\\'), "a backslash in double quotes is ambiguous; use single quotes");
    ensure!(rest.is_empty() || rest.trim_start().starts_with('#'), "it has more after its closing quote");
    Ok(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_taken_as_written_or_refused() {
        let cases = [
            ("KEY=ab$cd", Some("ab$cd")),
            (r"export KEY = a\\b'c'${D}#e # a comment", Some(r"a\\b'c'${D}#e")),
            (r#"KEY="$a #b" # a comment"#, Some("$a #b")),
            (r#"KEY='a\n"b'"#, Some(r#"a\n"b"#)),
            ("KEY= # none", Some("")),
            (r#"KEY="a\nb""#, None),
            ("KEY='a", None),
            ("KEY='a'b", None),
            ("KEY: a=b", None),
        ];
        for (line, expected) in cases {
            assert_eq!(entry(line).ok(), expected.map(|value| ("KEY".to_owned(), value.to_owned())), "{line}");
        }
    }
}
