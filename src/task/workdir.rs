//! A locked project directory, and the questions that a task asks of it.

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use super::location::Location;
use super::prepare::init_record::InitRecord;
use super::session::{LOCK_TIMEOUT, Session};
use super::values::Values;
use crate::engine::commands::{Commands, Inputs};
use crate::engine::version::{Feature, Product};
use crate::files;
use crate::model::config::{Config, GENERATED_FILE};
use crate::model::state::State;
use crate::system::lock::{Access, Lock};

/// The locks are taken in the order gate, directory, state, and the fields release them in reverse.
pub struct Workdir<'a> {
    pub session: &'a Session,
    pub config: Config,
    pub location: Location,
    pub commands: Commands,
    pub values: Values,
    /// Init ran for this task, or would have changed nothing.
    pub is_initialised: bool,
    state_lock: Option<Lock>,
    directory_lock: Option<Lock>,
    access: Cell<Access>,
    /// Every task passes this on its way to the directory lock. Holding it therefore makes a change of access
    /// atomic, and keeps tasks that could share the directory from queueing up for exclusive turns.
    gate: RefCell<Option<Lock>>,
}

impl<'a> Workdir<'a> {
    pub fn enter(session: &'a Session) -> Result<Self> {
        let (request, engine) = (&session.request, &session.engine);
        let project = &request.options.project_path;
        let subject = format!("the directory {}", project.display());
        let gate = Lock::named(&format!("gate {}", project.display()), &session.claim(&subject, LOCK_TIMEOUT))?;
        let is_exclusive =
            !engine.launcher.allows_overlap() || request.refactors() || request.uses("replace_providers");
        let access = if is_exclusive { Access::Exclusive } else { Access::Shared };
        let directory_lock = lock_directory(session, access)?;
        remove_leftover(&project.join(GENERATED_FILE))?;

        let working_dir = engine.working_dir()?;
        match InitRecord::read(&engine.environment.data_dir(&working_dir)).and_then(|record| record.version_of(engine))
        {
            Some(version) => engine.assume_version(version),
            None => engine.ask_version()?,
        }
        let config =
            Config::read(&working_dir, || engine.version().is_ok_and(|version| version.name == Product::OpenTofu));
        let location = Location::of(&config, request.options.workspace.as_deref(), &engine.environment)?;
        session.journal().workspace = Some(location.workspace_name());
        let values = Values::gather(session, &config, &location)?;
        request.refuse_unsupported(engine)?;
        Ok(Self {
            commands: request.commands().in_workspace(location.workspace.as_deref()),
            session,
            config,
            location,
            values,
            is_initialised: false,
            state_lock: None,
            directory_lock: Some(directory_lock),
            access: Cell::new(access),
            gate: RefCell::new(Some(gate)),
        })
    }

    /// Only before `share`.
    pub fn lock_exclusive(&mut self) -> Result<()> {
        if self.access.replace(Access::Exclusive) == Access::Shared {
            self.directory_lock = None;
            self.directory_lock = Some(lock_directory(self.session, Access::Exclusive)?);
        }
        Ok(())
    }

    /// Lets other tasks into the directory.
    pub fn share(&self) -> Result<()> {
        if let (Some(lock), Access::Exclusive) = (&self.directory_lock, self.access.replace(Access::Shared)) {
            lock.share()?;
        }
        self.gate.take();
        Ok(())
    }

    /// Only as a task's last act in the directory.
    pub fn is_alone(&self) -> bool {
        self.directory_lock.as_ref().is_some_and(Lock::try_lock_exclusive)
    }

    /// Takes note of what init has recorded.
    pub fn relocate(&mut self) -> Result<()> {
        self.location = Location::of(
            &self.config,
            self.session.request.options.workspace.as_deref(),
            &self.session.engine.environment,
        )?;
        self.commands.workspace.clone_from(&self.location.workspace);
        Ok(())
    }

