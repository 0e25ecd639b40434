//! The Ansible modules for Terraform and OpenTofu. docs/architecture.md is the map.

pub mod ansible;
pub mod cycle;
pub mod engine;
pub mod files;
pub mod install;
pub mod model;
pub mod modules;
pub mod notice;
pub mod policy;
pub mod project;
pub mod secrets;
pub mod system;

#[cfg(test)]
mod architecture;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
