//! Asks the engine which changes of a targeted plan its apply would really carry out. See [`bounds`].

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::Result;

use super::open::Project;
use super::probe;
use crate::engine::output::answers;
use crate::engine::version::Feature;
use crate::files;
use crate::model::backend::DEFAULT_WORKSPACE;
use crate::model::config::LOCK_FILE;
use crate::model::plan::Plan;
use crate::model::scope::Scope;
use crate::notice::Notice;
use crate::policy::bounds;

/// Takes the changes that the apply would skip out of `plan`. This costs a process only if some are in doubt.
pub fn settle_doubts(project: &mut Project, plan: &mut Plan, scope: &Scope) {
    if !plan.changes.iter().any(|change| change.may_be_skipped) {
        return;
    }
    // Without a graph all the changes count, which errs on the side of the guards. A remote plan has none.
    let in_graph = (!plan.origin.is_remote).then(|| addresses_in_graph(project, &plan.origin.file).ok()).flatten();
    if !in_graph.is_some_and(|in_graph| bounds::settle_doubts(plan, scope, &in_graph)) {
        let headline =
            "The engine cannot say beforehand whether the targets take these changes in, so they count as planned";
        let doubtful = plan.changes.iter().filter(|change| change.may_be_skipped);
        project.transcript.warn(Notice::listing(headline, doubtful.map(|change| &change.address)));
    }
}

fn addresses_in_graph(project: &Project, plan: &Path) -> Result<BTreeSet<String>> {
    let has_plan_flag = project.engine.has(Feature::GRAPH_PLAN_FLAG)?;
    let run = match &project.source.state_file {
        None => {
            let variables = project.early_variables(Feature::VARIABLES_AT_INIT)?;
            project.engine.run(&project.commands.apply_graph(&variables, plan, has_plan_flag))?
        }
        // `graph` takes no `-state`, and refuses a plan that does not fit the directory's own state.
        Some(file) => {
            let scratch = probe::project_with_state(project, &files::read_if_present(file)?.unwrap_or_default())?;
            fs::create_dir_all(scratch.data_dir())?;
            symlink(project.config.dir.join(LOCK_FILE), scratch.dir.join(LOCK_FILE))?;
            // Terraform 0.13 keeps its providers in the second.
            for folder in ["providers", "plugins"] {
                symlink(project.location.data_dir.join(folder), scratch.data_dir().join(folder))?;
            }
            let commands = project.commands.in_workspace(Some(DEFAULT_WORKSPACE));
            scratch.run(&commands.apply_graph(&scratch.variables, plan, has_plan_flag))?
        }
    };
    answers::addresses_in_graph(&run.stdout)
}
