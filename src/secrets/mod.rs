//! What is secret, and masking it. docs/safety.md states the rule.

pub mod attributes;
mod encodings;
mod known;
mod ledger;
mod reach;
pub mod registrable;
mod search;
mod squeezed;
pub mod structured;
#[cfg(test)]
mod tests;

pub use known::{MASK, Secrets};