    pub fn lock_state(&mut self) -> Result<()> {
        let options = &self.session.request.options;
        let workspace = self.location.workspace_name();
        let (name, subject) = if self.location.backend.is_local() {
            let path = self.location.local_state(options.state_file.as_deref());
            (files::text(&real_path(&path)), format!("the state {}", path.display()))
        } else {
            (format!("{} {workspace}", self.location.backend.location()), format!("the state of workspace {workspace}"))
        };
        let timeout = options.lock_timeout.map_or(LOCK_TIMEOUT, Duration::from_secs);
        if self.state_lock.is_none() {
            self.state_lock = Some(Lock::named(&format!("state {name}"), &self.session.claim(&subject, timeout))?);
        }
        Ok(())
    }

    pub fn has(&self, feature: Feature) -> Result<bool> {
        Ok(self.session.engine.version()?.has(feature))
    }

    /// The variables for a command other than plan and destroy, if it may need them and takes them.
    pub fn early_variables(&self, taken_since: Feature) -> Result<Inputs> {
        let inputs = &self.values.variables;
        let is_given = !inputs.flags.is_empty() || !inputs.hidden_flags.is_empty();
        let is_passed = is_given
            && (self.config.may_use_variables_early()
                || self.session.engine.environment.get("TF_ENCRYPTION").is_some())
            && self.has(taken_since)?;
        Ok(if is_passed { inputs.clone() } else { Inputs::default() })
    }

    /// The state, if that takes no process.
    pub fn local_state(&self) -> Option<State> {
        let path = self.location.local_state(self.commands.state_file.as_deref());
        let state = self.location.is_surely_local.then(|| State::read(&path).ok())??;
        self.session.learn(&state.secrets);
        Some(state)
    }

    /// The state as it is stored now. Its secrets are masked from here on.
    pub fn read_state(&self) -> Result<State> {
        let state = match (self.local_state(), &self.commands.state_file) {
            (Some(state), _) => return Ok(state),
            // `state pull` cannot be pointed at a file, and a hosted workspace may share its outputs alone.
            (None, Some(file)) => State::read(file).or_else(|_| self.read_outputs()),
            (None, None) if self.location.is_hosted() => self.pull_state().or_else(|_| self.read_outputs()),
            (None, None) => self.pull_state(),
        }?;
        self.session.learn(&state.secrets);
        Ok(state)
    }

    /// Applying a saved plan is the one command that does not compare the backend block with what init recorded.
    pub fn confirm_backend(&self) -> Result<()> {
        let has_backend = self.config.root.may_have_backend() || !self.location.is_surely_local;
        if self.is_initialised || !has_backend || self.location.is_hosted() {
            return Ok(());
        }
        self.pull_state().map(drop)
    }

    fn pull_state(&self) -> Result<State> {
        let run =
            self.session.engine.run(&self.commands.state_pull(&self.early_variables(Feature::VARIABLES_AT_INIT)?))?;
        State::of_pull(&run.stdout)
    }

    fn read_outputs(&self) -> Result<State> {
        let run =
            self.session.engine.run(&self.commands.output(&self.early_variables(Feature::VARIABLES_EVERYWHERE)?))?;
        State::of_printed_outputs(&run.stdout)
    }
}

fn lock_directory(session: &Session, access: Access) -> Result<Lock> {
    let project = &session.request.options.project_path;
    Lock::directory(project, access, &session.claim(&format!("the directory {}", project.display()), LOCK_TIMEOUT))
}

/// A living task holds the directory exclusively while its generated file exists, so this one is a dead task's.
fn remove_leftover(generated: &Path) -> Result<()> {
    match fs::remove_file(generated) {
        Err(error) if generated.exists() => {
            Err(error).with_context(|| format!("cannot remove the leftover {}", generated.display()))
        }
        _ => Ok(()),
    }
}

/// The same for every spelling of a path, even one that does not exist yet.
fn real_path(path: &Path) -> std::path::PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.into(),
    })
}
