//! What must hold once nothing more will happen.

use toolbooth_account::message::{AccountCommand, BatchReceipt};
use toolbooth_wire::{
    Millis,
    account::{UsageQuery, UsageReport},
    admin::{Audit, MarginRow, Takings},
    json,
    run::{RunFilter, RunPage, RunStatus},
};

use super::World;
use crate::{Checked, auditor::cards::Cards, pico};

impl World<'_> {
    fn check_payments_made_good(&self) -> Checked {
        let mut truth = Cards::default();
        self.bank.histories().iter().for_each(|history| truth.hear(history));
        let credited = self.auditor.cards.worth();
        require!(credited == truth.worth(), "cards have paid {}, and {credited} is credited", truth.worth());
        Ok(())
    }

    fn check_all_runs_listed(&mut self) -> Checked {
        let mut listed: Vec<String> = Vec::new();
        let mut cursor = None;
        loop {
            let page: RunPage = self.fetch(AccountCommand::Runs(RunFilter { cursor, ..RunFilter::default() }))?;
            listed.extend(page.runs.into_iter().filter(|run| run.status != RunStatus::Blocked).map(|run| run.run_id));
            cursor = page.next_cursor;
            if cursor.is_none() {
                break;
            }
        }
        listed.reverse();
        require!(listed == self.auditor.run_ids, "{} runs are listed, of {}", listed.len(), self.auditor.run_ids.len());
        Ok(())
    }

    fn check_batches_ended(&mut self) -> Checked {
        for id in self.auditor.batches.ids.clone() {
            let BatchReceipt { batch, .. } =
                self.fetch(AccountCommand::Batch { id: id.clone(), offset: 0, select: None })?;
            require!(!batch.status.is_open(), "{id} is open with no alarm set");
            require!(batch.total_charge_usd <= batch.max_total_usd, "{id} was charged more than its total");
            self.tally.note(&format!("batch ended: {}", json::name(&batch.status)));
        }
        Ok(())
    }

    pub(super) fn close(mut self) -> Checked {
        require!(self.auditor.open_runs() == 0, "{} runs are open with no alarm set", self.auditor.open_runs());
        require!(self.provider.blobs.is_empty(), "{:?} outlived their retention", self.provider.blobs);
        self.check_batches_ended()?;
        self.check_payments_made_good()?;
        self.check_all_runs_listed()?;
        (0..self.auditor.approvals.used()).for_each(|_| self.tally.note("approvals used"));
        let audit: Audit = self.fetch(AccountCommand::Audit)?;
        require!(audit.ok, "the operator's audit failed: {:?}", audit.problems);
        let mut total = Takings::default();
        self.health.margin(Millis(0), self.now).map_err(|error| error.0)?.values().for_each(|tool| total.add(tool));
        let reported = (total.runs as usize, pico(total.charged_usd), pico(total.refunded_usd));
        let expected = (self.auditor.runs.len(), self.auditor.charges, self.auditor.refunds);
        require!(
            reported == expected,
            "the margin report has {reported:?} runs, charges and refunds, not {expected:?}"
        );
        let platforms = self.auditor.losses.platforms;
        let lost = platforms + self.auditor.losses.by_date.values().sum::<i128>();
        let total = MarginRow::new(None, total).takings;
        if !total.unspent_usd.is_zero() {
            self.tally.note("accounts with payments taken back");
        }
        require!(pico(total.loss()) == lost, "the margin report has a loss of {}, not {lost}", total.loss());
        let reported = pico(total.platform_fault_usd);
        require!(reported == platforms, "the margin report has {reported} lost by the gateway, not {platforms}");
        let usage: UsageReport =
            self.fetch(AccountCommand::Usage(UsageQuery { from: Some(Millis(0)), ..UsageQuery::default() }))?;
        let reported = (usage.total.runs as usize, pico(usage.total.charged_usd), pico(usage.total.refunded_usd));
        require!(reported == expected, "the usage report has {reported:?} runs, charges and refunds, not {expected:?}");
        Ok(())
    }
}
