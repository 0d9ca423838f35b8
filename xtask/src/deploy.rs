//! `cargo xtask deploy`: a production build, its checks, then wrangler.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use toolbooth_builder::{
    files::{files_in, write_private},
    model::Model,
    progress,
    recipe::Recipe,
    sources::Sources,
    variables::{self, ADMIN_TOKEN, SECRET_KEY, Variables},
};
use toolbooth_terms::x402;

use crate::{
    build, key_packs,
    setup::{self, root, run},
    site, wasm,
};

/// Cloudflare's limit, before compression.
const UPLOAD_BYTES_MAX: u64 = 64 * 1024 * 1024;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub sources: Sources,
    /// Where to build [default: .toolbooth/deploy]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// NAME=value lines to upload as secrets, on top of those that the Worker has
    #[arg(long, value_name = "FILE")]
    secrets_file: Option<PathBuf>,
    /// Build and check, but do not contact Cloudflare
    #[arg(long)]
    dry_run: bool,
    /// Use the quick development build of the Worker, which is larger
    #[arg(long, requires = "dry_run")]
    unoptimized: bool,
    #[command(flatten)]
    model: Model,
}

#[derive(serde::Deserialize)]
struct Secret {
    name: String,
}

fn wrangler(config: &Path, arguments: &[&str]) -> Result<Command> {
    let mut command = setup::node()?;
    command
        .arg(root().join("node_modules/wrangler/bin/wrangler.js"))
        .args(arguments)
        .arg("--config")
        .arg(config)
        .env("WRANGLER_HIDE_BANNER", "true");
    Ok(command)
}

/// The names of the secrets that the deployed Worker has. Before the first deploy there are none.
fn deployed_secrets(config: &Path) -> Result<Vec<String>> {
    let mut list = wrangler(config, &["secret", "list", "--format", "json"])?;
    // At a quieter level it prints no list, and at a louder one it prints more.
    let output = list.env("WRANGLER_LOG", "log").stdin(Stdio::null()).output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        let is_first_deploy = complaint.lines().any(|line| line.contains("Worker \"") && line.contains(" not found"));
        ensure!(
            is_first_deploy,
            "wrangler could not list the Worker's secrets. Run `npx wrangler login`, or set CLOUDFLARE_API_TOKEN.\n{complaint}"
        );
        return Ok(Vec::new());
    }
    let listed: Vec<Secret> = serde_json::from_slice(&output.stdout)
        .context("wrangler did not print a list of the Worker's secrets, so nothing was deployed")?;
    Ok(listed.into_iter().map(|secret| secret.name).collect())
}

fn check_secrets(options: &Options, given: &Variables, deployed: &[String], providers: &[String]) -> Result<()> {
    variables::check_secret_key(given)?;
    let mut set: BTreeSet<String> = given.keys().cloned().collect();
    if options.dry_run {
        eprintln!("note: a dry run sees only --secrets-file, not the secrets that a deployed Worker has");
    } else {
        let replaces_key = set.contains(SECRET_KEY) && deployed.iter().any(|name| name == SECRET_KEY);
        ensure!(
            !replaces_key,
            "the Worker has a {SECRET_KEY}, and another would end every API key and stored provider key; take it out of the secrets file"
        );
        set.extend(deployed.iter().cloned());
        ensure!(
            set.contains(SECRET_KEY),
            "{SECRET_KEY} is not set; put it in a file for --secrets-file, as docs/deploy.md shows"
        );
    }
    let own = [
        (SECRET_KEY, "no key can be made or checked"),
        (ADMIN_TOKEN, "the admin routes are closed"),
        (x402::KEY_SETTING, "no x402 seller can be paid"),
    ];
    let is_needed = |name: &str| name != x402::KEY_SETTING || providers.iter().any(|wanted| wanted == name);
    // Nobody can read which keys a deployed pack holds.
    let has_packs = deployed.iter().any(|name| key_packs::is_pack(name));
    let keys = providers.iter().filter(|name| !has_packs && *name != x402::KEY_SETTING);
    let own = own.into_iter().filter(|(name, _)| is_needed(name));
    let wanted = own.chain(keys.map(|name| (name.as_str(), "its provider's tools run only on an account's own key")));
    wanted
        .filter(|(name, _)| !set.contains(*name))
        .for_each(|(name, outcome)| eprintln!("warning: the secret {name} is missing, so {outcome}"));
    Ok(())
}

pub fn deploy(options: &Options) -> Result<()> {
    let mut given = options.secrets_file.as_deref().map(variables::read).transpose()?.unwrap_or_default();
    // A blank one would replace a deployed secret, which cannot be read back.
    given.retain(|_, value| !value.trim().is_empty());
    let folder = std::path::absolute(options.out.clone().unwrap_or_else(|| root().join(".toolbooth/deploy")))?;
    let out = folder.join("build");
    let config = folder.join("wrangler.toml");
    let recipe = Recipe {
        home: setup::home(),
        sources: options.sources.clone(),
        out: out.clone(),
        options: toolbooth_compiler::Options { production: true, ..Default::default() },
        model: options.model.clone(),
        all_warnings: false,
    };
    let providers = recipe.build()?.required_settings;
    setup::node_tools()?;
    fs::write(&config, site::without_build()?.to_string())?;
    let deployed = if options.dry_run { Vec::new() } else { deployed_secrets(&config)? };
    check_secrets(options, &given, &deployed, &providers)?;
    let secrets = key_packs::to_upload(given, &deployed)?;

    build::worker(&out, !options.unoptimized)?;
    if !options.unoptimized {
        wasm::shrink(&out)?;
    }
    let bytes = files_in(&out)?.iter().map(|(_, path)| Ok(fs::metadata(path)?.len())).sum::<Result<u64>>()?;
    ensure!(
        bytes <= UPLOAD_BYTES_MAX,
        "the upload has {bytes} bytes, over Cloudflare's limit of {UPLOAD_BYTES_MAX}; leave tools out in operator.yaml"
    );
    progress(&format!("The upload has {bytes} of {UPLOAD_BYTES_MAX} bytes"));

    let mut upload = wrangler(&config, &["deploy"])?;
    if options.dry_run {
        upload.arg("--dry-run").arg("--outdir").arg(folder.join("upload"));
    }
    let secrets_file = folder.join("secrets.json");
    if options.secrets_file.is_some() {
        write_private(&secrets_file, &serde_json::to_string(&secrets)?)?;
        upload.arg("--secrets-file").arg(&secrets_file);
    }
    let uploaded = run(&mut upload, "See its message above, and docs/deploy.md.");
    fs::remove_file(secrets_file).ok();
    uploaded
}
