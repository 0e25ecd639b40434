//! The course of a task in a directory that is ready: plan, judge, and then preview or apply.

use anyhow::Result;

use super::journal::Journal;
use super::request::{Intent, Request};
use super::serialize::Steps;
use super::supplied::Followed;
use super::{apply, destroy, refusals, serialize, supplied};
use crate::engine::failure::Failure;
use crate::engine::output::cause::Cause;
use crate::engine::version::Feature;
use crate::files;
use crate::model::address;
use crate::model::plan::Plan;
use crate::model::snapshot::Snapshot;
use crate::model::state::State;
use crate::notice::Notice;
use crate::policy::guard::Guards;
use crate::policy::outcome::Evidence;
use crate::policy::refactor::Refactoring;
use crate::policy::schedule::Schedule;
use crate::project::open::Project;
use crate::project::saved_plan::SavedPlan;
use crate::project::{hosted, state, workspace};

/// `is_initialised` says that init ran for this task, or would have changed nothing.
pub fn converge(request: &Request, project: &mut Project, is_initialised: bool, journal: &mut Journal) -> Result<()> {
    refusals::check(request, project)?;
    let is_missing = !request.footprint().may_create_workspace() && !workspace::exists(project)?;
    let result = match &request.intent {
        Intent::ApplyPlan(file) => {
            supplied::follow(request, project, file, is_initialised, journal).and_then(|followed| match followed {
                Followed::Done => Ok(()),
                Followed::Unusable(reason) => preview_afresh(request, project, reason, journal),
            })
        }
        Intent::Destroy => make_absent(request, project, is_missing, journal),
        Intent::Apply | Intent::SavePlan(_) => plan_and_act(request, project, journal),
        Intent::Initialize | Intent::Validate => Ok(()),
    };
    let was_opened = request.intent != Intent::Destroy || request.source.state_file.is_some();
    if is_missing && was_opened {
        workspace::remove_temporary(project);
    }
    result?;
    if !request.is_preview() {
        journal.outcome.drop_undone();
    }
    let spared = journal.outcome.spared();
    if !spared.is_empty() {
        let headline = match request.is_preview() {
            true => "The plan lists changes to these, but with its targets the engine would leave them alone",
            false => "The plan listed changes to these, but the engine left them alone",
        };
        project.transcript.warn(Notice::listing(headline, spared));
    }
    let purged = project
        .location
        .named_workspace()
        .filter(|_| request.purges_workspace && !is_missing && hosted::can_delete(project));
    if let Some(name) = purged.map(String::from) {
        if !request.mode.check {
            workspace::purge(project, &name)?;
        }
        journal.record(Evidence::WorkspaceDeleted);
    }
    Ok(())
}

/// In check mode, stands in for a supplied plan that is missing or stale.
fn preview_afresh(request: &Request, project: &mut Project, reason: &str, journal: &mut Journal) -> Result<()> {
    project.transcript.warn(Notice::plain(format!(
        "This previews a new plan and not the saved one, because plan_file {reason}. A real run fails unless an earlier task writes it"
    )));
    match plan_and_act(request, project, journal) {
        // The task that saves the plan has the variables, and this one needs none.
        Err(error) if Failure::cause_of(&error) == Some(&Cause::MissingVariable) => {
            project.transcript.warn(Notice::plain(
                "No plan could be made, because this task lacks a required variable. It counts as changed",
            ));
            journal.record(Evidence::PreviewedUnseen);
            journal.outputs = state::read(project)?.outputs().clone();
            Ok(())
        }
        previewed => previewed,
    }
}

fn make_absent(
    request: &Request,
    project: &mut Project,
    is_workspace_missing: bool,
    journal: &mut Journal,
) -> Result<()> {
    journal.command =
        project.engine.command_line(&project.commands.destroy(&request.scope, &project.values.variables))?;
    match &request.source.state_file {
        Some(file) if !files::exists(file)? => {
            let headline = "There is nothing to destroy, because state_file does not exist";
            project.transcript.warn(Notice::listing(headline, [files::text(file)]));
        }
        None if is_workspace_missing => {}
        _ if request.destroys_by_plan() => plan_and_act(request, project, journal)?,
        _ => {
            let before = state::read(project)?;
            destroy::destroy(project, &request.scope, &before, journal)?;
            warn_of_idle_targets(request, project, Some(&before), journal.outcome.operated());
        }
    }
    Ok(())
}

