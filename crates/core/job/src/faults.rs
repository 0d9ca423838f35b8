//! Says what is wrong with an expression, in a way that lets its writer mend it.

use toolbooth_jmespath::{Fault, FaultKind, Found, Lookups, Miss};
use toolbooth_wire::{ApiError, Code, Hint, HintCode, RunError, text::shorten};

const QUOTED_CHARS_MAX: usize = 120;
const OVER_BUDGET: &str = "over_budget";
const LACKS_STEP: &str = "lacks_step";

/// An expression, and the field of its step or job that has it.
#[derive(Clone, Copy)]
pub struct Quoted<'a> {
    pub field: &'a str,
    pub text: &'a str,
}

impl Quoted<'_> {
    fn sentence(self, problem: &str, outline: Option<&str>) -> String {
        let there = outline.map(|outline| format!(" There was {outline}.")).unwrap_or_default();
        format!("`{}`, which is `{}`, {problem}.{there}", self.field, shorten(self.text, QUOTED_CHARS_MAX))
    }

    pub fn error(self, problem: &str, outline: Option<String>) -> ApiError {
        let hint = Hint::new(HintCode::FixRequest, "Correct the expression.");
        let error = ApiError::new(Code::ExpressionFailed, self.sentence(problem, outline.as_deref()), hint);
        outline.into_iter().fold(error.with("field", self.field), |error, outline| error.with("outline", outline))
    }

    pub fn fault(self, fault: Fault) -> ApiError {
        let error = self.error(&fault.problem, fault.outline);
        match fault.kind {
            FaultKind::OverBudget => error.with(OVER_BUDGET, true),
            FaultKind::MissingName => error.with(LACKS_STEP, true),
            _ => error,
        }
    }

    pub fn found_nothing(self, miss: &Miss) -> ApiError {
        match miss.name() {
            Some(id) => self.error(&format!("reads the step `{id}`, which has no value"), None).with(LACKS_STEP, true),
            None => {
                self.error(&format!("found nothing: it looked in vain for {}", miss.sought()), Some(miss.outline()))
            }
        }
    }

    /// Refuses what is surely a mistake, before it can choose or fill a call.
    pub fn check(self, lookups: &Lookups) -> Result<(), ApiError> {
        let mistake = lookups.misses().find_map(|miss| Some((miss.mistake()?, miss)));
        mistake.map_or(Ok(()), |(problem, miss)| Err(self.error(&problem, Some(miss.outline()))))
    }

    pub fn is_not_a_list(self, found: &Found) -> ApiError {
        match found.miss() {
            Some(miss) if found.value.is_null() => self.found_nothing(miss),
            _ => {
                let problem = format!("gave {}, and must give an array", found.value.kind().with_article());
                self.error(&problem, Some(found.value.outline()))
            }
        }
    }

    /// For one that has a value all the same. That a step has none is said with that step.
    pub fn never_found(self, lookups: &Lookups) -> Option<Hint> {
        let miss = lookups.misses().next().filter(|miss| miss.name().is_none())?;
        let problem = format!("never found {}", miss.sought());
        Some(Hint::new(HintCode::FixRequest, self.sentence(&problem, Some(&miss.outline()))))
    }
}

/// The expression needs a step that was skipped or has failed, and is not at fault itself.
pub fn lacks_step(error: &ApiError) -> bool {
    error.details.contains_key(LACKS_STEP)
}

/// It would be as costly for every other item.
pub fn is_over_budget(error: &ApiError) -> bool {
    error.details.contains_key(OVER_BUDGET)
}

/// With its details, which are ours and not a provider's.
pub fn as_run_error(error: ApiError) -> RunError {
    let details = Some((*error.details).clone()).filter(|details| !details.is_empty());
    RunError { details, ..error.into() }
}

/// Says which of a step's calls it is about, unless that is its own.
pub fn of_attempt(refusal: ApiError, attempt: usize) -> ApiError {
    let Some(index) = attempt.checked_sub(1) else { return refusal };
    ApiError { message: format!("The fallback at index {index} is refused. {}", refusal.message), ..refusal }
        .with("fallback", index)
}

pub fn of_item(refusal: ApiError, index: usize) -> ApiError {
    let message = format!(
        "The item at index {index} is refused. {} To skip such items, give the step a `when`.",
        refusal.message
    );
    ApiError { message, ..refusal }.with("index", index)
}
