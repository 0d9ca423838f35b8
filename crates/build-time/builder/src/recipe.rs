//! From folders of sources to `catalog.bin`.

use std::{collections::BTreeSet, path::PathBuf, time::SystemTime};

use anyhow::{Context, Result};
use toolbooth_catalog::Catalog;
use toolbooth_compiler::{Build, Diagnostic, Severity, SourceFile};
use toolbooth_wire::Millis;

use crate::{
    Home,
    files::write_if_changed,
    model::Model,
    progress,
    repeats::{self, Warning},
    sources::Sources,
};

pub fn compile(
    files: &[SourceFile],
    options: &toolbooth_compiler::Options,
    model: &Model,
    home: &Home,
) -> Result<Build> {
    let checked = toolbooth_compiler::check(files, options);
    let embedded =
        if checked.has_errors() { None } else { model.embed(&checked.passages(), options.production, home)? };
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
    pub home: Home,
    pub sources: Sources,
    pub out: PathBuf,
    pub options: toolbooth_compiler::Options,
    pub model: Model,
    pub all_warnings: bool,
}

pub struct Built {
    pub bundle: Vec<u8>,
    pub tool_count: usize,
    /// The names of the secrets and variables that its providers take.
    pub settings: Vec<String>,
    /// Those without which some tool cannot run on the operator's key.
    pub required_settings: Vec<String>,
}

impl Built {
    /// Checks all of it.
    pub fn open(bundle: Vec<u8>) -> Result<Self> {
        let catalog = Catalog::open(bundle.clone())?;
        catalog.verify()?;
        let required: BTreeSet<&String> = catalog.manifest().requirements.iter().flatten().collect();
        let settings = catalog.settings()?.values().flat_map(|settings| settings.names()).cloned().collect();
        let required_settings = required.into_iter().cloned().collect();
        Ok(Self { bundle, tool_count: catalog.tool_count(), settings, required_settings })
    }
}

impl Recipe {
    pub fn build(&self) -> Result<Built> {
        let options = toolbooth_compiler::Options { today: Some(now()), ..self.options.clone() };
        let bundle =
            bundle_of(compile(&self.sources.read(&self.home)?, &options, &self.model, &self.home)?, self.all_warnings)?;
        let built = Built::open(bundle)?;
        write_if_changed(&self.bundle_path(), &built.bundle)?;
        let kind = if options.production { "production" } else { "development" };
        progress(&format!("Compiled {} tools into a {kind} bundle of {} bytes", built.tool_count, built.bundle.len()));
        Ok(built)
    }

    pub fn bundle_path(&self) -> PathBuf {
        self.out.join("catalog.bin")
    }
}
