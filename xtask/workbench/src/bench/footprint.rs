//! Memory under a mixed load.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::Stdio,
};

use anyhow::{Context, Result};
use toolbooth_builder::progress;

use super::{
    Bench,
    calls::Caller,
    catalogs::Sample,
    load::{Load, ask, drive, request},
    report::{Figure, Target::AtMost},
    server::Server,
};
use crate::setup::{self, root};

impl Bench<'_> {
    pub(super) fn footprint(&mut self, site: &Path, sample: &Sample) -> Result<()> {
        let inspector_port = toolbooth_ports::pick()?;
        let ours = Server::direct(site, &self.variables, Some(inspector_port))?;
        let caller = Caller::new(ours.port)?;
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
        let wasm =
            ask(ours.port, &request("GET", "/__probe", "", ""))?["wasm_bytes"].as_f64().context("the probe failed")?;
        progress(&format!("JavaScript's heap and buffers peaked at {javascript} bytes, and wasm memory at {wasm}"));
        self.record(Figure::amount("memory under load, 50,000 tools", "MB", (javascript + wasm) / 1e6, AtMost(100.0)));
        Ok(())
    }
}
