//! A tool's first example, priced.

use serde_json::Value;
use toolbooth_builder::recipe;
use toolbooth_catalog::records::Entry;
use toolbooth_terms::{
    Terms,
    bill::{Deal, Hold},
};
use toolbooth_validation::Validator;
use toolbooth_wire::{Usd, contract::Contract, invoke::InvokeRequest};

pub struct Trial<'a> {
    contract: &'a Contract,
    terms: Terms,
    validator: Validator,
    input: &'a Value,
    hold: Hold,
}

impl<'a> Trial<'a> {
    /// `None` for a tool that has no price or no example.
    pub fn of(entry: &'a Entry) -> Option<Self> {
        let contract = &entry.contract;
        let terms: Terms = serde_json::from_str(entry.offers.at(recipe::now()).terms.as_ref().ok()?.get()).ok()?;
        let validator = Validator::new(&serde_json::from_str(contract.input_schema.get()).ok()?).ok()?;
        let input = &contract.examples.first()?.input;
        let (plan, _) = toolbooth_catalog::plan(&terms, &validator, input.clone(), &[]).ok()?;
        let hold = Hold::new(&terms.price, &plan.tariff, Deal::Standard)?;
        Some(Self { contract, terms, validator, input, hold })
    }

    pub fn contract(&self) -> &Contract {
        self.contract
    }

    /// The most that the provider should bill, whatever the multiplier is.
    pub fn cost_max(&self) -> Usd {
        self.hold.base
    }

    pub fn request(&self) -> InvokeRequest {
        InvokeRequest {
            tool_id: self.terms.tool_id.clone(),
            pricing_version: self.terms.pricing_version.clone(),
            input: self.input.clone(),
            max_cost_usd: Some(self.hold.amount),
            session_id: None,
            tool_version: None,
            select: None,
            connection: None,
            max_age_s: None,
        }
    }

    /// What a recorded case with this reply comes to.
    pub fn expectation(&self, reply: &Value) -> Result<Value, String> {
        toolbooth_compiler::expectation(&self.terms, &self.validator, self.input, reply)
    }
}
