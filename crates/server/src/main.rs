//! `toolbooth-server`: runs the Worker on workerd, on the operator's own machines, and looks after its catalog.

mod catalog;
mod config;
mod disk;
mod folder;
mod node;
mod options;
mod package;
mod runtime;
mod serve;
mod spans;
mod traces;

use std::{
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use anyhow::Result;
use clap::Parser;
use toolbooth_builder::{Home, exit_code};
use toolbooth_terms::network::PrivateHosts;
use toolbooth_upkeep::{check, diff, import};

use self::{options::Options, package::Package};

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    task: Task,
    /// A file of NAME=value lines. The environment wins over it [default for serve: settings.env in --data]
    #[arg(long, value_name = "FILE", global = true)]
    settings: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Run the gateway until it is told to stop
    Serve(Options),
    /// Write catalog sources from an API's own description
    Import(import::Options),
    /// List the tools that cannot run or, with --live, try those that can against their providers
    Check {
        #[command(flatten)]
        options: check::Options,
        /// As for serve
        #[arg(long, value_name = "HOST[:PORT]")]
        allow_private: Vec<String>,
    },
    /// Show what changed in the catalog since a commit or a copy, as Markdown
    Diff(diff::Options),
}

fn main() -> ExitCode {
    exit_code(perform(import::parse_with_advice()))
}

fn perform(Arguments { task, settings }: Arguments) -> Result<()> {
    let package = Package::of_this_program()?;
    if let Some(file) = &settings {
        anyhow::ensure!(file.is_file(), "there is no file {}", file.display());
    }
    // Only `serve` embeds, and it keeps the vectors with its data.
    let home = Home { catalog: package.catalog(), models: PathBuf::new(), variable_files: Vec::from_iter(settings) };
    match task {
        Task::Serve(options) => serve::serve(&options, package, home),
        Task::Import(options) => import::import(&options, &home, import::Importer::Server),
        Task::Diff(options) => diff::diff(&options, &home),
        Task::Check { options, allow_private } => {
            let private_hosts = options::private_hosts(&allow_private, &home.all_variables()?)?;
            catalog::warn_of_what_serve_refuses(options.sources(), &home, private_hosts.clone())?;
            check::check(&options, &home, &|data| trial_server(&package, &home, &private_hosts, data))
        }
    }
}

/// It has the operator's provider keys, and must not join the cluster or raise the alerts that the same settings name.
fn trial_server(package: &Package, home: &Home, private_hosts: &PrivateHosts, data: &Path) -> Command {
    let mut command = Command::new(package.server());
    command.args(["serve", "--listen", "127.0.0.1:0", "--data"]).arg(data);
    command.arg("--allow-private").arg(private_hosts.to_string());
    for file in &home.variable_files {
        command.arg("--settings").arg(file);
    }
    for name in options::CLUSTER_SETTINGS.into_iter().chain(["TOOLBOOTH_WEBHOOK_URL"]) {
        command.env(name, "");
    }
    command
}
