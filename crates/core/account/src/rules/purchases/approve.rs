//! Lets a call past its key's approval rule, or asks the owner.

use serde_json::{Map, json};
use toolbooth_protocol::Invoke;
use toolbooth_run::Run;
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::Terms;
use toolbooth_wire::{
    Code, Hint, HintCode, Millis, RunError,
    alert::{Alert, AlertKind},
    approval::{Approval, ApprovalStatus, Decision},
    webhook::WebhookEvent,
};

use super::new_run::NewRun;
use crate::{
    access::{Bearer, Who, approvals::link_to},
    purchases::{Batch, batches::job::Question},
    rules::books::notices,
    state::State,
};

pub fn needs_approval(bearer: &Bearer, run: &Run, terms: &Terms) -> bool {
    !run.is_approved && bearer.approval_rule().applies_to(terms.connector.effects, run.hold.amount)
}

/// For a run that needs approval, and that nothing else blocks. Returns why it is blocked, if it is.
pub fn seek_approval(
    state: &mut State,
    run: &mut Run,
    new: &NewRun<'_>,
    rule_message: Option<&str>,
) -> Result<Option<RunError>, SqlError> {
    let earlier = state.access.approvals.of_request(run, state.now())?;
    // The same request can come to cost more than the owner was shown, as when a promotion is used up, or
    // come to use another connection.
    let connection = run.connection.as_ref().map(|own| &own.used);
    let connected_at = personally_connected_at(state, run)?;
    let is_as_shown = |found: &Approval| {
        let is_same_account = found.connection.as_ref() == connection && connected_at <= Some(found.created_at);
        run.hold.amount <= found.maximum_usd && is_same_account
    };
    let earlier = earlier.filter(|found| found.status == ApprovalStatus::Denied || is_as_shown(found));
    let Some(approval) = earlier else { return ask_owner(state, run, new, rule_message).map(Some) };
    match approval.status {
        ApprovalStatus::Approved => {
            state.access.approvals.use_up(approval, run)?;
            run.is_approved = true;
            Ok(None)
        }
        ApprovalStatus::Denied => Ok(Some(denied(&approval))),
        ApprovalStatus::Pending | ApprovalStatus::Used => Ok(Some(required(&approval, new.origin, true))),
    }
}

/// When the run's connection was last connected, if it is a person's own. They may have put another account behind it.
pub fn personally_connected_at(state: &State, run: &Run) -> Result<Option<Millis>, SqlError> {
    let Some(own) = run.connection.as_ref().filter(|own| !own.used.shared) else { return Ok(None) };
    Ok(state.access.connections.find(&own.used.connection_id)?.map(|stored| stored.connection.info().updated_at))
}

/// Whether nobody has been asked about the run, and its key or account has as many pending as it may.
pub fn has_no_room_to_ask(state: &State, run: &Run) -> Result<bool, SqlError> {
    let (approvals, now) = (&state.access.approvals, state.now());
    Ok(approvals.of_request(run, now)?.is_none() && approvals.reached_limit(&run.caller, now)?.is_some())
}

fn ask_owner(state: &mut State, run: &Run, new: &NewRun<'_>, rule_message: Option<&str>) -> Result<RunError, SqlError> {
    let now = state.now();
    if let Some(limit) = state.access.approvals.reached_limit(&run.caller, now)? {
        let message = format!("The call needs approval, and the limit of {limit} pending approvals is reached.");
        let hint = Hint::new(HintCode::AskOwner, "Ask the account's owner to decide those that are pending.");
        return Ok(RunError::blocked(Code::LimitReached, message, hint));
    }
    let approval = state.access.approvals.ask(run, &new.terms, new.input, rule_message, now)?;
    // The webhook is the operator's, so it is not told the input.
    let data = json!({
        "account_id": state.access.profile.id(),
        "approval_id": approval.approval_id,
        "tool_id": approval.tool_id,
        "maximum_usd": approval.maximum_usd,
        "caller": approval.caller,
        "expires_at": approval.expires_at,
        "url": link_to(&approval.approval_id, new.origin),
    });
    let alert = Alert { kind: AlertKind::ApprovalRequested, subject: approval.approval_id.clone(), data };
    let own = json!({"rule_message": rule_message, "connection": approval.connection});
    notices::alert(state, alert, WebhookEvent::ApprovalRequested, "approvals", own)?;
    Ok(required(&approval, new.origin, false))
}

