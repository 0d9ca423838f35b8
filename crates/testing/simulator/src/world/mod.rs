//! The simulated runtime: a clock, a queue of things that will happen, and the faults.

mod answers;
mod closing;

use std::{collections::BTreeMap, rc::Rc};

use fastrand::Rng;
use serde::de::DeserializeOwned;
use toolbooth_account::{
    Account, Handled, Parcel, Settings, Shipment,
    effect::{Effect, ProviderCall, Ticket},
    message::{AcceptedBatch, AccountCommand, Answer, Message, ResultPlace},
    pacer::{Allotment, Ask, Pacer},
};
use toolbooth_auth::Actor;
use toolbooth_health::{Delivery, Shard};
use toolbooth_run::{Body, Report};
use toolbooth_sql::native::NativeSql;
use toolbooth_wire::{
    ApiError, Code, Millis, Usd,
    admin::AccountInfo,
    json,
    run::{Run, RunStatus},
    time::{DAY_MS, HOUR_MS, MINUTE_MS},
};

use self::answers::Wait;
use crate::{
    Checked, Tally,
    archive::Archive,
    auditor::Auditor,
    bank::{Bank, Telling},
    callers::{self, CENT, Callers, Known, Request, by_operator},
    directory::Directory,
    pico,
    provider::{Provider, SECRET_TRACE},
    storage::{Failure, Storage},
    usd,
};

const REQUESTS: u32 = 300;

enum Event {
    /// Someone decides on their next request.
    Think,
    Request(Box<Request>),
    /// The alarm fires when nothing is due.
    SpareAlarm,
    // A crash loses the rest.
    Answer(Box<Request>, Wait),
    StripeAnswered(Telling),
    SegmentStored(Parcel, bool),
    DisabledRead,
    PacerAnswered(Ask, Option<Allotment>),
    /// With its run's id, if a provider gave it.
    Report(Ticket, Report, Option<String>),
    Shipped(Shipment, bool),
    Deleted(Vec<String>, bool),
}

pub struct World<'a> {
    random: Rng,
    /// In thousandths. Some seeds have no faults, so that deadlines are checked with no excuse.
    fault_rate: u32,
    now: Millis,
    disturbed_at: Millis,
    alarm: Option<Millis>,
    queue: BTreeMap<(Millis, u64), Event>,
    requests_left: u32,
    settings: Settings,
    storage: Rc<Storage>,
    account: Account,
    health: Shard,
    callers: Callers,
    provider: Provider,
    bank: Bank,
    archive: Archive,
    directory: Directory,
    pacers: BTreeMap<String, Pacer>,
    auditor: Auditor,
    tally: &'a mut Tally,
}

impl<'a> World<'a> {
    pub fn new(seed: u64, tally: &'a mut Tally) -> Checked<Self> {
        let mut random = Rng::with_seed(seed);
        let storage = Rc::new(Storage::new());
        let settings = Settings {
            send_slots: random.choice([1, 6, 128]).unwrap(),
            retention_ms: random.choice([MINUTE_MS, 7 * DAY_MS]).unwrap(),
            loss_allowance: random.choice([Usd::MAX, Usd::MAX, usd(10 * CENT), usd(4 * CENT)]).unwrap(),
            shipment_updates: random.choice([1, 2, 64]).unwrap(),
            rows_kept: random.choice([3, 20, 500_000]).unwrap(),
            ..Settings::default()
        };
        let now = "2027-01-30T23:58:30Z".parse::<Millis>()?.plus(DAY_MS * random.i64(0..2));
        let bank = Bank::new(random.usize(..3));
        let mut world = Self {
            fault_rate: random.choice([0, 10, 40, 120]).unwrap(),
            random,
            now,
            disturbed_at: now,
            alarm: None,
            queue: [((now, 0), Event::Think)].into(),
            requests_left: REQUESTS,
            account: Account::new(storage.clone(), settings.clone()),
            settings,
            storage,
            health: Shard::open(Rc::new(NativeSql::new().map_err(|error| error.0)?)).map_err(|error| error.0)?,
            callers: Callers::default(),
            provider: Provider::default(),
            bank,
            archive: Archive::default(),
            directory: Directory::default(),
            pacers: BTreeMap::new(),
            auditor: Auditor::default(),
            tally,
        };
        world.auditor.losses.allowance = pico(world.settings.loss_allowance);
        world.auditor.losses.welcome = world.random.choice([None, None, Some(30 * CENT)]).unwrap();
        for Request { actor, op, .. } in
            callers::opening(&world.bank, world.auditor.losses.welcome, now, &mut world.random)
        {
            world.auditor.applied(&op, now);
            let (handled, _) = world.archive.handle(&mut world.account, message(actor, op), now)?;
            handled.map_err(|error| error.to_string())?;
        }
        world.storage.watch();
        Ok(world)
    }

