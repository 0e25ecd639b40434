//! Processes, signals, locks and scratch space. Knows neither Ansible nor Terraform.

pub mod lock;
pub mod memory;
#[cfg(target_os = "linux")]
pub mod overwrites;
pub mod panics;
pub mod pipe;
pub mod process;
pub mod scratch;
pub mod stop;
pub mod supervisor;
pub mod waiting;
