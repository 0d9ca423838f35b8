//! Stands beside an account's steps. It makes its storage fail, and shows the auditor what each step has done.

use std::rc::Rc;

use serde::de::DeserializeOwned;
use toolbooth_account::{Account, Chore, Effect, Event, MessageId, Segments};
use toolbooth_auth::Actor;
use toolbooth_protocol::{
    Answer, BatchReceipt, Command, Message, PaymentNews, ProviderCall, ResultPlace, StoredResult, Ticket,
};
use toolbooth_run::{Receipt, Report, Step, seq_of};
use toolbooth_testbed::Testbed;
use toolbooth_wire::{ApiError, Code, Millis, RunStatus, admin::AccountInfo, json, routes::Operation, run::Run};

use super::state::{Asked, State, World};
use crate::{
    Checked,
    acts::{Act, Order},
    auditor::retries::{self, Work},
    provider::{DYE, SECRET_TRACE},
    storage::{Failure, Outcome, Written},
    tools::Tool,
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

struct Watch<'a> {
    account_id: &'a str,
    account: &'a mut Account,
    state: &'a mut State,
    testbed: Rc<Testbed>,
    now: Millis,
    /// Those of the auditor's own readings.
    more_effects: Vec<Effect>,
}

pub fn step(world: &World, account_id: &str, account: &mut Account, events: Vec<Event>, now: Millis) -> Vec<Effect> {
    let state = &mut *world.state();
    if !state.accounts.contains_key(account_id) {
        return account.step(events, now);
    }
    let seen = match events.last() {
        Some(Event::Message(id, message, _)) => Seen::Message(*id, message.clone()),
        Some(Event::Report(ticket, report)) => {
            Seen::Report { ticket: *ticket, was_sent: !matches!(report, Report::NotSent(_)) }
        }
        Some(Event::ChoreEnded(Chore::AskedStripe(news), _)) => Seen::Payment(news.clone()),
        _ => Seen::Other,
    };
    let is_sheltered = matches!(seen, Seen::Message(..)) && world.is_sheltered(state);
    let failure = (!is_sheltered && state.fault("planned failure", 6))
        .then(|| state.random.choice([Failure::Crash, Failure::Error]));
    let planned = failure.flatten().map(|failure| (failure, state.random.u32(..10) >> state.random.u8(..2)));

    let mut watch = Watch { account_id, account, state, testbed: world.testbed(), now, more_effects: Vec::new() };
    let asked = world.judge(watch.before(&seen, world.scheduler.tag())).flatten();
    let storage = watch.state.storages[account_id].clone();
    let (mut effects, outcome) = storage.during(planned, || watch.account.step(events, now));
    if outcome.failure == Some(Failure::Crash) {
        world.crash(state, account_id);
        return Vec::new();
    }
    world.judge(watch.after(&seen, asked, outcome, &mut effects));

    // A crash that no write met comes after the commit, before anything has left.
    if planned.is_some_and(|(failure, _)| failure == Failure::Crash) {
        let (world, account_id) = (world.shared(), account_id.to_owned());
        world.scheduler.clone().next(move || world.crash(&mut world.state(), &account_id));
    }
    effects
}

fn batch_work(id: &str) -> Work {
    Work::Batch(i64::from_str_radix(&id["bat_".len() + 16..], 16).expect("an id ends in its number"))
}

fn run_work(id: &str) -> Work {
    Work::Run(seq_of(id).expect("an id ends in its number"))
}

fn body<T: DeserializeOwned>(answer: &Answer) -> Option<T> {
    serde_json::from_str(answer.body.get()).ok()
}

/// Whether the message is the one that carries the act out, and not one that the edge sends before or after.
fn carries_out(message: &Message, act: &Act) -> bool {
    match (&message.command, act) {
        (Command::Invoke(_) | Command::StartBatch(_) | Command::CapSession { .. }, _) => true,
        (Command::SetCredential { .. } | Command::Exchange(_), _) => true,
        (
            Command::Perform { operation, .. },
            Act::Invoke(_) | Act::StartBatch(_) | Act::ReadRun(..) | Act::ReadResult(..),
        ) => {
            message.actor != Actor::Admin
                && matches!(
                    (operation, act),
                    (Operation::GetRun, Act::ReadRun(..)) | (Operation::GetResult, Act::ReadResult(..))
                )
        }
        (command, _) => matches!(command, Command::Perform { .. }),
    }
}

