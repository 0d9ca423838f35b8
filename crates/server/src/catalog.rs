//! The catalog that a node starts with.

use std::{fs, path::Path};

use anyhow::Result;
use toolbooth_builder::{
    Home,
    files::write_if_changed,
    recipe::{Built, Recipe},
    release::Release,
    sources::Sources,
};
use toolbooth_terms::network::PrivateHosts;

pub fn compiler_options(private_hosts: PrivateHosts) -> toolbooth_compiler::Options {
    toolbooth_compiler::Options { production: true, private_hosts: Some(private_hosts), ..Default::default() }
}

/// A broken edit must not keep a node from coming back, so it starts with its last good catalog if nothing but the
/// sources has changed since.
pub fn build_or_last_good(recipe: &Recipe, release: &Release) -> Result<Built> {
    let origin = format!("{release}\n{:?}\n{:?}\n", recipe.sources.folders(&recipe.home), recipe.options.private_hosts);
    let origin_file = recipe.out.join("catalog.origin");
    match recipe.build() {
        Ok(built) => write_if_changed(&origin_file, origin.as_bytes()).map(|()| built),
        Err(error) => {
            let is_of_same_origin = fs::read_to_string(&origin_file).is_ok_and(|earlier| earlier == origin);
            let Some(last_good) = is_of_same_origin.then(|| read(&recipe.bundle_path())).flatten() else {
                return Err(error);
            };
            eprintln!("error: {error:#}. The last good catalog is still served.");
            Ok(last_good)
        }
    }
}

fn read(bundle: &Path) -> Option<Built> {
    Built::open(fs::read(bundle).ok()?).ok()
}

/// `check` itself takes any address, as a development build does.
pub fn warn_of_what_serve_refuses(sources: &Sources, home: &Home, private_hosts: PrivateHosts) -> Result<()> {
    let files = sources.read(home)?;
    let strict = toolbooth_compiler::check(&files, &compiler_options(private_hosts));
    if let Some(error) = strict.errors().next()
        && !toolbooth_compiler::check(&files, &Default::default()).has_errors()
    {
        eprintln!("warning: with these flags, serve would refuse {}:{}: {}", error.file, error.line, error.message);
    }
    Ok(())
}
