//! A provider that may hang, lie or double its usage, and that remembers what it was sent and what it said.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use serde_json::{Value, json};
use toolbooth_account::effect::ProviderCall;
use toolbooth_run::{Body, Report, Step};
use toolbooth_terms::reply::Intake;

use crate::{Checked, tools::Tool};

#[derive(Default)]
pub struct Provider {
    pub jobs: HashMap<String, Job>,
    /// What is in object storage.
    pub blobs: BTreeSet<String>,
}

#[derive(Default)]
pub struct Job {
    pub sends: u32,
    asked_to_repeat: bool,
    cancelled: bool,
    end: Option<&'static str>,
    /// Every usage that it reported.
    pub told: Vec<i64>,
    /// Some reply had no usable usage.
    pub withheld: bool,
}

impl Provider {
    /// Returns how long the answer takes, and the answer.
    pub fn receive(&mut self, call: &ProviderCall, tool: Tool, units: u32, random: &mut Rng) -> Checked<(i64, Report)> {
        let job = self.jobs.entry(call.run_id.clone()).or_default();
        if call.step == Step::Send {
            job.sends += 1;
            let may_repeat = tool == Tool::Safe || std::mem::take(&mut job.asked_to_repeat);
            require!(job.sends == 1 || may_repeat, "{} ({tool:?}) sent its billable request again", call.run_id);
        }
        let delay_ms = random.i64(1..3_000) >> random.u8(..6);
        let status = match random.u8(..100) {
            0..3 => return Ok((i64::MAX, Report::Deadline)),
            3..5 => return Ok((delay_ms, Report::Unreachable)),
            5 => return Ok((delay_ms, random.choice([Report::Interrupted, Report::NotStored]).unwrap())),
            6..12 => random.choice([401, 404, 429, 500, 503]).unwrap(),
            12..50 if tool == Tool::Repeating => 202,
            _ => 200,
        };
        job.asked_to_repeat = status == 202;
        job.cancelled |= status == 200 && matches!(call.step, Step::Cancel | Step::Cleanup);
        if call.step == Step::Poll && job.end.is_none() && random.u8(..4) == 0 {
            job.end = random.choice(if job.cancelled {
                ["cancelled", "cancelled", "done"]
            } else {
                ["done", "done", "failed"]
            });
        }
        let usage = match random.u8(..20) {
            0 => random.choice([Value::Null, json!(-1), json!("many")]).unwrap(),
            1 | 2 => json!(2 * units),
            _ => json!(random.u32(..=units)),
        };
        match usage.as_i64().filter(|usage| *usage >= 0) {
            Some(usage) => job.told.push(usage),
            None => job.withheld = true,
        }
        let mut text =
            json!({"id": "task", "status": job.end, "units": usage, "empty": random.u8(..15) == 0}).to_string();
        text.truncate(if random.u8(..60) == 0 { 9 } else { text.len() });

        let mut intake =
            Intake::new(&call.terms, None, status, |name| (name == "content-type").then(|| "text/json".into()));
        let (reply, _) = intake.push(text.as_bytes()).and(intake.finish()).expect("the reply is small");
        let body = match call.output_blob.clone() {
            None => Body::Dropped,
            Some(_) if !reply.is_2xx() => Body::Dropped,
            Some(key) if random.u8(..5) == 0 => Body::Blob(key),
            Some(_) => Body::Text(text),
        };
        Ok((delay_ms, Report::Replied(Box::new(reply), body)))
    }
}
