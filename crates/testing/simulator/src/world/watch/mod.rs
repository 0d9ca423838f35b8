//! Stands beside an account's steps. It makes its storage fail, and shows the auditor what each step has done.

mod messages;
mod writes;

use std::{cell::RefCell, rc::Rc};

use serde::de::DeserializeOwned;
use toolbooth_account::{self as account, Account, Chore, Effect, Event, MessageId, Segments};
use toolbooth_auth::Actor;
use toolbooth_objects::Watcher;
use toolbooth_protocol::{Answer, Command, Message, PaymentNews, ProviderCall, Ticket};
use toolbooth_run::{Report, Step, seq_of};
use toolbooth_testbed::Testbed;
use toolbooth_wire::{ApiError, Millis, admin::AccountInfo, routes::Operation};

use super::state::{Asked, State, World};
use crate::{
    Checked,
    provider::DYE,
    storage::{Failure, Outcome},
};

/// The edge's copy of the disabled list may be older than the account's, and a call may wait for approval after it.
const EDGE_LAG_MS: i64 = 21_000;

/// What the auditor needs of an event, which the step uses up.
enum Seen {
    Message(MessageId, Box<Message>),
    Report { ticket: Ticket, was_sent: bool },
    Payment(Box<PaymentNews>),
    Other,
}

impl Seen {
    fn of(event: &Event) -> Self {
        match event {
            Event::Message(id, message, _) => Self::Message(*id, message.clone()),
            Event::Report(ticket, report) => {
                Self::Report { ticket: *ticket, was_sent: !matches!(report, Report::NotSent(_)) }
            }
            Event::ChoreEnded(Chore::AskedStripe(news), _) => Self::Payment(news.clone()),
            _ => Self::Other,
        }
    }
}

/// What is made to happen to a step.
#[derive(Clone, Copy, PartialEq)]
enum Mishap {
    CrashBeforeCommit,
    /// Nothing has left yet.
    CrashAfterCommit,
    Fails(Failure),
}

/// Watches one instance of an account's object.
pub struct StepWatcher {
    world: Rc<World>,
    account_id: String,
    /// Of the tasks that brought the events which wait for a step.
    tags: RefCell<Vec<u64>>,
}

impl StepWatcher {
    pub fn new(world: Rc<World>, account_id: &str) -> Self {
        Self { world, account_id: account_id.to_owned(), tags: RefCell::default() }
    }

    fn watch<'a, 's>(&'a self, step: &'a mut account::Step<'s>, state: &'a mut State, now: Millis) -> Watch<'a, 's> {
        Watch {
            account_id: &self.account_id,
            step,
            state,
            testbed: self.world.testbed(),
            now,
            more_effects: Vec::new(),
        }
    }

    /// The auditor looks after each event, so the step must be one that commits. `None` is an alarm.
    fn audit(&self, watch: &mut Watch<'_, '_>, event: Option<(Event, u64)>, failure: Option<Failure>) -> Vec<Effect> {
        let (seen, tag) = event.as_ref().map_or((Seen::Other, 0), |(event, tag)| (Seen::of(event), *tag));
        let asked = self.world.judge(watch.before(&seen, tag)).flatten();
        let storage = watch.state.storages[&self.account_id].clone();
        let (mut effects, outcome) = storage.during(failure, || match event {
            Some((event, _)) => watch.step.take(event),
            None => watch.step.catch_up(),
        });
        self.world.judge(watch.after(&seen, asked, outcome, &mut effects));
        effects
    }

    fn step_in_vain(
        &self,
        state: &mut State,
        account: &mut Account,
        events: Vec<Event>,
        failure: Failure,
        now: Millis,
    ) -> Vec<Effect> {
        // The account remembers that a request has gone, even if the step that told it is undone.
        for event in &events {
            if let Event::Message(_, message, _) = event
                && let Command::Abandon(_) = message.command
            {
                state.customer(&self.account_id).gone.extend(message.request_id.clone());
            }
        }
        let (mut effects, outcome) =
            state.storages[&self.account_id].during(Some(failure), || account.step(events, now));
        let is_refusal = |effect: &Effect| matches!(effect, Effect::Answer(_, Err(_)) | Effect::Log(_));
        if !effects.iter().all(is_refusal) {
            self.world.judge::<()>(Err("something left a step that did not commit".to_owned()));
        }
        account.in_one_commit(now, |step| {
            self.world.judge(self.watch(step, state, now).after(&Seen::Other, None, outcome, &mut effects));
            effects
        })
    }
}

impl Watcher for StepWatcher {
    fn sees_arrive(&self, _event: &Event) {
        self.tags.borrow_mut().push(self.world.scheduler.tag());
    }

