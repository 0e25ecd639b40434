//! The course of a task that is given a `plan_file` to apply.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::apply;
use super::journal::Journal;
use super::request::Request;
use crate::engine::version::Feature;
use crate::files;
use crate::model::archive::Archive;
use crate::model::hcl::Body;
use crate::model::plan::Plan;
use crate::model::snapshot::Snapshot;
use crate::notice::Notice;
use crate::policy::planned_values;
use crate::project::open::Project;
use crate::project::saved_plan::SavedPlan;
use crate::project::{saved_plan, state};

/// What became of a supplied plan.
pub enum Followed {
    /// It was applied or previewed.
    Done,
    /// Check mode cannot use it, for this reason. That is no failure: the task that writes it wrote none in check mode.
    Unusable(&'static str),
}

pub fn follow(
    request: &Request,
    project: &mut Project,
    file: &Path,
    is_initialised: bool,
    journal: &mut Journal,
) -> Result<Followed> {
    let mode = request.mode;
    if mode.check && !file.exists() {
        return Ok(Followed::Unusable("does not exist"));
    }
    let (plan, archived) = SavedPlan::adopt(project, file)?;
    project.transcript.renames.insert(files::text(&plan.origin.file), files::text(file));
    refuse_foreign(request, project, &plan)?;
    // Applying a saved plan is the one command that does not compare the backend block with what init recorded.
    // Asking the engine for the state does.
    let has_backend = project.config.root.may_have_backend() || !project.location.is_surely_local;
    // Asking also meets a backend that never answers at a point where `timeout` can still end the task. An apply is
    // never killed.
    let may_hang = request.timeout.is_some() && !project.location.is_surely_local;
    if (has_backend && !is_initialised || may_hang) && !project.location.is_hosted() {
        state::pull::<serde::de::IgnoredAny>(project)?;
    }
    if let Some((then, stamped)) = archived.filter(|_| mode.check)
        && is_stale(&then, &stamped, plan.before(project)?)
    {
        return Ok(Followed::Unusable("is stale"));
    }
    let details = plan.permitted_details(project)?;
    check_options(request, project, details)?;
    if mode.check || mode.diff {
        let show = project.commands.show_text(&project.early_variables(Feature::VARIABLES_AT_INIT)?, &plan.origin.file);
        journal.plan_text = Some(project.engine.run(&show)?);
    }
    apply::note_command(project, &plan, file, journal)?;
    if mode.check {
        return apply::preview(project, &plan, &request.guards, journal).map(|()| Followed::Done);
    }
    let approved = apply::approve(project, &plan, &request.guards, journal)?;
    plan.save_json(project, request.plan_json_file.as_deref())?;
    let after = apply::apply(project, &plan, approved, request.commands.parallelism, journal)?;
    apply::note_outputs(project, after, journal).map(|()| Followed::Done)
}

fn check_options(request: &Request, project: &mut Project, plan: Option<&Plan>) -> Result<()> {
    let source = &request.source;
    let files: Vec<Option<Body>> =
        source.variables_files.iter().filter(|file| file.exists()).map(|file| Body::read_values(file)).collect();
    let are_compared = planned_values::judge(
        &source.variables,
        &files,
        plan.map(|plan| &plan.variables),
        &project.values.declarations,
    )?;
    let ignored: Vec<&str> =
        (!are_compared).then_some("variables").into_iter().chain(request.shaping_options()).collect();
    if !ignored.is_empty() {
        let headline = format!("The plan in plan_file decides what is applied, not {}", ignored.join(", "));
        project.transcript.warn(Notice::plain(headline));
    }
    Ok(())
}

/// The engine applies a plan to the backend that it was made for, whatever the directory is set to.
fn refuse_foreign(request: &Request, project: &Project, plan: &SavedPlan) -> Result<()> {
    // An encrypted plan and one that points to a remote run are no archives, and are left to the engine.
    let Some(mut archive) = Archive::open(&plan.origin.file) else { return Ok(()) };
    let (backend, workspace) = archive
        .destination()
        .context(Notice::plain("Cannot tell which state the plan in plan_file was made for. Is it a plan?"))?;
    let (own, destination) = (project.location.state_id(), project.location.state_id_of(&backend, &workspace));
    if destination.workspace() != own.workspace() {
        bail!(Notice::new(
            "The plan in plan_file was made for another workspace",
            format!(": {}, not {}", destination.workspace(), own.workspace())
        ));
    }
    // The plan's own settings say where it would be applied. They leave out the environment and `state_file`, so only
    // the mark says what it was made for.
    let mut differences = own.differences(&destination);
    if let Some(mark) = archive.mark()?.filter(|_| differences.is_empty()) {
        differences = mark.differences(&saved_plan::own_mark(project));
    }
    if !differences.is_empty() {
        let advice = if request.init.is_allowed { "" } else { " (in a fresh checkout, set force_init: true)" };
        bail!(Notice::listing(
            format!("The plan in plan_file was made for another backend{advice}; it differs in"),
            differences
        ));
    }
    Ok(())
}

/// The serial alone will not do: some backends make one up for a state that is still empty.
fn is_stale(then: &Snapshot, stamped: &Snapshot, now: &Snapshot) -> bool {
    let stamp = |snapshot: &Snapshot| snapshot.state().map(|state| (state.lineage.clone(), state.serial));
    stamp(stamped) != stamp(now) && then.differs_from(now) == Some(true)
}
