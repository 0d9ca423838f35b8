//! `check`: which tools cannot run, and whether those that can are what the catalog says.

mod capture;
mod compare;
mod gateway;
mod trial;

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, ensure};
use toolbooth_builder::{Home, recipe, sources::Sources, variables::Variables};
use toolbooth_catalog::records::Entry;
use toolbooth_wire::{Usd, contract::Effects};

use self::{capture::SourceText, gateway::Gateway, trial::Trial};
use crate::import::printable;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    sources: Sources,
    /// Only this tool, or this provider's tools
    #[arg(long, value_name = "ID")]
    only: Vec<String>,
    /// Run each read tool's first example, with the keys in the environment or the file of settings. It costs real money
    #[arg(long)]
    live: bool,
    /// Go ahead without asking if the calls can cost at most this many dollars
    #[arg(long, value_name = "USD", requires = "live", value_parser = |text: &str| text.parse::<Usd>().map_err(|cause| cause.to_string()))]
    max_usd: Option<Usd>,
    /// Add each reply to its tool's source, as a `captured` case
    #[arg(long, requires = "live")]
    save: bool,
}

impl Options {
    pub fn sources(&self) -> &Sources {
        &self.sources
    }
}

/// The first thing that stands between the tool and a run.
fn lack(entry: &Entry, secrets: &Variables) -> Option<String> {
    if let Err(obstacle) = &entry.offers.at(recipe::now()).terms {
        return Some(obstacle.clone());
    }
    let is_unset = |name: &&String| secrets.get(*name).is_none_or(|value| value.trim().is_empty());
    entry.settings.iter().find(is_unset).map(|name| format!("The secret {name} is not set."))
}

fn confirm(total: Usd, max_usd: Option<Usd>) -> Result<()> {
    if let Some(most) = max_usd {
        ensure!(total <= most, "the calls can cost ${total}, which is over --max-usd; choose fewer with --only");
        return Ok(());
    }
    print!("Type yes to spend up to ${total}: ");
    std::io::stdout().flush()?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    ensure!(
        ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()),
        "nothing was called; confirm, or pass --max-usd"
    );
    Ok(())
}

/// For `--live`: the command that serves on a free port, and keeps its data in the folder.
pub type Serve<'a> = &'a dyn Fn(&Path) -> Command;

pub fn check(options: &Options, home: &Home, serve: Serve<'_>) -> Result<()> {
    let checked = toolbooth_compiler::check(&options.sources.read(home)?, &Default::default());
    if checked.has_errors() {
        return recipe::bundle_of(checked.link(None), false).map(drop);
    }
    let is_named = |entry: &Entry, id: &String| *id == entry.contract.tool_id || *id == entry.contract.provider.id;
    for id in &options.only {
        ensure!(checked.entries().any(|entry| is_named(entry, id)), "the catalog has no `{id}`");
    }
    let is_chosen = |entry: &&Entry| options.only.is_empty() || options.only.iter().any(|id| is_named(entry, id));
    let entries: Vec<&Entry> = checked.entries().filter(|entry| !entry.contract.sandbox).filter(is_chosen).collect();
    let secrets = home.variables(&entries.iter().flat_map(|entry| entry.settings.clone()).collect::<Vec<_>>())?;
    let mut runnable = Vec::new();
    for entry in &entries {
        match lack(entry, &secrets) {
            Some(lack) => println!("cannot run {}: {lack}", entry.contract.tool_id),
            None => runnable.push(*entry),
        }
    }
    println!("{} of {} tools can run.", runnable.len(), entries.len());
    if options.live { try_each(&runnable, options, &options.sources.folders(home), serve) } else { Ok(()) }
}

fn try_each(runnable: &[&Entry], options: &Options, folders: &[PathBuf], serve: Serve<'_>) -> Result<()> {
    let reads = runnable.iter().filter(|entry| entry.contract.effects == Effects::Read);
    let trials: Vec<Trial<'_>> = reads.filter_map(|entry| Trial::of(entry)).collect();
    let total = Usd::total(trials.iter().map(Trial::cost_max));
    println!("{} of them only read and have an example. Their providers can bill up to ${total}.", trials.len());
    if trials.is_empty() {
        return Ok(());
    }
    confirm(total, options.max_usd)?;
    let gateway = Gateway::start(folders, serve)?;
    let mut differing = 0;
    let mut owed = Usd::ZERO;
    for trial in &trials {
        // A provider that bills above its ceiling must not take the total past what was confirmed.
        ensure!(
            owed.saturating_add(trial.cost_max()) <= total,
            "providers have billed ${owed} already, so the rest was not called"
        );
        let tool_id = &trial.contract().tool_id;
        let source = SourceText::find(folders, tool_id)?;
        let run = gateway.run(trial)?;
        owed = owed.saturating_add(run.billing.base_charge_usd.unwrap_or(trial.cost_max()));
        let differences = compare::differences(trial, &run, &source.value()?);
        differences
            .iter()
            .for_each(|difference| println!("{}", printable(&format!("DIFFERS {tool_id}: {difference}"))));
        if differences.is_empty() {
            println!(
                "ok {tool_id}: charged ${} of at most ${}",
                run.billing.customer_charge_usd, run.billing.reserved_usd
            );
        }
        differing += usize::from(!differences.is_empty());
        if options.save {
            match source.add_case(folders, &run) {
                Ok(()) => println!("saved its reply in {}", source.path().display()),
                Err(cause) => println!("did not save the reply of {tool_id}: {cause:#}"),
            }
        }
    }
    ensure!(differing == 0, "{differing} of {} tools differ from the catalog", trials.len());
    Ok(())
}
