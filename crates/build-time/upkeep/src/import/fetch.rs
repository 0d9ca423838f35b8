//! Reads a description from a file or a URL.

use std::{fs, io::Read};

use anyhow::{Result, anyhow};
use toolbooth_importer::openapi::Fetched;
use toolbooth_wire::limits::DOCUMENT_BYTES_MAX;
use ureq::{Agent, ResponseExt};
use url::Url;

/// Of a file or a URL.
pub fn address(source: &str) -> Result<Url> {
    match Url::parse(source) {
        Ok(url) if ["http", "https"].contains(&url.scheme()) => Ok(url),
        _ => Url::from_file_path(std::path::absolute(source)?).map_err(|()| anyhow!("it has no address")),
    }
}

/// Up to one byte past the limit, for the importer to refuse.
pub fn fetch(http: &Agent, url: &Url) -> Result<Fetched> {
    let (url, reader): (Url, Box<dyn Read>) = if url.scheme() == "file" {
        let path = url.to_file_path().map_err(|()| anyhow!("it is not a path on this machine"))?;
        (url.clone(), Box::new(fs::File::open(path)?))
    } else {
        let response = http.get(url.as_str()).call()?;
        (response.get_uri().to_string().parse()?, Box::new(response.into_body().into_reader()))
    };
    let mut bytes = Vec::new();
    reader.take(DOCUMENT_BYTES_MAX as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Fetched { url, bytes })
}

pub fn fetch_referenced(http: &Agent, url: &Url) -> Result<Fetched, String> {
    // A pipe or a device could keep the import waiting for ever.
    if url.to_file_path().is_ok_and(|path| url.scheme() == "file" && !path.is_file()) {
        return Err("There is no such file.".to_owned());
    }
    fetch(http, url).map_err(|error| format!("Reading it failed: {error}."))
}
