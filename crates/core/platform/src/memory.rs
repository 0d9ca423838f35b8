//! The isolate's 128 MB, shared out. What is here at its fullest must leave space for one parsed input.

use toolbooth_wire::{ApiError, SECOND_MS, limits::INLINE_OUTPUT_BYTES_MAX};

use crate::{
    env::Env,
    fair::Party,
    semaphore::{Claim, Lease, Semaphore},
};

pub const KIB: usize = 1024;
pub const MIB: usize = 1024 * KIB;
/// Bodies and messages over this size draw on budgets of their own, so they cannot crowd out the usual ones.
pub const SMALL_BYTES_MAX: usize = 64 * KIB;
pub const LARGE_ANSWER_BYTES_MAX: usize = 12 * MIB;
const BRIEF_WAIT_MS: i64 = 3 * SECOND_MS;
const LONG_WAIT_MS: i64 = 15 * SECOND_MS;

#[derive(Default)]
pub struct Memory {
    pub small_bodies: Semaphore<{ 8 * MIB }>,
    pub large_bodies: Semaphore<{ 10 * MIB }>,
    /// Inputs on their way from an account to R2.
    pub large_messages: Semaphore<{ 8 * MIB }>,
    /// The starts of providers' replies.
    pub reply_heads: Semaphore<{ 6 * MIB }>,
    /// Inputs and results that are read back from R2 for a receipt.
    stored_reads: Semaphore<{ 8 * MIB }>,
    /// Answers that are built from much stored data. It holds one of the largest, and small ones beside it.
    large_answers: Semaphore<{ LARGE_ANSWER_BYTES_MAX + 3 * MIB }>,
    /// Batches whose outputs are being put in. It counts them, not their bytes.
    batch_answers: Semaphore<2>,
    /// Jobs whose results are being gathered. It counts them too, and each has about 1 MiB.
    gathering_jobs: Semaphore<3>,
}

/// Waits briefly, and then tells the caller to come back.
pub async fn lease<const N: usize>(env: &Env, budget: &Semaphore<N>, claim: Claim) -> Result<Lease, ApiError> {
    let give_up_at = env.now().plus(BRIEF_WAIT_MS);
    budget.lease(env, claim, || give_up_at).await.ok_or_else(full)
}

fn patient_claim(env: &Env, party: Party, amount: usize) -> Claim {
    Claim::new(party, amount, env.now().plus(3 * LONG_WAIT_MS))
}

async fn lease_patiently<const N: usize>(env: &Env, budget: &Semaphore<N>, claim: Claim) -> Result<Lease, ApiError> {
    let give_up_at = env.now().plus(LONG_WAIT_MS);
    budget.lease(env, claim, || give_up_at).await.ok_or_else(full)
}

pub async fn for_large_answer(env: &Env, party: Party, bytes: usize) -> Result<Lease, ApiError> {
    let claim = patient_claim(env, party, bytes.min(LARGE_ANSWER_BYTES_MAX));
    lease_patiently(env, &env.local::<Memory>().large_answers, claim).await
}

/// No account has both places.
pub async fn for_batch_answer(env: &Env, party: Party) -> Result<Lease, ApiError> {
    lease_patiently(env, &env.local::<Memory>().batch_answers, patient_claim(env, party, 1).with_group_max(1)).await
}

pub async fn for_stored_read(env: &Env, party: Party, bytes: usize) -> Result<Lease, ApiError> {
    lease_patiently(env, &env.local::<Memory>().stored_reads, patient_claim(env, party, bytes)).await
}

pub async fn for_gathering(env: &Env, party: Party) -> Result<Lease, ApiError> {
    lease_patiently(env, &env.local::<Memory>().gathering_jobs, patient_claim(env, party, 1).with_group_max(1)).await
}

/// For a result of this size that is read from R2.
pub async fn for_result(env: &Env, party: Party, bytes: usize) -> Result<Lease, ApiError> {
    if bytes <= INLINE_OUTPUT_BYTES_MAX {
        return for_stored_read(env, party, bytes).await;
    }
    // What is selected from it, and then cut from that, are copies.
    for_large_answer(env, party, bytes.saturating_mul(3)).await
}

pub fn full() -> ApiError {
    ApiError::unavailable("The gateway has too much data under way to take more just now.")
}
