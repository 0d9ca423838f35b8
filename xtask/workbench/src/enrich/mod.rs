//! `cargo xtask enrich`: a language model writes use cases, into files that are reviewed like other sources.

mod endpoint;
mod files;
mod judge;
mod prompt;

use std::{
    path::PathBuf,
    sync::{Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use toolbooth_builder::{model::Model, progress, recipe, sources::read_folder};
use toolbooth_catalog::Catalog;
use toolbooth_embedder::DEFAULT_MODEL;

use self::{endpoint::Endpoint, files::Files, judge::Judge, prompt::Question};
use crate::setup::home;

/// A provider's whole file is written each time, so answers are saved together.
const SAVE_EVERY: Duration = Duration::from_millis(250);
const REPORT_EVERY: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Options {
    /// The base URL of an OpenAI-compatible API, such as http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL")]
    endpoint: String,
    /// The language model's name there
    #[arg(long, value_name = "NAME")]
    model: String,
    /// The environment variable that holds the endpoint's key, if it needs one
    #[arg(long, value_name = "NAME", default_value = "TOOLBOOTH_ENRICH_KEY")]
    key_env: String,
    /// The catalog's sources [default: catalog-src]
    #[arg(long, value_name = "DIR")]
    catalog: Option<PathBuf>,
    /// Only this provider's tools
    #[arg(long, value_name = "ID")]
    provider: Vec<String>,
    /// How many requests are under way at once
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=64))]
    parallel: u8,
    /// The most tokens in a reply. A model that reasons first needs more
    #[arg(long, value_name = "N", default_value_t = 300)]
    max_tokens: u32,
    /// State the likely token count, and ask nothing
    #[arg(long)]
    dry_run: bool,
    /// The sentence transformer that judges the use cases
    #[arg(long, value_name = "NAME|DIR", env = "TOOLBOOTH_MODEL", default_value = DEFAULT_MODEL)]
    embedding_model: String,
    /// Judge them by their words alone
    #[arg(long, env = "TOOLBOOTH_KEYWORDS_ONLY", value_parser = clap::builder::BoolishValueParser::new())]
    keywords_only: bool,
}

#[derive(Default)]
struct Tally {
    answered: usize,
    unanswered: usize,
    offered: usize,
    kept: usize,
}

pub fn enrich(options: &Options) -> Result<()> {
    let key = std::env::var(&options.key_env).ok().filter(|key| !key.trim().is_empty());
    let endpoint = Endpoint::new(&options.endpoint, &options.model, key, options.max_tokens)?;
    let folder = options.catalog.clone().unwrap_or_else(|| home().catalog);
    let mut sources = read_folder(&folder)?;
    let mut files = Files::take(&folder, &mut sources)?;
    let checked = toolbooth_compiler::check(&sources, &Default::default()).without_expectations();
    let is_chosen = |id: &String| options.provider.is_empty() || options.provider.contains(id);
    let bare = checked.contracts().filter(|tool| tool.use_cases.is_empty() && is_chosen(&tool.provider.id));
    let questions: Vec<Question> = bare.map(Question::about).filter(|question| !files.answers(question)).collect();
    let unknown = options.provider.iter().find(|id| checked.contracts().all(|tool| tool.provider.id != **id)).cloned();
    let passages = checked.passages();
    let catalog = Catalog::open(recipe::bundle_of(checked.link(None), false)?)?;
    ensure!(unknown.is_none(), "the catalog has no provider `{}`", unknown.unwrap_or_default());

    let tokens = questions.iter().map(Question::likely_tokens);
    let (sent, received) = tokens.fold((0, 0), |all, one| (all.0 + one.0, all.1 + one.1));
    println!(
        "{} of {} tools need use cases: about {sent} tokens in and {received} out.",
        questions.len(),
        catalog.tool_count()
    );
    if options.dry_run || questions.is_empty() {
        return Ok(());
    }
    let embedder = Model::new(options.embedding_model.clone(), options.keywords_only).open(false, &home())?;
    let judge = Judge::new(catalog, embedder, &passages)?;
    let asked = ask_all(&questions, &endpoint, &judge, &mut files, options);
    files.save()?;
    let Tally { answered, unanswered, offered, kept } = asked?;
    println!("Kept {kept} of {offered} use cases for {answered} tools. Review the use-cases.model.yaml files.");
    ensure!(
        unanswered == 0,
        "{unanswered} replies had no use case; run this again, with a higher --max-tokens if the model reasons first"
    );
    Ok(())
}

fn ask_all(
    questions: &[Question],
    endpoint: &Endpoint,
    judge: &Judge,
    files: &mut Files,
    options: &Options,
) -> Result<Tally> {
    let waiting = Mutex::new(questions.iter());
    let next = || waiting.lock().ok()?.next();
    thread::scope(|scope| {
        let (sender, replies) = mpsc::sync_channel(0);
        for _ in 0..options.parallel {
            let sender = sender.clone();
            scope.spawn(move || {
                while next().is_some_and(|question| sender.send((question, endpoint.ask(question))).is_ok()) {}
            });
        }
        drop(sender);
        let mut tally = Tally::default();
        let mut failure = None;
        let mut reported_at = Instant::now();
        loop {
            let started_at = Instant::now();
            while let Some(left) = SAVE_EVERY.checked_sub(started_at.elapsed()) {
                match replies.recv_timeout(left) {
                    Ok((question, Ok(reply))) => tally.take(question, &reply, judge, files, &options.model)?,
                    Ok((_, Err(error))) => {
                        // Nothing more is asked, but what is under way is paid for and so is kept.
                        while next().is_some() {}
                        failure =
                            Some(error.context("stopped; what was answered is saved, so run this again to go on"));
                    }
                    Err(mpsc::RecvTimeoutError::Timeout) => {}
                    Err(mpsc::RecvTimeoutError::Disconnected) => return failure.map_or(Ok(tally), Err),
                }
            }
            files.save()?;
            if reported_at.elapsed() >= REPORT_EVERY {
                reported_at = Instant::now();
                progress(&format!("{} of {} tools", tally.answered + tally.unanswered, questions.len()));
            }
        }
    })
}

impl Tally {
    fn take(&mut self, question: &Question, reply: &str, judge: &Judge, files: &mut Files, model: &str) -> Result<()> {
        let offered = question.use_cases_in(reply);
        if offered.is_empty() {
            self.unanswered += 1;
            return Ok(());
        }
        self.answered += 1;
        self.offered += offered.len();
        let kept = judge.helpful(&question.tool_id, offered)?;
        self.kept += kept.len();
        files.record(question, model, kept);
        Ok(())
    }
}
