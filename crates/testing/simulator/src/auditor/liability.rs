//! Works out who pays for a run from what its provider saw and said.
//!
//! Of the receipt it takes only the status, and only where time alone decided between endings.

use toolbooth_run::Step;
use toolbooth_wire::RunStatus;

use crate::{
    provider::{Exchange, Job, Outcome, Said},
    tools::Tool,
};

/// With the units used, if they are known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Liability {
    Nobody,
    Customer(i64),
    Operator(Option<i64>),
}

const UNKNOWN: Liability = Liability::Operator(None);

fn customer(usage: Option<i64>) -> Liability {
    usage.map_or(UNKNOWN, Liability::Customer)
}

impl Exchange {
    /// A usable answer that the account has.
    fn accepted(&self) -> Option<Said> {
        match self.outcome {
            Outcome::Answered(said) if self.is_heard && said.status == 200 && !said.is_garbled => Some(said),
            _ => None,
        }
    }

    /// The account cannot know whether the provider acted.
    fn is_in_doubt(&self) -> bool {
        !self.is_heard || matches!(self.outcome, Outcome::Broken | Outcome::Unstored)
    }
}

/// An answer went unheard or unstored, the operator's key was refused, or the wallet was empty.
pub fn met_a_platform_fault(job: &Job) -> bool {
    let is_at_fault = |exchange: &Exchange| match exchange.outcome {
        Outcome::Unstored | Outcome::Answered(Said { status: 401, .. }) => true,
        _ => !exchange.is_heard,
    };
    job.sale.found_wallet_empty || job.exchanges.iter().any(is_at_fault)
}

pub fn lost_its_last_send(job: &Job) -> bool {
    job.sends().next_back().is_some_and(|send| !send.is_heard || matches!(send.outcome, Outcome::Unstored))
}

pub fn of(job: &Job, tool: Tool, units: u32, status: RunStatus) -> Liability {
    let mut sends = job.sends().rev();
    let Some(last) = sends.next() else { return Liability::Nobody };
    if tool == Tool::Sold {
        let is_delivered = last.accepted().is_some_and(|said| !said.is_empty);
        return match job.sale.paid.map(i64::from) {
            None => Liability::Nobody,
            Some(paid) if is_delivered => Liability::Customer(paid),
            paid => Liability::Operator(paid),
        };
    }
    let was_in_doubt = sends.any(Exchange::is_in_doubt);
    let flat = Liability::Customer(units.into());
    let timeout = match tool {
        _ if was_in_doubt => UNKNOWN,
        Tool::Flat => flat,
        Tool::Task | Tool::LateTask => UNKNOWN,
        _ => Liability::Nobody,
    };
    if !last.is_heard {
        return if status == RunStatus::TimedOut { timeout } else { UNKNOWN };
    }
    let said = match last.outcome {
        Outcome::Answered(said) => said,
        Outcome::Silence => return timeout,
        Outcome::NeverArrived if !was_in_doubt => return Liability::Nobody,
        Outcome::NeverArrived | Outcome::Broken | Outcome::Unstored => return UNKNOWN,
    };
    match said.status {
        202 => timeout,
        401 | 429 | 500.. if was_in_doubt => UNKNOWN,
        404 | 500.. if tool == Tool::Flat => flat,
        307.. => Liability::Nobody,
        _ if said.is_garbled => UNKNOWN,
        _ if tool.is_task() => of_task(job, tool, status),
        _ if said.is_empty => Liability::Nobody,
        _ if tool == Tool::Flat => flat,
        _ => customer(said.usage),
    }
}

fn of_task(job: &Job, tool: Tool, status: RunStatus) -> Liability {
    let last_of = |steps: &[Step]| {
        job.exchanges.iter().rev().filter(|exchange| steps.contains(&exchange.step)).find_map(Exchange::accepted)
    };
    let Some(polled) = last_of(&[Step::Send, Step::Poll]) else { return UNKNOWN };
    let costed = last_of(&[Step::Recost]).filter(|said| !said.is_silent_on_usage).unwrap_or(polled);
    let usage = costed.usage;
    let took_a_cancel = job.exchanges.iter().any(|exchange| {
        let was_taken = matches!(exchange.outcome, Outcome::Answered(said) if said.status == 200);
        exchange.step == Step::Cancel && exchange.is_heard && was_taken
    });
    let stop = if tool == Tool::Task { customer(usage) } else { Liability::Operator(usage) };
    let result = if tool == Tool::Task { Some(polled) } else { last_of(&[Step::Fetch]) };
    match (polled.end, status) {
        (Some("done"), _) => match result {
            Some(result) if result.is_empty => Liability::Nobody,
            Some(result) if costed.is_silent_on_usage => customer(result.usage),
            Some(_) => customer(usage),
            None => Liability::Operator(usage),
        },
        (Some("failed"), _) if !took_a_cancel => Liability::Nobody,
        (Some(_), _) | (None, RunStatus::Stopped) => stop,
        (None, RunStatus::TimedOut) => Liability::Operator(usage),
        (None, _) => UNKNOWN,
    }
}
