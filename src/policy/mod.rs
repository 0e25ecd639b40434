//! The decisions: what to refuse, what to generate, in which order to go, and what came of it.
//! Everything here is a pure function of the model, so it is tested without an engine.

pub mod bounds;
pub mod guard;
pub mod init;
pub mod narrator;
pub mod order;
pub mod outcome;
pub mod planned_values;
pub mod refactor;
pub mod schedule;
pub mod stranded;
pub mod units;

#[cfg(test)]
mod tests;
