//! Reads one mapping, or a list of them. A derived untagged enum would lose the place of an error, and read numbers as
//! floats.

use serde::de::{
    Deserialize, Error, MapAccess, SeqAccess, Unexpected, Visitor,
    value::{MapAccessDeserializer, SeqAccessDeserializer},
};

/// Makes a `V` of items of the type `T`.
pub struct OneOrMany<T, V> {
    pub expected: &'static str,
    pub one: fn(T) -> V,
    pub many: fn(Vec<T>) -> V,
    /// What null stands for, if it is allowed.
    pub null: Option<V>,
    /// A word that is allowed in any letter case, and what it stands for.
    pub word: Option<(&'static str, V)>,
}

impl<'de, T: Deserialize<'de>, V> Visitor<'de> for OneOrMany<T, V> {
    type Value = V;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.expected)
    }

    fn visit_unit<E: Error>(self) -> Result<V, E> {
        self.null.ok_or_else(|| E::invalid_type(Unexpected::Unit, &self.expected))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<V, E> {
        match self.word {
            Some((word, value)) if text.eq_ignore_ascii_case(word) => Ok(value),
            Some(_) => Err(E::invalid_value(Unexpected::Str(text), &self.expected)),
            None => Err(E::invalid_type(Unexpected::Str(text), &self.expected)),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(self.one)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<V, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(self.many)
    }
}
