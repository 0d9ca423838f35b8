//! `cargo xtask fuzz`: runs `cargo fuzz` on the parsers, each from its kept inputs.

use std::{fs, path::PathBuf, process::Command};

use anyhow::Result;

use crate::setup::{cargo, root, run, step};

const CARGO_FUZZ_VERSION: &str = "^0.13";
const TARGETS: [&str; 7] = ["reply", "events", "request", "expression", "yaml", "tokens", "bundle"];

#[derive(clap::Args)]
pub struct Options {
    /// The default is all of them, one after another
    #[arg(value_parser = TARGETS)]
    targets: Vec<String>,
    /// For each target
    #[arg(long, default_value_t = 600)]
    seconds: u32,
}

pub fn fuzz(options: &Options) -> Result<()> {
    let program = install()?;
    for target in TARGETS {
        if !options.targets.is_empty() && !options.targets.iter().any(|wanted| wanted == target) {
            continue;
        }
        let kept = format!("fuzz/kept/{target}");
        let corpus = root().join(".toolbooth/fuzz").join(target);
        fs::create_dir_all(&corpus)?;
        let mut fuzzer = Command::new(&program);
        // The parsers have no unsafe code, and a sanitizer would need a nightly compiler.
        fuzzer.current_dir(root()).args(["run", "--sanitizer", "none", "--features", "libfuzzer", target]);
        fuzzer.arg(corpus).args([&kept, "--", "-timeout=10"]);
        fuzzer.args([format!("-max_total_time={}", options.seconds), format!("-artifact_prefix={kept}/")]);
        fuzzer.env("CARGO_PROFILE_RELEASE_LTO", "off");
        run(&mut fuzzer, &format!("What it found is now in {kept}, where the tests replay it."))?;
    }
    Ok(())
}

fn install() -> Result<PathBuf> {
    let folder = root().join(".toolbooth/cargo-fuzz");
    let program = folder.join("bin/cargo-fuzz").with_extension(std::env::consts::EXE_EXTENSION);
    if !program.exists() {
        let mut install = cargo();
        install.args(["install", "--locked", "--debug", "--root"]).arg(&folder);
        install.args(["cargo-fuzz", "--version", CARGO_FUZZ_VERSION]);
        step("Installing cargo-fuzz into .toolbooth", || {
            run(&mut install, "Check that cargo can reach its registry.")
        })?;
    }
    Ok(program)
}
