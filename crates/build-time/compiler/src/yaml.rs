//! YAML 1.2 as a tree that remembers lines and keeps the text of numbers.

use std::collections::{HashMap, HashSet};

use saphyr_parser::{Event, Parser, ScalarStyle};
use serde_json::{Number, Value};
use toolbooth_wire::exact;

/// A schema takes two levels for each level of the input that it describes.
const DEPTH_MAX: usize = 120;
/// Aliases may make a document this many times its own size, plus the allowance below.
const EXPANSION_MAX: usize = 10;
const EXPANSION_FREE_BYTES: usize = 1024 * 1024;
const NODE_BYTES: usize = 8;

#[derive(Clone, Debug)]
pub struct Node {
    /// For a mapping's value, the line of its key.
    pub line: usize,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Scalar(Value),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

/// A line, and what is wrong there.
pub type LineError = (usize, String);

impl Node {
    pub fn to_json(&self) -> Value {
        match &self.kind {
            Kind::Scalar(value) => value.clone(),
            Kind::List(items) => items.iter().map(Self::to_json).collect(),
            Kind::Map(members) => Value::Object(members.iter().map(|(key, v)| (key.clone(), v.to_json())).collect()),
        }
    }

    fn position(&self, step: &str) -> Option<usize> {
        match &self.kind {
            Kind::Scalar(_) => None,
            Kind::List(items) => step.parse().ok().filter(|index| *index < items.len()),
            Kind::Map(members) => members.iter().position(|(key, _)| key == step),
        }
    }

    fn child(&self, step: &str) -> Option<&Self> {
        match (&self.kind, self.position(step)?) {
            (Kind::List(items), index) => Some(&items[index]),
            (Kind::Map(members), index) => Some(&members[index].1),
            (Kind::Scalar(_), _) => None,
        }
    }

    /// The deepest node along `path`, and how many steps lead to it.
    pub fn nearest(&self, path: &[String]) -> (&Self, usize) {
        match path.split_first().and_then(|(step, rest)| Some(self.child(step)?.nearest(rest))) {
            Some((node, steps)) => (node, steps + 1),
            None => (self, 0),
        }
    }

    /// Replaces the node at `path`, or with `None` removes it.
    pub fn replace(&mut self, path: &[String], with: Option<Kind>) {
        let Some((step, rest)) = path.split_first() else {
            if let Some(kind) = with {
                self.kind = kind;
            }
            return;
        };
        let Some(index) = self.position(step) else { return };
        match &mut self.kind {
            Kind::List(items) if rest.is_empty() && with.is_none() => drop(items.remove(index)),
            Kind::Map(members) if rest.is_empty() && with.is_none() => drop(members.remove(index)),
            Kind::List(items) => items[index].replace(rest, with),
            Kind::Map(members) => members[index].1.replace(rest, with),
            Kind::Scalar(_) => {}
        }
    }

    /// Its size when written out, and its depth.
    fn extent(&self) -> (usize, usize) {
        let parent =
            |(bytes, depth): (usize, usize), (more, below): (usize, usize)| (bytes + more, depth.max(below + 1));
        match &self.kind {
            Kind::Scalar(value) => (NODE_BYTES + value.as_str().map_or(0, str::len), 0),
            Kind::List(items) => items.iter().map(Self::extent).fold((NODE_BYTES, 1), parent),
            Kind::Map(members) => {
                let extents = members.iter().map(|(key, member)| (key.len(), member.extent()));
                extents.map(|(key, (bytes, depth))| (key + bytes, depth)).fold((NODE_BYTES, 1), parent)
            }
        }
    }
}

/// Without a byte-order mark.
pub fn text_of(bytes: &[u8]) -> Result<&str, LineError> {
    let text = std::str::from_utf8(bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].iter().filter(|byte| **byte == b'\n').count() + 1;
        (line, "The file is not UTF-8. Save it as UTF-8.".to_owned())
    })?;
    if text.contains('\0') {
        return Err((1, "The file has NUL bytes, as UTF-16 does. Save it as UTF-8.".to_owned()));
    }
    Ok(text.trim_start_matches('\u{feff}'))
}

/// JSON writes an emoji as two `\u` escapes, which YAML does not accept. In JSON, a backslash is always an escape.
fn joined_surrogates(text: &str) -> std::borrow::Cow<'_, str> {
    const PAIR_BYTES: usize = 12;
    if !text.trim_start().starts_with('{') || !(text.contains("\\ud") || text.contains("\\uD")) {
        return text.into();
    }
    let mut joined = String::new();
    let mut rest = text;
    while let Some((before, escape)) = rest.find('\\').map(|at| rest.split_at(at)) {
        let pair = escape.get(..PAIR_BYTES).and_then(|pair| serde_json::from_str::<char>(&format!("\"{pair}\"")).ok());
        let length = if pair.is_some() { PAIR_BYTES } else { escape.chars().take(2).map(char::len_utf8).sum() };
        joined += before;
        joined += &pair.map_or(escape[..length].to_owned(), String::from);
        rest = &escape[length..];
    }
    (joined + rest).into()
}

