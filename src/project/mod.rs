//! A project directory: its locks, its init, the values that it is given, its plans and its state.
//! Writers and readers both begin with [`open::Project::open`].

mod apply_graph;
mod errored_file;
pub mod hosted;
pub mod identity;
pub mod init;
mod init_record;
#[cfg(target_os = "linux")]
mod late_write;
pub mod live;
pub mod location;
pub mod locks;
mod log;
mod migrate;
pub mod open;
pub mod operation;
mod plugin_cache;
pub mod prepare;
mod probe;
pub mod providers;
pub mod reader;
mod recovery;
pub mod saved_plan;
mod scratch_project;
mod settled;
mod side_files;
pub mod source;
pub mod state;
pub mod transcript;
pub mod validation;
pub mod values;
pub mod workspace;
