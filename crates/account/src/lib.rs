//! One account: its keys, budgets, runs and ledger.
//!
//! [`Account`] does no I/O but SQL. It is told what happened and when, and answers with [`Effect`]s for its
//! shell to carry out. The Durable Object and the simulator are two such shells.

mod accept;
mod audit;
mod books;
mod budgets;
mod counters;
mod drive;
pub mod effect;
mod keys;
mod ledger;
pub mod message;
mod operations;
mod outbox;
mod passes;
mod profile;
mod read;
mod recent;
mod retention;
mod settle;
pub mod usage;

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use toolbooth_auth::Actor;
use toolbooth_run::{Body, Event, Report};
use toolbooth_sql::{Sql, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis, Usd,
    error::check_name,
    time::{DAY_MS, SECOND_MS},
};

use self::{
    books::Books,
    drive::{Due, Flight, Traffic, lane_loads},
    effect::{Effect, Ticket},
    message::{AccountCommand, Answer, Message},
};

pub use self::outbox::{Batch, Shipment};

/// While a step is under way the alarm is never further off than this, so a crash is soon noticed.
const HEARTBEAT_MS: i64 = 10 * SECOND_MS;
/// Work that failed is left alone this long, so that it holds up nothing else.
const REST_MS: i64 = 2 * SECOND_MS;
/// A shipment or deletion that never reported back is tried again after this long.
const CHORE_MS: i64 = 60 * SECOND_MS;
const RUNS_PER_TICK_MAX: usize = 200;

#[derive(Clone, Debug)]
pub struct Settings {
    /// Requests to providers that one account has under way at once.
    pub send_slots: usize,
    pub retention_ms: i64,
    pub loss_allowance: Usd,
    pub low_balance: Usd,
    /// The most batches of health reports that leave together.
    pub shipment_batches: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            send_slots: 128,
            retention_ms: 7 * DAY_MS,
            loss_allowance: Usd::from_cents(500),
            low_balance: Usd::from_cents(100),
            shipment_batches: 64,
        }
    }
}

pub enum Handled {
    Done(Answer),
    /// Wait while [`Account::is_pending`], up to `wait_ms`, then call [`Account::answer`].
    Run(Waiting),
}

#[derive(Clone, Copy, Debug)]
pub struct Waiting {
    pub run: i64,
    pub wait_ms: u32,
    until_submitted: bool,
    replayed: bool,
    is_first: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Work {
    Run(i64),
    Ship,
    Delete,
    Sweep,
}

pub struct Account {
    sql: Rc<dyn Sql>,
    settings: Settings,
    /// `None` until read, and again after a failed transaction.
    books: Option<Books>,
    /// Reading the books failed, so there may be work that [`Account::next_due`] cannot see.
    unreadable: bool,
    traffic: Traffic,
    not_before: HashMap<Work, Millis>,
    effects: Vec<Effect>,
}

/// One transaction's view of the account.
struct Turn<'a> {
    books: &'a mut Books,
    traffic: &'a mut Traffic,
    settings: &'a Settings,
    now: Millis,
    /// These two take effect only if the transaction commits.
    effects: Vec<Effect>,
    begun: Vec<(i64, Flight)>,
}

pub fn account_not_found() -> ApiError {
    let hint = Hint::new(HintCode::FixRequest, "GET /admin/v1/accounts lists the accounts.");
    ApiError::new(Code::AccountNotFound, "There is no such account.", hint)
}

impl Account {
    pub fn new(sql: Rc<dyn Sql>, settings: Settings) -> Self {
        let (traffic, not_before, effects) = Default::default();
        Self { sql, settings, books: None, unreadable: false, traffic, not_before, effects }
    }

    fn load(&mut self) -> Result<(), SqlError> {
        if self.books.is_none() {
            self.unreadable = true;
            self.books = self.sql.atomically(|| Books::read(&self.sql))?;
            self.unreadable = false;
        }
        Ok(())
    }

