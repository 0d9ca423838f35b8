//! What calls are billed for on Cloudflare: rows and requests as the runtime counts them, and the rest on paper.

use std::{path::Path, time::Duration};

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use toolbooth_builder::progress;
use toolbooth_wire::{DAY_MS, MINUTE_MS, SECOND_MS};

use super::{
    Bench,
    calls::Caller,
    load::{Load, ask, drive, request},
    report::{Figure, Target::AtMost},
    server::Server,
};

const CALLS_UNDER_LOAD: u64 = 4_000;
/// Lone calls are this far apart.
const GAP_MS: i64 = 4 * MINUTE_MS;
const LONE_CALLS_A_DAY: u64 = (DAY_MS / GAP_MS) as u64;
/// By then a call's watchdog has rung.
const AFTERMATH_MS: i64 = 11 * SECOND_MS;

/// What the Worker has used so far.
#[derive(Clone, Copy, Deserialize)]
struct Counts {
    rows_written: f64,
    alarms_set: f64,
    rows_read: f64,
    /// Alarms that have rung are among them.
    object_requests: f64,
}

impl Counts {
    fn each_since(self, before: Self, calls: u64) -> Self {
        let each = |count: fn(Self) -> f64| (count(self) - count(before)) / calls as f64;
        Self {
            rows_written: each(|counts| counts.rows_written),
            alarms_set: each(|counts| counts.alarms_set),
            rows_read: each(|counts| counts.rows_read),
            object_requests: each(|counts| counts.object_requests),
        }
    }

    /// Setting an alarm is billed as a row.
    fn rows(self) -> f64 {
        self.rows_written + self.alarms_set
    }

    /// For a million calls that each use this much, at the prices and with the allowances in `docs/cloudflare.md`.
    fn dollars(self) -> f64 {
        const WORKER: f64 = 0.30 + 0.08;
        const OBJECT_TIME: f64 = 1.80;
        const LOG_LINE: f64 = 0.60;
        WORKER + OBJECT_TIME + LOG_LINE + self.rows() + 0.15 * self.object_requests + 0.001 * self.rows_read
    }

    fn print(self, when: &str) {
        let Self { rows_written, alarms_set, rows_read, object_requests } = self;
        progress(&format!(
            "{when}, a call writes {rows_written:.2} rows, sets {alarms_set:.2} alarms, reads {rows_read:.1} rows and makes {object_requests:.2} requests to objects"
        ));
    }
}

/// A gateway with one account, whose clock and alarms the benchmark moves.
struct Timeline {
    server: Server,
    caller: Caller,
}

impl Timeline {
    /// It first lets what the last request set going come to its end.
    fn probe(&self, asked: &Value) -> Result<Counts> {
        let post = |asked: &Value| -> Result<Counts> {
            Ok(serde_json::from_value(ask(self.server.port, &request("POST", "/__probe", "", &asked.to_string()))?)?)
        };
        let mut requests = -1.0;
        while std::mem::replace(&mut requests, post(&json!({}))?.object_requests) != requests {
            std::thread::sleep(Duration::from_millis(10));
        }
        post(asked)
    }

    fn pass(&self, ms: i64) -> Result<Counts> {
        self.probe(&json!({"move_clock_ms": ms}))?;
        self.probe(&json!({}))
    }

    /// A call that is measured finds every object asleep and the edge with nothing in memory, and its provider is slow.
    fn call_now_and_then(&self, numbers: std::ops::Range<u64>, is_measured: bool) -> Result<Counts> {
        for number in numbers {
            let text = format!("{} {number}", if is_measured { "slow" } else { "question" });
            ask(self.server.port, &self.caller.invoke_with(number, &text))?;
            self.probe(&json!({"move_clock_ms": AFTERMATH_MS}))?;
            self.probe(&json!({"move_clock_ms": GAP_MS - AFTERMATH_MS, "forget": is_measured}))?;
        }
        self.probe(&json!({}))
    }
}

impl Bench<'_> {
    fn timeline(&self, site: &Path) -> Result<Timeline> {
        std::fs::remove_dir_all(site.join("storage")).ok();
        let mut variables = self.variables.clone();
        variables.insert("TOOLBOOTH_PROBE_OWN_ALARMS".to_owned(), "true".to_owned());
        let server = Server::direct(site, &variables, Some(toolbooth_ports::pick()?))?;
        Ok(Timeline { caller: Caller::new(server.port)?, server })
    }

    pub(super) fn rows_under_load(&mut self, site: &Path) -> Result<()> {
        let timeline = self.timeline(site)?;
        let before = timeline.pass(AFTERMATH_MS)?;
        let invoke = |number| timeline.caller.invoke(number);
        drive(Load::new(timeline.server.port, &invoke), |count, _| count >= CALLS_UNDER_LOAD)?;
        timeline.pass(AFTERMATH_MS)?;
        let each = timeline.pass(AFTERMATH_MS)?.each_since(before, CALLS_UNDER_LOAD);
        each.print("Under load");
        self.record(Figure::amount("rows written for a call under load", "rows", each.rows(), AtMost(4.0)));
        timeline.caller.check_all_completed()
    }

    /// The day that is measured also erases the results of the same day a week before, and lets their health go.
    pub(super) fn lone_calls(&mut self, site: &Path) -> Result<()> {
        progress("Making three days of calls that are four minutes apart");
        let timeline = self.timeline(site)?;
        timeline.call_now_and_then(0..2 * LONE_CALLS_A_DAY, false)?;
        // The sweep of the first day's results takes a few alarms.
        for ms in [6 * DAY_MS, 1, 1, 1] {
            timeline.pass(ms)?;
        }
        let before = timeline.probe(&json!({"forget": true}))?;
        let after = timeline.call_now_and_then(2 * LONE_CALLS_A_DAY..3 * LONE_CALLS_A_DAY, true)?;
        let each = after.each_since(before, LONE_CALLS_A_DAY);
        each.print("On its own, over its whole life");
        self.record(Figure::amount("a million calls on their own, on paper", "dollars", each.dollars(), AtMost(12.0)));
        timeline.caller.check_all_completed()
    }
}
