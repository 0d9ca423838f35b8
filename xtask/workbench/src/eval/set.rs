//! A benchmark, compiled into a catalog.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
};

use anyhow::{Result, ensure};
use toolbooth_builder::{model::Model, recipe};
use toolbooth_catalog::Catalog;
use toolbooth_compiler::Severity;
use toolbooth_wire::text::shorten;

use super::dataset::{self, Query, Tool, Unserved, UseCases};
use crate::setup::home;

/// A set with no more providers than this is held out one provider at a time, and any other as a whole.
const PROVIDERS_HELD_OUT_MAX: usize = 10;

pub struct Set {
    /// Its folder's.
    pub family: String,
    pub has_use_cases: bool,
    pub tools: Vec<Tool>,
    pub queries: Vec<Query>,
    pub unserved: Vec<Unserved>,
    pub catalog: Catalog,
    providers: Vec<String>,
}

fn provider_of(tool_id: &str) -> &str {
    tool_id.split('.').next().unwrap_or(tool_id)
}

impl Set {
    /// The set as it is and, if it has a file of use cases, again with those.
    pub fn load(folder: &Path, model: &Model) -> Result<Vec<Self>> {
        let mut tools: Vec<Tool> = dataset::read_lines(&folder.join("tools.jsonl"))?;
        let mut sets = vec![Self::of(folder, tools.clone(), false, model)?];
        let written: Vec<UseCases> = dataset::read_optional_lines(&folder.join("use_cases.jsonl"))?;
        if !written.is_empty() {
            let mut by_id: HashMap<String, Vec<String>> =
                written.into_iter().map(|line| (line.id, line.use_cases)).collect();
            tools.iter_mut().for_each(|tool| tool.use_cases.extend(by_id.remove(&tool.id).unwrap_or_default()));
            sets.push(Self::of(folder, tools, true, model)?);
        }
        Ok(sets)
    }

    fn of(folder: &Path, tools: Vec<Tool>, has_use_cases: bool, model: &Model) -> Result<Self> {
        let queries: Vec<Query> = dataset::read_lines(&folder.join("queries.jsonl"))?;
        let options = toolbooth_compiler::Options { production: true, ..Default::default() };
        let mut build = recipe::compile(&dataset::sources(&tools), &options, model, &home())?;
        build.diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
        let catalog = Catalog::open(recipe::bundle_of(build, false)?)?;
        ensure!(!queries.is_empty(), "{} has no queries", folder.display());
        for Query { query, relevant } in &queries {
            let is_labelled = !relevant.is_empty() && relevant.iter().all(|id| catalog.knows(id));
            ensure!(is_labelled, "the query `{}` needs `relevant` to list ids from tools.jsonl", shorten(query, 60));
        }
        let providers: BTreeSet<&str> = tools.iter().map(|tool| provider_of(&tool.id)).collect();
        let is_split = providers.len() <= PROVIDERS_HELD_OUT_MAX;
        Ok(Self {
            family: std::path::absolute(folder)?.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            has_use_cases,
            providers: providers.into_iter().filter(|_| is_split).map(String::from).collect(),
            unserved: dataset::read_optional_lines(&folder.join("unserved.jsonl"))?,
            tools,
            queries,
            catalog,
        })
    }

    pub fn name(&self) -> String {
        if self.has_use_cases { format!("{}+use_cases", self.family) } else { self.family.clone() }
    }

    /// What is held out together with this query.
    pub fn fold_of(&self, query: &Query) -> String {
        let provider = query.relevant.first().map_or("", |id| provider_of(id));
        if self.providers.is_empty() { self.family.clone() } else { format!("{}/{provider}", self.family) }
    }

    /// Tasks that nothing serves have no provider, so they are dealt out among the folds.
    pub fn fold_of_unserved(&self, index: usize) -> String {
        match index.checked_rem(self.providers.len()) {
            Some(fold) => format!("{}/{}", self.family, self.providers[fold]),
            None => self.family.clone(),
        }
    }
}