    fn fault(&mut self, what: &str) -> bool {
        let happens = self.random.u32(..1_000) < self.fault_rate;
        if happens {
            self.tally.note(&format!("fault: {what}"));
        }
        happens
    }

    fn after(&mut self, ms: i64, event: Event) {
        self.queue.insert((self.now.plus(ms), self.random.u64(..)), event);
    }

    pub fn live(mut self) -> Checked {
        loop {
            let next = self.queue.first_key_value().map(|((at, _), _)| *at);
            match self.alarm.filter(|alarm| next.is_none_or(|next| *alarm < next)) {
                Some(alarm) if self.fault("late alarm") => {
                    self.alarm = Some(alarm.plus(self.random.i64(1..40_000)));
                    self.disturbed_at = self.disturbed_at.max(self.alarm.unwrap_or(alarm));
                }
                Some(alarm) => {
                    self.now = self.now.max(alarm);
                    self.turn(true, None, |_| ())?;
                }
                None => match self.queue.pop_first() {
                    None => return self.close(),
                    Some(((at, _), event)) => {
                        self.now = self.now.max(at);
                        self.happen(event)?;
                    }
                },
            }
        }
    }

    fn happen(&mut self, event: Event) -> Checked {
        match event {
            Event::Think => self.think(),
            Event::Request(request) => return self.serve(&request),
            Event::Answer(request, wait) => return self.answer(&request, &wait),
            Event::SpareAlarm => return self.turn(true, None, |_| ()),
            Event::Report(ticket, report, run_id) => return self.report(ticket, report, run_id),
            Event::StripeAnswered(telling) => return self.turn(false, None, |world| world.hear_from_stripe(&telling)),
            Event::SegmentStored(parcel, ok) => {
                return self.turn(false, None, |world| world.account.segment_stored(&parcel, ok, world.now));
            }
            Event::DisabledRead => {
                let fails = self.fault("directory down");
                let ids = self.directory.read(fails, self.now);
                return self.turn(false, None, |world| world.account.read_disabled(ids, world.now));
            }
            Event::PacerAnswered(ask, grant) => {
                return self.turn(false, None, |world| world.account.pacer_answered(&ask, grant, world.now));
            }
            Event::Shipped(sent, ok) => {
                return self.turn(false, None, |world| world.account.shipped(&sent, ok, world.now));
            }
            Event::Deleted(keys, ok) => {
                return self.turn(false, None, |world| world.account.deleted(&keys, ok, world.now));
            }
        }
        Ok(())
    }

    fn report(&mut self, ticket: Ticket, report: Report, run_id: Option<String>) -> Checked {
        if let Report::Replied(_, Body::Blob(key)) = &report {
            self.provider.blobs.insert(key.clone());
        }
        if self.fault("doubled report") {
            self.after(5, Event::Report(ticket, Report::Unreachable, None));
        }
        self.turn(false, None, |world| {
            world.account.report(ticket, report, world.now);
            if let (Some(run_id), None) = (run_id, world.storage.happened.get()) {
                world.provider.note_heard(&run_id, ticket.attempt);
            }
        })
    }

    fn hear_from_stripe(&mut self, telling: &Telling) {
        let before = self.auditor.cards.worth();
        self.account.stripe_answered(&telling.news(), self.now);
        if self.storage.happened.get().is_none() {
            self.auditor.cards.hear(telling);
        }
        if self.auditor.cards.worth() != before {
            self.tally.note("payments made good by asking");
        }
    }

    fn send_webhook(&mut self) {
        let Some(telling) = self.bank.next(&mut self.random) else { return };
        // Some are lost, and the others overtake each other.
        if self.random.u8(..4) > 0 {
            let delay = self.random.i64(0..30_000);
            self.after(delay, Event::Request(Box::new(callers::webhook(telling))));
        }
    }

