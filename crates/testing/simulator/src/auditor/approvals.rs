//! Holds each approval to one run of one request, within a day.

use toolbooth_wire::{
    DAY_MS, Millis,
    approval::{ApprovalStatus, Verdict},
    run::Run,
};

use super::connections::{Connection, Connections};
use crate::{
    Checked, Pico,
    acts::{Order, Question, approval_mark},
};

pub const REQUIRED: &str = "APPROVAL_REQUIRED";

/// A call, as the owner would be shown it.
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub order: &'a Order,
    pub hold: Pico,
    pub connection: Option<Connection>,
    pub connections: &'a Connections,
    pub is_asked_for_by_rule: bool,
}

impl Claim<'_> {
    pub fn needs_approval(&self) -> bool {
        self.is_asked_for_by_rule
            || approval_mark((self.order.key, self.order.app)).is_some_and(|mark| self.hold > mark)
    }
}

struct Entry {
    id: String,
    request: String,
    most: Pico,
    connection: Option<Connection>,
    status: ApprovalStatus,
    asked_at: Millis,
    ends_at: Millis,
}

#[derive(Default)]
pub struct Approvals {
    entries: Vec<Entry>,
    /// In order.
    pub questions: Vec<Question>,
}

impl Approvals {
    /// The place of the one that speaks for this call.
    fn standing(&self, claim: Claim<'_>, now: Millis) -> Option<usize> {
        let request = claim.order.fingerprint();
        let is_live =
            |entry: &Entry| entry.request == request && entry.status != ApprovalStatus::Used && now < entry.ends_at;
        let newest = self.entries.iter().rposition(is_live)?;
        let entry = &self.entries[newest];
        let is_same_account =
            claim.connection == entry.connection && !claim.connections.has_changed(claim.connection, entry.asked_at);
        let is_as_shown = claim.hold <= entry.most && is_same_account;
        (entry.status == ApprovalStatus::Denied || is_as_shown).then_some(newest)
    }

    /// Why the order must be blocked, if it must.
    pub fn obstacle(&self, claim: Claim<'_>, now: Millis) -> Option<&'static str> {
        if !claim.needs_approval() {
            return None;
        }
        match self.standing(claim, now).map(|place| self.entries[place].status) {
            Some(ApprovalStatus::Approved) => None,
            Some(ApprovalStatus::Denied) => Some("APPROVAL_DENIED"),
            _ => Some(REQUIRED),
        }
    }

    /// For a run that was blocked exactly if it had to be.
    pub fn began(&mut self, run: &Run, claim: Claim<'_>, blocked_by: Option<&str>) -> Checked {
        let Claim { order, hold, connection, .. } = claim;
        let standing = self.standing(claim, run.created_at).filter(|_| claim.needs_approval());
        let details = run.error.as_ref().and_then(|error| error.details.as_ref());
        let id = details.and_then(|details| details.get("approval_id")?.as_str()).unwrap_or_default().to_owned();
        match (blocked_by, standing) {
            (None, Some(place)) => self.entries[place].status = ApprovalStatus::Used,
            (Some(REQUIRED), Some(place)) => require!(self.entries[place].id == id, "asking twice made {id} as well"),
            (Some(REQUIRED), None) => {
                self.questions.push(Question { approval_id: id.clone(), order: order.clone() });
                let ends_at = run.created_at.plus(DAY_MS);
                self.entries.push(Entry {
                    id,
                    request: order.fingerprint(),
                    most: hold,
                    connection,
                    status: ApprovalStatus::Pending,
                    asked_at: run.created_at,
                    ends_at,
                });
            }
            _ => {}
        }
        Ok(())
    }

    pub fn decided(&mut self, id: &str, verdict: Verdict, now: Millis) {
        let pending = self.entries.iter_mut().find(|entry| entry.id == id && entry.status == ApprovalStatus::Pending);
        let Some(entry) = pending else { return };
        entry.status = if verdict == Verdict::Approve { ApprovalStatus::Approved } else { ApprovalStatus::Denied };
        entry.ends_at = now.plus(DAY_MS);
    }

    pub fn used(&self) -> usize {
        self.entries.iter().filter(|entry| entry.status == ApprovalStatus::Used).count()
    }
}
