//! Listing and writing files.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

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

pub fn write_private(path: &Path, text: &str) -> Result<()> {
    let mut options = fs::OpenOptions::new();
    options.write(true).create(true).truncate(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
        .open(path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("writing {}", path.display()))
}