    fn step(&self, account: &mut Account, events: Vec<Event>, now: Millis) -> Vec<Effect> {
        let state = &mut *self.world.state();
        let tags = self.tags.take();
        if !state.accounts.contains_key(&self.account_id) {
            return account.step(events, now);
        }
        if events.len() > 1 {
            state.tally.note("shared commits");
        }
        let mut arrivals = events.iter().zip(&tags);
        let is_sheltered = arrivals.any(|(event, tag)| matches!(event, Event::Message(..)) && state.shelters(*tag));
        let mishap = (!is_sheltered && state.fault("planned failure", 6)).then(|| plan_mishap(&mut state.random));
        // An event that fails among others must leave what they have done.
        let spoils_one =
            mishap.is_none() && !is_sheltered && events.len() > 1 && state.fault("failure among others", 1);
        let mishap = mishap.or(spoils_one.then(|| Mishap::Fails(Failure::Statement(state.random.u32(..3)))));
        let failure = match mishap {
            Some(Mishap::CrashBeforeCommit) => {
                state.storages[&self.account_id].during(Some(Failure::Commit), || account.step(events, now));
                self.world.crash(state, &self.account_id);
                return Vec::new();
            }
            Some(Mishap::Fails(failure @ (Failure::Row | Failure::Commit))) => {
                return self.step_in_vain(state, account, events, failure, now);
            }
            Some(Mishap::Fails(failure)) => Some(failure),
            Some(Mishap::CrashAfterCommit) => {
                let (world, account_id) = (self.world.clone(), self.account_id.clone());
                self.world.scheduler.next(move || world.crash(&mut world.state(), &account_id));
                None
            }
            None => None,
        };
        account.in_one_commit(now, |step| {
            let watch = &mut self.watch(step, state, now);
            if events.is_empty() {
                return self.audit(watch, None, failure);
            }
            let spoiled = watch.state.random.usize(..events.len());
            let audit = |(place, event)| self.audit(watch, Some(event), failure.filter(|_| place == spoiled));
            events.into_iter().zip(tags).enumerate().flat_map(audit).collect()
        })
    }
}

fn plan_mishap(random: &mut fastrand::Rng) -> Mishap {
    match random.u8(..8) {
        0 => Mishap::CrashBeforeCommit,
        1..4 => Mishap::CrashAfterCommit,
        4 => Mishap::Fails(if random.bool() { Failure::Row } else { Failure::Commit }),
        _ => Mishap::Fails(Failure::Statement(random.u32(..8) >> random.u8(..3))),
    }
}

struct Watch<'a, 's> {
    account_id: &'a str,
    step: &'a mut account::Step<'s>,
    state: &'a mut State,
    testbed: Rc<Testbed>,
    now: Millis,
    /// Those of the auditor's own readings.
    more_effects: Vec<Effect>,
}

fn body<T: DeserializeOwned>(answer: &Answer) -> Option<T> {
    serde_json::from_str(answer.body.get()).ok()
}

impl Watch<'_, '_> {
    /// Asks the account as the operator.
    fn read<T: DeserializeOwned>(&mut self, command: Command) -> Checked<Result<T, ApiError>> {
        const ID: MessageId = 0;
        let mut message = Box::new(Message::new(self.account_id, &Actor::Admin, command));
        let mut segments = Segments::default();
        loop {
            let mut effects = self.step.take(Event::Message(ID, message, segments.clone()));
            let own = effects
                .iter()
                .position(|effect| matches!(effect, Effect::Answer(ID, _) | Effect::FetchSegment(ID, ..)));
            let own = effects.remove(own.ok_or("the auditor got no answer")?);
            self.more_effects.extend(effects);
            match own {
                Effect::FetchSegment(_, again, blob) => {
                    let bytes =
                        self.testbed.blobs().get(&blob).cloned().ok_or(format!("{blob} is not in object storage"))?;
                    segments.add(blob, &bytes).map_err(|error| error.to_string())?;
                    message = again;
                }
                Effect::Answer(_, Ok(answer)) => {
                    return body(&answer).map(Ok).ok_or(format!("{answer:?} cannot be read"));
                }
                Effect::Answer(_, Err(error)) => return Ok(Err(error)),
                _ => unreachable!("it is one of the two"),
            }
        }
    }

    fn fetch<T: DeserializeOwned>(&mut self, operation: Operation, subject: &str) -> Checked<T> {
        self.read(Command::perform(operation, subject))?.map_err(|error| format!("the auditor was refused: {error}"))
    }

