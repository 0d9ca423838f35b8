//! What the operator has set for every account.

use toolbooth_wire::{DAY_MS, Usd};

#[derive(Clone, Debug)]
pub struct Settings {
    /// Requests to providers that one account has under way at once.
    pub send_slots: usize,
    pub retention_ms: i64,
    pub file_quota_bytes: u64,
    pub loss_allowance: Usd,
    pub low_balance: Usd,
    pub takes_cards: bool,
    /// Whether the chain can be asked what became of an x402 payment.
    pub has_chain_node: bool,
    /// The most updates of health reports that leave together.
    pub shipment_updates: usize,
    /// The stored rows that one page of an audit or a usage report reads.
    pub page_rows: usize,
    /// How many of the newest runs, and of the newest ledger entries, are never archived.
    pub rows_kept: i64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            send_slots: 128,
            retention_ms: 7 * DAY_MS,
            file_quota_bytes: 1 << 30,
            loss_allowance: Usd::from_cents(500),
            low_balance: Usd::from_cents(100),
            takes_cards: false,
            has_chain_node: false,
            shipment_updates: 64,
            page_rows: 1_000,
            rows_kept: 500_000,
        }
    }
}

impl Settings {
    pub(crate) fn segment_rows(&self) -> i64 {
        self.rows_kept.clamp(1, 2_000)
    }
}
