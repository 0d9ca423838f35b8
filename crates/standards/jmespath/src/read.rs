//! Builds a value from JSON text, with only the parts that are needed.

use std::{borrow::Cow, collections::HashSet, ops::Range, rc::Rc};

use toolbooth_wire::json::scan::{Kind, Scanner, Segment, Visitor};

use crate::{
    need::Need,
    value::{Member, OUTLINE_DEPTH_MAX, OUTLINE_MEMBERS_MAX, Value, name_size},
};

const SHARED_NAMES_MAX: usize = 1_000;
/// A sample is for the outline in a message, and only the first few messages have one.
const SAMPLES_MAX: usize = 100;
const SAMPLES_PER_TEXT_MAX: usize = 2;
const SAMPLE_BYTES_MAX: usize = 6 * 1024;

/// Reads texts whose values together may take only so much memory.
pub struct Reader {
    bytes_left: usize,
    samples_left: usize,
    names: HashSet<Rc<str>>,
}

#[derive(Clone, Copy)]
enum Wanted<'a> {
    Whole,
    Part(&'a Need),
    /// Only as much as an outline shows.
    Sample,
}

/// A value that has begun.
struct Open<'a> {
    wanted: Wanted<'a>,
    name: Option<Rc<str>>,
    kind: Kind,
    start: usize,
    items: Vec<Value>,
    members: Vec<Member>,
}

struct Builder<'a> {
    reader: &'a mut Reader,
    json: &'a [u8],
    root: Wanted<'a>,
    open: Vec<Open<'a>>,
    value: Option<Value>,
    samples_left: usize,
    is_too_large: bool,
}

impl Reader {
    pub fn new(bytes_max: usize) -> Self {
        Self { bytes_left: bytes_max, samples_left: SAMPLES_MAX, names: HashSet::new() }
    }

    pub fn bytes_left(&self) -> usize {
        self.bytes_left
    }

    /// `None` if it does not fit, or is not JSON.
    pub fn read(&mut self, json: &str) -> Option<Value> {
        self.read_as(json.as_bytes(), Wanted::Whole).value
    }

    fn read_as<'a>(&'a mut self, json: &'a [u8], wanted: Wanted<'a>) -> Builder<'a> {
        let mut builder = Builder::new(self, json, wanted);
        let mut scanner = Scanner::default();
        scanner.push(json, &mut builder);
        scanner.finish(&mut builder);
        builder
    }

    /// The expressions that `need` was worked out from give the same on this as on the whole.
    pub async fn read_part(&mut self, json: &[u8], need: &Need, pause: &impl AsyncFn()) -> Option<Value> {
        let mut builder = Builder::new(self, json, Wanted::of(need));
        let mut scanner = Scanner::default();
        scanner.push_in_slices(json, &mut builder, pause).await;
        scanner.finish(&mut builder);
        builder.value
    }

    /// For a value that was not read from text. Returns whether it fits.
    pub fn count(&mut self, bytes: usize) -> bool {
        self.bytes_left.checked_sub(bytes).map(|left| self.bytes_left = left).is_some()
    }

    fn name(&mut self, text: &str) -> Rc<str> {
        if let Some(known) = self.names.get(text) {
            return known.clone();
        }
        let name = Rc::<str>::from(text);
        if self.names.len() < SHARED_NAMES_MAX {
            self.names.insert(name.clone());
        }
        name
    }
}

impl<'a> Wanted<'a> {
    fn of(need: &'a Need) -> Self {
        if need.is_whole { Self::Whole } else { Self::Part(need) }
    }
}

fn unquoted(quoted: &[u8]) -> Cow<'_, str> {
    let inside = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
    let unescaped = if inside.contains(&b'\\') { serde_json::from_slice(quoted).ok() } else { None };
    // Half of a surrogate pair is valid JSON but not text, so such a string keeps its escapes.
    unescaped.map_or_else(|| String::from_utf8_lossy(inside), Cow::Owned)
}

impl Open<'_> {
    /// Whether an expression will look in it in vain.
    fn lacks_something(&self) -> bool {
        let Wanted::Part(need) = self.wanted else { return false };
        let has = |name: &String| self.members.iter().any(|(own, _)| **own == **name);
        match self.kind {
            _ if need.is_counted => false,
            Kind::Object if need.members.is_empty() => need.items.is_some(),
            Kind::Object => !need.members.keys().all(has),
            Kind::Array => need.items.is_none() && !need.members.is_empty(),
            _ => false,
        }
    }
}

