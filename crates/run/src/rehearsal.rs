//! Plays recorded replies through the state machine, so that the build can check what a run would cost.

use toolbooth_terms::{
    Plan, Terms,
    bill::{Bill, Deal, Hold},
    reply::Reply,
};
use toolbooth_wire::{
    Millis, Usd,
    run::{Caller, Channel, Outcome, RunStatus},
};

use crate::{Body, Event, Progress, Report, Run, advance};

/// The replies answer the run's requests in order. It is an error if there are too few or too many.
pub fn rehearse(terms: &Terms, plan: Plan, replies: Vec<Reply>) -> Result<(RunStatus, Outcome, Bill), String> {
    let hold = Hold::new(&terms.price, &plan.tariff, Deal::Standard).ok_or("its hold overflows")?;
    let now = Millis(0);
    let mut run = Run {
        seq: 0,
        id: String::new(),
        status: RunStatus::Running,
        terms_id: String::new(),
        idempotency_key: String::new(),
        fingerprint: String::new(),
        caller: Caller { kind: Default::default(), name: String::new(), key_id: String::new() },
        app_id: None,
        channel: Channel::Http,
        session_id: None,
        created_at: now,
        started_at: Some(now),
        completed_at: None,
        max_cost: hold.amount,
        hold,
        plan,
        progress: Some(Progress::default()),
        provider: Default::default(),
        error: None,
        retry_after_ms: None,
        bill: None,
        refunded: Usd::ZERO,
        input_blob: None,
        output: None,
        next_page: None,
        expires_at: None,
        erased: false,
    };
    for (taken, reply) in replies.into_iter().enumerate() {
        if !run.status.is_open() {
            return Err(format!("the run ends with reply {taken}, and there are more"));
        }
        advance(&mut run, terms, Event::Report(Report::Replied(Box::new(reply), Body::Text(String::new()))), now);
    }
    let waits_for = || {
        format!(
            "the run still waits for the reply to its `{}` step",
            toolbooth_wire::json::name(&run.progress.as_ref().map(|progress| progress.step))
        )
    };
    Ok((run.status, run.provider.outcome, run.bill.clone().ok_or_else(waits_for)?))
}
