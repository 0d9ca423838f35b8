//! Each provider's file of model-written use cases.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use toolbooth_builder::files::write_if_changed;
use toolbooth_compiler::{
    SourceFile, source_stem,
    use_cases::{Entry, FILE_STEM, Written},
};

use super::prompt::Question;

const HEADING: &str = "# Written by a language model, through `cargo xtask enrich`. Review it like any other source.\n";

pub struct Files {
    catalog: PathBuf,
    /// By provider: the path in the catalog, and the contents.
    written: BTreeMap<String, (String, Written)>,
    unsaved: BTreeSet<String>,
}

fn provider_of(file: &SourceFile) -> Option<String> {
    let stem = source_stem(&file.path)?;
    stem.split_once('/').filter(|(_, name)| *name == FILE_STEM).map(|(provider, _)| provider.to_owned())
}

fn parts(tool_id: &str) -> (&str, &str) {
    tool_id.split_once('.').unwrap_or((tool_id, ""))
}

impl Files {
    /// Takes them out of `sources`.
    pub fn take(catalog: &Path, sources: &mut Vec<SourceFile>) -> Result<Self> {
        let mut written = BTreeMap::new();
        for file in sources.iter() {
            let Some(provider) = provider_of(file) else { continue };
            let mut faults = Vec::new();
            written.insert(provider, (file.path.clone(), Written::read(file, &mut faults)));
            if let Some(fault) = faults.first() {
                bail!("{fault}");
            }
        }
        sources.retain(|file| provider_of(file).is_none());
        for (folder, _) in sources.iter().filter_map(|file| file.path.split_once('/')) {
            written
                .entry(folder.to_lowercase())
                .or_insert_with(|| (format!("{folder}/{FILE_STEM}.yaml"), Written::default()));
        }
        Ok(Self { catalog: catalog.to_owned(), written, unsaved: BTreeSet::new() })
    }

    pub fn answers(&self, question: &Question) -> bool {
        let (provider, name) = parts(&question.tool_id);
        let entry = self.written.get(provider).and_then(|(_, written)| written.tools.get(name));
        entry.is_some_and(|entry| entry.digest.as_ref().is_none_or(|digest| *digest == question.digest()))
    }

    pub fn record(&mut self, question: &Question, model: &str, use_cases: Vec<String>) {
        let (provider, name) = parts(&question.tool_id);
        if let Some((_, written)) = self.written.get_mut(provider) {
            written.tools.insert(
                name.to_owned(),
                Entry { written_by: model.to_owned(), digest: Some(question.digest()), use_cases },
            );
            self.unsaved.insert(provider.to_owned());
        }
    }

    pub fn save(&mut self) -> Result<()> {
        for provider in std::mem::take(&mut self.unsaved) {
            let (path, written) = &self.written[&provider];
            let value = serde_json::to_value(written)?;
            let is_json = path.to_lowercase().ends_with(".json");
            let text = if is_json {
                format!("{value:#}\n")
            } else {
                HEADING.to_owned() + &toolbooth_importer::yaml_text(&value)
            };
            write_if_changed(&self.catalog.join(path), text.as_bytes())?;
        }
        Ok(())
    }
}
