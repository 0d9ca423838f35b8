//! What provider.yaml says, and what the maintainer is told of it.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use toolbooth_terms::connector::{Auth, Variable};

use super::document::Document;
use crate::{TITLE_CHARS_MAX, names, tidy, wording};

pub struct Provider<'a> {
    pub id: &'a str,
    pub base_url: &'a str,
    pub variables: BTreeMap<String, Variable>,
    pub auth: Vec<&'a Auth>,
    pub other_auth: Vec<&'a Auth>,
}

impl Provider<'_> {
    pub fn source(&self, document: &Document) -> Value {
        let auth = if let [only] = self.auth[..] { json!(only) } else { json!(self.auth) };
        tidy(json!({
            "name": wording(document.optional(&["info", "title"]), TITLE_CHARS_MAX).unwrap_or(self.id.to_owned()),
            "docs_url": document.root["externalDocs"]["url"].as_str(),
            "base_url": self.base_url,
            "variables": self.variables,
            "auth": auth,
            "other_auth": self.other_auth,
            "defaults": {"set": {"headers": {"Accept": "application/json, */*;q=0.8"}}},
        }))
    }

    pub fn notes(&self) -> Vec<String> {
        let listed =
            |entries: &[&Auth]| entries.iter().flat_map(|auth| auth.names()).cloned().collect::<Vec<_>>().join(" and ");
        let mut notes = Vec::new();
        match self.auth[..] {
            [] => notes.push(format!(
                "The document names no key. If the API takes one, add this to provider.yaml: \
                 auth: {{ secret: {}, header: Authorization, prefix: \"Bearer \" }}",
                names::setting(self.id, "api key")
            )),
            [Auth { secret, oauth2: None, .. }] => {
                notes.push(format!("The provider's key is read from the secret {secret}."))
            }
            _ => notes.push(format!("The provider's keys are read from the secrets {}.", listed(&self.auth))),
        }
        if !self.other_auth.is_empty() {
            notes.push(format!("Some tools need {}.", listed(&self.other_auth)));
        }
        for (name, Variable { setting, default, .. }) in &self.variables {
            notes.push(match default {
                Some(default) => {
                    format!("`{{{name}}}` in the address is `{default}` unless the secret {setting} is set.")
                }
                None => format!("`{{{name}}}` in the address is read from the secret {setting}."),
            });
        }
        notes
    }
}
