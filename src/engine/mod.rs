//! The engine's command line and its file formats. Knows no Ansible.

pub mod cli;
pub mod commands;
pub mod inputs;
pub mod output;
pub mod terragrunt;
pub mod version;
