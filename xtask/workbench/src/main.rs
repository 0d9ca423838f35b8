//! The commands that `cargo xtask` compiles on first use, so that a first `dev` does not wait for them.

mod bench;
mod check;
mod enrich;
mod eval;
mod import;

use std::process::ExitCode;

use clap::Parser;
use xtask::{build, local_account, model, repeats, setup, site, sources, variables, wasm};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write catalog sources from an API's own description
    #[command(subcommand)]
    Import(import::Kind),
    /// Have a language model write use cases for the tools that have none
    Enrich(enrich::Options),
    /// List the tools that cannot run or, with --live, try those that can against their providers
    Check(check::Options),
    /// Measure how well find ranks on labelled queries
    Eval(eval::Options),
    /// Measure Toolbooth beside the runtime's own floors
    Bench(bench::Options),
}

fn main() -> ExitCode {
    xtask::exit_code(match Task::parse() {
        Task::Import(kind) => import::import(kind),
        Task::Enrich(options) => enrich::enrich(&options),
        Task::Check(options) => check::check(&options),
        Task::Eval(options) => eval::eval(&options),
        Task::Bench(options) => bench::bench(&options),
    })
}
