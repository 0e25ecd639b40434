//! The engine's command line and its file formats. Knows no Ansible.

pub mod address;
pub mod archive;
pub mod backend;
pub mod cli;
pub mod commands;
pub mod config;
pub mod diagnostics;
pub mod hcl;
pub mod plan;
pub mod progress;
pub mod provisioner;
pub mod references;
pub mod state;
pub mod terminal;
pub mod terragrunt;
pub mod variables;
pub mod version;
