//! Checks that find lists each tool for the queries under its `found_by`.

use toolbooth_catalog::{Catalog, Live};
use toolbooth_wire::{Millis, find::FindRequest};

use crate::{
    report::{Diagnostic, Severity},
    tool::Compiled,
};

pub fn check(tools: &[Compiled], bundle: &[u8], diagnostics: &mut Vec<Diagnostic>) {
    if tools.iter().all(|tool| tool.found_by.is_empty()) {
        return;
    }
    let Ok(catalog) = Catalog::open(bundle.to_vec()) else { return };
    let disabled = Default::default();
    let health = Default::default();
    let live = Live { now: Millis(i64::MAX), has_secret: &|_| true, disabled: &disabled, health: &health };
    // A build without the model must still succeed.
    let severity = if catalog.has_vectors() { Severity::Error } else { Severity::Warning };
    for Compiled { entry, found_by, file, .. } in tools {
        for (query, line) in found_by {
            let message = match catalog.find(&FindRequest { query: query.clone(), ..FindRequest::default() }, &live) {
                Err(error) => error.message,
                Ok(found) => {
                    let ids: Vec<_> = found.candidates.into_iter().map(|candidate| candidate.tool_id).collect();
                    if ids.contains(&entry.contract.tool_id) {
                        continue;
                    }
                    let listed = if ids.is_empty() { "nothing".to_owned() } else { ids.join(", ") };
                    format!(
                        "For `{query}`, find lists {listed}, and not this tool. Add a use case or a tag that says it."
                    )
                }
            };
            diagnostics.push(Diagnostic { file: file.clone(), line: *line, severity, message });
        }
    }
}
