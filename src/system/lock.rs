//! Kernel locks. They die with their holder, pass to a waiter at once, and are closed in every child.

use std::fs;
use std::fs::{File, OpenOptions, Permissions, TryLockError};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, test_kill_process};

use super::{stop, waiting};
use crate::files;

/// Whether others may hold a lock at the same time.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Shared,
    Exclusive,
}

/// Somebody who takes locks.
#[derive(Clone)]
pub struct Claimant {
    /// Who it is, for the message of a task that gives up waiting. `None` leaves no such note.
    pub name: Option<String>,
    /// Where lock files go if /tmp is not writable.
    pub temp_dir: PathBuf,
    /// The processes that wait for this one to end. Waiting for a lock of theirs would never end.
    pub ancestors: Vec<u32>,
}

/// One request for a lock.
struct Claim<'a> {
    claimant: &'a Claimant,
    /// What is locked, in words.
    subject: &'a str,
    timeout: Duration,
}

/// A lock that is held until it is dropped.
pub struct Lock {
    file: File,
    /// Removed while the lock is still held.
    own_files: Vec<PathBuf>,
}

/// A file that says who holds the lock with this key.
struct Note {
    key: String,
    pid: u32,
    path: PathBuf,
}

impl Claimant {
    /// The notes of a task that was killed would otherwise stay until somebody has to wait for a lock.
    pub fn sweep_notes(&self) {
        notes_of_the_living(self);
    }

    /// An exclusive lock on a name, across the host.
    pub fn lock_name(&self, name: &str, subject: &str, timeout: Duration) -> Result<Lock> {
        let (claim, started) = (&Claim { claimant: self, subject, timeout }, Instant::now());
        let lock =
            self.lock_file_of(name, &|file, key| acquire(file, Access::Exclusive, key, claim, started).map(Some));
        lock?.with_context(|| format!("cannot lock {subject}"))
    }

    /// The same, if that takes no waiting.
    pub fn try_lock_name(&self, name: &str) -> Result<Option<Lock>> {
        self.lock_file_of(name, &|file, _| match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).context("cannot take a lock"),
        })
    }

    /// `take` gets the name's file and its key, and returns the file if it has locked it.
    fn lock_file_of(&self, name: &str, take: &dyn Fn(File, &str) -> Result<Option<File>>) -> Result<Option<Lock>> {
        let key = files::digest([name]);
        let path = folder(self)?.join(&key);
        loop {
            let Some(file) = open_for_all(&path).with_context(|| format!("cannot open {}", path.display()))? else {
                continue;
            };
            let Some(file) = take(file, &key)? else { return Ok(None) };
            // The last holder removes the file, so we may have locked one that no longer has the name.
            if fs::metadata(&path).ok().map(|found| found.ino()) == Some(file.metadata()?.ino()) {
                return Ok(Some(Lock { file, own_files: leave_note(&key, self).into_iter().chain([path]).collect() }));
            }
        }
    }

    /// Locks a directory itself, which leaves nothing in it.
    pub fn lock_directory(&self, path: &Path, access: Access, subject: &str, timeout: Duration) -> Result<Lock> {
        let claim = &Claim { claimant: self, subject, timeout };
        let key = files::digest(["directory", &files::text(path)]);
        let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
        let file = acquire(file, access, &key, claim, Instant::now())?;
        Ok(Lock { file, own_files: leave_note(&key, self).into_iter().collect() })
    }
}

impl Lock {
    /// An exclusive lock on a directory, if that takes no waiting.
    pub fn try_directory(path: &Path) -> Option<Self> {
        let lock = Self { file: File::open(path).ok()?, own_files: Vec::new() };
        lock.try_lock_exclusive().then_some(lock)
    }

    /// Turns an exclusive lock into a shared one. The kernel does not promise to do that in one step.
    pub fn share(&self) -> Result<()> {
        Ok(self.file.lock_shared()?)
    }

    /// Turns a shared lock into an exclusive one if nobody else holds it. On failure it may be lost altogether.
    pub fn try_lock_exclusive(&self) -> bool {
        self.file.try_lock().is_ok()
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        for path in &self.own_files {
            let _ = fs::remove_file(path);
        }
    }
}

/// In /tmp where that is writable, so that every user and every task finds it whatever its `TMPDIR`.
fn folder(claimant: &Claimant) -> Result<PathBuf> {
    folder_in(Path::new("/tmp")).or_else(|_| folder_in(&claimant.temp_dir))
}

