//! Plays recorded replies through the state machine, so that the build can check what a run would cost.

use toolbooth_terms::{
    Plan, Terms,
    bill::{Bill, Deal, Hold},
    reply::Reply,
    x402::Offer,
};
use toolbooth_wire::{
    Millis, RunStatus, json,
    run::{Caller, Channel, Outcome},
};

use crate::{
    event::{Body, Event, Report},
    machine::advance,
    record::{Order, Run, Step},
};

/// The replies answer the run's requests in order, after an x402 seller has been paid its price. It is an error if there are too few or too many.
pub fn rehearse(terms: &Terms, plan: Plan, replies: Vec<Reply>) -> Result<(RunStatus, Outcome, Bill), String> {
    let hold = Hold::new(&terms.price, &plan.tariff, Deal::Standard).ok_or("its hold overflows")?;
    let now = Millis(0);
    let caller = Caller { kind: Default::default(), name: String::new(), key_id: String::new(), person_id: None };
    let order = Order {
        terms_id: String::new(),
        idempotency_key: String::new(),
        fingerprint: String::new(),
        caller,
        app_id: None,
        channel: Channel::Http,
        session_id: None,
        max_cost: hold.amount,
        hold,
        plan,
    };
    let mut run = Run::ready(0, "", order, now);
    run.schedule(Step::Send, now);
    run.begin_step(now);
    if let Some(seller) = &terms.connector.x402 {
        let offer = Box::new(Offer::at_price(seller, run.hold.base));
        advance(&mut run, terms, Event::Report(Report::Offered { offer, payer: String::new(), is_funded: None }), now);
        run.begin_step(now);
    }
    for (taken, reply) in replies.into_iter().enumerate() {
        if !run.status.is_open() {
            return Err(format!("the run ends with reply {taken}, and there are more"));
        }
        advance(&mut run, terms, Event::Report(Report::Replied(Box::new(reply), Body::Text(String::new()))), now);
    }
    let Some(bill) = run.bill.take() else {
        return Err(format!("the run still waits for the reply to its `{}` step", json::name(&run.step())));
    };
    Ok((run.status, run.provider.outcome, bill))
}
