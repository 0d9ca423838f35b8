//! How a real run differs from what the catalog says of its tool.

use serde_json::Value;
use toolbooth_validation::Validator;
use toolbooth_wire::{
    RunStatus,
    run::{BillingReason, Outcome, Run},
};

use super::trial::Trial;

fn of_cost(trial: &Trial<'_>, run: &Run) -> Option<String> {
    let reported = run.billing.base_charge_usd.map_or("more".to_owned(), |cost| format!("${cost}"));
    match run.billing.reason {
        BillingReason::ChargedCapped => {
            Some(format!("it reported {reported}, and the catalog's ceiling is ${}", trial.cost_max()))
        }
        BillingReason::WaivedUnknownCost => {
            Some("its reply lacks the usage that the price reads, so every call would be free".to_owned())
        }
        _ => None,
    }
}

fn from_schema(trial: &Trial<'_>, output: &Value) -> Option<String> {
    let schema = serde_json::from_str(trial.contract().output.schema.as_ref()?.get()).ok()?;
    let fault = Validator::new(&schema).ok()?.check(output).err()?.into_iter().next()?;
    Some(format!("`output{}` {}", fault.pointer, fault.message))
}

/// The fields that every recorded success has.
fn from_recordings(source: &Value, output: &Value) -> Option<String> {
    let cases = source["replies"]["cases"].as_array()?.iter().filter(|case| case["expect"]["outcome"] == "success");
    let last_reply = |case: &'_ Value| {
        case["then"].as_array().and_then(|later| later.last()).unwrap_or(&case["reply"])["body"].clone()
    };
    let bodies: Vec<Value> = cases.map(last_reply).collect();
    let usual = bodies.first()?.as_object()?.keys().filter(|name| bodies.iter().all(|body| body.get(name).is_some()));
    let missing: Vec<&str> = usual.filter(|name| output.get(name).is_none()).map(String::as_str).collect();
    (!missing.is_empty())
        .then(|| format!("its reply lacks `{}`, which the recorded replies have", missing.join("`, `")))
}

/// `source` is the tool's file.
pub fn differences(trial: &Trial<'_>, run: &Run, source: &Value) -> Vec<String> {
    if run.status != RunStatus::Completed {
        let cause = run.error.as_ref().map(|error| format!("{}: {}", error.code, error.message));
        return vec![format!("it did not complete. {}", cause.unwrap_or_default())];
    }
    if run.provider_response.outcome == Outcome::Empty {
        return vec!["its example found nothing, or `empty_when` is wrong".to_owned()];
    }
    let mut found = Vec::from_iter(of_cost(trial, run));
    if let Some(output) = run.output.as_ref().and_then(|output| serde_json::from_str::<Value>(output.get()).ok()) {
        found.extend(from_schema(trial, &output));
        found.extend(from_recordings(source, &output));
    }
    found
}
