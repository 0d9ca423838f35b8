//! The value of `auth` in a provider's file.

use std::fmt;

use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer,
    de::{
        MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};
use toolbooth_terms::connector::Auth;

/// One entry, or a list of them.
#[derive(Default, JsonSchema)]
#[serde(untagged)]
pub enum AuthList {
    #[default]
    None,
    One(Box<Auth>),
    Several(Vec<Auth>),
}

/// An untagged enum would lose the message of a fault inside an entry.
impl<'de> Deserialize<'de> for AuthList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ByShape)
    }
}

struct ByShape;

impl<'de> Visitor<'de> for ByShape {
    type Value = AuthList;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping with `secret`, or a list of them")
    }

    fn visit_unit<E>(self) -> Result<AuthList, E> {
        Ok(AuthList::None)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<AuthList, A::Error> {
        Deserialize::deserialize(MapAccessDeserializer::new(map)).map(AuthList::One)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<AuthList, A::Error> {
        Deserialize::deserialize(SeqAccessDeserializer::new(list)).map(AuthList::Several)
    }
}

impl AuthList {
    pub fn entries(&self) -> &[Auth] {
        match self {
            Self::None => &[],
            Self::One(auth) => std::slice::from_ref(auth),
            Self::Several(list) => list,
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.entries().iter().flat_map(Auth::names).cloned().collect()
    }
}
