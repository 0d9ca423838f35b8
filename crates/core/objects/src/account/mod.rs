//! The object that holds one account. It turns what happens into events, carries out the effects, and keeps the alarm.

mod answers;
mod deferred;
mod renewals;
mod roster;
mod stages;

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeSet, HashMap},
    num::{NonZeroU32, NonZeroUsize},
    rc::Rc,
};

use futures::channel::oneshot;
use toolbooth_account::{Account, Chore, Effect, Event, MessageId, READ_DISABLED_MS, Settings};
use toolbooth_dispatch::{Connections, News, grants, stripe};
use toolbooth_platform::{
    Env, Lease, Pending, Request, Response, Semaphore,
    runtime::ObjectState,
    settings::{closure, parsed},
};
use toolbooth_protocol::{Stage, directory, transport};
use toolbooth_run::Report;
use toolbooth_terms::x402;
use toolbooth_wire::{ApiError, Millis, SECOND_MS};

pub use self::roster::Roster;
use self::{deferred::Deferred, renewals::Renewals};
use crate::{pacer, shipping, webhook};

/// Set before an alarm does any work, so that there is another even if this one dies.
const FALLBACK_ALARM_MS: i64 = 10 * SECOND_MS;
/// How long events wait for the reports of quick calls, which are about to come.
const GATHER_MS: i64 = 4;
/// So that a step is short, and the messages that wait for it take little memory.
const GROUP_EVENTS_MAX: usize = 64;

/// Lets a test look at what goes into an account and what comes out.
pub trait Watcher {
    fn sees_arrive(&self, _event: &Event) {}

    fn step(&self, account: &mut Account, events: Vec<Event>, now: Millis) -> Vec<Effect> {
        account.step(events, now)
    }
}

impl Watcher for () {}

pub struct AccountObject {
    env: Env,
    state: Rc<dyn ObjectState>,
    /// Never borrowed across an `await`.
    account: Rc<RefCell<Account>>,
    watcher: Box<dyn Watcher>,
    /// The events that will share the next commit.
    inbox: RefCell<Vec<Event>>,
    is_gathering: Cell<bool>,
    /// They are dropped when the inbox has been taken.
    step_listeners: RefCell<Vec<oneshot::Sender<()>>>,
    deferred: Deferred,
    has_valid_settings: bool,
    /// The time of the alarm that this instance set.
    alarm: Cell<Option<Millis>>,
    last_message: Cell<MessageId>,
    /// Each gets the one effect that ends its message.
    askers: RefCell<HashMap<MessageId, oneshot::Sender<Effect>>>,
    connections: Rc<Connections>,
    renewals: Renewals,
    stages_under_way: RefCell<BTreeSet<Stage>>,
    /// There are two, so that a stage with many results to read does not hold up all the others.
    stage_places: Semaphore<2>,
}

pub fn account_settings(env: &Env) -> Result<Settings, ApiError> {
    let default = Settings::default();
    let count = |name: &str| Ok(parsed::<NonZeroU32>(env, name)?.map(|count| i64::from(count.get())));
    Ok(Settings {
        send_slots: parsed(env, "TOOLBOOTH_SEND_SLOTS")?.map_or(default.send_slots, NonZeroUsize::get),
        retention_ms: count("TOOLBOOTH_RETENTION_SECONDS")?
            .map_or(default.retention_ms, |s| s.saturating_mul(SECOND_MS)),
        file_quota_bytes: parsed(env, "TOOLBOOTH_FILE_QUOTA_BYTES")?.unwrap_or(default.file_quota_bytes),
        loss_allowance: parsed(env, "TOOLBOOTH_LOSS_ALLOWANCE_USD")?.unwrap_or(default.loss_allowance),
        low_balance: parsed(env, "TOOLBOOTH_LOW_BALANCE_USD")?.unwrap_or(default.low_balance),
        takes_cards: stripe::is_set_up(env),
        has_chain_node: env.setting(x402::NODE_SETTING).is_some(),
        rows_kept: count("TOOLBOOTH_RECEIPTS_KEPT")?.unwrap_or(default.rows_kept),
        ..default
    })
}

