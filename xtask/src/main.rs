//! `cargo xtask`: builds, runs and tests Toolbooth.

mod deploy;
mod dev;
mod fuzz;
mod greeting;
mod key_packs;
mod licences;
mod package;
mod test;

use std::{net::Ipv4Addr, process::ExitCode};

use anyhow::Result;
use clap::Parser;
use toolbooth_builder::sources::Sources;
use xtask::{
    build, local_account,
    setup::{self, Profile, cargo, run},
    site, wasm,
};

/// Whatever follows a command that the workbench carries out.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
struct Forwarded {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<std::ffi::OsString>,
}

impl Forwarded {
    /// A help page is not worth the minutes that optimizing takes.
    fn profile_for_measuring(&self) -> Profile {
        let asks_for_help = self.arguments.iter().any(|argument| argument == "-h" || argument == "--help");
        if asks_for_help { Profile::Quick } else { Profile::Optimized }
    }
}

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, runs and tests Toolbooth")]
enum Task {
    /// Check and compile the catalog, and build the Worker if it is stale
    Build(build::Options),
    /// Run the gateway and the sandbox provider on loopback, with a funded account
    Dev(dev::Options),
    /// Install what is missing, then run every test
    Test {
        #[command(flatten)]
        against: test::Against,
        /// Passed to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Write catalog sources from an API's own description
    Import(Forwarded),
    /// Have a language model write use cases for the tools that have none
    Enrich(Forwarded),
    /// List the tools that cannot run or, with --live, try those that can against their providers
    Check(Forwarded),
    /// Show what changed in the catalog since a commit, as Markdown
    Diff(Forwarded),
    /// Write the JSON Schemas for source files into schemas/
    Schemas,
    /// Build for production, check the result, and upload it to Cloudflare
    Deploy(deploy::Options),
    /// Write a folder, and an archive of it, that runs the gateway on your own machines
    Package(package::Options),
    /// Import each OpenAPI document in a folder, and let Prism judge the requests that its tools send
    Conform {
        #[arg(value_name = "DIR")]
        documents: std::path::PathBuf,
    },
    /// Measure how well find ranks on labelled queries
    Eval(Forwarded),
    /// Measure Toolbooth beside the runtime's own floors
    Bench(Forwarded),
    /// Drive an account through seeded faults, with an auditor checking every step
    Simulate {
        /// See `cargo xtask simulate -- --help`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Make 5,000 mixed calls on workerd while killing it again and again
    Soak {
        /// Use three nodes over SeaweedFS, and kill, pause and restart them and their store
        #[arg(long)]
        cluster: bool,
        #[command(flatten)]
        against: test::Against,
    },
    /// Measure time and memory under the costliest requests that are known
    Hostile,
    /// Feed the parsers generated input, and keep what breaks them as tests
    Fuzz(fuzz::Options),
    /// Run only the sandbox provider, for use beside `npx wrangler dev`
    Sandbox {
        #[arg(long, default_value_t = 8788)]
        port: u16,
    },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    toolbooth_builder::exit_code(perform(Task::parse()).await)
}

impl Task {
    fn sources_to_compile(&self) -> Option<&Sources> {
        match self {
            Self::Build(options) => Some(&options.sources),
            Self::Dev(options) => Some(&options.sources),
            Self::Deploy(options) => Some(&options.sources),
            _ => None,
        }
    }
}

/// Whether the optimized xtask should take over. It takes minutes to compile, which only a very large catalog repays.
fn need_optimized_xtask(sources: &Sources) -> bool {
    const WORTH_USING_FILES: usize = 1_000;
    const WORTH_COMPILING_FILES: usize = 20_000;
    let is_optimized_already = !cfg!(debug_assertions);
    if is_optimized_already {
        return false;
    }
    let is_compiled = setup::program(setup::XTASK, Profile::Optimized).exists();
    sources.have_more_files_than(if is_compiled { WORTH_USING_FILES } else { WORTH_COMPILING_FILES }, &setup::home())
}

async fn perform(task: Task) -> Result<()> {
    if task.sources_to_compile().is_some_and(need_optimized_xtask) {
        return setup::hand_over(setup::XTASK, Profile::Optimized);
    }
    match task {
        Task::Build(options) => build::build(&options),
        Task::Dev(options) => dev::serve(options).await,
        Task::Test { against, arguments } => test::run_tests(&against, &arguments),
        Task::Import(_) | Task::Enrich(_) | Task::Check(_) | Task::Diff(_) => {
            setup::hand_over(setup::WORKBENCH, Profile::Quick)
        }
        Task::Bench(forwarded) | Task::Eval(forwarded) => {
            setup::hand_over(setup::WORKBENCH, forwarded.profile_for_measuring())
        }
        Task::Schemas => build::editor_schemas(&setup::root().join("schemas")),
        Task::Deploy(options) => deploy::deploy(&options),
        Task::Package(options) => package::package(&options),
        Task::Conform { documents } => test::conform(&documents),
        Task::Fuzz(options) => fuzz::fuzz(&options),
        Task::Hostile => test::hostile(),
        Task::Soak { cluster, against } => test::soak(&against, cluster),
        Task::Simulate { arguments } => {
            let mut simulator = cargo();
            simulator.args(["run", "--profile", "fast", "--package", "toolbooth-simulator", "--"]);
            run(simulator.args(arguments), "The simulation did not pass.")
        }
        Task::Sandbox { port } => {
            let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
            println!("The sandbox provider is at http://{}", listener.local_addr()?);
            Ok(toolbooth_sandbox::serve(listener).await?)
        }
    }
}
