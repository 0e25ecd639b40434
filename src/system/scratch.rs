//! A private folder for one run. It is locked while its owner lives, which tells a leftover from one in use.

use std::cell::{Cell, OnceCell};
use std::fs::{File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{fs, io, path};

use anyhow::{Context, Result};
use tempfile::TempDir;

pub const PREFIX: &str = "ansible-terraform-run-";
pub const FULL: &str = "The temporary folder is full. Free it, or set TMPDIR in the task's environment";

/// Made on first use, so a task that runs no process writes nothing.
pub struct Scratch {
    parent: PathBuf,
    folder: OnceCell<(TempDir, File)>,
    paths_given: Cell<usize>,
}

impl Scratch {
    pub fn new(temp_dir: &Path) -> Self {
        Self { parent: temp_dir.into(), folder: OnceCell::new(), paths_given: Cell::new(0) }
    }

    /// A path that ends in `name` and has not been given out before.
    pub fn new_path(&self, name: &str) -> Result<PathBuf> {
        let (folder, _) = match self.folder.get() {
            Some(folder) => folder,
            None => {
                let made = make_locked_folder(&self.parent)
                    .with_context(|| format!("cannot make a temporary folder in {}", self.parent.display()))?;
                self.folder.get_or_init(|| made)
            }
        };
        let number = self.paths_given.replace(self.paths_given.get() + 1);
        Ok(folder.path().join(format!("{number}-{name}")))
    }

    /// Whether the folder takes no more data. The engine does not notice when it cannot write its output there.
    pub fn is_full(&self) -> bool {
        self.new_path("space").is_ok_and(|path| {
            let written = fs::write(&path, vec![0; 64 << 10]);
            let _ = fs::remove_file(path);
            written.is_err()
        })
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.new_path(name)?;
        crate::files::replace_privately(&path, content.as_ref())?;
        Ok(path)
    }
}

fn make_locked_folder(parent: &Path) -> Result<(TempDir, File)> {
    let parent = path::absolute(parent)?;
    loop {
        let folder =
            tempfile::Builder::new().prefix(PREFIX).permissions(Permissions::from_mode(0o700)).tempdir_in(&parent)?;
        if let Some(lock) = lock_new_folder(folder.path())? {
            return Ok((folder, lock));
        }
    }
}

/// Keeps `sweep` away from a folder. `None` if another task swept it in the instant after it was made.
pub(super) fn lock_new_folder(folder: &Path) -> io::Result<Option<File>> {
    let lock = File::open(folder).and_then(|lock| lock.lock().map(|()| lock));
    folder.exists().then_some(lock).transpose()
}

/// Removes the folders of this user's runs that were killed before they could. Returns whether there were any.
pub fn sweep(temp_dir: &Path) -> bool {
    let (user, mut has_found) = (rustix::process::geteuid().as_raw(), false);
    for entry in fs::read_dir(temp_dir).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == user)
            && let Ok(lock) = File::open(entry.path())
            && lock.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(entry.path());
            has_found = true;
        }
    }
    has_found
}
