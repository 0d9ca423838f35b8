//! One decoded tool: its terms, and the checks that an input passes before it is priced.

use std::{cell::OnceCell, rc::Rc};

use serde_json::{Value, value::RawValue};
use toolbooth_terms::{Plan, Terms, connector::RequestSpec, files::StoredFile, request::InputFault, x402};
use toolbooth_validation::Validator;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Usd,
    contract::Media,
    invoke::{InvokeRequest, Quote},
    limits::{BODY_BYTES_MAX, INPUT_FAULTS_MAX, INPUT_VALUES_MAX},
    text::digest,
};

use crate::{
    Live,
    bundle::damaged,
    record::{DISABLED, NO_WALLET, Record},
    records::Timeline,
};

pub struct Tool {
    contract: Callable,
    alternatives: Vec<String>,
    offers: Timeline<Result<Rc<Priced>, String>>,
    schema: OnceCell<Option<(Value, Validator)>>,
}

/// What a call needs of the contract.
#[derive(serde::Deserialize)]
struct Callable {
    tool_id: String,
    input_schema: Box<RawValue>,
    output: Files,
}

#[derive(serde::Deserialize)]
struct Files {
    #[serde(default)]
    media: Vec<Media>,
}

pub struct Priced {
    pub terms: Terms,
    pub text: Rc<RawValue>,
    /// A digest of `text`.
    pub id: String,
}

/// A call that the catalog allows. Whether the account does is the account's to say.
pub struct Admitted {
    pub priced: Rc<Priced>,
    pub plan: Plan,
    pub maximum: Usd,
}

impl Tool {
    pub(crate) fn decode(record: &Record) -> Option<Self> {
        let priced = |offer: usize| {
            let text = record.terms(offer)?;
            Some(Rc::new(Priced {
                terms: serde_json::from_str(text).ok()?,
                id: digest(text, 32),
                text: serde_json::from_str(text).ok()?,
            }))
        };
        let offers = record.schedule.offers.map(|(offer, obstacle)| match obstacle {
            Some(reason) => Err(reason.clone()),
            None => priced(*offer).ok_or("Its terms are damaged.".to_owned()),
        });
        let alternatives = record.rivals()?.others.into_iter().map(|other| other.tool_id).collect();
        Some(Self {
            contract: serde_json::from_str(record.contract()?).ok()?,
            alternatives,
            offers,
            schema: OnceCell::new(),
        })
    }

    /// The terms in force, unless the tool cannot run for anyone.
    fn priced(&self, live: &Live<'_>) -> Result<Rc<Priced>, ApiError> {
        let id = &self.contract.tool_id;
        let priced = if live.is_disabled(id) { Err(DISABLED.to_owned()) } else { self.offers.at(live.now).clone() };
        let lacks_wallet =
            |priced: &Priced| priced.terms.connector.x402.is_some() && !(live.has_secret)(x402::KEY_SETTING);
        let priced =
            priced.and_then(|priced| if lacks_wallet(&priced) { Err(NO_WALLET.to_owned()) } else { Ok(priced) });
        priced.map_err(|reason| {
            let hint = Hint::new(HintCode::FindTool, "Use another tool for the task.")
                .with("alternatives", &self.alternatives);
            ApiError::new(Code::ToolNotExecutable, format!("`{id}` cannot run. {reason}"), hint).with("tool_id", id)
        })
    }

    /// Where its replies hold files, and whether they are an MCP tool's results.
    pub fn media(&self) -> (&[Media], bool) {
        let is_mcp = self.offers.values().flatten().any(|priced| priced.terms.connector.request.mcp.is_some());
        (&self.contract.output.media, is_mcp)
    }

    /// `None` if it takes no file, or can never run.
    pub fn request_with_files(&self) -> Option<&RequestSpec> {
        let priced = self.offers.values().flatten().next()?;
        Some(&priced.terms.connector.request).filter(|request| !request.file_inputs().is_empty())
    }

    /// Whether only an account with its own provider key can run it.
    pub fn lacks_key(&self, live: &Live<'_>) -> Result<bool, ApiError> {
        let priced = self.priced(live)?;
        Ok(live.first_unset(priced.terms.connector.required_settings()).is_some())
    }

    pub fn quote(&self, input: Value, files: &[StoredFile], live: &Live<'_>) -> Result<Quote, ApiError> {
        let Admitted { priced, maximum, .. } = self.price(self.priced(live)?, input, files)?;
        let Terms { pricing_version, tool_version, .. } = &priced.terms;
        Ok(Quote { maximum_usd: maximum, pricing_version: pricing_version.clone(), tool_version: tool_version.clone() })
    }

    pub fn admit(&self, request: InvokeRequest, files: &[StoredFile], live: &Live<'_>) -> Result<Admitted, ApiError> {
        let priced = self.priced(live)?;
        let terms = &priced.terms;
        let changed = |code: Code, field: &str, current: &str| {
            let hint =
                Hint::describe(&terms.tool_id, "Describe the tool again, and repeat the call if it still suits.");
            ApiError::new(code, format!("`{field}` is not the tool's current one."), hint.with(field, current))
                .with(field, current)
        };
        if request.tool_version.as_ref().is_some_and(|pinned| *pinned != terms.tool_version) {
            return Err(changed(Code::ToolVersionChanged, "tool_version", &terms.tool_version));
        }
        if request.pricing_version != terms.pricing_version {
            return Err(changed(Code::PricingChanged, "pricing_version", &terms.pricing_version));
        }
        self.price(priced, request.input, files)
    }

    fn schema(&self) -> Result<&(Value, Validator), ApiError> {
        let compile = || {
            let schema = serde_json::from_str(self.contract.input_schema.get()).ok()?;
            Validator::new(&schema).ok().map(|validator| (schema, validator))
        };
        self.schema.get_or_init(compile).as_ref().ok_or_else(damaged)
    }

    fn price(&self, priced: Rc<Priced>, input: Value, files: &[StoredFile]) -> Result<Admitted, ApiError> {
        let (schema, validator) = self.schema()?;
        let (plan, maximum) =
            plan(&priced.terms, validator, input, files).map_err(|faults| self.invalid(schema, faults))?;
        Ok(Admitted { priced, plan, maximum })
    }

    pub(crate) fn refuse_sample(&self, sample: &Value) -> Result<Value, ApiError> {
        let (schema, validator) = self.schema()?;
        let mut faults = if sample.is_null() { Vec::new() } else { validator.first_faults(sample) };
        faults.truncate(INPUT_FAULTS_MAX - 1);
        faults.push(InputFault::whole(format!("has more than the limit of {INPUT_VALUES_MAX} values")));
        Err(self.invalid(schema, faults))
    }

    fn invalid(&self, schema: &Value, faults: Vec<InputFault>) -> ApiError {
        let first = faults.first().map(|fault| format!(" `input{}` {}.", fault.pointer, fault.message));
        let accepted: Vec<_> = schema.get("properties").and_then(Value::as_object).into_iter().flatten().collect();
        let hint = Hint::new(HintCode::FixInput, "Correct each place in `details.errors`.")
            .with("accepted_fields", accepted.iter().map(|(name, _)| name).collect::<Vec<_>>());
        ApiError::new(
            Code::InputInvalid,
            format!("The input does not fit the tool.{}", first.unwrap_or_default()),
            hint,
        )
        .also(Hint::describe(&self.contract.tool_id, "The contract has the schema and examples."))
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
