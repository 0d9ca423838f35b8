//! What provider.yaml says, and what the maintainer is told of it.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use toolbooth_terms::connector::{Auth, OAuth2, Variable};

use super::document::Document;
use crate::{TITLE_CHARS_MAX, connection, names, tidy, wording};

pub struct Provider<'a> {
    pub id: &'a str,
    pub base_url: &'a str,
    pub variables: BTreeMap<String, Variable>,
    pub auth: Vec<Auth>,
    pub other_auth: Vec<Auth>,
}

impl Provider<'_> {
    /// Its OAuth keys, if people connect it.
    pub fn connection(&mut self) -> Option<&mut OAuth2> {
        let mut all = self.auth.iter_mut().chain(&mut self.other_auth);
        all.find(|auth| auth.connection().is_some())?.oauth2.as_mut()
    }

    pub fn source(&self, document: &Document) -> Value {
        let auth = if let [only] = &self.auth[..] { json!(only) } else { json!(self.auth) };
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
        let listed = |entries: &[Auth]| {
            let keys = entries.iter().filter(|auth| auth.connection().is_none());
            keys.flat_map(Auth::names).cloned().collect::<Vec<_>>().join(" and ")
        };
        let mut notes = Vec::new();
        match &self.auth[..] {
            [] => notes.push(format!(
                "The document names no key. If the API takes one, add this to provider.yaml: \
                 auth: {{ secret: {}, header: Authorization, prefix: \"Bearer \" }}",
                names::setting(self.id, "api key")
            )),
            [Auth { secret, oauth2: None, .. }] => {
                notes.push(format!("The provider's key is read from the secret {secret}."))
            }
            [only] if only.connection().is_some() => {}
            _ => notes.push(format!("The provider's keys are read from the secrets {}.", listed(&self.auth))),
        }
        let other_keys = listed(&self.other_auth);
        if !other_keys.is_empty() {
            notes.push(format!("Some tools need {other_keys}."));
        }
        notes.extend(self.auth.iter().chain(&self.other_auth).filter_map(|auth| connection::note(self.id, auth)));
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
