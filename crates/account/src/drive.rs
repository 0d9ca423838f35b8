//! Moves runs along: the one queue of due work, which requests and alarms both go through.

use std::{
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use toolbooth_run::{Body, Event, Report, Run, Step, WATCHDOG_MS, advance};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::Terms;
use toolbooth_wire::{Millis, json, run::RunStatus, time::SECOND_MS};

use crate::{
    Settings, Turn,
    books::{Active, Books},
    effect::{CallInput, Credential, Effect, ProviderCall, Ticket},
};

const CLEANUP_MS: i64 = 10 * SECOND_MS;

/// What this process has under way. A crash loses it, which is how lost steps are recognized.
#[derive(Default)]
pub struct Traffic {
    pub flights: BTreeMap<i64, Flight>,
    /// When each paced lane may send next.
    lanes: HashMap<String, Millis>,
}

#[derive(Clone, Copy)]
pub struct Flight {
    pub attempt: u32,
    /// When to stop waiting for a report.
    give_up_at: Millis,
}

/// What a run needs next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Due {
    Lost,
    Unreported,
    Overdue,
    Begin,
}

/// The runs under way in each lane that limits them.
pub fn lane_loads(books: &Books) -> HashMap<&str, u32> {
    let mut loads = HashMap::new();
    for Active { run, terms } in books.active.values().filter(|active| active.terms.pace.concurrency.is_some()) {
        let load: &mut u32 = loads.entry(terms.lane.as_str()).or_default();
        *load = load.saturating_add(u32::from(run.started_at.is_some() && run.status.is_open()));
    }
    loads
}

impl Traffic {
    /// When the lane's next request may go. `None` until some other run frees a place.
    fn opening(
        &self,
        terms: &Terms,
        is_first: bool,
        loads: &HashMap<&str, u32>,
        settings: &Settings,
    ) -> Option<Millis> {
        let load = loads.get(terms.lane.as_str()).copied().unwrap_or(0);
        let is_full = is_first && terms.pace.concurrency.is_some_and(|most| load >= most.get());
        (self.flights.len() < settings.send_slots && !is_full)
            .then(|| self.lanes.get(&terms.lane).copied().unwrap_or_default())
    }

    pub fn due(
        &self,
        Active { run, terms }: &Active,
        loads: &HashMap<&str, u32>,
        settings: &Settings,
        now: Millis,
    ) -> Option<(Millis, Due)> {
        let progress = run.progress.as_ref()?;
        if progress.begun {
            return Some(match self.flights.get(&run.seq) {
                Some(flight) => (flight.give_up_at, Due::Unreported),
                None => (now, Due::Lost),
            });
        }
        let begin = self
            .opening(terms, run.started_at.is_none(), loads, settings)
            .map(|at| (at.max(progress.due_at), Due::Begin));
        let overdue = run.status.is_open().then(|| (run.deadline(terms), Due::Overdue));
        match (begin, overdue) {
            (Some((at, _)), Some((deadline, _))) if at.max(now) < deadline => begin,
            _ => overdue.or(begin),
        }
    }
}

