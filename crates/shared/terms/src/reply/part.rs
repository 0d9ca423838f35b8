//! Cuts a part out of a stored result, so that a caller need not read all of it.

use std::ops::Range;

use serde_json::value::RawValue;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    json::{
        self,
        scan::{Kind, Scanner},
    },
    limits::{PASSAGES_MAX, RESULT_PART_BYTES_MAX},
    run::{PartQuery, Place, ResultPart},
};

use super::{Content, characters::Characters, outline::outline, passages, probe::Probe, select::Selection};
use crate::pointer::Pointer;

/// A stored text or JSON result as a JSON value.
pub fn as_value(content: Content, bytes: &[u8]) -> Option<Box<RawValue>> {
    let text = String::from_utf8_lossy(bytes);
    match content {
        Content::Json => serde_json::from_str(&text).ok(),
        Content::Text if !bytes.is_empty() => Some(json::raw(&text)),
        Content::Text | Content::Binary => None,
    }
}

/// Some of a value's items, members or characters, as JSON text.
#[derive(Default)]
struct Slice {
    text: String,
    taken: usize,
    total: Option<usize>,
    outline: Option<Vec<Place>>,
    first_text: Option<String>,
}

impl From<Characters> for Slice {
    fn from(characters: Characters) -> Self {
        Self {
            text: characters.as_json(),
            taken: characters.taken(),
            total: Some(characters.total()),
            ..Self::default()
        }
    }
}

/// Gathering stops soon after it is certain that the part is too large.
fn characters(wanted: Range<usize>, bytes_max: usize) -> Characters {
    Characters::new(wanted, bytes_max.min(3 * RESULT_PART_BYTES_MAX))
}

async fn of_json(
    bytes: &[u8],
    at: &Pointer,
    wanted: Range<usize>,
    bytes_max: usize,
    pause: &impl AsyncFn(),
) -> Result<Slice, ApiError> {
    let mut scanner = Scanner::default();
    let mut probe = Probe::new(at, wanted.clone());
    probe.window_bytes_max = bytes_max;
    scanner.push_in_slices(bytes, &mut probe, pause).await;
    scanner.finish(&mut probe);
    let found = probe.found.ok_or_else(|| nothing_at(&at.to_string()))?;
    let part = |range: Range<usize>| bytes.get(range).unwrap_or_default();
    let whole = found.start..found.end.unwrap_or(found.start);
    let window = found.window.unwrap_or_default();
    let as_it_is = || {
        if whole.len() > RESULT_PART_BYTES_MAX {
            return Err(too_large(1));
        }
        Ok(Slice { text: String::from_utf8_lossy(part(whole.clone())).into_owned(), ..Slice::default() })
    };
    let (open, close) = match found.kind {
        Kind::Array | Kind::Object if window.len() > RESULT_PART_BYTES_MAX => return Err(too_large(found.children)),
        Kind::Array => ('[', ']'),
        Kind::Object => ('{', '}'),
        // Half of a surrogate pair is valid JSON but not text, so such a string comes whole.
        Kind::String => {
            return match characters(wanted, bytes_max).of_json_string(part(whole.clone())) {
                Some(characters) => Ok(characters.into()),
                None => as_it_is(),
            };
        }
        _ => return as_it_is(),
    };
    let mut slice = Slice {
        text: format!("{open}{}{close}", String::from_utf8_lossy(part(window.clone()))),
        taken: found.taken,
        total: Some(found.children),
        ..Slice::default()
    };
    let is_short = wanted.start.saturating_add(found.taken) < wanted.end.min(found.children);
    if !is_short {
        return Ok(slice);
    }
    slice.outline = Some(outline(part(whole.clone()), &at.to_string(), pause).await);
    // With half of the window still free, show how the child that did not fit begins.
    let free = bytes_max.saturating_sub(window.len());
    if free > bytes_max / 2 {
        let comma = usize::from(found.taken > 0);
        let start = window.end.saturating_add(comma);
        let end = start.saturating_add(free / 2).min(whole.end);
        slice.first_text = Some(String::from_utf8_lossy(part(start..end)).into_owned());
    }
    Ok(slice)
}

