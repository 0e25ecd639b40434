//! Live progress: tells the [`Narrator`] what the task does, and sends its lines to the action plugin's pipe.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::engine::commands::Command;
use crate::engine::output::answers;
use crate::engine::output::stream::EventStream;
use crate::model::plan::{Origin, Plan};
use crate::model::state_id::StateId;
use crate::model::status::Counts;
use crate::policy::narrator::{Activity, Narrator, QUIET, Step};
use crate::secrets::Secrets;
use crate::system::pipe::{self, Pipe};
use crate::system::waiting::{self, Wait};

const TICK: Duration = Duration::from_millis(500);

/// A task's live progress. By default it is off, and every method does nothing. No method fails or blocks.
#[derive(Default)]
pub struct Live(Option<Reporting>);

struct Reporting {
    shared: Arc<Shared>,
    /// Sends the lines, since the task's own thread may be blocked. It ends when `keep_ticking` is dropped.
    ticker: JoinHandle<()>,
    keep_ticking: Sender<()>,
    key_secrets: KeySecrets,
}

struct Shared {
    started: Instant,
    pipe: Pipe,
    narrator: Mutex<Narrator>,
    /// Texts that the description of a lock may hold, each with its masked form. Only the task's thread can mask.
    masked_in_locks: Mutex<Vec<(String, String)>>,
}

/// Whether the task knows every secret that the instance keys of the running command could hold.
enum KeySecrets {
    Known,
    /// They are in a plan's JSON, which another process is writing to this file. `tried_length` is the length at
    /// which it could not be parsed yet.
    Coming {
        json: PathBuf,
        origin: Origin,
        tried_length: u64,
    },
    Unknown,
}

impl Live {
    /// Stays off with no pipe to write to, and if that cannot be made: progress is not worth a warning.
    pub fn start(pipe_names: Option<[u128; 2]>) -> Self {
        Self(pipe_names.and_then(|names| Reporting::start(names).ok()))
    }

    pub fn enter(&self, step: Step) {
        let Some(reporting) = &self.0 else { return };
        locked(&reporting.shared.narrator).enter(step);
    }

    pub fn will_lock(&self, state: &StateId, secrets: &Secrets) {
        let Some(reporting) = &self.0 else { return };
        *locked(&reporting.shared.masked_in_locks) =
            [state.to_string(), state.workspace().into()].map(|text| (text.clone(), secrets.mask(&text))).into();
    }

    /// The next command applies a plan, of which we have the `details`, or will have the `json`, or neither.
    pub fn will_apply(&mut self, details: Option<&Plan>, json: Option<&Path>, origin: &Origin) {
        let Some(reporting) = &mut self.0 else { return };
        reporting.key_secrets = match (details, json) {
            (Some(details), _) => reporting.learn_counts(details),
            (None, Some(json)) => KeySecrets::Coming { json: json.into(), origin: origin.clone(), tried_length: 0 },
            (None, None) => KeySecrets::Unknown,
        };
    }

    pub fn begin(&mut self, command: &Command) {
        let Some(reporting) = &mut self.0 else { return };
        let activity = match command.verb {
            "init" => Activity::Init,
            "plan" => Activity::Plan,
            "apply" => Activity::Apply,
            "destroy" => Activity::Destroy,
            _ => Activity::Other,
        };
        // A destroy prints only addresses from the state, whose secrets have been learnt by now.
        if activity == Activity::Destroy {
            reporting.key_secrets = KeySecrets::Known;
        }
        locked(&reporting.shared.narrator).begin(activity);
    }

    pub fn follow(&mut self, events: &mut EventStream, secrets: &mut Secrets) {
        let events = events.take_recent();
        let Some(reporting) = &mut self.0 else { return };
        let now = reporting.shared.started.elapsed();
        // A task that ends before its first line should not pay for parsing and masking.
        let is_about_to_show = now + TICK >= QUIET;
        if is_about_to_show {
            reporting.learn_coming_plan(secrets);
        }
        let mut narrator = locked(&reporting.shared.narrator);
        events.into_iter().for_each(|event| narrator.note(event, now));
        if is_about_to_show && matches!(reporting.key_secrets, KeySecrets::Known) {
            narrator.mask_addresses(|address| secrets.mask(address));
        }
    }

    pub fn end(&mut self, events: &mut EventStream, secrets: &mut Secrets) {
        // A read that fails is tried again by the stream's `finish`, which reports it.
        let _ = events.catch_up();
        self.follow(events, secrets);
        let Some(reporting) = &mut self.0 else { return };
        reporting.key_secrets = KeySecrets::Unknown;
        locked(&reporting.shared.narrator).begin(Activity::Other);
    }

    /// Removes the pipe, and returns the lines that nobody has fetched from it, if there are any.
    pub fn finish(self) -> Option<Vec<String>> {
        let Reporting { shared, ticker, keep_ticking, .. } = self.0?;
        drop(keep_ticking);
        ticker.join().ok()?;
        let mut lines = shared.pipe.take_unread();
        lines.extend(locked(&shared.narrator).last_lines(shared.started.elapsed()));
        Some(lines).filter(|lines| !lines.is_empty())
    }
}

impl Reporting {
    fn start(pipe_names: [u128; 2]) -> std::io::Result<Self> {
        let shared = Arc::new(Shared {
            started: Instant::now(),
            pipe: Pipe::create(pipe_names)?,
            narrator: Mutex::default(),
            masked_in_locks: Mutex::default(),
        });
        let (keep_ticking, ticking) = mpsc::channel();
        let for_ticker = Arc::clone(&shared);
        let ticker = thread::Builder::new().spawn(move || for_ticker.tick(&ticking))?;
        Ok(Self { shared, ticker, keep_ticking, key_secrets: KeySecrets::Unknown })
    }

    fn learn_coming_plan(&mut self, secrets: &mut Secrets) {
        let KeySecrets::Coming { json, origin, tried_length } = &mut self.key_secrets else { return };
        let length = json.metadata().map_or(0, |file| file.len());
        if std::mem::replace(tried_length, length) != length
            && let Ok(details) = answers::plan(json, origin.clone())
        {
            secrets.learn_plan(&details);
            self.key_secrets = self.learn_counts(&details);
        }
    }

    /// Takes a plan whose secrets have been learnt.
    fn learn_counts(&self, details: &Plan) -> KeySecrets {
        locked(&self.shared.narrator).learn_counts(Counts::of(details));
        KeySecrets::Known
    }
}

impl Shared {
    fn tick(&self, ticking: &Receiver<()>) {
        let goes_on_for = |pause| ticking.recv_timeout(pause) == Err(RecvTimeoutError::Timeout);
        if !goes_on_for(QUIET) {
            return;
        }
        pipe::sweep();
        loop {
            let lock = waiting::current().map(|Wait { subject, holders }| {
                (self.mask_in_lock(subject), holders.into_iter().map(|holder| self.mask_in_lock(holder)).collect())
            });
            let mut narrator = locked(&self.narrator);
            narrator.wait_for(lock);
            narrator.lines(self.started.elapsed()).iter().for_each(|line| self.pipe.send(line));
            drop(narrator);
            if !goes_on_for(TICK) {
                return;
            }
        }
    }

    fn mask_in_lock(&self, text: String) -> String {
        locked(&self.masked_in_locks).iter().fold(text, |text, (plain, masked)| text.replace(plain, masked))
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
