//! The balance, and everything that caps what is spent from it.

mod budgets;
pub mod funds;
mod ledger;
pub mod loss_bounds;
mod losses;
mod promotions;
mod session_caps;
pub mod standings;
mod top_ups;

pub use self::{
    budgets::Budgets,
    funds::{Claim, Funds},
    ledger::{Ledger, Posting},
    loss_bounds::{Fit, Risk},
    losses::Losses,
    promotions::Promotions,
    session_caps::SessionCaps,
    standings::Standings,
    top_ups::TopUps,
};

pub struct Money {
    pub ledger: Ledger,
    pub top_ups: TopUps,
    pub budgets: Budgets,
    pub session_caps: SessionCaps,
    pub losses: Losses,
    pub promotions: Promotions,
}
