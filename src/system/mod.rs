//! Processes, signals, locks and scratch space. Knows neither Ansible nor Terraform.

pub mod lock;
pub mod memory;
pub mod panics;
pub mod pipe;
pub mod process;
pub mod scratch;
pub mod stop;
pub mod supervisor;
pub mod waiting;
