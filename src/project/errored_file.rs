//! Keeps engines that run side by side in one directory from overwriting each other's `errored.tfstate`.
//!
//! When a backend fails, it fails for all of its workspaces at once, and every engine writes its state to that one name.
//! So a task that finds another one at work puts a folder there. Each engine then prints its state instead, and its own
//! task saves that under a name of its own.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::locks::LOCK_TIMEOUT;
use super::open::Project;
use super::side_files;
use crate::system::lock::Lock;

/// What a task holds from the start of an apply or a destroy until it has secured any unsaved state.
#[derive(Default)]
pub struct Reservation {
    /// This task's engine may write the file.
    _turn: Option<Lock>,
    _obstacle: Option<Obstacle>,
}

/// The folder in the file's place. Each task that relies on it has a shared lock, and the last one removes it.
struct Obstacle {
    path: PathBuf,
    lock: File,
}

pub fn reserve(project: &Project) -> Result<Reservation> {
    // A local state that cannot be written is on a disk that takes no other file either.
    if project.location.state_file_if_local().is_some() {
        return Ok(Reservation::default());
    }
    let (path, claimant) = (side_files::engines_file(project), project.locks.claimant());
    let name = format!("errored {}", path.display());
    if let Some(turn) = claimant.try_lock_name(&name)? {
        // A task that was killed may have left the folder.
        if let Some(_alone) = path.is_dir().then(|| Lock::try_directory(&path)).flatten() {
            let _ = fs::remove_dir(&path);
        }
        return Ok(Reservation { _turn: Some(turn), _obstacle: None });
    }
    Ok(match Obstacle::put(&path) {
        Ok(obstacle) => Reservation { _turn: None, _obstacle: Some(obstacle) },
        // An earlier failure has left the file itself, so the engines have to take turns.
        Err(_) if path.is_file() => {
            let turn = claimant.lock_name(&name, &format!("a turn to write {}", path.display()), LOCK_TIMEOUT)?;
            Reservation { _turn: Some(turn), _obstacle: None }
        }
        // Where no folder can be made, the engine cannot make its file either.
        Err(_) => Reservation::default(),
    })
}

impl Obstacle {
    fn put(path: &Path) -> io::Result<Self> {
        loop {
            match fs::create_dir(path) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists || path.is_file() || path.is_symlink() => {
                    return Err(error);
                }
                _ => {}
            }
            let lock = match File::open(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                opened => opened?,
            };
            lock.lock_shared()?;
            // Another task may have removed it before we had the lock.
            let locked = lock.metadata()?.ino();
            if fs::metadata(path).is_ok_and(|found| found.is_dir() && found.ino() == locked) {
                return Ok(Self { path: path.into(), lock });
            }
        }
    }
}

impl Drop for Obstacle {
    fn drop(&mut self) {
        // Unlocked first, so that of two tasks that end together one finds itself alone.
        if self.lock.unlock().is_ok() && self.lock.try_lock().is_ok() {
            let _ = fs::remove_dir(&self.path);
        }
    }
}
