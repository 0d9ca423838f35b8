//! Keeps a run within the bounds on losses, and books what it loses to whoever caused that.

use serde_json::json;
use toolbooth_run::Run;
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::{
    Terms,
    verdict::{CREDENTIAL_REFUSED, RATE_LIMITED},
    x402::WALLET_EMPTY,
};
use toolbooth_wire::{
    Code, RunError, RunStatus, Usd,
    admin::Takings,
    alert::{Alert, AlertKind},
    run::{Origin, PaymentStatus},
    sale::{Sale, SaleOutcome},
};

use super::spend;
use crate::{
    access::Bearer,
    money::{Fit, Risk, funds::retry_soon, loss_bounds, standings::share_of},
    state::State,
    transaction::Transaction,
};

pub fn fit(tx: &Transaction<'_>, bearer: &Bearer, risk: Risk, terms: &Terms) -> Result<Fit, SqlError> {
    let now = tx.state.now();
    if let Some(refusal) = tx.traffic.excused_payments().refusal(&terms.provider, now) {
        return Ok(Fit::Never(Box::new(refusal)));
    }
    let allowance = tx.state.money.losses.allowance(&tx.state.settings);
    let lifetime = tx.state.money.losses.lifetime(tx.state.money.ledger.stake());
    let lifetime_limit = lifetime.as_ref().map(|lifetime| lifetime.limit_usd);
    let mut bounds = tx.state.money.losses.bounds(risk, &tx.state.purchases.runs, lifetime, &tx.state.settings, now);
    bounds.extend(tx.state.standings().loss_bounds(bearer, risk, allowance, lifetime_limit)?);
    Ok(loss_bounds::fit(&bounds, risk, &terms.provider))
}

pub fn block_for_stops(state: &State) -> Option<RunError> {
    if !state.money.losses.is_used_up_by_stops(&state.purchases.runs, &state.settings, state.now()) {
        return None;
    }
    let message = "Runs that are stopping count in full, and use up the account's daily allowance for uncharged cost.";
    let error = RunError::blocked(Code::LossLimitReached, message, retry_soon("Try again when they end."));
    Some(RunError { retryable: Some(true), ..error })
}

/// For a run that has just ended.
pub fn book_loss(
    tx: &mut Transaction<'_>,
    run: &Run,
    terms: &Terms,
    takings: &Takings,
) -> Result<(), TransactionError> {
    change_losses(tx.state, run, takings, Usd::saturating_add)?;
    let loss = takings.accounts_loss();
    match run.payment {
        Some(_) if blames_the_wallet(run) || run.is_storage_fault() => {
            tx.traffic.excused_payments_mut().add(&terms.provider, takings.platform_fault_usd, tx.state.now());
        }
        None if !loss.is_zero() => spare_others(tx.state, run, loss)?,
        _ => {}
    }
    Ok(warn_of_fault(tx.state, run, terms)?)
}

/// Calls that were under way together can pass their spender's share. What is past it uses up nobody else's room.
fn spare_others(state: &mut State, run: &Run, loss: Usd) -> Result<(), TransactionError> {
    let now = state.now();
    let allowance = state.money.losses.allowance(&state.settings);
    let beyond_share = match state.access.bearer_of(run.into(), now) {
        Ok(spender) => state.standings().loss_beyond_share(&spender, allowance)?,
        // Its budget has ended with it, and an owner who stops a spender must not be locked out for that.
        Err(TransactionError::Refused(_)) => state.money.losses.allowance_used(now).saturating_sub(share_of(allowance)),
        Err(failure) => return Err(failure),
    };
    let beyond_share = beyond_share.min(loss);
    if !beyond_share.is_zero() {
        state.money.losses.count_beyond_share(run, beyond_share, now);
    }
    Ok(())
}

