//! The account as its shell sees it. Every change is one transaction, whose effects leave only if it commits.

use std::{collections::BTreeSet, rc::Rc};

use serde_json::json;
use toolbooth_auth::{Actor, Holder};
use toolbooth_run::{Body, Event, Report};
use toolbooth_sql::{Sql, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis, approval::ApprovalStatus, error::check_name, json, time::SECOND_MS,
};

use crate::{
    access::who::{Who, unknown_key},
    agenda::{Agenda, Topic, Work},
    archive::{
        segment::Parcel,
        shelf::{Segments, Shelf},
    },
    backup::restore,
    effect::{Awaited, Effect, READ_DISABLED_MS, Ticket},
    message::{AccountCommand, Answer, Message, RestoreCommand},
    money::top_ups::PaymentNews,
    pacer::{Allotment, Ask},
    reports::outbox::Shipment,
    runs::{listeners::Listeners, traffic::Traffic},
    settings::Settings,
    state::State,
    turn::{
        Turn,
        waiting::{Handled, Waiting},
    },
};

/// While a step is under way the alarm is never further off than this, so a crash is soon noticed.
const HEARTBEAT_MS: i64 = 10 * SECOND_MS;
/// Work that failed is left alone this long, so that it holds up nothing else.
const REST_MS: i64 = 2 * SECOND_MS;
/// A chore, such as a shipment or a deletion, that never reported back is tried again after this long.
const CHORE_MS: i64 = 60 * SECOND_MS;
const RUNS_PER_TICK_MAX: usize = 64;

pub struct Account {
    sql: Rc<dyn Sql>,
    settings: Settings,
    /// `None` until read, and again after a failed transaction.
    state: Option<State>,
    /// The state has to be read again, so there may be work that [`Account::next_due`] cannot see.
    is_unread: bool,
    traffic: Traffic,
    listeners: Listeners,
    agenda: Agenda,
    shelf: Rc<Shelf>,
    effects: Vec<Effect>,
}

pub fn account_not_found() -> ApiError {
    let hint = Hint::new(HintCode::FixRequest, "GET /admin/v1/accounts lists the accounts.");
    ApiError::new(Code::AccountNotFound, "There is no such account.", hint)
}

impl Account {
    pub fn new(sql: Rc<dyn Sql>, settings: Settings) -> Self {
        let traffic = Traffic::new(settings.send_slots);
        Self {
            sql,
            settings,
            state: None,
            is_unread: false,
            traffic,
            listeners: Listeners::default(),
            agenda: Agenda::default(),
            shelf: Rc::default(),
            effects: Vec::new(),
        }
    }

    /// Like every method that takes `now`, it should be followed by [`Account::tick`].
    pub fn handle(&mut self, message: Message, segments: &Segments, now: Millis) -> Result<Handled, ApiError> {
        let may_need_archive = self.state.as_ref().is_none_or(|state| !state.archive.is_empty());
        let spare = may_need_archive.then(|| Box::new(message.clone()));
        self.shelf.stock(segments);
        let handled = self.obey(message, now);
        match self.shelf.clear().zip(spare) {
            Some((blob, message)) => Ok(Handled::Lacks { blob, message }),
            None => handled,
        }
    }

    fn obey(&mut self, message: Message, now: Millis) -> Result<Handled, ApiError> {
        let is_from_operator = message.actor == Actor::Admin;
        if is_from_operator && matches!(message.op, AccountCommand::Restore(_)) {
            return self.restore(message, now).map_err(|failure| self.refusal(failure));
        }
        if is_from_operator && let Some(name) = message.op.new_account_name() {
            self.create(message.account_id.clone(), name, now)?;
        }
        let failure = match self.transact(now, |turn| turn.obey(message)) {
            Ok(handled) => return Ok(handled),
            Err(failure) => self.refusal(failure),
        };
        // Only the operator may learn which accounts exist.
        if failure.code == Code::AccountNotFound && !is_from_operator {
            return Err(unknown_key());
        }
        Err(failure)
    }

    /// These come before the account exists.
    fn restore(&mut self, message: Message, now: Millis) -> Result<Handled, TransactionError> {
        let sql = &*self.sql;
        let progress = match &message.op {
            AccountCommand::Restore(RestoreCommand::Add { part, secret_check }) => {
                sql.atomically(|| restore::add_part(sql, part, &message.account_id, secret_check.as_deref()))?
            }
            AccountCommand::Restore(RestoreCommand::Open) => return self.open_restored(message, now),
            _ => sql.atomically(|| restore::progress(sql))?,
        };
        Ok(Handled::Done(Answer::Json(json::raw(&progress))))
    }