impl AccountObject {
    pub fn new(env: Env, state: Rc<dyn ObjectState>) -> Rc<Self> {
        // Open runs must still settle when a setting is wrong. New requests are refused below.
        let account = Account::new(state.sql(), account_settings(&env).unwrap_or_default());
        Self::watched(env, state, account, Box::new(()))
    }

    pub fn watched(env: Env, state: Rc<dyn ObjectState>, account: Account, watcher: Box<dyn Watcher>) -> Rc<Self> {
        let account = Rc::new(RefCell::new(account));
        env.local::<Roster>().add(state.id(), &account);
        Rc::new(Self {
            has_valid_settings: account_settings(&env).is_ok(),
            env,
            state,
            account,
            watcher,
            inbox: RefCell::default(),
            is_gathering: Cell::default(),
            step_listeners: RefCell::default(),
            deferred: Deferred::default(),
            alarm: Cell::default(),
            last_message: Cell::default(),
            askers: RefCell::default(),
            connections: Rc::default(),
            renewals: Renewals::default(),
            stages_under_way: RefCell::default(),
            stage_places: Semaphore::default(),
        })
    }

    pub async fn serve(self: &Rc<Self>, request: &dyn Request) -> Response {
        transport::answer(&self.reply_to(request).await)
    }

    pub fn alarm(self: &Rc<Self>) {
        let now = self.env.now();
        // The alarm that has fired is no longer set.
        self.alarm.set(None);
        if !self.account.borrow().is_idle(now) {
            self.set_alarm(Some(now.plus(FALLBACK_ALARM_MS)));
        }
        self.step(None);
        self.set_alarm(self.account.borrow().next_due(now));
    }

    fn set_alarm(&self, at: Option<Millis>) {
        // Each setting is billed as a row.
        if self.alarm.replace(at) != at
            && let Err(error) = self.state.set_alarm(at)
        {
            self.env.log_failure("alarm_failed", error);
            self.alarm.set(None);
        }
    }

    fn add_event(&self, event: Event) {
        self.watcher.sees_arrive(&event);
        self.inbox.borrow_mut().push(event);
    }

    /// The event shares a commit with those that come at about the same time. A lone call waits for none.
    fn submit(self: &Rc<Self>, event: Event) {
        self.add_event(event);
        let is_alone = self.askers.borrow().len() <= 1 && self.connections.under_way() <= 1;
        if is_alone || self.inbox.borrow().len() >= GROUP_EVENTS_MAX {
            self.step(None);
        } else if !self.is_gathering.replace(true) {
            self.state.spawn(Box::pin(self.clone().gather()));
        }
    }

    async fn gather(self: Rc<Self>) {
        self.env.within(GATHER_MS, self.connections.until_quick_calls_have_left()).await;
        // The runtime first hands over all that has arrived.
        self.env.sleep(0).await;
        self.is_gathering.set(false);
        if !self.inbox.borrow().is_empty() {
            self.step(None);
        }
    }

    /// It has no `await`, so the writes and the alarm commit together, and the runtime holds each outgoing request
    /// until they have. `memory` is kept until an input that came with the last event is in R2.
    fn step(self: &Rc<Self>, memory: Option<&Lease>) {
        let now = self.env.now();
        self.deferred.drop_forsaken(now).into_iter().for_each(|id| self.add_event(Event::WaitOver(id)));
        self.step_listeners.take();
        self.account.borrow_mut().limit_departures(self.connections.capacity());
        self.account.borrow_mut().set_closure(closure(&self.env));
        let effects = self.watcher.step(&mut self.account.borrow_mut(), self.inbox.take(), now);
        // An alarm whose time has passed may have been lost.
        self.alarm.update(|alarm| alarm.filter(|at| *at >= now));
        let due = self.account.borrow().next_due(now);
        if due.is_some_and(|due| self.alarm.get().is_none_or(|alarm| due < alarm)) {
            self.set_alarm(due);
        }
        for effect in effects {
            self.carry_out(effect, memory);
        }
    }

