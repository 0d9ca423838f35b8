//! The folders that a catalog is made of.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use toolbooth_compiler::{SourceFile, source_stem};

use crate::{Home, files::files_in};

#[derive(Clone, Default, clap::Args)]
pub struct Sources {
    /// A folder of sources. Repeat it to join several [default: the shipped catalog-src]
    #[arg(long, value_name = "DIR")]
    catalog: Vec<PathBuf>,
}

pub fn read_folder(folder: &Path) -> Result<Vec<SourceFile>> {
    let shown = folder.strip_prefix(std::env::current_dir()?).unwrap_or(folder).to_string_lossy();
    let read = |(path, file): (String, PathBuf)| {
        let bytes = fs::read(&file).with_context(|| format!("reading {}", file.display()))?;
        Ok(SourceFile::new(path, bytes).in_folder(&shown))
    };
    files_in(folder)?.into_iter().filter(|(path, _)| source_stem(path).is_some()).map(read).collect()
}

impl Sources {
    pub fn folders(&self, home: &Home) -> Vec<PathBuf> {
        if self.catalog.is_empty() { vec![home.catalog.clone()] } else { self.catalog.clone() }
    }

    /// In the providers' folders. What cannot be read is reported later, by the build.
    pub fn have_more_files_than(&self, count: usize, home: &Home) -> bool {
        let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let providers = self.folders(home).into_iter().flat_map(entries);
        providers.flat_map(|provider| entries(provider.path())).nth(count).is_some()
    }

    pub fn read(&self, home: &Home) -> Result<Vec<SourceFile>> {
        let mut files = Vec::new();
        for folder in self.folders(home) {
            files.extend(read_folder(&folder)?);
        }
        Ok(files)
    }
}
