//! The steps that a check has left. The library's callbacks carry no context, so they are kept for the thread.

use std::cell::Cell;

/// What a check may spend, and what the things cost whose price depends on the schema.
#[derive(Clone, Copy, Default)]
pub struct Tariff {
    pub steps: usize,
    pub per_error: usize,
    /// For each 16 bytes of a member's name.
    pub per_name: usize,
    /// Each error holds a copy of the path to its value.
    pub path_bytes_max: usize,
}

thread_local! {
    static STEPS_LEFT: Cell<usize> = const { Cell::new(0) };
    static TARIFF: Cell<Tariff> = Cell::default();
    static STEPS_SPENT: Cell<usize> = const { Cell::new(0) };
}

/// Returns what `check` gave, and whether it had steps to its end.
pub fn run<T>(tariff: Tariff, check: impl FnOnce() -> T) -> (T, bool) {
    TARIFF.set(tariff);
    STEPS_LEFT.set(tariff.steps);
    let outcome = check();
    STEPS_SPENT.set(STEPS_SPENT.get().saturating_add(tariff.steps.saturating_sub(STEPS_LEFT.get())));
    (outcome, STEPS_LEFT.get() > 0)
}

/// Returns what `work` gave, and the steps of all the checks that it made.
pub fn counting_steps<T>(work: impl FnOnce() -> T) -> (T, usize) {
    STEPS_SPENT.set(0);
    (work(), STEPS_SPENT.get())
}

pub fn tariff() -> Tariff {
    TARIFF.get()
}

/// Returns whether the check may go on.
pub fn spend(steps: usize) -> bool {
    let left = STEPS_LEFT.get().saturating_sub(steps);
    STEPS_LEFT.set(left);
    left > 0
}

pub fn exhaust() {
    STEPS_LEFT.set(0);
}

pub fn spend_on_text(text: &str) -> bool {
    spend((text.len() / 16).saturating_add(1))
}
