//! The course of a task in a directory that is ready: plan, judge, and then preview or apply.

use std::fs::File;
use std::path::Path;

use anyhow::Result;

use super::refactor::Refactoring;
use super::saved_plan::SavedPlan;
use super::serialize::Units;
use super::workdir::Workdir;
use super::{apply, destroy, guard, serialize, supplied, workspace};
use crate::files;
use crate::model::address;
use crate::model::plan::{Plan, without_sensitive_values};
use crate::model::state::State;
use crate::notice::Notice;
use crate::system::stop;

pub fn converge(workdir: &Workdir) -> Result<()> {
    let session = workdir.session;
    let request = &session.request;
    let must_not_create = request.mode.check || request.is_absent();
    let is_missing = must_not_create && !workspace::exists(workdir)?;
    let outcome = match request.supplied_plan() {
        Some(file) => supplied::follow(workdir, file),
        None if request.is_absent() => make_absent(workdir, is_missing),
        None => plan_and_act(workdir),
    };
    let was_opened = !request.is_absent() || request.uses("plan_file") || request.uses("state_file");
    if is_missing && was_opened {
        workspace::remove_temporary(workdir);
    }
    outcome?;
    if !request.is_preview() {
        session.journal().drop_undone();
    }
    if request.is_absent() && request.options.purge_workspace && !is_missing {
        workspace::purge(workdir)?;
    }
    Ok(())
}

fn make_absent(workdir: &Workdir, is_workspace_missing: bool) -> Result<()> {
    let session = workdir.session;
    let request = &session.request;
    let command = workdir.commands.destroy(&request.scope(), &workdir.values.variables);
    session.journal().command = session.engine.command_line(&command)?;
    match &request.options.state_file {
        Some(file) if !file.exists() => {
            session.warn(Notice::listing(
                "There is nothing to destroy, because state_file does not exist",
                [files::text(file)],
            ));
            Ok(())
        }
        None if is_workspace_missing => Ok(()),
        _ if request.mode.check || request.uses("serialize") => plan_and_act(workdir),
        _ => {
            let before = workdir.read_state()?;
            destroy::destroy(workdir, &before)?;
            let destroyed = session.journal().operated();
            warn_of_idle_targets(workdir, || before.addresses().chain(destroyed.iter().map(String::as_str)));
            Ok(())
        }
    }
}

fn plan_and_act(workdir: &Workdir) -> Result<()> {
    let session = workdir.session;
    let request = &session.request;
    let refactoring = Refactoring::of(workdir)?;
    let mut scope = request.scope();
    if !scope.targets.is_empty() {
        scope.targets.extend_from_slice(&refactoring.addresses);
    }
    let plan = SavedPlan::make(workdir, &scope, &refactoring)?;
    if request.refactors() && !request.uses("serialize") && !request.mode.check {
        workdir.share()?;
    }
    session.journal().plan_text.clone_from(&plan.text);
    match &request.options.plan_file {
        Some(file) => {
            session.journal().command =
                session.engine.command_line(&workdir.commands.plan(&scope, &workdir.values.variables, file))?;
            session.journal().renames.insert(files::text(&plan.path), files::text(file));
        }
        None if request.is_absent() => {}
        None => note_apply_command(workdir, &plan, &plan.path)?,
    }
    let units = Units::of(workdir, &plan)?;

    if !plan.is_pending {
        note_unchanged_outputs(workdir, plan.stored_state()?);
    } else if request.is_preview() {
        preview(workdir, &plan, &refactoring)?;
    } else {
        let approved = guard::approve(workdir, &plan, &refactoring)?;
        match &units {
            Some(units) if units.count_in(plan.details()?) > 1 => {
                serialize::run(workdir, &plan, &scope, &refactoring, units)?
            }
            _ => apply::apply(workdir, &approved, &workdir.commands)?,
        }
        note_final_outputs(workdir)?;
    }
    if let Some(file) = request.options.plan_file.as_ref().filter(|_| !request.mode.check) {
        files::replace_privately(file, File::open(&plan.path)?)?;
    }
    let details = if plan.is_pending { plan.details().ok() } else { None };
    let stored = plan.known_stored_state();
    warn_of_idle_targets(workdir, || {
        let planned = details.into_iter().flat_map(Plan::addresses).chain(plan.data_sources.iter().map(String::as_str));
        planned.chain(stored.into_iter().flat_map(|state| state.addresses()))
    });
    Ok(())
}

pub fn preview(workdir: &Workdir, plan: &SavedPlan, refactoring: &Refactoring) -> Result<()> {
    let (details, current) = (plan.details()?, &plan.stored_state()?.outputs);
    guard::judge(workdir, plan, refactoring)?;
    let would_change = plan.would_change()?;
    let mut journal = workdir.session.journal();
    journal.expect(details);
    journal.changed |= would_change;
    journal.planned_outputs = Some(details.planned_outputs(current));
    journal.outputs = current.clone();
    Ok(())
}

pub fn note_apply_command(workdir: &Workdir, plan: &SavedPlan, shown_path: &Path) -> Result<()> {
    let command = workdir.commands.apply(&plan.variables_for_apply()?, shown_path);
    workdir.session.journal().command = workdir.session.engine.command_line(&command)?;
    Ok(())
}

pub fn note_unchanged_outputs(workdir: &Workdir, state: &State) {
    let mut journal = workdir.session.journal();
    journal.planned_outputs =
        workdir.session.request.is_preview().then(|| without_sensitive_values(state.outputs.clone()));
    journal.outputs = state.outputs.clone();
}

pub fn note_final_outputs(workdir: &Workdir) -> Result<()> {
    // Even a task that is being stopped must learn the secrets that its apply gave birth to.
    let outputs = stop::cleaning_up(|| workdir.read_state())?.outputs;
    workdir.session.journal().outputs = outputs;
    Ok(())
}

fn warn_of_idle_targets<'a, I: Iterator<Item = &'a str>>(workdir: &Workdir, known: impl Fn() -> I) {
    let targets = workdir.session.request.options.targets.iter();
    let idle: Vec<&String> =
        targets.filter(|target| !known().any(|known| address::is_within(known, target.trim()))).collect();
    if !idle.is_empty() {
        workdir.session.warn(Notice::listing("These targets match nothing", idle));
    }
}
