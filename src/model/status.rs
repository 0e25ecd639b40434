//! What the engine says in passing. Only live progress uses it: no result and no safety rule depends on it.

use std::fmt;

use super::plan::{Action, Plan};

/// A line that tells how far a command has got. It holds numbers or an address, and never a value.
#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    /// The backend has not granted its lock at once. The engine does not say when it does.
    AwaitsStateLock,
    /// A remote run waits for its turn.
    Queued,
    /// A resource is being refreshed, or a data source read.
    Reads,
    Planned(Counts),
    /// The operation on this address is still under way.
    Continues(String),
}

/// The operations of a plan, counted as the engine does: a replacement is one add and one destroy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    pub import: usize,
    pub add: usize,
    pub change: usize,
    pub destroy: usize,
    pub invoke: usize,
}

impl Counts {
    pub fn of(plan: &Plan) -> Self {
        let mut counts = Self::default();
        for change in &plan.changes {
            let is_replaced = change.action == Action::Replace;
            counts.import += usize::from(change.import_id.is_some());
            counts.add += usize::from(change.action == Action::Create || is_replaced);
            counts.change += usize::from(change.action == Action::Update);
            counts.destroy += usize::from(change.action == Action::Delete || is_replaced && !change.forgets_old);
            counts.invoke += usize::from(change.action == Action::Invoke);
        }
        counts
    }

    pub fn total(&self) -> usize {
        self.import + self.add + self.change + self.destroy + self.invoke
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.import > 0 {
            write!(f, "{} to import, ", self.import)?;
        }
        write!(f, "{} to add, {} to change, {} to destroy", self.add, self.change, self.destroy)?;
        if self.invoke > 0 {
            write!(f, ", {} to invoke", self.invoke)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::plan::Change;

    #[test]
    fn a_replacement_counts_twice_and_a_move_not_at_all() {
        let actions = [Action::Replace, Action::Move, Action::Forget, Action::Update, Action::Delete];
        let mut plan = Plan { changes: actions.map(|action| Change::new("a.b", action)).into(), ..Plan::default() };
        plan.changes[3].import_id = Some("i-1".into());
        assert_eq!(Counts::of(&plan).to_string(), "1 to import, 1 to add, 1 to change, 2 to destroy");
    }
}