    fn think(&mut self) {
        let Auditor { run_ids, batches, approvals, .. } = &self.auditor;
        let known = Known { runs: run_ids, batches: &batches.ids, questions: &approvals.questions };
        let request = Box::new(self.callers.next(&known, &mut self.random));
        let delay = self.random.i64(0..2_000);
        // Each request with no key has its own made up for it.
        if request.id.is_none() && self.fault("doubled request") {
            self.after(delay, Event::Request(request.clone()));
        }
        if !self.fault("lost request") {
            self.after(0, Event::Request(request));
        }
        if self.fault("repeated alarm") {
            self.after(delay, Event::SpareAlarm);
        }
        if self.random.u8(..15) == 0 {
            self.directory.set(self.random.u8(..3) == 0, self.now);
        }
        if self.random.u8(..20) == 0 {
            self.send_webhook();
        }
        self.requests_left -= 1;
        // Now and then, to just before the next midnight.
        let pause = match self.random.u8(..150) {
            0 => self.now.day_start().plus(DAY_MS - 20_000).since(self.now),
            1 => HOUR_MS,
            _ => delay >> self.random.u8(..4),
        };
        if self.requests_left > 0 {
            self.after(pause, Event::Think);
        }
    }

    fn serve(&mut self, request: &Request) -> Checked {
        if request.order.as_ref().is_some_and(|order| self.directory.has_disabled(order.tool)) {
            // The edge refuses it.
            return Ok(());
        }
        let original = request.order.as_ref().and_then(|order| self.auditor.original(order));
        let original = original.map(|(run_id, same)| same.then(|| run_id.to_owned()));
        self.tally.note(if request.order.is_some() { "invocations" } else { "other requests" });
        self.note_expired(request)?;
        // A crash in the turn moves the clock on.
        let asked_at = self.now;
        let mut answer = None;
        self.turn(false, Some((request, &mut answer)), |_| ())?;
        if answer == Some(Err(Code::Unavailable)) {
            self.abandon(request)?;
        }
        let (Some((key, app)), false) = (request.agent, answer == Some(Err(Code::Unavailable))) else { return Ok(()) };
        let is_shut_out = self.auditor.switches.shuts_out(key, app, asked_at);
        require!(is_shut_out == (answer == Some(Err(Code::Unauthorized))), "{key} and {app:?} got {answer:?}");
        if is_shut_out {
            return Ok(());
        }
        if let AccountCommand::Run { run_id, .. } = &request.op {
            let order = &self.auditor.runs[run_id].order;
            let is_own = order.key == key && (app.is_none() || order.app == app);
            require!(is_own == answer.is_some_and(|run| run.is_ok()), "{key} and {app:?} got {answer:?} for {run_id}");
            self.tally.note(if is_own { "reads of own runs" } else { "reads of others' runs" });
        }
        match (original, answer) {
            (None, _) => {}
            (Some(None), answer) => {
                require!(answer == Some(Err(Code::IdempotencyKeyConflict)), "a changed request got {answer:?}");
                self.tally.note("conflicts");
            }
            (Some(Some(run_id)), answer) => {
                let replayed = answer.and_then(Result::ok).is_some_and(|seq| run_id[20..] == format!("{seq:x}"));
                require!(replayed, "a retry of {run_id} got {answer:?}");
                self.tally.note("replays");
            }
        }
        Ok(())
    }

    /// One turn of the object, as its shell takes it, and then the audit.
    fn turn(
        &mut self,
        is_alarm: bool,
        request: Option<(&Request, &mut Option<Result<i64, Code>>)>,
        action: impl FnOnce(&mut Self),
    ) -> Checked {
        let failure =
            if self.fault("planned failure") { self.random.choice([Failure::Crash, Failure::Error]) } else { None };
        self.storage.planned.set(failure.map(|failure| (failure, self.random.u32(..10) >> self.random.u8(..2))));
        self.storage.committed.set(false);
        let order = request.as_ref().and_then(|(request, _)| request.order.clone());
        if let Some((request, answer)) = request {
            let message =
                Message { request_id: request.id.clone(), ..message(request.actor.clone(), request.op.clone()) };
            let (handled, segments) = self.archive.handle(&mut self.account, message, self.now)?;
            if segments.count() > 0 {
                self.tally.note(if order.is_some() { "retries of archived runs" } else { "other uses of the archive" });
            }
            handled.iter().try_for_each(|handled| self.took_effect(request, handled))?;
            let run = |handled| if let Handled::Run(waiting) = handled { waiting.run } else { 0 };
            *answer = Some(handled.map(run).map_err(|error| error.code));
        }
        action(self);
        self.account.tick(self.now);

        let mut effects = self.account.take_effects();
        let happened = self.storage.happened.take();
        let unspent = self.storage.planned.take();
        let due = self.account.next_due(self.now).map(|due| due.max(self.now.plus(1)));
        match happened {
            // The runtime stores an alarm together with the writes before it.
            Some(Failure::Crash) if self.storage.committed.get() => self.alarm = Some(self.now),
            Some(Failure::Crash) => {}
            _ if is_alarm => self.alarm = due,
            _ => self.alarm = self.alarm.into_iter().chain(due).min(),
        }
        // A crash that no write met comes after the commit, when some requests have already left.
        let crashed = happened.or(unspent.map(|(failure, _)| failure)) == Some(Failure::Crash);
        let mut missed = Vec::new();
        if crashed {
            missed = effects.split_off(self.random.usize(..=effects.len()));
            self.account = Account::new(self.storage.clone(), self.settings.clone());
            self.auditor.retries.restarted();
        }
        if happened.is_some() || crashed {
            self.tally.note(if crashed { "crashes" } else { "failed writes" });
            self.auditor.retries.write_failed();
            self.disturbed_at = self.disturbed_at.max(self.now);
        }
        self.audit(order.as_ref())?;
        effects.into_iter().try_for_each(|effect| self.carry_out(effect))?;
        for effect in missed {
            if let Effect::Call(call) = effect {
                self.auditor.departs(&call, self.now)?;
                self.provider.miss(&call, &self.auditor.runs[&call.run_id].order)?;
            }
        }
        if crashed {
            self.queue.retain(|_, event| matches!(event, Event::Think | Event::Request(_)));
            self.now = self.now.plus(self.random.i64(0..120_000) >> self.random.u8(..10));
            self.disturbed_at = self.disturbed_at.max(self.now);
        }
        Ok(())
    }