    fn open_restored(&mut self, message: Message, now: Millis) -> Result<Handled, TransactionError> {
        self.load()?;
        let row = match restore::account_row(&*self.sql)? {
            Some(row) => row,
            None if self.state.is_some() => return Err(restore::already_exists().into()),
            None => {
                return Err(ApiError::invalid("account_id", "must be of an account whose parts have all come").into());
            }
        };
        if self.state.is_some() {
            return self.transact(now, |turn| turn.obey(message));
        }
        self.state = Some(State::with_row(&self.sql, &self.shelf, row)?);
        let handled = self.transact(now, |turn| turn.obey(message));
        // It is there to be read again only if it has opened.
        self.state = None;
        self.is_unread = true;
        handled
    }

    fn create(&mut self, account_id: String, name: &str, now: Millis) -> Result<(), ApiError> {
        check_name("name", name)?;
        let created = self.sql.atomically(|| State::create(&*self.sql, account_id, name.to_owned(), now));
        created.map_err(|error| self.refusal(error.into()))
    }

    pub fn is_pending(&self, waiting: &Waiting) -> bool {
        match &self.state {
            Some(state) => waiting.is_pending(state),
            None => self.is_unread,
        }
    }

    /// Whether what a request waits for is still to come.
    pub fn is_open(&self, awaited: &Awaited, now: Millis) -> bool {
        let Some(state) = &self.state else { return self.is_unread };
        match awaited {
            Awaited::Run(seq) => state.runs.active(*seq).is_some_and(|active| active.run.status.is_open()),
            Awaited::Batch(seq) => state.batches.open(*seq).is_some(),
            Awaited::Approval(id) => {
                let approval = state.approvals.by_id(id, state.time(now)).ok().flatten();
                approval.is_some_and(|approval| approval.status == ApprovalStatus::Pending)
            }
        }
    }

    /// Refuses a request that has waited, if its credential has ended meanwhile.
    pub fn check_holder(&mut self, holder: &Holder, request_id: Option<&str>, now: Millis) -> Result<(), ApiError> {
        self.load().map_err(|error| self.refusal(error.into()))?;
        let state = self.state.as_ref().ok_or_else(account_not_found)?;
        let who = Who::holding(holder, &state.keys, &state.delegations, state.time(now));
        let Err(failure) = who else { return Ok(()) };
        // An app that has connected again retries at once, and must find that nobody waits for its run.
        if let Some(request_id) = request_id {
            self.listeners.leave(request_id, now);
        }
        Err(self.refusal(failure))
    }

    /// It writes only for a keyless run. `segments` are those that the message was handled with.
    pub fn answer(&mut self, waiting: &Waiting, segments: &Segments, now: Millis) -> Result<Answer, ApiError> {
        self.check_holder(&waiting.holder, waiting.request_id.as_deref(), now)?;
        if let Some(work) = &waiting.delivers {
            let has_ended = !self.is_open(&work.awaited(), now);
            let noted = self.transact(now, |turn| Ok(turn.deliver(work, has_ended, waiting.request_id.as_deref())?));
            noted.map_err(|failure| self.refusal(failure))?;
        }
        let state = self.state.as_ref().ok_or_else(account_not_found)?;
        self.shelf.stock(segments);
        let answer = waiting.answer(state, now);
        self.shelf.clear();
        answer.map_err(|failure| self.refusal(failure))
    }

    /// If this cannot be stored, the step is found lost, like one that a crash cut short.
    pub fn report(&mut self, ticket: Ticket, report: Report, now: Millis) {
        let topic = Topic::Run(ticket.run);
        if self.traffic.is_current(ticket.run, ticket.attempt) {
            self.traffic.end_flight(ticket.run);
            self.attempt(topic, now, |turn| turn.apply(ticket.run, Event::Report(report)));
        } else if let Report::Replied(_, Body::Blob(blob)) = report {
            self.attempt(topic, now, |turn| Ok(turn.discard_late_reply(ticket.run, &blob)?));
        }
    }

    /// Whoever was carrying the step out is gone, and may have sent its request.
    pub fn lose(&mut self, ticket: Ticket) {
        if self.traffic.is_current(ticket.run, ticket.attempt) {
            self.traffic.end_flight(ticket.run);
        }
    }

    /// Runs past this many more requests keep waiting, so their time does not start while the shell has a queue.
    pub fn limit_departures(&mut self, most: usize) {
        self.traffic.limit_departures(most);
    }

    /// `None` if the list could not be read.
    pub fn read_disabled(&mut self, ids: Option<BTreeSet<String>>, now: Millis) {
        self.agenda.put_off(Topic::ReadDisabled, if ids.is_some() { now } else { now.plus(REST_MS) });
        if let Some(state) = &self.state {
            self.traffic.learn_disabled(ids, &state.runs, state.time(now));
        }
    }

    /// `None` if the pacer could not be reached.
    pub fn pacer_answered(&mut self, ask: &Ask, grant: Option<Allotment>, now: Millis) {
        let time = self.state.as_ref().map_or(now, |state| state.time(now));
        self.traffic.pacer_answered(ask, grant, time);
    }

    pub fn stripe_answered(&mut self, news: &PaymentNews, now: Millis) {
        self.chore_ended(Topic::AskStripe, true, now, |turn| turn.learn_of_payment(news).map(drop));
    }

