//! An account's side of a handover: it gives a group of calls to one sender, and follows their reports.
//!
//! A handover is never repeated once a sender may have taken it.

use std::cell::RefCell;

use toolbooth_platform::{Env, Lease, Semaphore, Stream};
use toolbooth_protocol::{DEADLINE_MS, Object, Ticket, transport};
use toolbooth_run::Report;
use toolbooth_wire::{MINUTE_MS, Millis};

use crate::sender::{self, Begun, Line, PLACES};

/// After a call's deadline, for its sender to tidy up.
const SENDER_SLACK_MS: i64 = MINUTE_MS;

/// The places of each of an account's senders.
#[derive(Default)]
pub struct Senders(RefCell<Vec<Semaphore<PLACES>>>);

pub enum Handed {
    Taken(Reports),
    /// Nothing was sent, because the sender runs another release.
    Refused(Vec<Begun>),
    Unknown(Vec<Ticket>),
}

impl Senders {
    /// How many of the calls that wait should go next. A few fill the gaps that there are, because each sender's time
    /// is billed. A crowd goes in full groups.
    pub fn room_for(&self, waiting: usize) -> usize {
        let widest_gap = self.0.borrow().iter().map(Semaphore::free_places).max().filter(|places| *places > 0);
        let room = if waiting < PLACES { widest_gap.unwrap_or(PLACES) } else { PLACES };
        room.min(waiting)
    }

    /// With the number of their sender.
    fn take_places(&self, count: usize, first_sender: usize) -> (usize, Vec<Lease>) {
        let mut senders = self.0.borrow_mut();
        loop {
            let mut candidates = senders.iter().enumerate().skip(first_sender);
            match candidates.find_map(|(number, places)| Some((number, places.try_places(count)?))) {
                Some(found) => return found,
                None => senders.push(Semaphore::default()),
            }
        }
    }

    pub async fn hand_over(&self, env: &Env, group: Vec<Begun>) -> Handed {
        let tickets: Vec<Ticket> = group.iter().map(Begun::ticket).collect();
        let latest = group.iter().map(Begun::latest_departure).max().unwrap_or_default();
        let account_id = group.first().map_or("", Begun::account_id);
        let mut first_sender = 0;
        loop {
            let (number, places) = self.take_places(group.len(), first_sender);
            let posting = transport::post(env, Object::Sender(account_id, number), &group);
            let answer = match env.within(DEADLINE_MS.min(latest.since(env.now())), posting).await {
                Some(Ok(answer)) => answer,
                Some(Err(fault)) => {
                    env.log_failure("handover_failed", fault);
                    return Handed::Unknown(tickets);
                }
                None => return Handed::Unknown(tickets),
            };
            match answer.status {
                sender::TAKEN => {
                    let until = latest.plus(SENDER_SLACK_MS);
                    return Handed::Taken(Reports { body: answer.body, awaited: tickets, places, until });
                }
                // It still has calls from before this object restarted.
                sender::FULL => first_sender = number.saturating_add(1),
                sender::REFUSED => return Handed::Refused(group),
                _ => return Handed::Unknown(tickets),
            }
        }
    }
}

/// What a sender has yet to say of a group.
pub struct Reports {
    body: Box<dyn Stream>,
    awaited: Vec<Ticket>,
    places: Vec<Lease>,
    until: Millis,
}

impl Reports {
    pub fn awaited(&self) -> usize {
        self.awaited.len()
    }

    /// Tells of each call once, with no report if it was lost. Returns when the sender has done with them all.
    pub async fn follow(mut self, env: &Env, tell: impl Fn(Ticket, Option<Report>)) {
        env.within(self.until.since(env.now()), self.read(&tell)).await;
        self.awaited.into_iter().for_each(|ticket| tell(ticket, None));
    }

    async fn read(&mut self, tell: &impl Fn(Ticket, Option<Report>)) -> Option<()> {
        let mut text = Vec::new();
        loop {
            let piece = self.body.read().await.ok()??;
            for part in piece.split_inclusive(|byte| *byte == b'\n') {
                text.extend_from_slice(part);
                if text.ends_with(b"\n") {
                    let Line { ticket, report, frees_place } =
                        serde_json::from_slice(&std::mem::take(&mut text)).ok()?;
                    self.awaited.retain(|other| *other != ticket);
                    if frees_place {
                        self.places.pop();
                    }
                    tell(ticket, Some(report));
                }
            }
        }
    }
}
