//! What a plan is asked to cover.

use super::address;

/// The kind of plan.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Goal {
    #[default]
    Converge,
    Destroy,
    RefreshOnly,
}

/// What a plan is about. The addresses are as the user typed them. No targets means everything.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub goal: Goal,
    pub targets: Vec<String>,
    pub excludes: Vec<String>,
    pub replace: Vec<String>,
    pub skips_refresh: bool,
}

impl Scope {
    pub fn is_whole(&self) -> bool {
        self.targets.is_empty() && self.excludes.is_empty()
    }

    /// Whether the targets name `address` itself. The engine also takes in what they depend on.
    pub fn targets(&self, address: &str) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|target| address::is_within(address, target.trim()))
    }

    pub fn excludes(&self, address: &str) -> bool {
        self.excludes.iter().any(|excluded| address::is_within(address, excluded.trim()))
    }
}
