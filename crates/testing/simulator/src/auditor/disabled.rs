//! The operator's switch for one tool, which accounts learn of by asking.

use toolbooth_wire::Millis;

use crate::{Checked, tools::Tool};

pub const SWITCHED: Tool = Tool::Paced;
/// The most that an account's copy may lag while the directory answers.
const LAG_MS: i64 = 2_000;
/// And after it has not.
const LAG_AFTER_FAILURE_MS: i64 = 11_000;

#[derive(Default)]
pub struct Disabled {
    is_disabled: bool,
    changed_at: Millis,
    failed_at: Millis,
}

impl Disabled {
    pub fn set(&mut self, is_disabled: bool, now: Millis) {
        if is_disabled != self.is_disabled {
            self.is_disabled = is_disabled;
            self.changed_at = now;
        }
    }

    pub fn note_failure(&mut self, now: Millis) {
        self.failed_at = now;
    }

    /// Judges an account that acts on the belief that `tool` is disabled, or that it is not.
    pub fn check_belief(&self, tool: Tool, is_disabled: bool, more_lag_ms: i64, now: Millis) -> Checked {
        let may_lag =
            now.since(self.changed_at) <= LAG_MS + more_lag_ms || now.since(self.failed_at) <= LAG_AFTER_FAILURE_MS;
        require!(
            is_disabled == (self.is_disabled && tool == SWITCHED) || may_lag,
            "{tool:?} was taken to be disabled: {is_disabled}"
        );
        Ok(())
    }
}
