//! The engine's command line and its file formats. Knows no Ansible.

pub mod cli;
pub mod commands;
pub mod diagnostics;
pub mod inputs;
pub mod progress;
pub mod provisioner;
pub mod terminal;
pub mod terragrunt;
pub mod version;
