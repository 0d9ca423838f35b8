//! The workerd process.

use std::{
    fs,
    net::TcpListener,
    os::{
        fd::{AsFd, AsRawFd},
        unix::process::CommandExt,
    },
    process::{Child, Command, ExitStatus, Stdio},
};

use anyhow::{Context, Result};
use rustix::{
    io::{FdFlags, fcntl_setfd},
    process::{Pid, Signal, kill_process},
};
use toolbooth_builder::{control::Control, files::write_if_changed, variables::Variables};

use crate::{
    config::{self, DISKS, VARIABLE_PREFIX},
    folder::Folder,
    options::Choices,
    package::Package,
    traces::Relay,
};

/// Dropping it kills the process.
pub struct Runtime(Child);

/// All that it takes to start the runtime.
pub struct Plan {
    pub package: Package,
    pub folder: Folder,
    pub choices: Choices,
    pub relay: Option<Relay>,
    pub control: Control,
    pub control_listener: TcpListener,
    pub environment: Variables,
    /// The Worker's.
    pub variables: Variables,
}

/// Returns the number that the next child will have it under.
fn hand_down(file: &impl AsFd) -> Result<i32> {
    fcntl_setfd(file, FdFlags::empty())?;
    Ok(file.as_fd().as_raw_fd())
}

impl Runtime {
    /// It must be called on the main thread, because the runtime is killed when the thread that started it ends.
    /// Only the runtime keeps `listener`, so that connections are refused once that has stopped.
    pub fn start(plan: &Plan, listener: TcpListener) -> Result<Self> {
        let Plan { package, folder, choices, relay, control_listener, environment, variables, .. } = plan;
        let config = config::text(package, choices, relay.as_ref(), variables.keys())?;
        let config_file = folder.join("run/config.capnp");
        write_if_changed(&config_file, config.as_bytes())?;
        let mut command = Command::new(package.workerd());
        command.args(["serve", "--experimental", "--import-path"]).arg(package.worker()).arg(config_file);
        command.arg(format!("--socket-fd=http={}", hand_down(&listener)?));
        command.arg(format!("--socket-fd=control={}", hand_down(control_listener)?));
        hand_down(folder.lock_file())?;
        for (service, name) in DISKS {
            fs::create_dir_all(folder.join(name))?;
            command.arg(format!("--directory-path={service}={}", folder.join(name).display()));
        }
        command.env_clear().envs(environment).stdin(Stdio::null());
        command.envs(variables.iter().map(|(name, value)| (format!("{VARIABLE_PREFIX}{name}"), value)));
        // A signal to the server's whole group, such as Ctrl-C, must not reach it before its calls have ended.
        command.process_group(0);
        #[cfg(target_os = "linux")]
        // SAFETY: it makes one system call, which neither allocates nor takes a lock.
        unsafe {
            command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?));
        }
        command.spawn().map(Self).with_context(|| format!("starting {}", package.workerd().display()))
    }

    pub fn exit_status(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.0.try_wait()?)
    }

    /// It answers the requests that it has. In a cluster, it also hands its objects over as each falls quiet.
    pub fn ask_to_stop(&mut self) -> Result<()> {
        if self.exit_status()?.is_none() {
            kill_process(Pid::from_child(&self.0), Signal::TERM)?;
        }
        Ok(())
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}
