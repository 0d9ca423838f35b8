//! `cargo xtask build`: the catalog bundle and the Worker, in one folder that wrangler can serve or deploy.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result};
use toolbooth_catalog::Catalog;
use toolbooth_compiler::{Build, Diagnostic, Severity, SourceFile};
use toolbooth_wire::Millis;

use crate::{
    model::Model,
    repeats::{self, Warning},
    setup::{progress, root},
    sources::{Sources, files_in},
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
        sources: options.sources.clone(),
        out: out.clone(),
        production,
        sandbox_url: None,
        model: options.model.clone(),
        all_warnings: options.all_warnings,
    }
    .build()?;
    if options.catalog_only { Ok(()) } else { worker(&out, production) }
}

pub fn compile(files: &[SourceFile], options: &toolbooth_compiler::Options, model: &Model) -> Result<Build> {
    let checked = toolbooth_compiler::check(files, options);
    let embedded = if checked.has_errors() { None } else { model.embed(&checked.passages(), options.production)? };
    Ok(checked.link(embedded))
}

/// Prints the diagnostics.
pub fn bundle_of(build: Build, all_warnings: bool) -> Result<Vec<u8>> {
    let (errors, warnings): (Vec<_>, Vec<_>) =
        build.diagnostics.iter().partition(|diagnostic| diagnostic.severity == Severity::Error);
    let warning = |diagnostic: &Diagnostic| Warning {
        subject: format!("{}:{}: warning: ", diagnostic.file, diagnostic.line),
        message: diagnostic.message.clone(),
    };
    let warnings: Vec<Warning> = warnings.into_iter().map(warning).collect();
    repeats::lines(&warnings, all_warnings).iter().for_each(|line| eprintln!("{line}"));
    errors.iter().for_each(|diagnostic| eprintln!("{diagnostic}"));
    build
        .bundle
        .with_context(|| format!("the catalog has {} error{}", errors.len(), if errors.len() == 1 { "" } else { "s" }))
}

pub fn now() -> Millis {
    Millis(SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64))
}

/// How to get from sources to `catalog.bin`.
pub struct Recipe {
    pub sources: Sources,
    pub out: PathBuf,
    pub production: bool,
    pub sandbox_url: Option<String>,
    pub model: Model,
    pub all_warnings: bool,
}

/// The names of the secrets and variables that a catalog's providers take.
pub struct Settings {
    pub required: Vec<String>,
    pub all: Vec<String>,
}

impl Recipe {
    pub fn build(&self) -> Result<Settings> {
        let options = toolbooth_compiler::Options {
            production: self.production,
            sandbox_url: self.sandbox_url.clone(),
            today: Some(now()),
        };
        let bundle = bundle_of(compile(&self.sources.read()?, &options, &self.model)?, self.all_warnings)?;
        let catalog = Catalog::open(bundle.clone())?;
        catalog.verify()?;
        write_if_changed(&self.out.join("catalog.bin"), &bundle)?;
        let kind = if self.production { "production" } else { "development" };
        progress(&format!("Compiled {} tools into a {kind} bundle of {} bytes", catalog.tool_count(), bundle.len()));
        let manifest = catalog.manifest();
        let required: BTreeSet<&String> = manifest.requirements.iter().flatten().collect();
        let all = catalog.settings()?.values().flat_map(|settings| settings.names());
        Ok(Settings { required: required.into_iter().cloned().collect(), all: all.cloned().collect() })
    }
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

/// Wrangler reloads when a file is touched, and must never read half of one.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if !fs::read(path).is_ok_and(|current| current == bytes) {
        let partial = path.with_extension("partial");
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        fs::write(&partial, bytes)
            .and_then(|()| fs::rename(&partial, path))
            .with_context(|| format!("writing {}", path.display()))?;
    }
    Ok(())
}
