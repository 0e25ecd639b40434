//! Tests of the executable against real engines and real Ansible. `make test` installs those and builds the
//! release binary, which the playbooks use. `make quick` runs those whose names start with `quick_`.

mod support;

mod arguments;
mod backends;
mod chores;
mod concurrency;
mod conformance;
mod cycles;
mod engines;
mod evidence;
mod full_disk;
mod guards;
mod hangs;
mod hosted;
mod identity;
mod init;
mod inventory;
mod limits;
mod masking;
mod migration;
mod nesting;
mod output;
mod packaging;
mod parity;
mod plans;
mod playbooks;
mod plugin_cache;
mod processes;
mod progress;
mod readers;
mod refactoring;
mod reports;
mod saved_files;
mod secrets;
mod serialize;
mod stopping;
mod stranded_state;
mod suite;
mod surroundings;
mod syntax;
mod terragrunt;
mod test_servers;
mod unreadable;
mod variables;
mod workspaces;
