//! A JSON list of objects as CSV or JSON Lines. It is read as it is scanned, and never becomes a tree.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
};

use toolbooth_wire::{
    ApiError, Hint, HintCode,
    json::scan::{Kind, Scanner, Segment, Visitor},
    limits::{CSV_BYTES_MAX, CSV_COLUMNS_MAX},
    text::shorten,
};

/// The objects in a row are spread over columns, such as `output.data.email`, to this depth.
const SPREAD_DEPTH_MAX: usize = 4;
const NAME_CHARS_MAX: usize = 200;
/// A spreadsheet that splits on semicolons or tabs ignores our quotes, so a formula could also start after either.
const STARTS_A_CELL: [char; 4] = [';', '\t', '\n', '\r'];

/// With any apostrophes in front, so that text which has its own comes back with them.
fn is_formula(part: &str) -> bool {
    let start = part.trim_start_matches('\'').trim_start_matches(|c: char| c.is_whitespace() || c == '"');
    start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// What a spreadsheet could take for a formula gets a leading apostrophe, which the CLI takes off when it reads a table.
pub fn inert(text: &str) -> String {
    text.split_inclusive(STARTS_A_CELL).flat_map(|part| [if is_formula(part) { "'" } else { "" }, part]).collect()
}

enum Piece<'a> {
    /// With its column's name.
    Cell(&'a str, Kind, &'a [u8]),
    /// It comes after its cells.
    Row(&'a [u8]),
}

struct Walk<'a, F> {
    json: &'a [u8],
    spread_depth: usize,
    see: F,
    /// The values that are open, from the list inwards: where each starts, and how long `name` was before it.
    open: Vec<(Kind, usize, usize)>,
    name: String,
}

fn text_of(quoted: &[u8]) -> Cow<'_, str> {
    serde_json::from_slice::<String>(quoted).map_or_else(|_| String::from_utf8_lossy(quoted), Cow::Owned)
}

impl<F> Walk<'_, F> {
    /// Whether the members or items of the value at this depth are visited.
    fn leads_on(&self, depth: usize, kind: Kind) -> bool {
        depth == 0 || (kind == Kind::Object && depth <= self.spread_depth)
    }
}

impl<F: FnMut(Piece<'_>)> Visitor for Walk<'_, F> {
    fn open(&mut self, depth: usize, segment: Segment<'_>, kind: Kind, start: usize) {
        let is_visited = |(parent, ..): &(Kind, usize, usize)| self.leads_on(depth.saturating_sub(1), *parent);
        if depth != self.open.len() || !self.open.last().is_none_or(is_visited) {
            return;
        }
        self.open.push((kind, start, self.name.len()));
        if let Segment::Key(quoted, _) = segment {
            self.name.extend((depth > 2).then_some('.'));
            self.name.push_str(&shorten(&text_of(quoted), NAME_CHARS_MAX));
        }
    }

    fn close(&mut self, depth: usize, end: usize) {
        if depth >= self.open.len() {
            return;
        }
        let Some((kind, start, name_length)) = self.open.pop() else { return };
        let text = self.json.get(start..end).unwrap_or_default();
        if depth == 1 {
            (self.see)(Piece::Row(text));
        } else if !self.leads_on(depth, kind) {
            (self.see)(Piece::Cell(&self.name, kind, text));
        }
        self.name.truncate(name_length);
    }
}

async fn walk(json: &[u8], spread_depth: usize, pause: &impl AsyncFn(), see: impl FnMut(Piece<'_>)) {
    let mut walk = Walk { json, spread_depth, see, open: Vec::new(), name: String::new() };
    Scanner::default().push_in_slices(json, &mut walk, pause).await;
}

pub async fn json_lines(json: &[u8], pause: &impl AsyncFn()) -> Vec<u8> {
    let mut lines = Vec::with_capacity(json.len());
    let add = |piece: Piece<'_>| {
        if let Piece::Row(text) = piece {
            // In JSON a line can end only between values.
            lines.extend(text.iter().filter(|byte| !b"\r\n".contains(byte)));
            lines.push(b'\n');
        }
    };
    walk(json, 0, pause, add).await;
    lines
}

/// In the order in which they first appear. `None` if there are too many, or if spreading gives two cells of a row one name.
async fn columns(json: &[u8], spread_depth: usize, pause: &impl AsyncFn()) -> Option<Vec<String>> {
    let mut names: Vec<String> = Vec::new();
    let mut has_value: HashMap<String, bool> = HashMap::new();
    let mut dotted: HashSet<String> = HashSet::new();
    let mut has_clash = false;
    let add = |piece: Piece<'_>| {
        let Piece::Cell(name, kind, _) = piece else { return dotted.clear() };
        has_clash |= spread_depth > 1 && name.contains('.') && !dotted.insert(name.to_owned());
        if let Some(known) = has_value.get_mut(name) {
            *known |= kind != Kind::Null;
        } else if names.len() <= CSV_COLUMNS_MAX {
            has_value.insert(name.to_owned(), kind != Kind::Null);
            names.push(name.to_owned());
        }
    };
    walk(json, spread_depth, pause, add).await;
    // A null in the place of an object needs no column of its own.
    let is_spread =
        |name: &str| has_value.keys().any(|other| other.strip_prefix(name).is_some_and(|rest| rest.starts_with('.')));
    let is_within_limit = names.len() <= CSV_COLUMNS_MAX;
    names.retain(|name| has_value.get(name) == Some(&true) || !is_spread(name));
    (is_within_limit && !has_clash).then_some(names)
}

