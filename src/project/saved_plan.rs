//! A plan in our scratch folder, where nobody can swap it between the guards and the apply.

use std::cell::{Cell, OnceCell};
use std::fs;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::open::Project;
use super::transcript::Logging;
use super::{apply_graph, state};
use crate::engine::commands::{Command, Inputs};
use crate::engine::failure::Failure;
use crate::engine::inputs;
use crate::engine::output::answers;
use crate::engine::output::cause::Cause;
use crate::engine::version::{Feature, Product};
use crate::files;
use crate::model::archive::Archive;
use crate::model::config::GENERATED_FILE;
use crate::model::plan::{Origin, Plan};
use crate::model::progress::Progress;
use crate::model::remote_run::RemoteRun;
use crate::model::scope::{Goal, Scope};
use crate::model::snapshot::Snapshot;
use crate::model::spare;
use crate::model::state_id::Mark;
use crate::notice::Notice;
use crate::policy::bounds;
use crate::policy::refactor::{Refactoring, STILL_CONFIGURED};
use crate::system::process::{Finished, Running};
use crate::system::{memory, stop};

/// A plan file that the engine made without error, or that the user supplied. Its JSON costs a process, so it is
/// read only when it is first needed.
pub struct SavedPlan {
    pub origin: Origin,
    /// The engine has something to apply.
    pub is_pending: bool,
    /// What `plan` printed. `None` for a supplied plan.
    pub text: Option<Finished>,
    /// The data sources that it read, which its JSON does not list among the changes.
    pub data_sources: Vec<String>,
    /// Its targets and excludes. `None` for a supplied plan that is encrypted or remote.
    bounds: Option<Scope>,
    /// The state that it starts from.
    before: OnceCell<Snapshot>,
    showing: Cell<Option<Running>>,
    /// With the file that `show -json` printed them to.
    details: OnceCell<(Plan, PathBuf)>,
    is_json_denied: Cell<bool>,
}

impl SavedPlan {
    fn new(project: &Project) -> Result<Self> {
        Ok(Self {
            origin: Origin { file: project.engine.scratch().new_path("plan.tfplan")?, ..Origin::default() },
            is_pending: true,
            text: None,
            data_sources: Vec::new(),
            bounds: None,
            before: OnceCell::new(),
            showing: Cell::new(None),
            details: OnceCell::new(),
            is_json_denied: Cell::new(false),
        })
    }

    pub fn make(project: &mut Project, scope: &Scope, refactoring: &Refactoring) -> Result<Self> {
        let (mut bounds, added) = (scope.clone(), project.engine.flags_for("plan")?);
        bounds.targets.extend(added.values("target"));
        bounds.excludes.extend(added.values("exclude"));
        let mut plan = Self { bounds: Some(bounds), ..Self::new(project)? };
        let (run, progress) = run_plan(project, scope, refactoring, &plan.origin.file)?;
        plan.origin.is_remote = RemoteRun::of_plan(&plan.origin.file).is_some();
        if let Some((stored, refreshed)) = states_in(&plan.origin.file, project) {
            if let (Some(stored), Some(refreshed)) = (stored.state(), refreshed.state()) {
                plan.origin.drops_vanished =
                    scope.goal == Goal::Destroy && refreshed.managed().count() < stored.managed().count();
                let data_sources = refreshed.instances.iter().filter(|instance| !instance.is_managed);
                plan.data_sources = data_sources.map(|instance| instance.address.clone()).collect();
            }
            plan.before = stored.into();
        }
        plan.is_pending = run.rc == 2 || plan.origin.drops_vanished;
        (plan.origin.is_refresh_only, plan.text) = (scope.goal == Goal::RefreshOnly, Some(run));
        let version = project.engine.version()?;
        if !version.has(Feature::BASICS) {
            bail!(Notice::plain(format!("{version} is too old: this module needs {}", Feature::BASICS)));
        }
        // Wrappers turn the exit code 2 into 0, so it takes the plan's own word or its JSON to show that nothing is to do.
        let is_in_doubt = !plan.is_pending && !progress.found_nothing_to_do();
        if is_in_doubt || !version.has(Feature::PLANNED_OUTPUTS) || plan.origin.is_refresh_only {
            plan.is_pending |= plan.details(project)?.would_change();
        }
        Ok(plan)
    }

