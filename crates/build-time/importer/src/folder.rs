//! Joins a draft with what is in the provider's folder.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbooth_compiler::{is_id, source_stem, yaml};
use toolbooth_wire::{json, limits::TOOL_ID_CHARS_MAX};

use crate::{Connect, Draft, connection, emit, merge, names, vet::vetted};

/// Hidden, so the build passes over it.
const RECORD_FILE: &str = ".imported.json";
const RECORD_FORMAT: u32 = 1;

/// What earlier imports generated.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    format: u32,
    /// The first import of this folder could write several secrets, tokens and variables.
    #[serde(default)]
    has_full_auth: bool,
    #[serde(default)]
    connect: Connect,
    base_url: Option<String>,
    provider: Option<Value>,
    /// By operation: its tool's name and outline.
    tools: BTreeMap<String, (String, Value)>,
}

impl Record {
    /// A line for each tool, so that it reads well in a diff.
    fn text(&self) -> String {
        let tools: Vec<String> = self
            .tools
            .iter()
            .map(|(operation, tool)| format!("{}:{}", json::text(operation), json::text(tool)))
            .collect();
        let base_url = json::text(&self.base_url);
        let provider = json::text(&self.provider);
        let full_auth = if self.has_full_auth { "\"has_full_auth\":true," } else { "" };
        let connect = match self.connect {
            Connect::Never => String::new(),
            connect => format!("\"connect\":{},", json::text(&connect)),
        };
        format!(
            "{{\"format\":{RECORD_FORMAT},{full_auth}{connect}\"base_url\":{base_url},\"provider\":{provider},\"tools\":{{\n{}\n}}}}\n",
            tools.join(",\n")
        )
    }
}

struct Existing {
    file: String,
    bytes: Vec<u8>,
}

impl Existing {
    fn parse(&self) -> Result<(&str, yaml::Node), String> {
        let parsed = yaml::text_of(&self.bytes).and_then(|text| Ok((text, yaml::parse(&self.bytes)?)));
        parsed.map_err(|(line, message)| format!("{}:{line}: {message}", self.file))
    }
}

/// A provider's folder, which may be empty.
pub struct Folder {
    pub(crate) provider: String,
    /// By name.
    sources: BTreeMap<String, Existing>,
    record: Record,
}

#[derive(Default)]
pub struct Imported {
    /// The files that are new or changed, by name.
    pub files: BTreeMap<String, String>,
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    /// Each operation that cannot be expressed, and why.
    pub skipped: Vec<(String, String)>,
    pub notes: Vec<String>,
}

impl Folder {
    pub fn new(provider: &str, files: Vec<(String, Vec<u8>)>) -> Result<Self, String> {
        let chars_max = TOOL_ID_CHARS_MAX - names::RESERVED_CHARS;
        if !is_id(provider) || provider.len() > chars_max {
            return Err(format!("A provider's id has a-z, 0-9, `_` and `-`, in up to {chars_max} characters."));
        }
        let record = match files.iter().find(|(file, _)| file == RECORD_FILE) {
            None => Record::default(),
            Some((_, bytes)) => crate::read(bytes)
                .ok()
                .and_then(|record| serde_json::from_value::<Record>(record).ok())
                .filter(|record| record.format == RECORD_FORMAT && record.tools.values().all(|(name, _)| is_id(name)))
                .ok_or(format!(
                    "{RECORD_FILE} cannot be read. Restore it, or delete it to import as if for the first time."
                ))?,
        };
        let sources =
            files.into_iter().filter_map(|(file, bytes)| Some((source_stem(&file)?, Existing { file, bytes })));
        Ok(Self { provider: provider.to_owned(), sources: sources.collect(), record })
    }

    /// The address that an earlier import was given.
    pub fn base_url(&self) -> Option<&str> {
        self.record.base_url.as_deref()
    }

    fn text_in_provider(&self, at: &str) -> Option<String> {
        let (_, tree) = self.sources.get("provider")?.parse().ok()?;
        Some(tree.to_json().pointer(at)?.as_str()?.to_owned())
    }

    /// The x402 payee that provider.yaml has.
    pub(crate) fn pay_to(&self) -> Option<String> {
        self.text_in_provider("/x402/pay_to")
    }

    /// The authorization server that provider.yaml has.
    pub fn issuer(&self) -> Option<String> {
        self.text_in_provider("/auth/oauth2/issuer")
    }

    /// What an import does when it is not told. A provider that was written with a key keeps it.
    pub fn connect(&self) -> Connect {
        if self.sources.contains_key("provider") { self.record.connect } else { Connect::IfNeeded }
    }

    /// Whether the operation's tool is from before `send_defaults`. It then goes on sending what it did.
    pub(crate) fn has_first_form(&self, operation: &str) -> bool {
        let Some((name, outline)) = self.record.tools.get(operation) else { return false };
        self.sources.contains_key(name) && outline.get("send_defaults").is_none()
    }

    /// Whether provider.yaml was first written with one fixed key and a fixed host. It then keeps to those.
    pub(crate) fn has_simple_auth(&self) -> bool {
        self.sources.contains_key("provider") && !self.record.has_full_auth
    }

    /// An operation keeps the name that it has. A new one never takes another's, or a file that calls something else.
    fn name(&self, operation: &str, wanted: &str, tool: &Value, recorded: &HashSet<String>) -> Result<String, String> {
        if let Some((name, _)) = self.record.tools.get(operation) {
            return Ok(name.clone());
        }
        let target = |tool: &Value| {
            ["/request/method", "/request/path", "/request/mcp/tool"]
                .map(|at| tool.pointer(at).map(|part| part.to_string().to_lowercase()))
        };
        let there = self.sources.get(wanted).map(Existing::parse).transpose()?;
        let is_taken =
            recorded.contains(wanted) || there.is_some_and(|(_, tree)| target(&tree.to_json()) != target(tool));
        Ok(if is_taken { names::apart(wanted, operation) } else { wanted.to_owned() })
    }

