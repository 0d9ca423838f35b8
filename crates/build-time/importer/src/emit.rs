//! YAML as a person would lay it out: blocks, with short values on one line. Numbers keep their text.

use serde_json::Value;

const WIDTH: usize = 120;

fn is_special(letter: char) -> bool {
    letter.is_control() || ['\u{2028}', '\u{2029}', '\u{feff}', '\u{fffe}', '\u{ffff}'].contains(&letter)
}

fn text(text: &str, in_flow: bool) -> String {
    // YAML 1.1, which many editors still read, takes all of these for something other than text.
    const KEYWORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let is_safe = |letter: char| {
        letter.is_alphanumeric() || " _-./()'$".contains(letter) || (!in_flow && ",;?`{}".contains(letter))
    };
    let starts_safely = text.starts_with(|first: char| first.is_ascii_alphabetic() || "/$".contains(first));
    if starts_safely
        && text.chars().all(is_safe)
        && !text.ends_with([' ', '-'])
        && !KEYWORDS.contains(&text.to_lowercase().as_str())
    {
        return text.to_owned();
    }
    let escaped =
        |letter: char| if is_special(letter) { format!("\\u{:04x}", u32::from(letter)) } else { letter.to_string() };
    Value::from(text).to_string().chars().map(escaped).collect()
}

/// `None` if it takes more than `width`.
fn flow(value: &Value, width: usize) -> Option<String> {
    let mut left = width.checked_sub(4);
    let mut part = |key: Option<&String>, value: &Value| {
        let part = key.map(|key| text(key, true) + ": ").unwrap_or_default() + &flow(value, left?)?;
        left = left?.checked_sub(part.len() + 2);
        Some(part)
    };
    let line = match value {
        Value::String(string) if string.len() > width => return None,
        Value::String(string) => text(string, true),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| part(None, item)).collect::<Option<Vec<_>>>()?.join(", "))
        }
        Value::Object(members) if !members.is_empty() => {
            format!(
                "{{ {} }}",
                members.iter().map(|(key, member)| part(Some(key), member)).collect::<Option<Vec<_>>>()?.join(", ")
            )
        }
        other => other.to_string(),
    };
    (line.len() <= width).then_some(line)
}

/// Writes `lead`, which is a key and its colon or a dash, and then the value.
fn entry(lead: &str, value: &Value, indent: usize, out: &mut String) {
    let pad = " ".repeat(indent);
    out.push_str(&pad);
    out.push_str(lead);
    let is_literal = |string: &str| {
        string.contains('\n')
            && string.trim() == string
            && !string.chars().any(|letter| letter != '\n' && is_special(letter))
    };
    // A maintainer adds to these, which is easier in a block.
    let is_open = ["input_schema:", "properties:", "defaults:"].contains(&lead);
    let width = WIDTH.saturating_sub(indent + lead.len() + 1);
    let one_line = if is_open { None } else { flow(value, width) };
    match (value, one_line) {
        (Value::String(string), _) if is_literal(string) => {
            out.push_str(" |-\n");
            for line in string.split('\n') {
                if !line.is_empty() {
                    out.push_str(&format!("{pad}  {line}"));
                }
                out.push('\n');
            }
        }
        (Value::String(string), _) => out.push_str(&format!(" {}\n", text(string, false))),
        (Value::Array(items), None) if !items.is_empty() => {
            out.push('\n');
            items.iter().for_each(|item| entry("-", item, indent + 2, out));
        }
        (Value::Object(members), None) if !members.is_empty() => {
            let mut block = String::new();
            members.iter().for_each(|(key, member)| entry(&(text(key, true) + ":"), member, indent + 2, &mut block));
            out.push_str(&if lead == "-" { format!(" {}", block.trim_start()) } else { format!("\n{block}") });
        }
        (_, line) => out.push_str(&format!(" {}\n", line.unwrap_or_else(|| value.to_string()))),
    }
}

pub fn key(name: &str, value: &Value) -> String {
    let mut out = String::new();
    entry(&(text(name, true) + ":"), value, 0, &mut out);
    out
}

pub fn file(source: &Value) -> String {
    crate::members(source).map(|(name, value)| key(name, value)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn any_text(random: &mut fastrand::Rng) -> String {
        let parts = [
            "a", "no", " ", "\n", ": ", " #", "-", "{", "]", ",", "\"", "'", "\\", "1e3", "é", "😀", "\t", "\r",
            "\u{85}", "<<", "*", "---", "null", "?",
        ];
        (0..random.usize(0..5))
            .map(|_| parts[random.usize(..parts.len())].repeat(if random.u8(..20) == 0 { 70 } else { 1 }))
            .collect()
    }

    fn any_value(random: &mut fastrand::Rng, depth: u32) -> Value {
        match random.u8(0..if depth == 0 { 3 } else { 5 }) {
            0 => ["null", "true", "-0.10", "9223372036854776000", "1e-7"][random.usize(..5)].parse().unwrap(),
            1 | 2 => any_text(random).into(),
            3 => (0..random.usize(0..4)).map(|_| any_value(random, depth - 1)).collect(),
            _ => Value::Object(
                (0..random.usize(0..4)).map(|_| (any_text(random), any_value(random, depth - 1))).collect(),
            ),
        }
    }

    #[test]
    fn what_is_written_reads_back_the_same() {
        for seed in 0..3_000 {
            let source = json!({"a": any_value(&mut fastrand::Rng::with_seed(seed), 4), "b": 1});
            let written = file(&source);
            let read = toolbooth_compiler::yaml::parse(written.as_bytes()).map(|tree| tree.to_json());
            assert_eq!(read, Ok(source), "seed {seed}:\n{written}");
        }
    }
}
