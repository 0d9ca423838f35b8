//! Moves a run along: begins its steps, and puts what comes of them through the state machine.

use std::rc::Rc;

use toolbooth_protocol::{CallInput, ProviderCall, Ticket};
use toolbooth_run::{Event, OnChain, Report, Run, Step, WATCHDOG_MS, advance};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::{Terms, files::StoredFile};
use toolbooth_wire::{ApiError, Code, Hint, HintCode, RunError, RunStatus, json};

use super::{
    files, recheck, settle,
    tokens::{self, Readiness},
};
use crate::{
    access::Who,
    event::Effect,
    money::Fit,
    purchases::{Active, Due, Flight, Outbound},
    rules::money::losses,
    state::State,
    transaction::Transaction,
};

pub fn attend_run(tx: &mut Transaction<'_>, seq: i64, due: Due) -> Result<(), TransactionError> {
    match due {
        Due::Lost => apply(tx, seq, Event::Lost),
        Due::Overdue => apply(tx, seq, Event::Overdue),
        Due::Unreported => {
            tx.traffic.end_flight(seq);
            // A provider's silence is reported, so this silence is the gateway's.
            apply(tx, seq, Event::Report(Report::Stalled))
        }
        Due::Recheck => recheck(tx, seq).map(drop),
        Due::Begin => {
            if !recheck(tx, seq)? {
                return Ok(());
            }
            let Some(Active { mut run, terms }) = tx.state.purchases.runs.active(seq).cloned() else { return Ok(()) };
            match tokens::readiness(tx.state, &run, &terms)? {
                Readiness::Ready => {}
                Readiness::AwaitsRenewal(connection) => {
                    tx.traffic.await_token(seq, connection);
                    return Ok(());
                }
                Readiness::Never(reason) => return apply(tx, seq, tokens::not_sent(reason)),
            }
            let is_first = run.started_at.is_none();
            begin_step(tx, &mut run, &terms, None)?;
            tx.state.purchases.runs.update(&run, None)?;
            if is_first {
                // There may be room for the next too.
                tx.traffic.wake_parked(&tx.state.purchases.runs);
            }
            Ok(())
        }
    }
}

/// Returns whether the run may go on now. If not, it has been ended or parked.
fn recheck(tx: &mut Transaction<'_>, seq: i64) -> Result<bool, TransactionError> {
    tx.traffic.end_doubt(seq);
    let Some(Active { run, terms }) = tx.state.purchases.runs.active(seq) else { return Ok(true) };
    if run.status != RunStatus::Ready && !run.awaits_resend() {
        return Ok(true);
    }
    let refusal = match recheck::still_fits(tx, run, terms) {
        Ok(Fit::Now) => return Ok(true),
        Ok(Fit::Later) => {
            tx.traffic.park(seq);
            return Ok(false);
        }
        Ok(Fit::Never(refusal)) => *refusal,
        Err(TransactionError::Refused(refusal)) => refusal.into(),
        Err(failure) => return Err(failure),
    };
    let message = format!("{} The run was not sent.", refusal.message);
    apply(tx, seq, Event::Withdrawn(Box::new(RunError { message, ..refusal })))?;
    Ok(false)
}

pub fn stop(tx: &mut Transaction<'_>, run: &Run) -> Result<(), TransactionError> {
    let terms = tx.state.purchases.runs.terms().get(&run.terms_id)?;
    if run.status == RunStatus::Running && !run.is_stoppable(&terms) {
        let message = "The run has been sent, and its tool cannot be stopped.";
        let hint = Hint::new(HintCode::PollRun, "Wait for it to end.").with("run_id", &run.id);
        return Err(ApiError::new(Code::RunNotStoppable, message, hint).into());
    }
    if run.status.is_open() {
        apply(tx, run.seq, Event::Stop)?;
    }
    Ok(())
}

/// Marks the run's step as begun, and asks for it to be carried out. The caller stores the run, and gives the
/// input if it is not stored yet.
pub fn begin_step(
    tx: &mut Transaction<'_>,
    run: &mut Run,
    terms: &Rc<Terms>,
    input: Option<&str>,
) -> Result<(), SqlError> {
    let now = tx.state.now();
    let is_first = run.started_at.is_none();
    let Some((step, attempt)) = run.begin_step(now) else { return Ok(()) };
    let request = Outbound { is_first, ..Outbound::of(run, terms) };
    let ticket = Ticket { run: run.seq, attempt };
    let deadline = run.step_deadline(terms, now);
    tx.begin_flight(Flight {
        ticket,
        party: request.party,
        give_up_at: deadline.plus(WATCHDOG_MS),
        bytes: run.bytes_to_send(),
    });

    if let (Step::StoreInput, Some(blob), Some(text)) = (step, &run.input_blob, input) {
        tx.emit(Effect::StoreInput { ticket, blob: blob.clone(), text: text.to_owned() });
        return Ok(());
    }
    tx.traffic.depart(request, now);
    let credential = tokens::credential(tx.state, run, terms)?;
    let account_id = tx.state.access.profile.id();
    let call = ProviderCall {
        ticket,
        account_id: account_id.to_owned(),
        run_id: run.id.clone(),
        terms: terms.clone(),
        step,
        input: call_input(tx.state, run, step, input)?,
        files: call_files(tx.state, run, step)?,
        credential,
        payment: run.payment.clone(),
        traceparent: run.traceparent.clone().filter(|_| terms.takes_traceparent),
        hold: run.hold.base,
        deadline,
        output_blob: run.step_output_key(terms, account_id),
    };
    tx.emit(Effect::Call(Box::new(call)));
    Ok(())
}

