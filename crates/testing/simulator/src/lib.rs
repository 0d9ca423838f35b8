//! Drives the real account, on real SQL, through seeded faults. An auditor with its own books checks the
//! promises after every step. Nothing here reads a clock, so a seed always replays.

/// Ends the simulation with a finding unless the condition holds.
macro_rules! require {
    ($holds:expr, $($finding:tt)+) => {
        if $holds {} else {
            return Err(format!($($finding)+));
        }
    };
}

mod archive;
mod auditor;
mod bank;
mod callers;
mod directory;
mod provider;
mod seller;
mod storage;
mod tools;
mod world;

use std::collections::BTreeMap;

/// Whole picodollars: the auditor shares no arithmetic with what it checks.
type Pico = i128;
type Checked<T = ()> = Result<T, String>;

/// How often each thing happened, which shows what a clean run covered.
#[derive(Debug, Default, PartialEq)]
pub struct Tally(pub BTreeMap<String, u64>);

impl Tally {
    fn note(&mut self, what: &str) {
        *self.0.entry(what.to_owned()).or_default() += 1;
    }

    pub fn of(&self, what: &str) -> u64 {
        self.0.get(what).copied().unwrap_or(0)
    }
}

/// One account's life. The error is the first broken promise.
pub fn simulate(seed: u64, tally: &mut Tally) -> Checked {
    world::World::new(seed, tally)?.live()
}

fn usd(pico: Pico) -> toolbooth_wire::Usd {
    format!("{}.{:012}", pico / 10i128.pow(12), pico % 10i128.pow(12)).parse().expect("the amount is in range")
}

fn pico(usd: toolbooth_wire::Usd) -> Pico {
    let text = usd.to_string();
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    format!("{whole}{fraction:0<12}").parse().expect("an amount is digits")
}
