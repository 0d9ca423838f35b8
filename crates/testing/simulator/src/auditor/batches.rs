//! Holds each batch to its total and its order, and each item of a job to one success.

use std::collections::{HashMap, HashSet};

use toolbooth_wire::batch::BatchMode;

use crate::{
    Checked, Pico,
    acts::{Job, Order},
};

pub const OVER_TOTAL: &str = "BATCH_TOTAL_EXCEEDED";
/// The numbers in the idempotency keys of a job's calls start anew at this for each step.
const STEP_POSITIONS: usize = 100_000;

/// Of a call in its batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Place {
    step: usize,
    item: usize,
    attempt: usize,
}

struct Entry {
    job: Job,
    /// The calls that have become runs, or been blocked for good.
    passed: HashSet<Place>,
    /// Those that have asked for approval or a connection, and so may come again.
    asking: HashSet<Place>,
    spent: Pico,
    /// By run.
    holds: HashMap<String, (Place, Pico)>,
    /// The run that each step and item has succeeded by.
    successes: HashMap<(usize, usize), String>,
    is_stopped: bool,
}

#[derive(Default)]
pub struct Batches {
    entries: HashMap<String, Entry>,
    /// In order.
    pub ids: Vec<String>,
}

impl Entry {
    fn place(&self, position: usize) -> Place {
        let (step, offset) = (position / STEP_POSITIONS, position % STEP_POSITIONS);
        match (self.job.items, self.job.mode) {
            (0, BatchMode::All) => Place { step, item: offset, attempt: 0 },
            (0, BatchMode::FirstSuccess) => Place { step, item: 0, attempt: offset },
            (items, _) => Place { step, item: offset % items, attempt: offset / items },
        }
    }

    fn order_at(&self, place: Place) -> Option<Order> {
        let Some(step) = self.job.steps.get(place.step) else {
            return self.job.orders.get(place.item + place.attempt).cloned();
        };
        let order = self.job.orders[step.tries.clone()].get(place.attempt)?;
        Some(Order { units: place.item as u32 + 1, ..order.clone() })
    }

    fn check_turn(&self, id: &str, place: Place) -> Checked {
        let later =
            |other: &Place| other.step == place.step && (other.attempt, other.item) >= (place.attempt, place.item);
        let is_in_order = self.asking.contains(&place) || !self.passed.iter().any(later);
        require!(is_in_order && !self.passed.contains(&place), "{place:?} of {id} began twice, or out of order");
        let has_succeeded = self.successes.contains_key(&(place.step, place.item));
        require!(!self.is_stopped && !has_succeeded, "{place:?} of {id} began after a stop or a success");
        let after = self.job.steps.get(place.step).and_then(|step| step.after);
        let mut open = self.holds.values().map(|(other, _)| other);
        let is_early =
            open.any(|other| Some(other.step) == after || (other.step, other.item) == (place.step, place.item));
        require!(!is_early, "{place:?} of {id} began before its earlier try or step had ended");
        Ok(())
    }
}

impl Batches {
    pub fn accepted(&mut self, id: String, job: &Job) -> Checked {
        if let Some((earlier, _)) = self.entries.iter().find(|(_, entry)| entry.job == *job) {
            require!(*earlier == id, "{id} is a second batch under one idempotency key");
            return Ok(());
        }
        self.ids.push(id.clone());
        let (passed, asking, holds, successes) = Default::default();
        self.entries
            .insert(id, Entry { job: job.clone(), passed, asking, spent: 0, holds, successes, is_stopped: false });
        Ok(())
    }

    pub fn last_job(&self) -> Option<(&String, &Job)> {
        self.ids.iter().map(|id| (id, &self.entries[id].job)).rfind(|(_, job)| !job.steps.is_empty())
    }

    pub fn has_asked(&self, id: &str) -> bool {
        !self.entries[id].asking.is_empty()
    }

    pub fn stopped(&mut self, id: &str) {
        self.entries.get_mut(id).expect("only accepted batches are stopped").is_stopped = true;
    }

    /// The batch and the place that a run's idempotency key names.
    fn locate<'a>(&self, idempotency_key: &'a str) -> Option<(&'a str, Place)> {
        let (id, position) = idempotency_key.split_once(':')?;
        Some((id, self.entries.get(id)?.place(position.parse().ok()?)))
    }

    /// What was asked for by the call that a run with this key is.
    pub fn order_of(&self, idempotency_key: &str) -> Option<Order> {
        let (id, place) = self.locate(idempotency_key)?;
        Some(Order { idempotency_key: idempotency_key.to_owned(), ..self.entries[id].order_at(place)? })
    }

    /// The run by which the job that this call's job resumes had succeeded with its item.
    pub fn earlier_success(&self, order: &Order) -> Option<&String> {
        let (id, place) = self.locate(&order.idempotency_key)?;
        self.entries.get(self.entries[id].job.resumes.as_ref()?)?.successes.get(&(place.step, place.item))
    }

    /// Whether the order is a call of a batch whose total would not cover it even with no holds.
    pub fn never_fits(&self, order: &Order, hold: Pico) -> bool {
        self.locate(&order.idempotency_key)
            .is_some_and(|(id, _)| self.entries[id].spent + hold > self.entries[id].job.total)
    }

    pub fn began(&mut self, run_id: &str, order: &Order, hold: Pico, blocked_by: Option<&str>) -> Checked {
        let Some((id, place)) = self.locate(&order.idempotency_key) else { return Ok(()) };
        let entry = self.entries.get_mut(id).expect("its order came from it");
        entry.check_turn(id, place)?;
        match blocked_by {
            Some("APPROVAL_REQUIRED" | "CONNECTION_REQUIRED") if !entry.job.steps.is_empty() => {
                entry.asking.insert(place)
            }
            _ => entry.passed.insert(place),
        };
        entry.holds.extend(blocked_by.is_none().then(|| (run_id.to_owned(), (place, hold))));
        let taken = entry.spent + entry.holds.values().map(|(_, hold)| hold).sum::<Pico>();
        require!(taken <= entry.job.total, "{id} has spent and held {taken}, over its total of {}", entry.job.total);
        Ok(())
    }

    pub fn ended(&mut self, run_id: &str, order: &Order, spent: Pico, has_succeeded: bool) {
        let Some((id, place)) = self.locate(&order.idempotency_key) else { return };
        let entry = self.entries.get_mut(id).expect("it was found above");
        entry.holds.remove(run_id);
        entry.spent += spent;
        entry.successes.extend(has_succeeded.then(|| ((place.step, place.item), run_id.to_owned())));
    }
}