/// The billable request is made from the caller's input, and every later one from what the provider said.
fn call_input(state: &State, run: &Run, step: Step, unstored: Option<&str>) -> Result<CallInput, SqlError> {
    if step != Step::Send {
        let references = run.progress.as_ref().map(|progress| &progress.references);
        return Ok(CallInput::Here(json::text(&references)));
    }
    if let Some(blob) = &run.input_blob {
        return Ok(CallInput::Blob(blob.clone()));
    }
    match unstored {
        Some(text) => Ok(CallInput::Here(text.to_owned())),
        None => Ok(CallInput::Here(state.purchases.runs.input(run.seq)?)),
    }
}

/// That the caller may read them was checked when the call was priced.
fn call_files(state: &State, run: &Run, step: Step) -> Result<Option<Vec<StoredFile>>, SqlError> {
    let handles = if step == Step::Send { run.plan.file_handles.as_slice() } else { &[] };
    let files = files::stored_files(state, &Who::Admin, handles)?;
    Ok((files.len() == handles.len()).then_some(files))
}

/// Puts an event through the state machine, and stores and settles what comes of it.
pub fn apply(tx: &mut Transaction<'_>, seq: i64, event: Event) -> Result<(), TransactionError> {
    let now = tx.state.now();
    let Some(Active { mut run, terms }) = tx.state.purchases.runs.active(seq).cloned() else { return Ok(()) };
    let was_open = run.status.is_open();
    let frees_payment =
        run.step() == Some(Step::Reconcile) && matches!(event, Event::Report(Report::Reconciled(OnChain::Expired)));
    let was_sold = losses::sale(tx.state, &run, &terms).is_some();
    let may_have_stored = event.may_have_stored();
    let has_replied = matches!(event, Event::Report(Report::Replied(..)));
    let step_blob = run.step_output_key(&terms, tx.state.access.profile.id());
    if let Some(rest_ms) = event.asked_rest_ms(now) {
        tx.traffic.pause(Outbound::of(&run, &terms), rest_ms, now);
    }

    tx.traffic.stop_awaiting_token(seq);
    let (event, lack) = tokens::screen(tx.state, &mut run, &terms, event)?;
    let output = advance(&mut run, &terms, event, now);
    lack.iter().filter(|_| was_open).for_each(|lack| tokens::blame_connection(&mut run, &terms, lack));

    if may_have_stored && let Some(blob) = step_blob {
        discard_unless_result(tx.state, Some(&run), &blob)?;
        if !has_replied {
            run.stray_folder = Some(run.blob_key(tx.state.access.profile.id(), ""));
        }
    }
    let has_ended = was_open && !run.status.is_open();
    if has_ended {
        run.expires_at = Some(tx.state.expiry());
    }
    tx.state.purchases.runs.update(&run, output.as_deref())?;
    if has_ended {
        settle::settle(tx, &run, &terms)?;
    }
    if let Some(sale) = losses::sale(tx.state, &run, &terms).filter(|_| !was_sold) {
        tx.state.books.outbox.report_sale(sale, now)?;
    }
    if frees_payment {
        losses::take_back_payment(tx.state, &run, &terms)?;
    }
    if let Some(output) = output.filter(|_| has_ended) {
        tx.state.purchases.runs.note_ended(run, output);
    }
    Ok(())
}

/// A reply to an attempt that was given up leaves a blob that nothing refers to.
pub fn discard_late_reply(state: &mut State, seq: i64, blob: &str) -> Result<(), SqlError> {
    let run = state.purchases.runs.by_seq(seq)?;
    discard_unless_result(state, run.as_ref(), blob)
}

fn discard_unless_result(state: &mut State, run: Option<&Run>, blob: &str) -> Result<(), SqlError> {
    if run.and_then(Run::output_blob) == Some(blob) {
        return Ok(());
    }
    state.purchases.trash.add(blob)
}
