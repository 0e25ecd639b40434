//! Judges a state that the engine wrote to a side file because the backend would not take it.

use crate::model::state::State;

/// What a side file means for a task on one state.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// The backend holds what the file does, so the file has served its purpose.
    Recovered,
    /// It belongs to another state.
    Foreign,
    /// It may know objects that the backend does not. Going on would create them a second time.
    Stranded,
}

/// A push can change the lineage and the serial, so recovery goes by the resources.
/// `is_own` says that we saw a task on this very state leave the file.
pub fn judge(file: &State, stored: &State, is_own: bool) -> Verdict {
    let is_same_history = file.lineage == stored.lineage;
    let has_moved_on = is_same_history
        && stored.serial > file.serial
        && file.managed().all(|instance| stored.find(&instance.address).is_some());
    // Any two states with no resources look alike.
    let is_same_content =
        file.managed().eq(stored.managed()) && (is_own || is_same_history || file.managed().next().is_some());
    if has_moved_on || is_same_content {
        Verdict::Recovered
    } else if !is_own && !is_same_history && !stored.is_empty() {
        Verdict::Foreign
    } else {
        Verdict::Stranded
    }
}
