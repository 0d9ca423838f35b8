//! The ways in by plain HTTP: the API, the console's sign-in, OAuth, metrics and the pages.

pub mod api;
pub mod connecting;
pub mod console_sign_in;
pub mod encode;
pub mod identity_sign_in;
pub mod metrics;
pub mod oauth;
pub mod pages;
mod statement;
mod usage_csv;
