//! `toolbooth-server`, run from its package.

mod first_start;
mod private;
mod proxy;
mod reload;
mod stopping;
mod traces;

use std::{path::Path, process::Command};

use toolbooth_tests::{
    Runner, Setup,
    process::{Finished, finished},
};

fn node(name: &str) -> Setup {
    Setup::new(name).run_by(Runner::Package).env("TOOLBOOTH_KEYWORDS_ONLY", "1")
}

/// Runs one of a package's programs to its end, with an empty environment.
async fn run(program: &Path, arguments: &[&str]) -> Finished {
    let mut command = Command::new(program);
    command.args(arguments).env_clear();
    finished(command).await
}
