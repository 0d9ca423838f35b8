//! The wrangler configuration and secrets for one `dev` run, kept in its state folder so that two can run at once.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use toml::{Table, Value};
use toolbooth_builder::{files::write_private, variables::Variables};

use crate::setup::root;

/// The checkout's configuration, for a folder that is already built.
pub fn without_build() -> Result<Table> {
    let mut config: Table =
        fs::read_to_string(root().join("wrangler.toml"))?.parse().context("reading wrangler.toml")?;
    config.remove("build");
    Ok(config)
}

/// What runs around the Worker. Each does all that the one before it does.
#[derive(Clone, Copy, PartialEq)]
pub enum Scrutiny {
    None,
    Probe,
    Strict,
}

fn add_scrutiny(config: &mut Table, folder: &Path, scrutiny: Scrutiny) -> Result<()> {
    let entry = match scrutiny {
        Scrutiny::None => return Ok(()),
        Scrutiny::Probe => "build/probe.js",
        Scrutiny::Strict => "build/strict.js",
    };
    for script in ["probe.js", "probe-clock.js", "probe-setup.js", "strict.js", "strict-limits.js"] {
        fs::copy(root().join("xtask/runtime").join(script), folder.join("build").join(script))?;
    }
    config.insert("main".to_owned(), entry.into());
    if scrutiny == Scrutiny::Strict
        && let Some(Value::Array(flags)) = config.get_mut("compatibility_flags")
    {
        flags.push("nodejs_als".into());
    }
    Ok(())
}

/// Returns the configuration's path. `rate_limit` is for both addresses and keys; `None` turns them off.
pub fn write(folder: &Path, variables: &Variables, rate_limit: Option<u32>, scrutiny: Scrutiny) -> Result<PathBuf> {
    let mut config = without_build()?;
    add_scrutiny(&mut config, folder, scrutiny)?;
    if let (Some(Value::Array(mut limits)), Some(limit)) = (config.remove("ratelimits"), rate_limit) {
        for simple in limits.iter_mut().filter_map(|entry| entry.get_mut("simple")?.as_table_mut()) {
            simple.insert("limit".to_owned(), limit.into());
        }
        config.insert("ratelimits".to_owned(), limits.into());
    }
    let path = folder.join("wrangler.toml");

    let line = |(name, value): (&String, &String)| {
        // Wrangler's reader has no escapes inside these quotes.
        let quote = ['\'', '`'].into_iter().find(|quote| !value.contains(*quote));
        quote
            .map(|quote| format!("{name}={quote}{value}{quote}\n"))
            .with_context(|| format!("{name} cannot hold both ' and `"))
    };
    let secrets = folder.join(".dev.vars");
    let text = variables.iter().map(line).collect::<Result<String>>()?;
    // The runtime reads its secrets again when its configuration is written.
    if !(fs::read_to_string(&secrets).is_ok_and(|known| known == text)
        && fs::read_to_string(&path).is_ok_and(|known| known == config.to_string()))
    {
        write_private(&secrets, &text)?;
        fs::write(&path, config.to_string())?;
    }
    Ok(path)
}
