//! How far a job has come. It is part of its batch's record.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolbooth_protocol::{JobEnd, JobUse, NewStep, StepEnd, StepReport};
use toolbooth_wire::{ApiError, Hint, RunStatus, Usd, batch::CallStatus, json};

use super::round::{Round, positions_of, step_of};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    steps: Vec<Step>,
    used: JobUse,
    plan_bytes: usize,
    /// The numbers of the batches that it resumes, the newest first.
    resumed: Vec<i64>,
    /// The newest of the jobs that have resumed it, or one another. Only the first of such a line has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    successor: Option<i64>,
    /// How many times its calls have asked for an approval or a connection.
    asks: usize,
    end: Option<JobEnd>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    id: String,
    after: Vec<usize>,
    round: Round,
    rounds: u32,
    /// The calls that the cursor has passed and that have yet to run, by position.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    set_aside: Vec<SetAside>,
    tally: Tally,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<Hint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    report: Option<StepReport>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SetAside {
    pub position: usize,
    pub awaits: Question,
    pub is_decided: bool,
}

/// What a person must do before a call can be made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// By its id.
    Approval(String),
    Connection {
        provider: String,
        url: String,
    },
}

/// Of the calls that have ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub counts: BTreeMap<String, usize>,
    pub empty: usize,
    pub reused: usize,
    /// Less refunds.
    pub charge: Usd,
}

impl Tally {
    pub fn add(&mut self, status: CallStatus, calls: usize) {
        if calls > 0 {
            let count = self.counts.entry(json::name(&status)).or_default();
            *count = count.saturating_add(calls);
        }
    }
}

impl Step {
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn round(&self) -> Round {
        self.round
    }

    pub fn rounds(&self) -> u32 {
        self.rounds
    }

    pub fn set_aside(&self) -> &[SetAside] {
        &self.set_aside
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    pub fn report(&self) -> Option<&StepReport> {
        self.report.as_ref()
    }

    pub fn end(&self) -> Option<StepEnd> {
        self.report.as_ref().map(|report| report.end)
    }

    pub fn hint(&self) -> Option<&Hint> {
        self.hint.as_ref().or_else(|| self.report.as_ref()?.hint.as_ref())
    }
}

impl Job {
    pub fn new(steps: &[NewStep], used: JobUse, plan_bytes: usize, resumed: Vec<i64>) -> Self {
        let step = |(number, new): (usize, &NewStep)| {
            let round = Round::new(positions_of(number).start, 0, 0);
            Step { id: new.id.clone(), after: new.after.clone(), round, ..Step::default() }
        };
        let steps = steps.iter().enumerate().map(step).collect();
        Self { steps, used, plan_bytes, resumed, successor: None, asks: 0, end: None }
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn used(&self) -> JobUse {
        self.used
    }

    pub fn plan_bytes(&self) -> usize {
        self.plan_bytes
    }

    pub fn resumed(&self) -> &[i64] {
        &self.resumed
    }

    pub fn successor(&self) -> Option<i64> {
        self.successor
    }

    pub fn set_successor(&mut self, batch: i64) {
        self.successor = Some(batch);
    }

    /// Whether any of its calls became a run of its own.
    pub fn has_run_something(&self) -> bool {
        let unrun = [CallStatus::Skipped, CallStatus::Run(RunStatus::Blocked)].map(|status| json::name(&status));
        self.steps.iter().any(|Step { tally, .. }| {
            let runs = tally.counts.iter().filter(|(status, _)| !unrun.contains(status));
            runs.map(|(_, calls)| *calls).fold(0, usize::saturating_add) > tally.reused
        })
    }

    pub fn asks(&self) -> usize {
        self.asks
    }

    /// `None` until its output has been worked out.
    pub fn end(&self) -> Option<&JobEnd> {
        self.end.as_ref()
    }

    pub fn has_failed(&self) -> bool {
        let is_unsound = |step: &Step| step.end().is_some_and(|end| !end.is_sound());
        self.steps.iter().any(is_unsound) || self.end.as_ref().is_some_and(|end| end.error.is_some())
    }

    /// Whether nothing but the calls of its round keeps the stage from being worked on.
    pub fn awaits(&self, stage: usize) -> bool {
        let has_ended = |step: &Step| step.report.is_some();
        match self.steps.get(stage) {
            Some(step) => {
                let mut earlier = step.after.iter().filter_map(|earlier| self.steps.get(*earlier));
                !has_ended(step) && step.set_aside.is_empty() && earlier.all(has_ended)
            }
            None => self.end.is_none() && self.steps.iter().all(has_ended),
        }
    }

    pub fn begin_round(&mut self, step: usize, (items, tries): (usize, usize), skipped: usize, hint: Option<Hint>) {
        let Some(step) = self.steps.get_mut(step) else { return };
        step.round = Round::new(step.round.end(), items, tries);
        step.rounds = step.rounds.saturating_add(1);
        step.tally.add(CallStatus::Skipped, skipped);
        step.hint = step.hint.take().or(hint);
    }

    pub fn count_use(&mut self, more: JobUse) -> Result<(), ApiError> {
        self.used.plus(more).map(|used| self.used = used)
    }

    pub fn end_step(&mut self, step: usize, report: StepReport) {
        self.steps.get_mut(step).into_iter().for_each(|step| step.report = Some(report.clone()));
    }

    pub fn finish(&mut self, end: JobEnd) {
        self.end = Some(end);
    }

    /// With a question, the call is set aside until that is answered.
    pub fn pass_call(&mut self, position: usize, question: Option<Question>) {
        let Some(step) = self.steps.get_mut(step_of(position)) else { return };
        step.round = step.round.passed_to(position.saturating_add(1));
        step.set_aside.retain(|call| call.position != position);
        if let Some(awaits) = question {
            step.set_aside.push(SetAside { position, awaits, is_decided: false });
            self.asks = self.asks.saturating_add(1);
        }
    }

    /// Returns whether any call was waiting for it.
    pub fn hear_answer(&mut self, is_answered: impl Fn(&Question) -> bool) -> bool {
        let waiting =
            self.steps.iter_mut().flat_map(|step| &mut step.set_aside).filter(|call| is_answered(&call.awaits));
        waiting.map(|call| call.is_decided = true).count() > 0
    }

    pub fn tally_mut(&mut self, position: usize) -> Option<&mut Tally> {
        self.steps.get_mut(step_of(position)).map(|step| &mut step.tally)
    }

    /// The job has ended with `unbegun` calls of the step still to make.
    pub fn abandon(&mut self, step: usize, unbegun: usize) {
        let Some(step) = self.steps.get_mut(step) else { return };
        step.round = step.round.passed_to(step.round.end());
        step.tally.add(CallStatus::Skipped, unbegun);
        step.tally.add(CallStatus::Run(RunStatus::Blocked), std::mem::take(&mut step.set_aside).len());
    }
}
