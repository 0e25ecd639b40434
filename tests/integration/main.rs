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
mod guards;
mod hosted;
mod identity;
mod init;
mod inventory;
mod limits;
mod migration;
mod output;
mod packaging;
mod parity;
mod plans;
mod playbooks;
mod processes;
mod progress;
mod readers;
mod refactoring;
mod reports;
mod saved_files;
mod secrets;
mod serialize;
mod stopping;
mod suite;
mod syntax;
mod terragrunt;
mod test_servers;
mod variables;
mod workspaces;
