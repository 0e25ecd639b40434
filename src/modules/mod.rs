//! What users call. The modules never import each other: what two of them need is in `reading`, or in a folder below.

mod info;
pub mod inventory;
pub mod lookup;
mod output;
mod query;
mod reading;
pub mod registry;
mod terraform;

#[cfg(test)]
mod tests;
