//! Decides what live progress shows, and when. It has no clock: every call says how long the task has run.

mod pace;
#[cfg(test)]
mod tests;
mod wording;

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use self::pace::{Allowed, Pace};
pub use self::wording::Step;
use crate::model::progress::{Event, Operation};
use crate::model::status::{Counts, Status};

/// A task that ends sooner shows nothing.
pub const QUIET: Duration = Duration::from_secs(5);
/// The engine mentions each operation every 10 s, and says nothing when one fails while others go on.
const PRESUMED_FAILED: Duration = Duration::from_secs(35);
/// How many of the operations under way a line names.
const MOST_NAMED: usize = 3;

/// The command that the engine is running.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Activity {
    Init,
    Plan,
    Apply,
    /// Plans and applies in one command.
    Destroy,
    /// None, or one that is usually over in a moment.
    #[default]
    Other,
}

/// An operation that has started and not ended.
struct UnderWay {
    operation: Operation,
    started: Duration,
    last_mentioned: Duration,
}

/// The start or the end of an operation, with how things stood at that moment.
struct Happening {
    operation: Operation,
    address: String,
    /// `None` for a start.
    took: Option<Duration>,
    step: Option<Step>,
    done: usize,
}

/// What the current command has said of itself. It is forgotten when the command ends.
#[derive(Default)]
struct Command {
    activity: Activity,
    is_remote: bool,
    obstacle: Option<&'static str>,
    reads: usize,
    has_planned: bool,
    /// It has gone on to outputs or errors, whose text could imitate any event.
    prints_values: bool,
    under_way: BTreeMap<String, Vec<UnderWay>>,
}

/// What a task is doing, and which part of that has yet to be shown. No line holds a string key of an address unless
/// that has been through [`Narrator::mask_addresses`].
#[derive(Default)]
pub struct Narrator {
    command: Command,
    /// The subject of the lock that the task waits for, and its holders.
    lock: Option<(String, Vec<String>)>,
    step: Option<Step>,
    /// Of the whole change, also when that is made in steps.
    counts: Option<Counts>,
    done: usize,
    masked: HashMap<String, String>,
    unshown_plan: Option<String>,
    unshown: Vec<Happening>,
    /// The task has turned to something else since the last operation started or ended.
    has_moved_on: bool,
    /// `None` until the first line.
    pace: Option<Pace>,
}

impl Narrator {
    pub fn begin(&mut self, activity: Activity) {
        self.command = Command { activity, ..Command::default() };
        self.has_moved_on = activity != Activity::Other;
    }

    pub fn enter(&mut self, step: Step) {
        self.step = Some(step);
    }

    /// For a plan that the task did not make itself, and so has not heard of.
    pub fn learn_counts(&mut self, counts: Counts) {
        if self.counts.is_none() {
            self.note_counts(counts);
        }
    }

    fn note_counts(&mut self, counts: Counts) {
        if self.step.is_none() && self.counts.replace(counts) != Some(counts) {
            self.unshown_plan = Some(format!("plan: {counts}"));
        }
    }

    /// A new holder is no news: in a queue of 32 tasks, each would tell of every one before it.
    pub fn wait_for(&mut self, lock: Option<(String, Vec<String>)>) {
        self.has_moved_on |= lock.as_ref().is_some_and(|new| self.lock.as_ref().is_none_or(|old| old.0 != new.0));
        self.lock = lock;
    }

    pub fn note(&mut self, event: Event, now: Duration) {
        if self.command.prints_values {
            return;
        }
        let obstacle = match event {
            Event::Status(Status::AwaitsStateLock) => Some("waiting for the backend's state lock"),
            Event::Status(Status::Queued) => Some("waiting for the remote run to start"),
            _ => None,
        };
        self.has_moved_on |= std::mem::replace(&mut self.command.obstacle, obstacle) != obstacle;
        match event {
            Event::OutputsFollow | Event::ErrorFollows => self.command.prints_values = true,
            Event::RunsRemotely(_) => (self.command.is_remote, self.has_moved_on) = (true, true),
            Event::NoChanges if self.step.is_none() => self.unshown_plan = Some("plan: no changes".into()),
            Event::Status(Status::Reads) => self.command.reads += 1,
            Event::Status(Status::Planned(counts)) => {
                self.command.has_planned = true;
                self.note_counts(counts);
            }
            Event::Status(Status::Continues(address)) => {
                self.command.under_way.get_mut(&address).into_iter().flatten().for_each(|one| one.last_mentioned = now);
            }
            Event::Started(operation, address) => {
                let under_way = UnderWay { operation, started: now, last_mentioned: now };
                self.command.under_way.entry(address.clone()).or_default().push(under_way);
                self.record(operation, address, None);
            }
            Event::Completed(operation, address) => self.complete(operation, address, now),
            _ => {}
        }
    }

    fn complete(&mut self, operation: Operation, address: String, now: Duration) {
        // An address has several operations at once if it has deposed objects.
        let mut at_address = self.command.under_way.remove(&address).unwrap_or_default();
        let index = at_address.iter().position(|one| one.operation == operation);
        let started = index.map_or(now, |index| at_address.remove(index).started);
        if !at_address.is_empty() {
            self.command.under_way.insert(address.clone(), at_address);
        }
        // The end says all that the start would have.
        let is_start = |last: &Happening| last.took.is_none() && last.operation == operation && last.address == address;
        if let Some(back) = self.unshown.iter().rev().take(pace::LONGEST_BURST).position(is_start) {
            self.unshown.remove(self.unshown.len() - 1 - back);
        }
        self.done += 1;
        self.record(operation, address, Some(now.saturating_sub(started)));
    }

