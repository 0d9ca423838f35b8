//! A provider that may hang, lie, double its usage or echo its key, and that remembers what it was sent and said.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use serde_json::{Value, json};
use toolbooth_account::effect::ProviderCall;
use toolbooth_run::{Body, Report, Step};
use toolbooth_terms::reply::Intake;
use toolbooth_wire::Millis;

use crate::{Checked, callers::Order, seller::Sale, tools::Tool};

pub const SECRET: &str = "sk-simulated/key";
/// What is left of [`SECRET`] in each way that it is echoed, when it is not redacted.
pub const SECRET_TRACE: &str = "sk-simulated";
pub const ABSURD_USAGE: i64 = i64::MAX;

#[derive(Default)]
pub struct Provider {
    pub jobs: HashMap<String, Job>,
    /// What is in object storage.
    pub blobs: BTreeSet<String>,
}

#[derive(Default)]
pub struct Job {
    pub exchanges: Vec<Exchange>,
    pub sale: Sale,
    asked_to_repeat: bool,
    cancelled: bool,
    end: Option<&'static str>,
}

/// One step of a run, as the provider saw it.
#[derive(Debug)]
pub struct Exchange {
    pub attempt: u32,
    pub step: Step,
    pub outcome: Outcome,
    /// The account was told the outcome, and stored it.
    pub is_heard: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    NeverArrived,
    /// It arrived, and no answer came before the deadline.
    Silence,
    /// It arrived, and the answer was lost on its way.
    Broken,
    /// The answer came, and the gateway could not store it.
    Unstored,
    Answered(Said),
}

#[derive(Clone, Copy, Debug)]
pub struct Said {
    pub status: u16,
    pub is_garbled: bool,
    pub is_empty: bool,
    /// `None` if it gave none that can be used.
    pub usage: Option<i64>,
    /// It left the usage out, which is not the same as giving nonsense.
    pub is_silent_on_usage: bool,
    pub end: Option<&'static str>,
}

impl Job {
    fn note(&mut self, call: &ProviderCall, outcome: Outcome) {
        self.exchanges.push(Exchange { attempt: call.ticket.attempt, step: call.step, outcome, is_heard: false });
    }

    pub fn sends(&self) -> impl DoubleEndedIterator<Item = &Exchange> {
        self.exchanges.iter().filter(|exchange| exchange.step == Step::Send)
    }

    fn say(&mut self, step: Step, status: u16, units: u32, random: &mut Rng) -> Said {
        self.asked_to_repeat = status == 202;
        self.cancelled |= status == 200 && matches!(step, Step::Cancel | Step::Cleanup);
        if step == Step::Poll && self.end.is_none() && random.u8(..4) == 0 {
            let ends = if self.cancelled { ["cancelled", "cancelled", "done"] } else { ["done", "done", "failed"] };
            self.end = random.choice(ends);
        }
        let usage = match random.u8(..40) {
            0 | 1 => None,
            2 => Some(ABSURD_USAGE),
            3..7 => Some(2 * i64::from(units)),
            _ => Some(random.u32(..=units).into()),
        };
        let is_silent_on_usage = usage.is_none() && random.bool();
        Said {
            status,
            is_silent_on_usage,
            is_garbled: random.u8(..60) == 0,
            is_empty: random.u8(..15) == 0,
            usage,
            end: self.end,
        }
    }
}

impl Provider {
    /// A crash came between the commit and the request.
    pub fn miss(&mut self, call: &ProviderCall, order: &Order) -> Checked {
        let job = self.jobs.entry(call.run_id.clone()).or_default();
        job.note(call, Outcome::NeverArrived);
        if call.step == Step::Send { job.sale.departs(call, order.rate) } else { Ok(()) }
    }

    pub fn note_heard(&mut self, run_id: &str, attempt: u32) {
        let exchanges = self.jobs.get_mut(run_id).into_iter().flat_map(|job| &mut job.exchanges);
        exchanges.filter(|exchange| exchange.attempt == attempt).for_each(|exchange| exchange.is_heard = true);
    }