fn cell(kind: Kind, text: &[u8]) -> String {
    match kind {
        Kind::Null => String::new(),
        Kind::Number => String::from_utf8_lossy(text).into_owned(),
        Kind::String => inert(&text_of(text)),
        _ => inert(&String::from_utf8_lossy(text)),
    }
}

pub async fn csv(json: &[u8], pause: &impl AsyncFn()) -> Result<Vec<u8>, ApiError> {
    let other_form = |refusal: ApiError| {
        refusal.also(Hint::new(HintCode::FetchResult, "Download it as JSON Lines, by ending the link in `.jsonl`."))
    };
    let (names, spread_depth) = match columns(json, SPREAD_DEPTH_MAX, pause).await {
        Some(names) => (names, SPREAD_DEPTH_MAX),
        None => {
            let too_wide = || {
                other_form(ApiError::invalid("rows", format!("have more than the limit of {CSV_COLUMNS_MAX} columns")))
            };
            (columns(json, 1, pause).await.ok_or_else(too_wide)?, 1)
        }
    };
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let places: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..names.len()).collect();
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    let mut fits = writer.write_record(names.iter().map(|name| inert(name))).is_ok();
    let mut cells = vec![String::new(); names.len()];
    let add = |piece: Piece<'_>| match piece {
        _ if !fits => {}
        Piece::Cell(name, kind, text) => {
            places.get(name).and_then(|place| cells.get_mut(*place)).into_iter().for_each(|own| *own = cell(kind, text))
        }
        Piece::Row(_) => {
            fits = writer.write_record(cells.iter_mut().map(std::mem::take)).is_ok()
                && writer.get_ref().len() <= CSV_BYTES_MAX
        }
    };
    walk(json, spread_depth, pause, add).await;
    writer
        .into_inner()
        .ok()
        .filter(|_| fits)
        .ok_or_else(|| other_form(ApiError::too_large("The CSV file", CSV_BYTES_MAX)))
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use serde_json::json;

    use super::*;

    fn as_csv(json: &str) -> Result<String, ApiError> {
        csv(json.as_bytes(), &async || ()).now_or_never().unwrap().map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn objects_are_spread_over_columns_and_cells_stay_text() {
        let rows = r#"[{"n": -1.50, "out": null, "none": null},
            {"=name": "=1+1", "n": 12345678901234567890, "out": {"a": {"b": "x;@y"}, "list": [1, {"c": "\""}]}}]"#;
        let expected = "n,none,'=name,out.a.b,out.list\r\n-1.50,,,,\r\n12345678901234567890,,'=1+1,x;'@y,\"[1, {\"\"c\"\": \"\"\\\"\"\"\"}]\"\r\n";
        assert_eq!(as_csv(rows).unwrap(), expected);
        let lines =
            String::from_utf8(json_lines(b"[{\"a\":\n[1]}, {}]", &async || ()).now_or_never().unwrap()).unwrap();
        assert_eq!(lines, "{\"a\":[1]}\n{}\n");
        assert_eq!(as_csv("[]").unwrap(), "");
        assert_eq!(as_csv(r#"[{"b":{"c":1},"b.c":2}]"#).unwrap(), "b,b.c\r\n\"{\"\"c\"\":1}\",2\r\n");
    }

    #[test]
    fn a_table_that_is_too_wide_keeps_its_objects_whole_or_is_refused() {
        let wide: serde_json::Map<_, _> = (0..=CSV_COLUMNS_MAX).map(|number| (number.to_string(), json!(0))).collect();
        assert!(as_csv(&json!([{"id": 1, "by_day": wide}]).to_string()).unwrap().starts_with("id,by_day\r\n1,"));
        assert!(as_csv(&json!([wide]).to_string()).unwrap_err().message.contains("1000 columns"));
    }
}
