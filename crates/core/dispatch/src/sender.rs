//! An object that makes an account's calls for it, because one object may await only six connections.
//!
//! A sender stores nothing. It takes a group of calls by answering 202 at once, which frees the account's connection.
//! The body of that answer has a line for each report, and it ends when all the group's places are free again.

use futures::channel::mpsc::{self, UnboundedSender};
use serde::{Deserialize, Serialize};
use toolbooth_platform::{Body, Env, Lease, Request, Response, Semaphore, runtime::Background};
use toolbooth_protocol::{ProviderCall, Ticket, transport};
use toolbooth_run::{Report, WATCHDOG_MS};
use toolbooth_wire::{Millis, SECOND_MS, json};

use crate::{provider, tidying::Tidying};

pub const PLACES: usize = 5;
pub const TAKEN: u16 = 202;
pub const FULL: u16 = 429;
/// The status of any object's refusal.
pub const REFUSED: u16 = 200;
/// The report must still be back before the account gives up on it.
const DELAY_MADE_GOOD_MS: i64 = WATCHDOG_MS - SECOND_MS;

/// A call that has yet to get a connection.
#[derive(Serialize, Deserialize)]
pub struct Begun {
    call: Box<ProviderCall>,
    at: Millis,
}

impl Begun {
    pub fn new(call: Box<ProviderCall>, at: Millis) -> Self {
        Self { call, at }
    }

    pub fn ticket(&self) -> Ticket {
        self.call.ticket
    }

    pub fn account_id(&self) -> &str {
        &self.call.account_id
    }

    /// Past this time the account would take a call that never left for one that its provider is slow with.
    pub fn latest_departure(&self) -> Millis {
        self.call.deadline.plus(DELAY_MADE_GOOD_MS)
    }

    /// The time that a call took to get a connection is not the provider's.
    pub fn depart(mut self, now: Millis) -> Box<ProviderCall> {
        self.call.deadline = self.call.deadline.plus(now.since(self.at).min(DELAY_MADE_GOOD_MS));
        self.call
    }
}

#[derive(Serialize, Deserialize)]
pub struct Line {
    pub ticket: Ticket,
    pub report: Report,
    /// Otherwise the sender still has to tidy up after the call.
    pub frees_place: bool,
}

#[derive(Default)]
pub struct Sender(Semaphore<PLACES>);

impl Sender {
    pub async fn take(&self, env: &Env, background: &dyn Background, request: &dyn Request) -> Response {
        let group: Vec<Begun> = match transport::receive(env, request).await {
            Ok(group) => group,
            Err(refusal) => return transport::answer(&Err::<(), _>(refusal)),
        };
        let Some(places) = self.0.try_places(group.len()) else {
            return Response { status: FULL, headers: Vec::new(), body: Body::Empty };
        };
        let (lines, body) = mpsc::unbounded();
        for (begun, place) in group.into_iter().zip(places) {
            background.spawn(Box::pin(send(env.clone(), begun.depart(env.now()), place, lines.clone())));
        }
        Response { status: TAKEN, headers: Vec::new(), body: Body::Channel(body) }
    }
}

async fn send(env: Env, call: Box<ProviderCall>, place: Lease, lines: UnboundedSender<Vec<u8>>) {
    let tidying = Tidying::default();
    let report = provider::perform(&env, &call, &tidying).await;
    let line = Line { ticket: call.ticket, report, frees_place: tidying.is_empty() };
    let is_heard = lines.unbounded_send(format!("{}\n", json::text(&line)).into_bytes()).is_ok();
    if !is_heard && let Report::Replied(_, toolbooth_run::Body::Blob(key)) = line.report {
        let env = env.clone();
        tidying.add(async move { drop(env.delete(&[key]).await) });
    }
    tidying.carry_out(&env).await;
    // The account takes the place to be free once the body has ended.
    drop(place);
}
