//! Does one piece of the agenda's work, and books a chore that has worked.

use toolbooth_sql::{SqlError, TransactionError};

use crate::{
    agenda::Work,
    event::{Chore, Effect},
    purchases::{Purchases, batches::pace::Pace},
    rules::{
        books::archiving,
        money::operator,
        purchases::{batch_drive, drive, retries, tokens},
    },
    state::State,
    transaction::Transaction,
};

pub fn attend(tx: &mut Transaction<'_>, work: Work) -> Result<(), TransactionError> {
    let state = &mut *tx.state;
    let now = state.now();
    let account_id = state.access.profile.id();
    let mut effects = Vec::new();
    match work {
        Work::Run(seq, due) => drive::attend_run(tx, seq, due)?,
        Work::BatchCall(seq, step) => batch_drive::begin_next_call(tx, seq, step)?,
        Work::EndBatch(seq) => batch_drive::end_batch(state, seq)?,
        Work::Advance(stage) => effects.push(Effect::Advance(account_id.to_owned(), stage)),
        Work::Renew(number) => effects.extend(tokens::begin_renewal(tx, number)?.map(Box::new).map(Effect::Renew)),
        Work::Revoke => effects
            .extend(state.access.revocations.next(account_id)?.map(|(number, grant)| Effect::Revoke(number, grant))),
        Work::Post => effects.extend(state.books.webhooks.next(account_id, now)?.map(Box::new).map(Effect::Post)),
        Work::ReadDisabled => effects.push(Effect::ReadDisabled),
        Work::AskPacer => {
            let of_batches = Pace::new(&state.purchases).wishes(tx.traffic);
            let asks = tx.traffic.asks_due(account_id, state.purchases.runs.in_memory(), &of_batches, now);
            effects.extend(asks.into_iter().map(Effect::AskPacer));
        }
        Work::Ship => {
            effects.push(Effect::Ship(state.books.outbox.next_shipment(account_id, state.settings.shipment_updates)?))
        }
        Work::Delete => effects.push(Effect::Delete(state.purchases.trash.next_to_delete()?)),
        Work::AskStripe => effects.extend(state.money.top_ups.next_to_ask_about(now)?.map(Effect::AskStripe)),
        Work::Archive => effects.extend(archiving::pack(state)?),
        Work::EndExport => state.books.exports.end_log()?,
        Work::SweepApprovals => state.access.approvals.sweep(now)?,
        Work::SweepUploads => state.purchases.uploads.sweep(&mut state.purchases.trash, now)?,
        Work::SweepBatches => state.purchases.batches.sweep(&mut state.purchases.trash, now)?,
        Work::Sweep => sweep(state)?,
    }
    effects.into_iter().for_each(|effect| tx.emit(effect));
    Ok(())
}

fn sweep(state: &mut State) -> Result<(), SqlError> {
    let now = state.now();
    let Purchases { retention, runs, trash, .. } = &mut state.purchases;
    retention.sweep(runs, trash, state.settings.retention_ms, now)?;
    let is_last_page = retention.sweep_at() != Some(now);
    if is_last_page { retries::forget_expired(state) } else { Ok(()) }
}

pub fn book(tx: &mut Transaction<'_>, chore: &Chore) -> Result<(), TransactionError> {
    let now = tx.state.now();
    match chore {
        Chore::AskedStripe(news) => drop(operator::learn_of_payment(tx, news)?),
        Chore::StoredSegment(parcel) => archiving::segment_stored(tx.state, parcel)?,
        Chore::Shipped(shipment) => tx.state.books.outbox.shipped(shipment, now)?,
        Chore::Deleted(blobs) => tx.state.purchases.trash.deleted(blobs)?,
        Chore::Advanced(_) => {}
        Chore::Renewed(renewal, outcome) => {
            for (seq, failure) in tokens::end_renewal(tx, renewal, outcome)? {
                drive::apply(tx, seq, failure)?;
            }
        }
        Chore::Revoked(number, is_done) => tx.state.access.revocations.tried(*number, *is_done, now)?,
        Chore::Posted(sent, answer) => tx.state.books.webhooks.tried(sent, *answer, now)?,
    }
    Ok(())
}
