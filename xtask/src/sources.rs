//! The folders that a catalog is made of.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use toolbooth_compiler::{SourceFile, source_stem};

use crate::setup::{self, Profile, root};

#[derive(Clone, clap::Args)]
pub struct Sources {
    /// A folder of sources. Repeat it to join several [default: catalog-src]
    #[arg(long, value_name = "DIR")]
    catalog: Vec<PathBuf>,
}

pub fn default_folder() -> PathBuf {
    root().join("catalog-src")
}

/// Every file below `folder`, by its path from there, in order.
pub fn files_in(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    /// A catalog is two deep. This also ends a loop of links.
    const DEPTH_MAX: usize = 6;
    let mut files = Vec::new();
    let mut pending = vec![(String::new(), folder.to_owned(), 0)];
    while let Some((prefix, folder, depth)) = pending.pop() {
        for entry in fs::read_dir(&folder).with_context(|| format!("reading {}", folder.display()))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = entry.path();
            if entry.file_type()?.is_file() || !path.is_dir() {
                files.push((format!("{prefix}{name}"), path));
            } else if depth < DEPTH_MAX && !name.starts_with('.') {
                pending.push((format!("{prefix}{name}/"), path, depth + 1));
            }
        }
    }
    files.sort();
    Ok(files)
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
    pub fn folders(&self) -> Vec<PathBuf> {
        if self.catalog.is_empty() { vec![default_folder()] } else { self.catalog.clone() }
    }

    /// Whether the optimized xtask should take over. It takes minutes to compile, which only a very large catalog repays.
    pub fn need_optimized_xtask(&self) -> bool {
        const WORTH_USING_FILES: usize = 1_000;
        const WORTH_COMPILING_FILES: usize = 20_000;
        let is_optimized_already = !cfg!(debug_assertions);
        if is_optimized_already {
            return false;
        }
        let is_compiled = setup::program(setup::XTASK, Profile::Optimized).exists();
        self.have_more_files_than(if is_compiled { WORTH_USING_FILES } else { WORTH_COMPILING_FILES })
    }

    /// In the providers' folders. What cannot be read is reported later, by the build.
    fn have_more_files_than(&self, count: usize) -> bool {
        let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let providers = self.folders().into_iter().flat_map(entries);
        providers.flat_map(|provider| entries(provider.path())).nth(count).is_some()
    }

    pub fn read(&self) -> Result<Vec<SourceFile>> {
        let mut files = Vec::new();
        for folder in self.folders() {
            files.extend(read_folder(&folder)?);
        }
        Ok(files)
    }
}
