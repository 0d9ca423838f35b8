//! JSON whose parts are shared, so that taking one out copies nothing.

use std::rc::Rc;

use toolbooth_wire::text::shorten;

/// About what each takes in memory, beside its text.
const SCALAR_BYTES: usize = 32;
const COLLECTION_BYTES: usize = 64;
const NAME_BYTES: usize = 16;

/// How much of a value its outline shows.
pub(crate) const OUTLINE_DEPTH_MAX: usize = 4;
pub(crate) const OUTLINE_MEMBERS_MAX: usize = 20;
pub(crate) const OUTLINE_CHARS_MAX: usize = 600;
const OUTLINE_NAME_CHARS_MAX: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
#[display(rename_all = "lowercase")]
pub enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl Kind {
    pub fn with_article(self) -> String {
        match self {
            Self::Null => self.to_string(),
            Self::Array | Self::Object => format!("an {self}"),
            Self::Boolean | Self::Number | Self::String => format!("a {self}"),
        }
    }
}

pub(crate) type Member = (Rc<str>, Value);

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Boolean(bool),
    /// As it was written.
    Number(Rc<str>),
    String(Rc<str>),
    Array(Rc<Collection<Value>>),
    Object(Rc<Collection<Member>>),
}

/// It knows its own extent, so that one which doubles by sharing is noticed at once.
#[derive(Debug, derive_more::Deref)]
pub struct Collection<T> {
    #[deref]
    entries: Box<[T]>,
    size: usize,
    depth: usize,
}

impl<T> Collection<T> {
    /// `parts` gives an entry's value, and what else it takes.
    fn new(entries: Vec<T>, parts: fn(&T) -> (&Value, usize)) -> Rc<Self> {
        let mut size = COLLECTION_BYTES;
        let mut depth = 0;
        for (value, more) in entries.iter().map(parts) {
            size = size.saturating_add(value.size()).saturating_add(more);
            depth = depth.max(value.depth());
        }
        Rc::new(Self { entries: entries.into(), size, depth: depth.saturating_add(1) })
    }
}

pub(crate) fn name_size(name: &str) -> usize {
    name.len().saturating_add(NAME_BYTES)
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl Value {
    pub(crate) const EMPTY_COLLECTION_SIZE: usize = COLLECTION_BYTES;

    pub fn array(items: Vec<Self>) -> Self {
        Self::Array(Collection::new(items, |item| (item, 0)))
    }

    pub fn object(members: Vec<Member>) -> Self {
        Self::Object(Collection::new(members, |(name, value)| (value, name_size(name))))
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Null => Kind::Null,
            Self::Boolean(_) => Kind::Boolean,
            Self::Number(_) => Kind::Number,
            Self::String(_) => Kind::String,
            Self::Array(_) => Kind::Array,
            Self::Object(_) => Kind::Object,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// JMESPath takes what is empty for false, but not zero.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Null => false,
            Self::Boolean(value) => *value,
            Self::Number(_) => true,
            Self::String(text) => !text.is_empty(),
            Self::Array(items) => !items.is_empty(),
            Self::Object(members) => !members.is_empty(),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_array(&self) -> Option<&[Self]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    pub fn as_object(&self) -> Option<&[Member]> {
        if let Self::Object(members) = self { Some(members) } else { None }
    }

    /// The last of that name, as a parser would keep.
    pub fn member(&self, name: &str) -> Option<&Self> {
        self.as_object()?.iter().rfind(|(own, _)| **own == *name).map(|(_, value)| value)
    }

    /// About the memory that it would take if it shared nothing.
    pub fn size(&self) -> usize {
        match self {
            Self::Null | Self::Boolean(_) => SCALAR_BYTES,
            Self::Number(text) | Self::String(text) => text.len().saturating_add(SCALAR_BYTES),
            Self::Array(items) => items.size,
            Self::Object(members) => members.size,
        }
    }

    /// The same without the values in it.
    pub(crate) fn own_size(&self) -> usize {
        let slots = |count: usize| count.saturating_mul(SCALAR_BYTES).saturating_add(COLLECTION_BYTES);
        match self {
            Self::Array(items) => slots(items.len().div_ceil(2)),
            Self::Object(members) => slots(members.len()),
            scalar => scalar.size(),
        }
    }

    pub(crate) fn depth(&self) -> usize {
        match self {
            Self::Array(items) => items.depth,
            Self::Object(members) => members.depth,
            _ => 0,
        }
    }

    /// On one line. `None` if it is longer than `bytes_max`.
    pub fn to_json(&self, bytes_max: usize) -> Option<String> {
        let mut json = Vec::new();
        self.write(&mut json, bytes_max)?;
        String::from_utf8(json).ok()
    }

    fn write(&self, json: &mut Vec<u8>, bytes_max: usize) -> Option<()> {
        match self {
            Self::Null => json.extend(b"null"),
            Self::Boolean(value) => serde_json::to_writer(&mut *json, value).ok()?,
            Self::Number(text) => json.extend(text.as_bytes()),
            Self::String(text) if text.len() > bytes_max => return None,
            Self::String(text) => serde_json::to_writer(&mut *json, text).ok()?,
            Self::Array(items) => write_entries(items.iter().map(|item| (None, item)), *b"[]", json, bytes_max)?,
            Self::Object(members) => {
                write_entries(members.iter().map(|(name, value)| (Some(&**name), value)), *b"{}", json, bytes_max)?;
            }
        }
        (json.len() <= bytes_max).then_some(())
    }

    /// Its names and types, such as `{results: [{url: string}]}`. The first item stands for a list.
    pub fn outline(&self) -> String {
        let outlines = (1..=OUTLINE_DEPTH_MAX).rev().map(|depth| self.outline_to(depth));
        let fitting = outlines.into_iter().find(|outline| outline.len() <= OUTLINE_CHARS_MAX);
        fitting.unwrap_or_else(|| shorten(&self.outline_to(1), OUTLINE_CHARS_MAX))
    }

    fn outline_to(&self, depth: usize) -> String {
        match (self, depth.checked_sub(1)) {
            (Self::Array(items), Some(below)) => {
                format!("[{}]", items.first().map(|item| item.outline_to(below)).unwrap_or_default())
            }
            (Self::Object(members), Some(below)) => {
                outline_of_members(members.iter().map(|(name, value)| (&**name, value.outline_to(below))))
            }
            _ => self.kind().to_string(),
        }
    }
}

/// Each member comes with its own outline.
pub(crate) fn outline_of_members<'a>(members: impl Iterator<Item = (&'a str, String)>) -> String {
    let mut shown: Vec<String> = Vec::new();
    let mut chars = 0usize;
    for (name, outline) in members {
        if shown.len() == OUTLINE_MEMBERS_MAX || chars > OUTLINE_CHARS_MAX {
            shown.push("…".to_owned());
            break;
        }
        chars = chars.saturating_add(outline.len());
        shown.push(format!("{}: {outline}", shorten(name, OUTLINE_NAME_CHARS_MAX)));
    }
    format!("{{{}}}", shown.join(", "))
}

fn write_entries<'a>(
    entries: impl Iterator<Item = (Option<&'a str>, &'a Value)>,
    [opener, closer]: [u8; 2],
    json: &mut Vec<u8>,
    bytes_max: usize,
) -> Option<()> {
    json.push(opener);
    for (index, (name, value)) in entries.enumerate() {
        if index > 0 {
            json.push(b',');
        }
        if let Some(name) = name {
            serde_json::to_writer(&mut *json, name).ok()?;
            json.push(b':');
        }
        value.write(json, bytes_max)?;
    }
    json.push(closer);
    Some(())
}
