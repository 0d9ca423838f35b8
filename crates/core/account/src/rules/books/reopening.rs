//! Opens a restored account.

use serde_json::value::RawValue;
use toolbooth_run::Event;
use toolbooth_sql::TransactionError;
use toolbooth_wire::{Code, Hint, HintCode, RunError, RunStatus, admin::Audit};

use super::pages::{self, Page};
use crate::{
    rules::purchases::{batch_drive, drive},
    transaction::Transaction,
};

pub fn audit_and_open(
    tx: &mut Transaction<'_>,
    page: Option<&RawValue>,
) -> Result<Page<Option<Audit>>, TransactionError> {
    let now = tx.state.now();
    let page = pages::audit(tx.state, page)?;
    if page.part.as_ref().is_some_and(|audit| audit.ok) && tx.state.open_restored()? {
        tx.state.books.outbox.start_afresh(now);
        tx.state.money.top_ups.ask_about_all(now)?;
        end_unsent_work(tx)?;
    }
    Ok(page)
}

/// The gateway that was exported may have sent it since, and a billable request goes only once.
fn end_unsent_work(tx: &mut Transaction<'_>) -> Result<(), TransactionError> {
    let waiting: Vec<i64> = tx
        .state
        .purchases
        .runs
        .open()
        .filter(|run| run.status == RunStatus::Ready || run.awaits_resend())
        .map(|run| run.seq)
        .collect();
    for seq in waiting {
        let hint = Hint::new(HintCode::CheckBeforeRetry, "Check whether it ran before you send it with a new key.");
        let reason = RunError::blocked(Code::Unavailable, "The run was waiting when the account was exported.", hint);
        drive::apply(tx, seq, Event::Withdrawn(Box::new(reason)))?;
    }
    let batches: Vec<_> = tx.state.purchases.batches.all_open().map(|open| open.batch.clone()).collect();
    batches.into_iter().try_for_each(|batch| batch_drive::stop_batch(tx, batch))
}
