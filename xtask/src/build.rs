//! `cargo xtask build`: the catalog bundle and the Worker, in one folder that wrangler can serve or deploy.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use toolbooth_builder::{
    files::{files_in, write_if_changed},
    model::Model,
    recipe::Recipe,
    sources::Sources,
};

use crate::{
    setup::{home, root},
    wasm,
};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub sources: Sources,
    /// Where to write [default: build]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Leave out the sandbox, refuse plain-HTTP providers and optimize. `npx wrangler deploy` implies it
    #[arg(long)]
    production: bool,
    /// Check and compile the catalog, but not the Worker
    #[arg(long)]
    catalog_only: bool,
    /// Print every warning, not one line for each kind
    #[arg(long)]
    all_warnings: bool,
    #[command(flatten)]
    model: Model,
}

pub fn build(options: &Options) -> Result<()> {
    // Wrangler says why it is running the build. Whatever is not a local run may be an upload.
    let for_upload =
        std::env::var("WRANGLER_COMMAND").is_ok_and(|command| !["dev", "types"].contains(&command.as_str()));
    let production = options.production || for_upload;
    let out = options.out.clone().unwrap_or_else(|| root().join("build"));
    Recipe {
        home: home(),
        sources: options.sources.clone(),
        out: out.clone(),
        options: toolbooth_compiler::Options { production, ..Default::default() },
        model: options.model.clone(),
        all_warnings: options.all_warnings,
    }
    .build()?;
    if options.catalog_only { Ok(()) } else { worker(&out, production) }
}

/// Writes the JSON Schemas that editors complete source files from.
pub fn editor_schemas(folder: &Path) -> Result<()> {
    toolbooth_compiler::editor_schemas().iter().try_for_each(|(name, schema)| {
        write_if_changed(&folder.join(format!("{name}.schema.json")), format!("{schema:#}\n").as_bytes())
    })
}

pub fn worker(out: &Path, optimized: bool) -> Result<()> {
    install(&wasm::build(optimized)?, "worker/index.js", out)
}

/// Copies compiled Rust and its entry script to `out`.
pub fn install(compiled: &Path, entry: &str, out: &Path) -> Result<()> {
    let mut files = files_in(compiled)?;
    files.push(("index.js".to_owned(), root().join(entry)));
    files.iter().try_for_each(|(name, file)| write_if_changed(&out.join(name), &fs::read(file)?))
}
