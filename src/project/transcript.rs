//! The engine's words on their way to the user: into `log_file`, and into the reply.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::live::Live;
use super::log::Log;
use crate::engine::cli::Engine;
use crate::engine::commands::Command;
use crate::engine::failure::Failure;
use crate::engine::output::cause::Cause;
use crate::engine::output::stream::EventStream;
use crate::engine::output::{diagnostics, provisioner, remote, trim};
use crate::files;
use crate::model::progress::Progress;
use crate::notice::Notice;
use crate::secrets::{MASK, Secrets};
use crate::system::process::Finished;
use crate::system::stop;
use crate::system::stop::Stopped;

const LONGEST_MESSAGE: u64 = 64 << 10;

/// When a command's output may go into the log.
#[derive(Clone, Copy, PartialEq)]
pub enum Logging {
    Live,
    /// Live until a provisioner speaks or the engine warns. Either could print a secret that the command has just made up.
    UpToProvisioners,
    /// At the next [`Transcript::flush_log`], once the secrets in it are known.
    Held,
}

/// Everything that decides what the user is shown. It outlives the project, since a failure to open that needs
/// masking too.
#[derive(Default)]
pub struct Transcript {
    pub secrets: Secrets,
    /// Names of our own making in the engine's text, and what the user knows them as.
    pub renames: BTreeMap<String, String>,
    pub live: Live,
    warnings: Vec<Notice>,
    log: Option<Log>,
    /// An object's ID may be a secret that we never learnt.
    hides_ids: bool,
    /// What errors have quoted of provisioners that the engine did not silence. It stays readable, unless it may hold a
    /// new secret.
    provisioner_quotes: Vec<Value>,
}

impl Transcript {
    pub fn new(log_file: Option<&Path>) -> Result<Self> {
        Ok(Self { log: log_file.map(Log::open).transpose()?, ..Self::default() })
    }

    pub fn warn(&mut self, warning: Notice) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// The warnings so far, masked.
    pub fn warnings(&self) -> Vec<Notice> {
        self.warnings.iter().map(|warning| Notice::new(&warning.headline, self.secrets.mask(&warning.detail))).collect()
    }

    /// For an apply that made up secrets, when the state that has them cannot be read. Its output loses every part
    /// that could hold one.
    pub fn withhold_new_values(&mut self, apply: &Finished) {
        self.hides_ids = true;
        self.secrets.learn_credentials(&self.provisioner_quotes);
        let showable = EventStream::open(&apply.stdout, true)
            .and_then(|mut events| events.catch_up().map(|()| events.showable_length()));
        let errors =
            fs::read(&apply.stderr).map(|text| diagnostics::without_quotes(&String::from_utf8_lossy(&text), MASK));
        // If a file cannot even be read, nothing of it can be shown either.
        let _ = File::options().write(true).open(&apply.stdout).and_then(|file| file.set_len(showable.unwrap_or(0)));
        let _ = fs::write(&apply.stderr, errors.unwrap_or_default());
        self.warn(Notice::plain(
            "Providers' errors and the end of the engine's output are left out, as they may hold new secrets that could \
             not be read from the state. Once the state can be read, run the task again to see them",
        ));
    }

    pub fn has_log(&self) -> bool {
        self.log.is_some()
    }

    /// Runs a command whose output the user may want to read, whatever its exit code.
    pub fn run(&mut self, engine: &Engine, command: &Command, logging: Logging) -> Result<(Finished, Progress)> {
        let running = engine.start(command)?;
        let mut events = EventStream::open(&running.stdout, logging == Logging::UpToProvisioners)?;
        if let Some(log) = &mut self.log {
            log.queue_heading(&engine.command_line(command)?);
            log.queue_output(&running.stdout);
        }
        self.live.begin(command);
        running.follow(|| {
            // A read that fails is tried again by `finish`, which reports it.
            if let (Ok(()), Some(log), Logging::Live | Logging::UpToProvisioners) =
                (events.catch_up(), &mut self.log, logging)
            {
                log.write(&self.secrets, Some(events.showable_length()), logging == Logging::UpToProvisioners);
            }
            self.live.follow(&mut events, &mut self.secrets);
        });
        let run = running.wait();
        self.live.end(&mut events, &mut self.secrets);
        let progress = events.finish()?;
        if progress.remote_run.is_some() && !progress.has_finished && run.rc != 2 && !progress.found_nothing_to_do() {
            remote::copy_errors(&run.stdout, &run.stderr)?;
        }
        if run.rc != 0 || !progress.has_finished {
            let quotes = provisioner::quotes(&run.stderr, &progress.suppressed);
            self.secrets.learn_credentials(&quotes.silenced);
            self.provisioner_quotes.extend(quotes.others);
        }
        if let Some(log) = &mut self.log {
            log.queue_output(&run.stderr);
        }
        Ok((run, progress))
    }

