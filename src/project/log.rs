//! `log_file`. Text that may hold a secret which we have yet to learn waits in a backlog.

use std::collections::VecDeque;
use std::fs::{File, OpenOptions, Permissions};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use crate::engine::output::trim;
use crate::secrets::Secrets;

const CHUNK: u64 = 1 << 20;

enum Pending {
    Heading(String),
    Output { path: PathBuf, written: u64 },
}

/// An open log. The commands' output is appended in the order that they ran, masked.
pub struct Log {
    file: File,
    backlog: VecDeque<Pending>,
    /// A full disk must not stop an apply, so the first error is kept for a warning.
    pub error: Option<io::Error>,
}

impl Log {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || -> io::Result<File> {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            let file = OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
            if file.metadata()?.is_file() {
                file.set_permissions(Permissions::from_mode(0o600))?;
            }
            Ok(file)
        };
        let file = open().with_context(|| format!("cannot open log_file {}", path.display()))?;
        Ok(Self { file, backlog: VecDeque::new(), error: None })
    }

    pub fn queue_heading(&mut self, command: &str) {
        self.backlog.push_back(Pending::Heading(format!("$ {command}\n")));
    }

    pub fn queue_output(&mut self, path: &Path) {
        self.backlog.push_back(Pending::Output { path: path.into(), written: 0 });
    }

    /// Writes the backlog. With `last_length`, its last entry is still growing and may be shown only that far. With
    /// `hides_ids`, objects' IDs are left out, since one could be a secret that is not known yet.
    pub fn write(&mut self, secrets: &Secrets, last_length: Option<u64>, hides_ids: bool) {
        while let Some(mut entry) = self.backlog.pop_front() {
            let limit = last_length.filter(|_| self.backlog.is_empty());
            let outcome = match &mut entry {
                Pending::Heading(text) => self.file.write_all(secrets.mask(text).as_bytes()),
                Pending::Output { path, written } => self.copy(path, written, limit, secrets, hides_ids),
            };
            self.error = self.error.take().or(outcome.err());
            if limit.is_some() {
                self.backlog.push_back(entry);
                return;
            }
        }
    }

    fn copy(
        &mut self,
        path: &Path,
        written: &mut u64,
        limit: Option<u64>,
        secrets: &Secrets,
        hides_ids: bool,
    ) -> io::Result<()> {
        let source = File::open(path)?;
        let length = limit.unwrap_or(source.metadata()?.len());
        while *written < length {
            let end = length.min(*written + CHUNK);
            let masked = secrets.mask_file_part(&source, *written..end)?;
            self.file.write_all(&if hides_ids { trim::without_ids(&masked) } else { masked })?;
            *written = end;
        }
        Ok(())
    }
}
