//! Who is calling, as far as the edge can tell alone, and how often they may.

pub mod bearer;
pub mod cookies;
pub mod identity;
pub mod rates;
pub mod signed_in;
