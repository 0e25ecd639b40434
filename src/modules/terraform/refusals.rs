//! What a task is refused for once its project is ready, before any plan.

use anyhow::{Result, bail, ensure};

use super::hints;
use super::request::{Intent, Request};
use crate::model::backend::DEFAULT_WORKSPACE;
use crate::notice::Notice;
use crate::project::hosted;
use crate::project::open::Project;

pub fn check(request: &Request, project: &mut Project) -> Result<()> {
    refuse_forbidden_destroy(request, project)?;
    refuse_late_variables(request, project)?;
    refuse_impossible_purge(request, project)
}

/// The plan would be made without them, and both Terraform and Terragrunt may then drop them in silence.
fn refuse_late_variables(request: &Request, project: &Project) -> Result<()> {
    let engine = project.engine;
    if request.intent == Intent::Apply
        && (engine.environment.has_variables_for_apply_alone()
            || engine.rendered()?.is_some_and(|unit| unit.has_variables_for_apply_alone()))
    {
        bail!(Notice::plain(format!("Variables are set for apply but not for plan. {}", hints::VARIABLES_AT_APPLY)));
    }
    Ok(())
}

/// Terragrunt keeps a unit from `destroy`, but not from the apply of a plan that does the same.
fn refuse_forbidden_destroy(request: &Request, project: &Project) -> Result<()> {
    let rendered = if request.guards.is_destroy { project.engine.rendered()? } else { None };
    match rendered.and_then(|unit| unit.destroy_forbidden_by()) {
        Some(setting) => bail!(Notice::plain(format!("The Terragrunt unit's {setting} forbids a destroy"))),
        None => Ok(()),
    }
}

fn refuse_impossible_purge(request: &Request, project: &mut Project) -> Result<()> {
    if request.purges_workspace && !hosted::can_delete(project) {
        let notice = Notice::plain(
            "purge_workspace cannot delete a hosted workspace, unless the block chooses by tags or a prefix",
        );
        // Where the task names none, this is like `default`, which is never deleted.
        ensure!(request.source.workspace.as_ref().is_none_or(|name| name == DEFAULT_WORKSPACE), notice.clone());
        project.transcript.warn(notice);
    }
    Ok(())
}
