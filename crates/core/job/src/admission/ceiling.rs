//! The most that a call can cost while some of its input is still to come.

use serde_json::Value;
use toolbooth_terms::{
    bill::{Deal, Hold},
    files::FileSizes,
};
use toolbooth_wire::{Usd, invoke::MAX_COST_DEFAULT, json};

use crate::bind::Binder;

/// `fixed` is what [`Binder::check_fixed`] gave, and `max_per_call` is the tool's ceiling over all inputs.
pub fn of_call(binder: &Binder, mut fixed: Value, is_paged: bool, max_per_call: Option<Usd>) -> Usd {
    let terms = binder.terms();
    let cursor =
        terms.connector.pagination.as_ref().filter(|_| is_paged).map(|paging| json::pointer_to("", &paging.input));
    let bound = binder.binds().iter().map(|(pointer, _)| pointer.to_string());
    let unknown: Vec<String> = bound.chain(cursor).chain(terms.connector.request.file_inputs()).collect();
    let is_unknown =
        |read: String| unknown.iter().any(|place| json::is_within(place, &read) || json::is_within(&read, place));
    let mut exact = None;
    if !terms.price.input_pointers().map(ToString::to_string).any(is_unknown)
        && terms.connector.defaults.fill(&mut fixed).is_ok()
    {
        let tariff = terms.price.bind(&fixed, &FileSizes::default()).ok();
        exact = tariff.and_then(|tariff| Hold::new(&terms.price, &tariff, Deal::Standard)).map(|hold| hold.amount);
    }
    // A call that would hold more than its cap is blocked.
    let cap = binder.request().max_cost_usd.unwrap_or(MAX_COST_DEFAULT);
    exact.unwrap_or_else(|| max_per_call.map_or(cap, |most| most.min(cap)))
}

pub fn times(amount: Usd, count: usize) -> Usd {
    Usd::total(std::iter::repeat_n(amount, count))
}
