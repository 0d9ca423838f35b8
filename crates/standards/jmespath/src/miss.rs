//! What an expression has looked for in vain. JMESPath gives null for it, which would hide a mistake.

use std::rc::Rc;

use toolbooth_wire::text::shorten;

use crate::{schema::is_slip, syntax::Lookup, value::Value};

/// Of an object's members, those that a name is compared with to see if it is a slip.
const NEIGHBOURS_MAX: usize = 100;
const NAME_CHARS_MAX: usize = 40;

#[derive(Clone, derive_more::Display)]
pub(crate) enum Sought {
    /// A member of the value that the expression starts from.
    #[display("`{}`", shorten(_0, NAME_CHARS_MAX))]
    Name(Rc<str>),
    #[display("`{}`", shorten(_0, NAME_CHARS_MAX))]
    Member(Rc<str>),
    #[display("two values of one type to compare")]
    Comparable,
    /// Such as "an array".
    Other(String),
}

#[derive(Clone)]
pub struct Miss {
    pub(crate) sought: Sought,
    pub(crate) there: Value,
}

impl Miss {
    /// Such as "`url`" or "an array".
    pub fn sought(&self) -> String {
        self.sought.to_string()
    }

    /// Of what was there.
    pub fn outline(&self) -> String {
        self.there.outline()
    }

    /// The name that the expression starts with, if that is what was not there.
    pub fn name(&self) -> Option<&str> {
        if let Sought::Name(name) = &self.sought { Some(name) } else { None }
    }

    /// What is wrong, if it is surely not meant. It continues a sentence about the expression.
    pub fn mistake(&self) -> Option<String> {
        match &self.sought {
            Sought::Member(name) => {
                let members = self.there.as_object()?.iter().take(NEIGHBOURS_MAX);
                let mut names = members.map(|(known, _)| known).filter(|known| known.len() <= NAME_CHARS_MAX);
                let meant = names.find(|known| is_slip(name, known))?;
                Some(format!(
                    "looks for {}; did you mean `{meant}`? If it may be missing, put `||` after it",
                    self.sought()
                ))
            }
            Sought::Comparable => {
                Some("compares text with another type. Use to_number(), or write the other side as 'text'".to_owned())
            }
            Sought::Name(_) | Sought::Other(_) => None,
        }
    }
}

/// How each lookup of one expression has fared, in one evaluation or in many.
#[derive(Default)]
pub struct Lookups {
    has_found: Vec<bool>,
    /// The first of each lookup, in the order in which they came.
    misses: Vec<(Lookup, Miss)>,
}

impl Lookups {
    pub(crate) fn new(count: usize) -> Self {
        Self { has_found: vec![false; count], misses: Vec::new() }
    }

    pub(crate) fn found(&mut self, lookup: Lookup) {
        self.has_found.get_mut(lookup).into_iter().for_each(|has_found| *has_found = true);
    }

    pub(crate) fn missed(&mut self, lookup: Lookup, miss: impl FnOnce() -> Miss) {
        if self.has_found.get(lookup) == Some(&false) && self.misses.iter().all(|(other, _)| *other != lookup) {
            self.misses.push((lookup, miss()));
        }
    }

    /// Takes in another evaluation of the same expression.
    pub fn add(&mut self, other: &Self) {
        self.has_found.resize(other.has_found.len(), false);
        self.has_found.iter_mut().zip(&other.has_found).for_each(|(own, other)| *own |= other);
        other.misses.iter().for_each(|(lookup, miss)| self.missed(*lookup, || miss.clone()));
    }

    /// What was never found, in any item. What has an alternative does not count.
    pub fn misses(&self) -> impl Iterator<Item = &Miss> {
        self.misses.iter().filter(|(lookup, _)| self.has_found.get(*lookup) == Some(&false)).map(|(_, miss)| miss)
    }
}
