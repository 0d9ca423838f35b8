//! The checks that an input passes before it is priced.

use serde_json::{Value, value::RawValue};
use toolbooth_terms::{Plan, Terms, files::StoredFile, request::InputFault};
use toolbooth_validation::Validator;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Usd,
    limits::{BODY_BYTES_MAX, INPUT_FAULTS_MAX, INPUT_VALUES_MAX},
};

/// A tool's input schema, compiled.
pub struct InputCheck {
    tool_id: String,
    schema: Value,
    validator: Validator,
}

impl InputCheck {
    pub fn new(tool_id: &str, schema: &RawValue) -> Option<Self> {
        let schema = serde_json::from_str(schema.get()).ok()?;
        Some(Self { tool_id: tool_id.to_owned(), validator: Validator::new(&schema).ok()?, schema })
    }

    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// Returns the plan and the ceiling.
    pub fn price(&self, terms: &Terms, input: Value, files: &[StoredFile]) -> Result<(Plan, Usd), ApiError> {
        plan(terms, &self.validator, input, files).map_err(|faults| self.invalid(faults))
    }

    /// For an input whose values at the `unknown` pointers are still to come.
    pub fn check_known(&self, input: &Value, unknown: &[String]) -> Result<(), ApiError> {
        let faults = self.validator.certain_faults(input, unknown);
        if faults.is_empty() { Ok(()) } else { Err(self.invalid(faults)) }
    }

    pub(crate) fn refusal_of_sample(&self, sample: &Value) -> ApiError {
        let mut faults = if sample.is_null() { Vec::new() } else { self.validator.first_faults(sample) };
        faults.truncate(INPUT_FAULTS_MAX - 1);
        faults.push(InputFault::whole(format!("has more than the limit of {INPUT_VALUES_MAX} values")));
        self.invalid(faults)
    }

    fn invalid(&self, faults: Vec<InputFault>) -> ApiError {
        let first = faults.first().map(|fault| format!(" `input{}` {}.", fault.pointer, fault.message));
        let accepted: Vec<_> = self.schema.get("properties").and_then(Value::as_object).into_iter().flatten().collect();
        let hint = Hint::new(HintCode::FixInput, "Correct each place in `details.errors`.")
            .with("accepted_fields", accepted.iter().map(|(name, _)| name).collect::<Vec<_>>());
        ApiError::new(
            Code::InputInvalid,
            format!("The input does not fit the tool.{}", first.unwrap_or_default()),
            hint,
        )
        .also(Hint::describe(&self.tool_id, "The contract has the schema and examples."))
        .with("errors", faults)
    }
}

/// Validates an input, fills in its defaults and prices it. The build runs each example through this too.
pub fn plan(
    terms: &Terms,
    validator: &Validator,
    mut input: Value,
    files: &[StoredFile],
) -> Result<(Plan, Usd), Vec<InputFault>> {
    let whole = |message: String| vec![InputFault::whole(message)];
    if !input.is_object() && !input.is_array() {
        return Err(whole("must be a JSON object or array".to_owned()));
    }
    validator.check(&input)?;
    let too_large = |_| whole(format!("grows past {BODY_BYTES_MAX} bytes when its defaults are filled in"));
    if terms.connector.defaults.fill(&mut input).map_err(too_large)? {
        validator.check(&input)?;
    }
    terms.plan(input, files).map_err(|fault| vec![fault])
}
