//! Tools from public lists, which many sellers write and nobody checks. A seller's text only ever becomes a tool's
//! wording: its id and its provider's name come from its address.

pub mod apify;
pub mod bazaar;
mod bazaar_request;
pub mod registry;
mod schema;

use std::collections::BTreeMap;

use serde_json::Value;
use toolbooth_compiler::{check_base_url, is_unreachable_from_cloudflare};
use url::{Host, Url};

use crate::{Draft, DraftTool, names};

/// Why an entry is left out. It reads after a count.
pub type Reason = &'static str;

pub const DUPLICATE: Reason = "duplicate";
pub const UNBUILDABLE: Reason = "cannot be expressed as a tool";
const MALFORMED: Reason = "malformed";
const NO_WORDING: Reason = "nothing to search by";
const NOT_PUBLIC: Reason = "not at a public HTTPS address";

const TITLE_CHARS_MAX: usize = 80;
const DESCRIPTION_CHARS_MAX: usize = 600;

/// How many entries were left out, by reason.
#[derive(Default)]
pub struct Dropped(BTreeMap<Reason, usize>);

impl Dropped {
    pub fn count(&mut self, reason: Reason, entries: usize) {
        if entries > 0 {
            *self.0.entry(reason).or_default() += entries;
        }
    }

    fn unless_dropped<T>(&mut self, entry: Result<T, Reason>) -> Option<T> {
        entry.map_err(|reason| self.count(reason, 1)).ok()
    }

    pub fn reasons(&self) -> impl Iterator<Item = (Reason, usize)> {
        self.0.iter().map(|(reason, entries)| (*reason, *entries))
    }
}

/// Which addresses a list may name.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Public,
    /// For a list that is itself on this machine.
    PublicOrLoopback,
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

impl Reach {
    fn admit(self, address: &str) -> Result<Url, Reason> {
        let url = Url::parse(address.trim()).map_err(|_| MALFORMED)?;
        let origin = url.origin().ascii_serialization();
        let is_public = check_base_url(&origin, true).is_ok() && !is_unreachable_from_cloudflare(&origin);
        let is_local = self == Self::PublicOrLoopback && is_loopback(&url) && check_base_url(&origin, false).is_ok();
        if url.username().is_empty() && (is_public || is_local) { Ok(url) } else { Err(NOT_PUBLIC) }
    }
}

/// On one line, without the characters that hide or reorder text.
fn plain_text(value: &Value, chars_max: usize) -> Option<String> {
    let is_hidden = |letter: char| matches!(letter, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{e0000}'..='\u{e007f}');
    let visible = value.as_str()?.replace(is_hidden, "").replace(char::is_control, " ");
    let line = visible.split_whitespace().collect::<Vec<_>>().join(" ");
    line.contains(char::is_alphabetic).then(|| toolbooth_wire::text::shorten(&line, chars_max))
}

fn first_sentence(description: &str) -> String {
    let sentence = description.split(". ").next().unwrap_or(description).trim_end_matches('.');
    toolbooth_wire::text::shorten(sentence, TITLE_CHARS_MAX)
}

fn tags(listed: &Value) -> Vec<String> {
    const TAGS_MAX: usize = 8;
    let written = crate::items(listed).iter().filter_map(|tag| plain_text(tag, 40));
    written.map(|tag| tag.to_lowercase().replace('_', " ")).take(TAGS_MAX).collect()
}

/// A tool before it has a name.
struct Unnamed {
    /// From best to worst.
    names: Vec<String>,
    source: Value,
}

/// `tools` are by operation.
fn draft(provider: Value, tools: BTreeMap<String, Unnamed>) -> Draft {
    let candidates: Vec<_> = tools.iter().map(|(operation, tool)| (operation.clone(), tool.names.clone())).collect();
    let operations = tools.keys().cloned().collect();
    let named = tools.into_iter().zip(names::choose(&candidates));
    let tools = named.map(|((operation, tool), name)| DraftTool { operation, name, source: tool.source.to_string() });
    Draft {
        provider,
        tools: tools.collect(),
        skipped: Vec::new(),
        notes: Vec::new(),
        operations,
        base_url: None,
        connect: crate::Connect::Never,
    }
}
