//! The balance, and everything that caps what is spent from it.

pub mod budgets;
pub mod funds;
pub mod ledger;
pub mod loss_bounds;
pub mod losses;
pub mod promotions;
pub mod session_caps;
pub mod standings;
pub mod top_ups;

pub struct Money {
    pub ledger: ledger::Ledger,
    pub top_ups: top_ups::TopUps,
    pub budgets: budgets::Budgets,
    pub session_caps: session_caps::SessionCaps,
    pub losses: losses::Losses,
    pub promotions: promotions::Promotions,
}
