//! Follows a running command's standard output: its events, and how much of it is safe to show.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use super::events;
use crate::files::LONGEST_LINE;
use crate::model::progress::{Event, Progress};

/// Follows the file that a command's standard output goes to.
pub struct EventStream {
    reader: BufReader<File>,
    /// The start of a line that the engine has not finished.
    line: Vec<u8>,
    /// The bytes in whole lines so far.
    length: u64,
    /// Where the first line that may hold a new secret begins.
    held_from: Option<u64>,
    creates_secrets: bool,
    progress: Progress,
    recent: Vec<Event>,
}

impl EventStream {
    /// `creates_secrets` says that the command makes up sensitive values, which a provisioner or a warning could then print.
    pub fn open(stdout: &Path, creates_secrets: bool) -> io::Result<Self> {
        let reader = BufReader::with_capacity(64 << 10, File::open(stdout)?);
        Ok(Self {
            reader,
            line: Vec::new(),
            length: 0,
            held_from: None,
            creates_secrets,
            progress: Progress::default(),
            recent: Vec::new(),
        })
    }

    /// Takes in the lines that have been printed since the last call.
    pub fn catch_up(&mut self) -> io::Result<()> {
        loop {
            let room = LONGEST_LINE - self.line.len() as u64;
            self.reader.by_ref().take(room).read_until(b'\n', &mut self.line)?;
            if !self.line.ends_with(b"\n") && (self.line.len() as u64) < LONGEST_LINE {
                return Ok(());
            }
            self.take_line();
        }
    }

    fn take_line(&mut self) {
        if let Some(event) = events::parse(&self.line) {
            let may_hold_new_secret = match event {
                Event::OutputsFollow | Event::ErrorFollows => true,
                Event::ProvisionerOutput | Event::WarningFollows => self.creates_secrets,
                _ => false,
            };
            if may_hold_new_secret {
                self.held_from.get_or_insert(self.length);
            }
            if event != Event::ProvisionerOutput {
                self.recent.push(event.clone());
            }
            self.progress.note(event);
        }
        self.length += self.line.len() as u64;
        self.line.clear();
    }

    /// The events since the last call, less the provisioners' lines, of which there can be millions.
    pub fn take_recent(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.recent)
    }

    /// How much of the file may be shown while the command runs: whole lines, up to the first that can hold a copy of
    /// a secret that this very apply created, and that we have yet to learn.
    pub fn showable_length(&self) -> u64 {
        self.held_from.unwrap_or(self.length)
    }

    /// Everything that the command said, once it has ended.
    pub fn finish(mut self) -> io::Result<Progress> {
        self.catch_up()?;
        self.take_line();
        Ok(self.progress)
    }
}