    fn took_effect(&mut self, request: &Request, handled: &Handled) -> Checked {
        self.auditor.applied(&request.op, self.now);
        if let Some(telling) = &request.telling {
            self.auditor.cards.hear(telling);
            self.tally.note("webhooks");
        }
        if self.auditor.is_in_debt() {
            self.tally.note("requests in debt");
        }
        if let (AccountCommand::CapSession { session_id, budget }, Some(agent)) = (&request.op, request.agent) {
            self.auditor.capped(agent, session_id, budget.total_usd.map_or(0, pico))?;
        }
        if let (Some(job), Handled::Delayed { answer: Answer::Json(body), .. }) = (&request.job, handled) {
            let accepted: AcceptedBatch = serde_json::from_str(body.get()).map_err(|error| error.to_string())?;
            self.tally.note(if accepted.replayed { "batch replays" } else { "batches" });
            if !(job.is_keyless && accepted.replayed) {
                self.auditor.batches.accepted(accepted.batch_id, job)?;
            }
        }
        self.note_taken(request, handled)
    }

    fn call(&mut self, call: &ProviderCall) -> Checked {
        self.auditor.departs(call, self.now)?;
        let order = &self.auditor.runs[&call.run_id].order;
        if !self.provider.jobs.contains_key(&call.run_id) {
            self.directory.check_belief(order.tool, false, self.now)?;
        }
        let (delay, report) = self.provider.receive(call, order, self.now, &mut self.random)?;
        if !self.fault("lost report") {
            self.after(delay, Event::Report(call.ticket, report, Some(call.run_id.clone())));
        }
        Ok(())
    }

    fn carry_out(&mut self, effect: Effect) -> Checked {
        match effect {
            Effect::Call(call) => self.call(&call)?,
            Effect::StoreInput { ticket, blob, .. } => {
                let failed = self.fault("object storage");
                self.provider.blobs.extend((!failed).then_some(blob));
                let report = if failed { Report::NotStored } else { Report::InputStored };
                self.after(20, Event::Report(ticket, report, None));
            }
            Effect::Delete(keys) => {
                let failed = self.fault("object storage");
                if !failed {
                    self.provider.blobs.retain(|key| !keys.contains(key));
                    self.archive.delete(&keys);
                }
                self.after(20, Event::Deleted(keys, !failed));
            }
            Effect::Ship(shipment) => {
                require!(!shipment.updates.is_empty(), "a shipment is empty, and may be the first of endless ones");
                let updates = shipment.updates.iter().map(|(number, batch)| (*number, batch.tools.clone())).collect();
                let lost = self.fault("lost shipment");
                if !lost {
                    self.health.ingest(&[Delivery { account_id: String::new(), updates }]).map_err(|error| error.0)?;
                    self.health.snapshot(self.now).map_err(|error| error.0)?;
                }
                let acknowledged = !lost && !self.fault("lost acknowledgement");
                self.after(20, Event::Shipped(shipment, acknowledged));
            }
            Effect::ReadDisabled => self.after(20, Event::DisabledRead),
            Effect::AskPacer(ask) => {
                let is_down = self.fault("pacer down");
                let grant = self.pacers.entry(ask.provider.clone()).or_default().answer(&ask, self.now);
                self.after(20, Event::PacerAnswered(ask, (!is_down).then_some(grant)));
            }
            Effect::Log(line) => require!(!line.contains(SECRET_TRACE), "a log line has the provider's key: {line}"),
            Effect::AskStripe(enquiry) if !self.fault("Stripe down") => {
                self.after(200, Event::StripeAnswered(self.bank.answer(&enquiry)));
            }
            Effect::StoreSegment { parcel, text } => {
                let failed = self.fault("object storage");
                if !failed {
                    self.archive.put(parcel.blob.clone(), text);
                }
                // It is slow, so that a refund can come between.
                let delay = self.random.i64(0..3_000);
                self.after(delay, Event::SegmentStored(parcel, !failed));
            }
            Effect::AccessEnded | Effect::Changed(_) | Effect::AskStripe(_) => {}
        }
        Ok(())
    }