    fn carry_out(self: &Rc<Self>, effect: Effect, memory: Option<&Lease>) {
        let this = self.clone();
        let outcome: Pending<'static, Event> = match effect {
            Effect::Log(line) => return self.env.log(&line),
            Effect::Answer(id, _) | Effect::FetchSegment(id, ..) => {
                return drop(self.askers.borrow_mut().remove(&id).map(|asker| asker.send(effect)));
            }
            Effect::Advance(account_id, stage) => return self.advance(account_id, stage),
            Effect::Renew(renewal) => {
                return self.state.spawn(Box::pin(async move {
                    if let Some(outcome) = this.renewals.renew(&this.env, &this.connections, &renewal).await {
                        this.submit(Event::ChoreEnded(Chore::Renewed(renewal, outcome), true));
                    }
                }));
            }
            Effect::Call(call) => {
                let tell = Rc::new(move |news: News| this.hear(news));
                return self.state.spawn(self.connections.call(&self.env, call, tell));
            }
            Effect::StoreInput { ticket, blob, text } => {
                let (body, memory) = (self.env.outside_wasm(text.as_bytes()), memory.cloned());
                Box::pin(async move {
                    let is_stored =
                        this.connections.errand(this.env.try_storage(this.env.put_blob(&blob, body))).await.is_some();
                    drop(memory);
                    Event::Report(ticket, if is_stored { Report::InputStored } else { Report::NotStored })
                })
            }
            Effect::StoreSegment { parcel, text } => {
                let body = self.env.outside_wasm(text.as_bytes());
                Box::pin(async move {
                    let worked = this
                        .connections
                        .chore(this.env.try_storage(this.env.put_blob(&parcel.blob, body)))
                        .await
                        .is_some();
                    Event::ChoreEnded(Chore::StoredSegment(parcel), worked)
                })
            }
            Effect::ReadDisabled => Box::pin(async move {
                Event::Disabled(this.connections.errand(directory::read_disabled(&this.env, READ_DISABLED_MS)).await)
            }),
            Effect::AskPacer(ask) => Box::pin(async move {
                let allotment = this.connections.errand(pacer::ask(&this.env, &ask)).await;
                Event::Allotted(ask, allotment)
            }),
            Effect::AskStripe(enquiry) => Box::pin(async move {
                let news = this.connections.chore(stripe::enquire(&this.env, enquiry)).await;
                Event::ChoreEnded(Chore::AskedStripe(Box::new(news)), true)
            }),
            Effect::Revoke(number, grant) => Box::pin(async move {
                let is_done = this.connections.notice(grants::revoke(&this.env, &grant)).await;
                Event::ChoreEnded(Chore::Revoked(number, is_done), true)
            }),
            Effect::Post(outgoing) => Box::pin(async move {
                let answer = this.connections.notice(webhook::post_for_account(&this.env, &outgoing)).await;
                Event::ChoreEnded(Chore::Posted(outgoing, answer), true)
            }),
            Effect::Delete(blobs) => Box::pin(async move {
                let worked = this.connections.chore(this.env.try_storage(this.env.delete(&blobs))).await.is_some();
                Event::ChoreEnded(Chore::Deleted(blobs), worked)
            }),
            Effect::Ship(shipment) => Box::pin(async move {
                let worked = this.connections.chore(shipping::ship(&this.env, &shipment)).await;
                Event::ChoreEnded(Chore::Shipped(shipment), worked)
            }),
        };
        let this = self.clone();
        self.state.spawn(Box::pin(async move { this.submit(outcome.await) }));
    }

    fn hear(self: &Rc<Self>, news: News) {
        match news {
            News::QueueMoved => self.step(None),
            News::Report(ticket, report) => self.submit(Event::Report(ticket, report)),
            News::Lost(ticket) => self.submit(Event::Lost(ticket)),
        }
    }
}
