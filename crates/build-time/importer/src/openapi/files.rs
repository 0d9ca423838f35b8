//! The files that a document refers to. Each is read when it is first needed.

use std::cell::Cell;

use elsa::FrozenMap;
use serde_json::Value;
use toolbooth_wire::limits::{DOCUMENT_BYTES_MAX, DOCUMENT_FILES_MAX};
use url::Url;

/// Marks a reference that the file which holds it may not make.
const REFUSED: &str = "refused:";

pub struct Fetched {
    /// Where it really is, after any redirect.
    pub url: Url,
    pub bytes: Vec<u8>,
}

/// Reads a `file:`, `http:` or `https:` address.
pub type Fetch = Box<dyn Fn(&Url) -> Result<Fetched, String>>;

pub struct Files {
    /// The main document's address.
    home: Url,
    fetch: Fetch,
    /// By address.
    read: FrozenMap<String, Box<Result<Value, String>>>,
    bytes_read: Cell<usize>,
}

pub fn is_on_the_web(url: &Url) -> bool {
    ["http", "https"].contains(&url.scheme())
}

/// Gives each reference a whole address, so that it means the same wherever it is read.
fn anchor_references(node: &mut Value, base: &Url, is_main: bool) {
    match node {
        Value::Array(items) => items.iter_mut().for_each(|item| anchor_references(item, base, is_main)),
        Value::Object(members) => {
            if let Some(Value::String(reference)) = members.get_mut("$ref")
                && !(is_main && reference.starts_with('#'))
            {
                *reference = anchored(reference, base);
            }
            members.values_mut().for_each(|member| anchor_references(member, base, is_main));
        }
        _ => {}
    }
}

fn anchored(reference: &str, base: &Url) -> String {
    let may_read = |url: &Url| is_on_the_web(url) || (url.scheme() == "file" && base.scheme() == "file");
    match base.join(reference) {
        Ok(url) if may_read(&url) => url.into(),
        _ => format!("{REFUSED}{reference}"),
    }
}

impl Files {
    /// Also returns the main document.
    pub fn open(main: &Fetched, fetch: Fetch) -> Result<(Self, Value), String> {
        let mut root = crate::read(&main.bytes)?;
        let mut home = main.url.clone();
        home.set_fragment(None);
        anchor_references(&mut root, &home, true);
        Ok((Self { home, fetch, read: FrozenMap::new(), bytes_read: Cell::new(main.bytes.len()) }, root))
    }

    pub fn home(&self) -> &Url {
        &self.home
    }

    /// The same on every machine. The main document's is empty.
    pub fn name(&self, address: &str) -> String {
        let relative = Url::parse(address).ok().and_then(|url| self.home.make_relative(&url));
        relative.unwrap_or_else(|| address.trim_start_matches(REFUSED).to_owned())
    }

    pub fn get(&self, address: &str) -> Result<&Value, String> {
        let file = match self.read.get(address) {
            Some(file) => file,
            None => self.read.insert(address.to_owned(), Box::new(self.load(address))),
        };
        file.as_ref().map_err(String::clone)
    }

    fn load(&self, address: &str) -> Result<Value, String> {
        if address.starts_with(REFUSED) {
            return Err("A reference must be to a URL or, from a local file, to another local file.".to_owned());
        }
        if self.read.len() >= DOCUMENT_FILES_MAX {
            return Err(format!("The document is over the limit of {DOCUMENT_FILES_MAX} files."));
        }
        self.check_size()?;
        let Fetched { url, bytes } = (self.fetch)(&Url::parse(address).map_err(|error| error.to_string())?)?;
        self.bytes_read.set(self.bytes_read.get() + bytes.len());
        self.check_size()?;
        let mut file = crate::read(&bytes)?;
        anchor_references(&mut file, &url, false);
        Ok(file)
    }

    fn check_size(&self) -> Result<(), String> {
        if self.bytes_read.get() > DOCUMENT_BYTES_MAX {
            return Err(format!("The document's files are over the limit of {DOCUMENT_BYTES_MAX} bytes together."));
        }
        Ok(())
    }
}
