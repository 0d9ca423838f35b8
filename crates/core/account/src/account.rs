//! The account as its object sees it: events in, effects out, and one commit for each step.

use std::{collections::BTreeMap, rc::Rc};

use serde_json::json;
use toolbooth_auth::Actor;
use toolbooth_protocol::{Answer, Command, Message, RestoreCommand, Ticket, account_not_found};
use toolbooth_run::{Body, Report};
use toolbooth_sql::{Cell, Sql, SqlError, TransactionError};
use toolbooth_wire::{ApiError, Code, Millis, SECOND_MS, closure::Closure, error::check_name};

use crate::{
    access::who::unknown_key,
    agenda::{Agenda, Topic, Work},
    archive::{Segments, Shelf},
    backup::restore,
    commands::{self, Outcome},
    event::{Effect, Event, MessageId, READ_DISABLED_MS},
    purchases::{Listeners, Traffic},
    rules::purchases::drive,
    settings::Settings,
    state::State,
    transaction::Transaction,
    waiting::Wait,
    work,
};

/// While a step of a run is under way the alarm is never further off than this, so a crash is soon noticed.
const HEARTBEAT_MS: i64 = 10 * SECOND_MS;
/// Work that failed is left alone this long, so that it holds up nothing else.
const REST_MS: i64 = 2 * SECOND_MS;
/// A chore that never reported back is tried again after this long.
const CHORE_MS: i64 = 60 * SECOND_MS;
/// Data from a later release is looked at this often, so that its open runs settle once that release is back.
const NEWER_DATA_MS: i64 = 600 * SECOND_MS;
/// What is left over waits for the next step, so that the object gives way.
const WORK_PER_STEP_MAX: usize = 64;
/// Each event may make work of its own, such as the next call of a batch.
const WORK_PER_EVENT: usize = 2;

pub struct Account {
    sql: Rc<dyn Sql>,
    settings: Rc<Settings>,
    /// `None` until read, and again after an event has failed halfway.
    state: Option<State>,
    /// The state has to be read again, so there may be work that [`Account::next_due`] cannot see.
    is_unread: bool,
    /// No work is done before this, so work that keeps a step from committing does not hold up reads too.
    rests_until: Millis,
    /// Whether an event has edited the account's row, which is written once, when the step ends.
    is_row_edited: bool,
    /// That row, if the state has been forgotten since.
    unsaved_row: Option<Cell>,
    traffic: Traffic,
    listeners: Listeners,
    waits: BTreeMap<MessageId, Wait>,
    changed_access: bool,
    agenda: Agenda,
    shelf: Rc<Shelf>,
    effects: Vec<Effect>,
}

/// A commit that is being put together. Its events come to the same as they would with a commit each.
pub struct Step<'a> {
    account: &'a mut Account,
    now: Millis,
    asked: Vec<MessageId>,
    work_left: usize,
}

impl Step<'_> {
    pub fn take(&mut self, event: Event) -> Vec<Effect> {
        self.asked.extend(message_id(&event));
        self.work_left = self.work_left.saturating_add(WORK_PER_EVENT);
        self.account.take(event, self.now);
        self.catch_up()
    }

    /// Does the work that is due, and answers whoever need wait no longer.
    pub fn catch_up(&mut self) -> Vec<Effect> {
        while self.work_left > 0 && self.account.do_next_work(self.now) {
            self.work_left = self.work_left.saturating_sub(1);
        }
        self.account.end_waits(self.now);
        std::mem::take(&mut self.account.effects)
    }
}

impl Account {
    pub fn new(sql: Rc<dyn Sql>, settings: Settings) -> Self {
        Self {
            sql,
            traffic: Traffic::new(settings.send_slots),
            settings: Rc::new(settings),
            state: None,
            is_unread: false,
            rests_until: Millis::default(),
            is_row_edited: false,
            unsaved_row: None,
            listeners: Listeners::default(),
            waits: BTreeMap::new(),
            changed_access: false,
            agenda: Agenda::default(),
            shelf: Rc::default(),
            effects: Vec::new(),
        }
    }

    /// Takes the events in order, and commits once. An event that fails is undone alone. An alarm is a step with no
    /// events.
    pub fn step(&mut self, events: Vec<Event>, now: Millis) -> Vec<Effect> {
        self.in_one_commit(now, |step| {
            if events.is_empty() {
                return step.catch_up();
            }
            events.into_iter().flat_map(|event| step.take(event)).collect()
        })
    }

