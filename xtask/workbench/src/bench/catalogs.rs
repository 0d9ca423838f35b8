//! Large catalogs, made from the shipped tools or from those of labelled search benchmarks.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toolbooth_builder::{files::write_if_changed, model::Model, progress, recipe, sources};
use toolbooth_compiler::SourceFile;
use toolbooth_search::vector::{DIMENSIONS, Packed, Passage};

use crate::{
    eval::{
        self,
        dataset::{self, Query, Tool},
    },
    setup::home,
};

pub const PAID_TOOL: &str = "bench.call";
pub const SECRET: &str = "BENCH_KEY";
const TOOLS_PER_MADE_PROVIDER: usize = 25;

pub struct Material {
    tools: Vec<Tool>,
    pub queries: Vec<Query>,
}

pub struct Sample {
    /// In order of id.
    pub tools: Vec<Tool>,
    /// For each tool that is a cross of two others, their ids.
    parents: HashMap<String, [String; 2]>,
}

fn crossed(first: &str, second: &str) -> String {
    let [first, second] = [first, second].map(|text| text.split_whitespace().collect::<Vec<_>>());
    [&first[..first.len().div_ceil(2)], &second[second.len() / 2..]].concat().join(" ")
}

impl Material {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut tools = BTreeMap::new();
        let mut queries = Vec::new();
        for set in eval::sets_in(folder)? {
            tools.extend(
                dataset::read_lines::<Tool>(&set.join("tools.jsonl"))?.into_iter().map(|tool| (tool.id.clone(), tool)),
            );
            queries.extend(dataset::read_lines::<Query>(&set.join("queries.jsonl"))?);
        }
        Ok(Self::shuffled(tools.into_values().collect(), queries))
    }

    /// Each tool's use cases are the queries.
    pub fn shipped() -> Result<Self> {
        let checked = toolbooth_compiler::check(&sources::read_folder(&home().catalog)?, &Default::default());
        let mut tools = Vec::new();
        let mut queries = Vec::new();
        for contract in checked.contracts().filter(|contract| !contract.sandbox) {
            let id = &contract.tool_id;
            queries.extend(
                contract.use_cases.iter().map(|task| Query { query: task.clone(), relevant: vec![id.clone()] }),
            );
            tools.push(Tool {
                id: id.clone(),
                provider_name: Some(contract.provider.name.clone()),
                title: contract.title.clone(),
                description: contract.description.clone(),
                category: contract.category_ids.first().cloned(),
                input_schema: Some(serde_json::from_str(contract.input_schema.get())?),
                method: None,
                path: None,
                use_cases: Vec::new(),
            });
        }
        Ok(Self::shuffled(tools, queries))
    }

    fn shuffled(mut tools: Vec<Tool>, mut queries: Vec<Query>) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        random.shuffle(&mut tools);
        random.shuffle(&mut queries);
        queries.iter_mut().for_each(|labelled| {
            labelled.query = labelled.query.chars().take(toolbooth_wire::limits::QUERY_CHARS_MAX).collect()
        });
        Self { tools, queries }
    }

    /// Where there are too few tools, the rest each take half of their text from each of two others.
    pub fn sample(&self, count: usize) -> Sample {
        self.filled(count, crossed)
    }

    /// The rest each repeat another's text, so that `cargo xtask build` need not embed them all.
    pub fn copies(&self, count: usize) -> Sample {
        self.filled(count, |_, second| second.to_owned())
    }

    fn filled(&self, count: usize, join: fn(&str, &str) -> String) -> Sample {
        let input_schema = Some(json!({"type": "object", "required": ["q"], "properties": {"q": {"type": "string"}}}));
        let paid = Tool {
            id: PAID_TOOL.to_owned(),
            provider_name: None,
            title: "Call".to_owned(),
            description: String::new(),
            category: None,
            method: None,
            path: None,
            use_cases: Vec::new(),
            input_schema,
        };
        let mut tools: Vec<Tool> = [&paid].into_iter().chain(&self.tools).take(count).cloned().collect();
        let mut parents = HashMap::new();
        let mut random = fastrand::Rng::with_seed(2);
        for number in tools.len()..count {
            let [first, second] = [(); 2].map(|()| &self.tools[random.usize(..self.tools.len())]);
            let name: String = first.id.split_once('.').map_or("", |(_, name)| name).chars().take(60).collect();
            let id = format!("made{}.{name}_{}", number / TOOLS_PER_MADE_PROVIDER, number % TOOLS_PER_MADE_PROVIDER);
            parents.insert(id.clone(), [first.id.clone(), second.id.clone()]);
            let title = join(&first.title, &second.title);
            let description = join(&first.description, &second.description);
            tools.push(Tool { id, provider_name: None, title, description, ..second.clone() });
        }
        tools.sort_by(|a, b| a.id.cmp(&b.id));
        Sample { tools, parents }
    }
}