impl<'a> Builder<'a> {
    fn new(reader: &'a mut Reader, json: &'a [u8], root: Wanted<'a>) -> Self {
        let samples_left = reader.samples_left.min(SAMPLES_PER_TEXT_MAX);
        Self { reader, json, root, open: Vec::new(), value: None, samples_left, is_too_large: false }
    }

    fn pay(&mut self, bytes: usize) -> bool {
        self.is_too_large |= !self.reader.count(bytes);
        !self.is_too_large
    }

    /// What is wanted of the next member or item of the open value. `None` if it is left out.
    fn wanted_of(&self, name: Option<&str>) -> Option<Wanted<'a>> {
        let Some(parent) = self.open.last() else { return Some(self.root) };
        match (parent.wanted, name) {
            (Wanted::Whole, _) => Some(Wanted::Whole),
            (Wanted::Part(need), Some(name)) => need.members.get(name).map(Wanted::of),
            (Wanted::Part(need), None) => need.items.as_deref().map(Wanted::of),
            (Wanted::Sample, _) => {
                // What lies deeper gets less, so that the outer members all have room.
                let is_shallow = self.open.len() == 1 || self.reader.bytes_left > SAMPLE_BYTES_MAX / 2;
                let has_room = parent.items.is_empty() && parent.members.len() < OUTLINE_MEMBERS_MAX;
                (is_shallow && has_room && self.open.len() <= OUTLINE_DEPTH_MAX).then_some(Wanted::Sample)
            }
        }
    }

    fn add(&mut self, name: Option<Rc<str>>, value: Value) {
        match (self.open.last_mut(), name) {
            (None, _) => self.value = Some(value),
            (Some(parent), Some(name)) => parent.members.push((name, value)),
            (Some(parent), None) => parent.items.push(value),
        }
    }

    /// Adds what nothing reads, so that the outline of what was there is true.
    fn add_sample(&mut self, open: &mut Open<'_>, span: Range<usize>) {
        self.samples_left = self.samples_left.saturating_sub(1);
        self.reader.samples_left = self.reader.samples_left.saturating_sub(1);
        let json = self.json.get(span).unwrap_or_default();
        let sample = Reader::new(SAMPLE_BYTES_MAX).read_as(json, Wanted::Sample).value.unwrap_or_default();
        if !self.reader.count(sample.size()) {
            return;
        }
        open.items.extend_from_slice(sample.as_array().unwrap_or_default());
        for member in sample.as_object().unwrap_or_default() {
            if !open.members.iter().any(|(name, _)| *name == member.0) {
                open.members.push(member.clone());
            }
        }
    }
}

impl Visitor for Builder<'_> {
    fn open(&mut self, depth: usize, segment: Segment<'_>, kind: Kind, start: usize) {
        if depth != self.open.len() || self.is_too_large {
            return;
        }
        let name = if let Segment::Key(quoted, _) = segment { Some(unquoted(quoted)) } else { None };
        let wanted = self.wanted_of(name.as_deref());
        let is_counted = matches!(self.open.last(), Some(Open { wanted: Wanted::Part(need), .. }) if need.is_counted);
        if wanted.is_none() && !is_counted {
            return;
        }
        let empty =
            if matches!(kind, Kind::Array | Kind::Object) { Value::EMPTY_COLLECTION_SIZE } else { Value::Null.size() };
        if !self.pay(empty.saturating_add(name.as_deref().map_or(0, name_size))) {
            return;
        }
        let name = name.map(|name| self.reader.name(&name));
        match wanted {
            Some(wanted) => self.open.push(Open { wanted, name, kind, start, items: Vec::new(), members: Vec::new() }),
            None => self.add(name, Value::Null),
        }
    }

    fn close(&mut self, depth: usize, end: usize) {
        if depth >= self.open.len() || self.is_too_large {
            return;
        }
        let Some(mut open) = self.open.pop() else { return };
        let span = open.start..end;
        if self.samples_left > 0 && open.lacks_something() {
            self.add_sample(&mut open, span.clone());
        }
        let is_sample = matches!(open.wanted, Wanted::Sample);
        let text = self.json.get(span).unwrap_or_default();
        let value = match open.kind {
            Kind::Null => Value::Null,
            Kind::True | Kind::False => Value::Boolean(open.kind == Kind::True),
            Kind::Number if is_sample => Value::Number("0".into()),
            Kind::String if is_sample => "".into(),
            Kind::Number | Kind::String if !self.pay(text.len()) => return,
            Kind::Number => Value::Number(String::from_utf8_lossy(text).into()),
            Kind::String => Value::String(unquoted(text).into()),
            Kind::Array => Value::array(open.items),
            Kind::Object => Value::object(open.members),
        };
        self.add(open.name, value);
    }
}
