//! What the engine works with, as data: addresses, plans, state, backends and the configuration.
//! Nothing here starts a process or reads the environment.

pub mod address;
pub mod archive;
pub mod backend;
pub mod backend_catalog;
pub mod config;
pub mod credentials;
pub mod hcl;
pub mod hosted;
pub mod plan;
pub mod plan_json;
pub mod progress;
pub mod public;
pub mod references;
pub mod remote_run;
pub mod scope;
pub mod snapshot;
pub mod spare;
pub mod state;
pub mod state_id;
pub mod status;
pub mod types;
pub mod variables;

#[cfg(test)]
mod tests;