    fn transact<T>(
        &mut self,
        now: Millis,
        work: impl FnOnce(&mut Turn<'_>) -> Result<T, TransactionError>,
    ) -> Result<T, TransactionError> {
        self.load()?;
        let books = self.books.as_mut().ok_or_else(account_not_found)?;
        books.state.clock = books.state.clock.max(now);
        books.touched = false;
        let now = books.state.clock;
        let mut turn = Turn {
            books,
            traffic: &mut self.traffic,
            settings: &self.settings,
            now,
            effects: Vec::new(),
            begun: Vec::new(),
        };
        let result = self.sql.atomically(|| {
            let value = work(&mut turn)?;
            turn.books.flush()?;
            Ok(value)
        });
        let Turn { books, effects, begun, .. } = turn;
        match &result {
            Ok(_) => {
                self.effects.extend(effects);
                self.traffic.flights.extend(begun);
            }
            Err(TransactionError::Refused(_)) if !books.touched => books.last_key = RefCell::default(),
            Err(_) => (self.books, self.unreadable) = (None, true),
        }
        result
    }

    fn refusal(&mut self, fault: TransactionError) -> ApiError {
        match fault {
            TransactionError::Refused(error) => error,
            TransactionError::Storage(error) => {
                self.log_failure(&error.0);
                ApiError::unavailable("The account's storage failed.")
            }
        }
    }

    fn log_failure(&mut self, cause: &str) {
        self.effects.push(Effect::Log(serde_json::json!({"event": "storage_failed", "cause": cause}).to_string()));
    }

    /// Like every method that takes `now`, it should be followed by [`Account::tick`].
    pub fn handle(&mut self, message: Message, now: Millis) -> Result<Handled, ApiError> {
        let Message { account_id, actor, op } = message;
        if let (AccountCommand::Create { name }, Actor::Admin) = (&op, &actor) {
            check_name("name", name)?;
            let created = self.sql.atomically(|| Books::create(&*self.sql, account_id, name.clone(), now));
            created.map_err(|error| self.refusal(error.into()))?;
        }
        let result = self.transact(now, |turn| turn.operate(&actor, op)).map_err(|fault| self.refusal(fault));
        result.map_err(|error| {
            if error.code == Code::AccountNotFound && actor != Actor::Admin { keys::unknown_key() } else { error }
        })
    }

    pub fn is_pending(&self, waiting: &Waiting) -> bool {
        let Some(books) = &self.books else { return self.unreadable };
        let run = books.active.get(&waiting.run).map(|active| &active.run);
        run.is_some_and(|run| run.status.is_open() && !(waiting.until_submitted && run.provider.task_id.is_some()))
    }

    pub fn answer(&mut self, waiting: &Waiting, now: Millis) -> Result<Answer, ApiError> {
        // It only reads, so it needs no transaction.
        let receipt = self.load().map_err(TransactionError::from).and_then(|()| {
            let books = self.books.as_mut().ok_or_else(account_not_found)?;
            books.receipt(waiting.run, waiting.replayed, waiting.is_first, now.max(books.state.clock))
        });
        receipt.map(|receipt| Answer::Run(Box::new(receipt))).map_err(|fault| self.refusal(fault))
    }

    /// If this cannot be stored, the step is found lost, like one that a crash cut short.
    pub fn report(&mut self, ticket: Ticket, report: Report, now: Millis) {
        let is_current = self.traffic.flights.get(&ticket.run).is_some_and(|flight| flight.attempt == ticket.attempt);
        if is_current {
            self.traffic.flights.remove(&ticket.run);
        }
        self.attempt(Work::Run(ticket.run), now, |turn| match report {
            report if is_current => turn.apply(ticket.run, Event::Report(report)),
            Report::Replied(_, Body::Blob(blob)) => {
                let kept = turn.books.run(ticket.run)?.and_then(|run| run.output?.blob);
                Ok(if kept.as_ref() == Some(&blob) { Ok(()) } else { turn.books.discard(&blob) }?)
            }
            _ => Ok(()),
        });
    }

    pub fn shipped(&mut self, shipment: &Shipment, arrived: bool, now: Millis) {
        self.chore_ended(Work::Ship, arrived, now, |turn| Ok(turn.books.shipped(shipment, turn.now)?));
    }

    pub fn deleted(&mut self, blobs: &[String], gone: bool, now: Millis) {
        self.chore_ended(Work::Delete, gone, now, |turn| Ok(turn.books.deleted(blobs)?));
    }

    fn chore_ended(
        &mut self,
        chore: Work,
        worked: bool,
        now: Millis,
        record: impl FnOnce(&mut Turn<'_>) -> Result<(), TransactionError>,
    ) {
        self.not_before.insert(chore, if worked { now } else { now.plus(HEARTBEAT_MS) });
        if worked {
            self.attempt(chore, now, record);
        }
    }

    /// Each piece of work has its own transaction, so one that fails holds up no other.
    fn attempt(&mut self, work: Work, now: Millis, action: impl FnOnce(&mut Turn<'_>) -> Result<(), TransactionError>) {
        if let Err(fault) = self.transact(now, action) {
            self.not_before.insert(work, now.plus(REST_MS));
            self.log_failure(&format!("{fault:?}"));
        }
    }

    /// Everything that is to be done, and when.
    fn agenda(&self, now: Millis) -> Vec<(Millis, Work, Option<Due>)> {
        let Some(books) = &self.books else { return Vec::new() };
        let (loads, clock) = (lane_loads(books), now.max(books.state.clock));
        let runs = books.active.iter().filter_map(|(seq, active)| {
            self.traffic.due(active, &loads, &self.settings, clock).map(|(at, due)| (at, Work::Run(*seq), Some(due)))
        });
        let chores = [
            (books.shipment_due_at(now), Work::Ship),
            (books.has_trash.then_some(now), Work::Delete),
            (books.state.sweep_at, Work::Sweep),
        ];
        let all = runs.chain(chores.into_iter().filter_map(|(at, work)| Some((at?, work, None))));
        all.map(|(at, work, due)| (self.not_before.get(&work).map_or(at, |rested| at.max(*rested)), work, due))
            .collect()
    }

    /// Does what is due: first ends overdue runs, which needs no network, then begins steps, oldest run first.
    pub fn tick(&mut self, now: Millis) {
        self.not_before.retain(|_, until| *until > now);
        for _ in 0..RUNS_PER_TICK_MAX {
            if let Err(error) = self.load() {
                return self.log_failure(&error.0);
            }
            let clock = self.books.as_ref().map_or(now, |books| now.max(books.state.clock));
            let due_now = self.agenda(now).into_iter().filter(|(at, ..)| *at <= clock);
            let Some((_, work, due)) = due_now.min_by_key(|(.., due)| due.is_none_or(|due| due == Due::Begin)) else {
                return;
            };
            if matches!(work, Work::Ship | Work::Delete) {
                self.not_before.insert(work, clock.plus(CHORE_MS));
            }
            self.attempt(work, clock, |turn| {
                match (work, due) {
                    (Work::Run(seq), Some(due)) => turn.attend(seq, due)?,
                    (Work::Ship, _) => turn.effects.push(Effect::Ship(turn.books.next_shipment(turn.settings)?)),
                    (Work::Delete, _) => turn.effects.push(Effect::Delete(turn.books.trash()?)),
                    _ => turn.books.sweep(turn.settings, turn.now)?,
                }
                Ok(())
            });
        }
    }

    /// When [`Account::tick`] must next be called.
    pub fn next_due(&self, now: Millis) -> Option<Millis> {
        let heartbeat = (!self.traffic.flights.is_empty()).then(|| now.plus(HEARTBEAT_MS));
        let retry = self.unreadable.then(|| now.plus(REST_MS));
        self.agenda(now).into_iter().map(|(at, ..)| at).chain(heartbeat).chain(retry).min()
    }

    /// Whether it is known that [`Account::tick`] has nothing to do.
    pub fn is_idle(&self, now: Millis) -> bool {
        self.books.is_some() && self.next_due(now).is_none_or(|due| due > now)
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }
}
