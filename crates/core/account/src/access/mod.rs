//! Who is calling, and what they may do.

pub mod approvals;
pub mod delegations;
pub mod keys;
pub mod members;
pub mod profile;
pub mod provider_keys;
pub mod who;
