//! Reads a request type from a query string. Lists are comma-separated, or given by repeating the name.

use serde::{
    Deserializer,
    de::{
        DeserializeOwned, Error as _, IntoDeserializer, Visitor,
        value::{Error, MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};

use crate::{ApiError, json::field_error};

/// A parameter with no value counts as left out.
pub fn decode<T: DeserializeOwned>(pairs: &[(String, String)]) -> Result<T, ApiError> {
    let mut fields = std::collections::BTreeMap::<&str, Vec<&str>>::new();
    for (name, value) in pairs.iter().filter(|(_, value)| !value.is_empty()) {
        fields.entry(name).or_default().push(value);
    }
    let map = MapDeserializer::<_, Error>::new(fields.into_iter().map(|(name, values)| (name, Values(values))));
    serde_path_to_error::deserialize(map)
        .map_err(|error| field_error(&error.path().to_string(), &error.inner().to_string()))
}

/// Every value that one name was given.
struct Values<'a>(Vec<&'a str>);

impl<'a> Values<'a> {
    fn only(&self) -> Result<&'a str, Error> {
        if let [value] = self.0[..] { Ok(value) } else { Err(Error::custom("it is given more than once")) }
    }

    fn parsed<T: std::str::FromStr>(&self, expected: &str) -> Result<T, Error> {
        self.only()?.trim().to_lowercase().parse().map_err(|_| Error::custom(format!("expected {expected}")))
    }
}

impl<'de> IntoDeserializer<'de, Error> for Values<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Values<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.only()?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.parsed("true or false")?)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_u32(self.parsed("a whole number")?)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_f32(self.parsed("a number")?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let items = self.0.iter().flat_map(|value| value.split(',')).map(str::trim).filter(|item| !item.is_empty());
        visitor.visit_seq(SeqDeserializer::new(items.map(|item| Values(vec![item]))))
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, names: &'static [&str], visitor: V) -> Result<V::Value, Error> {
        let typed = self.only()?;
        let name = names.iter().copied().find(|name| name.eq_ignore_ascii_case(typed)).unwrap_or(typed);
        visitor.visit_enum(name.into_deserializer())
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u64 f64 char str string bytes byte_buf unit unit_struct newtype_struct tuple
        tuple_struct map struct identifier ignored_any
    }
}
