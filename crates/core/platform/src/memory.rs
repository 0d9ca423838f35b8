//! The isolate's 128 MB, shared out. What is here at its fullest must leave space for one parsed input.

use toolbooth_wire::{ApiError, SECOND_MS};

use crate::{
    env::Env,
    semaphore::{Claim, Lease, Semaphore},
};

pub const KIB: usize = 1024;
pub const MIB: usize = 1024 * KIB;
/// Bodies and messages over this size draw on budgets of their own, so they cannot crowd out the usual ones.
pub const SMALL_BYTES_MAX: usize = 64 * KIB;
const BRIEF_WAIT_MS: i64 = 3 * SECOND_MS;
const LONG_WAIT_MS: i64 = 15 * SECOND_MS;

#[derive(Default)]
pub struct Memory {
    pub small_bodies: Semaphore<{ 8 * MIB }>,
    pub large_bodies: Semaphore<{ 13 * MIB }>,
    /// Inputs on their way from an account to R2.
    pub large_messages: Semaphore<{ 13 * MIB }>,
    /// The starts of providers' replies.
    pub reply_heads: Semaphore<{ 6 * MIB }>,
    /// Inputs and results that are read back from R2 for a receipt.
    stored_reads: Semaphore<{ 8 * MIB }>,
    /// Answers that are built from much stored data. It counts them, not their bytes.
    large_answers: Semaphore<1>,
    /// Batches whose outputs are being put in. It counts them too.
    batch_answers: Semaphore<2>,
}

/// Waits briefly, and then tells the caller to come back.
pub async fn lease<const N: usize>(env: &Env, budget: &Semaphore<N>, claim: Claim<'_>) -> Result<Lease, ApiError> {
    let give_up_at = env.now().plus(BRIEF_WAIT_MS);
    budget.lease(env, claim, || give_up_at).await.ok_or_else(full)
}

async fn lease_patiently<const N: usize>(
    env: &Env,
    budget: &Semaphore<N>,
    tenant: &str,
    amount: usize,
    share: usize,
) -> Result<Lease, ApiError> {
    let give_up_at = env.now().plus(LONG_WAIT_MS);
    let claim = Claim { tenant, amount, share, until: give_up_at.plus(2 * LONG_WAIT_MS) };
    budget.lease(env, claim, || give_up_at).await.ok_or_else(full)
}

pub async fn for_large_answer(env: &Env) -> Result<Lease, ApiError> {
    lease_patiently(env, &env.local::<Memory>().large_answers, "", 1, 1).await
}

/// No account has both places.
pub async fn for_batch_answer(env: &Env, account_id: &str) -> Result<Lease, ApiError> {
    lease_patiently(env, &env.local::<Memory>().batch_answers, account_id, 1, 1).await
}

pub async fn for_stored_read(env: &Env, account_id: &str, bytes: usize) -> Result<Lease, ApiError> {
    lease_patiently(env, &env.local::<Memory>().stored_reads, account_id, bytes, 6 * MIB).await
}

pub fn full() -> ApiError {
    ApiError::unavailable("The gateway has too much data under way to take more just now.")
}
