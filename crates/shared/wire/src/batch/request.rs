//! The request for a batch. Its calls stay text, and are read one at a time.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};

use super::{BatchMode, Step, StepCall};

use crate::{
    ApiError, Usd,
    invoke::InvokeRequest,
    json::{self, Body, Input, InputPlace, InputText},
    limits::{BATCH_CALLS_MAX, INPUT_VALUES_MAX},
    text::{digest, provider_of},
};

/// A field of an invoke that is given here stands for every call that lacks it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchRequest {
    /// Up to 500 invoke bodies.
    calls: Option<Vec<Map<String, Value>>>,
    /// In place of calls: the inputs for one tool.
    inputs: Option<Vec<Value>>,
    steps: Option<Vec<Step>>,
    data: Option<Value>,
    /// JMESPath. The default is the last step.
    output: Option<String>,
    /// An earlier job's batch_id. Its finished calls are free.
    resume: Option<String>,
    pub include_calls: Option<bool>,
    /// For all of them.
    pub max_total_usd: Usd,
    pub mode: Option<BatchMode>,
    tool_id: Option<String>,
    pricing_version: Option<String>,
    tool_version: Option<String>,
    /// For each call.
    max_cost_usd: Option<Usd>,
    session_id: Option<String>,
    connection: Option<String>,
    max_age_s: Option<u32>,
    pub select: Option<Vec<String>>,
}

pub struct JobRequest {
    pub steps: Vec<Step>,
    /// JSON text.
    pub data: String,
    pub output: Option<String>,
    pub resume: Option<String>,
    /// Equal for the same steps, data and output, whatever the order of members or the spelling of numbers.
    pub digest: String,
}

pub enum CallText {
    Call(String),
    Input(String),
}

/// The items of the list that `name` has, whether it was set apart or parsed.
fn items(name: &str, apart: &InputText, parsed: &impl serde::Serialize) -> Result<Vec<String>, ApiError> {
    let parsed = json::text(parsed);
    let list: Option<Vec<&RawValue>> = serde_json::from_str(apart.if_named(name).unwrap_or(&parsed))
        .map_err(|_| ApiError::invalid(name, "must be a list"))?;
    let list = list.unwrap_or_default();
    if list.len() > BATCH_CALLS_MAX {
        return Err(ApiError::invalid(name, format!("has {} items, and the limit is {BATCH_CALLS_MAX}", list.len())));
    }
    Ok(list.into_iter().map(|item| item.get().to_owned()).collect())
}

/// Models often send it as a string of JSON, as they do an input.
fn parsed_data(text: String) -> Result<Value, ApiError> {
    match InputText::from(text).parse() {
        Ok(Input::Whole(data)) => Ok(data),
        Ok(Input::Sample(_)) => Err(ApiError::invalid("data", json::too_many_values(INPUT_VALUES_MAX))),
        Err(_) => Err(ApiError::invalid("data", "is a string that starts as JSON does, and is not JSON")),
    }
}

impl BatchRequest {
    /// `None` if it has no steps. `apart` is what [`Body::parse`] set apart.
    pub fn take_job(&mut self, apart: &InputText) -> Result<Option<JobRequest>, ApiError> {
        let data = apart.if_named("data").map_or_else(|| json::text(&self.data.take()), String::from);
        let output = self.output.take().filter(|text| !text.trim().is_empty());
        let resume = self.resume.take().filter(|id| !id.is_empty());
        let Some(steps) = self.steps.take().filter(|steps| !steps.is_empty()) else {
            let has_data = !["null", "[]", "{}"].contains(&data.as_str());
            let given = [("data", has_data), ("output", output.is_some()), ("resume", resume.is_some())];
            let stray = given.into_iter().find(|(_, is_given)| *is_given);
            return stray
                .map_or(Ok(None), |(name, _)| Err(ApiError::invalid(name, "is only for a job, which has `steps`")));
        };
        for (name, list) in
            [("calls", items("calls", apart, &self.calls)?), ("inputs", items("inputs", apart, &self.inputs)?)]
        {
            if !list.is_empty() {
                return Err(ApiError::invalid(name, "cannot be sent together with `steps`"));
            }
        }
        if apart.if_named("input").is_some_and(|text| !["", "null"].contains(&text)) {
            return Err(ApiError::invalid("input", "belongs in a step"));
        }
        if self.mode == Some(BatchMode::FirstSuccess) {
            return Err(ApiError::invalid("mode", "cannot be `first_success` in a job. Give a step `fallbacks`"));
        }
        let data = parsed_data(data)?;
        let shared = json!([
            self.tool_id,
            self.pricing_version,
            self.tool_version,
            self.max_cost_usd,
            self.session_id,
            self.select,
            self.connection
        ]);
        let digest = digest(json::canonical(&json!([steps, output, resume, shared])) + &json::canonical(&data), 64);
        Ok(Some(JobRequest { steps, data: json::text(&data), output, resume, digest }))
    }