    /// Takes a copy of the user's plan file. Also returns the states in it, as for [`states_in`].
    pub fn adopt(project: &mut Project, supplied: &Path) -> Result<(Self, Option<(Snapshot, Snapshot)>)> {
        let mut plan = Self::new(project)?;
        plan.origin.is_supplied = true;
        let content = File::open(supplied).with_context(|| format!("cannot read {}", supplied.display()))?;
        files::replace_privately(&plan.origin.file, content)?;
        plan.origin.is_remote = RemoteRun::of_plan(&plan.origin.file).is_some();
        plan.bounds = Archive::open(&plan.origin.file).and_then(|mut archive| archive.bounds());
        let states = states_in(&plan.origin.file, project);
        Ok((plan, states))
    }

    /// The state before the apply. The first call must come before the apply, too.
    pub fn before(&self, project: &mut Project) -> Result<&Snapshot> {
        if let Some(known) = self.before.get() {
            return Ok(known);
        }
        let read = state::read(project)?;
        Ok(self.before.get_or_init(|| read))
    }

    /// The state before the apply, if that takes no reading.
    pub fn known_before(&self) -> Option<&Snapshot> {
        self.before.get()
    }

    /// Whether it is known to have targets or excludes. Then its details have to be read before its apply, since the
    /// engine will not draw the graph of a plan that is spent.
    pub fn is_bounded(&self) -> bool {
        self.bounds.as_ref().is_some_and(|bounds| !bounds.is_whole())
    }

    fn show_command(&self, project: &Project) -> Result<Command> {
        Ok(project.commands.show_json(&project.early_variables(Feature::VARIABLES_AT_INIT)?, &self.origin.file))
    }

    /// To be called just before the apply. Starts reading the details in the background, if there is memory for a second
    /// engine, and tells live progress where to learn what the apply will do.
    pub fn prepare_for_apply(&self, project: &mut Project) -> Result<()> {
        // An engine takes some 50 times the size of its plan's content, and up to twice that when it is tuned.
        let needed = || Some((1 << 30) + 200 * Archive::content_size(&self.origin.file)?);
        let reads_meanwhile = self.details.get().is_none()
            && !self.is_json_denied.get()
            && memory::available().zip(needed()).is_some_and(|(free, needed)| free >= needed);
        let showing = reads_meanwhile.then(|| project.engine.start(&self.show_command(project)?)).transpose()?;
        project.transcript.live.will_apply(
            self.details.get().map(|(details, _)| details),
            showing.as_ref().map(|showing| showing.stdout.as_path()),
            &self.origin,
        );
        self.showing.set(showing);
        Ok(())
    }

    /// What the plan does. Its secrets are masked from here on.
    pub fn details(&self, project: &mut Project) -> Result<&Plan> {
        if let Some((details, _)) = self.details.get() {
            return Ok(details);
        }
        // One that ran in the background may have been interrupted along with the apply.
        let run = match self.showing.take().map(Running::wait).filter(|run| run.rc == 0) {
            Some(run) => run,
            None => project.engine.run(&self.show_command(project)?)?,
        };
        let mut details = answers::plan(&run.stdout, self.origin.clone())?;
        if !project.engine.has(Feature::PLANNED_OUTPUTS)? {
            details.compare_outputs_with(self.before(project)?.outputs());
        }
        bounds::cast_doubt(&mut details, self.bounds.as_ref());
        if let Some(bounds) = &self.bounds {
            apply_graph::settle_doubts(project, &mut details, bounds);
        }
        spare::restore_addresses(&mut details, &mut project.transcript.renames);
        project.transcript.secrets.learn_plan(&details);
        details.secrets = Vec::new();
        Ok(&self.details.get_or_init(|| (details, run.stdout)).0)
    }

    /// The details, or `None` if this is a remote plan whose JSON the token may not read.
    pub fn permitted_details(&self, project: &mut Project) -> Result<Option<&Plan>> {
        if self.is_json_denied.get() {
            return Ok(None);
        }
        match self.details(project) {
            Err(error) if Failure::cause_of(&error) == Some(&Cause::PlanJsonDenied) => {
                self.is_json_denied.set(true);
                Ok(None)
            }
            details => details.map(Some),
        }
    }

    /// Writes its JSON to the user's `plan_json_file`, if there is one.
    pub fn save_json(&self, project: &mut Project, file: Option<&Path>) -> Result<()> {
        let Some(file) = file else { return Ok(()) };
        self.details(project)?;
        let (_, printed) = self.details.get().context("the plan has not been read")?;
        files::replace_privately(file, answers::plan_json(printed)?)
    }

