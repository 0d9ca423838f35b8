//! The fields of a tool's input and output, as search sees them.

use serde_json::{Value, value::RawValue};
use toolbooth_catalog::records::{Facet, field_names};
use toolbooth_search::words::words;
use toolbooth_wire::text::shorten;

use crate::schema::Schema;

/// An imported schema can have thousands of fields. The outermost say the most.
const FIELDS_MAX: usize = 100;
const FIELD_DESCRIPTION_CHARS_MAX: usize = 200;

pub struct Fields {
    /// The top-level inputs.
    pub names: Vec<String>,
    pub descriptions: Vec<String>,
    /// The facet terms for the words in every field's name.
    pub terms: Vec<String>,
}

impl Fields {
    pub fn of(input: &Schema<'_>, output: Option<&RawValue>) -> Self {
        let output: Value = output.and_then(|schema| serde_json::from_str(schema.get()).ok()).unwrap_or_default();
        let terms = [(Facet::Input, input.root), (Facet::Output, &output)].into_iter().flat_map(|(facet, schema)| {
            field_names(schema).into_iter().take(FIELDS_MAX).flat_map(words).map(move |word| facet.term(&word.stem()))
        });
        let inputs = || input.inputs().take(FIELDS_MAX);
        let described = inputs()
            .filter_map(|(_, schema)| Some(shorten(schema.get("description")?.as_str()?, FIELD_DESCRIPTION_CHARS_MAX)));
        Self {
            names: inputs().map(|(name, _)| name.clone()).collect(),
            descriptions: described.collect(),
            terms: terms.collect(),
        }
    }
}