    /// Its input is the fixed one.
    pub fn read_step_call(&self, call: &StepCall) -> Result<InvokeRequest, ApiError> {
        let (mut request, input) =
            self.read_call(CallText::Call(json::text(&StepCall { bind: None, ..call.clone() })))?;
        let Input::Whole(input) = input.parse()? else {
            return Err(ApiError::invalid("input", json::too_many_values(INPUT_VALUES_MAX)));
        };
        request.input = input;
        request.select = request.select.or_else(|| self.select.clone());
        Ok(request)
    }

    /// `apart` is what [`Body::parse`] set apart.
    pub fn take_calls(&mut self, apart: &InputText) -> Result<Vec<CallText>, ApiError> {
        let calls = items("calls", apart, &self.calls.take())?;
        let inputs = items("inputs", apart, &self.inputs.take())?;
        match (calls.is_empty(), inputs.is_empty()) {
            (false, true) => Ok(calls.into_iter().map(CallText::Call).collect()),
            (true, false) => Ok(inputs.into_iter().map(CallText::Input).collect()),
            (true, true) => {
                Err(ApiError::invalid("calls", "must have at least one call, unless there are `inputs` or `steps`"))
            }
            (false, false) => Err(ApiError::invalid("inputs", "cannot be sent together with `calls`")),
        }
    }

    /// The call's `select` is only its own.
    pub fn read_call(&self, call: CallText) -> Result<(InvokeRequest, InputText), ApiError> {
        let (mut fields, mut input) = match call {
            CallText::Input(text) => (json!({}), InputText::from(text)),
            CallText::Call(text) => {
                let body = Body::parse(text.as_bytes(), Some(InputPlace::CALL))?;
                (body.fields, body.input)
            }
        };
        let Some(members) = fields.as_object_mut() else { return Err(ApiError::invalid("calls", "must hold objects")) };
        members.retain(|_, value| !value.is_null());
        match members.remove("input_json") {
            Some(Value::String(text)) => input = input.or_json(text)?,
            Some(_) => return Err(ApiError::invalid("input_json", "must be a string")),
            None => {}
        }
        self.fill_in(members);
        Ok((InvokeRequest::from_body(&fields)?, input))
    }

    fn fill_in(&self, call: &mut Map<String, Value>) {
        let mut shared = vec![
            ("max_cost_usd", json!(self.max_cost_usd)),
            ("session_id", json!(self.session_id)),
            ("max_age_s", json!(self.max_age_s)),
        ];
        // The versions are of the tool that is named beside them, and the connection is to its provider.
        if self.tool_id.is_none() || call.get("tool_id").is_none_or(|own| own.as_str() == self.tool_id.as_deref()) {
            shared.push(("tool_id", json!(self.tool_id)));
            shared.push(("pricing_version", json!(self.pricing_version)));
            shared.push(("tool_version", json!(self.tool_version)));
        }
        let provider = call.get("tool_id").and_then(Value::as_str).map(provider_of);
        if self.tool_id.as_deref().map(provider_of).zip(provider).is_none_or(|(named, own)| named == own) {
            shared.push(("connection", json!(self.connection)));
        }
        for (name, value) in shared.into_iter().filter(|(_, value)| !value.is_null()) {
            call.entry(name).or_insert(value);
        }
    }

    /// Equal for the same calls, however they were written. The prefix is the hash's version.
    pub fn fingerprint(&self, of_calls: &[String]) -> String {
        let terms = json!([self.mode.unwrap_or_default(), self.max_total_usd, of_calls]);
        format!("1:{}", digest(json::canonical(&terms), 64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Input;

    fn fingerprint(body: Value) -> Result<String, ApiError> {
        let body = Body::parse(body.to_string().as_bytes(), Some(InputPlace::BATCH))?;
        let mut request: BatchRequest = json::decode(&body.fields)?;
        let mut of_calls = Vec::new();
        for call in request.take_calls(&body.input)? {
            let (call, input) = request.read_call(call)?;
            let Input::Whole(input) = input.parse()? else { panic!("it is small") };
            of_calls.push(InvokeRequest { input, ..call }.fingerprint());
        }
        Ok(request.fingerprint(&of_calls))
    }

    #[test]
    fn a_batch_is_the_same_however_it_is_written() {
        let in_full =
            json!({"max_total_usd": "1", "calls": [{"tool_id": "p.t", "pricing_version": "v", "input": {"a": 1}}]});
        let table = |name: &str, item: Value| json!({"max_total_usd": 1.0, "mode": "all", "tool_id": "p.t", "pricing_version": "v", "calls": [], "inputs": null, name: [item]});
        let first = fingerprint(in_full).unwrap();
        assert_eq!(fingerprint(table("inputs", json!({"a": 1}))).unwrap(), first);
        assert_eq!(fingerprint(table("calls", json!({"input": {"a": 1}, "select": ["/b"]}))).unwrap(), first);
        assert_eq!(fingerprint(table("calls", json!({"input_json": "{\"a\":1}", "tool_id": null}))).unwrap(), first);
        assert_ne!(fingerprint(table("inputs", json!({"a": 2}))).unwrap(), first);
        let other_tool = fingerprint(table("calls", json!({"tool_id": "p.other"})));
        assert_eq!(other_tool.unwrap_err().code, crate::Code::PricingVersionRequired);
    }
}
