//! Time limits that must run out in the middle of an apply, however slow the machine is.

use std::time::{Duration, SystemTime};

use super::{Outcome, Project, wait_until};

/// Gives `run` a new project and a limit in seconds, doubled until the apply has written a file `arrived-task` within
/// it. Returns that attempt's project, outcome and limit. An attempt is never repeated because of its outcome.
pub fn run_out_of_time(
    new_project: impl Fn() -> Project,
    run: impl Fn(&Project, u64) -> Outcome,
) -> (Project, Outcome, u64) {
    for seconds in [3, 6, 12, 24, 48, 96] {
        let project = new_project();
        // The task starts its own clock after this, so its limit ends later still.
        let deadline = SystemTime::now() + Duration::from_secs(seconds);
        let outcome = run(&project, seconds);
        wait_until("the task has tidied up", || project.leftovers().is_empty());
        // Terragrunt runs the engine in a folder of its own choice.
        let arrival = project.snapshot("").into_keys().find(|path| path.ends_with("arrived-task"));
        if arrival.is_some_and(|path| project.dir.join(path).metadata().unwrap().modified().unwrap() < deadline) {
            return (project, outcome, seconds);
        }
        eprintln!("the apply had not begun after {seconds} s: {:#}", outcome.0);
    }
    panic!("the apply never began");
}
