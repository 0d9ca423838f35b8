//! Keeps only some places of a JSON result. What is kept stays where it was: `/results/*/url` gives
//! `{"results": [{"url": …}, …]}`.

use std::ops::Range;

use toolbooth_wire::{
    ApiError,
    json::scan::{Kind, Scanner, Segment, Visitor},
    limits::{SELECT_POINTERS_MAX, SELECTED_BYTES_MAX},
};

use crate::pointer::Pointer;

const EVERY: &str = "*";
const SPANS_MAX: usize = 64;

/// The steps of each pointer.
pub struct Selection(Vec<Vec<String>>);

impl Selection {
    pub fn new(pointers: &[String]) -> Result<Self, ApiError> {
        if !(1..=SELECT_POINTERS_MAX).contains(&pointers.len()) {
            return Err(ApiError::invalid("select", format!("must have 1 to {SELECT_POINTERS_MAX} pointers")));
        }
        let mut all = Vec::new();
        for text in pointers {
            toolbooth_wire::error::check_name("select", if text.is_empty() { "/" } else { text })?;
            let pointer = Pointer::try_from(text.clone());
            all.push(pointer.map_err(|cause| ApiError::invalid("select", format!("is wrong: {cause}")))?.steps());
        }
        Ok(Self(all))
    }

    /// An empty list selects nothing in particular.
    pub fn checked(select: Option<Vec<String>>) -> Result<Option<Vec<String>>, ApiError> {
        let select = select.filter(|pointers| !pointers.is_empty());
        if let Some(pointers) = &select {
            Self::new(pointers)?;
        }
        Ok(select)
    }

    async fn walk<'a>(&'a self, json: &'a [u8], pause: &impl AsyncFn()) -> Selector<'a> {
        let pointers = self.0.iter().map(Vec::as_slice).collect();
        let mut selector =
            Selector { json, pointers, open: Vec::new(), copying: None, kept: Some(Vec::new()), spans: Vec::new() };
        let mut scanner = Scanner::default();
        scanner.push_in_slices(json, &mut selector, pause).await;
        scanner.finish(&mut selector);
        selector
    }

    pub async fn apply(&self, json: &[u8], pause: &impl AsyncFn()) -> Result<Vec<u8>, ApiError> {
        match self.walk(json, pause).await.kept {
            Some(kept) if kept.is_empty() => Ok(b"null".to_vec()),
            Some(kept) => Ok(kept),
            None => Err(ApiError::too_large("What `select` keeps", SELECTED_BYTES_MAX)),
        }
    }

    /// Where the first selected values are.
    pub async fn spans(&self, json: &[u8], pause: &impl AsyncFn()) -> Vec<Range<usize>> {
        self.walk(json, pause).await.spans
    }
}

/// A list or object that some pointers lead into.
struct Container<'a> {
    /// What is left of each of them.
    pointers: Vec<&'a [String]>,
    closer: u8,
    is_empty: bool,
}

struct Selector<'a> {
    json: &'a [u8],
    pointers: Vec<&'a [String]>,
    open: Vec<Container<'a>>,
    /// The start of the selected value that is being passed.
    copying: Option<usize>,
    /// `None` once it is too large.
    kept: Option<Vec<u8>>,
    spans: Vec<Range<usize>>,
}

impl<'a> Selector<'a> {
    fn write(&mut self, bytes: &[u8]) {
        self.kept.take_if(|kept| kept.len().saturating_add(bytes.len()) > SELECTED_BYTES_MAX);
        if let Some(kept) = &mut self.kept {
            kept.extend_from_slice(bytes);
        }
    }

    fn pointers_through(&self, segment: Segment<'_>) -> Vec<&'a [String]> {
        let Some(parent) = self.open.last() else { return self.pointers.clone() };
        let steps = parent.pointers.iter().filter_map(|pointer| pointer.split_first());
        steps.filter(|(step, _)| *step == EVERY || segment.is(step)).map(|(_, rest)| rest).collect()
    }

    fn begin_member(&mut self, segment: Segment<'_>, start: usize) {
        let follows_another = self.open.last_mut().is_some_and(|parent| !std::mem::take(&mut parent.is_empty));
        if follows_another {
            self.write(b",");
        }
        if let Segment::Key(_, key_start) = segment {
            self.write(self.json.get(key_start..start).unwrap_or_default());
        }
    }
}

impl Visitor for Selector<'_> {
    fn open(&mut self, depth: usize, segment: Segment<'_>, kind: Kind, start: usize) {
        if depth != self.open.len() {
            return;
        }
        let pointers = self.pointers_through(segment);
        if pointers.iter().any(|rest| rest.is_empty()) {
            self.begin_member(segment, start);
            self.copying = Some(start);
            return;
        }
        let [opener, closer] = match kind {
            Kind::Object if !pointers.is_empty() => *b"{}",
            Kind::Array if !pointers.is_empty() => *b"[]",
            _ => return,
        };
        self.begin_member(segment, start);
        self.write(&[opener]);
        self.open.push(Container { pointers, closer, is_empty: true });
    }

    fn close(&mut self, depth: usize, end: usize) {
        if depth == self.open.len()
            && let Some(start) = self.copying.take()
        {
            self.write(self.json.get(start..end).unwrap_or_default());
            if self.spans.len() < SPANS_MAX {
                self.spans.push(start..end);
            }
        } else if depth < self.open.len()
            && let Some(container) = self.open.pop()
        {
            self.write(&[container.closer]);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn what_is_selected_keeps_its_place_and_its_digits() {
        let json = r#"{"n":1.50,"r":[{"u":"a","t":[1,{"u":0}]},{"t":2},7,{"u":{"x":[]}}],"a/b":{"k":1,"l":2}}"#;
        let cases: [(&[&str], &str); 6] = [
            (&["/r/*/u"], r#"{"r":[{"u":"a"},{},{"u":{"x":[]}}]}"#),
            (&["/r/1", "/n"], r#"{"n":1.50,"r":[{"t":2}]}"#),
            (&["/a~1b/*"], r#"{"a/b":{"k":1,"l":2}}"#),
            (&["/a~1b/l", "/a~1b"], r#"{"a/b":{"k":1,"l":2}}"#),
            (&["/missing", "/n/deeper"], "{}"),
            (&[""], json),
        ];
        for (pointers, expected) in cases {
            let selection = Selection::new(&pointers.iter().map(|text| text.to_string()).collect::<Vec<_>>()).unwrap();
            let kept = selection.apply(json.as_bytes(), &async || ()).now_or_never().unwrap().unwrap();
            assert_eq!(String::from_utf8(kept).unwrap(), expected, "{pointers:?}");
        }
    }
}
