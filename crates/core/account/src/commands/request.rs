//! A message whose caller has passed its guard, and what carrying it out leaves to be done.

use std::cell::Cell;

use serde::Serialize;
use serde_json::{Value, value::RawValue};
use toolbooth_protocol::{Answer, Message};
use toolbooth_run::Run;
use toolbooth_sql::SqlError;
use toolbooth_wire::json;

use crate::{
    access::Who,
    purchases::Occasion,
    rules::{
        books::{changes, pages::Page},
        purchases::{approve, retries},
    },
    transaction::Transaction,
    waiting::Awaited,
};

pub enum Outcome {
    Answer(Answer),
    Wait(Awaited),
}

impl Outcome {
    pub fn done(body: &impl Serialize) -> Self {
        Self::page(Page { part: body, next: None })
    }

    pub fn page(page: Page<impl Serialize>) -> Self {
        Self::Answer(Answer { body: json::raw(&page.part), next_page: page.next, changed_access: false })
    }
}

/// What a command may have taken away from runs that wait to be sent.
#[derive(Clone, Copy, PartialEq)]
pub enum Switch {
    Limit,
    /// Requests that wait, and the edge, must hear of it too.
    Access,
}

pub struct Request<'a> {
    pub who: Who,
    message: &'a Message,
    change: Cell<Option<(&'static str, Value)>>,
    switch: Cell<Option<Switch>>,
}

impl<'a> Request<'a> {
    pub fn new(who: Who, message: &'a Message) -> Self {
        Self { who, message, change: Cell::default(), switch: Cell::default() }
    }

    pub fn origin(&self) -> &str {
        &self.message.origin
    }

    pub fn page(&self) -> Option<&RawValue> {
        self.message.page.as_deref()
    }

    /// It goes in the change log if the command turns out to change something.
    pub fn log(&self, action: &'static str, details: Value) -> &Self {
        self.change.set(Some((action, details)));
        self
    }

    pub fn switch(&self, switch: Switch) {
        self.switch.set(Some(switch));
    }

    pub fn wait_for(&self, run: &Run, occasion: Occasion, until_submitted: bool) -> Outcome {
        Outcome::Wait(Awaited::Run {
            seq: run.seq,
            occasion,
            with_input: occasion != Occasion::NewCall || self.message.is_deferrable,
            until_submitted,
            delivers: retries::owed_to(&self.who, run),
        })
    }

    pub fn finish(self, tx: &mut Transaction<'_>, mut outcome: Outcome) -> Result<Outcome, SqlError> {
        if let Some((action, details)) = self.change.take() {
            changes::log(tx.state, &self.who, self.message.operator.as_ref(), action, details)?;
        }
        if self.switch.get().is_some() {
            tx.traffic.doubt_waiting_runs(&tx.state.purchases.runs);
            approve::give_up_for_ended_callers(tx.state)?;
        }
        if let Outcome::Answer(answer) = &mut outcome {
            answer.changed_access = self.switch.get() == Some(Switch::Access);
        }
        Ok(outcome)
    }
}
