//! A source describes a file input as a string of base64. Its contract also takes the other forms of a file.

use serde_json::{Value, json};
use toolbooth_terms::{connector::RequestSpec, files::FileLimits, pointer::Pointer};
use toolbooth_wire::Exact;

use super::{
    Schema,
    facts::{ARRAY, Facts, PathSegment, STRING},
};

const FORMS: &str = "A file: base64, the `file_id` of an upload, or the `run_id` of an earlier run whose result it is.";

fn labelled_file() -> Value {
    let text = json!({"type": "string"});
    json!({
        "type": "object",
        "additionalProperties": false,
        "properties": {"file_id": text, "run_id": text, "base64": text, "name": text, "content_type": text},
    })
}

impl Schema<'_> {
    fn facts_at(&self, steps: &[String], then: Option<PathSegment<'_>>) -> Facts {
        self.facts(&steps.iter().map(|key| PathSegment::Key(key)).chain(then).collect::<Vec<_>>())
    }

    /// A `maxLength` limits a file in any form, so what a price proves from it stays true.
    pub fn file_limits(&self, request: &RequestSpec) -> FileLimits {
        let limit = |at: String| {
            let steps = Pointer::try_from(at.clone()).ok()?.steps();
            let whole = self.facts_at(&steps, None);
            let mut longest = whole.length_max?;
            if whole.kinds & ARRAY != 0 {
                longest = longest.max(self.facts_at(&steps, Some(PathSegment::EachItem)).length_max?);
            }
            Some((at, longest.to_u64()?))
        };
        request.file_inputs().into_iter().filter_map(limit).collect()
    }

    /// `None` if no file input is among the schema's own properties. Any others take only the forms that are strings.
    pub fn with_every_form_of_file(&self, request: &RequestSpec) -> Option<Value> {
        let mut widened: Option<Value> = None;
        for at in request.file_inputs() {
            let steps = Pointer::try_from(at).ok()?.steps();
            let [name] = &steps[..] else { continue };
            let Some(written) = self.root.get("properties").and_then(|inputs| inputs.get(name)) else { continue };
            widened.get_or_insert_with(|| self.root.clone())["properties"][name] =
                widen(written, &self.facts_at(&steps, None));
        }
        widened
    }
}

fn widen(written: &Value, facts: &Facts) -> Value {
    let mut written = written.clone();
    let own = written.as_object_mut().and_then(|keywords| keywords.shift_remove("description"));
    let description = format!("{} {FORMS}", own.as_ref().and_then(Value::as_str).unwrap_or_default());
    let fewest = written.get("minItems").cloned();
    let mut forms = vec![written];
    if facts.kinds & STRING != 0 {
        forms.push(labelled_file());
    }
    if facts.kinds & ARRAY != 0 {
        let mut list = json!({"type": "array", "items": {"anyOf": [{"type": "string"}, labelled_file()]}});
        list["minItems"] = fewest.unwrap_or(1.into());
        if let Some(most) = facts.items_max.as_ref().and_then(Exact::to_u64) {
            list["maxItems"] = most.into();
        }
        forms.push(list);
    }
    json!({"description": description.trim(), "anyOf": forms})
}
