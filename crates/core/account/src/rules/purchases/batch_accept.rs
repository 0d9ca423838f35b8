//! Takes a batch in: checks every call, and stores them. Nothing runs yet.

use std::collections::BTreeSet;

use toolbooth_protocol::{
    AdmittedCall, AdmittedCalls, CallPlace, EndedRun, JobPart, NewBatch, NewJob, PlannedCall, Purchase,
};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    limits::{OPEN_BATCHES_MAX, RESUMED_JOBS_MAX},
};

use super::permit;
use crate::{
    access::{Bearer, Owner, Who},
    purchases::{
        Batch, Progress,
        batches::{
            job::Job,
            pins::{Pin, Pins},
            round::positions_of,
            table::Batches,
        },
    },
    state::State,
};

pub fn accept_batch(state: &mut State, who: &Who, new: &NewBatch, origin: &str) -> Result<Batch, TransactionError> {
    let bearer = who.bearer()?;
    let admitted = new.admission.as_ref().map_err(ApiError::clone)?;
    let Purchase { idempotency_key, fingerprint, nonce, channel, traceparent } = new.purchase.clone();
    let connections = check_calls(state, bearer, admitted)?;
    let seq = state.purchases.batches.last_seq()?.saturating_add(1);
    let mut batch = Batch {
        seq,
        id: format!("bat_{nonce}{seq:x}"),
        idempotency_key,
        fingerprint,
        caller: bearer.caller(),
        app_id: bearer.app().map(|app| app.id().to_owned()),
        app_client: bearer.consent().map(|consent| consent.client.clone()),
        channel,
        traceparent,
        origin: origin.to_owned(),
        mode: new.mode,
        max_total: new.max_total_usd,
        select: new.select.clone(),
        size: admitted.calls.len(),
        created_at: state.now(),
        progress: Progress::default(),
        job: None,
        connections,
    };
    for (position, admitted) in admitted.calls.iter().enumerate() {
        state.purchases.batches.add_call(&batch, position, &admitted.call, Some(admitted.input.get()))?;
    }
    if let Some(job) = &admitted.job {
        batch.job = Some(store_job(state, who, &batch, job)?);
    }
    note_successor(&mut state.purchases.batches, &batch)?;
    state.purchases.batches.insert(batch.clone(), &state.purchases.runs)?;
    Ok(batch)
}

/// Everything is checked before anything is written.
fn store_job(state: &State, who: &Who, batch: &Batch, new: &NewJob) -> Result<Job, TransactionError> {
    let resumed = new.resume.as_deref().map(|id| resumed_jobs(state, who, id)).transpose()?;
    let mut earlier_runs = Vec::new();
    for (number, step) in new.steps.iter().enumerate() {
        let Some(run_id) = &step.run_id else { continue };
        let call =
            earlier_run(state, who, run_id).map_err(|fault| fault.reworded(|refusal| refusal.of_step(&step.id)))?;
        earlier_runs.push((number, call));
    }

    let mut job = Job::new(&new.steps, new.used, new.plan.get().len(), resumed.unwrap_or_default());
    let batches = &state.purchases.batches;
    for (number, call) in earlier_runs {
        batches.add_call(batch, positions_of(number).start, &call, None)?;
        job.begin_round(number, (1, 1), 0, None);
    }
    batches.parts().add(batch.seq, JobPart::Plan, new.plan.get())?;
    batches.parts().add(batch.seq, JobPart::Data, new.data.get())?;
    Ok(job)
}

/// The call that brings its result in.
fn earlier_run(state: &State, who: &Who, run_id: &str) -> Result<PlannedCall, TransactionError> {
    let runs = &state.purchases.runs;
    let run = runs.readable(who, run_id)?;
    run.check_ended()?;
    runs.result(&run, state.now())?;
    let terms = runs.terms().get(&run.terms_id)?;
    let reused = Some(EndedRun { status: run.status, sequel: run.sequel(&terms), id: run.id });
    Ok(PlannedCall {
        tool_id: terms.tool_id.clone(),
        place: Some(CallPlace::default()),
        reused,
        ..PlannedCall::default()
    })
}

