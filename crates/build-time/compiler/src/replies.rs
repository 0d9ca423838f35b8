//! Replies recorded beside a tool, each with the outcome and the charge that it must lead to.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use toolbooth_run::rehearsal::rehearse;
use toolbooth_terms::{
    Terms,
    bill::Bill,
    reply::{Intake, Reply},
};
use toolbooth_validation::Validator;
use toolbooth_wire::{
    Exact, Millis, RunStatus, Usd, json,
    run::{BillingReason, Outcome},
};

use crate::report::Findings;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replies {
    /// For the reader: whether the provider really sent them.
    #[serde(rename = "origin")]
    _origin: Provenance,
    /// Stand-ins for the rates that the operator sets.
    #[serde(default)]
    pub rates: BTreeMap<String, Exact>,
    cases: Vec<Case>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Provenance {
    Captured,
    Constructed,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Case {
    title: String,
    /// In place of that of all the cases.
    #[serde(rename = "origin")]
    _origin: Option<Provenance>,
    /// The default is the first example's.
    input: Option<Value>,
    /// Picks among scheduled prices. The default is the first of them.
    at: Option<Millis>,
    reply: Recorded,
    /// The replies to the run's later requests, such as polls.
    #[serde(default)]
    then: Vec<Recorded>,
    expect: Expected,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Recorded {
    /// The default is 200.
    status: Option<u16>,
    #[serde(default)]
    headers: BTreeMap<String, Value>,
    /// JSON or, with a `content-type` header, the reply's text.
    #[serde(default)]
    body: Value,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Expected {
    outcome: Ending,
    charge_usd: Usd,
    reason: Option<BillingReason>,
}

#[derive(Debug, PartialEq, Deserialize, serde::Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Ending {
    Success,
    Empty,
    Error,
    Stopped,
    TimedOut,
}

impl Recorded {
    fn received(&self, terms: &Terms) -> Result<Reply, String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let header = |wanted: &str| {
            self.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| text(value))
        };
        let body = match (&self.body, header("content-type")) {
            (Value::Null, _) => String::new(),
            (body, Some(_)) => text(body),
            (body, None) => body.to_string(),
        };
        let mut intake = Intake::new(terms, &[], self.status.unwrap_or(200), header);
        intake
            .push(body.as_bytes())
            .and_then(|_| intake.finish())
            .map(|(reply, _)| reply)
            .map_err(|_| "a reply is too large".to_owned())
    }
}

/// What a case with this input and this one reply must have under `expect`.
pub fn expectation(terms: &Terms, validator: &Validator, input: &Value, reply: &Value) -> Result<Value, String> {
    let reply = Recorded::deserialize(reply).map_err(|error| error.to_string())?;
    let (outcome, bill) = play(terms, validator, input, [&reply])?;
    Ok(serde_json::json!({"outcome": outcome, "charge_usd": bill.charge(), "reason": bill.reason}))
}

fn play<'a>(
    terms: &Terms,
    validator: &Validator,
    input: &Value,
    replies: impl IntoIterator<Item = &'a Recorded>,
) -> Result<(Ending, Bill), String> {
    let (plan, _) = toolbooth_catalog::plan(terms, validator, input.clone(), &[]).map_err(|faults| {
        faults.iter().take(1).map(|fault| format!("`input{}` {}", fault.pointer, fault.message)).collect::<String>()
    })?;
    let replies = replies.into_iter().map(|recorded| recorded.received(terms)).collect::<Result<_, _>>()?;
    let (status, outcome, bill) = rehearse(terms, plan, replies)?;
    let ending = match (status, outcome) {
        (RunStatus::Completed, Outcome::Empty) => Ending::Empty,
        (RunStatus::Completed, _) => Ending::Success,
        (RunStatus::Stopped, _) => Ending::Stopped,
        (RunStatus::TimedOut, _) => Ending::TimedOut,
        _ => Ending::Error,
    };
    Ok((ending, bill))
}

impl Case {
    fn play(&self, terms: Result<Terms, String>, validator: &Validator, example: Option<&Value>) -> Result<(), String> {
        let input = self.input.as_ref().or(example).ok_or("it needs an `input`, as the tool has no example")?;
        let (ending, bill) = play(&terms?, validator, input, [&self.reply].into_iter().chain(&self.then))?;
        let Expected { outcome, charge_usd, reason } = &self.expect;
        if ending == *outcome && bill.charge() == *charge_usd && reason.is_none_or(|reason| reason == bill.reason) {
            return Ok(());
        }
        Err(format!(
            "the run gives `{{outcome: {}, charge_usd: \"{}\", reason: {}}}`",
            json::name(&ending),
            bill.charge(),
            json::name(&bill.reason)
        ))
    }
}

impl Replies {
    /// `terms_at` gives the catalog's own terms, so that an operator's rates and multiplier break no case.
    pub fn check(
        &self,
        terms_at: impl Fn(Option<Millis>) -> Result<Terms, String>,
        validator: &Validator,
        example: Option<&Value>,
        findings: &mut Findings,
    ) {
        for (index, case) in self.cases.iter().enumerate() {
            if let Err(cause) = case.play(terms_at(case.at), validator, example) {
                findings.error(
                    &format!("/replies/cases/{index}"),
                    format!("The recorded case `{}` does not hold: {cause}.", case.title),
                );
            }
        }
    }
}
