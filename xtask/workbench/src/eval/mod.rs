//! `cargo xtask eval`: how well find ranks on labelled benchmarks, through the real compiler and ranker.

pub mod dataset;
pub mod measure;
mod regression;
mod set;
mod tuning;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;
use toolbooth_builder::model::Model;
use toolbooth_wire::{find::FindResponse, text::shorten};

use self::{
    dataset::Query,
    measure::{Answered, Figures, Matches},
    set::Set,
    tuning::Tuning,
};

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
    /// Fail if this set's nDCG@10 is below this, or its confidence is worse than docs/search.md allows
    #[arg(long, value_name = "SET=PERCENT", value_parser = named_floor)]
    floor: Vec<(String, f64)>,
    /// Also score each set, or each provider of a set that has few, with weights that are chosen on all the rest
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

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    figures: Figures,
    #[serde(flatten)]
    matches: Option<Matches>,
    /// A set with its use cases added is not counted twice in the mean.
    #[serde(skip)]
    has_use_cases: bool,
}

/// By the set's name.
type Table = BTreeMap<String, Row>;

fn named_floor(text: &str) -> Result<(String, f64), String> {
    let parsed = text.split_once('=').and_then(|(name, percent)| Some((name.to_owned(), percent.parse().ok()?)));
    parsed.ok_or("write a set's name, `=` and a percentage, such as apis=67".to_owned())
}

pub fn sets_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_set = |folder: &Path| folder.join("tools.jsonl").is_file();
    let inside = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut sets: Vec<PathBuf> = inside.chain([folder.to_owned()]).filter(|folder| is_set(folder)).collect();
    ensure!(!sets.is_empty(), "there is no tools.jsonl in {} or in a folder inside it", folder.display());
    sets.sort();
    Ok(sets)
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
    let mut sets = Vec::new();
    for folder in options.folders.iter().map(|folder| sets_in(folder)).collect::<Result<Vec<_>>>()?.concat() {
        sets.extend(Set::load(&folder, &options.model)?);
    }
    let mut table = Table::new();
    for set in &mut sets {
        set.catalog.is_exhaustive = options.exhaustive;
        let answers = measure::answer(&set.catalog, &set.queries)?;
        let unserved = set.unserved.iter().map(|task| measure::find(&set.catalog, &task.query, &BTreeSet::new()));
        let figures = measure::figures(&answers, &unserved.collect::<Result<Vec<_>>>()?);
        table.insert(
            set.name(),
            Row { figures, matches: Some(measure::matches(set)?), has_use_cases: set.has_use_cases },
        );
        print_misses(&set.name(), answers, options.misses);
    }
    let held_out = if options.leave_one_out { Some(leave_one_out(&mut sets)?) } else { None };
    if options.json {
        println!("{:#}", json!({"sets": table, "mean_ndcg_at_10": mean(&table), "held_out": held_out}));
    } else {
        print(&table, "set");
        held_out.iter().for_each(|table| print(table, "held out"));
    }
    check(&table, options)
}

fn mean(table: &Table) -> f64 {
    let counted: Vec<f64> = table.values().filter(|row| !row.has_use_cases).map(|row| row.figures.ndcg_at_10).collect();
    counted.iter().sum::<f64>() / counted.len() as f64
}

fn print(table: &Table, heading: &str) {
    const COLUMNS: [&str; 9] = [
        "nDCG@10",
        "hit@1",
        "recall@5",
        "high",
        "high right",
        "high unserved",
        "wrongly none",
        "wrongly exact",
        "titles exact",
    ];
    println!("{heading:20}  {}", COLUMNS.join("  "));
    for (name, Row { figures: f, matches, .. }) in table {
        let always = [f.ndcg_at_10, f.hit_at_1, f.recall_at_5, f.high, f.high_right].map(Some);
        let matches = matches.as_ref();
        let others =
            [f.high_unserved, Some(f.wrongly_none), matches.map(|m| m.wrongly_exact), matches.map(|m| m.titles_exact)];
        let cell = |(value, column): (Option<f64>, &str)| {
            format!("  {:>1$}", value.map(|value| format!("{value:.1}")).unwrap_or_default(), column.len())
        };
        println!("{name:20}{}", always.into_iter().chain(others).zip(COLUMNS).map(cell).collect::<String>());
    }
    println!("{:20}  {:7.1}", "mean", mean(table));
}

fn check(table: &Table, options: &Options) -> Result<()> {
    for (name, floor) in &options.floor {
        let Some(Row { figures, has_use_cases, .. }) = table.get(name) else {
            anyhow::bail!("there is no set `{name}`")
        };
        ensure!(figures.ndcg_at_10 >= *floor, "the nDCG@10 of {name} is below {floor}");
        let is_sure_enough = figures.high >= 40.0 && figures.high_right >= 90.0 && figures.high_unserved <= Some(6.0);
        ensure!(is_sure_enough || !has_use_cases, "`high` confidence is too rare or too often wrong on {name}");
    }
    let Some(floor) = options.at_least else { return Ok(()) };
    ensure!(mean(table) >= floor, "the mean nDCG@10 is below {floor}");
    // In a real API, the neighbours of an operation have all of its words.
    let is_honest = |Row { figures, matches, .. }: &Row| {
        let is_real_api = figures.high_unserved.is_some();
        let is_exact_fair =
            |matches: &Matches| (is_real_api || matches.wrongly_exact <= 2.0) && matches.titles_exact >= 90.0;
        figures.wrongly_none <= 2.0 && matches.as_ref().is_none_or(is_exact_fair)
    };
    ensure!(table.values().all(is_honest), "`match` is wrong too often");
    Ok(())
}

/// The answers to a set's served queries, and to its unserved ones.
type HeldOut = (Vec<(Query, FindResponse)>, Vec<FindResponse>);

fn leave_one_out(sets: &mut [Set]) -> Result<Table> {
    let tuning = Tuning::new(sets)?;
    ensure!(tuning.folds().len() > 1, "--leave-one-out needs at least two sets, or one with a few providers");
    let mut answers: Vec<HeldOut> = sets.iter().map(|_| Default::default()).collect();
    for fold in tuning.folds() {
        let weights = tuning.without(&fold, sets)?;
        for (set, (served, unserved)) in sets.iter_mut().zip(&mut answers) {
            set.catalog.weights = weights;
            let find = |text: &str| measure::find(&set.catalog, text, &BTreeSet::new());
            for query in set.queries.iter().filter(|query| set.fold_of(query) == fold) {
                served.push((query.clone(), find(&query.query)?));
            }
            for (_, task) in set.unserved.iter().enumerate().filter(|(index, _)| set.fold_of_unserved(*index) == fold) {
                unserved.push(find(&task.query)?);
            }
        }
    }
    eprintln!("The best for all sets together: {:.2?}", tuning.without("", sets)?);
    let row = |(set, (served, unserved)): (&Set, &HeldOut)| {
        let answers: Vec<Answered<'_>> =
            served.iter().map(|(query, answer)| Answered { query, answer: answer.clone() }).collect();
        (
            set.name(),
            Row { figures: measure::figures(&answers, unserved), matches: None, has_use_cases: set.has_use_cases },
        )
    };
    Ok(sets.iter().zip(&answers).map(row).collect())
}
