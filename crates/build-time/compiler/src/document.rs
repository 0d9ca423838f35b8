//! One source file, decoded as far as it can be, so that one run reports all of its faults.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use toolbooth_terms::pointer::Pointer;
use toolbooth_wire::{
    json,
    limits::SOURCE_BYTES_MAX,
    text::{UnknownName, without_position},
};

use crate::{
    report::{Diagnostic, Findings, Severity, suggestion},
    yaml::{self, Kind, Node},
};

const FAULTS_MAX: usize = 50;

pub struct SourceFile {
    /// Relative to the catalog's folder, with `/` between its parts.
    pub path: String,
    pub bytes: Vec<u8>,
    /// As messages show it. A catalog can be made of several.
    pub(crate) folder: String,
}

impl SourceFile {
    pub fn new(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), bytes: bytes.into(), folder: String::new() }
    }

    pub fn in_folder(self, folder: &str) -> Self {
        Self { folder: folder.to_owned(), ..self }
    }

    pub(crate) fn shown_path(&self) -> String {
        std::path::Path::new(&self.folder).join(&self.path).display().to_string()
    }
}

pub struct Document<T> {
    pub value: T,
    /// Top-level keys with a fault in them. Checks that depend on one are skipped, so they add no noise.
    damaged: BTreeSet<String>,
    pub file: String,
    tree: Node,
}

impl<T: DeserializeOwned> Document<T> {
    /// Serde stops at its first error, so each faulty node is reported, cut out, and the rest decoded again.
    pub fn read(file: &SourceFile, diagnostics: &mut Vec<Diagnostic>) -> Option<Self> {
        let mut fail = |line: usize, message: String| {
            diagnostics.push(Diagnostic { file: file.shown_path(), line, severity: Severity::Error, message });
        };
        let parsed = match file.bytes.len() {
            0..=SOURCE_BYTES_MAX => yaml::parse(&file.bytes),
            _ => Err((1, format!("The file is over the limit of {SOURCE_BYTES_MAX} bytes."))),
        };
        let mut tree = parsed.map_err(|(line, message)| fail(line, message)).ok()?;
        if !matches!(tree.kind, Kind::Map(_)) {
            fail(tree.line, "The file must be a mapping of keys to values.".to_owned());
            return None;
        }
        let mut cut: Vec<Vec<String>> = Vec::new();
        while cut.len() < FAULTS_MAX {
            let text = json::text(&tree.to_json());
            let error = match serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&text)) {
                Err(error) => error,
                Ok(value) => {
                    let damaged = cut.into_iter().filter_map(|path| path.into_iter().next()).collect();
                    return Some(Self { value, damaged, file: file.shown_path(), tree });
                }
            };
            let mut path: Vec<String> = error.path().iter().map_while(step).collect();
            let (node, steps) = tree.nearest(&path);
            path.truncate(steps);
            let message = without_position(error.inner());
            let unknown = UnknownName::from_message(&message);
            if let Some(name) = unknown.as_ref().and_then(|unknown| same_but_for_case(unknown, node)) {
                tree.replace(&path, Some(Kind::Scalar(name.into())));
                continue;
            }
            let follows_from_a_cut =
                unknown.is_none() && cut.iter().any(|earlier| earlier[..earlier.len() - 1] == path);
            if !follows_from_a_cut {
                fail(node.line, explain(&path, &message, unknown));
            }
            if path.is_empty() {
                return None;
            }
            tree.replace(&path, None);
            cut.push(path);
        }
        None
    }
}

impl<T> Document<T> {
    pub fn is_whole(&self) -> bool {
        self.damaged.is_empty()
    }

    pub fn is_damaged(&self, key: &str) -> bool {
        self.damaged.contains(key)
    }

    /// The line of the value at a JSON Pointer, or of the nearest above it.
    pub fn line(&self, at: &str) -> usize {
        let path = Pointer::try_from(at.to_owned()).map(|pointer| pointer.steps()).unwrap_or_default();
        let (node, _) = self.tree.nearest(&path);
        node.line
    }

    pub fn report(&self, findings: Findings, diagnostics: &mut Vec<Diagnostic>) {
        for (severity, at, message) in findings.0 {
            diagnostics.push(Diagnostic { file: self.file.clone(), line: self.line(&at), severity, message });
        }
    }
}

fn step(segment: &Segment) -> Option<String> {
    match segment {
        Segment::Seq { index } => Some(index.to_string()),
        Segment::Map { key } | Segment::Enum { variant: key } => Some(key.clone()),
        Segment::Unknown => None,
    }
}

/// `method: get` means `GET`.
fn same_but_for_case<'a>(unknown: &UnknownName<'a>, node: &Node) -> Option<&'a str> {
    let is_the_value = !unknown.is_field && matches!(&node.kind, Kind::Scalar(value) if value == unknown.typed);
    if !is_the_value {
        return None;
    }
    let differs_in_case = |name: &&str| *name != unknown.typed && name.eq_ignore_ascii_case(unknown.typed);
    unknown.accepted.iter().copied().find(differs_in_case)
}

fn explain(path: &[String], message: &str, unknown: Option<UnknownName<'_>>) -> String {
    let place = path.join(".");
    if let Some(unknown) = unknown {
        let near = suggestion(unknown.typed, unknown.accepted.iter().copied());
        return if unknown.is_field {
            format!("Unknown key `{}`.{near}", unknown.typed)
        } else {
            format!("`{place}`: `{}` is not one of {}.{near}", unknown.typed, unknown.accepted.join(", "))
        };
    }
    if let Some(key) = message.strip_prefix("missing field ") {
        return if path.is_empty() {
            format!("The key {key} is required.")
        } else {
            format!("`{place}` needs the key {key}.")
        };
    }
    let needs_quotes = message.ends_with("expected a string")
        && ["integer", "floating", "boolean"].iter().any(|kind| message.contains(kind));
    format!("`{place}`: {message}.{}", if needs_quotes { " Put it in quotes." } else { "" })
}
