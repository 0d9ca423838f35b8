//! Ctrl-C, which says how to pick a call up again.

use std::sync::Mutex;

use crate::{
    failure::{Exit, Failure, Outcome},
    gateway::random_text,
    show::inert,
};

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

/// Returns the idempotency key of a call or a batch, which is new if none is given, and the way to report a failure.
/// After Ctrl-C, or a failure that leaves its fate unknown, the user is told how to pick it up again.
pub fn resumable(what: &str, key: Option<String>) -> Outcome<(String, impl Fn(&Failure))> {
    let key = match key {
        Some(key) => key,
        None => format!("cli-{}", &random_text()?[..24]),
    };
    let advice = format!(
        "The {what} may have been accepted. To pick it up without paying twice, run the same command with --idempotency-key {key}"
    );
    on_interrupt(advice.clone());
    let advise = move |failure: &Failure| {
        if failure.exit == Exit::Unavailable {
            eprintln!("{}", inert(&advice));
        }
    };
    Ok((key, advise))
}