    fn after(
        &mut self,
        seen: &Seen,
        asked: Option<(Asked, bool)>,
        outcome: Outcome,
        effects: &mut Vec<Effect>,
    ) -> Checked {
        if outcome.has_failed {
            self.state.tally.note("failed writes");
            self.state.disturb(self.account_id, self.now);
            self.state.customer(self.account_id).auditor.retries.write_failed();
        }
        let storage = self.state.storages[self.account_id].clone();
        let mut written = storage.take_written();
        let is_kept = outcome.kept_first != Some(false);
        let mut order = None;
        match seen {
            Seen::Message(id, message) => {
                let ending = effects.iter().find(
                    |effect| matches!(effect, Effect::Answer(own, _) | Effect::FetchSegment(own, ..) if own == id),
                );
                let refusal = if let Some(Effect::Answer(_, Err(error))) = ending { Some(error.code) } else { None };
                if matches!(ending, Some(Effect::FetchSegment(..))) {
                    let is_retry = matches!(message.command, Command::Invoke(_));
                    self.state.tally.note(if is_retry {
                        "retries of archived runs"
                    } else {
                        "other uses of the archive"
                    });
                } else {
                    order = self.took_message(*id, message, asked, refusal, &written)?;
                }
            }
            Seen::Report { ticket, was_sent } if is_kept => self.hear_report(*ticket, *was_sent),
            Seen::Payment(news) if is_kept => self.hear_of_payment(news, "payments made good by asking"),
            _ => {}
        }

        let mut judged = 0;
        effects.splice(0..0, self.more_effects.drain(..));
        while !written.is_empty() || judged < effects.len() {
            for change in written {
                self.judge_written(change, &mut order)?;
            }
            for effect in &mut effects[judged..] {
                match effect {
                    Effect::Call(call) => self.let_go(call)?,
                    Effect::Answer(id, answer) => self.judge_answer(*id, answer)?,
                    Effect::Ship(shipment) => require!(
                        !shipment.updates.is_empty(),
                        "a shipment is empty, and may be the first of endless ones"
                    ),
                    _ => {}
                }
            }
            judged = effects.len();
            effects.append(&mut self.more_effects);
            written = storage.take_written();
        }
        if outcome.wrote || self.state.random.u8(..8) == 0 {
            let account: AccountInfo = self.fetch(Operation::GetAccount, "")?;
            let customer = self.state.customer(self.account_id);
            customer.auditor.check(&account, self.now, customer.disturbed_at)?;
        }
        if self.more_effects.is_empty() {
            return Ok(());
        }
        // The reading has done work that the step had left for the next.
        let mut more = Vec::new();
        self.after(&Seen::Other, None, Outcome::default(), &mut more)?;
        effects.extend(more);
        Ok(())
    }

    fn hear_report(&mut self, ticket: Ticket, was_sent: bool) {
        let run_ids = &self.state.accounts[self.account_id].auditor.run_ids;
        let run_id = run_ids.iter().rfind(|id| seq_of(id) == Some(ticket.run));
        let Some(job) = run_id.and_then(|id| self.state.jobs.get_mut(id)) else { return };
        job.exchange(ticket.attempt).into_iter().for_each(|exchange| exchange.is_heard = true);
        if !was_sent {
            job.sale.paid = None;
        }
    }

    fn hear_of_payment(&mut self, news: &PaymentNews, if_it_counts: &str) {
        let facts = self.state.bank.facts_in(news);
        let cards = &mut self.state.customer(self.account_id).auditor.cards;
        let before = cards.worth();
        cards.hear(&news.top_up_id, &facts);
        if cards.worth() != before {
            self.state.tally.note(if_it_counts);
        }
    }

    fn let_go(&mut self, call: &mut ProviderCall) -> Checked {
        let auditor = &mut self.state.accounts.get_mut(self.account_id).unwrap().auditor;
        auditor.departs(call, self.now)?;
        let entry = &auditor.runs[&call.run_id];
        if !self.state.jobs.contains_key(&call.run_id) {
            let is_on_edges_word = !entry.order.is_of_batch() && self.now.since(entry.accepted_at) < 2_000;
            self.state.disabled.check_belief(
                entry.order.tool,
                false,
                if is_on_edges_word { EDGE_LAG_MS } else { 0 },
                self.now,
            )?;
        }
        if call.step != Step::Reconcile {
            self.state.jobs.entry(call.run_id.clone()).or_default().expect(call, &entry.order)?;
        }

        let dye = format!("{} {} {}", self.account_id, call.run_id, call.ticket.attempt);
        let connector = &mut Rc::make_mut(&mut call.terms).connector;
        let later = connector
            .task
            .iter_mut()
            .flat_map(|task| task.cancel.iter_mut().chain(&mut task.result).chain([&mut task.poll]));
        for request in later.chain([&mut connector.request]) {
            request.set.headers.insert(DYE.to_owned(), dye.clone().into());
        }
        Ok(())
    }
}
