//! A file that a person wrote, or standard input.

use std::{io::Read, path::Path};

use crate::failure::{Outcome, bad_request};

/// A table can have columns that are not sent, so this is more than the gateway's 1 MiB.
const FILE_BYTES_MAX: u64 = 8 * 1024 * 1024;

/// With `\n` for every line end, and no byte-order mark.
pub fn read(path: &Path) -> Outcome<String> {
    let name = path.display();
    let source: Box<dyn Read> = if path.as_os_str() == "-" {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path).map_err(|error| bad_request(format!("{name} cannot be read: {error}.")))?)
    };
    let text = std::io::read_to_string(source.take(FILE_BYTES_MAX + 1))
        .map_err(|error| bad_request(format!("{name} must be saved as UTF-8 text, of up to 8 MiB: {error}.")))?;
    if text.len() as u64 > FILE_BYTES_MAX {
        return Err(bad_request(format!("{name} is over the limit of 8 MiB.")));
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}
