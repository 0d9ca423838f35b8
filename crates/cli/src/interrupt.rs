//! Ctrl-C, which says how to pick a call up again.

use std::sync::Mutex;

use crate::{failure::Exit, show::inert};

static RESUME: Mutex<String> = Mutex::new(String::new());

/// What Ctrl-C prints from now on.
pub fn on_interrupt(advice: String) {
    *RESUME.lock().expect("no holder panics") = advice;
    // It fails only when it is already set.
    ctrlc::set_handler(|| {
        eprintln!("\nInterrupted. {}", inert(&RESUME.lock().expect("no holder panics")));
        std::process::exit(Exit::Interrupted as i32);
    })
    .ok();
}