/// Selects, and then searches or cuts. `pause` is awaited now and then while a long result is read.
pub async fn cut(
    content: Content,
    bytes: &[u8],
    query: &PartQuery,
    pause: impl AsyncFn(),
) -> Result<ResultPart, ApiError> {
    if content == Content::Binary {
        let hint = Hint::new(HintCode::FetchResult, "Fetch it whole, or open the run's `result.link`.");
        return Err(ApiError::new(Code::InvalidRequest, "A binary result has no parts.", hint));
    }
    let selected = match &query.select {
        None => None,
        Some(_) if content != Content::Json => {
            return Err(ApiError::invalid("select", "needs JSON, and the result is text"));
        }
        Some(pointers) => Some(Selection::new(pointers)?.apply(bytes, &pause).await?),
    };
    let bytes = selected.as_deref().unwrap_or(bytes);
    match &query.search {
        Some(words) => searched(content, bytes, words, query, &pause).await,
        None => window(content, bytes, query, pause).await,
    }
}

async fn searched(
    content: Content,
    bytes: &[u8],
    words: &str,
    query: &PartQuery,
    pause: &impl AsyncFn(),
) -> Result<ResultPart, ApiError> {
    const PASSAGES_DEFAULT: u32 = 3;
    toolbooth_wire::find::check_query("search", words)?;
    let wanted = toolbooth_wire::error::count_within("limit", query.limit, PASSAGES_DEFAULT, PASSAGES_MAX)? as usize;
    let pointer = query.pointer.clone().unwrap_or_default();
    let passages = Some(passages::search(content, bytes, (words, &pointer), wanted, pause).await);
    let value = json::raw(&());
    Ok(ResultPart {
        pointer,
        value,
        offset: 0,
        total: None,
        next_offset: None,
        outline: None,
        first_text: None,
        passages,
    })
}

async fn window(
    content: Content,
    bytes: &[u8],
    query: &PartQuery,
    pause: impl AsyncFn(),
) -> Result<ResultPart, ApiError> {
    const FITTED_BYTES_MIN: u32 = 256;
    let pointer = query.pointer.clone().unwrap_or_default();
    let at = Pointer::try_from(pointer.clone())
        .map_err(|cause| ApiError::invalid("pointer", format!("is wrong: {cause}")))?;
    let offset = query.offset.unwrap_or(0) as usize;
    let limit = toolbooth_wire::error::count_within("limit", query.limit, u32::MAX, u32::MAX)? as usize;
    let bytes_max = match query.max_bytes {
        Some(..FITTED_BYTES_MIN) => {
            return Err(ApiError::invalid("max_bytes", format!("must be at least {FITTED_BYTES_MIN}")));
        }
        Some(most) => (most as usize).min(RESULT_PART_BYTES_MAX).saturating_sub(2),
        None => usize::MAX,
    };
    let wanted = offset..offset.saturating_add(limit);
    let Slice { text, taken, total, outline, first_text } = match content {
        Content::Text if pointer.is_empty() => characters(wanted, bytes_max).of_text(bytes).into(),
        Content::Text | Content::Binary => return Err(nothing_at(&pointer)),
        Content::Json => of_json(bytes, &at, wanted, bytes_max, &pause).await?,
    };
    if text.len() > RESULT_PART_BYTES_MAX {
        return Err(too_large(total.unwrap_or(1)));
    }
    let value = RawValue::from_string(text).map_err(|_| nothing_at(&pointer))?;
    // What is too large on its own is reached by its pointer, so paging steps over it.
    let end = offset.saturating_add(taken.max(1));
    let has_more = total.is_some_and(|total| end < total);
    let next_offset = if has_more { Some(end) } else { None };
    Ok(ResultPart { pointer, value, offset, total, next_offset, outline, first_text, passages: None })
}

fn nothing_at(pointer: &str) -> ApiError {
    let hint = Hint::new(HintCode::FetchResult, "Try a shorter pointer with a small `limit` to see what is there.");
    ApiError::new(Code::NoResult, "The result has nothing at that pointer.", hint).with("pointer", pointer)
}

fn too_large(total: usize) -> ApiError {
    let hint = Hint::new(HintCode::FetchResult, "Ask for a lower `limit` or a longer `pointer`, or fetch all of it.");
    ApiError::too_large("That part", RESULT_PART_BYTES_MAX).with("total", total).also(hint)
}
