//! The files of one account's export.

use std::{
    fs::{self, DirBuilder, File},
    io::Read,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::failure::{Outcome, bad_request};

/// The gateway's list of disabled tools, beside the accounts' folders.
pub const DISABLED: &str = "disabled.json";
/// The account's entry in the list. It is written last, and so marks the export as whole.
const LISTING: &str = "account.json";

/// No file is ever half there.
pub fn write_whole(path: &Path, mut content: impl Read) -> Outcome {
    let partial = path.with_extension("partial");
    let mut file = File::create(&partial)?;
    std::io::copy(&mut content, &mut file)?;
    file.sync_all()?;
    Ok(fs::rename(partial, path)?)
}

pub fn read_json(path: &Path) -> Outcome<Value> {
    let unreadable = |cause: String| bad_request(format!("{} cannot be read: {cause}.", path.display()));
    let text = fs::read_to_string(path).map_err(|error| unreadable(error.to_string()))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| unreadable(error.to_string()))
}

/// The gateway's text becomes a file's name, so it must not lead anywhere else.
fn plain_name(name: &str) -> Outcome<String> {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-/".contains(c)) {
        return Err(bad_request(format!("`{name}` is not the id of an account or the name of a blob.")));
    }
    Ok(name.replace('/', "+"))
}

pub struct Folder(PathBuf);

impl Folder {
    pub fn of(root: &Path, account_id: &str) -> Outcome<Self> {
        Ok(Self(root.join(plain_name(account_id)?)))
    }

    /// It has inputs and results, so only its owner may read it.
    pub fn create(&self) -> Outcome {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        Ok(builder.recursive(true).create(self.0.join("blobs"))?)
    }

    pub fn listing(&self) -> PathBuf {
        self.0.join(LISTING)
    }

    pub fn part(&self, number: usize) -> PathBuf {
        self.0.join(format!("part-{number:06}.json"))
    }

    /// Up to the first that is missing.
    pub fn parts(&self) -> usize {
        (0..).take_while(|number| self.part(*number).exists()).count()
    }

    pub fn remove_parts(&self) -> Outcome {
        Ok((0..self.parts()).rev().try_for_each(|number| fs::remove_file(self.part(number)))?)
    }

    pub fn blob(&self, name: &str) -> Outcome<PathBuf> {
        Ok(self.0.join("blobs").join(plain_name(name)?))
    }

    /// Other files, such as those that a file manager leaves, are passed over. So is a folder that a copy has dropped
    /// for being empty.
    pub fn blob_names(&self) -> Outcome<Vec<String>> {
        let folder = self.0.join("blobs");
        let names = if folder.exists() { names_in(&folder)? } else { Vec::new() };
        Ok(names.iter().map(|name| name.replace('+', "/")).filter(|name| plain_name(name).is_ok()).collect())
    }
}

pub fn names_in(folder: &Path) -> Outcome<Vec<String>> {
    let unreadable = |error| bad_request(format!("{} cannot be read: {error}.", folder.display()));
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        names.extend(entry?.file_name().into_string().ok());
    }
    names.sort();
    Ok(names)
}
