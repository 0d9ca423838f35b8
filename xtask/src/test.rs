//! `cargo xtask test`, `soak`, `hostile` and `conform`: each installs and builds what its tests need, then runs them.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;
use toolbooth_builder::model::DEFAULT_MODEL;

use crate::{
    package,
    setup::{self, Profile, cargo, run},
    wasm,
};

#[derive(Default, clap::Args)]
pub struct Against {
    /// Run each gateway from the package in this folder, unless its test needs a development build
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
}

const PACKAGES: [&str; 7] =
    ["--workspace", "--exclude", "toolbooth-worker", "--exclude", "toolbooth-bench-*", "--exclude", "xtask*"];
/// The tests mostly wait for the runtime, so more of them can run at once than there are cores.
const THREADS: &str = "6";

pub fn run_tests(against: &Against, arguments: &[String]) -> Result<()> {
    let mut tests = prepare(against)?;
    if arguments.is_empty() {
        // There are no doctests, and looking for them takes a minute.
        tests.arg("--tests");
    }
    run(tests.args(arguments), "Some tests failed.")
}

pub fn soak(against: &Against, is_of_cluster: bool) -> Result<()> {
    let mut tests = prepare(against)?;
    if is_of_cluster {
        tests.env("TEST_SEAWEEDFS", setup::seaweedfs()?);
    }
    let name = if is_of_cluster { "cluster" } else { "soak" };
    run(tests.args(["--test", name, "--", "--nocapture"]), "The soak failed.")
}

pub fn hostile() -> Result<()> {
    run(
        prepare(&Against::default())?.args(["--test", "hostile", "--", "--nocapture"]),
        "The hostile mix passed a limit.",
    )
}

pub fn conform(documents: &Path) -> Result<()> {
    let mut tests = prepare(&Against::default())?;
    tests.env("TOOLBOOTH_DOCUMENTS", std::path::absolute(documents)?);
    run(tests.args(["--test", "conform", "--", "--nocapture"]), "The conformance run failed.")
}

/// Returns `cargo test`, for the caller to say which tests.
fn prepare(Against { against }: &Against) -> Result<Command> {
    setup::side_by_side([&install_tools, &|| wasm::build(false).map(drop), &compile_programs])?;
    let mut tests = cargo();
    tests.arg("test").args(PACKAGES).arg("--no-fail-fast");
    tests.env("TOOLBOOTH_XTASK", std::env::current_exe()?);
    match against {
        Some(folder) => tests.env("TEST_PACKAGE", folder.canonicalize()?).env("TEST_AGAINST_PACKAGE", "1"),
        None => tests.env("TEST_PACKAGE", quick_package()?),
    };
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        tests.env("RUST_TEST_THREADS", THREADS);
    }
    Ok(tests)
}

/// For the tests of the server itself.
fn quick_package() -> Result<PathBuf> {
    let folder = setup::root().join(".toolbooth/package");
    let programs = ["toolbooth-server", "toolbooth"].map(|name| setup::program(name, Profile::Quick));
    let model = std::env::var("TOOLBOOTH_MODEL").unwrap_or(DEFAULT_MODEL.to_owned());
    package::assemble(&folder, programs, &model, false).map(|()| folder)
}

fn install_tools() -> Result<()> {
    setup::node_tools()?;
    setup::npm_packages("tests/node", "the tests' clients, servers and checkers")?;
    setup::npm_packages("clients/typescript", "TypeScript")?;
    setup::python_tools()
}

fn compile_programs() -> Result<()> {
    setup::compile(setup::WORKBENCH, Profile::Quick)?;
    // With the same packages and targets as the tests, the programs share their compiled dependencies.
    let mut build = cargo();
    build.arg("build").args(PACKAGES).args(["--bin", "toolbooth", "--bin", "toolbooth-server", "--test", "gateway"]);
    run(&mut build, "The programs or the tests did not compile.")
}