    /// Copies it to the user's `plan_file`, marked with the state that it is for.
    pub fn save(&self, project: &Project, file: &Path) -> Result<()> {
        if Archive::open(&self.origin.file).is_some() && !project.location.is_hosted() {
            Archive::add_mark(&self.origin.file, &own_mark(project)).context("cannot mark the plan")?;
        }
        files::replace_privately(file, File::open(&self.origin.file)?)
    }

    /// The details, unless there is nothing to do.
    pub fn pending_details(&self, project: &mut Project) -> Result<Option<&Plan>> {
        self.is_pending.then(|| self.details(project)).transpose()
    }

    /// The variables that the apply needs although it has a saved plan. A plan holds no ephemeral values, and OpenTofu
    /// refuses a plan whose other values differ from those that it finds in the environment and in variable files.
    pub fn variables_for_apply(&self, project: &mut Project) -> Result<Inputs> {
        let version = project.engine.version()?;
        let is_needed = version.name == Product::OpenTofu || project.values.declarations.may_have_ephemeral();
        if !is_needed || self.origin.is_remote || !version.has(Feature::VARIABLES_AT_APPLY) {
            return Ok(Inputs::default());
        }
        let mut inputs = project.values.variables.clone();
        if self.origin.is_supplied {
            let mut planned = self.details(project)?.variables.clone();
            planned.retain(|name, _| !project.values.declarations.is_ephemeral(name));
            inputs.flags.extend(inputs::exact_values_flag(planned, project.engine.scratch())?);
        }
        Ok(inputs)
    }
}

/// The mark that a plan for this project's state has.
pub fn own_mark(project: &Project) -> Mark {
    project.location.state_id().mark(&[&project.config.dir, &project.source.dir])
}

/// The state that a plan started from and the refreshed one, if its archive has them. Learns the secrets of any.
fn states_in(plan: &Path, project: &mut Project) -> Option<(Snapshot, Snapshot)> {
    let mut archive = Archive::open(plan)?;
    let (stored, refreshed) = (archive.stored_state(), archive.refreshed_state());
    stored.iter().chain(&refreshed).for_each(|snapshot| project.transcript.secrets.learn_state(snapshot));
    stored.zip(refreshed)
}

fn run_plan(
    project: &mut Project,
    scope: &Scope,
    refactoring: &Refactoring,
    file: &Path,
) -> Result<(Finished, Progress)> {
    let command = project.commands.plan(scope, &project.values.variables, file);
    let generated = write_blocks(&project.config.dir, &refactoring.blocks)?;
    let (run, progress) = project.transcript.run(project.engine, &command, Logging::Held)?;
    drop(generated);
    // Terraform can print an error about a variable file, and yet save a plan that is built on defaults.
    if matches!(run.rc, 0 | 2)
        && !project.engine.printed_error(&command, &run)?
        && file.exists()
        && stop::check().is_ok()
    {
        return Ok((run, progress));
    }
    let failure = Failure::of(&command, run);
    // The part of the plan that was printed before the error can show secrets from the state. Reading it learns them.
    if !failure.cause.asks_for_init() {
        let _ = stop::cleaning_up(|| state::read(project));
    }
    Err(in_terms_of_options(failure, refactoring))
}

/// The file is removed when the result is dropped. The task holds the directory exclusively, so no other sees it.
fn write_blocks(working_dir: &Path, blocks: &str) -> Result<Option<tempfile::TempPath>> {
    if blocks.is_empty() {
        return Ok(None);
    }
    let path = tempfile::TempPath::try_from_path(working_dir.join(GENERATED_FILE))?;
    fs::write(&path, blocks).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(Some(path))
}

/// The user never wrote the generated blocks, and would not know what the engine's complaint about one means.
fn in_terms_of_options(failure: Failure, refactoring: &Refactoring) -> anyhow::Error {
    let Cause::MovedButConfigured(sources) = failure.cause.clone() else { return failure.into() };
    let configured: Vec<&String> = refactoring.forgotten.iter().filter(|address| sources.contains(address)).collect();
    let error = anyhow::Error::new(failure);
    if configured.is_empty() { error } else { error.context(Notice::listing(STILL_CONFIGURED, configured)) }
}
