//! How a stored result is served as a file.

use std::ops::Range;

/// A browser shows these and runs nothing in them.
const SHOWN: [(&str, &str); 19] = [
    ("image/png", "png"),
    ("image/jpeg", "jpg"),
    ("image/gif", "gif"),
    ("image/webp", "webp"),
    ("image/avif", "avif"),
    ("audio/mpeg", "mp3"),
    ("audio/mp3", "mp3"),
    ("audio/wav", "wav"),
    ("audio/x-wav", "wav"),
    ("audio/ogg", "ogg"),
    ("audio/opus", "opus"),
    ("audio/flac", "flac"),
    ("audio/aac", "aac"),
    ("audio/mp4", "m4a"),
    ("video/mp4", "mp4"),
    ("video/webm", "webm"),
    ("video/quicktime", "mov"),
    ("application/json", "json"),
    ("text/plain", "txt"),
];
const SAVED: [(&str, &str); 7] = [
    ("application/pdf", "pdf"),
    ("application/zip", "zip"),
    ("application/gzip", "gz"),
    ("text/csv", "csv"),
    ("text/markdown", "md"),
    ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "xlsx"),
    ("application/vnd.openxmlformats-officedocument.wordprocessingml.document", "docx"),
];
/// These could run as a page, so they are saved under their own extension but never labelled as what they are.
const DISARMED: [(&str, &str); 5] = [
    ("text/html", "html"),
    ("application/xhtml+xml", "xhtml"),
    ("image/svg+xml", "svg"),
    ("application/xml", "xml"),
    ("text/xml", "xml"),
];

/// More extensions of files that tools take.
const SENT: [(&str, &str); 6] = [
    ("image/jpeg", "jpeg"),
    ("image/tiff", "tiff"),
    ("image/tiff", "tif"),
    ("image/heic", "heic"),
    ("image/bmp", "bmp"),
    ("application/jsonl", "jsonl"),
];

pub fn type_by_name(name: &str) -> Option<&'static str> {
    let (_, extension) = name.rsplit_once('.')?;
    let mut kinds = SHOWN.iter().chain(&SAVED).chain(&DISARMED).chain(&SENT);
    kinds.find(|(_, known)| known.eq_ignore_ascii_case(extension)).map(|(content_type, _)| *content_type)
}

pub struct FileKind {
    pub content_type: &'static str,
    pub extension: &'static str,
    pub is_shown: bool,
}

impl FileKind {
    /// Only a type that is listed here is ever served.
    pub fn of(provider_type: &str) -> Self {
        let find =
            |kinds: &[(&'static str, &'static str)]| kinds.iter().copied().find(|(known, _)| *known == provider_type);
        if let Some((content_type, extension)) = find(&SHOWN) {
            Self { content_type, extension, is_shown: true }
        } else if let Some((content_type, extension)) = find(&SAVED) {
            Self { content_type, extension, is_shown: false }
        } else if let Some((_, extension)) = find(&DISARMED) {
            Self { content_type: "text/plain", extension, is_shown: false }
        } else if provider_type.ends_with("json") {
            Self::of("application/json")
        } else if provider_type.is_empty() || provider_type.starts_with("text/") {
            Self::of("text/plain")
        } else {
            Self { content_type: "application/octet-stream", extension: "bin", is_shown: false }
        }
    }
}

#[derive(Debug, PartialEq)]
pub enum Wanted {
    Whole,
    Part(Range<usize>),
    PastTheEnd,
}

/// RFC 9110. A `Range` that cannot be read, or that has several parts, is ignored.
pub fn wanted(range: Option<&str>, length: usize) -> Wanted {
    let Some((first, last)) = range.and_then(|range| range.trim().strip_prefix("bytes=")?.split_once('-')) else {
        return Wanted::Whole;
    };
    let part = match (first.parse::<u64>(), last.parse::<u64>()) {
        (Ok(first), Ok(last)) if first <= last => first..last.saturating_add(1),
        (Ok(first), _) if last.is_empty() => first..u64::MAX,
        (_, Ok(count)) if first.is_empty() => (length as u64).saturating_sub(count)..u64::MAX,
        _ => return Wanted::Whole,
    };
    let end = part.end.min(length as u64);
    if part.start < end { Wanted::Part(part.start as usize..end as usize) } else { Wanted::PastTheEnd }
}

#[test]
fn a_range_is_read_as_the_standard_says() {
    let cases = [
        ("bytes=0-3", Wanted::Part(0..4)),
        ("bytes=8-", Wanted::Part(8..10)),
        ("bytes=-3", Wanted::Part(7..10)),
        ("bytes=5-99999999999", Wanted::Part(5..10)),
        ("bytes=10-", Wanted::PastTheEnd),
        ("bytes=-0", Wanted::PastTheEnd),
        ("bytes=3-1", Wanted::Whole),
        ("bytes=0-1,4-5", Wanted::Whole),
    ];
    for (range, expected) in cases {
        assert_eq!(wanted(Some(range), 10), expected, "{range}");
    }
}
