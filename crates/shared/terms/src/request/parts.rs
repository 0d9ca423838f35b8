//! What the builders of a request and of its body share.

use toolbooth_wire::Usd;

use crate::{
    files::{Content, FilePlace, StoredFile},
    keyring::Keyring,
};

pub const ANY_FILE: &str = "application/octet-stream";

/// What a request carries besides the input.
pub struct CallDetails<'a> {
    pub run_id: &'a str,
    pub hold: Usd,
    pub keyring: &'a Keyring,
    pub files: &'a [StoredFile],
    pub user_agent: &'a str,
}

/// A stored file that is streamed into a body.
#[derive(Clone, PartialEq)]
pub struct Insert {
    /// So many of the body's own bytes come before it.
    pub at: usize,
    pub blob: String,
    pub bytes: u64,
}

pub struct Body {
    pub content_type: String,
    pub bytes: Vec<u8>,
    pub inserts: Vec<Insert>,
}

impl Body {
    pub fn new(content_type: &str, bytes: Vec<u8>) -> Self {
        Self { content_type: content_type.to_owned(), bytes, inserts: Vec::new() }
    }

    pub fn add_file(&mut self, content: Content<'_>) {
        match content {
            Content::Given(bytes) => self.bytes.extend(bytes),
            Content::Stored(file) => match &file.place {
                Some(FilePlace::Here(text)) => self.bytes.extend(text.bytes()),
                Some(FilePlace::Blob(key)) => {
                    self.inserts.push(Insert { at: self.bytes.len(), blob: key.clone(), bytes: file.bytes });
                }
                None => {}
            },
        }
    }
}
