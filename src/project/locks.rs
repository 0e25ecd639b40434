//! The locks that tasks on one host take on a project. Their order is mutex, gate, directory, plugin cache, state,
//! and last that of `errored_file`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use crate::model::state_id::StateId;
use crate::system::lock::{Access, Claimant, Lock};

/// How long a task waits for a lock, unless an option says otherwise.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(1800);

/// What one task holds of a project. The fields are dropped in order, which releases the locks in reverse.
pub struct Locks {
    state: Option<Lock>,
    plugin_cache: Option<Lock>,
    directory: Option<Lock>,
    /// Every writer passes this on its way to the directory lock, and keeps it until it knows that it needs no
    /// exclusive access. Holding it therefore makes a change of access atomic, and keeps tasks that could share the
    /// directory from queueing up for exclusive turns.
    gate: Option<Lock>,
    access: Access,
    dir: PathBuf,
    claimant: Claimant,
}

impl Locks {
    pub fn for_writer(dir: &Path, access: Access, claimant: &Claimant) -> Result<Self> {
        let gate = claimant.lock_name(&format!("gate {}", dir.display()), &subject(dir), LOCK_TIMEOUT)?;
        Ok(Self { gate: Some(gate), ..Self::for_reader(dir, access, claimant)? })
    }

    /// A reader never changes its access, so it needs no gate. It waits only for an init, which may change the backend.
    pub fn for_reader(dir: &Path, access: Access, claimant: &Claimant) -> Result<Self> {
        let directory = Some(claimant.lock_directory(dir, access, &subject(dir), LOCK_TIMEOUT)?);
        Ok(Self {
            state: None,
            plugin_cache: None,
            directory,
            gate: None,
            access,
            dir: dir.into(),
            claimant: claimant.clone(),
        })
    }

    pub fn claimant(&self) -> &Claimant {
        &self.claimant
    }

    /// Waits until no other task is in the directory. This needs the gate, so it must come before [`Self::share`].
    pub fn lock_exclusive(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.access, Access::Exclusive) == Access::Shared {
            self.directory = None;
            self.directory =
                Some(self.claimant.lock_directory(&self.dir, self.access, &subject(&self.dir), LOCK_TIMEOUT)?);
        }
        Ok(())
    }

    /// Lets other tasks into the directory, for the rest of this task.
    pub fn share(&mut self) -> Result<()> {
        if let (Some(lock), Access::Exclusive) = (&self.directory, std::mem::replace(&mut self.access, Access::Shared))
        {
            lock.share()?;
        }
        self.gate = None;
        Ok(())
    }

    /// Whether no other task is in the directory. Asking can lose the lock, so it must be the task's last act there.
    pub fn is_alone(&self) -> bool {
        self.directory.as_ref().is_some_and(Lock::try_lock_exclusive)
    }

    /// Takes the plugin cache alone, if no other task is using it.
    pub fn try_lock_plugin_cache(&mut self, cache: &Path) -> bool {
        self.plugin_cache = None;
        self.plugin_cache = Lock::try_directory(cache);
        self.plugin_cache.is_some()
    }

    /// Waits at most for another task's init.
    pub fn share_plugin_cache(&mut self, cache: &Path) -> Result<()> {
        self.plugin_cache = None;
        let (anonymous, subject) =
            (Claimant { name: None, ..self.claimant.clone() }, format!("the plugin cache {}", cache.display()));
        self.plugin_cache = Some(anonymous.lock_directory(cache, Access::Shared, &subject, LOCK_TIMEOUT)?);
        Ok(())
    }

    /// Queues behind other tasks on the same state, unless this task holds it already.
    pub fn lock_state(&mut self, state: &StateId, timeout: Duration) -> Result<()> {
        if self.state.is_none() {
            self.state = Some(self.claimant.lock_name(&state.lock_name(), &format!("the state {state}"), timeout)?);
        }
        Ok(())
    }
}

fn subject(dir: &Path) -> String {
    format!("the directory {}", dir.display())
}
