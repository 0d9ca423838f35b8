//! The balance, and everything that caps what is spent from it.

pub mod budgets;
pub mod excused_payments;
pub mod funds;
pub mod ledger;
pub mod loss_bounds;
pub mod losses;
pub mod promotions;
pub mod session_caps;
pub mod standings;
pub mod top_ups;