    /// For commands that print no value from the plan or the state. Fails unless the engine says that it is done.
    pub fn run_to_success(&mut self, engine: &Engine, command: &Command) -> Result<Finished> {
        let (run, progress) = self.run(engine, command, Logging::Live)?;
        let is_done = run.rc == 0 && progress.has_finished && !engine.printed_error(command, &run)?;
        if !is_done {
            return Err(Failure::of(command, run).into());
        }
        self.flush_log();
        Ok(run)
    }

    pub fn flush_log(&mut self) {
        let Some(log) = &mut self.log else { return };
        log.write(&self.secrets, None, self.hides_ids);
        if let Some(error) = log.error.take() {
            self.warn(Notice::new("log_file is incomplete", format!(": {error}")));
        }
    }

    /// Names the cause, says what to do about it, and quotes the engine.
    pub fn explain(&self, error: &anyhow::Error, hint: Option<&str>) -> Notice {
        let failure = error.downcast_ref::<Failure>();
        let mut notice = match (stop::check(), error.downcast_ref::<Notice>(), failure) {
            (Err(stopped), None, _) if failure.is_some() || error.is::<Stopped>() => {
                Notice::plain(format!("Stopped: {stopped}{}", after_a_kill(failure)))
            }
            (_, None, Some(failure)) => Notice::plain(failure.to_string()),
            _ => Notice::of(error),
        };
        notice.detail = self.secrets.mask(&notice.detail);
        if let Some(hint) = hint.filter(|_| notice.detail.is_empty()) {
            notice.headline += &format!(". {hint}");
        }
        // A message with a detail of its own, such as a cycle's explanation, takes the place of the engine's error.
        // Only for an unsaved state are both shown, since the engine says why the backend refused it.
        if let Some(failure) =
            failure.filter(|failure| notice.detail.is_empty() || failure.cause == Cause::StateNotSaved)
        {
            notice.detail +=
                &match diagnostics::condensed(&self.excerpt(&[&failure.run.stderr], LONGEST_MESSAGE)).trim() {
                    "" => format!(" (rc {}, with no error message)", failure.rc()),
                    said => format!("\n\n{said}"),
                };
        }
        notice
    }

    /// Output files, masked, one after another, or if they are longer than `limit`, their head and their tail.
    pub fn excerpt(&self, paths: &[&Path], limit: u64) -> String {
        let lengths: Vec<u64> = paths.iter().map(|path| path.metadata().map_or(0, |file| file.len())).collect();
        let total: u64 = lengths.iter().sum();
        let read = |from: u64, to: u64, into: &mut Vec<u8>| {
            let mut offset = 0;
            for (path, length) in paths.iter().zip(&lengths) {
                let part = from.saturating_sub(offset).min(*length)..to.saturating_sub(offset).min(*length);
                if !part.is_empty() {
                    into.extend(
                        File::open(path)
                            .and_then(|file| self.secrets.mask_file_part(&file, part))
                            .unwrap_or_else(|error| format!("[... the output cannot be read: {error} ...]\n").into()),
                    );
                }
                offset += length;
            }
        };
        let mut bytes = Vec::with_capacity(total.min(limit) as usize + 128);
        if total <= limit {
            read(0, total, &mut bytes);
        } else {
            read(0, limit / 2, &mut bytes);
            bytes.extend(
                format!("\n[... {} bytes omitted; log_file gets the whole output ...]\n", total - limit).bytes(),
            );
            read(total - limit / 2, total, &mut bytes);
        }
        let bytes = if self.hides_ids { trim::without_ids(&bytes) } else { bytes };
        let text =
            String::from_utf8(bytes).unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into());
        self.rename(text)
    }

    fn rename(&self, text: String) -> String {
        if self.renames.is_empty() {
            return text;
        }
        let shown: Vec<String> = self.renames.values().map(|name| self.secrets.mask(name)).collect();
        files::searcher(self.renames.keys()).replace_all(&text, &shown)
    }
}

/// What to add to the message of a stopped task.
fn after_a_kill(failure: Option<&Failure>) -> String {
    if !stop::has_killed() {
        return String::new();
    }
    let may_hold_lock = failure.is_none_or(|failure| !failure.is_query);
    let lock = if may_hold_lock {
        "It may have left a lock on the state, which `force-unlock` releases"
    } else {
        "It held no lock"
    };
    format!(
        ". The engine was killed, as it had not ended {} s after its interrupt. It was writing no state. {lock}",
        stop::GRACE.as_secs()
    )
}
