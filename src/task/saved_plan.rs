//! A plan in our scratch folder, where nobody can swap it between the guards and the apply.

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::refactor::Refactoring;
use super::session::Logging;
use super::workdir::Workdir;
use crate::engine::commands::{Command, Inputs};
use crate::engine::failure::Failure;
use crate::engine::output::diagnostics;
use crate::engine::version::{Feature, Product};
use crate::files;
use crate::model::archive::Archive;
use crate::model::plan::Plan;
use crate::model::scope::{Goal, Scope};
use crate::model::state::State;
use crate::notice::Notice;
use crate::system::process::{Finished, Running};
use crate::system::stop;

pub struct SavedPlan<'a> {
    workdir: &'a Workdir<'a>,
    pub path: PathBuf,
    pub is_supplied: bool,
    is_refresh_only: bool,
    /// It is a destroy that finds objects already gone. Its JSON says nothing of those.
    drops_vanished: bool,
    /// The engine has something to apply.
    pub is_pending: bool,
    /// `None` for a supplied plan.
    pub text: Option<Finished>,
    /// The data sources that it read, which its JSON does not list among the changes.
    pub data_sources: Vec<String>,
    stored_state: OnceCell<State>,
    showing: Cell<Option<Running>>,
    details: OnceCell<Plan>,
}

impl<'a> SavedPlan<'a> {
    fn at(workdir: &'a Workdir<'a>, path: PathBuf) -> Self {
        Self {
            workdir,
            path,
            is_supplied: false,
            is_refresh_only: false,
            drops_vanished: false,
            is_pending: true,
            text: None,
            data_sources: Vec::new(),
            stored_state: OnceCell::new(),
            showing: Cell::new(None),
            details: OnceCell::new(),
        }
    }

    pub fn make(workdir: &'a Workdir<'a>, scope: &Scope, refactoring: &Refactoring) -> Result<Self> {
        let session = workdir.session;
        let mut plan = Self::at(workdir, session.engine.runner.scratch.new_path("plan.tfplan")?);
        let command = workdir.commands.plan(scope, &workdir.values.variables, &plan.path);
        let (run, _) = refactoring.while_in_place(workdir, || session.run_logged(&command, Logging::Held))?;
        // Terraform can print an error about a variable file, and yet save a plan that is built on defaults.
        let prints_json = session.engine.environment.user_flags("plan").contains("-json");
        let has_error = diagnostics::has_error(&run.stderr)? || prints_json && diagnostics::has_error(&run.stdout)?;
        if !matches!(run.rc, 0 | 2) || has_error || !plan.path.exists() || stop::check().is_err() {
            // What was planned before the error can show old secrets.
            if !crate::engine::output::cause::Cause::read(command.verb, &run.stderr).asks_for_init() {
                let _ = stop::cleaning_up(|| workdir.read_state());
            }
            let rc = if matches!(run.rc, 0 | 2) && (has_error || run.rc == 0) { 1 } else { run.rc };
            return Err(refactoring.explain(Failure::of(&command, Finished { rc, ..run })));
        }
        if let (Some(stored), refreshed) = plan.learn_from_archive() {
            plan.drops_vanished = scope.goal == Goal::Destroy && refreshed.managed().count() < stored.managed().count();
            let data_sources = refreshed.instances.into_iter().filter(|instance| !instance.is_managed);
            plan.data_sources = data_sources.map(|instance| instance.address).collect();
            plan.stored_state = stored.into();
        }
        plan.is_pending = run.rc == 2 || plan.drops_vanished;
        (plan.is_refresh_only, plan.text) = (scope.goal == Goal::RefreshOnly, Some(run));
        if !workdir.has(Feature::BASICS)? {
            bail!(Notice::plain(format!(
                "{} is too old: this module needs {}",
                session.engine.version()?,
                Feature::BASICS
            )));
        }
        if !workdir.has(Feature::PLANNED_OUTPUTS)? || plan.is_refresh_only {
            plan.is_pending |= plan.would_change()?;
        }
        Ok(plan)
    }

