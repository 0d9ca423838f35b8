//! The commands that `cargo xtask` compiles on first use, so that a first `dev` does not wait for them.

mod bench;
mod enrich;
mod eval;

use std::{
    path::Path,
    process::{Command, ExitCode},
};

use clap::Parser;
use toolbooth_upkeep::{check, diff, import};
use xtask::{build, setup, site, wasm};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write catalog sources from an API's own description
    Import(import::Options),
    /// Have a language model write use cases for the tools that have none
    Enrich(enrich::Options),
    /// List the tools that cannot run or, with --live, try those that can against their providers
    Check(check::Options),
    /// Show what changed in the catalog since a commit, as Markdown
    Diff(diff::Options),
    /// Measure how well find ranks on labelled queries
    Eval(eval::Options),
    /// Measure Toolbooth beside the runtime's own floors
    Bench(bench::Options),
}

fn dev(state: &Path) -> Command {
    let mut dev = Command::new(setup::program(setup::XTASK, setup::Profile::Quick));
    dev.args(["dev", "--direct", "--port", "0", "--state"]).arg(state);
    dev
}

fn main() -> ExitCode {
    let home = setup::home();
    toolbooth_builder::exit_code(match import::parse_with_advice() {
        Task::Import(options) => import::import(&options, &home, import::Importer::Xtask),
        Task::Enrich(options) => enrich::enrich(&options),
        Task::Check(options) => check::check(&options, &home, &dev),
        Task::Diff(options) => diff::diff(&options, &home),
        Task::Eval(options) => eval::eval(&options),
        Task::Bench(options) => bench::bench(&options),
    })
}
