//! The commands about card payments.

use serde_json::value::RawValue;
use toolbooth_sql::TransactionError;
use toolbooth_wire::{account::Scope, json, routes::Guard};

use super::Turn;
use crate::{access::who::Who, message::TopUpCommand, money::top_ups::PaymentNews};

impl Turn<'_> {
    pub(super) fn obey_about_top_ups(
        &mut self,
        who: &Who,
        command: TopUpCommand,
    ) -> Result<Box<RawValue>, TransactionError> {
        let now = self.now;
        Ok(match command {
            TopUpCommand::Begin { id, amount_usd } => {
                self.check_not_suspended()?;
                self.state.top_ups.begin(id, amount_usd, who.bearer()?.key().id(), now)?;
                json::raw(self.state.profile.name())
            }
            TopUpCommand::Attach { id, session } => json::raw(&self.state.top_ups.attach(&id, *session, now)?),
            TopUpCommand::Learn(news) => json::raw(&self.learn_of_payment(&news)?),
            TopUpCommand::Get { id } => {
                let reads_all = who.check(Guard::Scope(Scope::Read)).is_ok();
                let only_key = if reads_all { None } else { Some(who.bearer()?.key().id()) };
                json::raw(&self.state.top_ups.look_at(&id, only_key, now)?)
            }
            TopUpCommand::List(query) => json::raw(&self.state.top_ups.list(&query)?),
        })
    }

    /// Returns the payment that has paid the top-up, if one has.
    pub fn learn_of_payment(&mut self, news: &PaymentNews) -> Result<Option<String>, TransactionError> {
        let state = &mut *self.state;
        let payment_intent = state.top_ups.learn(news, &mut state.ledger, self.now)?;
        state.batches.wake_all();
        if !state.wallet().debt_usd.is_zero() {
            self.traffic.doubt_waiting_runs(&state.runs);
        }
        Ok(payment_intent)
    }
}
