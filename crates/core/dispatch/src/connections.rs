//! Shares out an account's connections. Cloudflare lets an object await headers on six, and queues any more unseen,
//! so an account has two for its own calls to providers, one for handovers, two for storage and chores, and one for notices.
//!
//! Further calls are handed to senders, unless the provider is quicker than a handover would be.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    rc::Rc,
};

use futures::{channel::oneshot, future::join_all};
use toolbooth_platform::{Env, Lease, Pending, Semaphore};
use toolbooth_protocol::{ProviderCall, Ticket};
use toolbooth_run::{Report, Unsent};
use toolbooth_wire::Millis;

use crate::{
    handover::{Handed, Senders},
    provider,
    sender::{self, Begun},
    tidying::Tidying,
};

/// After a call as quick as this, the next wait a while for a connection. A handover would be no quicker, and is billed.
const QUICK_CALL_MS: i64 = 20;
const CONNECTION_WAIT_MS: i64 = 100;
/// Calls that have begun and have not left yet. They are as many as 32 handovers carry.
const QUEUED_MAX: usize = 32 * sender::PLACES;

/// What the account is told of its calls.
pub enum News {
    /// A queue that was full can take another.
    QueueMoved,
    Report(Ticket, Report),
    /// Its request may have been sent.
    Lost(Ticket),
}

type Tell = Rc<dyn Fn(News)>;

#[derive(Default)]
pub struct Connections {
    own_calls: Semaphore<2>,
    /// Until this time, one of those connections is likely to be free soon.
    worth_waiting_until: Cell<Millis>,
    /// Those that wait for one.
    quick_calls: Cell<usize>,
    /// It is dropped when none is left.
    quick_calls_listener: Cell<Option<oneshot::Sender<()>>>,
    handovers: Semaphore<1>,
    errands: Semaphore<2>,
    /// Chores may wait long for an object that is down, so they get only one of the errands' connections.
    chores: Semaphore<1>,
    /// A provider's token endpoint may hang too, so renewals also get only one of those.
    renewals: Semaphore<1>,
    /// For webhooks and revocations, which nothing waits for.
    notices: Semaphore<1>,
    queued: Cell<usize>,
    under_way: Cell<usize>,
    /// The calls that wait to be handed over, the oldest first.
    line: RefCell<VecDeque<Begun>>,
    senders: Senders,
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

    pub async fn renewal<T>(&self, request: impl Future<Output = T>) -> T {
        let _only_renewal = self.renewals.place().await;
        self.errand(request).await
    }

    pub async fn notice<T>(&self, request: impl Future<Output = T>) -> T {
        let _connection = self.notices.place().await;
        request.await
    }

    pub fn capacity(&self) -> usize {
        QUEUED_MAX.saturating_sub(self.queued.get())
    }

    /// A call counts until the account has been told of its end.
    pub fn under_way(&self) -> usize {
        self.under_way.get()
    }

    /// Waits for the calls that are in line for one of the account's own connections.
    pub async fn until_quick_calls_have_left(&self) {
        if self.quick_calls.get() > 0 {
            let (listener, have_left) = oneshot::channel();
            self.quick_calls_listener.set(Some(listener));
            have_left.await.ok();
        }
    }

    /// The call has its place in line as soon as this returns, so the calls of one step are handed over together.
    /// The task may tell of other calls than its own.
    pub fn call(self: &Rc<Self>, env: &Env, call: Box<ProviderCall>, tell: Tell) -> Pending<'static, ()> {
        self.queued.update(|count| count.saturating_add(1));
        self.under_way.update(|count| count.saturating_add(1));
        let begun = Begun::new(call, env.now());
        let carrier = Carrier { connections: self.clone(), env: env.clone(), tell };
        if env.now() < self.worth_waiting_until.get() {
            self.quick_calls.update(|count| count.saturating_add(1));
            return Box::pin(carrier.wait_for_connection(begun));
        }
        match self.own_calls.try_place() {
            Some(connection) => Box::pin(async move { carrier.make(begun, connection).await }),
            None => carrier.join_line(begun),
        }
    }

    fn note_quick_call_left(&self) {
        self.quick_calls.update(|count| count.saturating_sub(1));
        if self.quick_calls.get() == 0 {
            self.quick_calls_listener.take();
        }
    }

    fn note_duration(&self, sent_at: Millis, ended_at: Millis) {
        let was_quick = ended_at.since(sent_at) <= QUICK_CALL_MS;
        self.worth_waiting_until.set(if was_quick { ended_at.plus(QUICK_CALL_MS) } else { ended_at });
    }

    /// `None` if it has gone with another call's group.
    fn leave_line(&self, ticket: Ticket) -> Option<Begun> {
        let mut line = self.line.borrow_mut();
        let place = line.iter().position(|begun| begun.ticket() == ticket)?;
        line.remove(place)
    }

    /// Adds as many from the line as one sender can take.
    fn group_with(&self, first: Begun) -> Vec<Begun> {
        let mut line = self.line.borrow_mut();
        let others = self.senders.room_for(line.len().saturating_add(1)).saturating_sub(1);
        [first].into_iter().chain(line.drain(..others)).collect()
    }
}

