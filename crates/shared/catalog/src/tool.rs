//! One decoded tool: its terms, and whether a call may have them.

use std::{cell::OnceCell, rc::Rc};

use serde_json::{Value, value::RawValue};
use toolbooth_terms::{Plan, Terms, connector::RequestSpec, files::StoredFile, x402};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Usd,
    contract::Media,
    invoke::{InvokeRequest, Quote},
    text::digest,
};

use crate::{
    Live,
    bundle::damaged,
    input::InputCheck,
    record::{DISABLED, NO_WALLET, Record},
    records::Timeline,
};

pub struct Tool {
    contract: Callable,
    alternatives: Vec<String>,
    offers: Timeline<Result<Rc<Priced>, String>>,
    input_check: OnceCell<Option<Rc<InputCheck>>>,
}

/// What a call needs of the contract.
#[derive(serde::Deserialize)]
struct Callable {
    tool_id: String,
    input_schema: Box<RawValue>,
    output: Output,
}

#[derive(serde::Deserialize)]
struct Output {
    schema: Option<Box<RawValue>>,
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
            input_check: OnceCell::new(),
        })
    }

    /// The terms in force, unless the tool cannot run for anyone.
    pub fn priced(&self, live: &Live<'_>) -> Result<Rc<Priced>, ApiError> {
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

    /// The terms in force, if they are the ones that the request accepts.
    pub fn accepted(&self, request: &InvokeRequest, live: &Live<'_>) -> Result<Rc<Priced>, ApiError> {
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
        Ok(priced)
    }

    pub fn admit(&self, request: InvokeRequest, files: &[StoredFile], live: &Live<'_>) -> Result<Admitted, ApiError> {
        self.price(self.accepted(&request, live)?, request.input, files)
    }

    pub fn input_schema(&self) -> &RawValue {
        &self.contract.input_schema
    }

    pub fn output_schema(&self) -> Option<&RawValue> {
        self.contract.output.schema.as_deref()
    }

    pub fn input_check(&self) -> Result<&Rc<InputCheck>, ApiError> {
        let compile = || InputCheck::new(&self.contract.tool_id, self.input_schema()).map(Rc::new);
        self.input_check.get_or_init(compile).as_ref().ok_or_else(damaged)
    }

    fn price(&self, priced: Rc<Priced>, input: Value, files: &[StoredFile]) -> Result<Admitted, ApiError> {
        let (plan, maximum) = self.input_check()?.price(&priced.terms, input, files)?;
        Ok(Admitted { priced, plan, maximum })
    }
}
