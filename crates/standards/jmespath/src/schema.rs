//! What a JSON Schema says for certain of the places in a value. Where it is not plain, it is taken to say nothing.

use serde_json::{Map, Value as Json};
use toolbooth_wire::{json::listed, text::shorten};

use crate::value::{Kind, OUTLINE_CHARS_MAX, outline_of_members};

const REFERENCES_MAX: usize = 8;
/// Any of these may let in a member that `properties` lacks.
const WIDENERS: [&str; 6] = ["allOf", "anyOf", "oneOf", "then", "else", "patternProperties"];
const KINDS: [(&str, Kind); 6] = [
    ("boolean", Kind::Boolean),
    ("number", Kind::Number),
    ("integer", Kind::Number),
    ("string", Kind::String),
    ("array", Kind::Array),
    ("object", Kind::Object),
];

#[derive(Clone, Copy)]
pub struct Schema<'a> {
    root: &'a Json,
    keywords: &'a Map<String, Json>,
}

impl<'a> Schema<'a> {
    pub fn new(root: &'a Json) -> Option<Self> {
        Self::resolved(root, root)
    }

    fn resolved(root: &'a Json, mut schema: &'a Json) -> Option<Self> {
        for _ in 0..REFERENCES_MAX {
            let Some(reference) = schema.get("$ref") else { return Some(Self { root, keywords: schema.as_object()? }) };
            schema = root.pointer(reference.as_str()?.strip_prefix('#')?)?;
        }
        None
    }

    /// Those that it allows, but for null. `None` if it does not say.
    pub fn kinds(self) -> Option<Vec<Kind>> {
        let names = listed(self.keywords.get("type")?);
        Some(KINDS.into_iter().filter(|(name, _)| names.iter().any(|own| own == name)).map(|(_, kind)| kind).collect())
    }

    pub(crate) fn can_be(self, kind: Kind) -> bool {
        self.kinds().is_none_or(|kinds| kinds.contains(&kind))
    }

    fn properties(self) -> Option<&'a Map<String, Json>> {
        self.keywords.get("properties")?.as_object()
    }

    pub(crate) fn member(self, name: &str) -> Option<Self> {
        Self::resolved(self.root, self.properties()?.get(name)?)
    }

    pub(crate) fn item(self) -> Option<Self> {
        Self::resolved(self.root, self.keywords.get("items").filter(|_| !self.keywords.contains_key("prefixItems"))?)
    }

    /// Of the place that a pointer's steps lead to.
    pub fn at(self, steps: &[String]) -> Option<Self> {
        steps.iter().try_fold(self, |schema, step| {
            schema.member(step).or_else(|| step.parse::<usize>().ok().and(schema.item()))
        })
    }

    /// Whether looking for this member is surely a mistake. A schema may list only the members that most callers use,
    /// so unless it is closed, a name is a mistake only if it is a slip for one that is listed.
    pub(crate) fn rules_out(self, name: &str) -> bool {
        if !self.can_be(Kind::Object) {
            return true;
        }
        let Some(listed) = self.properties() else { return false };
        if listed.contains_key(name) || WIDENERS.iter().any(|keyword| self.keywords.contains_key(*keyword)) {
            return false;
        }
        match self.keywords.get("additionalProperties") {
            Some(others) => *others == false,
            None => listed.keys().any(|known| is_slip(name, known)),
        }
    }

    pub(crate) fn outline(self) -> String {
        shorten(&self.outline_to(3), OUTLINE_CHARS_MAX)
    }

    fn outline_to(self, depth: usize) -> String {
        let inner =
            |schema: Option<Self>, below: usize| schema.map_or("any".to_owned(), |schema| schema.outline_to(below));
        match (self.properties(), self.item(), depth.checked_sub(1)) {
            (Some(members), _, Some(below)) => {
                outline_of_members(members.keys().map(|name| (name.as_str(), inner(self.member(name), below))))
            }
            (_, item @ Some(_), Some(below)) => format!("[{}]", inner(item, below)),
            _ => self.kinds().and_then(|kinds| kinds.first().map(Kind::to_string)).unwrap_or("any".to_owned()),
        }
    }
}

/// It differs only in case and separators, or by one letter of at least four. `line1` is no slip for `line2`.
pub(crate) fn is_slip(typed: &str, known: &str) -> bool {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let digits = |name: &str| name.chars().filter(char::is_ascii_digit).collect::<String>();
    let (typed, known) = (plain(typed), plain(known));
    let is_near = || typed.len().abs_diff(known.len()) <= 1 && strsim::osa_distance(&typed, &known) == 1;
    typed == known || (typed.len().max(known.len()) >= 4 && digits(&typed) == digits(&known) && is_near())
}
