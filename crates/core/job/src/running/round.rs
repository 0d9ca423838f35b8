//! Gives the account a step's next round of calls: the first, with their fallbacks, or those for the next page.

use std::{collections::BTreeMap, rc::Rc};

use toolbooth_catalog::InputCheck;
use toolbooth_protocol::{Blocked, JobCommand, PlannedCall, RoundCall, StepEnd, StepReport};
use toolbooth_run::Sequel;
use toolbooth_terms::Terms;
use toolbooth_wire::{ApiError, Hint, HintCode, RunError};

use super::{
    account::{JobAccount, Running},
    reuse::EarlierRuns,
};
use crate::{
    bind::Binder,
    calls::{Calls, Wanted, Worked},
    faults::{as_run_error, lacks_step},
    links::Links,
    plan::{Plan, Step},
    scope::Field,
    work::{TOOL_STEPS, Work},
};

/// Of a round's calls that cannot be made, those that keep their whole error.
const EXPLAINED_MAX: usize = 20;

/// What a round's calls are made into rows with.
struct Round<'a> {
    binders: &'a [Binder],
    items: usize,
    earlier: EarlierRuns,
    explained: usize,
}

/// The pages to ask for next, and the likeness of the call before each.
pub type NextPages = Vec<(Wanted, String)>;

impl Round<'_> {
    fn error(&mut self, error: ApiError) -> RunError {
        self.explained = self.explained.saturating_add(1);
        if self.explained <= EXPLAINED_MAX {
            return as_run_error(error);
        }
        let hint = Hint::new(HintCode::FixRequest, "The first such calls of the step say why.");
        RunError::blocked(error.code, "The call's input could not be made.", hint)
    }

    /// `number` is the item's among those of the round.
    fn rows_of(&mut self, number: usize, worked: Vec<Worked>) -> Vec<RoundCall> {
        let mut rows = Vec::new();
        for (tried, Worked { place, outcome }) in worked.into_iter().enumerate() {
            let Some(binder) = self.binders.get(place.attempt) else { continue };
            let (mut call, mut input) = match outcome {
                Ok((priced, input)) => (priced.call, Some(input)),
                Err(error) => {
                    let blocked = Some(Blocked { run_id: None, error: self.error(error) });
                    (PlannedCall { blocked, ..binder.unpriced(place) }, None)
                }
            };
            call.reused = self.earlier.take(&call, binder.terms());
            input.take_if(|_| call.reused.is_some());
            let ends_item = call.reused.as_ref().is_some_and(|run| run.sequel != Sequel::TryAnother);
            // What failed before it is not tried again, as the item has its result.
            if ends_item {
                rows.clear();
            }
            rows.push(RoundCall { offset: tried.saturating_mul(self.items).saturating_add(number), call, input });
            if ends_item {
                break;
            }
        }
        rows
    }
}

impl<A: JobAccount> Running<'_, A> {
    async fn binders(&self, plan: &Plan, step: &Step, work: &mut Work<'_>) -> Result<Vec<Binder>, ApiError> {
        let mut binders = Vec::new();
        for call in &step.calls {
            let parts = plan.tools.get(&call.terms_id).and_then(|tool| {
                let terms: Terms = serde_json::from_str(tool.terms.get()).ok()?;
                Some((InputCheck::new(&terms.tool_id, &tool.input_schema)?, terms))
            });
            let (check, terms) = parts.ok_or_else(|| self.env.bug("a job's tool cannot be read"))?;
            binders.push(Binder::new(call, terms, Rc::new(check))?);
            work.pace(TOOL_STEPS).await;
        }
        Ok(binders)
    }

    /// For the items whose last call has said that there is more.
    pub async fn next_pages(&self) -> Result<NextPages, ApiError> {
        let page = self.standing.rounds;
        let mut by_item = BTreeMap::new();
        let mut next = Some(0);
        while let Some(from) = next {
            let outcomes = self.outcomes(None, page.checked_sub(1), from, false).await?;
            for outcome in outcomes.outcomes {
                let (item, attempt) = (outcome.place.item, outcome.place.attempt);
                let wanted = |cursor| Wanted {
                    item,
                    attempts: attempt..attempt.saturating_add(1),
                    page,
                    cursor: Some(cursor),
                    fault: None,
                };
                by_item.insert(item, outcome.next_page.map(wanted).map(|wanted| (wanted, outcome.place.likeness)));
            }
            next = outcomes.next;
        }
        Ok(by_item.into_values().flatten().collect())
    }

    /// Without `pages`, it is the step's first round. Returns how the step has ended, if it needs no calls.
    pub async fn begin_round(
        &self,
        (plan, step): (&Plan, &Step),
        pages: Option<NextPages>,
        links: &Links,
        work: &mut Work<'_>,
    ) -> Result<Option<StepReport>, ApiError> {
        let follows_skipped = step.reads.iter().any(|read| self.end_of(*read) == Some(StepEnd::Skipped));
        let mut scope = self.scope(plan, &step.reads, work).await?;
        let for_each = Field::optional("for_each", step.for_each.as_deref())?;
        let items = match scope.items(for_each.as_ref(), work).await {
            Err(error) if lacks_step(&error) => return Ok(Some(StepEnd::Skipped.into())),
            items => items?,
        };
        let binders = self.binders(plan, step, work).await?;
        let calls = Calls { binders: &binders, scope: &scope, items: &items, links };
        let is_first = pages.is_none();
        let ((wanted, before), hint): ((Vec<Wanted>, Vec<String>), _) = match pages {
            Some(pages) => (pages.into_iter().unzip(), None),
            None => {
                let when = Field::optional("when", step.when.as_deref())?;
                let (wanted, hint) = calls.choose(when.as_ref(), follows_skipped, work).await?;
                ((wanted, Vec::new()), hint.or(items.hint.clone()))
            }
        };
        if wanted.is_empty() && step.for_each.is_none() {
            return Ok(Some(StepReport { hint, ..StepEnd::Skipped.into() }));
        }

        let earlier = self.earlier_runs(self.standing.rounds).await?;
        let mut round = Round { binders: &binders, items: wanted.len(), earlier, explained: 0 };
        let measure = async |handles| self.account.ask(JobCommand::MeasureFiles(handles)).await;
        let mut wanted = wanted.into_iter();
        while wanted.len() > 0 {
            let first = round.items.saturating_sub(wanted.len());
            let mut rows = Vec::new();
            for (number, worked) in (first..round.items).zip(calls.next_slice(&mut wanted, &measure, work).await?) {
                rows.extend(round.rows_of(number, worked));
            }
            // A provider that gives the same cursor again has no more.
            rows.retain(|row| {
                before
                    .get(row.offset)
                    .is_none_or(|last| row.call.place.as_ref().is_none_or(|place| place.likeness != *last))
            });
            self.tell(JobCommand::AddCalls(rows)).await?;
        }
        let (tries, skipped) =
            if is_first { (binders.len(), items.count().saturating_sub(round.items)) } else { (1, 0) };
        let hint = hint.or_else(|| binders.first()?.hint());
        self.tell(JobCommand::BeginRound { items: round.items, tries, skipped, hint, used: work.used() }).await?;
        Ok(None)
    }
}
