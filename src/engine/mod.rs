//! Running Terraform or OpenTofu, and reading what they print. Knows no Ansible.

mod ancestry;
pub mod cli;
pub mod commands;
pub mod environment;
pub mod failure;
pub mod inputs;
pub mod launcher;
pub mod output;
pub mod pull;
pub mod terragrunt;
pub mod user_flags;
pub mod version;

#[cfg(test)]
mod tests;
