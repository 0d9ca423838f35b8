//! A job's steps as its caller sees them. It reads no call, as a job can have thousands and be polled often.

use toolbooth_protocol::StepEnd;
use toolbooth_sql::SqlError;
use toolbooth_wire::{
    Code, Hint, HintCode, RunStatus,
    batch::{self as wire, CallStatus, StepStatus, StepSummary},
};

use super::{
    job::{Job, Question, Step, Tally},
    record::Batch,
    round::{position_of, step_of},
    table::Batches,
};
use crate::{access::approvals::link_to, purchases::Runs};

fn status_of(step: &Step, batch: &Batch) -> StepStatus {
    match (step.end(), step.rounds() > 0, batch.completed_at().is_some()) {
        (Some(StepEnd::Completed), ..) => StepStatus::Completed,
        (Some(StepEnd::Failed | StepEnd::FailedWithoutValue), ..) => StepStatus::Failed,
        (Some(StepEnd::Skipped | StepEnd::CutOff), ..) | (None, false, true) => StepStatus::Skipped,
        (None, true, true) => StepStatus::Stopped,
        (None, true, false) => StepStatus::Running,
        (None, false, false) => StepStatus::Waiting,
    }
}

impl Batches {
    pub(super) fn summarize(&self, batch: &Batch, runs: &Runs, shown: &mut wire::Batch) -> Result<(), SqlError> {
        let Some(job) = &batch.job else { return Ok(()) };
        let mut tallies: Vec<Tally> = job.steps().iter().map(|step| step.tally().clone()).collect();
        for run in runs.open().filter(|run| run.batch == Some(batch.seq)) {
            tallies
                .get_mut(step_of(position_of(run)))
                .into_iter()
                .for_each(|tally| tally.add(CallStatus::Run(run.status), 1));
            shown.held_usd = shown.held_usd.saturating_add(run.reserved());
        }
        for (step, mut tally) in job.steps().iter().zip(tallies) {
            let unbegun = self.count_calls(batch, step.round().unpassed_first_tries())?;
            tally.add(CallStatus::Waiting, unbegun.saturating_add(step.set_aside().len()));
            for (status, calls) in &tally.counts {
                let in_all = shown.counts.entry(status.clone()).or_default();
                *in_all = in_all.saturating_add(*calls);
            }
            shown.total_charge_usd = shown.total_charge_usd.saturating_add(tally.charge);
            shown.steps.push(StepSummary {
                id: step.id().to_owned(),
                status: status_of(step, batch),
                counts: tally.counts,
                empty: tally.empty,
                reused: tally.reused,
                charge_usd: tally.charge,
                run_id: step.report().and_then(|report| report.run_id.clone()),
                errors: step.report().map(|report| report.errors.clone()).unwrap_or_default(),
            });
        }
        shown.error = job.end().and_then(|end| end.error.clone());
        shown.hints.splice(0..0, question_hints(batch));
        shown.hints.extend(hints(job, batch));
        Ok(())
    }
}

/// One for the approvals, and one for each provider.
fn question_hints(batch: &Batch) -> Vec<Hint> {
    let mut hints = Vec::new();
    let mut approval_ids = Vec::new();
    for question in batch.questions() {
        match question {
            Question::Approval(id) => approval_ids.push(id),
            Question::Connection { provider, url } => {
                let message =
                    format!("The job waits for a connection to `{provider}`. Give your person this link: {url}");
                hints.push(Hint::new(HintCode::Connect, message).with("url", url).with("provider", provider));
            }
        }
    }
    if let [first, others @ ..] = &approval_ids[..] {
        let url = link_to(first, &batch.origin);
        let more = if others.is_empty() { String::new() } else { format!(", and {} more", others.len()) };
        let message =
            format!("The job waits for the account's owner to approve a call{more}. Give them this link: {url}");
        hints.insert(0, Hint::new(HintCode::AskOwner, message).with("url", url).with("approval_id", first));
    }
    hints
}

fn hints(job: &Job, batch: &Batch) -> Vec<Hint> {
    let of_step = |step: &Step| {
        let hint = step.hint()?.clone();
        Some(Hint { message: format!("In the step `{}`: {}", step.id(), hint.message), ..hint })
    };
    let mut hints: Vec<Hint> =
        job.steps().iter().filter_map(of_step).chain(job.end().and_then(|end| end.hint.clone())).collect();
    let mut errors = job.steps().iter().filter_map(Step::report).flat_map(|report| &report.errors);
    let lacked_money = errors.any(|error| {
        [Code::BatchTotalExceeded, Code::BudgetExceeded, Code::InsufficientBalance]
            .into_iter()
            .any(|code| error.is(code))
    });
    if batch.completed_at().is_some() && (batch.status() != RunStatus::Completed || lacked_money || !hints.is_empty()) {
        let message = format!(
            "Mend the job, keep its steps' ids, and send it under a new key with \"resume\": \"{}\". What is done is not paid for again.",
            batch.id
        );
        hints.push(Hint::new(HintCode::ResumeJob, message).with("resume", &batch.id));
    }
    hints
}
