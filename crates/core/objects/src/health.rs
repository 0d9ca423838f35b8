//! The objects that hold health and margin, each for a share of the tools.

use std::{cell::Cell, rc::Rc};

use serde_json::{json, value::RawValue};
use toolbooth_health::{BUCKET_MS, Delivery, Shard};
use toolbooth_platform::{Env, Request, runtime::ObjectState};
use toolbooth_protocol::{HealthCommand, transport};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Millis,
    alert::{Alert, AlertKind},
    json,
};

use crate::{relay::Arrivals, webhook};

const INGESTS_PER_ADVANCE: u32 = 500;

pub struct HealthObject {
    env: Env,
    state: Rc<dyn ObjectState>,
    arrivals: Arrivals,
    /// Since it last moved its windows unasked.
    ingests: Cell<u32>,
    /// When the alarm will look for outages, and the newest delivery that it must cover.
    watch: Cell<Option<(Millis, Millis)>>,
}

impl HealthObject {
    pub fn new(env: Env, state: Rc<dyn ObjectState>) -> Self {
        Self { env, state, arrivals: Arrivals::default(), ingests: Cell::new(0), watch: Cell::new(None) }
    }

    pub async fn serve(&self, request: &dyn Request) -> Result<Box<RawValue>, TransactionError> {
        let command = transport::receive(&self.env, request).await?;
        let shard = Shard::open(self.state.sql())?;
        Ok(match command {
            HealthCommand::Snapshot => json::raw(&shard.snapshot(self.env.now())?),
            HealthCommand::Runs(search) => json::raw(&shard.search(&search)?),
            HealthCommand::Margin { first, last } => json::raw(&shard.margin(first, last)?),
            HealthCommand::Totals => json::raw(&shard.totals(self.env.now())?),
            HealthCommand::CountRefusals(refusals) => json::raw(&shard.count_refusals(&refusals)?),
            HealthCommand::Ingest(deliveries) => json::raw(&self.ingest(&shard, &deliveries).await?),
        })
    }

    /// Returns whether the shard is busy.
    async fn ingest(&self, shard: &Shard, deliveries: &[Delivery]) -> Result<bool, TransactionError> {
        for delivery in deliveries {
            self.warn_of_implausible_usage(delivery).await?;
        }
        let is_busy = self.ingests.get() >= INGESTS_PER_ADVANCE;
        self.ingests.set(if is_busy { 0 } else { self.ingests.get().saturating_add(1) });
        shard.keep_up(is_busy, self.env.now())?;
        shard.ingest(deliveries)?;
        self.watch_for_outages()?;
        Ok(self.arrivals.note(deliveries.len(), self.env.now()))
    }

    /// After an error the delivery comes again.
    async fn warn_of_implausible_usage(&self, delivery: &Delivery) -> Result<(), ApiError> {
        let alert = |tool_id: &String| {
            let data = json!({"tool_id": tool_id, "account_id": delivery.account_id});
            Alert { kind: AlertKind::ImplausibleUsage, subject: tool_id.clone(), data }
        };
        if webhook::raise(&self.env, delivery.tools_with_implausible_usage().map(alert).collect()).await {
            return Ok(());
        }
        Err(ApiError::unavailable("An alert could not be raised."))
    }

    /// A run enters the window when its bucket closes, so the alarm comes just after that.
    fn watch_for_outages(&self) -> Result<(), SqlError> {
        if webhook::endpoint(&self.env).is_none() {
            return Ok(());
        }
        let at = self.env.now().floor(BUCKET_MS).plus(BUCKET_MS);
        let alarm = match self.watch.get() {
            Some((alarm, _)) => alarm,
            None => self.state.set_alarm(Some(at)).map(|()| at)?,
        };
        self.watch.set(Some((alarm, self.env.now())));
        Ok(())
    }

    pub async fn report_outages(&self) -> Result<(), SqlError> {
        let delivered_at = self.watch.take().map(|(_, delivered_at)| delivered_at);
        let snapshot = Shard::open(self.state.sql())?.snapshot(self.env.now())?;
        let alert = |tool_id: &String| {
            let data = json!({"tool_id": tool_id, "health": snapshot.of(tool_id).brief()});
            Alert { kind: AlertKind::Outage, subject: tool_id.clone(), data }
        };
        let raised = webhook::raise(&self.env, snapshot.outages.iter().map(alert).collect()).await;
        if raised && delivered_at < snapshot.cutoff { Ok(()) } else { self.watch_for_outages() }
    }
}
