//! The executable's half of the inventory plugin: it turns states into hosts and groups. The plugin evaluates the
//! user's expressions and keeps the cache. docs/inventory.md states the rules.

mod addresses;
mod from_outputs;
mod from_resources;
mod gather;
mod hostnames;
mod hosts;
mod machines;
mod names;
pub mod options;
mod paths;
pub mod query;
mod reserved;
#[cfg(test)]
mod tests;
