//! `use-cases.model.yaml`: the use cases that a language model wrote for a provider's tools.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Diagnostic,
    document::{Document, SourceFile},
};

/// No tool can have this name, since it has a dot.
pub const FILE_STEM: &str = "use-cases.model";

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Written {
    /// By the tool's name. An entry for a tool that is gone is passed over.
    pub tools: BTreeMap<String, Entry>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// The model's name.
    pub written_by: String,
    /// Of what the model was told. Without one, `enrich` leaves the entry as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    #[serde(default)]
    pub use_cases: Vec<String>,
}

impl Written {
    pub fn read(file: &SourceFile, diagnostics: &mut Vec<Diagnostic>) -> Self {
        Document::<Self>::read(file, diagnostics).map(|document| document.value).unwrap_or_default()
    }

    pub(crate) fn of(&self, tool_name: &str) -> &[String] {
        self.tools.get(tool_name).map_or(&[], |entry| &entry.use_cases)
    }
}