/// An empty file is an empty mapping.
pub fn parse(bytes: &[u8]) -> Result<Node, LineError> {
    let text = &joined_surrogates(text_of(bytes)?);
    let mut reader = Reader {
        events: Parser::new_from_str(text),
        anchors: HashMap::new(),
        bytes_left: text.len() * EXPANSION_MAX + EXPANSION_FREE_BYTES,
    };
    let mut documents = Vec::new();
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => break,
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            event => documents.push(reader.node(event, 0)?),
        }
    }
    documents.retain(|document| !matches!(document.kind, Kind::Scalar(Value::Null)));
    if let Some(second) = documents.get(1) {
        return Err((second.line, "A second YAML document starts here. Use one file for each.".to_owned()));
    }
    Ok(documents.pop().unwrap_or(Node { line: 1, kind: Kind::Map(Vec::new()) }))
}

struct Reader<'a> {
    events: Parser<'a, saphyr_parser::StrInput<'a>>,
    anchors: HashMap<usize, Node>,
    bytes_left: usize,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, usize), LineError> {
        match self.events.next_event() {
            Some(Ok((event, span))) => Ok((event, span.start.line())),
            Some(Err(error)) => Err((error.marker().line(), format!("This is not valid YAML: {}.", error.info()))),
            None => Ok((Event::StreamEnd, 0)),
        }
    }

    /// Accounts for one more copy of `node`, made at `depth`.
    fn spend(&mut self, (bytes, height): (usize, usize), depth: usize, line: usize) -> Result<(), LineError> {
        if depth + height > DEPTH_MAX {
            return Err((line, format!("The nesting here is deeper than the limit of {DEPTH_MAX}.")));
        }
        let too_large = || (line, format!("Aliases expand the file past the limit of {EXPANSION_MAX} times its size."));
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }

    fn node(&mut self, (event, line): (Event<'a>, usize), depth: usize) -> Result<Node, LineError> {
        self.spend((0, 0), depth, line)?;
        let (anchor, kind) = match event {
            Event::Alias(anchor) => {
                let inside_itself = || (line, "This alias refers to a value that contains it.".to_owned());
                self.spend(self.anchors.get(&anchor).ok_or_else(inside_itself)?.extent(), depth, line)?;
                (0, self.anchors[&anchor].kind.clone())
            }
            Event::Scalar(text, style, anchor, tag) => {
                let is_text = style != ScalarStyle::Plain || tag.is_some_and(|tag| tag.suffix == "str");
                (anchor, Kind::Scalar(if is_text { text.into() } else { plain_scalar(&text) }))
            }
            Event::SequenceStart(anchor, _) => {
                let mut items = Vec::new();
                loop {
                    match self.next()? {
                        (Event::SequenceEnd, _) => break (anchor, Kind::List(items)),
                        event => items.push(self.node(event, depth + 1)?),
                    }
                }
            }
            Event::MappingStart(anchor, _) => (anchor, self.mapping(depth)?),
            _ => return Err((line, "A value is missing here.".to_owned())),
        };
        let node = Node { line, kind };
        if anchor != 0 {
            self.spend(node.extent(), depth, line)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn mapping(&mut self, depth: usize) -> Result<Kind, LineError> {
        let mut members = Vec::new();
        let mut merged = Vec::new();
        let mut seen = HashSet::new();
        loop {
            let (key, is_plain, line) = match self.next()? {
                (Event::MappingEnd, _) => break,
                (Event::Scalar(key, style, ..), line) => (key.into_owned(), style == ScalarStyle::Plain, line),
                (_, line) => return Err((line, "A key must be text. Quote a value that starts with `{`.".to_owned())),
            };
            let event = self.next()?;
            match self.node(event, depth + 1)?.kind {
                Kind::List(maps) if key == "<<" && is_plain => merged.extend(maps.into_iter().map(|map| map.kind)),
                map if key == "<<" && is_plain => merged.push(map),
                _ if !seen.insert(key.clone()) => return Err((line, format!("The key `{key}` appears twice."))),
                kind => members.push((key, Node { line, kind })),
            }
        }
        for map in merged {
            if let Kind::Map(more) = map {
                members.extend(more.into_iter().filter(|(key, _)| seen.insert(key.clone())));
            }
        }
        Ok(Kind::Map(members))
    }
}

/// YAML 1.2's core schema. What JSON cannot hold, such as `.inf`, stays text.
fn plain_scalar(text: &str) -> Value {
    let radix =
        |prefix: &str, radix: u32| u64::from_str_radix(text.strip_prefix(prefix)?, radix).ok().map(Number::from);
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ => decimal(text)
            .or_else(|| radix("0x", 16))
            .or_else(|| radix("0o", 8))
            .map_or_else(|| text.into(), Value::Number),
    }
}

/// Respells `+1`, `.5`, `5.` and `007` as JSON.
fn decimal(text: &str) -> Option<Number> {
    let (sign, unsigned) = match text.strip_prefix('-') {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (mantissa, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if !mantissa.bytes().any(|byte| byte.is_ascii_digit()) || whole.starts_with('-') {
        return None;
    }
    let whole = match whole.trim_start_matches('0') {
        "" => "0",
        digits => digits,
    };
    let point = if fraction.is_empty() { "" } else { "." };
    let json = format!("{sign}{whole}{point}{fraction}{exponent}");
    exact::check_size(&json).ok()?;
    json.parse().ok()
}
