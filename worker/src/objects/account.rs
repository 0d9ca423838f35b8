//! The object that holds one account.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use futures::{channel::oneshot, future::join_all};
use serde::de::IgnoredAny;
use toolbooth_account::{
    Account, Handled, Shipment,
    effect::Effect,
    message::{Answer, Message},
};
use toolbooth_health::{Delivery, SHARDS, shard_of};
use toolbooth_run::Report;
use toolbooth_wire::{ApiError, Millis, time::SECOND_MS};
use worker::{DurableObject, Env, Request, Response, State, durable_object};

use super::provider;
use crate::runtime::{
    blobs::Blobs,
    hop::{self, DEADLINE_MS, HealthCommand, Object},
    log_failure, now, settings,
    sql::ObjectSql,
    within,
};

/// Set before an alarm does any work, so that there is another even if this one dies.
const FALLBACK_ALARM_MS: i64 = 10 * SECOND_MS;

#[durable_object]
pub struct AccountObject(Rc<Shell>);

struct Shell {
    state: State,
    env: Env,
    sql: Rc<ObjectSql>,
    /// Never borrowed across an `await`.
    account: RefCell<Account>,
    /// The time of the alarm that this instance set.
    alarm: Cell<Option<Millis>>,
    waiters: RefCell<HashMap<i64, Vec<oneshot::Sender<()>>>>,
}

impl DurableObject for AccountObject {
    fn new(state: State, env: Env) -> Self {
        let sql = ObjectSql::of(&state);
        // Open runs must still settle when a setting is wrong. New requests are refused below.
        let account = RefCell::new(Account::new(sql.clone(), settings::account(&env).unwrap_or_default()));
        Self(Rc::new(Shell { state, env, sql, account, alarm: Cell::new(None), waiters: RefCell::default() }))
    }

    async fn fetch(&self, request: Request) -> worker::Result<Response> {
        hop::answer(&self.0.serve(request).await)
    }

    async fn alarm(&self) -> worker::Result<Response> {
        // The alarm that has fired is no longer set.
        self.0.alarm.set(None);
        if !self.0.account.borrow().is_idle(now()) {
            self.0.arm(Some(now().plus(FALLBACK_ALARM_MS)));
        }
        let due = self.0.turn(|account, now| {
            account.tick(now);
            account.next_due(now)
        });
        self.0.arm(due);
        Response::empty()
    }
}

impl Shell {
    fn arm(&self, at: Option<Millis>) {
        // Each setting is billed as a row.
        if at == self.alarm.get() {
            return;
        }
        self.alarm.set(self.sql.set_alarm(at).map_err(|error| log_failure("alarm_failed", error)).ok().and(at));
    }

    /// Acts on the account, does what that made due, and starts the effects. It has no `await`, so the writes
    /// and the alarm commit together, and the runtime holds each outgoing request until they have.
    fn turn<T>(self: &Rc<Self>, action: impl FnOnce(&mut Account, Millis) -> T) -> T {
        let now = now();
        let (value, effects, due) = {
            let mut account = self.account.borrow_mut();
            let value = action(&mut account, now);
            account.tick(now);
            (value, account.take_effects(), account.next_due(now))
        };
        if let Some(due) = due.filter(|due| self.alarm.get().is_none_or(|alarm| *due < alarm)) {
            self.arm(Some(due));
        }
        for effect in effects {
            match effect {
                Effect::Log(line) => worker::console_log!("{line}"),
                // Dropping the senders wakes the waiters.
                Effect::Changed(run) => drop(self.waiters.borrow_mut().remove(&run)),
                slow => self.state.wait_until(self.clone().carry_out(slow)),
            }
        }
        value
    }

    async fn carry_out(self: Rc<Self>, effect: Effect) {
        let worked = |result: Option<worker::Result<()>>| {
            result.is_some_and(|result| result.map_err(|error| log_failure("payload_storage_failed", error)).is_ok())
        };
        match effect {
            Effect::Call(call) => {
                let report = provider::perform(&self.env, &call).await;
                self.turn(|account, now| account.report(call.ticket, report, now));
            }
            Effect::StoreInput { ticket, blob, text } => {
                let put = async { Blobs::of(&self.env).put(&blob, &text.as_bytes().into()).await };
                let report =
                    if worked(within(DEADLINE_MS, put).await) { Report::InputStored } else { Report::NotStored };
                self.turn(|account, now| account.report(ticket, report, now));
            }
            Effect::Delete(blobs) => {
                let gone = worked(within(DEADLINE_MS, async { Blobs::of(&self.env).delete(&blobs).await }).await);
                self.turn(|account, now| account.deleted(&blobs, gone, now));
            }
            Effect::Ship(shipment) => {
                let arrived = ship(&self.env, &shipment).await;
                self.turn(|account, now| account.shipped(&shipment, arrived, now));
            }
            Effect::Changed(_) | Effect::Log(_) => {}
        }
    }

    async fn serve(self: &Rc<Self>, request: Request) -> Result<Answer, ApiError> {
        let message: Message = hop::receive(request).await?;
        settings::account(&self.env)?;
        let waiting = match self.turn(|account, now| account.handle(message, now))? {
            Handled::Done(answer) => return Ok(answer),
            Handled::Run(waiting) => waiting,
        };
        let until = now().plus(waiting.wait_ms);
        while now() < until && self.account.borrow().is_pending(&waiting) {
            let (sender, changed) = oneshot::channel();
            self.waiters.borrow_mut().entry(waiting.run).or_default().push(sender);
            if within(until.since(now()), changed).await.is_none() {
                self.waiters.borrow_mut().entry(waiting.run).or_default().retain(|sender| !sender.is_canceled());
                break;
            }
        }
        self.turn(|account, now| account.answer(&waiting, now)).map(Answer::written_out)
    }
}

/// Receivers ignore batches that they have seen, so after any failure the whole shipment can go again.
async fn ship(env: &Env, shipment: &Shipment) -> bool {
    let to_shard = async |shard: u8| {
        let share = |(number, batch): &(i64, toolbooth_account::Batch)| {
            let tools: BTreeMap<_, _> =
                batch.tools.clone().into_iter().filter(|(tool_id, _)| shard_of(tool_id) == shard).collect();
            (!tools.is_empty()).then_some((*number, tools))
        };
        let delivery = Delivery {
            account_id: shipment.account_id.clone(),
            batches: shipment.batches.iter().filter_map(share).collect(),
        };
        delivery.batches.is_empty()
            || hop::call::<IgnoredAny>(env, Object::Health(shard), &HealthCommand::Ingest(delivery), DEADLINE_MS)
                .await
                .is_ok()
    };
    let alerts = shipment.batches.iter().flat_map(|(_, batch)| batch.alerts.clone()).collect();
    join_all((0..SHARDS).map(to_shard)).await.into_iter().all(|arrived| arrived)
        && super::directory::raise(env, alerts).await
}