impl Sample {
    /// The request for some tool's contract.
    pub fn describe(&self, number: u64) -> String {
        super::load::request(
            "GET",
            &format!("/v1/tools/{}", self.tools[number as usize * 7919 % self.tools.len()].id),
            "",
            "",
        )
    }

    /// Every tool takes a key and has a price and a path of its own.
    pub fn sources(&self, provider_url: &str) -> Vec<SourceFile> {
        let mut random = fastrand::Rng::with_seed(3);
        dataset::sources_with(&self.tools, |path: &str, source: &mut Value| {
            if path.ends_with("/provider.json") {
                source["base_url"] = provider_url.into();
                source["access"] = "shared".into();
                source["auth"] = json!({"secret": SECRET, "header": "Authorization", "prefix": "Bearer "});
            } else if let Some((_, name)) = path.trim_end_matches(".json").split_once('/') {
                source["input_schema"]["additionalProperties"] = false.into();
                source["request"] = json!({"method": "POST", "path": format!("/v1/{name}")});
                source["response"] = json!({"empty_when": [{"at": "/results", "is": "empty"}]});
                source["pricing"] =
                    json!({"meters": [{"unit": "request", "usd": format!("0.{:04}", random.u32(1..200))}]});
            }
        })
    }

    pub fn write_sources(&self, folder: &Path, provider_url: &str) -> Result<Vec<PathBuf>> {
        let write =
            |file: SourceFile| write_if_changed(&folder.join(&file.path), &file.bytes).map(|()| folder.join(file.path));
        self.sources(provider_url).into_iter().map(write).collect()
    }

    /// A cross gets the mean of its parents' vectors, because embedding 50,000 tools would take a quarter of an hour.
    pub fn build(&self, out: &Path, provider_url: &str, model: &Model) -> Result<()> {
        progress(&format!("Compiling {} tools", self.tools.len()));
        let checked = toolbooth_compiler::check(&self.sources(provider_url), &Default::default());
        let real = self.tools.iter().zip(checked.passages()).filter(|(tool, _)| !self.parents.contains_key(&tool.id));
        let (ids, passages): (Vec<&String>, Vec<Passage>) = real.map(|(tool, passage)| (&tool.id, passage)).unzip();
        let mut embedded = model.embed(&passages, true, &home())?.context("the benchmark needs the model")?;
        let known: HashMap<&String, Packed> = ids.into_iter().zip(embedded.tools).collect();
        let vector = |tool: &Tool| {
            let Some(parents) = self.parents.get(&tool.id) else {
                return known.get(&tool.id).copied().unwrap_or(Packed::ZERO);
            };
            let mut sum = [0.0; DIMENSIONS];
            parents.iter().filter_map(|id| known.get(id)).for_each(|parent| parent.unpack().add_to(&mut sum));
            Packed::new(&sum, 1.0)
        };
        embedded.tools = self.tools.iter().map(vector).collect();
        let bundle = recipe::bundle_of(checked.link(Some(embedded)), false)?;
        fs::create_dir_all(out)?;
        Ok(fs::write(out.join("catalog.bin"), bundle)?)
    }
}
