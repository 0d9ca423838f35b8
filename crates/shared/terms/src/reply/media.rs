//! Files that a JSON result holds in base64.

use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;
use toolbooth_wire::contract::Media;

use super::select::Selection;

pub struct Embedded {
    pub content_type: String,
    /// Of its JSON string, with the quotes.
    pub span: Range<usize>,
}

impl Embedded {
    /// Without line ends or the start of a `data:` URL.
    pub fn base64(&self, json: &[u8]) -> Option<String> {
        let mut text: String = serde_json::from_slice(json.get(self.span.clone())?).ok()?;
        text.drain(..text.find(',').map_or(0, |comma| comma.saturating_add(1)));
        text.retain(|character| !character.is_ascii_whitespace());
        let is_base64 = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
        if is_base64 && !text.is_empty() { Some(text) } else { None }
    }
}

/// In the order of the text. `is_mcp` adds the image and audio blocks of an MCP tool's result.
pub async fn embedded(json: &[u8], declared: &[Media], is_mcp: bool, pause: &impl AsyncFn()) -> Vec<Embedded> {
    let spans_at = async |pointer: &str| match Selection::new(&[pointer.to_owned()]) {
        Ok(selection) => selection.spans(json, pause).await,
        Err(_) => Vec::new(),
    };
    let mut files = Vec::new();
    for Media { at, content_type } in declared {
        let strings = spans_at(at).await.into_iter().filter(|span| json.get(span.start) == Some(&b'"'));
        files.extend(strings.map(|span| Embedded { content_type: content_type.clone(), span }));
    }
    if is_mcp {
        files.extend(spans_at("/content/*").await.into_iter().filter_map(|block| mcp_block(json, block)));
    }
    files.sort_by_key(|file| file.span.start);
    files.dedup_by_key(|file| file.span.start);
    files
}

fn mcp_block(json: &[u8], block: Range<usize>) -> Option<Embedded> {
    #[derive(Deserialize)]
    struct Block<'a> {
        #[serde(rename = "mimeType")]
        content_type: String,
        #[serde(borrow)]
        data: &'a RawValue,
    }
    let Block { content_type, data } = serde_json::from_slice(json.get(block)?).ok()?;
    let start = data.get().as_ptr().addr().checked_sub(json.as_ptr().addr())?;
    let content_type = toolbooth_wire::text::shorten(&content_type, 100);
    Some(Embedded { content_type, span: start..start.checked_add(data.get().len())? })
}

/// The text with a short note in each file's place.
pub fn without(json: &[u8], files: &[Embedded]) -> Vec<u8> {
    replaced(json, files.iter().zip((1..=usize::MAX).map(|number| format!("[file {number}, attached]"))))
}

/// The text with a string in each file's place. They must be in its order.
pub fn replaced<'a>(json: &[u8], files: impl Iterator<Item = (&'a Embedded, String)>) -> Vec<u8> {
    let mut rest = Vec::new();
    let mut from = 0;
    for (file, text) in files {
        rest.extend_from_slice(json.get(from..file.span.start).unwrap_or_default());
        rest.extend_from_slice(toolbooth_wire::json::text(&text).as_bytes());
        from = file.span.end;
    }
    rest.extend_from_slice(json.get(from..).unwrap_or_default());
    rest
}