    pub fn segment_stored(&mut self, parcel: &Parcel, is_stored: bool, now: Millis) {
        self.chore_ended(Topic::Archive, is_stored, now, |turn| Ok(turn.segment_stored(parcel)?));
    }

    pub fn shipped(&mut self, shipment: &Shipment, arrived: bool, now: Millis) {
        self.chore_ended(Topic::Ship, arrived, now, |turn| Ok(turn.shipped(shipment)?));
    }

    pub fn deleted(&mut self, blobs: &[String], gone: bool, now: Millis) {
        self.chore_ended(Topic::Delete, gone, now, |turn| Ok(turn.deleted(blobs)?));
    }

    fn chore_ended(
        &mut self,
        chore: Topic,
        worked: bool,
        now: Millis,
        record: impl FnOnce(&mut Turn<'_>) -> Result<(), TransactionError>,
    ) {
        if worked {
            self.agenda.put_off(chore, now);
            self.attempt(chore, now, record);
        } else {
            self.agenda.put_off(chore, now.plus(HEARTBEAT_MS));
        }
    }

    /// Does what is due.
    pub fn tick(&mut self, now: Millis) {
        self.agenda.forget_past(now);
        for _ in 0..RUNS_PER_TICK_MAX {
            if let Err(error) = self.load() {
                return self.log_failure(&error.0);
            }
            let Some(state) = &self.state else { return };
            let Some(work) = self.agenda.next_work(state, &self.traffic, &self.settings, now) else { return };
            let time = state.time(now);
            match work {
                Work::Ship | Work::Delete | Work::AskStripe | Work::Archive(_) => {
                    self.agenda.put_off(work.topic(), time.plus(CHORE_MS))
                }
                Work::ReadDisabled => self.agenda.put_off(work.topic(), time.plus(2 * READ_DISABLED_MS)),
                Work::Run(..)
                | Work::Batch(_)
                | Work::AskPacer
                | Work::EndExport
                | Work::Sweep
                | Work::SweepApprovals
                | Work::SweepUploads => {}
            }
            self.attempt(work.topic(), time, |turn| turn.attend(work));
        }
    }

    /// When [`Account::tick`] must next be called.
    pub fn next_due(&self, now: Millis) -> Option<Millis> {
        let work =
            self.state.as_ref().and_then(|state| self.agenda.next_time(state, &self.traffic, &self.settings, now));
        let heartbeat = self.traffic.has_flights().then_some(now.plus(HEARTBEAT_MS));
        let next_read = self.is_unread.then_some(now.plus(REST_MS));
        [work, heartbeat, next_read].into_iter().flatten().min()
    }

    /// Whether it is known that [`Account::tick`] has nothing to do.
    pub fn is_idle(&self, now: Millis) -> bool {
        self.state.is_some() && self.next_due(now).is_none_or(|due| due > now)
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    fn load(&mut self) -> Result<(), SqlError> {
        if self.state.is_none() {
            self.is_unread = true;
            self.state = self.sql.atomically(|| State::read(&self.sql, &self.shelf))?;
            self.is_unread = false;
        }
        Ok(())
    }

    /// Each piece of work has its own transaction, so one that fails holds up no other.
    fn attempt(&mut self, topic: Topic, now: Millis, work: impl FnOnce(&mut Turn<'_>) -> Result<(), TransactionError>) {
        if let Err(failure) = self.transact(now, work) {
            self.agenda.put_off(topic, now.plus(REST_MS));
            self.log_failure(&format!("{failure:?}"));
        }
    }

    fn transact<T>(
        &mut self,
        now: Millis,
        work: impl FnOnce(&mut Turn<'_>) -> Result<T, TransactionError>,
    ) -> Result<T, TransactionError> {
        self.load()?;
        let state = self.state.as_mut().ok_or_else(account_not_found)?;
        let mut turn = Turn::begin(state, &mut self.traffic, &mut self.listeners, &self.settings, now);
        let result = self.sql.atomically(|| {
            let value = work(&mut turn)?;
            turn.save()?;
            Ok(value)
        });
        match &result {
            Ok(_) => self.effects.extend(turn.committed()),
            Err(TransactionError::Refused(_)) if !state.has_changes() => {}
            Err(TransactionError::Storage(_)) if self.shelf.is_lacking() && !state.has_changes() => {}
            // SQL has rolled back, and memory has not.
            Err(_) => {
                self.state = None;
                self.is_unread = true;
            }
        }
        result
    }

    fn refusal(&mut self, failure: TransactionError) -> ApiError {
        match failure {
            TransactionError::Refused(error) => error,
            TransactionError::Storage(error) => {
                if !self.shelf.is_lacking() {
                    self.log_failure(&error.0);
                }
                ApiError::unavailable("The account's storage failed.")
            }
        }
    }

    fn log_failure(&mut self, cause: &str) {
        self.effects.push(Effect::Log(json!({"event": "storage_failed", "cause": cause}).to_string()));
    }
}