impl Turn<'_> {
    /// Whether a new run can be sent at once, without passing one that waits in its lane.
    pub fn may_jump_in(&self, terms: &Terms) -> bool {
        let waits = |other: &Active| other.terms.lane == terms.lane && other.run.status == RunStatus::Ready;
        let opening = self.traffic.opening(terms, true, &lane_loads(self.books), self.settings);
        opening.is_some_and(|at| at <= self.now) && !self.books.active.values().any(waits)
    }

    pub fn attend(&mut self, seq: i64, due: Due) -> Result<(), TransactionError> {
        match due {
            Due::Lost => self.apply(seq, Event::Lost),
            Due::Overdue => self.apply(seq, Event::Overdue),
            Due::Unreported => {
                self.traffic.flights.remove(&seq);
                self.apply(seq, Event::Report(Report::Deadline))
            }
            Due::Begin => {
                let Some(Active { mut run, terms }) = self.books.active.get(&seq).cloned() else { return Ok(()) };
                self.begin(&mut run, &terms, None)?;
                Ok(self.books.update_run(&run, None)?)
            }
        }
    }

    /// Marks the run's step as begun, and asks for it to be carried out. The caller stores the run.
    pub fn begin(&mut self, run: &mut Run, terms: &Rc<Terms>, input: Option<&str>) -> Result<(), SqlError> {
        let Some(progress) = &mut run.progress else { return Ok(()) };
        (progress.begun, progress.attempt) = (true, progress.attempt.saturating_add(1));
        let (step, ticket, references) =
            (progress.step, Ticket { run: run.seq, attempt: progress.attempt }, json::text(&progress.references));
        if step == Step::Send && run.status == RunStatus::Ready {
            (run.status, run.started_at) = (RunStatus::Running, Some(self.now));
        }
        let deadline = if step == Step::Cleanup { self.now.plus(CLEANUP_MS) } else { run.deadline(terms) };
        self.begun.push((run.seq, Flight { attempt: ticket.attempt, give_up_at: deadline.plus(WATCHDOG_MS) }));
        let input = match (step, &run.input_blob, input) {
            (Step::StoreInput, Some(blob), Some(text)) => {
                self.effects.push(Effect::StoreInput { ticket, blob: blob.clone(), text: text.to_owned() });
                return Ok(());
            }
            (Step::Send, Some(blob), _) => CallInput::Blob(blob.clone()),
            (Step::Send, None, Some(text)) => CallInput::Here(text.to_owned()),
            (Step::Send, None, None) => CallInput::Here(self.books.payloads(run.seq)?.0.unwrap_or_default()),
            _ => CallInput::Here(references),
        };
        if terms.pace.gap_ms() > 0 {
            self.traffic.lanes.insert(terms.lane.clone(), self.now.plus(terms.pace.gap_ms()));
        }
        let credential = match &terms.connector.auth {
            None => Credential::None,
            Some(_) if run.hold.own_key => Credential::Own(self.books.sealed_credential(&terms.provider)?),
            Some(auth) => Credential::Operator(auth.secret.clone()),
        };
        let account_id = self.books.state.id.clone();
        let output_blob = may_bring_result(step, terms).then(|| run.output_key(&account_id, ticket.attempt));
        let (run_id, terms, hold) = (run.id.clone(), terms.clone(), run.hold.base);
        let call =
            ProviderCall { ticket, account_id, run_id, terms, step, input, credential, hold, deadline, output_blob };
        self.effects.push(Effect::Call(Box::new(call)));
        Ok(())
    }

    /// Puts an event through the state machine, and stores and settles what comes of it.
    pub fn apply(&mut self, seq: i64, event: Event) -> Result<(), TransactionError> {
        let Some(Active { mut run, terms }) = self.books.active.get(&seq).cloned() else { return Ok(()) };
        let was_open = run.status.is_open();
        // A step that ended without saying what it stored may have stored something.
        let may_have_stored = match &event {
            Event::Report(Report::Replied(_, body)) => matches!(body, Body::Blob(_)),
            Event::Lost | Event::Report(Report::Deadline | Report::NotStored | Report::Stalled) => true,
            _ => false,
        };
        let progress =
            run.progress.as_ref().filter(|progress| may_have_stored && may_bring_result(progress.step, &terms));
        let stray = progress.map(|progress| run.output_key(&self.books.state.id, progress.attempt));

        let output = advance(&mut run, &terms, event, self.now);
        if let Some(blob) =
            stray.filter(|blob| run.output.as_ref().and_then(|output| output.blob.as_ref()) != Some(blob))
        {
            self.books.discard(&blob)?;
        }
        let ended = was_open && !run.status.is_open();
        if ended {
            run.expires_at = Some(self.now.plus(self.settings.retention_ms));
        }
        self.books.update_run(&run, output.as_deref())?;
        self.effects.push(Effect::Changed(seq));
        if ended { self.settle(&run, &terms) } else { Ok(()) }
    }
}

fn may_bring_result(step: Step, terms: &Terms) -> bool {
    match step {
        Step::Send | Step::Poll => terms.connector.task.as_ref().is_none_or(|task| task.result.is_none()),
        Step::Fetch => true,
        Step::StoreInput | Step::Cancel | Step::Recost | Step::Cleanup => false,
    }
}
