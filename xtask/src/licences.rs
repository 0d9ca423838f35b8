//! The licences of what a package has from others.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use serde::Deserialize;
use toolbooth_builder::model::DEFAULT_MODEL;

use crate::setup::{WASM_TARGET, cargo, root};

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Crate>,
}

#[derive(Deserialize)]
struct Crate {
    name: String,
    version: String,
    license: Option<String>,
    /// `None` for one of ours.
    source: Option<String>,
    manifest_path: PathBuf,
}

fn cargo_output(arguments: &[&str]) -> Result<String> {
    let output = cargo().args(arguments).output()?;
    ensure!(output.status.success(), "`cargo {}` failed: {}", arguments[0], String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// Each as its name and version.
fn linked_crates() -> Result<BTreeSet<String>> {
    let tree = ["tree", "--edges", "normal", "--prefix", "none", "--format", "{p}"];
    let programs = cargo_output(&[&tree[..], &["-p", "toolbooth-server", "-p", "toolbooth-cli"]].concat())?;
    let worker = cargo_output(&[&tree[..], &["-p", "toolbooth-worker", "--target", WASM_TARGET]].concat())?;
    let lines = programs.lines().chain(worker.lines());
    Ok(lines.map(|line| line.split(' ').take(2).collect::<Vec<_>>().join(" ")).collect())
}

fn texts_in(folder: &Path) -> Result<Vec<String>> {
    let is_licence = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
        path.is_file()
            && ["LICENSE", "LICENCE", "COPYING", "NOTICE", "UNLICENSE"].iter().any(|start| name.starts_with(start))
    };
    let files: BTreeSet<PathBuf> =
        fs::read_dir(folder)?.flatten().map(|entry| entry.path()).filter(is_licence).collect();
    files.into_iter().map(|file| Ok(String::from_utf8_lossy(&fs::read(file)?).into_owned())).collect()
}

/// A list of the crates, and then each text once, under the crates that have it.
fn of_crates() -> Result<String> {
    let platforms = ["--filter-platform", "host-tuple", "--filter-platform", WASM_TARGET];
    let metadata: Metadata =
        serde_json::from_str(&cargo_output(&[&["metadata", "--format-version", "1"][..], &platforms].concat())?)?;
    let linked = linked_crates()?;
    let mut notice = "The programs and the Worker have these Rust crates in them.\n\n".to_owned();
    let mut holders: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for Crate { name, version, license, source, manifest_path } in metadata.packages {
        let id = format!("{name} v{version}");
        if source.is_some() && linked.contains(&id) {
            notice.push_str(&format!("{id}: {}\n", license.as_deref().unwrap_or("see its text below")));
            for text in texts_in(&manifest_path.with_file_name(""))? {
                holders.entry(text).or_default().push(id.clone());
            }
        }
    }
    notice.extend(holders.iter().map(|(text, ids)| format!("\n======== {}\n\n{text}", ids.join(", "))));
    Ok(notice)
}

pub fn write(folder: &Path, model: &str) -> Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("crates.txt"), of_crates()?)?;
    let apache = fs::read_to_string(root().join("LICENSE"))?;
    let workerd = "workerd is by Cloudflare, under the Apache License 2.0, and is here unchanged. It has V8, BoringSSL, \
        SQLite and other\nlibraries in it, whose notices are with its source: https://github.com/cloudflare/workerd";
    fs::write(folder.join("workerd.txt"), format!("{workerd}\n\n{apache}"))?;
    let about_model = match model {
        DEFAULT_MODEL => format!("The model is {model}, under the Apache License 2.0.\n\n{apache}"),
        _ => "The model was chosen by whoever built this package, and is under its own licence.\n".to_owned(),
    };
    Ok(fs::write(folder.join("model.txt"), about_model)?)
}
