//! Copies an account's tables out, and into an empty object. It knows their columns and keys, and nothing of their meaning.

pub mod export;
pub mod restore;
mod table;
#[cfg(test)]
mod tests;