/// Takes a call to its provider, by one way or the other.
struct Carrier {
    connections: Rc<Connections>,
    env: Env,
    tell: Tell,
}

impl Carrier {
    fn leave_queue(&self, calls: usize) {
        let was_full = self.connections.capacity() == 0;
        self.connections.queued.update(|count| count.saturating_sub(calls));
        if was_full {
            (self.tell)(News::QueueMoved);
        }
    }

    fn tell_end(&self, news: News) {
        (self.tell)(news);
        self.connections.under_way.update(|count| count.saturating_sub(1));
    }

    fn give_up(&self, ticket: Ticket) {
        self.leave_queue(1);
        self.tell_end(News::Report(ticket, Report::NotSent(Unsent::Late)));
    }

    async fn wait_for_connection(self, begun: Begun) {
        let connection = self.env.within(CONNECTION_WAIT_MS, self.connections.own_calls.place()).await;
        self.connections.note_quick_call_left();
        match connection {
            Some(connection) => self.make(begun, connection).await,
            None => self.join_line(begun).await,
        }
    }

    async fn make(&self, begun: Begun, _connection: Lease) {
        self.leave_queue(1);
        let tidying = Tidying::default();
        let sent_at = self.env.now();
        let call = begun.depart(sent_at);
        let report = provider::perform(&self.env, &call, &tidying).await;
        self.connections.note_duration(sent_at, self.env.now());
        self.tell_end(News::Report(call.ticket, report));
        tidying.carry_out(&self.env).await;
    }

    fn join_line(self, begun: Begun) -> Pending<'static, ()> {
        let (ticket, latest) = (begun.ticket(), begun.latest_departure());
        self.connections.line.borrow_mut().push_back(begun);
        Box::pin(async move {
            let connection = self.env.within(latest.since(self.env.now()), self.connections.handovers.place()).await;
            match (self.connections.leave_line(ticket), connection) {
                (None, _) => {}
                (Some(_), None) => self.give_up(ticket),
                (Some(own), Some(connection)) => self.hand_over(self.connections.group_with(own), connection).await,
            }
        })
    }

    async fn hand_over(&self, group: Vec<Begun>, connection: Lease) {
        let handed = self.connections.senders.hand_over(&self.env, group).await;
        drop(connection);
        match handed {
            Handed::Taken(reports) => {
                self.leave_queue(reports.awaited());
                let tell = |ticket: Ticket, report: Option<Report>| {
                    self.tell_end(report.map_or(News::Lost(ticket), |report| News::Report(ticket, report)));
                };
                reports.follow(&self.env, tell).await;
            }
            Handed::Refused(group) => drop(join_all(group.into_iter().map(|begun| self.make_after_all(begun))).await),
            Handed::Unknown(tickets) => {
                self.leave_queue(tickets.len());
                tickets.into_iter().for_each(|ticket| self.tell_end(News::Lost(ticket)));
            }
        }
    }

    async fn make_after_all(&self, begun: Begun) {
        let time_ms = begun.latest_departure().since(self.env.now());
        match self.env.within(time_ms, self.connections.own_calls.place()).await {
            Some(connection) => self.make(begun, connection).await,
            None => self.give_up(begun.ticket()),
        }
    }
}
