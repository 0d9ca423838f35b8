//! Judges what a step has written.

use serde_json::Value;
use toolbooth_protocol::{ResultPlace, StoredResult};
use toolbooth_run::Receipt;
use toolbooth_wire::{RunStatus, json, routes::Operation, run::Run};

use super::Watch;
use crate::{Checked, acts::Order, provider::SECRET_TRACE, storage::Written, tools::Tool, world::state::State};

impl Watch<'_, '_> {
    /// `order` is that of the message, until its run has been found.
    pub(super) fn judge_written(&mut self, change: Written, order: &mut Option<Order>) -> Checked {
        let run: Run = match change {
            Written::Run(run_id) => self.fetch::<Receipt>(Operation::GetRun, &run_id)?.run,
            Written::Entry(record) => {
                let entries = serde_json::from_str::<Value>(&record).map_err(|_| format!("{record} was rewritten"))?;
                let is_archived = |entry: &Value| {
                    self.testbed.blobs().iter().any(|(key, bytes)| {
                        key.contains("/archive/") && String::from_utf8_lossy(bytes).contains(&entry.to_string())
                    })
                };
                require!(
                    json::listed(&entries).iter().all(is_archived),
                    "{record} was rewritten, or deleted before it was archived"
                );
                return Ok(());
            }
            Written::NewBatch(_) | Written::Asked(_) => return Ok(()),
        };
        let State { accounts, jobs, tally, disabled, retention_ms, grantor, .. } = &mut *self.state;
        let customer = accounts.get_mut(self.account_id).unwrap();
        let auditor = &mut customer.auditor;
        let is_new = !auditor.runs.contains_key(&run.run_id) && run.created_at == self.now;
        let asked = order.take_if(|order| is_new && order.idempotency_key == run.idempotency_key);
        if let Some(order) = asked.or_else(|| auditor.batches.order_of(&run.idempotency_key).filter(|_| is_new)) {
            if let Some(id) = auditor.batches.earlier_success(&order) {
                let earlier = &auditor.runs[id];
                let is_gone =
                    earlier.is_erased || earlier.ended_at.is_some_and(|end| end.plus(*retention_ms) <= self.now);
                require!(is_gone, "{} repeats {id}, of the job that it resumes", run.run_id);
            }
            auditor.began(&run, &order, grantor)?;
            if let (RunStatus::Blocked, Some(error)) = (run.status, &run.error) {
                tally.note(&format!("blocked: {}", error.code));
                if json::text(error).contains(r#""scope":"member""#) {
                    tally.note("blocked by a member's budget");
                }
            }
        }
        require!(
            run.status == RunStatus::Blocked || auditor.runs.contains_key(&run.run_id),
            "nobody asked for {}",
            run.run_id
        );
        require!(!json::text(&run).contains(SECRET_TRACE), "{} shows the provider's key", run.run_id);
        if !auditor.read(&run, jobs.get(&run.run_id), customer.disturbed_at)? {
            return Ok(());
        }
        let tool = auditor.runs[&run.run_id].order.tool;
        if let (RunStatus::Stopped, Some(reason)) = (run.status, &run.error) {
            tally.note(&format!("withdrawn: {}", reason.code));
            // The directory switches a seller off by itself.
            if reason.code == "TOOL_NOT_EXECUTABLE" && tool != Tool::Sold {
                disabled.check_belief(tool, true, 0, self.now)?;
            }
        }
        if let Some(error) =
            run.error.as_ref().filter(|error| error.code.starts_with("SELLER_") || error.code == "WALLET_EMPTY")
        {
            tally.note(&format!("unpaid: {}", error.code));
        }
        tally.note(&format!("ended: {} {}", json::name(&run.status), json::name(&run.billing.reason)));
        if run.status == RunStatus::Completed {
            let result: StoredResult = self.fetch(Operation::GetResult, &run.run_id)?;
            let stored_bytes = match result.place {
                ResultPlace::Here(text) => Some(text.len()),
                ResultPlace::Blob(key) => self.testbed.blobs().get(&key).map(Vec::len),
            };
            require!(stored_bytes == Some(result.bytes), "{} completed before its result was stored", run.run_id);
        }
        Ok(())
    }
}