fn folder_in(parent: &Path) -> Result<PathBuf> {
    let folder = parent.join("ansible-terraform-locks");
    if fs::create_dir(&folder).is_ok() {
        fs::set_permissions(&folder, Permissions::from_mode(0o1777))?;
    }
    ensure!(folder.is_dir(), "cannot create {}", folder.display());
    Ok(folder)
}

/// `None` if another task created the file just ahead of us.
fn open_for_all(path: &Path) -> std::io::Result<Option<File>> {
    match OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        opened => return opened.map(Some),
    }
    // Linked into place once it is readable, whatever our umask.
    let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.as_file().set_permissions(Permissions::from_mode(0o644))?;
    match draft.persist_noclobber(path) {
        Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(None),
        created => Ok(Some(created?)),
    }
}

fn acquire(file: File, access: Access, key: &str, claim: &Claim, started: Instant) -> Result<File> {
    let shared = access == Access::Shared;
    let failed = || format!("cannot lock {}", claim.subject);
    match if shared { file.try_lock_shared() } else { file.try_lock() } {
        Ok(()) => return Ok(file),
        Err(TryLockError::Error(error)) => return Err(error).with_context(failed),
        Err(TryLockError::WouldBlock) => {}
    }
    if let Some((_, outer)) =
        holders(key, claim.claimant).into_iter().find(|(pid, _)| claim.claimant.ancestors.contains(pid))
    {
        bail!(
            "cannot wait for {}: it is held by {outer}, which runs this task from a provisioner or a hook",
            claim.subject
        );
    }
    let _waiting = announce_wait(key, claim);
    let block = move || if shared { file.lock_shared() } else { file.lock() }.map(|()| file);
    match stop::wait_for(claim.timeout.saturating_sub(started.elapsed()), block)? {
        Some(locked) => locked.with_context(failed),
        None => {
            let holders = names_of_holders(key, claim.claimant);
            bail!(
                "gave up waiting for {} after {} s: it is held by {}",
                claim.subject,
                claim.timeout.as_secs(),
                if holders.is_empty() { "another process".into() } else { holders.join(", ") }
            )
        }
    }
}

fn announce_wait(key: &str, claim: &Claim) -> waiting::Announced {
    let (key, claimant, subject) = (key.to_string(), claim.claimant.clone(), claim.subject.to_string());
    waiting::announce(move || waiting::Wait { subject: subject.clone(), holders: names_of_holders(&key, &claimant) })
}

fn names_of_holders(key: &str, claimant: &Claimant) -> Vec<String> {
    holders(key, claimant).into_iter().map(|(_, name)| name).collect()
}

/// The note only serves messages, so a failure to write it is no reason to fail.
fn leave_note(key: &str, claimant: &Claimant) -> Option<PathBuf> {
    let holder = claimant.name.as_ref()?;
    let path = folder(claimant).ok()?.join(format!("{key}.{}", std::process::id()));
    let _ = fs::remove_file(&path);
    let _ = File::create_new(&path).ok()?.write_all(holder.as_bytes());
    Some(path)
}

/// The living processes that have left a note for a lock, each with its ID. Others may hold it without one.
fn holders(key: &str, claimant: &Claimant) -> Vec<(u32, String)> {
    let notes = notes_of_the_living(claimant).into_iter().filter(|note| note.key == key);
    // Another user's note may not be readable, and then the process ID has to do.
    let describe =
        |Note { pid, path, .. }| (pid, format!("process {pid} ({})", fs::read_to_string(path).unwrap_or_default()));
    notes.map(describe).collect()
}

/// Removes on its way the notes of processes that were killed.
fn notes_of_the_living(claimant: &Claimant) -> Vec<Note> {
    let read = |entry: fs::DirEntry| {
        let name = entry.file_name();
        // A draft of a lock file has nothing before its dot.
        let (key, pid) = name.to_str()?.split_once('.').filter(|(key, _)| !key.is_empty())?;
        let note = Note { key: key.into(), pid: pid.parse().ok()?, path: entry.path() };
        let is_alive = test_kill_process(Pid::from_raw(note.pid.try_into().ok()?)?) != Err(rustix::io::Errno::SRCH);
        if !is_alive {
            let _ = fs::remove_file(&note.path);
        }
        (is_alive && entry.file_type().ok()?.is_file()).then_some(note)
    };
    folder(claimant).into_iter().flat_map(fs::read_dir).flatten().flatten().filter_map(read).collect()
}
