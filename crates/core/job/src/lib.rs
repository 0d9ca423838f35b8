//! A job's expressions at work.
//!
//! At the edge, [`admission`] checks all that can be checked and makes the job's plan. In the account's object,
//! [`advance`] follows that plan one stage at a time: it works out a step's calls, gathers its value once they have
//! ended, and at last evaluates the output. The account runs the calls as it does those of any batch, and knows nothing
//! of expressions.

pub mod admission;
mod bind;
mod calls;
mod faults;
mod links;
mod plan;
mod running;
mod scope;
mod work;

pub use self::running::{JobAccount, advance};
