//! `cargo xtask package`: a folder, and an archive of it, that runs the gateway with no toolchain.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use toolbooth_builder::{
    files::files_in,
    model::Model,
    progress,
    recipe::{self, now},
    release::Release,
    sources::Sources,
};
use toolbooth_wire::{Millis, SECOND_MS};

use crate::{
    build, licences,
    setup::{self, Profile, home, root, run},
    site, wasm,
};

const SERVER: &str = "toolbooth-server";

#[derive(clap::Args)]
pub struct Options {
    /// The folder to write. The archive gets its name, with .tar.gz
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The sentence transformer: a name on Hugging Face, or a folder
    #[arg(long, value_name = "NAME|DIR", env = "TOOLBOOTH_MODEL", default_value = toolbooth_builder::model::DEFAULT_MODEL)]
    model: String,
}

pub fn package(options: &Options) -> Result<()> {
    let out: PathBuf = std::path::absolute(&options.out)?.components().collect();
    check_is_ours(&out)?;
    let server = setup::compile(SERVER, Profile::Optimized)?;
    let cli = setup::compile("toolbooth-cli", Profile::Optimized)?.with_file_name("toolbooth");
    assemble(&out, [server, cli], &options.model, true)?;

    let name = out.file_name().context("--out must end in a name")?;
    let mut archive = out.clone().into_os_string();
    archive.push(".tar.gz");
    let mut tar = Command::new("tar");
    tar.arg("-czf").arg(&archive).arg("-C").arg(out.join("..")).arg("--").arg(name);
    run(&mut tar, "The archive could not be written.")?;
    progress(&format!("Wrote {}", archive.display()));
    progress(&format!("Start it with: {} serve --data DIR", out.join(SERVER).display()));
    Ok(())
}

/// The folder is emptied, so it must hold nothing of the user's.
fn check_is_ours(out: &Path) -> Result<()> {
    const ENTRIES: &str = "CHANGELOG.md Dockerfile LICENSE README.md catalog-src docs licenses model release.json schemas \
        toolbooth toolbooth-server toolbooth.service worker workerd";
    let entries: Vec<_> = fs::read_dir(out).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
    let is_package =
        out.join(Release::FILE).exists() && entries.iter().all(|entry| ENTRIES.split(' ').any(|name| entry == name));
    ensure!(entries.is_empty() || is_package, "{} has other files than a package's; name a new folder", out.display());
    Ok(())
}

pub fn assemble(out: &Path, programs: [PathBuf; 2], model: &str, is_optimized: bool) -> Result<()> {
    setup::node_tools()?;
    fs::remove_dir_all(out).ok();
    fs::create_dir_all(out).with_context(|| format!("creating {}", out.display()))?;
    fs::write(out.join(Release::FILE), serde_json::to_vec_pretty(&release())?)?;
    add_model(&out.join("model"), model)?;

    let worker = out.join("worker");
    build::worker(&worker.join("build"), is_optimized)?;
    if is_optimized {
        wasm::shrink(&worker.join("build"))?;
    }
    fs::write(worker.join("wrangler.toml"), site::without_build()?.to_string())?;

    let files = [
        "node_modules/workerd/bin/workerd",
        "deploy/Dockerfile",
        "deploy/toolbooth.service",
        "LICENSE",
        "README.md",
        "CHANGELOG.md",
    ];
    for file in programs.into_iter().chain(files.map(|file| root().join(file))) {
        copy(&file, &out.join(file.file_name().unwrap_or_default()))?;
    }
    for folder in ["catalog-src", "docs", "schemas"] {
        files_in(&root().join(folder))?.iter().try_for_each(|(name, file)| copy(file, &out.join(folder).join(name)))?;
    }
    licences::write(&out.join("licenses"), model)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to))?;
    fs::copy(from, to).map(drop).with_context(|| format!("copying {}", from.display()))
}

/// With the shipped catalog's vectors, so that a first start embeds nothing.
fn add_model(folder: &Path, model: &str) -> Result<()> {
    let options = toolbooth_compiler::Options { production: true, ..Default::default() };
    let checked = toolbooth_compiler::check(&Sources::default().read(&home())?, &options);
    if checked.has_errors() {
        return recipe::bundle_of(checked.link(None), false).map(drop);
    }
    let embedder = Model::new(model.to_owned(), false).open(true, &home())?.context("there is no model")?;
    embedder.prepare(folder, &checked.passages())
}

/// Outside a Git checkout, it is dated by when it is built.
fn release() -> Release {
    let described = Command::new("git").args(["log", "-1", "--format=%h %ct"]).current_dir(root()).output();
    let line = described.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    let read =
        |(commit, seconds): (&str, &str)| Some((commit.to_owned(), Millis(seconds.parse::<i64>().ok()? * SECOND_MS)));
    let (commit, date) = line.trim().split_once(' ').and_then(read).unwrap_or(("a build".to_owned(), now()));
    Release { version: env!("CARGO_PKG_VERSION").to_owned(), commit, date }
}