    /// Returns the source as it will be, and whether the file changes. `finish` has the last word on it.
    fn update(
        &self,
        name: &str,
        base: Option<&Value>,
        mut source: Value,
        finish: impl Fn(&mut Value),
        out: &mut Imported,
    ) -> Result<(Value, bool), String> {
        let Some(existing) = self.sources.get(name) else {
            finish(&mut source);
            out.files.insert(format!("{name}.yaml"), emit::file(&source));
            return Ok((source, true));
        };
        let (text, tree) = existing.parse()?;
        let mut overruled = Vec::new();
        let edited = tree.to_json();
        let mut merged = merge::merge(base, &edited, &source, &mut overruled);
        finish(&mut merged);
        out.notes.extend(overruled.iter().map(|at| {
            format!(
                "{}: `{at}` was edited, and the description now has something else there, which replaces it.",
                existing.file
            )
        }));
        let changes = !json::same(&merged, &edited);
        if changes {
            let is_json = existing.file.to_lowercase().ends_with(".json");
            let written = if is_json { format!("{merged:#}\n") } else { merge::rewrite(text, &tree, &merged) };
            out.files.insert(existing.file.clone(), written);
        }
        Ok((merged, changes))
    }

    /// With `free`, what is imported and has no price gets `pricing: free`. An import never takes a price away.
    pub fn import(self, draft: Draft, free: bool) -> Result<Imported, String> {
        let imported = self.join(draft, free)?;
        if imported.files.is_empty() {
            let reasons =
                imported.skipped.iter().take(10).map(|(operation, reason)| format!("\n  {operation}: {reason}"));
            return Err(format!("No operation can be imported.{}", reasons.collect::<String>()));
        }
        Ok(imported)
    }

    /// For one of many sellers. If it has no usable tool, there are no files and no error.
    pub fn import_listed(self, draft: Draft) -> Result<Imported, String> {
        self.join(draft, false)
    }

    fn join(mut self, draft: Draft, free: bool) -> Result<Imported, String> {
        let mut out = Imported { skipped: draft.skipped, notes: draft.notes, ..Imported::default() };
        let mut tools = Vec::new();
        let checked = draft.tools.into_par_iter().map(|tool| {
            let source = serde_json::from_str(&tool.source).map_err(|_| "Its schema is nested too deeply.".to_owned());
            let source = source.and_then(|source| vetted(&draft.provider, source));
            (tool.operation, tool.name, source.map(|source| source.to_string()))
        });
        for (operation, name, source) in checked.collect::<Vec<_>>() {
            match source {
                Ok(source) => tools.push((operation, name, source)),
                Err(reason) => out.skipped.push((operation, reason)),
            }
        }
        if tools.is_empty() {
            return Ok(out);
        }

        // A price for the whole provider would also reach the tools that this import is not about.
        let is_whole = tools.len() + out.skipped.len() == draft.operations.len();
        let is_free_by_default = free && is_whole && self.sources.is_empty();
        let price_all = |provider: &mut Value| {
            if is_free_by_default {
                provider["defaults"]["pricing"] = "free".into();
            }
        };
        let outline = merge::outline(&draft.provider);
        let (provider, _) =
            self.update("provider", self.record.provider.as_ref(), draft.provider, price_all, &mut out)?;
        if let Some(Ok((_, before))) = self.sources.get("provider").map(Existing::parse) {
            connection::check_same_server(&before.to_json(), &provider)?;
        }
        let has_default_price = provider.pointer("/defaults/pricing").is_some_and(|pricing| !pricing.is_null());
        self.record.has_full_auth = !self.has_simple_auth();
        self.record.provider = Some(outline);
        self.record.base_url = draft.base_url;
        self.record.connect = draft.connect;

        let recorded = self.record.tools.values().map(|(name, _)| name.clone()).collect();
        for (operation, wanted, source) in tools {
            let source: Value = serde_json::from_str(&source).map_err(|error| error.to_string())?;
            let name = self.name(&operation, &wanted, &source, &recorded)?;
            let outline = merge::outline(&source);
            let price = |tool: &mut Value| {
                if free
                    && !has_default_price
                    && let Some(keys) = tool.as_object_mut()
                {
                    keys.entry("pricing").or_insert(json!("free"));
                }
            };
            let base = self.record.tools.get(&operation).map(|(_, outline)| outline);
            let (_, is_changed) = self.update(&name, base, source, price, &mut out)?;
            if !is_changed {
                out.unchanged += 1;
            } else if self.sources.contains_key(&name) {
                out.updated += 1;
            } else {
                out.added += 1;
            }
            self.record.tools.insert(operation, (name, outline));
        }

        if has_default_price && !is_free_by_default && out.added > 0 {
            out.notes.push(
                "The new tools take the price under `defaults` in provider.yaml. Check that it is theirs.".to_owned(),
            );
        }
        let described: HashSet<&String> = draft.operations.iter().collect();
        let gone = self.record.tools.iter().filter(|(operation, _)| !described.contains(operation));
        let left = gone.filter_map(|(operation, (name, _))| Some((operation, &self.sources.get(name)?.file)));
        out.notes.extend(left.map(|(operation, file)| {
            format!("{file}: the description no longer has {operation}. Delete the file if it is gone.")
        }));
        out.files.insert(RECORD_FILE.to_owned(), self.record.text());
        Ok(out)
    }
}
