//! Where an import ends up: a provider's folder, and the terminal.

use std::{fs, path::Path};

use anyhow::{Context, Result, anyhow};
use toolbooth_builder::files::{files_in, write_if_changed};
use toolbooth_importer::{Folder, Imported};

pub fn open_folder(catalog: &Path, provider: &str) -> Result<Folder> {
    let place = catalog.join(provider);
    let there = if place.is_dir() && toolbooth_compiler::is_id(provider) { files_in(&place)? } else { Vec::new() };
    let there = there.into_iter().map(|(name, path)| Ok((name, fs::read(path)?))).collect::<Result<_>>()?;
    Folder::new(provider, there).map_err(|cause| anyhow!(cause))
}

pub fn write_folder(place: &Path, imported: &Imported) -> Result<()> {
    fs::create_dir_all(place).with_context(|| format!("creating {}", place.display()))?;
    imported.files.iter().try_for_each(|(name, text)| write_if_changed(&place.join(name), text.as_bytes()))
}

/// A description's text must not reach the terminal as escape codes.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', " ")
}
