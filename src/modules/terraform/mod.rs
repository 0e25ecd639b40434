//! The `terraform` module: what to run, and in which order.

mod apply;
mod converge;
mod destroy;
mod hints;
mod journal;
pub mod manual;
pub mod options;
mod refusals;
pub mod report;
mod request;
pub mod run;
mod serialize;
mod supplied;
mod validate;
mod variables;

#[cfg(test)]
mod tests;