    pub fn adopt(workdir: &'a Workdir<'a>, supplied: &Path) -> Result<Self> {
        let path = workdir.session.engine.runner.scratch.new_path("plan.tfplan")?;
        files::replace_privately(
            &path,
            File::open(supplied).with_context(|| format!("cannot read {}", supplied.display()))?,
        )?;
        let plan = Self { is_supplied: true, ..Self::at(workdir, path) };
        plan.learn_from_archive();
        Ok(plan)
    }

    /// Returns the state that the plan started from, if the archive has it, and the refreshed one.
    fn learn_from_archive(&self) -> (Option<State>, State) {
        let Some(mut archive) = Archive::open(&self.path) else { return Default::default() };
        let (stored, refreshed) = (archive.stored_state(), archive.refreshed_state().unwrap_or_default());
        self.workdir.session.learn(stored.iter().chain([&refreshed]).flat_map(|state| &state.secrets));
        (stored, refreshed)
    }

    /// The state before the apply. The first call must come before the apply, too.
    pub fn stored_state(&self) -> Result<&State> {
        if self.stored_state.get().is_none() {
            let _ = self.stored_state.set(self.workdir.read_state()?);
        }
        self.known_stored_state().context("the state is unknown")
    }

    pub fn known_stored_state(&self) -> Option<&State> {
        self.stored_state.get()
    }

    fn show_command(&self) -> Result<Command> {
        Ok(self.workdir.commands.show_json(&self.workdir.early_variables(Feature::VARIABLES_AT_INIT)?, &self.path))
    }

    /// Starts reading the details in the background.
    pub fn ask_details(&self) -> Result<()> {
        if self.details.get().is_none() {
            self.showing.set(Some(self.workdir.session.engine.start(&self.show_command()?)?));
        }
        Ok(())
    }

    pub fn details(&self) -> Result<&Plan> {
        if let Some(details) = self.details.get() {
            return Ok(details);
        }
        let session = self.workdir.session;
        // One that ran in the background may have been interrupted along with the apply.
        let run = match self.showing.take().map(Running::wait).filter(|run| run.rc == 0) {
            Some(run) => run,
            None => session.engine.run(&self.show_command()?)?,
        };
        let mut details = Plan::read(&run.stdout)?;
        session.learn(&std::mem::take(&mut details.secrets));
        if !self.workdir.has(Feature::PLANNED_OUTPUTS)? {
            details.compare_outputs_with(&self.stored_state()?.outputs);
        }
        crate::model::spare::restore_addresses(&mut details, &mut session.journal().renames);
        Ok(self.details.get_or_init(|| details))
    }

    /// Reading a data source is something to apply, but no change.
    pub fn would_change(&self) -> Result<bool> {
        let details = self.details()?;
        // A supplied plan does not say whether it was made with `-refresh-only`, but such a plan lists no resources.
        let only_refreshes = self.is_refresh_only || self.is_supplied && details.addresses().next().is_none();
        Ok(self.drops_vanished
            || !details.changes.is_empty()
            || !details.output_changes.is_empty()
            || only_refreshes && !details.drift.is_empty())
    }

    /// A plan holds no ephemeral values, and OpenTofu compares the others with what it finds around it.
    pub fn variables_for_apply(&self) -> Result<Inputs> {
        let (engine, values) = (&self.workdir.session.engine, &self.workdir.values);
        let is_needed = engine.version()?.name == Product::OpenTofu || values.declarations.may_have_ephemeral();
        if !is_needed || !self.workdir.has(Feature::VARIABLES_AT_APPLY)? {
            return Ok(Inputs::default());
        }
        let mut inputs = values.variables.clone();
        if self.is_supplied {
            let mut planned = self.details()?.variables.clone();
            planned.retain(|name, _| !values.declarations.is_ephemeral(name));
            inputs.flags.extend(crate::engine::inputs::exact_values_flag(planned, &engine.runner.scratch)?);
        }
        Ok(inputs)
    }
}
