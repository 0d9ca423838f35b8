//! `cargo xtask test`, `soak`, `hostile` and `conform`: each installs and builds what its tests need, then runs them.

use std::{path::Path, process::Command};

use anyhow::Result;

use crate::{
    setup::{self, Profile, cargo, run},
    wasm,
};

const PACKAGES: [&str; 7] =
    ["--workspace", "--exclude", "toolbooth-worker", "--exclude", "toolbooth-bench-*", "--exclude", "xtask*"];
/// The tests mostly wait for the runtime, so more of them can run at once than there are cores.
const THREADS: &str = "6";

pub fn run_tests(arguments: &[String]) -> Result<()> {
    let mut tests = prepare()?;
    if arguments.is_empty() {
        // There are no doctests, and looking for them takes a minute.
        tests.arg("--tests");
    }
    run(tests.args(arguments), "Some tests failed.")
}

pub fn soak() -> Result<()> {
    run(prepare()?.args(["--test", "soak", "--", "--nocapture"]), "The soak failed.")
}

pub fn hostile() -> Result<()> {
    run(prepare()?.args(["--test", "hostile", "--", "--nocapture"]), "The hostile mix passed a limit.")
}

pub fn conform(documents: &Path) -> Result<()> {
    let mut tests = prepare()?;
    tests.env("TOOLBOOTH_DOCUMENTS", std::path::absolute(documents)?);
    run(tests.args(["--test", "conform", "--", "--nocapture"]), "The conformance run failed.")
}

/// Returns `cargo test`, for the caller to say which tests.
fn prepare() -> Result<Command> {
    setup::side_by_side([&install_tools, &|| wasm::build(false).map(drop), &compile_programs])?;
    let mut tests = cargo();
    tests.arg("test").args(PACKAGES).arg("--no-fail-fast");
    tests.env("TOOLBOOTH_XTASK", std::env::current_exe()?);
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        tests.env("RUST_TEST_THREADS", THREADS);
    }
    Ok(tests)
}

fn install_tools() -> Result<()> {
    setup::node_tools()?;
    setup::npm_packages("tests/node", "the tests' clients, servers and checkers")?;
    setup::npm_packages("clients/typescript", "TypeScript")?;
    setup::python_tools()
}

fn compile_programs() -> Result<()> {
    setup::compile(setup::WORKBENCH, Profile::Quick)?;
    // With the same packages and targets as the tests, the CLI shares their compiled dependencies.
    let mut build = cargo();
    build.arg("build").args(PACKAGES).args(["--bin", "toolbooth", "--test", "gateway"]);
    run(&mut build, "The CLI or the tests did not compile.")
}
