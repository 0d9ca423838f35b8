//! The value of a file input: base64, a `data:` URL, a handle, or an object with one of those and its labels.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_wire::{
    file::{FileKind, type_by_name},
    upload::{FILE_ID_PREFIX, label_fault},
};

pub const RUN_ID_PREFIX: &str = "run_";
const HANDLE_CHARS_MAX: usize = 64;
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);
const FORMS: &str = "is a file, so it must be in base64, or be the `file_id` of an upload or the `run_id` of a result";

/// An upload, or a run's result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredFile {
    pub handle: String,
    pub name: Option<String>,
    pub content_type: Option<String>,
    pub bytes: u64,
    /// Left out while an input is only being checked.
    pub place: Option<FilePlace>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FilePlace {
    Here(String),
    Blob(String),
}

pub enum Content<'a> {
    Given(Vec<u8>),
    Stored(&'a StoredFile),
}

pub struct File<'a> {
    pub content: Content<'a>,
    name: Option<String>,
    content_type: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    file_id: Option<String>,
    run_id: Option<String>,
    base64: Option<String>,
    name: Option<String>,
    content_type: Option<String>,
}

/// Base64 has no `_`, so neither can be taken for the other.
pub fn handle_in(value: &Value) -> Option<&str> {
    let text = value.as_str().or_else(|| ["file_id", "run_id"].into_iter().find_map(|key| value.get(key)?.as_str()))?;
    let has_prefix = [FILE_ID_PREFIX, RUN_ID_PREFIX].iter().any(|prefix| text.starts_with(prefix));
    (has_prefix && text.len() <= HANDLE_CHARS_MAX).then_some(text)
}

impl Written {
    fn of(value: &Value) -> Option<Self> {
        if value.is_object() {
            return Self::deserialize(value).ok();
        }
        let text = crate::text::case_name(value);
        if handle_in(value).is_some() {
            return Some(Self { file_id: Some(text), ..Self::default() });
        }
        let Some(data_url) = text.strip_prefix("data:") else {
            return Some(Self { base64: Some(text), ..Self::default() });
        };
        let (labels, encoded) = data_url.split_once(";base64,")?;
        let name = labels.split(';').find_map(|label| label.strip_prefix("name="));
        Some(Self {
            base64: Some(encoded.to_owned()),
            name: name.map(|name| percent_decode_str(name).decode_utf8_lossy().into_owned()),
            content_type: labels.split(';').next().filter(|label| !label.is_empty()).map(String::from),
            ..Self::default()
        })
    }
}

impl<'a> File<'a> {
    /// An error says what is wrong with the value.
    pub fn read(value: &Value, stored: &'a [StoredFile]) -> Result<Self, String> {
        let Written { file_id, run_id, base64, name, content_type } = Written::of(value).ok_or(FORMS)?;
        if let Some((field, rule)) = label_fault(name.as_deref(), content_type.as_deref()) {
            return Err(format!("has a `{field}` that {rule}"));
        }
        match (file_id, run_id, base64) {
            (None, None, Some(mut encoded)) => {
                encoded.retain(|letter| !letter.is_ascii_whitespace());
                Ok(Self { content: Content::Given(BASE64.decode(encoded).map_err(|_| FORMS)?), name, content_type })
            }
            (Some(handle), None, None) | (None, Some(handle), None) => {
                let missing =
                    "names no upload or result that this key can use; it may be unfinished, deleted or expired";
                let file = stored.iter().find(|file| file.handle == handle).ok_or(missing)?;
                Ok(Self {
                    content: Content::Stored(file),
                    name: name.or_else(|| file.name.clone()),
                    content_type: content_type.or_else(|| file.content_type.clone()),
                })
            }
            _ => Err("needs exactly one of `file_id`, `run_id` and `base64`".to_owned()),
        }
    }

    pub fn bytes(&self) -> u64 {
        match &self.content {
            Content::Given(bytes) => bytes.len() as u64,
            Content::Stored(file) => file.bytes,
        }
    }

    pub fn content_type(&self) -> Option<&str> {
        self.content_type.as_deref().or_else(|| type_by_name(self.name.as_deref()?))
    }

    /// Many providers judge a file by its extension, so one with no name gets that of its type.
    pub fn name_or(&self, field: &str) -> String {
        let essence = self.content_type.as_deref().and_then(|text| text.split(';').next());
        match (&self.name, essence) {
            (Some(name), _) => name.clone(),
            (None, Some(essence)) => format!("{field}.{}", FileKind::of(&essence.to_lowercase()).extension),
            (None, None) => field.to_owned(),
        }
    }
}