    fn record(&mut self, operation: Operation, address: String, took: Option<Duration>) {
        // The first line sums up what came before it.
        if self.pace.is_some() {
            self.unshown.push(Happening { operation, address, took, step: self.step, done: self.done });
            self.has_moved_on = false;
        }
    }

    /// Call this only when all secrets that a key could hold are known. Until then lines leave the keys out.
    pub fn mask_addresses(&mut self, mask: impl Fn(&str) -> String) {
        for address in self.command.under_way.keys().chain(self.unshown.iter().map(|unshown| &unshown.address)) {
            if address.contains('"') && !self.masked.contains_key(address) {
                self.masked.insert(address.clone(), mask(address));
            }
        }
    }

    /// The lines that are due. Call it about twice a second.
    pub fn lines(&mut self, now: Duration) -> Vec<String> {
        if now < QUIET {
            return Vec::new();
        }
        self.has_moved_on |= self.pace.is_none();
        let wanted = self.unshown.len() + usize::from(self.has_moved_on);
        let allowed = self.pace.get_or_insert_with(|| Pace::new(now)).allow(wanted, now);
        self.take_lines(allowed, now)
    }

    /// What is left to show when the task ends.
    pub fn last_lines(&mut self, now: Duration) -> Vec<String> {
        self.has_moved_on = false;
        match self.pace {
            None => Vec::new(),
            Some(_) if self.unshown.len() > pace::LONGEST_BURST => self.take_lines(Allowed::Summary, now),
            Some(_) => self.take_lines(Allowed::Everything, now),
        }
    }

    fn take_lines(&mut self, allowed: Allowed, now: Duration) -> Vec<String> {
        let mut lines: Vec<String> = self.unshown_plan.take().into_iter().collect();
        match allowed {
            Allowed::Nothing => {}
            Allowed::Reminder => lines.push(self.situation("still ", now)),
            Allowed::Summary => lines.push(self.summary().unwrap_or_else(|| self.situation("", now))),
            Allowed::Everything => {
                lines.extend(self.unshown.iter().map(|happening| self.describe("", happening)));
                lines.extend(self.has_moved_on.then(|| self.situation("", now)));
            }
        }
        if allowed != Allowed::Nothing {
            (self.unshown, self.has_moved_on) = (Vec::new(), false);
        }
        lines.into_iter().map(|line| format!("{} {line}", wording::clock(now))).collect()
    }

    fn summary(&self) -> Option<String> {
        let ended = self.unshown.iter().filter(|happening| happening.took.is_some()).count();
        let running: usize = self.command.under_way.values().map(Vec::len).sum();
        Some(self.describe(&format!("{ended} more done, {running} under way; latest: "), self.unshown.last()?))
    }

    fn describe(&self, lead: &str, Happening { operation, address, took, step, done }: &Happening) -> String {
        let (step, address, tally) = (wording::step(*step), self.shown(address), self.tally(*done));
        match took {
            None => format!("{step}{lead}{} {address}{tally}", wording::doing(*operation)),
            Some(took) => {
                format!("{step}{lead}{} {address} in {}{tally}", wording::did(*operation), wording::span(*took))
            }
        }
    }

    fn situation(&self, lead: &str, now: Duration) -> String {
        let Command { activity, is_remote, obstacle, reads, has_planned, .. } = self.command;
        let place = if is_remote { " remotely" } else { "" };
        let text = match (&self.lock, obstacle, self.operations_under_way(now)) {
            (Some((subject, holders)), ..) => format!("waiting for {subject}, held by {}", wording::holders(holders)),
            (_, Some(obstacle), _) => obstacle.into(),
            (.., Some(operations)) => operations + &self.tally(self.done),
            _ if activity == Activity::Init => "initializing".into(),
            _ if activity == Activity::Other => "working".into(),
            _ if activity == Activity::Apply || activity == Activity::Destroy && has_planned => {
                format!("applying{place}{}", self.tally(self.done))
            }
            _ if reads > 0 => format!("planning{place} (objects read: {reads})"),
            _ => format!("planning{place}"),
        };
        format!("{}{lead}{text}", wording::step(self.step))
    }

    /// The oldest ones, which are those that hold the task up.
    fn operations_under_way(&self, now: Duration) -> Option<String> {
        let all = self.command.under_way.iter().flat_map(|(address, all)| all.iter().map(move |one| (address, one)));
        let mut living: Vec<_> =
            all.filter(|(_, one)| now.saturating_sub(one.last_mentioned) < PRESUMED_FAILED).collect();
        living.sort_by_key(|(_, one)| one.started);
        let name = |(address, one): &(&String, &UnderWay)| {
            let so_far = wording::span(now.saturating_sub(one.started));
            format!("{} {} for {so_far}", wording::doing(one.operation), self.shown(address))
        };
        let named: Vec<String> = living.iter().take(MOST_NAMED).map(name).collect();
        (!named.is_empty()).then(|| wording::list(&named, living.len()))
    }

    fn shown(&self, address: &str) -> String {
        self.masked.get(address).cloned().unwrap_or_else(|| wording::without_string_keys(address))
    }

    /// A later step can find more to do than the first plan did.
    fn tally(&self, done: usize) -> String {
        match self.counts.map(|counts| counts.total()).filter(|total| *total >= done) {
            Some(total) => format!(" ({done}/{total} done)"),
            None => format!(" ({done} done)"),
        }
    }
}
