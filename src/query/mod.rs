//! What only reads state: the `terraform_output` module and the inventory.

pub mod inventory;
pub mod output;
mod source;
