//! `cargo xtask eval`: how well find ranks on labelled benchmarks, through the real compiler and ranker.

pub mod dataset;
pub mod measure;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use serde_json::json;
use toolbooth_catalog::Catalog;
use toolbooth_compiler::Severity;
use toolbooth_search::Weights;
use toolbooth_wire::text::shorten;

use self::{
    dataset::{Query, Tool},
    measure::Answered,
};
use crate::{build, model::Model};

#[derive(clap::Args)]
pub struct Options {
    /// A folder with tools.jsonl and queries.jsonl, or a folder of such folders
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// List this many of each set's worst misses
    #[arg(long, value_name = "N", default_value_t = 5)]
    misses: usize,
    /// Fail if the mean nDCG@10 is below this, or `match` is wrong more often than docs/search.md allows
    #[arg(long, value_name = "PERCENT")]
    at_least: Option<f64>,
    /// Also choose the weights on all sets but one, and score that one
    #[arg(long)]
    leave_one_out: bool,
    /// Score every tool exactly, with no shortlist
    #[arg(long)]
    exhaustive: bool,
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: Model,
}

struct Set {
    name: String,
    tools: Vec<Tool>,
    queries: Vec<Query>,
    catalog: Catalog,
}

pub fn sets_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_set = |folder: &Path| folder.join("tools.jsonl").is_file();
    let inside = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut sets: Vec<PathBuf> = inside.chain([folder.to_owned()]).filter(|folder| is_set(folder)).collect();
    ensure!(!sets.is_empty(), "there is no tools.jsonl in {} or in a folder inside it", folder.display());
    sets.sort();
    Ok(sets)
}

fn load(folder: &Path, options: &Options) -> Result<Set> {
    let tools: Vec<Tool> = dataset::read_lines(&folder.join("tools.jsonl"))?;
    let queries: Vec<Query> = dataset::read_lines(&folder.join("queries.jsonl"))?;
    let mut build = build::compile(
        &dataset::sources(&tools),
        &toolbooth_compiler::Options { production: true, ..Default::default() },
        &options.model,
    )?;
    build.diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
    let mut catalog = Catalog::open(build::bundle_of(build, folder, false)?)?;
    catalog.is_exhaustive = options.exhaustive;
    ensure!(!queries.is_empty(), "{} has no queries", folder.display());
    for Query { query, relevant } in &queries {
        let is_labelled = !relevant.is_empty() && relevant.iter().all(|id| catalog.knows(id));
        ensure!(is_labelled, "the query `{}` needs `relevant` to list ids from tools.jsonl", shorten(query, 60));
    }
    let name = std::path::absolute(folder)?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Set { name, tools, queries, catalog })
}

fn print_misses(name: &str, mut answers: Vec<Answered<'_>>, most: usize) {
    answers.sort_by(|a, b| a.ndcg().total_cmp(&b.ndcg()));
    for Answered { query, answer } in answers.iter().filter(|answered| answered.ndcg() < 0.999).take(most) {
        let found: Vec<&str> = answer.candidates.iter().take(3).map(|candidate| candidate.tool_id.as_str()).collect();
        eprintln!(
            "{name}: {:?}\n    wanted {}\n    found  {}",
            shorten(&query.query, 150),
            query.relevant.join(", "),
            found.join(", ")
        );
    }
}

pub fn eval(options: &Options) -> Result<()> {
    let folders = options.folders.iter().map(|folder| sets_in(folder)).collect::<Result<Vec<_>>>()?.concat();
    let mut sets = folders.iter().map(|folder| load(folder, options)).collect::<Result<Vec<_>>>()?;
    let mut all = Vec::new();
    for set in &sets {
        let answers = measure::answer(&set.catalog, &set.queries)?;
        all.push((set.name.clone(), measure::figures(&set.catalog, &set.tools, &answers)?));
        print_misses(&set.name, answers, options.misses);
    }
    let mean = all.iter().map(|(_, figures)| figures.ndcg_at_10).sum::<f64>() / all.len() as f64;
    if options.json {
        println!(
            "{:#}",
            json!({"sets": all.iter().map(|(name, figures)| (name, figures)).collect::<BTreeMap<_, _>>(), "mean_ndcg_at_10": mean})
        );
    } else {
        println!("{:20} nDCG@10   hit@1  recall@5  wrongly none  wrongly exact  titles exact", "set");
        for (name, f) in &all {
            println!(
                "{name:20} {:7.1} {:7.1} {:9.1} {:13.1} {:14.1} {:13.1}",
                f.ndcg_at_10, f.hit_at_1, f.recall_at_5, f.wrongly_none, f.wrongly_exact, f.titles_exact
            );
        }
        println!("{:20} {mean:7.1}", "mean");
    }
    if options.leave_one_out {
        leave_one_out(&mut sets)?;
    }
    let Some(floor) = options.at_least else { return Ok(()) };
    ensure!(mean >= floor, "the mean nDCG@10 is below {floor}");
    let is_honest = all.iter().all(|(_, f)| f.wrongly_none <= 2.0 && f.wrongly_exact <= 2.0 && f.titles_exact >= 90.0);
    ensure!(is_honest, "`match` is wrong too often");
    Ok(())
}

fn leave_one_out(sets: &mut [Set]) -> Result<()> {
    ensure!(sets.len() > 1, "--leave-one-out needs at least two sets");
    let mut tried: Vec<(Weights, Vec<f64>)> = Vec::new();
    for meaning in [8.0, 15.0, 25.0] {
        for (step, repeat) in [(0.0, 1.0), (1.0, 1.0), (1.0, 0.9), (2.0, 1.0), (2.0, 0.9), (2.0, 0.8), (4.0, 0.9)] {
            let weights = Weights { meaning, step, repeat };
            sets.iter_mut().for_each(|set| set.catalog.weights = weights);
            let scores = sets.iter().map(|set| Ok(measure::ndcg(&measure::answer(&set.catalog, &set.queries)?)));
            tried.push((weights, scores.collect::<Result<_>>()?));
        }
    }
    for (held_out, set) in sets.iter().enumerate() {
        let on_others = |scores: &[f64]| scores.iter().sum::<f64>() - scores[held_out];
        if let Some((weights, scores)) = tried.iter().max_by(|a, b| on_others(&a.1).total_cmp(&on_others(&b.1))) {
            eprintln!("{} scores {:.1} with what is best for the others: {weights:?}", set.name, scores[held_out]);
        }
    }
    Ok(())
}
