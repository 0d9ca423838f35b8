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
    load::{ask, drive, request},
    report::{Figure, Target::AtMost},
    server::{self, Server},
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
        const LONE_CALLS: u64 = 5;
        let inspector_port = server::free_port()?;
        let ours = Server::probed(site, &self.variables, inspector_port)?;
        let caller = Caller::new(ours.port)?;
        let counts_after = |calls: u64| {
            drive(ours.port, &|number| caller.invoke(number), |count, _| count >= calls)?;
            Counts::read(ours.port)
        };
        let before = Counts::read(ours.port)?;
        let loaded = counts_after(CALLS)?;
        let rows = loaded.rows_each(&before, CALLS, "Under load");
        self.record(Figure::amount("rows written for an invoke, under load", "rows", rows, AtMost(12.0)));
        let mut last = loaded;
        for _ in 0..LONE_CALLS {
            last = counts_after(1)?;
        }
        let rows = last.rows_each(&loaded, LONE_CALLS, "On its own");
        self.record(Figure::amount("rows written for an invoke, on its own", "rows", rows, AtMost(12.0)));

        let mut watch = setup::node()?;
        let mut watcher = watch
            .arg(root().join("xtask/runtime/buffers.js"))
            .arg(inspector_port.to_string())
            .stdout(Stdio::piped())
            .spawn()?;
        let lines = BufReader::new(watcher.stdout.take().context("the watcher has no output")?).lines();
        let peak = std::thread::spawn(|| {
            lines.filter_map(|line| line.ok()?.strip_prefix("buffers ")?.parse::<u64>().ok()).max()
        });
        let mixed = |number: u64| match number % 200 {
            0 => caller.invoke_with(number, "large"),
            1..=40 => caller.invoke(number),
            41..=120 => self.find(number),
            _ => sample.describe(number),
        };
        let driven = drive(ours.port, &mixed, |count, _| count >= 4_000).and(drive(
            ours.port,
            &|number| caller.invoke_with(number, "large"),
            |count, _| count >= 20,
        ));
        watcher.kill().and_then(|()| watcher.wait())?;
        driven.and(caller.check_all_completed())?;
        // The bundle is one of the buffers, and wasm memory never shrinks.
        let buffers = peak.join().ok().flatten().context("the debugger reported no buffers")? as f64;
        let wasm = Counts::read(ours.port)?.wasm_bytes;
        progress(&format!("Buffers peaked at {buffers} bytes, and wasm memory at {wasm}"));
        self.record(Figure::amount("memory under load, 50,000 tools", "MB", (buffers + wasm) / 1e6, AtMost(110.0)));
        Ok(())
    }
}
