//! Works out a step's calls, a few items at a time. The edge does so to check them, and the account's object to run them.

use std::ops::Range;

use serde_json::{Value as Json, value::RawValue};
use toolbooth_jmespath::{Found, Lookups};
use toolbooth_protocol::{CallPlace, JobUse};
use toolbooth_terms::files::StoredFile;
use toolbooth_wire::{ApiError, Code, Hint};

use crate::{
    bind::{Binder, Priced, value_for_input},
    faults::{is_over_budget, lacks_step},
    links::Links,
    scope::{Field, Items, Scope},
    work::Work,
};

/// A slice's inputs are in memory together, and its files are looked up together.
const SLICE_ITEMS_MAX: usize = 100;
const SLICE_BYTES: usize = 256 * 1024;

/// The calls to work out for one item.
pub struct Wanted {
    pub item: usize,
    pub attempts: Range<usize>,
    pub page: u32,
    pub cursor: Option<Json>,
    /// Its `when` has no value, so no call can be made for it.
    pub fault: Option<ApiError>,
}

pub struct Worked {
    pub place: CallPlace,
    pub outcome: Result<(Priced, Box<RawValue>), ApiError>,
}

pub struct Calls<'a> {
    pub binders: &'a [Binder],
    pub scope: &'a Scope,
    pub items: &'a Items,
    pub links: &'a Links,
}

/// Keeps an error that is about one item, and passes on one that ends the step.
fn of_item<T>(outcome: Result<T, ApiError>) -> Result<Result<T, ApiError>, ApiError> {
    match outcome {
        Err(error) if is_over_budget(&error) || error.code == Code::LimitReached => Err(error),
        other => Ok(other),
    }
}

/// A table's cell is text, and JMESPath takes any text for true.
fn check_condition(found: Found, when: &Field) -> Result<Found, ApiError> {
    match found.value.as_str().filter(|text| text.eq_ignore_ascii_case("false")) {
        Some(text) => Err(when.quoted().error(&format!("gave the text '{text}', and not a boolean. Use `==`"), None)),
        None => Ok(found),
    }
}

impl Calls<'_> {
    /// The first calls of the items that are not skipped, and what `when` never found. With `follows_skipped`, an item
    /// is also skipped if it needs a step that was.
    pub async fn choose(
        &self,
        when: Option<&Field>,
        follows_skipped: bool,
        work: &mut Work<'_>,
    ) -> Result<(Vec<Wanted>, Option<Hint>), ApiError> {
        let mut chosen = Vec::new();
        let mut lookups = Lookups::default();
        let mut first_fault: Option<ApiError> = None;
        for item in 0..self.items.count() {
            let mut fault = None;
            if let Some(when) = when {
                let found = self.scope.evaluate(when, self.items.get(item), work).await;
                let found = of_item(found.and_then(|found| check_condition(found, when)))?;
                found.iter().for_each(|found| lookups.add(&found.lookups));
                match found {
                    Ok(found) if found.value.is_true() => {}
                    Ok(_) => continue,
                    Err(error) if lacks_step(&error) => continue,
                    Err(error) if first_fault.is_none() => fault = Some(first_fault.insert(error).clone()),
                    Err(_) => fault = Some(when.quoted().error("has no value", None)),
                }
            }
            if !(follows_skipped && self.needs_skipped_step(item, work).await?) {
                chosen.push(Wanted { item, attempts: 0..self.binders.len(), page: 0, cursor: None, fault });
            }
        }
        when.iter().try_for_each(|when| when.quoted().check(&lookups))?;
        Ok((chosen, when.and_then(|when| when.quoted().never_found(&lookups))))
    }

    async fn needs_skipped_step(&self, item: usize, work: &mut Work<'_>) -> Result<bool, ApiError> {
        for (_, field) in self.binders.iter().take(1).flat_map(Binder::binds) {
            let found = of_item(value_for_input(self.scope, field, self.items.get(item), work).await)?;
            if found.is_err_and(|error| lacks_step(&error)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Takes some items, and returns the calls of each. It is empty when none is left.
    pub async fn next_slice(
        &self,
        wanted: &mut impl Iterator<Item = Wanted>,
        measure: &impl AsyncFn(Vec<String>) -> Result<Vec<StoredFile>, ApiError>,
        work: &mut Work<'_>,
    ) -> Result<Vec<Vec<Worked>>, ApiError> {
        let mut slice = Vec::new();
        let mut handles = Vec::new();
        let mut bytes = 0usize;
        while slice.len() < SLICE_ITEMS_MAX
            && bytes < SLICE_BYTES
            && let Some(Wanted { item, attempts, page, cursor, fault }) = wanted.next()
        {
            let mut inputs = Vec::new();
            for (attempt, binder) in self.binders.iter().enumerate().filter(|(attempt, _)| attempts.contains(attempt)) {
                let bound = match &fault {
                    Some(fault) => Err(fault.clone()),
                    None => of_item(
                        binder.bind((self.scope, self.items.get(item)), cursor.as_ref(), self.links, work).await,
                    )?,
                };
                let input_bytes = bound.as_ref().map_or(0, |bound| bound.text.get().len());
                work.add(JobUse { calls: 1, input_bytes, ..JobUse::default() })?;
                bytes = bytes.saturating_add(input_bytes);
                handles.extend(bound.iter().flat_map(|bound| bound.handles.clone()));
                inputs.push((binder, CallPlace { item, attempt, page, ..CallPlace::default() }, bound));
            }
            slice.push(inputs);
        }
        handles.sort_unstable();
        handles.dedup();
        let files = if handles.is_empty() { Vec::new() } else { measure(handles).await? };

        let mut worked = Vec::new();
        for inputs in slice {
            let mut calls = Vec::new();
            for (binder, place, bound) in inputs {
                let outcome = match bound {
                    Ok(bound) => {
                        let (priced, steps) = binder.price(&bound, place.clone(), &files);
                        work.spend(steps).await?;
                        priced.map(|priced| (priced, bound.text))
                    }
                    Err(error) => Err(error),
                };
                calls.push(Worked { place, outcome });
            }
            worked.push(calls);
        }
        Ok(worked)
    }
}
