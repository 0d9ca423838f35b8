//! An object that makes an account's calls for it, because one object may await only six connections.
//!
//! A sender stores nothing. It takes a call by answering 202 at once, which frees the account's connection. The body
//! of that answer is the report, on one line, and it ends when the sender's place is free again.

use futures::channel::mpsc;
use serde::{Deserialize, Serialize};
use toolbooth_platform::{Body, Env, Request, Response, Semaphore, runtime::Background};
use toolbooth_protocol::{ProviderCall, transport};
use toolbooth_run::{Report, WATCHDOG_MS};
use toolbooth_wire::{Millis, SECOND_MS, json};

use crate::{provider, tidying::Tidying};

pub const PLACES: usize = 5;
pub const TAKEN: u16 = 202;
pub const FULL: u16 = 429;
/// The status of any object's refusal.
pub const REFUSED: u16 = 200;
/// The report must still be back before the account gives up on it.
pub const DELAY_MADE_GOOD_MS: i64 = WATCHDOG_MS - SECOND_MS;

#[derive(Serialize, Deserialize)]
pub struct Handover<Call> {
    pub call: Call,
    pub begun_at: Millis,
}

/// The time that a call took to get a connection is not the provider's.
pub fn make_good_delay(call: &mut ProviderCall, begun_at: Millis, now: Millis) {
    call.deadline = call.deadline.plus(now.since(begun_at).clamp(0, DELAY_MADE_GOOD_MS));
}

#[derive(Default)]
pub struct Sender(Semaphore<PLACES>);

impl Sender {
    pub async fn take(&self, env: &Env, background: &dyn Background, request: &dyn Request) -> Response {
        let Handover::<ProviderCall> { mut call, begun_at } = match transport::receive(env, request).await {
            Ok(handover) => handover,
            Err(refusal) => return transport::answer(&Err::<(), _>(refusal)),
        };
        let Some(place) = self.0.try_place() else {
            return Response { status: FULL, headers: Vec::new(), body: Body::Empty };
        };
        make_good_delay(&mut call, begun_at, env.now());

        let (reports, body) = mpsc::unbounded();
        let env = env.clone();
        background.spawn(Box::pin(async move {
            send(&env, &call, &reports).await;
            drop(place);
            drop(reports);
        }));
        Response { status: TAKEN, headers: Vec::new(), body: Body::Channel(body) }
    }
}

async fn send(env: &Env, call: &ProviderCall, reports: &mpsc::UnboundedSender<Vec<u8>>) {
    let tidying = Tidying::default();
    let report = provider::perform(env, call, &tidying).await;
    let is_heard = reports.unbounded_send(format!("{}\n", json::text(&report)).into_bytes()).is_ok();
    if !is_heard && let Report::Replied(_, toolbooth_run::Body::Blob(key)) = report {
        let env = env.clone();
        tidying.add(async move { drop(env.delete(&[key]).await) });
    }
    tidying.carry_out(env).await;
}
