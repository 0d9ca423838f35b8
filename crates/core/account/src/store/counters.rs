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

    /// Of whichever period was the last to change.
    pub fn latest(&self) -> &T {
        &self.1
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
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    day: Periodic<Usd>,
    month: Periodic<Usd>,
    total: Usd,
    /// What the same spender's runs have lost the operator, counted in the same way.
    losses: Option<Box<Spend>>,
    /// The same by the day on which the runs ended, as the account's allowance is counted.
    losses_by_end: Option<Periodic<Usd>>,
}

impl Spend {
    /// Spend belongs to the period in which its run was accepted.
    pub fn change(&mut self, accepted_at: Millis, change: impl Fn(Usd) -> Usd) {
        self.day.change(accepted_at.day_start(), |spent| *spent = change(*spent));
        self.month.change(accepted_at.month_start(), |spent| *spent = change(*spent));
        self.total = change(self.total);
    }

    pub fn add(&mut self, other: &Self) {
        let Self { day: Periodic(day, of_day), month: Periodic(month, of_month), total, .. } = other;
        self.day.change(*day, |spent| *spent = spent.saturating_add(*of_day));
        self.month.change(*month, |spent| *spent = spent.saturating_add(*of_month));
        self.total = self.total.saturating_add(*total);
    }

    pub fn change_losses(&mut self, accepted_at: Millis, ended_at: Millis, change: impl Fn(Usd) -> Usd) {
        self.losses.get_or_insert_default().change(accepted_at, &change);
        self.losses_by_end.get_or_insert_default().change(ended_at.day_start(), |lost| *lost = change(*lost));
    }

    pub fn lost_of_allowance(&self, now: Millis) -> Usd {
        self.losses_by_end.as_ref().map_or(Usd::ZERO, |losses| losses.of(now.day_start()))
    }

    pub fn lost(&self, period: Period, now: Millis) -> Usd {
        self.losses.as_ref().map_or(Usd::ZERO, |losses| losses.of(period, now))
    }

    pub fn of(&self, period: Period, now: Millis) -> Usd {
        match period {
            Period::Day => self.day.of(now.day_start()),
            Period::Month => self.month.of(now.month_start()),
            Period::Total | Period::Session => self.total,
        }
    }
}
