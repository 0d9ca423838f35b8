//! Looks after a running gateway: it passes on new catalogs, watches the disk, starts the runtime again if that dies,
//! and stops it gently.

use std::{
    net::TcpListener,
    sync::mpsc::Receiver,
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use toolbooth_builder::{progress, variables::Variables};
use toolbooth_wire::{
    closure::{CLOSURE_SETTING, Closure},
    json,
};

use crate::{
    disk::Disk,
    runtime::{Plan, Runtime},
};

const TICK: Duration = Duration::from_millis(100);
const RESTART_PAUSE: Duration = Duration::from_secs(1);
const ANSWER_TIME_MAX: Duration = Duration::from_secs(5);
/// How long the calls under way get to end.
const DRAIN_TIME_MAX: Duration = Duration::from_secs(300);
/// How long a single node then waits for its connections, which is more than any request asks to wait.
const CLOSE_TIME_MAX: Duration = Duration::from_secs(65);

pub enum Event {
    Stop,
    Catalog { bundle: Vec<u8>, settings: Variables },
}

pub struct Node {
    plan: Plan,
    disk: Disk,
    inbox: Receiver<Event>,
    is_stopping: bool,
    /// As the Worker has it.
    closure: Option<Closure>,
    /// A catalog that the Worker has yet to be given.
    next_bundle: Option<Vec<u8>>,
    /// The providers' settings that go with it.
    next_settings: Variables,
}

fn closure_variable(closure: Option<Closure>) -> Variables {
    [(CLOSURE_SETTING.to_owned(), closure.as_ref().map(json::name).unwrap_or_default())].into()
}

impl Node {
    pub fn new(plan: Plan, disk: Disk, inbox: Receiver<Event>) -> Self {
        Self {
            plan,
            disk,
            inbox,
            is_stopping: false,
            closure: None,
            next_bundle: None,
            next_settings: Variables::new(),
        }
    }

    /// Returns when it has been stopped.
    pub fn run(mut self, listener: TcpListener, greeting: &str) -> Result<()> {
        let Some(mut runtime) = self.start(listener)? else { return Ok(()) };
        println!("{greeting}");
        while !self.is_told_to_stop_within(TICK) {
            if let Some(status) = runtime.exit_status()? {
                eprintln!("error: the runtime ended with {status}, and is started again");
                let Some(next) = self.start_again() else { return Ok(()) };
                runtime = next;
            } else if let Err(error) = self.keep_current() {
                eprintln!("error: {error:#}");
            }
        }
        self.stop(runtime)
    }

    fn is_told_to_stop_within(&mut self, time: Duration) -> bool {
        match self.inbox.recv_timeout(time) {
            Ok(Event::Stop) => return true,
            Ok(Event::Catalog { bundle, settings }) => {
                self.next_bundle = Some(bundle);
                self.next_settings.extend(settings);
            }
            Err(_) => {}
        }
        false
    }

    fn disk_closure(&self) -> Option<Closure> {
        self.disk.is_full().then_some(Closure::DiskFull)
    }

    /// Returns once it serves. `None` if the node is told to stop first.
    fn start(&mut self, listener: TcpListener) -> Result<Option<Runtime>> {
        self.disk.look()?;
        self.closure = self.disk_closure();
        self.plan.variables.extend(self.next_settings.clone());
        self.plan.variables.extend(closure_variable(self.closure));
        let mut runtime = Runtime::start(&self.plan, listener)?;
        while self.plan.control.runs_to_finish(TICK).is_err() {
            if let Some(status) = runtime.exit_status()? {
                bail!("the runtime could not start, and ended with {status}");
            }
            if self.is_told_to_stop_within(Duration::from_millis(1)) {
                return self.stop(runtime).map(|()| None);
            }
        }
        Ok(Some(runtime))
    }

    /// A node of a cluster ends when it loses its bucket, and cannot start until that is back.
    fn start_again(&mut self) -> Option<Runtime> {
        while !self.is_stopping && !self.is_told_to_stop_within(RESTART_PAUSE) {
            let listener = TcpListener::bind(self.plan.choices.listen).map_err(anyhow::Error::from);
            match listener.and_then(|listener| self.start(listener)) {
                Ok(runtime) => return runtime.inspect(|_| progress("The runtime is serving again")),
                Err(error) => eprintln!("error: {error:#}"),
            }
        }
        None
    }

    /// What fails is tried again at the next tick.
    fn keep_current(&mut self) -> Result<()> {
        if let Some(bundle) = &self.next_bundle {
            self.plan.control.change_catalog(bundle, &self.next_settings)?;
            self.next_bundle = None;
            progress("Serving the new catalog");
        }
        self.disk.look()?;
        self.close(self.disk_closure())
    }

    fn close(&mut self, closure: Option<Closure>) -> Result<()> {
        if closure != self.closure {
            self.plan.control.change_settings(&closure_variable(closure))?;
            self.closure = closure;
        }
        Ok(())
    }

    /// By itself a single workerd waits only for its connections, and not for a call whose caller has been told to come
    /// back. In a cluster it waits for those too, and passes new requests on.
    fn stop(&mut self, mut runtime: Runtime) -> Result<()> {
        self.is_stopping = true;
        progress("Stopping once the calls under way have ended. Another signal stops it at once");
        let is_in_cluster = self.plan.choices.cluster.is_some();
        let closure = if is_in_cluster { Closure::LeavingCluster } else { Closure::Stopping };
        let is_listening =
            runtime.exit_status()?.is_none() && self.plan.control.runs_to_finish(ANSWER_TIME_MAX).is_ok();
        if is_listening && self.close(Some(closure)).is_ok() && !is_in_cluster {
            let control = self.plan.control.clone();
            let has_calls = || control.runs_to_finish(ANSWER_TIME_MAX).is_ok_and(|runs| runs > 0);
            self.wait_until(DRAIN_TIME_MAX, || Ok(!has_calls()))?;
        }
        runtime.ask_to_stop()?;
        let time_max = if is_in_cluster { Duration::MAX } else { CLOSE_TIME_MAX };
        self.wait_until(time_max, || Ok(runtime.exit_status()?.is_some()))
    }

    fn wait_until(&mut self, time_max: Duration, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
        let started = Instant::now();
        while !is_done()? && started.elapsed() < time_max {
            ensure!(!self.is_told_to_stop_within(TICK / 4), "it was stopped before its calls had ended");
        }
        Ok(())
    }
}
