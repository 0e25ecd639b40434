//! Every phrase of the engine that we act on. Nothing outside this folder interprets its text.

pub mod answers;
pub mod cause;
pub mod cycles;
pub mod diagnostics;
pub mod dump;
pub mod events;
pub mod lock;
pub mod provisioner;
pub mod remote;
pub mod status;
pub mod stream;
pub mod terminal;
pub mod trim;

#[cfg(test)]
mod tests;