/// The run's payment expired unused, so it was neither owed nor lost after all.
pub fn take_back_payment(state: &mut State, run: &Run, terms: &Terms) -> Result<(), TransactionError> {
    let Some(takings) = run.bill.as_ref().map(|bill| &bill.takings) else { return Ok(()) };
    change_losses(state, run, takings, Usd::saturating_sub)?;
    let unspent = Takings {
        unspent_usd: takings.owed_usd,
        unspent_waived_usd: takings.waived_usd,
        unspent_platform_fault_usd: takings.platform_fault_usd,
        ..Takings::default()
    };
    Ok(state.books.outbox.report_activity(&terms.tool_id, run, None, &unspent, state.now())?)
}

fn change_losses(
    state: &mut State,
    run: &Run,
    takings: &Takings,
    apply: fn(Usd, Usd) -> Usd,
) -> Result<(), TransactionError> {
    let loss = takings.accounts_loss();
    if loss.is_zero() {
        return Ok(());
    }
    let change = |lost: Usd| apply(lost, loss);
    state.money.losses.count(run, change);
    let ended_at = run.completed_at.unwrap_or_default();
    spend::change_spenders(state, run, |spend| spend.change_losses(run.created_at, ended_at, change)).map(drop)
}

fn warn_of_fault(state: &mut State, run: &Run, terms: &Terms) -> Result<(), SqlError> {
    let Some(error) = run.error.as_ref().filter(|_| run.is_platform_fault()) else { return Ok(()) };
    let Terms { provider, tool_id, .. } = terms;
    let (kind, subject, data) = match (error.code.as_str(), &run.payment) {
        (CREDENTIAL_REFUSED, _) => {
            let data = json!({"provider": provider, "tool_id": tool_id, "http_status": run.provider.http_status});
            (AlertKind::CredentialRefused, provider.as_str(), data)
        }
        (WALLET_EMPTY, Some(payment)) => {
            let data = json!({"payer": payment.payer(), "tool_id": tool_id, "is_confirmed": !payment.is_disputed()});
            (AlertKind::WalletEmpty, payment.payer(), data)
        }
        (code, _) => {
            let data =
                json!({"code": code, "account_id": state.access.profile.id(), "run_id": run.id, "tool_id": tool_id});
            (AlertKind::PlatformFault, code, data)
        }
    };
    state.books.outbox.raise(Alert { kind, subject: subject.to_owned(), data }, state.now())
}

/// `Some` once the run has ended, and all that will be known of its payment is.
pub fn sale(state: &State, run: &Run, terms: &Terms) -> Option<Sale> {
    let payment = run.payment.as_ref()?;
    let (amount, at) = (payment.owed()?, run.completed_at?);
    let will_be_looked_up = state.settings.has_chain_node && run.progress.is_some();
    // An honest seller does not collect for an input that it refuses, or a request that it turns away.
    let is_sellers_failure =
        run.error.as_ref().is_some_and(|error| error.origin == Origin::Provider && error.code != RATE_LIMITED);
    let outcome = match payment.status() {
        _ if run.status == RunStatus::Completed => SaleOutcome::Delivered,
        PaymentStatus::Settled if blames_the_wallet(run) => SaleOutcome::WalletBlamed(amount),
        PaymentStatus::Settled if !run.is_platform_fault() => SaleOutcome::Collected,
        PaymentStatus::Pending if will_be_looked_up => return None,
        PaymentStatus::Settled | PaymentStatus::Pending if run.is_storage_fault() => SaleOutcome::NotStored(amount),
        PaymentStatus::Pending if payment.is_disputed() => SaleOutcome::WalletBlamed(amount),
        PaymentStatus::Pending if is_sellers_failure => SaleOutcome::Unproven,
        _ => return None,
    };
    Some(Sale { provider: terms.provider.clone(), tool_id: terms.tool_id.clone(), run_id: run.id.clone(), at, outcome })
}

fn blames_the_wallet(run: &Run) -> bool {
    run.error.as_ref().is_some_and(|error| error.origin == Origin::Platform && error.code == WALLET_EMPTY)
}
