//! Running totals that start again each day or month.

use serde::{Deserialize, Serialize};
use toolbooth_wire::{Millis, Usd, account::Period};

/// A value for the period that starts at a time. Only the newest period is kept, as no call can join an older one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Periodic<T>(Millis, T);

impl<T: Default + Clone> Periodic<T> {
    pub fn of(&self, start: Millis) -> T {
        if self.0 == start { self.1.clone() } else { T::default() }
    }

    pub fn change(&mut self, start: Millis, change: impl FnOnce(&mut T)) {
        if start > self.0 {
            *self = Self(start, T::default());
        }
        if start == self.0 {
            change(&mut self.1);
        }
    }
}

/// Settled spend, less refunds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    day: Periodic<Usd>,
    month: Periodic<Usd>,
    total: Usd,
}

impl Spend {
    /// Spend belongs to the period in which its run was accepted.
    pub fn change(&mut self, accepted_at: Millis, change: impl Fn(Usd) -> Usd) {
        self.day.change(accepted_at.day_start(), |spent| *spent = change(*spent));
        self.month.change(accepted_at.month_start(), |spent| *spent = change(*spent));
        self.total = change(self.total);
    }

    pub fn of(&self, period: Period, now: Millis) -> Usd {
        match period {
            Period::Day => self.day.of(now.day_start()),
            Period::Month => self.month.of(now.month_start()),
            Period::Total | Period::Session => self.total,
        }
    }
}
