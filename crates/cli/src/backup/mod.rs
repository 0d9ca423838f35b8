//! Exports accounts to a folder, and restores them from one. Both go on from where they were stopped.

pub mod export;
mod folder;
mod parts;
pub mod restore;
#[cfg(test)]
mod tests;

use std::{cell::Cell, io::IsTerminal, time::Instant};

use serde_json::{Value, json};

use crate::{
    failure::{Exit, Failure, Outcome},
    gateway::Gateway,
    show::inert,
};

fn path<'a>(account_id: &'a str, rest: &[&'a str]) -> Vec<&'a str> {
    [&["admin", "v1", "accounts", account_id], rest].concat()
}

/// Calls `each` for every item of a list that comes in pages.
fn for_all(
    gateway: &Gateway,
    path: &[&str],
    list: &str,
    mut query: Value,
    mut each: impl FnMut(&Value) -> Outcome,
) -> Outcome {
    loop {
        let page = gateway.call("GET", path, &query)?.json;
        page[list].as_array().into_iter().flatten().try_for_each(&mut each)?;
        query["cursor"] = json!(page["next_cursor"]);
        if query["cursor"].is_null() {
            return Ok(());
        }
    }
}

/// Whether the failure with one account would be the same with every other.
fn stops_all(failure: &Failure, gateway: &Gateway) -> bool {
    match failure.exit {
        Exit::NotAllowed => true,
        Exit::Unavailable => gateway.call("GET", &["admin", "v1", "disabled"], ()).is_err(),
        _ => false,
    }
}

/// One line on a terminal, and a line every few seconds anywhere else.
struct Progress {
    subject: String,
    shown_at: Cell<Option<Instant>>,
}

impl Progress {
    fn of(account_id: &str, index: usize, count: usize) -> Self {
        Self { subject: inert(&format!("[{}/{count}] {account_id}", index + 1)), shown_at: Cell::new(None) }
    }

    fn show(&self, state: &str) {
        if std::io::stderr().is_terminal() {
            eprint!("\r\x1b[K{}: {state}", self.subject);
        } else if self.shown_at.get().is_none_or(|at| at.elapsed().as_secs() >= 5) {
            self.shown_at.set(Some(Instant::now()));
            eprintln!("{}: {state}", self.subject);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if std::io::stderr().is_terminal() {
            eprint!("\r\x1b[K");
        }
    }
}
