//! What `cargo xtask` and `toolbooth-server` share: reading sources and settings, building a catalog, and watching it.

pub mod control;
pub mod files;
mod home;
pub mod loopback;
pub mod model;
pub mod recipe;
pub mod release;
pub mod repeats;
pub mod sources;
pub mod variables;
pub mod watch;

use std::process::ExitCode;

pub use self::home::Home;

pub fn progress(message: &str) {
    eprintln!("==> {message}");
}

pub fn exit_code(outcome: anyhow::Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
