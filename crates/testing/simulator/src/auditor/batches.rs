//! Holds each batch to its total and its order.

use std::collections::HashMap;

use toolbooth_wire::batch::BatchMode;

use crate::{
    Checked, Pico,
    acts::{Job, Order},
};

pub const OVER_TOTAL: &str = "BATCH_TOTAL_EXCEEDED";

struct Entry {
    job: Job,
    /// The calls before this one have begun or been passed over.
    next: usize,
    spent: Pico,
    /// By run.
    holds: HashMap<String, Pico>,
    /// It was stopped, or is a waterfall that has had its success.
    is_over: bool,
}

#[derive(Default)]
pub struct Batches {
    entries: HashMap<String, Entry>,
    /// In order.
    pub ids: Vec<String>,
}

/// The batch and the index that a run's idempotency key names.
fn place(order: &Order) -> Option<(&str, usize)> {
    let (id, index) = order.idempotency_key.split_once(':')?;
    Some((id, index.parse().ok()?))
}

impl Batches {
    pub fn accepted(&mut self, id: String, job: &Job) -> Checked {
        if let Some((earlier, _)) = self.entries.iter().find(|(_, entry)| entry.job == *job) {
            require!(*earlier == id, "{id} is a second batch under one idempotency key");
            return Ok(());
        }
        self.ids.push(id.clone());
        self.entries.insert(id, Entry { job: job.clone(), next: 0, spent: 0, holds: HashMap::new(), is_over: false });
        Ok(())
    }

    pub fn stopped(&mut self, id: &str) {
        self.entries.get_mut(id).expect("only accepted batches are stopped").is_over = true;
    }

    /// What was asked for by the call that a run with this key is.
    pub fn order_of(&self, idempotency_key: &str) -> Option<Order> {
        let (id, index) = idempotency_key.split_once(':')?;
        let order = self.entries.get(id)?.job.orders.get(index.parse::<usize>().ok()?)?;
        Some(Order { idempotency_key: idempotency_key.to_owned(), ..order.clone() })
    }

    /// Whether the order is a call of a batch whose total would not cover it even with no holds.
    pub fn never_fits(&self, order: &Order, hold: Pico) -> bool {
        place(order).is_some_and(|(id, _)| self.entries[id].spent + hold > self.entries[id].job.total)
    }

    /// `hold` is `None` for a blocked run.
    pub fn began(&mut self, run_id: &str, order: &Order, hold: Option<Pico>) -> Checked {
        let Some((id, index)) = place(order) else { return Ok(()) };
        let entry = self.entries.get_mut(id).expect("its order came from it");
        require!(index >= entry.next, "call {index} of {id} began twice, or out of order");
        require!(!entry.is_over, "call {index} of {id} began after a stop or a success");
        require!(
            entry.job.mode == BatchMode::All || entry.holds.is_empty(),
            "{id} ran two steps of a waterfall at once"
        );
        entry.next = index + 1;
        entry.holds.extend(hold.map(|hold| (run_id.to_owned(), hold)));
        let taken = entry.spent + entry.holds.values().sum::<Pico>();
        require!(taken <= entry.job.total, "{id} has spent and held {taken}, over its total of {}", entry.job.total);
        Ok(())
    }

    pub fn ended(&mut self, run_id: &str, order: &Order, spent: Pico, has_succeeded: bool) {
        let Some(entry) = place(order).and_then(|(id, _)| self.entries.get_mut(id)) else { return };
        entry.holds.remove(run_id);
        entry.spent += spent;
        entry.is_over |= has_succeeded && entry.job.mode == BatchMode::FirstSuccess;
    }
}
