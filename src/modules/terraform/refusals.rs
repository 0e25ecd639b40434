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
    refuse_misplaced_flags(request, project)?;
    refuse_impossible_purge(request, project)
}

/// The user's flags are for the commands that they would type, and we run others: a plan, and then its apply.
fn refuse_misplaced_flags(request: &Request, project: &mut Project) -> Result<()> {
    let engine = project.engine;
    let is_planned_destroy = request.intent == Intent::Destroy && request.destroys_by_plan();
    let verbs: &[&str] = match request.intent {
        Intent::Destroy if !is_planned_destroy => &["destroy"],
        _ if request.is_preview() => &["plan"],
        Intent::ApplyPlan(_) => &["apply"],
        _ => &["plan", "apply"],
    };
    let named = engine.environment.state_file(&project.config.dir);
    let state_of = |verb: &&str| {
        engine.environment.flags_for(verb).values("state").pop().map(|name| project.config.dir.join(name))
    };
    if let Some(verb) = verbs.iter().find(|verb| state_of(verb) != named && request.source.state_file.is_none()) {
        bail!(Notice::plain(format!(
            "TF_CLI_ARGS gives -state to some commands, but not the same to {verb}. Use the option state_file"
        )));
    }
    // Both Terraform and Terragrunt may drop these in silence.
    if request.intent == Intent::Apply && engine.flags_for("apply")?.has_variables_beyond(&engine.flags_for("plan")?) {
        bail!(Notice::plain(format!("Variables are set for apply but not for plan. {}", hints::VARIABLES_AT_APPLY)));
    }
    if is_planned_destroy
        && let Some(flag) = engine.flags_for("destroy")?.shapes_otherwise_than(&engine.flags_for("plan")?)
    {
        let notice = Notice::plain(format!(
            "-{flag} is not the same for destroy as for plan, in TF_CLI_ARGS or Terragrunt's extra_arguments, and this task \
             has to plan its destroy. Give it to both, or use this module's options"
        ));
        ensure!(request.mode.check, notice.clone());
        project.transcript.warn(notice);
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
        // A task that names no workspace gets only a warning, much as `default` is never deleted on other backends.
        ensure!(request.source.workspace.as_ref().is_none_or(|name| name == DEFAULT_WORKSPACE), notice.clone());
        project.transcript.warn(notice);
    }
    Ok(())
}
