//! What calls use up: rows written, and memory under a mixed load.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{
    Bench,
    calls::Caller,
    catalogs::Sample,
    load::{Load, ask, drive, request},
    report::{Figure, Target::AtMost},
    server::Server,
};
use crate::setup::{self, progress, root};

/// By then health has heard of a call, and its watchdog has fired.
const AFTERMATH: Duration = Duration::from_secs(12);

/// What the Worker has used so far.
#[derive(Clone, Copy, Deserialize)]
struct Counts {
    rows_written: f64,
    alarms_set: f64,
    rows_read: f64,
    object_requests: f64,
    wasm_bytes: f64,
}

impl Counts {
    fn read(port: u16) -> Result<Self> {
        std::thread::sleep(AFTERMATH);
        Ok(serde_json::from_value(ask(port, &request("GET", "/__probe", "", ""))?)?)
    }

    /// For a million such calls, at the prices and with the allowances that `docs/deploy.md` explains.
    fn cost_since(&self, before: &Self, calls: u64) -> f64 {
        const WORKER_AND_OBJECT_TIME: f64 = 0.30 + 0.08 + 1.56;
        const LOG_LINE: f64 = 0.60;
        let each = |count: fn(&Self) -> f64| (count(self) - count(before)) / calls as f64;
        // One more row erases the result. One more request is the alarm, and one the report that is sent again.
        let rows = each(|counts| counts.rows_written + counts.alarms_set) + 1.0;
        let requests = each(|counts| counts.object_requests) + 2.0;
        WORKER_AND_OBJECT_TIME + LOG_LINE + rows + 0.15 * requests + 0.001 * each(|counts| counts.rows_read)
    }

    /// Prints what each of the calls since `before` used, and returns its rows. An alarm is billed as one.
    fn rows_each(&self, before: &Self, calls: u64, when: &str) -> f64 {
        let each = |count: fn(&Self) -> f64| (count(self) - count(before)) / calls as f64;
        let rows = each(|counts| counts.rows_written);
        let alarms = each(|counts| counts.alarms_set);
        let read = each(|counts| counts.rows_read);
        let requests = each(|counts| counts.object_requests);
        progress(&format!(
            "{when}, an invoke writes {rows:.2} rows, sets {alarms:.2} alarms, reads {read:.2} rows and makes {requests:.2} requests to objects"
        ));
        rows + alarms
    }
}

impl Bench<'_> {
    pub(super) fn footprint(&mut self, site: &Path, sample: &Sample) -> Result<()> {
        const CALLS: u64 = 2_000;
        /// Enough for health to store what follows from them, as it does once for 32 buckets.
        const LONE_CALLS: u64 = 36;
        let inspector_port = toolbooth_ports::pick()?;
        let ours = Server::direct(site, &self.variables, Some(inspector_port))?;
        let caller = Caller::new(ours.port)?;
        let counts_after = |calls: u64| {
            drive(Load::new(ours.port, &|number| caller.invoke(number)), |count, _| count >= calls)?;
            Counts::read(ours.port)
        };
        let before = Counts::read(ours.port)?;
        let loaded = counts_after(CALLS)?;
        let rows = loaded.rows_each(&before, CALLS, "Under load");
        self.record(Figure::amount("rows written for an invoke, under load", "rows", rows, AtMost(9.0)));
        let mut last = loaded;
        for _ in 0..LONE_CALLS {
            last = counts_after(1)?;
        }
        let rows = last.rows_each(&loaded, LONE_CALLS, "On its own");
        self.record(Figure::amount("rows written for an invoke, on its own", "rows", rows, AtMost(9.0)));
        self.record(Figure::amount(
            "a million calls on their own, on paper",
            "dollars",
            last.cost_since(&loaded, LONE_CALLS),
            AtMost(12.0),
        ));

        let mut watch = setup::node()?;
        let mut watcher = watch
            .arg(root().join("xtask/runtime/buffers.js"))
            .arg(inspector_port.to_string())
            .stdout(Stdio::piped())
            .spawn()?;
        let lines = BufReader::new(watcher.stdout.take().context("the watcher has no output")?).lines();
        let peak = std::thread::spawn(|| {
            lines.filter_map(|line| line.ok()?.strip_prefix("javascript ")?.parse::<u64>().ok()).max()
        });
        let mixed = |number: u64| match number % 200 {
            0 => caller.invoke_with(number, "large"),
            1..=40 => caller.invoke(number),
            41..=120 => self.find(number),
            _ => sample.describe(number),
        };
        let driven = drive(Load::new(ours.port, &mixed), |count, _| count >= 4_000)
            .and(drive(Load::new(ours.port, &|number| caller.invoke_with(number, "large")), |count, _| count >= 20));
        watcher.kill().and_then(|()| watcher.wait())?;
        driven.and(caller.check_all_completed())?;
        // The bundle is one of the buffers, and wasm memory never shrinks.
        let javascript = peak.join().ok().flatten().context("the debugger reported no buffers")? as f64;
        let wasm = Counts::read(ours.port)?.wasm_bytes;
        progress(&format!("JavaScript's heap and buffers peaked at {javascript} bytes, and wasm memory at {wasm}"));
        self.record(Figure::amount("memory under load, 50,000 tools", "MB", (javascript + wasm) / 1e6, AtMost(100.0)));
        Ok(())
    }
}
