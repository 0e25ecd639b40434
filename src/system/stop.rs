//! The request to stop, and the single interrupt that each child gets for it.
//! A second interrupt would make the engine exit without saving state.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;
use std::{fmt, thread};

use anyhow::Result;

const CLEANUP_LIMIT: Duration = Duration::from_secs(60);
/// How long a child that may be killed gets to end after its interrupt. Terragrunt passes one on after 15 s.
pub const GRACE: Duration = Duration::from_secs(20);

/// Why the task was asked to stop.
#[derive(Clone, Copy, Debug)]
pub enum Stopped {
    ByCaller,
    ByTimeout(Duration),
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ByCaller => write!(f, "the task was interrupted"),
            Self::ByTimeout(limit) => write!(f, "the task timed out after {} s (timeout)", limit.as_secs()),
        }
    }
}

impl std::error::Error for Stopped {}

/// A process, or if negative a process group, as `kill` takes it.
pub type Target = i32;

struct Shared {
    stopped: Option<Stopped>,
    is_cleaning_up: bool,
    uninterrupted: Vec<Target>,
    /// The running children that lose nothing by being killed.
    expendable: Vec<Target>,
    has_killed: bool,
    before_interrupt: Option<Box<dyn FnOnce() + Send>>,
    wake_waiter: Option<Box<dyn FnOnce() + Send>>,
    front: Option<UnixStream>,
}

static SHARED: Mutex<Shared> = Mutex::new(Shared {
    stopped: None,
    is_cleaning_up: false,
    uninterrupted: Vec::new(),
    expendable: Vec::new(),
    has_killed: false,
    before_interrupt: None,
    wake_waiter: None,
    front: None,
});

fn shared() -> MutexGuard<'static, Shared> {
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    /// Adds a target or takes it out, and tells the front the same.
    fn toggle(&mut self, target: Target) {
        toggle(&mut self.uninterrupted, target);
        if let Some(front) = &mut self.front {
            let _ = front.write_all(&target.to_ne_bytes());
        }
    }
}

fn toggle(targets: &mut Vec<Target>, target: Target) {
    match targets.iter().position(|known| *known == target) {
        Some(index) => drop(targets.remove(index)),
        None => targets.push(target),
    }
}

fn interrupt(target: Target) {
    // SAFETY: `kill` touches no memory.
    unsafe { libc::kill(target, libc::SIGINT) };
}

pub(super) fn report_children_to(front: UnixStream) {
    shared().front = Some(front);
}

pub(super) fn interrupt_reported_children(reports: &[u8]) {
    let mut targets = Vec::new();
    for report in reports.as_chunks().0 {
        toggle(&mut targets, Target::from_ne_bytes(*report));
    }
    targets.into_iter().for_each(interrupt);
}

pub(super) fn request(reason: Stopped) {
    let mut shared = shared();
    shared.stopped.get_or_insert(reason);
    if let Some(prepare) = shared.before_interrupt.take() {
        prepare();
    }
    for target in shared.uninterrupted.clone() {
        shared.toggle(target);
        interrupt(target);
        if shared.expendable.contains(&target) {
            thread::spawn(move || kill_after_grace(target));
        }
    }
    if let Some(wake) = shared.wake_waiter.take() {
        wake();
    }
}

/// The engine does not act on an interrupt while it waits for a backend that never answers.
fn kill_after_grace(target: Target) {
    thread::sleep(GRACE);
    let mut shared = shared();
    if shared.expendable.contains(&target) {
        shared.has_killed = true;
        // SAFETY: `kill` touches no memory. Every child leads a process group, which goes with it.
        unsafe { libc::kill(-target.abs(), libc::SIGKILL) };
    }
}

/// Whether a child had to be killed, and so had no chance to tidy up.
pub fn has_killed() -> bool {
    shared().has_killed
}

pub fn after(limit: Duration) {
    thread::spawn(move || {
        thread::sleep(limit);
        request(Stopped::ByTimeout(limit));
    });
}

pub fn check() -> Result<(), Stopped> {
    shared().stopped.map_or(Ok(()), Err)
}

/// Lets a stopped task run the few commands that tidy up, for a limited time.
pub fn cleaning_up<T>(work: impl FnOnce() -> T) -> T {
    if check().is_err() {
        after(CLEANUP_LIMIT);
    }
    let was_cleaning_up = std::mem::replace(&mut shared().is_cleaning_up, true);
    let outcome = work();
    shared().is_cleaning_up = was_cleaning_up;
    outcome
}

/// If a stop is requested during `work`, calls `prepare` before any child is interrupted. Returns the results of both.
pub fn preparing_for_interrupt<T, P: Send + 'static>(
    prepare: impl FnOnce() -> P + Send + 'static,
    work: impl FnOnce() -> T,
) -> (T, Option<P>) {
    let (sender, prepared) = mpsc::channel();
    shared().before_interrupt = Some(Box::new(move || drop(sender.send(prepare()))));
    let outcome = work();
    shared().before_interrupt = None;
    (outcome, prepared.try_recv().ok())
}

/// Starts a child unless a stop was requested. No request can fall between the check and the start.
pub(super) fn adopt<T>(is_expendable: bool, start: impl FnOnce() -> Result<(T, Target)>) -> Result<(T, Target)> {
    let mut shared = shared();
    // Whatever made one child hang would hold up the tidying too.
    if let Some(reason) = shared.stopped.filter(|_| !shared.is_cleaning_up || shared.has_killed) {
        return Err(reason.into());
    }
    let (child, target) = start()?;
    shared.toggle(target);
    shared.expendable.extend(is_expendable.then_some(target));
    Ok((child, target))
}

pub(super) fn release(target: Target) {
    let mut shared = shared();
    shared.expendable.retain(|other| *other != target);
    if shared.uninterrupted.contains(&target) {
        shared.toggle(target);
    }
}

/// Waits for a blocking call, but not past `limit` (then `None`) or a request to stop.
pub(super) fn wait_for<T: Send + 'static>(
    limit: Duration,
    call: impl FnOnce() -> T + Send + 'static,
) -> Result<Option<T>, Stopped> {
    let (sender, receiver) = mpsc::channel();
    let waker = sender.clone();
    shared().wake_waiter = Some(Box::new(move || drop(waker.send(None))));
    check()?;
    thread::spawn(move || drop(sender.send(Some(call()))));
    let outcome = receiver.recv_timeout(limit).ok().flatten();
    check().map(|()| outcome)
}
