//! Arithmetic on numbers of any length, none of which passes through a float.

use bigdecimal::BigDecimal;
use toolbooth_wire::{exact, text::shorten};

use crate::{
    budget::Budget,
    fault::{Fault, FaultKind},
    value::Value,
};

const PARSE_STEPS: usize = 8;

pub fn parse(text: &str, budget: &mut Budget) -> Result<BigDecimal, Fault> {
    let too_large = || Fault::new(FaultKind::InvalidValue, format!("cannot compute with {}", shorten(text, 30)));
    exact::check_size(text).map_err(|_| too_large())?;
    // Long arithmetic takes a step for every few digits, and an exponent stands for that many.
    budget.spend((text.len().saturating_add(exact::exponent_size(text)) / 2).saturating_add(PARSE_STEPS))?;
    text.parse().map_err(|_| too_large())
}

pub fn value(number: &BigDecimal, budget: &mut Budget) -> Result<Value, Fault> {
    let text = number.normalized().to_plain_string();
    budget.spend(text.len().saturating_add(PARSE_STEPS))?;
    budget.made(Value::Number(text.into()))
}
