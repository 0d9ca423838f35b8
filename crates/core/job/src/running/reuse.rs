//! The runs of the jobs that a job resumes. Each stands, once, for the same call in the step with the same id.

use std::collections::{BTreeSet, HashMap, VecDeque};

use toolbooth_protocol::{EndedRun, PlannedCall};
use toolbooth_run::Sequel;
use toolbooth_terms::Terms;
use toolbooth_wire::{ApiError, RunStatus, contract::Effects};

use super::account::{JobAccount, Running};

/// By likeness, each with whether it still has its result.
#[derive(Default)]
pub struct EarlierRuns(HashMap<String, VecDeque<(EndedRun, bool)>>);

impl<A: JobAccount> Running<'_, A> {
    /// Those that completed, and the writes that may have happened.
    pub async fn earlier_runs(&self, page: u32) -> Result<EarlierRuns, ApiError> {
        let mut runs = EarlierRuns::default();
        let mut seen = BTreeSet::new();
        for stage in &self.standing.earlier {
            let mut next = Some(0);
            while let Some(from) = next {
                let outcomes = self.outcomes(Some(*stage), Some(page), from, false).await?;
                for outcome in outcomes.outcomes {
                    let stands = |run: &EndedRun| run.status == RunStatus::Completed || run.sequel == Sequel::Unknown;
                    if let Some(run) = outcome.run.filter(|run| stands(run) && seen.insert(run.id.clone())) {
                        runs.0.entry(outcome.place.likeness).or_default().push_back((run, outcome.has_result));
                    }
                }
                next = outcomes.next;
            }
        }
        Ok(runs)
    }
}

impl EarlierRuns {
    /// A read whose result is gone is made again. A write never is.
    pub fn take(&mut self, call: &PlannedCall, terms: &Terms) -> Option<EndedRun> {
        let runs = self.0.get_mut(&call.place.as_ref()?.likeness)?;
        let is_of_use = |(_, has_result): &(EndedRun, bool)| *has_result || terms.connector.effects != Effects::Read;
        std::iter::from_fn(|| runs.pop_front()).find(is_of_use).map(|(run, _)| run)
    }
}
