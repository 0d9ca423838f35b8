//! What `cargo xtask` and its workbench share: installing tools, and building the Worker.

pub mod build;
pub mod local_account;
pub mod setup;
pub mod site;
pub mod wasm;
