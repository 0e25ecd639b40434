//! Splits the program into a front and a worker.
//!
//! Whoever started us may kill the front, and its process group, in any way. The worker sits in a session of
//! its own, sees the front's socket close, and winds down in order: it interrupts its children, waits for them,
//! cleans up and only then lets go of its locks. This needs nothing beyond POSIX.

use std::io::Read;
use std::os::unix::net::UnixStream;
use std::{io, thread};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitOptions, setsid, waitpid};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::stop;
use super::stop::Stopped;

/// Which of the two processes this is. The front learns so only once the worker has ended.
pub enum Role {
    Worker,
    Front(Ending),
}

/// How the worker ended.
pub enum Ending {
    /// With this exit code.
    Replied(i32),
    /// By this signal.
    Killed(i32),
}

/// Must be called before any thread is started.
pub fn split() -> Result<Role> {
    let (front_end, worker_end) = UnixStream::pair()?;
    // SAFETY: the process has one thread, so the child inherits no lock that another thread holds.
    let forked = unsafe { libc::fork() };
    if forked < 0 {
        return Err(io::Error::last_os_error()).context("cannot start the worker process");
    }
    if let Some(worker) = Pid::from_raw(forked) {
        drop(worker_end);
        return outlive(worker, front_end).map(Role::Front);
    }
    drop(front_end);
    setsid()?;
    let (signals, signalled) = UnixStream::pair()?;
    relay_signals(&signals)?;
    stop::report_children_to(worker_end.try_clone()?);
    thread::spawn(move || {
        wait_until_abandoned(&worker_end, &signalled);
        stop::request(Stopped::ByCaller);
    });
    Ok(Role::Worker)
}

fn relay_signals(socket: &UnixStream) -> io::Result<()> {
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        signal_hook::low_level::pipe::register(signal, socket.try_clone()?)?;
    }
    Ok(())
}

/// Ansible's `timeout` keyword sends no signal: it only stops reading our standard output.
fn wait_until_abandoned(front: &UnixStream, signalled: &UnixStream) {
    let stdout = io::stdout();
    let mut watched = [
        PollFd::new(front, PollFlags::IN),
        PollFd::new(signalled, PollFlags::IN),
        // Linux reports a closed pipe whatever is asked for. macOS watches only for what is asked.
        PollFd::new(&stdout, PollFlags::HUP),
    ];
    let _ = retry_on_intr(|| poll(&mut watched, None));
    // On macOS, a terminal, a device or a file as standard output can end that wait with nothing to report.
    if !watched[2].revents().intersects(PollFlags::HUP | PollFlags::ERR) {
        let _ = retry_on_intr(|| poll(&mut watched[..2], None));
    }
}

/// Waits for the worker, and interrupts its children in its place if it is killed.
fn outlive(worker: Pid, mut socket: UnixStream) -> Result<Ending> {
    relay_signals(&socket)?;
    let mut reports = Vec::new();
    // A relayed signal that the worker never read ends the stream with a reset, after the data.
    let _ = socket.read_to_end(&mut reports);
    let (_, status) = retry_on_intr(|| waitpid(Some(worker), WaitOptions::empty()))?.context("lost the worker")?;
    if let Some(code) = status.exit_status() {
        return Ok(Ending::Replied(code));
    }
    stop::interrupt_reported_children(&reports);
    Ok(Ending::Killed(status.terminating_signal().unwrap_or_default()))
}
