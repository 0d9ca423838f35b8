//! Files that an account uploads, for tools to take as input.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ApiError, Millis, file,
    limits::{FILE_NAME_CHARS_MAX, MEDIA_TYPE_CHARS_MAX},
};

pub const FILE_ID_PREFIX: &str = "file_";

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewFile {
    /// Such as talk.mp3.
    pub name: Option<String>,
    pub content_type: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FileInfo {
    /// Always `file`.
    pub object: String,
    /// Give it as the value of a tool's file input.
    pub file_id: String,
    pub status: FileStatus,
    pub name: Option<String>,
    pub content_type: Option<String>,
    /// Null until it is ready.
    pub bytes: Option<u64>,
    pub created_at: Millis,
    pub expires_at: Millis,
    /// For a new link: PUT the file's bytes here, once, with no key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upload_url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    /// Its link has not been used.
    Awaited,
    Uploading,
    Ready,
    Deleted,
}

/// Newest first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FileList {
    pub files: Vec<FileInfo>,
    /// By the whole account, uploads under way included.
    pub used_bytes: u64,
    pub quota_bytes: u64,
}

/// Both go into the headers of a provider's request. Returns the field at fault, and its rule.
pub fn label_fault(name: Option<&str>, content_type: Option<&str>) -> Option<(&'static str, String)> {
    let is_name = |name: &str| {
        let has_bad_character = name.contains(|letter: char| letter.is_control() || ['/', '\\'].contains(&letter));
        (1..=FILE_NAME_CHARS_MAX).contains(&name.chars().count()) && !has_bad_character
    };
    let is_type = |text: &str| {
        text.len() <= MEDIA_TYPE_CHARS_MAX
            && text.contains('/')
            && text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
    };
    if !name.is_none_or(is_name) {
        return Some((
            "name",
            format!("must have 1 to {FILE_NAME_CHARS_MAX} characters, on one line and with no slash"),
        ));
    }
    if !content_type.is_none_or(is_type) {
        return Some(("content_type", "must be a media type, such as audio/mpeg".to_owned()));
    }
    None
}

impl NewFile {
    /// `header` is the request's `Content-Type`.
    pub fn with_header(self, header: Option<String>) -> Result<Self, ApiError> {
        let essence = header.as_deref().and_then(|header| header.split(';').next()).unwrap_or_default().to_lowercase();
        if essence.trim() == "multipart/form-data" {
            return Err(ApiError::invalid(
                "body",
                "must be the file itself, not a form: use `curl --data-binary @FILE`",
            ));
        }
        // Clients send these when they have not been told the type.
        let says_nothing =
            ["", "application/octet-stream", "application/x-www-form-urlencoded"].contains(&essence.trim());
        let content_type = self.content_type.or(header.filter(|_| !says_nothing));
        Self { content_type, ..self }.checked()
    }

    /// With a type from the name's extension, if it had none.
    pub fn checked(self) -> Result<Self, ApiError> {
        if let Some((field, rule)) = label_fault(self.name.as_deref(), self.content_type.as_deref()) {
            return Err(ApiError::invalid(field, rule));
        }
        let content_type = self.content_type.or_else(|| file::type_by_name(self.name.as_deref()?).map(String::from));
        Ok(Self { content_type, ..self })
    }
}
