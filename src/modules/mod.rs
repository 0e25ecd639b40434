//! What users call. The modules never import each other: what two of them need is in `reading`, or in a folder below.

pub mod inventory;
mod output;
mod reading;
pub mod registry;
mod terraform;

#[cfg(test)]
mod tests;
