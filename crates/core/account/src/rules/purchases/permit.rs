//! Whether a caller may make a call at all, and on whose provider key.

use toolbooth_rules::{Verdict, judge};
use toolbooth_sql::TransactionError;
use toolbooth_terms::{Terms, bill::Deal};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    limits::{ACCOUNT_BYTES_MAX, OPEN_RUNS_MAX, REASON_CHARS_MAX},
    rule::Rule,
    text::shorten,
};

use super::connect::{self, Chosen};
use crate::{
    access::{Bearer, Ruled, keys::forbidden},
    state::State,
};

pub struct Permit {
    pub deal: Deal,
    pub connection: Chosen,
}

/// It looks at everything but the input. `connection` is the name or id that the call gives.
pub fn permit(
    state: &State,
    bearer: &Bearer,
    session_id: Option<&str>,
    connection: Option<&str>,
    terms: &Terms,
) -> Result<Permit, TransactionError> {
    let (access, key) = (&state.access, bearer.key());
    access.check_not_suspended()?;
    key.check_allowed(&terms.tool_id)?;
    let lists = access.rules_on(bearer, None)?;
    if let Some(ban) =
        lists.iter().flat_map(|rules| rules.iter()).find(|rule| rule.is_ban() && rule.covers(&terms.tool_id))
    {
        return Err(denied_by(ban, terms).into());
    }
    if key.info().budget.per_session_usd.is_some() && session_id.is_none() {
        return Err(ApiError::invalid("session_id", "is required, because this key has a cap for each session").into());
    }

    let connection = connect::choose(access, bearer.owner(), connection, terms)?;
    let has_own_key = terms.connector.auth.is_some() && !matches!(connection, Ok(None));
    if !has_own_key {
        access.check_grant(terms)?;
    }
    check_capacity(state)?;
    let deal =
        if has_own_key { Deal::OwnKey } else { state.money.promotions.deal(terms, &state.purchases.runs, state.now()) };
    Ok(Permit { deal, connection })
}

/// Refuses a call that a rule denies, and returns the message if rules ask for approval. It passes over those that are no
/// newer than `passed_version`. `input` is asked for only if a rule reads it.
pub fn check_rules<T: AsRef<str>>(
    state: &State,
    bearer: &Bearer,
    terms: &Terms,
    passed_version: Option<u64>,
    input: impl FnOnce() -> Result<T, TransactionError>,
) -> Result<Option<String>, TransactionError> {
    let lists = state.access.rules_on(bearer, passed_version)?;
    let rules: Vec<&Rule> =
        lists.iter().flat_map(|rules| rules.iter()).filter(|rule| rule.covers(&terms.tool_id)).collect();
    let input = if rules.iter().any(|rule| rule.input.is_some()) { Some(input()?) } else { None };
    match judge(&rules, &terms.connector, input.as_ref().map(T::as_ref)) {
        Verdict::Pass => Ok(None),
        Verdict::Deny(rule) => Err(denied_by(rule, terms).into()),
        Verdict::Approve(asking) => {
            // A person can write their own key's rules, and the owner must not take those words for the account's.
            let key = bearer.key();
            let own =
                if key.person_id().is_some() { state.access.call_rules.of(Ruled::Key(key.id()))? } else { Vec::new() };
            let (own, others): (Vec<&Rule>, _) = asking.into_iter().partition(|rule| own.contains(rule));
            let labelled =
                own.iter().filter_map(|rule| Some(format!("The key's own rule says: {}", rule.message.as_ref()?)));
            let messages: Vec<String> = others.iter().filter_map(|rule| rule.message.clone()).chain(labelled).collect();
            Ok(Some(shorten(&messages.join(" "), REASON_CHARS_MAX)))
        }
    }
}

fn denied_by(rule: &Rule, terms: &Terms) -> ApiError {
    let said = rule.message.as_ref().map_or(".".to_owned(), |message| format!(": {message}"));
    let advice = if rule.is_ban() {
        "Use another tool, or ask the account's owner."
    } else {
        "Change the input to fit `details.rule`, or ask the account's owner."
    };
    forbidden(format!("A rule forbids this call of `{}`{said}", terms.tool_id), advice).with("rule", rule)
}

fn check_capacity(state: &State) -> Result<(), ApiError> {
    if state.purchases.runs.in_memory().open_count() >= OPEN_RUNS_MAX {
        let message = format!("The account is at its limit of {OPEN_RUNS_MAX} open runs.");
        let hint = Hint::new(HintCode::RetryWithSameKey, "Wait for some to end.").with("retry_after_ms", 1_000);
        return Err(ApiError::new(Code::TooManyOpenRuns, message, hint));
    }
    check_storage(state)
}

pub fn check_storage(state: &State) -> Result<(), ApiError> {
    if state.size_bytes() >= ACCOUNT_BYTES_MAX {
        let message = format!("The account is at its limit of {ACCOUNT_BYTES_MAX} stored bytes.");
        let hint = Hint::new(HintCode::AskOperator, "Ask the operator for a new account.");
        return Err(ApiError::new(Code::LimitReached, message, hint));
    }
    Ok(())
}
