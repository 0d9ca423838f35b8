//! Does a job's next stage. It may be cut short anywhere, because nothing that it has stored counts until its last
//! message, and it is then done again.

mod account;
mod files;
mod gather;
mod reuse;
mod round;
mod values;

use toolbooth_jmespath::Kind;
use toolbooth_platform::{Env, Lease, memory};
use toolbooth_protocol::{JobCommand, JobEnd, JobOutput, JobPart, StepEnd, StepReport, job_output_key};
use toolbooth_wire::{ApiError, Code, Hint, HintCode, limits::ROW_PAYLOAD_BYTES_MAX};

pub use self::account::JobAccount;
use self::{account::Running, gather::Gathering};
use crate::{
    faults::{as_run_error, lacks_step},
    links::Links,
    plan::Plan,
    scope::{Field, Scope},
    work::Work,
};

/// A plan is a few times its text once it is parsed.
const PLAN_BYTES_PER_BYTE: usize = 3;

/// An error means that it must be tried again. What is wrong with the job itself is reported to the account.
pub async fn advance(env: &Env, account: &impl JobAccount, step: usize) -> Result<(), ApiError> {
    let running = Running { env, account, standing: account.ask(JobCommand::Look).await? };
    running.tell(JobCommand::StartAfresh).await?;
    let mut work = Work::new(env, running.standing.used);
    let last_word = if step < running.standing.ends.len() {
        let report = match jobs_fault(running.step(step, &mut work).await)? {
            Ok(None) => return Ok(()),
            Ok(Some(report)) => report,
            Err(fault) => StepReport { errors: vec![as_run_error(fault)], ..StepEnd::FailedWithoutValue.into() },
        };
        JobCommand::EndStep { report, used: work.used() }
    } else {
        let end = jobs_fault(running.output_stage(&mut work).await)?;
        JobCommand::EndJob(end.unwrap_or_else(|fault| JobEnd { error: Some(as_run_error(fault)), ..JobEnd::default() }))
    };
    running.tell(last_word).await
}

/// Keeps an error that would come again, and passes on one that may not.
fn jobs_fault<T>(outcome: Result<T, ApiError>) -> Result<Result<T, ApiError>, ApiError> {
    match outcome {
        Err(error) if matches!(error.code, Code::Unavailable | Code::NotConfigured) => Err(error),
        other => Ok(other),
    }
}

impl<A: JobAccount> Running<'_, A> {
    /// With the memory for it and for the job's values.
    async fn plan(&self) -> Result<(Plan, Lease), ApiError> {
        let standing = &self.standing;
        let bytes = standing.plan_bytes.saturating_mul(PLAN_BYTES_PER_BYTE).saturating_add(standing.used.value_bytes);
        let memory = memory::for_large_answer(self.env, self.party(), Scope::memory_for(bytes)).await?;
        let plan = serde_json::from_str(&self.text(JobPart::Plan).await?).map_err(|error| self.env.bug(error))?;
        Ok((plan, memory))
    }

    /// Returns how the step has ended, unless it has begun another round.
    async fn step(&self, number: usize, work: &mut Work<'_>) -> Result<Option<StepReport>, ApiError> {
        let (mut plan, memory) = self.plan().await?;
        let missing = || self.env.bug("a job lacks a step");
        let step = plan.steps.get(number).ok_or_else(missing)?;
        if !step.reads.iter().all(|read| self.end_of(*read).is_some_and(StepEnd::is_sound)) {
            return Ok(Some(StepEnd::CutOff.into()));
        }
        let links = Links::new(self.env, &self.standing.origin, &self.standing.account_id, plan.holder.clone())?;
        if self.standing.rounds == 0 {
            return self.begin_round((&plan, step), None, &links, work).await;
        }
        let mut fault = None;
        let pages = if Some(self.standing.rounds) < step.pages { self.next_pages().await? } else { Vec::new() };
        if !pages.is_empty() {
            match jobs_fault(self.begin_round((&plan, step), Some(pages), &links, work).await)? {
                Ok(report) => return Ok(report),
                Err(error) => fault = Some(error),
            }
            self.tell(JobCommand::StartAfresh).await?;
        }

        let step = plan.steps.get_mut(number).ok_or_else(missing)?;
        let (has_list, has_pages) = (step.for_each.is_some(), step.pages.is_some());
        let gathering = Gathering { uses: std::mem::take(&mut step.uses), has_list, has_pages, links };
        // Gathering leases the memory for each result.
        drop((plan, memory));
        let mut report = self.gather(&gathering, work).await?;
        if let Some(fault) = fault {
            report.end = StepEnd::Failed;
            report.errors.insert(0, as_run_error(fault));
        }
        Ok(Some(report))
    }

    async fn output_stage(&self, work: &mut Work<'_>) -> Result<JobEnd, ApiError> {
        let (plan, _memory) = self.plan().await?;
        let field = Field::new("output", &plan.output)?;
        let scope = self.scope(&plan, &plan.output_reads, work).await?;
        // What a step has left out by failing or being skipped is no fault of the expression's.
        let is_sound = plan.output_reads.iter().filter_map(|read| self.end_of(*read)).all(StepEnd::is_sound);
        let (found, text) = match scope.output(&field, work).await {
            Err(error) if error.code == Code::ExpressionFailed && (!is_sound || lacks_step(&error)) => {
                let hint = is_sound.then(|| Hint::new(HintCode::FixRequest, error.message));
                return Ok(JobEnd { hint, ..JobEnd::default() });
            }
            other => other?,
        };
        let is_table = found.value.as_array().is_some_and(|rows| rows.iter().all(|row| row.kind() == Kind::Object));
        let hint = field.quoted().never_found(&found.lookups).filter(|_| is_sound);
        let end = JobEnd { output: Some(JobOutput { bytes: text.len(), is_table }), hint, ..JobEnd::default() };
        drop((found, scope));
        if text.len() <= ROW_PAYLOAD_BYTES_MAX {
            return Ok(JobEnd { text: Some(text), ..end });
        }
        let key = job_output_key(&self.standing.account_id, &self.standing.batch_id);
        let body = self.env.outside_wasm(text.as_bytes());
        drop(text);
        self.storage(self.env.put_blob(&key, body)).await.map(|()| end)
    }
}
