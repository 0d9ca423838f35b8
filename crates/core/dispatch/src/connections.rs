//! Shares out an account's connections. Cloudflare lets an object await headers on six, and queues any more unseen,
//! so an account uses five: two for its own calls to providers, one for handovers, and two for storage and chores.
//!
//! Further calls are handed to senders, unless the provider is quicker than a handover would be.
//! A handover is never repeated once a sender may have taken it.

use std::cell::{Cell, RefCell};

use toolbooth_platform::{Env, Lease, Semaphore, Stream};
use toolbooth_protocol::{DEADLINE_MS, Object, ProviderCall, transport};
use toolbooth_run::{Report, Unsent};
use toolbooth_wire::{MINUTE_MS, Millis};

use crate::{
    provider,
    sender::{self, Handover},
    tidying::Tidying,
};

/// After a call as quick as this, the next wait a while for a connection. A handover would be no quicker, and is billed.
const QUICK_CALL_MS: i64 = 20;
const CONNECTION_WAIT_MS: i64 = 100;
/// Calls that have begun and have not left yet.
const QUEUED_MAX: usize = 32;
/// After a call's deadline, for its sender to tidy up.
const SENDER_SLACK_MS: i64 = MINUTE_MS;

/// What the account is told of one of its calls.
pub enum News {
    /// A queue that was full can take another.
    QueueMoved,
    Report(Report),
    /// Its request may have been sent.
    Lost,
}

#[derive(Default)]
pub struct Connections {
    own_calls: Semaphore<2>,
    /// Until this time, one of those connections is likely to be free soon.
    worth_waiting_until: Cell<Millis>,
    handovers: Semaphore<1>,
    errands: Semaphore<2>,
    /// Chores may wait long for an object that is down, so they get only one of the errands' connections.
    chores: Semaphore<1>,
    queued: Cell<usize>,
    /// The places of each sender.
    senders: RefCell<Vec<Semaphore<{ sender::PLACES }>>>,
}

enum Handed {
    Taken(Box<dyn Stream>, Lease),
    /// Nothing was sent: the sender runs another release, or the time ran out first.
    Refused,
    Unknown,
}

impl Connections {
    /// `request` must have one connection at a time.
    pub async fn errand<T>(&self, request: impl Future<Output = T>) -> T {
        let _connection = self.errands.place().await;
        request.await
    }

    pub async fn chore<T>(&self, request: impl Future<Output = T>) -> T {
        let _only_chore = self.chores.place().await;
        self.errand(request).await
    }

    pub fn capacity(&self) -> usize {
        QUEUED_MAX.saturating_sub(self.queued.get())
    }

    /// It comes before each [`Connections::call`], in the step that began it.
    pub fn join_queue(&self) {
        self.queued.set(self.queued.get().saturating_add(1));
    }

    fn leave_queue(&self, tell: &impl Fn(News)) {
        let was_full = self.capacity() == 0;
        self.queued.set(self.queued.get().saturating_sub(1));
        if was_full {
            tell(News::QueueMoved);
        }
    }

    pub async fn call(&self, env: &Env, call: &mut ProviderCall, tell: impl Fn(News)) {
        let begun_at = env.now();
        let mut connection = self.own_connection_soon(env, begun_at).await;
        if connection.is_some() {
            sender::make_good_delay(call, begun_at, env.now());
        } else {
            match self.hand_over(env, call, begun_at).await {
                Handed::Refused => {
                    connection = env.within(call.deadline.since(env.now()), self.own_calls.place()).await
                }
                Handed::Unknown => {
                    self.leave_queue(&tell);
                    return tell(News::Lost);
                }
                Handed::Taken(report, _place) => {
                    self.leave_queue(&tell);
                    return follow(env, report, call.deadline.plus(SENDER_SLACK_MS), tell).await;
                }
            }
        }
        self.leave_queue(&tell);
        if connection.is_none() {
            return tell(News::Report(Report::NotSent(Unsent::Late)));
        }
        let tidying = Tidying::default();
        let sent_at = env.now();
        let report = provider::perform(env, call, &tidying).await;
        self.note_duration(sent_at, env.now());
        tell(News::Report(report));
        tidying.carry_out(env).await;
    }

    async fn own_connection_soon(&self, env: &Env, begun_at: Millis) -> Option<Lease> {
        if begun_at >= self.worth_waiting_until.get() {
            return self.own_calls.try_place();
        }
        env.within(CONNECTION_WAIT_MS, self.own_calls.place()).await
    }

    fn note_duration(&self, sent_at: Millis, ended_at: Millis) {
        let was_quick = ended_at.since(sent_at) <= QUICK_CALL_MS;
        self.worth_waiting_until.set(if was_quick { ended_at.plus(QUICK_CALL_MS) } else { ended_at });
    }

    async fn hand_over(&self, env: &Env, call: &ProviderCall, begun_at: Millis) -> Handed {
        // Past this time the account would take a call that never left for one that its provider is slow with.
        let latest = call.deadline.plus(sender::DELAY_MADE_GOOD_MS);
        let Some(_connection) = env.within(latest.since(env.now()), self.handovers.place()).await else {
            return Handed::Refused;
        };
        let handover = Handover { call, begun_at };
        let mut first_sender = 0;
        loop {
            let (number, place) = self.place_from(first_sender);
            let posting = transport::post(env, Object::Sender(&call.account_id, number), &handover);
            let answer = match env.within(DEADLINE_MS.min(latest.since(env.now())), posting).await {
                Some(Ok(answer)) => answer,
                Some(Err(fault)) => {
                    env.log_failure("handover_failed", fault);
                    return Handed::Unknown;
                }
                None => return Handed::Unknown,
            };
            match answer.status {
                sender::TAKEN => return Handed::Taken(answer.body, place),
                // It still has calls from before this object restarted.
                sender::FULL => first_sender = number.saturating_add(1),
                sender::REFUSED => return Handed::Refused,
                _ => return Handed::Unknown,
            }
        }
    }

    /// With the number of its sender.
    fn place_from(&self, first_sender: usize) -> (usize, Lease) {
        let mut senders = self.senders.borrow_mut();
        loop {
            let mut candidates = senders.iter().enumerate().skip(first_sender);
            match candidates.find_map(|(number, places)| Some((number, places.try_place()?))) {
                Some(found) => return found,
                None => senders.push(Semaphore::default()),
            }
        }
    }
}

/// Passes on a sender's report, and returns when the sender has done with the call.
async fn follow(env: &Env, mut body: Box<dyn Stream>, until: Millis, tell: impl Fn(News)) {
    match env.within(until.since(env.now()), read_report(&mut *body)).await.flatten() {
        Some(report) => tell(News::Report(report)),
        None => return tell(News::Lost),
    }
    env.within(until.since(env.now()), body.read()).await;
}

async fn read_report(body: &mut dyn Stream) -> Option<Report> {
    let mut line = Vec::new();
    while !line.ends_with(b"\n") {
        line.extend(body.read().await.ok()??);
    }
    serde_json::from_slice(&line).ok()
}