/// The numbers of the jobs whose runs it can use, the newest first: that job, those that it resumed in its turn, and
/// those that have resumed any of them since. Without the last, naming one job twice would pay twice.
fn resumed_jobs(state: &State, who: &Who, id: &str) -> Result<Vec<i64>, TransactionError> {
    let batches = &state.purchases.batches;
    let named = batches.readable(who, id)?;
    let first = named.job.as_ref().and_then(|job| job.resumed().last()).map_or(named.seq, |seq| *seq);
    let successor = batches.by_seq(first)?.and_then(|batch| batch.job?.successor());
    let newest = successor.map(|seq| batches.by_seq(seq)).transpose()?.flatten();
    let newest = newest.as_ref().unwrap_or(&named);
    if !who.may_read(newest) {
        return Err(cannot_resume(
            "is a job that someone else has resumed, and only they or an owner can go on with it",
        ));
    }
    let mut jobs = BTreeSet::from([first]);
    for batch in [&named, newest] {
        let job = batch.job.as_ref().ok_or_else(|| cannot_resume("must be a job, and that batch has no steps"))?;
        if batch.completed_at().is_none() {
            return Err(cannot_resume(&format!("must wait for {} to end, or stop it", batch.id)));
        }
        jobs.extend(job.resumed());
        jobs.extend(job.has_run_something().then_some(batch.seq));
    }
    if newest.completed_at().is_some_and(|end| end.plus(state.settings.retention_ms) <= state.now()) {
        return Err(cannot_resume("is a job whose results have expired"));
    }
    if jobs.len() > RESUMED_JOBS_MAX {
        return Err(cannot_resume(&format!("is at the limit of {RESUMED_JOBS_MAX} jobs that resume one another")));
    }
    check_same_person(batches, who, &jobs)?;
    Ok(jobs.into_iter().rev().collect())
}

/// What came from one person's account at a provider does not stand for a call on another's.
fn check_same_person(batches: &Batches, who: &Who, jobs: &BTreeSet<i64>) -> Result<(), TransactionError> {
    let own = who.bearer()?.key().person_id();
    for seq in jobs {
        let Some(job) = batches.by_seq(*seq)? else { continue };
        if job.connected_person().is_some_and(|person| own != Some(person)) {
            return Err(cannot_resume("is, or goes on with, a job that takes another person's connections"));
        }
    }
    Ok(())
}

fn cannot_resume(problem: &str) -> TransactionError {
    ApiError::invalid("resume", problem).into()
}

fn note_successor(batches: &mut Batches, new: &Batch) -> Result<(), SqlError> {
    let Some(first) = new.job.as_ref().and_then(|job| job.resumed().last()) else { return Ok(()) };
    let Some(mut first) = batches.by_seq(*first)? else { return Ok(()) };
    first.job.iter_mut().for_each(|job| job.set_successor(new.seq));
    batches.update(first)
}

/// Returns the connections that they would use.
fn check_calls(state: &State, bearer: &Bearer, admitted: &AdmittedCalls) -> Result<Pins, TransactionError> {
    state.access.check_not_suspended()?;
    if state.purchases.batches.all_open().len() >= OPEN_BATCHES_MAX {
        let message = format!("The account is at its limit of {OPEN_BATCHES_MAX} open batches.");
        let hint = Hint::new(HintCode::RetryWithSameKey, "Wait for some to end.").with("retry_after_ms", 1_000);
        return Err(ApiError::new(Code::TooManyOpenRuns, message, hint).into());
    }
    for (id, text) in &admitted.terms {
        state.purchases.runs.terms().learn(id, text.get())?;
    }
    let mut connections = Pins::default();
    let mut checked = BTreeSet::new();
    let mut check = |terms_id: &str, session_id: Option<&str>, wanted: Option<&str>, lacks_operator_key: bool| {
        if !checked.insert((terms_id.to_owned(), session_id.is_some(), wanted.map(String::from))) {
            return Ok(());
        }
        let terms = state.purchases.runs.terms().get(terms_id)?;
        if lacks_operator_key {
            state.access.check_own_key(bearer.key(), &terms.tool_id)?;
        }
        match permit::permit(state, bearer, session_id, wanted, &terms)?.connection {
            Ok(Some(own)) => connections.set(&terms, wanted, Pin::new(own.id(), own.owner() == Owner::ACCOUNT)),
            Ok(None) => {}
            Err(_) => connections.note_lack(&terms, wanted),
        }
        Ok::<_, TransactionError>(())
    };
    for (index, AdmittedCall { call, lacks_operator_key, .. }) in admitted.calls.iter().enumerate() {
        check(&call.terms_id, call.session_id.as_deref(), call.options.connection.as_deref(), *lacks_operator_key)
            .map_err(|fault| fault.reworded(|refusal| refusal.of_call(index)))?;
    }
    for step in admitted.job.iter().flat_map(|job| &job.steps) {
        for tool in &step.tools {
            check(&tool.terms_id, tool.session_id.as_deref(), tool.connection.as_deref(), tool.lacks_operator_key)
                .map_err(|fault| fault.reworded(|refusal| refusal.of_step(&step.id)))?;
        }
    }
    permit::check_storage(state)?;
    Ok(connections)
}
