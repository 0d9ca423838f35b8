//! What `cargo xtask` and its workbench share: installing tools, and building the catalog and the Worker.

pub mod build;
pub mod local_account;
pub mod model;
pub mod repeats;
pub mod setup;
pub mod site;
pub mod sources;
pub mod variables;
pub mod wasm;

use std::process::ExitCode;

pub fn exit_code(outcome: anyhow::Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
