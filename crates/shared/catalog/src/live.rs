//! What an answer depends on besides the bundle.

use std::collections::BTreeSet;

use toolbooth_wire::{Millis, health::Snapshot};

/// What changes after the build.
pub struct Live<'a> {
    pub now: Millis,
    /// Whether the operator has set the named secret.
    pub has_secret: &'a dyn Fn(&str) -> bool,
    /// Tool and provider ids.
    pub disabled: &'a BTreeSet<String>,
    pub health: &'a Snapshot,
}

impl Live<'_> {
    pub(crate) fn first_unset<'n>(
        &self,
        names: impl IntoIterator<Item = &'n (impl AsRef<str> + ?Sized + 'n)>,
    ) -> Option<&'n str> {
        names.into_iter().map(AsRef::as_ref).find(|name| !(self.has_secret)(name))
    }

    pub(crate) fn is_disabled(&self, tool_id: &str) -> bool {
        self.disabled.contains(tool_id)
            || tool_id.split_once('.').is_some_and(|(provider, _)| self.disabled.contains(provider))
    }
}
