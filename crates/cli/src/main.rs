//! `toolbooth`: the gateway from a terminal.

mod account;
mod admin;
mod answer;
mod approvals;
mod backup;
mod batch;
mod budget;
mod connections;
mod failure;
mod files;
mod gateway;
mod interrupt;
mod invoke;
mod login;
mod members;
mod page;
mod person;
mod rules;
mod runs;
mod saved;
mod show;
mod statement;
#[cfg(test)]
mod tests;
mod text_file;
mod tools;
mod webhooks;
mod yaml;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::{
    failure::{Exit, Outcome},
    gateway::Gateway,
    show::Screen,
};

const AFTER_HELP: &str = "Exit codes: 0 done, 1 unexpected, 2 bad request, 3 not allowed, 4 blocked for money, \
    approval or a connection, 5 the run did not complete, 6 not found, 7 conflict, 8 gateway unavailable, \
    130 interrupted.";

/// Finds, describes and runs API tools through a Toolbooth gateway.
#[derive(Parser)]
#[command(name = "toolbooth", version, after_help = AFTER_HELP)]
struct Cli {
    /// The gateway [default: the one you logged in to, or http://127.0.0.1:8787]
    #[arg(long, global = true, env = "TOOLBOOTH_URL", help_heading = "Gateway")]
    url: Option<String>,
    /// Prefer the variable: other users can read a command line
    #[arg(long, global = true, env = "TOOLBOOTH_API_KEY", hide_env_values = true, help_heading = "Gateway")]
    api_key: Option<String>,
    /// Print the gateway's JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Tools(tools::Command),
    /// Run a tool, and wait for it to end
    Invoke(Box<invoke::Options>),
    /// Read and stop runs
    #[command(subcommand)]
    Runs(runs::Command),
    /// Run a tool for each row of a CSV or JSON Lines file, under one total
    Batch(Box<batch::Options>),
    /// Read and stop batches
    #[command(subcommand)]
    Batches(batch::Command),
    /// Upload, list and delete files for tools to take
    #[command(subcommand)]
    Files(files::Command),
    /// List, approve and deny the calls that wait for the owner
    Approvals {
        #[command(subcommand)]
        command: Option<approvals::Command>,
    },
    /// List, add and remove your own accounts at providers
    Connections {
        #[command(subcommand)]
        command: Option<connections::Command>,
    },
    /// Show and set the rules that calls must pass
    Rules(rules::Options),
    /// List, add and test the account's webhooks
    Webhooks {
        #[command(subcommand)]
        command: Option<webhooks::Command>,
    },
    #[command(flatten)]
    Account(account::Command),
    /// Sign in through the browser, or save a key
    Login(login::Options),
    /// Forget the saved sign-in, and revoke it if it came from the browser
    Logout,
    /// The operator's commands
    Admin {
        #[arg(long, env = "TOOLBOOTH_ADMIN_TOKEN", hide_env_values = true)]
        admin_token: String,
        #[command(subcommand)]
        command: admin::Command,
    },
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
}

fn run(cli: Cli, screen: &Screen) -> Outcome {
    let gateway = Gateway::new(cli.url, cli.api_key)?;
    match cli.command {
        Command::Tools(command) => tools::run(command, &gateway, screen),
        Command::Invoke(options) => invoke::run(*options, &gateway, screen),
        Command::Runs(command) => runs::run(command, &gateway, screen),
        Command::Batch(options) => batch::start(*options, &gateway, screen),
        Command::Batches(command) => batch::run(command, &gateway, screen),
        Command::Files(command) => files::run(command, &gateway, screen),
        Command::Approvals { command } => approvals::run(command, &gateway, screen),
        Command::Connections { command } => connections::run(command, &gateway, screen),
        Command::Rules(options) => rules::run(&options, &gateway, screen),
        Command::Webhooks { command } => webhooks::run(command, &gateway, screen),
        Command::Account(command) => account::run(command, &gateway, screen),
        Command::Login(options) => login::run(&options, &gateway),
        Command::Logout => login::log_out(&gateway),
        Command::Admin { admin_token, command } => admin::run(command, &gateway.with_key(admin_token), screen),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "toolbooth", &mut script);
            show::write(&script)
        }
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let screen = Screen { json: cli.json };
    let Err(failure) = run(cli, &screen) else { return ExitCode::SUCCESS };
    if failure.exit != Exit::Done {
        screen.failure(&failure);
    }
    ExitCode::from(failure.exit as u8)
}
