//! The measures that need no runtime: search alone, what its shortlist loses, and a rebuild.

use std::{fs, path::Path, rc::Rc, time::Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use toolbooth_builder::progress;
use toolbooth_catalog::{
    Catalog,
    bundle::{Bundle, Section},
};

use super::{catalogs::Sample, report::median};
use crate::{
    eval::{dataset::Query, measure},
    setup::{cargo, target_dir},
};

/// The points of nDCG@10 that the shortlist loses beside scoring every tool.
pub fn shortlist_loss(bundle: &Path, queries: &[Query]) -> Result<f64> {
    let mut catalog = Catalog::open(fs::read(bundle)?)?;
    let shortlisted = measure::ndcg(&measure::answer(&catalog, queries)?);
    catalog.is_exhaustive = true;
    let exhaustive = measure::ndcg(&measure::answer(&catalog, queries)?);
    progress(&format!("nDCG@10 is {shortlisted:.2} with the shortlist and {exhaustive:.2} without"));
    Ok(exhaustive - shortlisted)
}

/// Microseconds for a top 10: ours, then tantivy's.
pub fn native_search(bundle: &Path, sample: &Sample, queries: &[Query]) -> Result<[f64; 2]> {
    let folder = tempfile::tempdir()?;
    let bundle = Bundle::open(Rc::new(fs::read(bundle)?))?;
    for section in [
        Section::Words,
        Section::WordLists,
        Section::Cards,
        Section::Pieces,
        Section::PieceVectors,
        Section::ToolVectors,
        Section::ToolSigns,
    ] {
        fs::write(
            folder.path().join(format!("{section:?}")),
            bundle.section(section).context("the bundle is damaged")?,
        )?;
    }
    let documents = sample.tools.iter().map(|tool| {
        let inputs = tool.input_schema.iter().filter_map(|schema| schema["properties"].as_object()).flatten();
        let described: String = inputs
            .map(|(name, input)| format!(" {name} {}", input["description"].as_str().unwrap_or_default()))
            .collect();
        format!(
            "{} {} {} {}{described}",
            tool.id,
            tool.title,
            tool.description,
            tool.category.as_deref().unwrap_or_default()
        )
    });
    let lines =
        |texts: Vec<String>| texts.iter().map(|text| text.replace(['\n', '\r'], " ") + "\n").collect::<String>();
    fs::write(folder.path().join("documents"), lines(documents.collect()))?;
    fs::write(folder.path().join("queries"), lines(queries.iter().map(|labelled| labelled.query.clone()).collect()))?;
    let mut command = cargo();
    command
        .args(["run", "--profile", "fast", "--package", "toolbooth-bench-search", "--target-dir"])
        .arg(target_dir().join("native"))
        .arg(folder.path());
    // Both sides may use this processor's instructions. Without them, x86-64 has no quick way to count bits.
    let output = command.env("RUSTFLAGS", "-C target-cpu=native").stderr(std::process::Stdio::inherit()).output()?;
    serde_json::from_slice(&output.stdout).context("the search benchmark failed")
}

/// Seconds for `cargo xtask build` after one tool's description is edited.
pub fn rebuild(folder: &Path, sample: &Sample, provider_url: &str) -> Result<f64> {
    fs::remove_dir_all(folder).ok();
    let files = sample.write_sources(&folder.join("catalog"), provider_url)?;
    let edited = files.iter().find(|path| path.ends_with("bench/call.json")).context("the sample has no paid tool")?;
    let build = || {
        let started = Instant::now();
        let output = cargo()
            .args(["xtask", "build", "--catalog"])
            .arg(folder.join("catalog"))
            .arg("--out")
            .arg(folder.join("out"))
            .output()?;
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        ensure!(output.status.success(), "{said}");
        Ok((started.elapsed().as_secs_f64(), said))
    };
    build()?;
    let timed = (0..3).map(|_| {
        let mut source: Value = serde_json::from_slice(&fs::read(edited)?)?;
        source["description"] = format!("Edited as number {}.", fastrand::u64(..)).into();
        fs::write(edited, source.to_string())?;
        let (seconds, said) = build()?;
        ensure!(
            said.contains("==> Embedding 1 of") && !said.contains(" Compiling "),
            "the rebuild did other work than it should:\n{said}"
        );
        Ok(seconds)
    });
    timed.collect::<Result<_>>().map(median)
}
