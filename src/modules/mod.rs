//! What users call. The modules never import each other: what two of them need belongs in a folder below.

pub mod inventory;
mod output;
pub mod registry;
mod terraform;
