//! What a run's end means for a caller who has another tool to try.

use serde::{Deserialize, Serialize};
use toolbooth_terms::Terms;
use toolbooth_wire::{
    RunStatus,
    contract::Effects,
    run::{Origin, Outcome},
};

use crate::record::Run;

/// With these, nothing left the gateway.
const NEVER_SENT: [&str; 2] = ["CREDENTIAL_MISSING", "REQUEST_NOT_BUILT"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sequel {
    Succeeded,
    TryAnother,
    /// It is a write that may have happened, so another tool could do it twice.
    Unknown,
}

impl Run {
    /// For a run that has ended.
    pub fn sequel(&self, terms: &Terms) -> Sequel {
        if self.status == RunStatus::Completed {
            return if self.provider.outcome == Outcome::Empty { Sequel::TryAnother } else { Sequel::Succeeded };
        }
        if terms.connector.effects == Effects::Read || self.surely_did_nothing() {
            return Sequel::TryAnother;
        }
        Sequel::Unknown
    }

    fn surely_did_nothing(&self) -> bool {
        if self.started_at.is_none() {
            return true;
        }
        // A task may have done part of its work, however it ended.
        let (Some(error), None) = (&self.error, &self.provider.task_id) else { return false };
        if self.was_resent || error.code == "OUTCOME_UNKNOWN" || self.status == RunStatus::TimedOut {
            return false;
        }
        let was_turned_down = self.provider.http_status.is_some_and(|status| (400..500).contains(&status));
        let is_safe_again = error.retryable == Some(true);
        was_turned_down || is_safe_again || error.origin == Origin::Client || NEVER_SENT.contains(&error.code.as_str())
    }
}