    /// Returns how long the answer takes, which is at most `left_ms`, and the answer.
    pub fn receive(
        &mut self,
        call: &ProviderCall,
        &Order { tool, units, rate, .. }: &Order,
        now: Millis,
        random: &mut Rng,
    ) -> Checked<(i64, Report)> {
        let job = self.jobs.entry(call.run_id.clone()).or_default();
        let left_ms = call.deadline.since(now);
        if call.step == Step::Reconcile {
            return Ok((20, job.sale.on_chain(call, now, random)));
        }
        if call.step == Step::Send {
            job.sale.departs(call, rate)?;
            job.sale.is_collected = call.payment.is_some() && random.u8(..3) > 0;
            let may_repeat = tool == Tool::Safe || call.payment.is_some() || std::mem::take(&mut job.asked_to_repeat);
            require!(
                job.sends().count() == 0 || may_repeat,
                "{} ({tool:?}) sent its billable request again",
                call.run_id
            );
        }
        let delay_ms = random.i64(1..3_000) >> random.u8(..6);
        let fate = random.u8(..100);
        if fate < 3 || delay_ms >= left_ms {
            job.note(call, Outcome::Silence);
            return Ok((left_ms, Report::Deadline));
        }
        if tool == Tool::Sold && (fate > 90 || (call.payment.is_none() && fate > 15)) {
            job.note(call, Outcome::Broken);
            return Ok((delay_ms, job.sale.offer(call, rate, units, random)));
        }
        let mut answer = |status: u16, random: &mut Rng| {
            let said = job.say(call.step, status, units, random);
            (Outcome::Answered(said), reply(call, said, random))
        };
        let (outcome, report) = match fate {
            3 => (Outcome::NeverArrived, Report::Unreachable),
            4 => (Outcome::NeverArrived, answer(521, random).1),
            5 if random.u8(..3) == 0 => (Outcome::Unstored, Report::NotStored),
            5 => (Outcome::Broken, random.choice([Report::Interrupted, Report::Dropped]).unwrap()),
            6 => (Outcome::Broken, answer(524, random).1),
            7..13 => answer(random.choice([401, 404, 429, 500, 503]).unwrap(), random),
            13..50 if tool == Tool::Repeating => answer(202, random),
            _ => answer(200, random),
        };
        job.note(call, outcome);
        Ok((delay_ms, report))
    }
}

/// What the shell makes of it.
fn reply(call: &ProviderCall, said: Said, random: &mut Rng) -> Report {
    let unusable =
        if said.is_silent_on_usage { Value::Null } else { random.choice([json!(-1), json!("many")]).unwrap() };
    let usage = said.usage.map_or(unusable, Value::from);
    let echo = SECRET.replace('/', random.choice(["/", r"\/", "%2F", "%252F"]).unwrap());
    let mut text =
        json!({"id": "task", "status": said.end, "units": usage, "empty": said.is_empty, "key": echo}).to_string();
    if said.is_garbled {
        text.truncate(9);
    }
    let header = |name: &str| match name {
        "content-type" => Some("text/json".to_owned()),
        "x-request-id" => Some(echo.clone()),
        _ => None,
    };
    let mut intake = Intake::new(&call.terms, &[SECRET], said.status, header);
    let start = intake.push(text.as_bytes()).expect("the reply is small");
    let (reply, end) = intake.finish().expect("the reply is small");
    let body = match call.output_blob.clone() {
        None => Body::Dropped,
        Some(_) if !reply.is_2xx() => Body::Dropped,
        Some(key) if random.u8(..5) == 0 => Body::Blob(key),
        Some(_) => Body::Text(String::from_utf8([start, end].concat()).expect("the reply is text")),
    };
    Report::Replied(Box::new(reply), body)
}