/// The run of another request from the same credential, which has used the approval that this one waited for.
pub fn run_approved_meanwhile(state: &State, bearer: &Bearer, call: &Invoke) -> Result<Option<Run>, SqlError> {
    let Some(approval_id) = &call.awaited_approval else { return Ok(None) };
    let Some(run_id) = state.access.approvals.by_id(approval_id, state.now())?.and_then(|used| used.run_id) else {
        return Ok(None);
    };
    Ok(state.purchases.runs.by_id(&run_id)?.filter(|run| bearer.made(run)))
}

pub fn decide(state: &mut State, who: &Who, id: &str, decision: Decision) -> Result<Approval, TransactionError> {
    let now = state.now();
    let approvals = &mut state.access.approvals;
    let approval = approvals.readable(who, id, now)?;
    let decided = approvals.decide(approval, decision, now)?;
    let decided = approvals.with_input(decided)?;
    let is_it = |_: &Batch, asked: &Question| matches!(asked, Question::Approval(own) if own == id);
    state.purchases.batches.hear_answer(is_it, &state.purchases.runs)?;
    Ok(decided)
}

/// Nobody is asked any longer about the calls of a credential that has ended, so its jobs must stop waiting.
pub fn give_up_for_ended_callers(state: &mut State) -> Result<(), SqlError> {
    let mut forsaken = Vec::new();
    for batch in state.purchases.batches.all_open().map(|open| &open.batch).filter(|batch| batch.asks() > 0) {
        if let Err(TransactionError::Refused(_)) = state.access.bearer_of(batch.into(), state.now()) {
            forsaken.push(batch.seq);
        }
    }
    if forsaken.is_empty() {
        return Ok(());
    }
    state.purchases.batches.hear_answer(|batch, _| forsaken.contains(&batch.seq), &state.purchases.runs)
}

/// The approval that a blocked call needs.
pub fn awaited_by(block: &RunError) -> Option<Question> {
    let id = block.details.as_ref().filter(|_| block.is(Code::ApprovalRequired))?.get("approval_id")?.as_str()?;
    Some(Question::Approval(id.to_owned()))
}

fn required(approval: &Approval, origin: &str, was_asked_before: bool) -> RunError {
    let url = link_to(&approval.approval_id, origin);
    let ask = Hint::new(HintCode::AskOwner, format!("Give the account's owner this link: {url}"))
        .with("url", url)
        .with("approval_id", &approval.approval_id);
    let said = approval.rule_message.as_ref().map(|message| format!(" A rule says: {message}")).unwrap_or_default();
    let message = format!("The account's owner must approve this call. Nothing was held or sent.{said}");
    let mut error = RunError::blocked(Code::ApprovalRequired, message, ask);
    let advice = "Then send the same call again. With `Prefer: wait=60`, it waits for the decision.";
    error.hints.push(Hint::new(HintCode::RetryWithSameKey, advice));
    error.details = Some(Map::from_iter([
        ("approval_id".to_owned(), json!(approval.approval_id)),
        ("asked_before".to_owned(), json!(was_asked_before)),
    ]));
    error
}

fn denied(approval: &Approval) -> RunError {
    let message = match &approval.reason {
        Some(reason) => format!("The account's owner denied this call: {reason}"),
        None => "The account's owner denied this call.".to_owned(),
    };
    let hint = Hint::new(HintCode::AskOwner, "Do not send it again. A changed request is a new question.");
    let mut error = RunError::blocked(Code::ApprovalDenied, message, hint);
    error.details = Some(Map::from_iter([
        ("approval_id".to_owned(), json!(approval.approval_id)),
        ("reason".to_owned(), json!(approval.reason)),
    ]));
    error
}
