//! One transaction on the account. Whatever involves several subjects happens here.

mod accept;
mod approve;
mod archiving;
mod batch_accept;
mod batch_drive;
mod changes;
mod commands;
mod drive;
mod files;
mod losses;
mod operator;
mod owner;
mod pages;
mod people;
mod permit;
mod recheck;
mod reopening;
mod retries;
mod settle;
mod top_ups;
pub mod waiting;

use toolbooth_auth::Holder;
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::Millis;

use crate::{
    agenda::Work,
    effect::Effect,
    reports::outbox::Shipment,
    runs::{
        listeners::Listeners,
        traffic::{Flight, Traffic},
    },
    settings::Settings,
    state::State,
};

pub struct Turn<'a> {
    state: &'a mut State,
    traffic: &'a mut Traffic,
    listeners: &'a mut Listeners,
    settings: &'a Settings,
    now: Millis,
    /// These two are of the message that is being obeyed, if one is.
    holder: Holder,
    request_id: Option<String>,
    /// These two take effect only if the transaction commits.
    effects: Vec<Effect>,
    begun: Vec<Flight>,
}

impl<'a> Turn<'a> {
    pub fn begin(
        state: &'a mut State,
        traffic: &'a mut Traffic,
        listeners: &'a mut Listeners,
        settings: &'a Settings,
        now: Millis,
    ) -> Self {
        let now = state.begin_transaction(now);
        Self {
            state,
            traffic,
            listeners,
            settings,
            now,
            holder: Holder::Operator,
            request_id: None,
            effects: Vec::new(),
            begun: Vec::new(),
        }
    }

    pub fn save(&self) -> Result<(), SqlError> {
        self.state.save()
    }

    /// Returns the effects, which may now leave.
    pub fn committed(self) -> Vec<Effect> {
        for flight in self.begun {
            self.traffic.add_flight(flight);
        }
        self.effects
    }

    pub fn attend(&mut self, work: Work) -> Result<(), TransactionError> {
        let state = &mut *self.state;
        match work {
            Work::Run(seq, due) => self.attend_run(seq, due)?,
            Work::Batch(seq) => self.attend_batch(seq)?,
            Work::ReadDisabled => self.effects.push(Effect::ReadDisabled),
            Work::AskPacer => {
                let asks = self.traffic.asks_due(state.profile.id(), &state.runs, self.now);
                self.effects.extend(asks.into_iter().map(Effect::AskPacer));
            }
            Work::Ship => {
                let shipment = state.outbox.next_shipment(state.profile.id(), self.settings.shipment_updates)?;
                self.effects.push(Effect::Ship(shipment));
            }
            Work::Delete => self.effects.push(Effect::Delete(state.trash.next_to_delete()?)),
            Work::AskStripe => self.effects.extend(state.top_ups.next_to_ask_about(self.now)?.map(Effect::AskStripe)),
            Work::Archive(series) => self.pack(series)?,
            Work::EndExport => state.exports.end_log()?,
            Work::SweepApprovals => state.approvals.sweep(self.now)?,
            Work::SweepUploads => state.uploads.sweep(&mut state.trash, self.now)?,
            Work::Sweep => self.sweep()?,
        }
        Ok(())
    }

    fn sweep(&mut self) -> Result<(), SqlError> {
        let state = &mut *self.state;
        state.retention.sweep(&mut state.runs, &mut state.trash, self.settings.retention_ms, self.now)?;
        let is_last_page = state.retention.sweep_at() != Some(self.now);
        if is_last_page {
            self.forget_expired_retries()?;
        }
        Ok(())
    }

    pub fn shipped(&mut self, shipment: &Shipment) -> Result<(), SqlError> {
        self.state.outbox.shipped(shipment, self.now)
    }

    pub fn deleted(&mut self, blobs: &[String]) -> Result<(), SqlError> {
        self.state.trash.deleted(blobs)
    }

    /// When the input and result of a run that ends now are let go.
    fn expiry(&self) -> Millis {
        self.now.plus(self.settings.retention_ms)
    }
}