fn plan_and_act(request: &Request, project: &mut Project, journal: &mut Journal) -> Result<()> {
    let refactoring = refactoring(request, project)?;
    let guards = Guards { unmatched: refactoring.unmatched.clone(), ..request.guards.clone() };
    let mut scope = request.scope.clone();
    if !scope.targets.is_empty() {
        scope.targets.extend_from_slice(&refactoring.addresses);
    }
    let plan = SavedPlan::make(project, &scope, &refactoring)?;
    // The generated file is gone, and no further plan will need it.
    if !request.refactors.is_empty() && request.serialize.is_empty() && !request.mode.check {
        project.locks.share()?;
    }
    journal.plan_text.clone_from(&plan.text);
    match &request.intent {
        Intent::SavePlan(file) => {
            journal.command =
                project.engine.command_line(&project.commands.plan(&scope, &project.values.variables, file))?;
            project.transcript.renames.insert(files::text(&plan.origin.file), files::text(file));
        }
        Intent::Apply => apply::note_command(project, &plan, &plan.origin.file, journal)?,
        Intent::ApplyPlan(file) => apply::note_command(project, &plan, file, journal)?,
        Intent::Destroy | Intent::Initialize | Intent::Validate => {}
    }
    let units = serialize::units(&request.serialize, project, &plan)?;

    if !plan.is_pending {
        journal.keep_outputs(plan.before(project)?);
    } else if request.is_preview() {
        apply::preview(project, &plan, &guards, journal)?;
    } else {
        let approved = apply::approve(project, &plan, &guards, journal)?;
        plan.save_json(project, request.plan_json_file.as_deref())?;
        let after = match &units {
            Some(units) if units.count_in(plan.details(project)?) > 1 => {
                let schedule = Schedule { whole: plan.details(project)?, scope: &scope, units };
                let before = plan.before(project)?;
                Steps { schedule, refactoring: &refactoring, guards: &guards }.run(project, before, journal)?;
                None
            }
            _ => apply::apply(project, &plan, approved, request.commands.parallelism, journal)?,
        };
        apply::note_outputs(project, after, journal)?;
    }
    // Before an apply the JSON has been written above. A plan with nothing to do is written too, so that the file never
    // shows an earlier plan.
    if !request.mode.check && (request.is_preview() || !plan.is_pending) {
        plan.save_json(project, request.plan_json_file.as_deref())?;
    }
    if let (Intent::SavePlan(file), false) = (&request.intent, request.mode.check) {
        plan.save(project, file)?;
    }
    // If the details cannot be read, the user has been told so already, and we cannot tell which targets match nothing.
    if !request.scope.targets.is_empty()
        && let Ok(details) = plan.pending_details(project)
    {
        let planned = details.into_iter().flat_map(Plan::addresses).chain(plan.data_sources.iter().map(String::as_str));
        warn_of_idle_targets(request, project, plan.known_before(), planned);
    }
    Ok(())
}

fn refactoring(request: &Request, project: &mut Project) -> Result<Refactoring> {
    let refactors = &request.refactors;
    if refactors.is_empty() {
        return Ok(Refactoring::default());
    }
    // Imports alone look at the state only to add their addresses to the targets.
    let needs_state = !refactors.forget.is_empty() || !refactors.moves.is_empty() || !request.scope.targets.is_empty();
    let stored = needs_state.then(|| state::read(project)).transpose()?;
    let has_lifecycle = project.engine.has(Feature::REMOVED_LIFECYCLE)?;
    Ok(Refactoring::of(refactors, stored.as_ref().and_then(Snapshot::state), has_lifecycle))
}

fn warn_of_idle_targets<'a>(
    request: &Request,
    project: &mut Project,
    stored: Option<&'a Snapshot>,
    others: impl IntoIterator<Item = &'a str>,
) {
    let known: Vec<&str> =
        stored.and_then(Snapshot::state).into_iter().flat_map(State::addresses).chain(others).collect();
    let is_idle = |target: &&String| !known.iter().any(|known| address::is_within(known, target.trim()));
    let idle: Vec<&String> = request.scope.targets.iter().filter(is_idle).collect();
    if !idle.is_empty() {
        project.transcript.warn(Notice::listing("These targets match nothing", idle));
    }
}
