//! The isolate's 128 MB, shared out. What is here at its fullest must leave space for one parsed input.
//!
//! Waiters poll instead of being woken: a task woken from another request would run in that request's I/O context
//! and fail.

use std::thread::LocalKey;

use toolbooth_room::{Claim, Lease, Room};
use toolbooth_wire::{ApiError, Millis, time::SECOND_MS};

use super::{now, sleep};

pub const KIB: usize = 1024;
pub const MIB: usize = 1024 * KIB;
/// Bodies and messages over this size have rooms of their own, so they cannot crowd out the usual ones.
pub const SMALL_BYTES_MAX: usize = 64 * KIB;
const BRIEF_WAIT_MS: i64 = 3 * SECOND_MS;
const LONG_WAIT_MS: i64 = 15 * SECOND_MS;
const POLL_MS: i64 = 15;

thread_local! {
    pub static SMALL_BODIES: Room = const { Room::new(8 * MIB) };
    pub static LARGE_BODIES: Room = const { Room::new(13 * MIB) };
    /// Inputs on their way from an account to R2.
    pub static LARGE_MESSAGES: Room = const { Room::new(13 * MIB) };
    /// Inputs and results that are read back from R2 for a receipt.
    static STORED_READS: Room = const { Room::new(8 * MIB) };
    /// The starts of providers' replies.
    pub static REPLY_HEADS: Room = const { Room::new(6 * MIB) };
    /// Answers that are built from much stored data. It counts them, not their bytes.
    static LARGE_ANSWERS: Room = const { Room::new(1) };
    /// Batches whose outputs are being put in. It counts them too.
    static BATCH_ANSWERS: Room = const { Room::new(2) };
    /// Places in the queue for the buffer through which pieces are joined.
    static JOINS: Room = const { Room::new(usize::MAX) };
}

pub type SharedRoom = &'static LocalKey<Room>;

/// `None` if there is no room by `give_up_at`.
pub async fn wait_for(room: SharedRoom, claim: Claim<'_>, give_up_at: Millis) -> Option<Lease> {
    loop {
        let now = now();
        let lease = room.with(|room| room.try_lease(claim, now));
        if lease.is_some() || now >= give_up_at {
            return lease;
        }
        sleep(POLL_MS).await;
    }
}

/// Waits briefly, and then tells the caller to come back.
pub async fn enter(room: SharedRoom, claim: Claim<'_>) -> Result<Lease, ApiError> {
    let lease = wait_for(room, claim, now().plus(BRIEF_WAIT_MS)).await;
    lease.ok_or_else(full)
}

pub fn enter_now(room: SharedRoom, claim: Claim<'_>) -> Result<Lease, ApiError> {
    room.with(|room| room.try_lease(claim, now())).ok_or_else(full)
}

/// Waits for the turn to build one.
pub async fn large_answer() -> Result<Lease, ApiError> {
    let give_up_at = now().plus(LONG_WAIT_MS);
    let claim = Claim { holder: "", amount: 1, share: 1, until: give_up_at.plus(2 * LONG_WAIT_MS) };
    wait_for(&LARGE_ANSWERS, claim, give_up_at).await.ok_or_else(full)
}

/// Waits for the turn to build one. No account has both places.
pub async fn batch_answer(account_id: &str) -> Result<Lease, ApiError> {
    let give_up_at = now().plus(LONG_WAIT_MS);
    let claim = Claim { holder: account_id, amount: 1, share: 1, until: give_up_at.plus(2 * LONG_WAIT_MS) };
    wait_for(&BATCH_ANSWERS, claim, give_up_at).await.ok_or_else(full)
}

/// An account has one place at a time, so that its replies wait behind each other and not in front of others'.
pub async fn place_to_join(account_id: &str, deadline: Millis) -> Option<Lease> {
    wait_for(&JOINS, Claim { holder: account_id, amount: 1, share: 1, until: deadline }, deadline).await
}

/// Waits for room to read `bytes` back from R2.
pub async fn stored_read(account_id: &str, bytes: usize) -> Result<Lease, ApiError> {
    let give_up_at = now().plus(LONG_WAIT_MS);
    let claim = Claim { holder: account_id, amount: bytes, share: 6 * MIB, until: give_up_at.plus(2 * LONG_WAIT_MS) };
    wait_for(&STORED_READS, claim, give_up_at).await.ok_or_else(full)
}

fn full() -> ApiError {
    ApiError::unavailable("The gateway has too much data under way to take more just now.")
}
