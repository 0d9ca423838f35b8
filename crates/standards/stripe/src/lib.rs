//! Card payments through Stripe Checkout. Nothing here does I/O.

mod objects;
pub mod requests;
mod reversals;
mod signature;

pub use self::{
    objects::{CheckoutSession, Event, error_in_brief, reversals_listed},
    reversals::{Reversals, Stage},
    signature::check_signature,
};
