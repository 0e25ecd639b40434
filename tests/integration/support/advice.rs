//! A message that names a command is right only if that command works.

use super::{Outcome, Project, succeed};

impl Project {
    /// Runs the first command in backticks in `msg`, as a user would.
    #[track_caller]
    pub fn follow_advice(&self, outcome: &Outcome) {
        let command = outcome.text("msg").split('`').nth(1).unwrap();
        succeed(self.command("sh").args(["-c", command]).current_dir(&self.dir));
    }
}
