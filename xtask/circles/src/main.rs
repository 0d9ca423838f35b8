//! Fails if files of one crate import each other in a circle: `cargo run --package toolbooth-circles`.
//!
//! A file imports the file that defines an item that it names, however many re-exports lie between. A `mod` line and a
//! `pub use` import nothing, and test code is left out. Types are not inferred, so a method call is not followed.

mod graph;
mod modules;
mod read;
#[cfg(test)]
mod tests;

use std::{
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::graph::{Circle, Graph};

fn main() -> Result<ExitCode> {
    let (workspace, roots) = crate_roots()?;
    let mut circles = Vec::new();
    for root in &roots {
        circles.extend(Graph::of(&read::read_crate(root)?).circles());
    }
    for circle in &circles {
        print(circle, &workspace);
    }
    println!("Circles of imports in {} crates: {}", roots.len(), circles.len());
    Ok(if circles.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The workspace's folder, and the first file of each of its libraries and programs.
fn crate_roots() -> Result<(PathBuf, Vec<PathBuf>)> {
    let cargo = std::env::var_os("CARGO").unwrap_or("cargo".into());
    let output = Command::new(cargo).args(["metadata", "--no-deps", "--format-version", "1"]).output()?;
    ensure!(output.status.success(), "cargo metadata failed: {}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout)?;

    let path = |value: &Value| value.as_str().map(PathBuf::from).context("cargo metadata lacks a path");
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let targets = packages.flat_map(|package| package["targets"].as_array()).flatten();
    let roots = targets.filter(|target| target["kind"][0] != "test").map(|target| path(&target["src_path"]));
    Ok((path(&metadata["workspace_root"])?, roots.collect::<Result<_>>()?))
}

fn print(circle: &Circle, workspace: &Path) {
    let shown = |file: &Path| file.strip_prefix(workspace).unwrap_or(file).display().to_string();
    println!("These files import each other:");
    for ((from, to), names) in circle {
        let names: Vec<String> = names.iter().map(|(name, line)| format!("{name} (line {line})")).collect();
        println!("  {} -> {}: {}", shown(from), shown(to), names.join(", "));
    }
    println!();
}
