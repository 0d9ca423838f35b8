//! The simulated runtime: a clock, a queue of things that will happen, and the faults.

use std::{collections::BTreeMap, rc::Rc};

use fastrand::Rng;
use serde::de::DeserializeOwned;
use toolbooth_account::{
    Account, Handled, Settings, Shipment,
    effect::{Effect, Ticket},
    message::{AccountCommand, Answer, Message, ResultPlace},
};
use toolbooth_auth::Actor;
use toolbooth_health::{Delivery, Shard};
use toolbooth_run::{Body, Report};
use toolbooth_sql::native::NativeSql;
use toolbooth_wire::{
    ApiError, Code, Millis, Usd,
    account::{UsageQuery, UsageReport},
    admin::{Audit, Takings},
    json,
    run::{Run, RunStatus},
    time::{DAY_MS, HOUR_MS, MINUTE_MS},
};

use crate::{
    Checked, Tally,
    auditor::Auditor,
    callers::{Callers, KEYS, Request, by_operator},
    pico,
    provider::Provider,
    storage::{Failure, Storage},
};

const REQUESTS: u32 = 300;

enum Event {
    /// Someone decides on their next request.
    Think,
    Request(Box<Request>),
    /// The alarm fires when nothing is due.
    SpareAlarm,
    // A crash loses these four.
    DisabledRead,
    Report(Ticket, Report),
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
            loss_allowance: Usd::MAX,
            shipment_batches: random.choice([1, 2, 64]).unwrap(),
            ..Settings::default()
        };
        let now = "2027-01-30T23:58:30Z".parse::<Millis>()?.plus(DAY_MS * random.i64(0..2));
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
            auditor: Auditor::default(),
            tally,
        };
        world.ask(AccountCommand::Create { name: "Simulated".to_owned() })?;
        for id in KEYS {
            let key = serde_json::from_str(r#"{"name": "agent", "scopes": ["invoke"]}"#).expect("the key is valid");
            world.ask(AccountCommand::CreateKey { key_id: id.to_owned(), hash: id.to_owned(), key })?;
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
                    self.turn(true, None, |_, _| ())?;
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
            Event::SpareAlarm => return self.turn(true, None, |_, _| ()),
            Event::Report(ticket, report) => {
                if let Report::Replied(_, Body::Blob(key)) = &report {
                    self.provider.blobs.insert(key.clone());
                }
                if self.fault("doubled report") {
                    self.after(5, Event::Report(ticket, Report::Unreachable));
                }
                return self.turn(false, None, |account, now| account.report(ticket, report, now));
            }
            Event::DisabledRead => {
                return self.turn(false, None, |account, now| account.read_disabled(Some(Default::default()), now));
            }
            Event::Shipped(sent, ok) => return self.turn(false, None, |account, now| account.shipped(&sent, ok, now)),
            Event::Deleted(keys, ok) => return self.turn(false, None, |account, now| account.deleted(&keys, ok, now)),
        }
        Ok(())
    }

    fn think(&mut self) {
        let request = Box::new(self.callers.next(&self.auditor.run_ids, &mut self.random));
        let delay = self.random.i64(0..2_000);
        if self.fault("doubled request") {
            self.after(delay, Event::Request(request.clone()));
        }
        if !self.fault("lost request") {
            self.after(0, Event::Request(request));
        }
        if self.fault("repeated alarm") {
            self.after(delay, Event::SpareAlarm);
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
        let original = request.order.as_ref().and_then(|order| self.auditor.original(order));
        let original = original.map(|(run_id, same)| same.then(|| run_id.to_owned()));
        self.tally.note(if request.order.is_some() { "invocations" } else { "other requests" });
        let mut answer = None;
        self.turn(false, Some((request, &mut answer)), |_, _| ())?;
        match (original, answer) {
            (None, _) | (_, Some(Err(Code::Unavailable))) => {}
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
        action: impl FnOnce(&mut Account, Millis),
    ) -> Checked {
        let failure =
            if self.fault("planned failure") { self.random.choice([Failure::Crash, Failure::Error]) } else { None };
        self.storage.planned.set(failure.map(|failure| (failure, self.random.u32(..10) >> self.random.u8(..2))));
        self.storage.committed.set(false);
        let order = request.as_ref().and_then(|(request, _)| request.order.clone());
        if let Some((Request { actor, op, .. }, answer)) = request {
            let handled = self.account.handle(message(actor.clone(), op.clone()), self.now);
            handled.iter().for_each(|_| self.auditor.applied(op));
            let run = |handled| if let Handled::Run(waiting) = handled { waiting.run } else { 0 };
            *answer = Some(handled.map(run).map_err(|error| error.code));
        }
        action(&mut self.account, self.now);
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
        if crashed {
            effects.truncate(self.random.usize(..=effects.len()));
            self.account = Account::new(self.storage.clone(), self.settings.clone());
        }
        if happened.is_some() || crashed {
            self.tally.note(if crashed { "crashes" } else { "failed writes" });
            self.disturbed_at = self.disturbed_at.max(self.now);
        }
        self.audit(order.as_ref())?;
        effects.into_iter().try_for_each(|effect| self.carry_out(effect))?;
        if crashed {
            self.queue.retain(|_, event| matches!(event, Event::Think | Event::Request(_)));
            self.now = self.now.plus(self.random.i64(0..120_000) >> self.random.u8(..10));
            self.disturbed_at = self.disturbed_at.max(self.now);
        }
        Ok(())
    }

    fn carry_out(&mut self, effect: Effect) -> Checked {
        match effect {
            Effect::Call(call) => {
                let order = &self.auditor.runs.get(&call.run_id).ok_or("a run that was not stored was sent")?.order;
                let (delay, report) = self.provider.receive(&call, order.tool, order.units, &mut self.random)?;
                let left = call.deadline.since(self.now);
                if !self.fault("lost report") {
                    self.after(
                        delay.min(left),
                        Event::Report(call.ticket, if delay < left { report } else { Report::Deadline }),
                    );
                }
            }
            Effect::StoreInput { ticket, blob, .. } => {
                let failed = self.fault("object storage");
                self.provider.blobs.extend((!failed).then_some(blob));
                self.after(20, Event::Report(ticket, if failed { Report::NotStored } else { Report::InputStored }));
            }
            Effect::Delete(keys) => {
                let failed = self.fault("object storage");
                self.provider.blobs.retain(|key| failed || !keys.contains(key));
                self.after(20, Event::Deleted(keys, !failed));
            }
            Effect::Ship(shipment) => {
                require!(!shipment.batches.is_empty(), "a shipment is empty, and may be the first of endless ones");
                let batches = shipment.batches.iter().map(|(number, batch)| (*number, batch.tools.clone())).collect();
                let lost = self.fault("lost shipment");
                if !lost {
                    self.health.ingest(&Delivery { account_id: String::new(), batches }).map_err(|error| error.0)?;
                }
                let acknowledged = !lost && !self.fault("lost acknowledgement");
                self.after(20, Event::Shipped(shipment, acknowledged));
            }
            Effect::ReadDisabled => self.after(20, Event::DisabledRead),
            Effect::Changed(_) | Effect::Log(_) => {}
        }
        Ok(())
    }

    fn ask(&mut self, op: AccountCommand) -> Checked<Answer> {
        let Request { actor, op, .. } = by_operator(op);
        let answer = self.account.handle(message(actor, op), self.now).and_then(|handled| match handled {
            Handled::Done(answer) => Ok(answer),
            Handled::Run(waiting) => self.account.answer(&waiting, self.now),
        });
        answer.map_err(|error: ApiError| format!("the auditor was refused: {error}"))
    }

    fn fetch<T: DeserializeOwned>(&mut self, op: AccountCommand) -> Checked<T> {
        let Answer::Json(body) = self.ask(op)? else { return Err("the answer is not JSON".to_owned()) };
        serde_json::from_str(body.get()).map_err(|error| error.to_string())
    }

    fn audit(&mut self, mut order: Option<&crate::callers::Order>) -> Checked {
        for run_id in self.storage.take_written() {
            require!(run_id.starts_with("run_"), "{run_id} was rewritten");
            let Answer::Run(receipt) = self.ask(AccountCommand::Run { run_id, wait_ms: 0 })? else { continue };
            let run: Run = receipt.run;
            let is_new = !self.auditor.runs.contains_key(&run.run_id) && run.created_at == self.now;
            if let Some(order) = order.take_if(|order| is_new && order.idempotency_key == run.idempotency_key) {
                self.auditor.began(&run, order)?;
                run.error.iter().for_each(|error| self.tally.note(&format!("blocked: {}", error.code)));
            }
            if !self.auditor.read(&run, self.provider.jobs.get(&run.run_id))? {
                continue;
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
        let wallet = self.fetch(AccountCommand::Wallet)?;
        self.auditor.check(&wallet, self.now, self.disturbed_at)
    }

    /// Nothing more will happen, so nothing may be left.
    fn close(mut self) -> Checked {
        require!(self.auditor.open_runs() == 0, "{} runs are open with no alarm set", self.auditor.open_runs());
        require!(self.provider.blobs.is_empty(), "{:?} outlived their retention", self.provider.blobs);
        let audit: Audit = self.fetch(AccountCommand::Audit)?;
        require!(audit.ok, "the operator's audit failed: {:?}", audit.problems);
        let mut total = Takings::default();
        self.health.margin(Millis(0), self.now).map_err(|error| error.0)?.values().for_each(|tool| total.add(tool));
        let reported = (total.runs as usize, pico(total.charged_usd), pico(total.refunded_usd));
        let expected = (self.auditor.runs.len(), self.auditor.charges, self.auditor.refunds);
        require!(
            reported == expected,
            "the margin report has {reported:?} runs, charges and refunds, not {expected:?}"
        );
        let usage: UsageReport =
            self.fetch(AccountCommand::Usage(UsageQuery { from: Some(Millis(0)), ..UsageQuery::default() }))?;
        let reported = (usage.total.runs as usize, pico(usage.total.charged_usd), pico(usage.total.refunded_usd));
        require!(reported == expected, "the usage report has {reported:?} runs, charges and refunds, not {expected:?}");
        Ok(())
    }
}

fn message(actor: Actor, op: AccountCommand) -> Message {
    Message { account_id: "simulated".to_owned(), actor, op, page: None }
}