impl Watch<'_> {
    /// Asks the account as the operator.
    fn read<T: DeserializeOwned>(&mut self, command: Command) -> Checked<Result<T, ApiError>> {
        const ID: MessageId = 0;
        let mut message = Box::new(Message::new(self.account_id, &Actor::Admin, command));
        let mut segments = Segments::default();
        loop {
            let mut effects = self.account.step(vec![Event::Message(ID, message, segments.clone())], self.now);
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

    /// Returns what a caller is asking by this message, if one is.
    fn before(&mut self, seen: &Seen, tag: u64) -> Checked<Option<(Asked, bool)>> {
        let (Seen::Message(_, message), Some(request)) = (seen, self.state.requests.get(&tag)) else { return Ok(None) };
        require!(request.account_id == self.account_id, "{:?} reached another account", request.act);
        let mut act = request.act.clone();
        let customer = &self.state.accounts[self.account_id];
        let has_old_token = act.agent().is_some_and(|agent| customer.client.token(agent) != request.token);
        let mut original = None;
        if let (Act::Invoke(order), Command::Invoke(call)) = (&mut act, &message.command) {
            order.idempotency_key.clone_from(&call.purchase.idempotency_key);
            original = customer.auditor.original(order).map(|(run_id, same)| same.then(|| run_id.to_owned()));
            original = original.filter(|_| call.awaited_approval.is_none());
        }
        if let (Some(agent), Some(fingerprint)) = (act.agent(), act.keyless_fingerprint()) {
            self.note_expired(self.state.accounts[self.account_id].auditor.retries.owed(agent, &fingerprint))?;
        }
        let asked =
            Asked { act, request_id: message.request_id.clone(), at: self.now, wait_ms: message.wait_ms, original };
        Ok(Some((asked, has_old_token)))
    }

    /// Tells the auditor what a keyless request can no longer be given.
    fn note_expired(&mut self, owed: Vec<Work>) -> Checked {
        for work in owed {
            let auditor = &self.state.customer(self.account_id).auditor;
            let (ended_at, is_erased) = match auditor.runs.iter().find(|(id, _)| run_work(id) == work) {
                Some((_, run)) => (run.ended_at, run.is_erased),
                None => {
                    let id = auditor.batches.ids.iter().find(|id| batch_work(id) == work).ok_or("no batch")?.clone();
                    let receipt = self.read::<BatchReceipt>(Command::ReadBatch { id, offset: 0, select: None })?;
                    (receipt.map_err(|error| error.to_string())?.batch.completed_at, false)
                }
            };
            if is_erased || ended_at.is_some_and(|end| end.plus(self.state.retention_ms) <= self.now) {
                self.state.customer(self.account_id).auditor.retries.expire(&work);
            }
        }
        Ok(())
    }

    fn after(
        &mut self,
        seen: &Seen,
        asked: Option<(Asked, bool)>,
        outcome: Outcome,
        effects: &mut Vec<Effect>,
    ) -> Checked {
        if outcome.failure.is_some() {
            self.state.tally.note("failed writes");
            self.state.disturb(self.account_id, self.now);
            self.state.customer(self.account_id).auditor.retries.write_failed();
        }
        let storage = self.state.storages[self.account_id].clone();
        let mut written = storage.take_written();
        let is_kept = outcome.is_committed && outcome.kept_first != Some(false);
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
        if outcome.is_committed && (outcome.wrote || self.state.random.u8(..8) == 0) {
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

    /// Books a message that the account has taken or refused. Returns the order, if it is one.
    fn took_message(
        &mut self,
        id: MessageId,
        message: &Message,
        asked: Option<(Asked, bool)>,
        refusal: Option<Code>,
        written: &[Written],
    ) -> Checked<Option<Order>> {
        if let (Command::LearnOfPayment(news), None) = (&message.command, refusal) {
            self.hear_of_payment(news, "webhooks that counted");
        }
        let Some((asked, has_old_token)) = asked else { return Ok(None) };
        let (act, now) = (asked.act.clone(), self.now);
        let customer = self.state.accounts.get_mut(self.account_id).unwrap();
        let auditor = &mut customer.auditor;
        if let Some((key, app)) =
            act.agent().filter(|_| message.actor != Actor::Admin && refusal != Some(Code::Unavailable))
        {
            let is_shut_out = auditor.switches.shuts_out(key, app, now);
            require!(
                has_old_token || is_shut_out == (refusal == Some(Code::Unauthorized)),
                "{key} and {app:?} got {refusal:?}"
            );
        }
        if let (Command::Abandon(_), Some(request_id), None) = (&message.command, &message.request_id, refusal) {
            auditor.retries.abandoned(request_id);
            customer.gone.insert(request_id.clone());
        }
        let is_purpose = carries_out(message, &act);
        if act.agent().is_some() && message.actor != Actor::Admin && refusal != Some(Code::Unauthorized) {
            let act = match (&message.command, is_purpose) {
                (_, true) | (Command::ReadBatch { .. }, _) => Some(act.clone()),
                (Command::Perform { operation: Operation::GetRun | Operation::GetResult, subject, .. }, _) => {
                    let is_run = matches!(message.command, Command::Perform { operation: Operation::GetRun, .. });
                    act.agent().map(|agent| if is_run { Act::ReadRun } else { Act::ReadResult }(agent, subject.clone()))
                }
                _ => None,
            };
            customer.asked.extend(act.map(|act| (id, Asked { act, ..asked })));
        }
        // An invoke's wait can fail after its run has been stored.
        let has_bought = written.iter().any(|change| matches!(change, Written::Asked(_) | Written::NewBatch(_)));
        if !is_purpose || (refusal.is_some() && !has_bought) {
            return Ok(if let (Act::Invoke(order), true) = (act, is_purpose) { Some(order) } else { None });
        }

        auditor.applied(&act, now);
        if auditor.is_in_debt() {
            self.state.tally.note("requests in debt");
        }
        let new_batch =
            written.iter().find_map(|change| if let Written::NewBatch(id) = change { Some(id) } else { None });
        match (&act, new_batch, &message.command) {
            (Act::CapSession(agent, session, total), ..) => auditor.capped(*agent, session, *total)?,
            (Act::StartBatch(job), Some(id), Command::StartBatch(new)) => {
                let idempotency_key = new.purchase.idempotency_key.clone();
                auditor.batches.accepted(id.clone(), &crate::acts::Job { idempotency_key, ..job.clone() })?;
                self.state.tally.note("batches");
            }
            (Act::StartBatch(_), ..) => self.state.tally.note("batch replays"),
            _ => {}
        }
        if let (Some(agent), Some(fingerprint), Some(request_id)) =
            (act.agent(), act.keyless_fingerprint(), &message.request_id)
        {
            let request = retries::Asked { agent, fingerprint: &fingerprint, request_id, at: now };
            let seq =
                written.iter().find_map(|change| if let Written::Asked(seq) = change { Some(*seq) } else { None });
            let is_batch = matches!(act, Act::StartBatch(_));
            let is_new =
                if is_batch { new_batch.is_some() } else { seq > auditor.run_ids.last().and_then(|id| seq_of(id)) };
            let is_blocked = seq.is_none() && written.iter().any(|change| matches!(change, Written::Run(_)));
            match seq.map(if is_batch { Work::Batch } else { Work::Run }) {
                work if is_new || is_blocked => auditor.retries.bought(request, work)?,
                Some(work) => {
                    auditor.retries.joined(request, &work)?;
                    self.state.tally.note(if is_batch { "keyless batches joined" } else { "keyless runs joined" });
                }
                None => {}
            }
            if customer.gone.contains(request_id) {
                auditor.retries.abandoned(request_id);
            }
        }
        Ok(if let Act::Invoke(order) = act { Some(order) } else { None })
    }

    fn judge_answer(&mut self, id: MessageId, answer: &Result<Answer, ApiError>) -> Checked {
        let customer = self.state.accounts.get_mut(self.account_id).unwrap();
        let Some(Asked { act, request_id, at, wait_ms, original }) = customer.asked.remove(&id) else { return Ok(()) };
        let agent @ (key, app) = act.agent().expect("only agents' messages are kept");
        let auditor = &mut customer.auditor;
        let refusal = answer.as_ref().err().map(|error| error.code);
        if refusal == Some(Code::Unavailable) {
            return Ok(());
        }
        let has_ended = auditor.switches.has_ended(key, app, self.now);
        require!(has_ended == (refusal == Some(Code::Unauthorized)), "{agent:?} waited, and got {refusal:?}");
        if has_ended {
            return Ok(());
        }

        let run = answer.as_ref().ok().and_then(body::<Receipt>).map(|receipt| receipt.run);
        if let Some(run) = &run {
            let is_on_time = match run.completed_at {
                Some(ended_at) => self.now == ended_at.max(at),
                None => self.now == at.plus(wait_ms) || run.provider_response.task_id.is_some(),
            };
            require!(is_on_time, "a wait of {wait_ms} ms from {at} for {} ended at the wrong time", run.run_id);
            if self.now > at {
                self.state.tally.note("waits");
            }
        }
        match original {
            None => {}
            Some(None) => {
                require!(refusal == Some(Code::IdempotencyKeyConflict), "a changed request got {refusal:?}");
                self.state.tally.note("conflicts");
            }
            Some(Some(run_id)) => {
                require!(
                    run.as_ref().is_some_and(|run| run.run_id == run_id && run.replayed),
                    "a retry of {run_id} got {answer:?}"
                );
                self.state.tally.note("replays");
            }
        }
        if let Act::ReadRun(_, run_id) = &act {
            let is_own = auditor
                .runs
                .get(run_id)
                .is_some_and(|run| run.order.key == key && (app.is_none() || run.order.app == app));
            require!(is_own == run.is_some(), "{agent:?} got {refusal:?} for {run_id}");
            self.state.tally.note(if is_own { "reads of own runs" } else { "reads of others' runs" });
        }

        let batch = answer.as_ref().ok().and_then(body::<BatchReceipt>).map(|receipt| receipt.batch);
        let told = match (&act, run, batch) {
            (_, Some(run), _) => Some((run_work(&run.run_id), !run.status.is_open())),
            (_, _, Some(batch)) => Some((batch_work(&batch.batch_id), !batch.status.is_open())),
            (Act::ReadResult(_, run_id), ..) if refusal.is_none() => Some((run_work(run_id), true)),
            _ => None,
        };
        if let (Some((work, has_ended)), Some(request_id)) = (told, request_id.filter(|id| !customer.gone.contains(id)))
        {
            auditor.retries.answered(agent, &request_id, &work, has_ended);
        }
        Ok(())
    }

    fn let_go(&mut self, call: &mut ProviderCall) -> Checked {
        let auditor = &mut self.state.accounts.get_mut(self.account_id).unwrap().auditor;
        auditor.departs(call, self.now)?;
        let entry = &auditor.runs[&call.run_id];
        if !self.state.jobs.contains_key(&call.run_id) {
            let is_on_edges_word =
                !entry.order.idempotency_key.contains(':') && self.now.since(entry.accepted_at) < 2_000;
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

    /// `order` is that of the message, until its run has been found.
    fn judge_written(&mut self, change: Written, order: &mut Option<Order>) -> Checked {
        let run: Run = match change {
            Written::Run(run_id) => self.fetch::<Receipt>(Operation::GetRun, &run_id)?.run,
            Written::Entry(record) => {
                let is_archived = |(key, bytes): (&String, &Vec<u8>)| {
                    key.contains("/archive/") && String::from_utf8_lossy(bytes).contains(&record)
                };
                require!(
                    self.testbed.blobs().iter().any(is_archived),
                    "{record} was rewritten, or deleted before it was archived"
                );
                return Ok(());
            }
            Written::NewBatch(_) | Written::Asked(_) => return Ok(()),
        };
        let State { accounts, jobs, tally, disabled, .. } = &mut *self.state;
        let customer = accounts.get_mut(self.account_id).unwrap();
        let auditor = &mut customer.auditor;
        let is_new = !auditor.runs.contains_key(&run.run_id) && run.created_at == self.now;
        let asked = order.take_if(|order| is_new && order.idempotency_key == run.idempotency_key);
        if let Some(order) = asked.or_else(|| auditor.batches.order_of(&run.idempotency_key).filter(|_| is_new)) {
            auditor.began(&run, &order)?;
            if let (RunStatus::Blocked, Some(error)) = (run.status, &run.error) {
                tally.note(&format!("blocked: {}", error.code));
                if json::text(error).contains(r#""scope":"member""#) {
                    tally.note("blocked by a member's budget");
                }
            }
        }
        require!(
            run.status == RunStatus::Blocked || auditor.runs.contains_key(&run.run_id),
            "nobody asked for {}",
            run.run_id
        );
        require!(!json::text(&run).contains(SECRET_TRACE), "{} shows the provider's key", run.run_id);
        if !auditor.read(&run, jobs.get(&run.run_id), customer.disturbed_at)? {
            return Ok(());
        }
        let tool = auditor.runs[&run.run_id].order.tool;
        if let (RunStatus::Stopped, Some(reason)) = (run.status, &run.error) {
            tally.note(&format!("withdrawn: {}", reason.code));
            // The directory switches a seller off by itself.
            if reason.code == "TOOL_NOT_EXECUTABLE" && tool != Tool::Sold {
                disabled.check_belief(tool, true, 0, self.now)?;
            }
        }
        if let Some(error) =
            run.error.as_ref().filter(|error| error.code.starts_with("SELLER_") || error.code == "WALLET_EMPTY")
        {
            tally.note(&format!("unpaid: {}", error.code));
        }
        tally.note(&format!("ended: {} {}", json::name(&run.status), json::name(&run.billing.reason)));
        if run.status == RunStatus::Completed {
            let result: StoredResult = self.fetch(Operation::GetResult, &run.run_id)?;
            let stored_bytes = match result.place {
                ResultPlace::Here(text) => Some(text.len()),
                ResultPlace::Blob(key) => self.testbed.blobs().get(&key).map(Vec::len),
            };
            require!(stored_bytes == Some(result.bytes), "{} completed before its result was stored", run.run_id);
        }
        Ok(())
    }
}