    /// `work` returns the effects that the step has given it. If the commit fails, refusals come back in their place.
    pub fn in_one_commit(&mut self, now: Millis, work: impl FnOnce(&mut Step<'_>) -> Vec<Effect>) -> Vec<Effect> {
        let sql = self.sql.clone();
        let mut step = Step { account: self, now, asked: Vec::new(), work_left: WORK_PER_STEP_MAX };
        let mut effects = Vec::new();
        let committed = sql.atomically(|| {
            effects = work(&mut step);
            step.account.save_row()
        });
        let Err(failure) = committed else { return effects };
        let asked = step.asked;
        self.rests_until = now.plus(REST_MS);
        self.undo_step(asked, effects, failure);
        std::mem::take(&mut self.effects)
    }

    /// How many more calls the object can take. Runs past that keep waiting, so their time does not start in a queue.
    pub fn limit_departures(&mut self, calls: usize) {
        self.traffic.limit_departures(calls);
    }

    pub fn set_closure(&mut self, closure: Option<Closure>) {
        self.traffic.set_closure(closure);
    }

    /// The runs whose billable request is under way or still to go. Whatever else it does can be done again after a restart.
    pub fn runs_to_finish(&self, now: Millis) -> usize {
        let runs = self.state.iter().flat_map(|state| state.purchases.runs.in_memory().all());
        runs.filter(|active| active.run.is_sending() && now < active.run.deadline(&active.terms)).count()
    }

    /// When the next step must be taken, with or without events.
    pub fn next_due(&self, now: Millis) -> Option<Millis> {
        let work = self.state.as_ref().and_then(|state| self.agenda.next_time(state, &self.traffic, now));
        let heartbeat = self.traffic.has_flights().then_some(now.plus(HEARTBEAT_MS));
        let next_read = self.is_unread.then_some(now.plus(REST_MS));
        [work, heartbeat, next_read].into_iter().flatten().min().map(|due| due.max(self.rests_until))
    }

    /// Whether it is known that a step with no events has nothing to do.
    pub fn is_idle(&self, now: Millis) -> bool {
        self.state.is_some() && self.next_due(now).is_none_or(|due| due > now)
    }

    fn take(&mut self, event: Event, now: Millis) {
        let time = self.state.as_ref().map_or(now, |state| state.time(now));
        match event {
            Event::Message(id, message, segments) => self.take_message(id, message, segments, now),
            Event::WaitOver(id) => self.waits.get_mut(&id).into_iter().for_each(Wait::cut_short),
            Event::Report(ticket, report) => self.take_report(ticket, report, now),
            Event::Lost(ticket) => drop(self.end_flight(ticket)),
            Event::Disabled(ids) => {
                self.agenda.put_off(Work::ReadDisabled.topic(), if ids.is_some() { now } else { now.plus(REST_MS) });
                if let Some(state) = &self.state {
                    self.traffic.learn_disabled(ids, &state.purchases.runs, time);
                }
            }
            Event::Allotted(ask, allotment) => self.traffic.pacer_answered(&ask, allotment, time),
            Event::ChoreEnded(chore, false) => self.agenda.put_off(chore.work().topic(), now.plus(HEARTBEAT_MS)),
            Event::ChoreEnded(chore, true) => {
                self.agenda.put_off(chore.work().topic(), now);
                self.attempt(chore.work().topic(), now, |tx| work::book(tx, &chore));
            }
        }
    }

    /// Returns whether that attempt was the one under way.
    fn end_flight(&mut self, ticket: Ticket) -> bool {
        let was_current = self.traffic.end_flight_of(ticket);
        if was_current {
            self.agenda.flight_ended(ticket.run);
        }
        was_current
    }

    fn take_report(&mut self, ticket: Ticket, report: Report, now: Millis) {
        let topic = Topic::Run(ticket.run);
        if self.end_flight(ticket) {
            self.attempt(topic, now, |tx| drive::apply(tx, ticket.run, toolbooth_run::Event::Report(report)));
        } else if let Report::Replied(_, Body::Blob(blob)) = report {
            self.attempt(topic, now, |tx| Ok(drive::discard_late_reply(tx.state, ticket.run, &blob)?));
        }
    }

    fn take_message(&mut self, id: MessageId, message: Box<Message>, segments: Segments, now: Millis) {
        self.shelf.stock(&segments);
        let outcome = self.obey(&message, now);
        if let Some(blob) = self.shelf.clear() {
            return self.effects.push(Effect::FetchSegment(id, message, blob));
        }
        let answer = match outcome {
            Ok(Outcome::Wait(awaited)) => {
                let mut wait = Wait::new(awaited, message.actor.holder(), message.request_id, segments);
                if message.wait_ms == 0 {
                    wait.cut_short();
                }
                return drop(self.waits.insert(id, wait));
            }
            Ok(Outcome::Answer(answer)) => Ok(answer),
            Err(failure) => match self.refusal(failure) {
                // Only the operator may learn which accounts exist.
                error if error.code == Code::AccountNotFound && message.actor != Actor::Admin => Err(unknown_key()),
                error => Err(error),
            },
        };
        self.changed_access |= answer.as_ref().is_ok_and(|answer| answer.changed_access);
        self.effects.push(Effect::Answer(id, answer));
    }

    fn obey(&mut self, message: &Message, now: Millis) -> Result<Outcome, TransactionError> {
        match (&message.actor, &message.command) {
            (Actor::Admin, Command::Restore(command)) => return self.restore(message, command, now),
            (Actor::Admin, Command::Create { name }) => self.create(&message.account_id, name, now)?,
            (Actor::Admin, Command::Found { founder, .. }) => self.create(&message.account_id, founder.label(), now)?,
            // It reads the account's row from its table.
            (_, Command::Export { .. }) => self.save_row()?,
            _ => {}
        }
        self.transact(now, |tx, listeners| commands::obey(tx, listeners, message))
    }

    fn create(&self, account_id: &str, name: &str, now: Millis) -> Result<(), TransactionError> {
        check_name("name", name)?;
        Ok(self.sql.atomically(|| State::create(&*self.sql, account_id.to_owned(), name.to_owned(), now))?)
    }

    /// These come before the account exists.
    fn restore(
        &mut self,
        message: &Message,
        command: &RestoreCommand,
        now: Millis,
    ) -> Result<Outcome, TransactionError> {
        let sql = &*self.sql;
        let progress = match command {
            RestoreCommand::Add { part, secret_check } => {
                sql.atomically(|| restore::add_part(sql, part, &message.account_id, secret_check.as_deref()))?
            }
            RestoreCommand::Progress => sql.atomically(|| restore::progress(sql))?,
            RestoreCommand::Open => return self.open_restored(message, now),
        };
        Ok(Outcome::done(&progress))
    }

    fn open_restored(&mut self, message: &Message, now: Millis) -> Result<Outcome, TransactionError> {
        self.load()?;
        let is_open = self.state.is_some();
        match restore::account_row(&*self.sql)? {
            Some(_) if is_open => {}
            Some(row) => self.state = Some(State::with_row(&self.sql, &self.shelf, &self.settings, row)?),
            None if is_open => return Err(restore::already_exists().into()),
            None => {
                return Err(ApiError::invalid("account_id", "must be of an account whose parts have all come").into());
            }
        }
        let outcome = self.transact(now, |tx, listeners| commands::obey(tx, listeners, message));
        // It is there to be read again only if it has opened.
        if !is_open {
            self.encode_row();
            self.forget_state();
        }
        outcome
    }

    /// Returns whether there was any.
    fn do_next_work(&mut self, now: Millis) -> bool {
        if now < self.rests_until {
            return false;
        }
        self.agenda.forget_past(now);
        if let Err(error) = self.load() {
            if error == SqlError::newer() {
                self.rests_until = now.plus(NEWER_DATA_MS);
            }
            self.log_failure(&error.0);
            return false;
        }
        let Some(state) = &self.state else { return false };
        let Some(work) = self.agenda.next_work(state, &self.traffic, now) else { return false };
        let time = state.time(now);
        match work {
            Work::Ship | Work::Delete | Work::AskStripe | Work::Archive | Work::Revoke | Work::Post => {
                self.agenda.put_off(work.topic(), time.plus(CHORE_MS))
            }
            // Work that a crash has cut short is begun again by the alarm.
            Work::Advance(_) | Work::Renew(_) => self.agenda.put_off(work.topic(), time.plus(HEARTBEAT_MS)),
            Work::ReadDisabled => self.agenda.put_off(work.topic(), time.plus(2 * READ_DISABLED_MS)),
            _ => {}
        }
        self.attempt(work.topic(), time, |tx| work::attend(tx, work));
        true
    }

    /// With no state to look at, nobody is kept waiting.
    fn end_waits(&mut self, now: Millis) {
        let changed_access = std::mem::take(&mut self.changed_access);
        self.load().ok();
        let state = self.state.as_ref();
        let has_ended =
            |_: &MessageId, wait: &mut Wait| state.is_none_or(|state| wait.has_ended(state, changed_access, now));
        let ended: Vec<(MessageId, Wait)> = self.waits.extract_if(.., has_ended).collect();
        for (id, wait) in ended {
            self.shelf.stock(&wait.segments());
            let body = self.transact(now, |tx, listeners| wait.answer(tx.state, listeners));
            self.shelf.clear();
            let answer = body.map(|body| Answer { body, next_page: None, changed_access: false });
            let answer = answer.map_err(|failure| self.refusal(failure));
            self.effects.push(Effect::Answer(id, answer));
        }
    }

    /// Nothing of the step was stored, so nothing of it may leave. Whoever it concerned is told to try again.
    fn undo_step(&mut self, mut concerned: Vec<MessageId>, effects: Vec<Effect>, failure: SqlError) {
        self.is_row_edited = false;
        self.unsaved_row = None;
        self.forget_state();
        self.listeners.forget_waiting();
        for effect in effects {
            match effect {
                Effect::Answer(id, _) if !concerned.contains(&id) => concerned.push(id),
                Effect::Call(call) => drop(self.traffic.end_flight_of(call.ticket)),
                Effect::StoreInput { ticket, .. } => drop(self.traffic.end_flight_of(ticket)),
                _ => {}
            }
        }
        let refusal = self.refusal(failure.into());
        for id in concerned {
            self.waits.remove(&id);
            self.effects.push(Effect::Answer(id, Err(refusal.clone())));
        }
    }

    fn load(&mut self) -> Result<(), SqlError> {
        if self.state.is_none() {
            self.is_unread = true;
            self.save_row()?;
            self.state = self.sql.atomically(|| State::read(&self.sql, &self.shelf, &self.settings))?;
            self.is_unread = false;
            self.update_agenda();
        }
        Ok(())
    }

    fn forget_state(&mut self) {
        self.state = None;
        self.is_unread = true;
        self.agenda.forget_runs();
    }

    fn update_agenda(&mut self) {
        if let Some(state) = &mut self.state {
            self.agenda.update(&mut state.purchases.runs, &self.traffic);
        }
    }

    fn encode_row(&mut self) {
        if std::mem::take(&mut self.is_row_edited) {
            self.unsaved_row = self.state.as_ref().map(Cell::json);
        }
    }

    fn save_row(&mut self) -> Result<(), SqlError> {
        self.encode_row();
        if self.unsaved_row.is_some() {
            self.sql.run("UPDATE account SET record = ? WHERE id = 1", self.unsaved_row.as_slice())?;
            self.unsaved_row = None;
        }
        Ok(())
    }

    /// Work that fails is put off, so that it holds up no other.
    fn attempt(
        &mut self,
        topic: Topic,
        now: Millis,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<(), TransactionError>,
    ) {
        if let Err(failure) = self.transact(now, |tx, _| work(tx)) {
            self.agenda.put_off(topic, now.plus(REST_MS));
            self.log_failure(&format!("{failure:?}"));
        }
    }

    fn transact<T>(
        &mut self,
        now: Millis,
        work: impl FnOnce(&mut Transaction<'_>, &mut Listeners) -> Result<T, TransactionError>,
    ) -> Result<T, TransactionError> {
        self.load()?;
        let state = self.state.as_mut().ok_or_else(account_not_found)?;
        state.begin_event(now);
        let mut tx = Transaction::new(state, &mut self.traffic);
        let result = self.sql.atomically(|| work(&mut tx, &mut self.listeners));
        match &result {
            Ok(_) => {
                self.effects.extend(tx.succeed());
                self.is_row_edited |= state.take_row_edit();
                self.update_agenda();
            }
            Err(TransactionError::Refused(_)) if !state.has_changes() => {}
            Err(TransactionError::Storage(_)) if self.shelf.is_lacking() && !state.has_changes() => {}
            // SQL has rolled back, and memory has not.
            Err(_) => {
                if std::mem::take(&mut self.is_row_edited) {
                    self.unsaved_row = self.state.take().map(State::into_earlier_row);
                }
                self.forget_state();
            }
        }
        result
    }

    fn refusal(&mut self, failure: TransactionError) -> ApiError {
        failure.refusal(|error| self.log_failure(&error.0))
    }

    fn log_failure(&mut self, cause: &str) {
        self.effects.push(Effect::Log(json!({"event": "storage_failed", "cause": cause}).to_string()));
    }
}

fn message_id(event: &Event) -> Option<MessageId> {
    if let Event::Message(id, ..) | Event::WaitOver(id) = event { Some(*id) } else { None }
}