    fn ask(&mut self, op: AccountCommand) -> Checked<Answer> {
        let Request { actor, op, .. } = by_operator(op);
        let (handled, segments) = self.archive.handle(&mut self.account, message(actor, op), self.now)?;
        let answer = handled.and_then(|handled| match handled {
            Handled::Done(answer) | Handled::Delayed { answer, .. } => Ok(answer),
            Handled::Run(waiting) => self.account.answer(&waiting, &segments, self.now),
            Handled::Lacks { .. } => unreachable!("what it lacked has been fetched"),
        });
        answer.map_err(|error: ApiError| format!("the auditor was refused: {error}"))
    }

    fn fetch<T: DeserializeOwned>(&mut self, op: AccountCommand) -> Checked<T> {
        let Answer::Json(body) = self.ask(op)? else { return Err("the answer is not JSON".to_owned()) };
        serde_json::from_str(body.get()).map_err(|error| error.to_string())
    }

    fn audit(&mut self, mut order: Option<&crate::callers::Order>) -> Checked {
        for run_id in self.storage.take_written() {
            if !run_id.starts_with("run_") {
                require!(self.archive.has_record(&run_id), "{run_id} was rewritten, or deleted before it was archived");
                continue;
            }
            let Answer::Run(receipt) = self.ask(AccountCommand::Run { run_id, wait_ms: 0 })? else { continue };
            let run: Run = receipt.run;
            let is_new = !self.auditor.runs.contains_key(&run.run_id) && run.created_at == self.now;
            let asked = order.take_if(|order| is_new && order.idempotency_key == run.idempotency_key).cloned();
            if let Some(order) =
                asked.or_else(|| self.auditor.batches.order_of(&run.idempotency_key).filter(|_| is_new))
            {
                self.auditor.began(&run, &order)?;
                if let (RunStatus::Blocked, Some(error)) = (run.status, &run.error) {
                    self.tally.note(&format!("blocked: {}", error.code));
                }
            }
            require!(!json::text(&run).contains(SECRET_TRACE), "{} shows the provider's key", run.run_id);
            if !self.auditor.read(&run, self.provider.jobs.get(&run.run_id), self.disturbed_at)? {
                continue;
            }
            if let (RunStatus::Stopped, Some(reason)) = (run.status, &run.error) {
                self.tally.note(&format!("withdrawn: {}", reason.code));
                if reason.code == "TOOL_NOT_EXECUTABLE" {
                    self.directory.check_belief(self.auditor.runs[&run.run_id].order.tool, true, self.now)?;
                }
            }
            if let Some(error) =
                run.error.as_ref().filter(|error| error.code.starts_with("SELLER_") || error.code == "WALLET_EMPTY")
            {
                self.tally.note(&format!("unpaid: {}", error.code));
            }
            self.tally.note(&format!("ended: {} {}", json::name(&run.status), json::name(&run.billing.reason)));
            if run.status == RunStatus::Completed {
                let Answer::Result(result) = self.ask(AccountCommand::Result { run_id: run.run_id.clone() })? else {
                    continue;
                };
                let is_stored = match result.place {
                    ResultPlace::Here(text) => text.len() == result.bytes,
                    ResultPlace::Blob(key) => self.provider.blobs.contains(&key),
                };
                require!(is_stored, "{} completed before its result was stored", run.run_id);
            }
        }
        let account: AccountInfo = self.fetch(AccountCommand::Inspect)?;
        self.auditor.check(&account, self.now, self.disturbed_at)
    }
}

fn message(actor: Actor, op: AccountCommand) -> Message {
    Message::new("simulated", &actor, op)
}
