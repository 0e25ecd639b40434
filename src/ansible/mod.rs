//! Ansible's protocol for binary modules. Knows no Terraform.

pub mod call;
mod coerce;
pub mod docs;
mod literal;
pub mod reply;
pub mod spec;

#[cfg(test)]
mod tests;
