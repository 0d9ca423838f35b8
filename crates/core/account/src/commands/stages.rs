//! Answers the work on a job's stage, which is done beside the account.

use toolbooth_protocol::{JobCommand, JobEnd, JobPart, Stage, Standing, StepEnd, StepReport};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::ApiError;

use super::request::Outcome;
use crate::{
    access::Who,
    purchases::{
        Batch,
        batches::{job::Job, pace::Pace, round::positions_of},
    },
    rules::purchases::{files, permit},
    state::State,
};

/// The job may have been stopped since the work began.
fn due_job(state: &State, stage: Stage) -> Result<(Batch, Job), ApiError> {
    let pace = Pace::new(&state.purchases);
    let open = state.purchases.batches.open(stage.batch).filter(|open| pace.is_due(open, stage.step));
    let found = open.and_then(|open| Some((open.batch.clone(), open.batch.job.clone()?)));
    found.ok_or_else(|| ApiError::unavailable("The job has moved on."))
}

pub fn answer(state: &mut State, stage: Stage, command: &JobCommand) -> Result<Outcome, TransactionError> {
    let (batch, mut job) = due_job(state, stage)?;
    let (batches, runs, now) = (&state.purchases.batches, &state.purchases.runs, state.now());
    let next_round = batch.round(stage.step).end();
    let done = |()| Outcome::done(&());
    match command {
        JobCommand::Look => return Ok(Outcome::done(&standing(state, &batch, &job, stage.step)?)),
        JobCommand::Read(part, piece) => return Ok(Outcome::done(&batches.parts().piece(batch.seq, *part, *piece)?)),
        JobCommand::Outcomes { of, page, from, with_results } => {
            return Ok(Outcome::done(&batches.outcomes(
                of.unwrap_or(stage),
                (*page, *from),
                *with_results,
                runs,
                now,
            )?));
        }
        JobCommand::MeasureFiles(handles) => {
            let maker = Who::Bearer(Box::new(state.access.bearer_of((&batch).into(), now)?));
            return Ok(Outcome::done(&files::measured_files(state, &maker, handles)?));
        }
        JobCommand::NoteFile { run_id, file } => return files::note_inner_file(state, run_id, file).map(done),
        JobCommand::Write(piece, text) => {
            return Ok(batches.parts().add_piece(batch.seq, JobPart::Value(stage.step), *piece, text).map(done)?);
        }
        JobCommand::StartAfresh => {
            if stage.step < batch.steps().end {
                batches.drop_calls(&batch, next_round..positions_of(stage.step).end)?;
                batches.parts().remove(batch.seq, JobPart::Value(stage.step))?;
            }
            return Ok(done(()));
        }
        JobCommand::AddCalls(rows) => {
            permit::check_storage(state)?;
            for row in rows {
                batches.add_call(
                    &batch,
                    next_round.saturating_add(row.offset),
                    &row.call,
                    row.input.as_deref().map(|input| input.get()),
                )?;
            }
            return Ok(done(()));
        }

        JobCommand::BeginRound { items, tries, skipped, hint, used } => {
            // Steps that are worked out side by side have each seen the same room.
            job.count_use(*used)?;
            job.begin_round(stage.step, (*items, *tries), *skipped, hint.clone());
        }
        JobCommand::EndStep { report, used } => {
            let report = match job.count_use(*used) {
                Err(limit) if report.end.has_value() => {
                    StepReport { errors: vec![limit.into()], ..StepEnd::FailedWithoutValue.into() }
                }
                _ => report.clone(),
            };
            batches.drop_calls(&batch, next_round..positions_of(stage.step).end)?;
            job.end_step(stage.step, report);
        }
        JobCommand::EndJob(end) => {
            batches.parts().add(batch.seq, JobPart::Output, end.text.as_deref().unwrap_or_default())?;
            job.finish(JobEnd { text: None, ..end.clone() });
        }
    }
    Ok(state
        .purchases
        .batches
        .update_step(Batch { job: Some(job), ..batch }, stage.step, &state.purchases.runs)
        .map(done)?)
}

fn standing(state: &State, batch: &Batch, job: &Job, number: usize) -> Result<Standing, SqlError> {
    let step = job.steps().get(number);
    let mut earlier = Vec::new();
    for seq in job.resumed() {
        let resumed = state.purchases.batches.by_seq(*seq)?.and_then(|batch| batch.job);
        let namesake =
            resumed.zip(step).and_then(|(job, step)| job.steps().iter().position(|other| other.id() == step.id()));
        earlier.extend(namesake.map(|step| Stage { batch: *seq, step }));
    }
    Ok(Standing {
        account_id: state.access.profile.id().to_owned(),
        batch_id: batch.id.clone(),
        origin: batch.origin.clone(),
        ends: job.steps().iter().map(|step| step.end()).collect(),
        rounds: step.map_or(0, |step| step.rounds()),
        used: job.used(),
        plan_bytes: job.plan_bytes(),
        earlier,
    })
}
