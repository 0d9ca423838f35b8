//! Opens a restored account.

use toolbooth_run::Event;
use toolbooth_sql::TransactionError;
use toolbooth_wire::{
    Code, Hint, HintCode,
    run::{RunError, RunStatus},
};

use super::{Turn, pages::AuditPage};
use crate::message::{Answer, Page};

impl Turn<'_> {
    pub(super) fn audit_and_open(&mut self, page: Option<Page>) -> Result<Answer, TransactionError> {
        let page = self.audit_page(page)?;
        if matches!(&page, AuditPage::Last(audit) if audit.ok) && self.state.open_restored()? {
            self.state.outbox.start_afresh(self.now);
            self.state.top_ups.ask_about_all(self.now)?;
            self.end_unsent_work()?;
        }
        Ok(page.into_answer())
    }

    /// The gateway that was exported may have sent it since, and a billable request goes only once.
    fn end_unsent_work(&mut self) -> Result<(), TransactionError> {
        let waiting: Vec<i64> =
            self.state.runs.open().filter(|run| run.status == RunStatus::Ready).map(|run| run.seq).collect();
        for seq in waiting {
            let hint = Hint::new(HintCode::CheckBeforeRetry, "Check whether it ran before you send it with a new key.");
            let reason =
                RunError::blocked(Code::Unavailable, "The run was waiting when the account was exported.", hint);
            self.apply(seq, Event::Withdrawn(Box::new(reason)))?;
        }
        let batches: Vec<_> = self.state.batches.all_open().map(|open| open.batch.clone()).collect();
        batches.into_iter().try_for_each(|batch| self.stop_batch(batch))
    }
}
