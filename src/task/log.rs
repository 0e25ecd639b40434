//! `log_file`. Text that may hold a secret which we have yet to learn waits in a backlog.

use std::collections::VecDeque;
use std::fs::{File, OpenOptions, Permissions};
use std::io::Write;
use std::os::unix::fs::{FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use crate::engine::output::terminal::plain_line;
use crate::secrets::Secrets;

const CHUNK: u64 = 1 << 20;

enum Entry {
    Heading(String),
    Output { path: PathBuf, written: u64 },
}

pub struct Log {
    file: File,
    backlog: VecDeque<Entry>,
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
        self.backlog.push_back(Entry::Heading(format!("$ {command}\n")));
    }

    pub fn queue_output(&mut self, path: &Path) {
        self.backlog.push_back(Entry::Output { path: path.into(), written: 0 });
    }

    pub fn flush(&mut self, secrets: &Secrets) {
        self.write(secrets, false);
    }

    /// Like `flush`, when the last entry is still being written.
    pub fn follow(&mut self, secrets: &Secrets) {
        self.write(secrets, true);
    }

    fn write(&mut self, secrets: &Secrets, is_live: bool) {
        while let Some(mut entry) = self.backlog.pop_front() {
            let is_growing = is_live && self.backlog.is_empty();
            let outcome = match &mut entry {
                Entry::Heading(text) => self.file.write_all(secrets.mask(text).as_bytes()),
                Entry::Output { path, written } => self.copy(path, written, secrets, is_growing),
            };
            self.error = self.error.take().or(outcome.err());
            if is_growing {
                self.backlog.push_back(entry);
                return;
            }
        }
    }

    fn copy(&mut self, path: &Path, written: &mut u64, secrets: &Secrets, is_growing: bool) -> io::Result<()> {
        let source = File::open(path)?;
        let length = source.metadata()?.len();
        while *written < length {
            let mut end = length.min(*written + CHUNK);
            if is_growing {
                let mut fresh = vec![0; (end - *written) as usize];
                source.read_exact_at(&mut fresh, *written)?;
                end = *written + ready_length(&fresh) as u64;
            }
            if end == *written {
                break;
            }
            self.file.write_all(&secrets.mask_file_part(&source, *written..end)?)?;
            *written = end;
        }
        Ok(())
    }
}

/// Whole lines, up to the closing list of outputs: that can show a copy of a secret born in this apply.
fn ready_length(fresh: &[u8]) -> usize {
    let lists_outputs = |line: &[u8]| line.len() < 64 && line.contains(&b':') && plain_line(line) == "Outputs:";
    let lines = fresh.split_inclusive(|byte| *byte == b'\n');
    lines.take_while(|line| line.ends_with(b"\n") && !lists_outputs(line)).map(<[u8]>::len).sum()
}
