//! The one place that starts processes. Their output goes to files: a closed pipe would kill the engine in the
//! middle of an apply, and a daemon left by a provisioner would hold one open for ever.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::scratch::{self, Scratch};
use super::stop;
use crate::files;
use crate::notice::Notice;

const FOLLOW_INTERVAL: Duration = Duration::from_millis(50);

/// Changes to the environment that a child inherits. `None` removes a variable.
pub type Overrides = BTreeMap<String, Option<String>>;

/// A program to start, and how.
pub struct Invocation<'a> {
    pub program: &'a Path,
    pub args: Vec<String>,
    pub dir: &'a Path,
    pub env: Overrides,
    /// A line for its standard input, which is otherwise empty.
    pub input: Option<&'a str>,
    /// The program passes an interrupt on by itself, so the rest of its process group must not get one.
    pub forwards_interrupt: bool,
    /// It cannot be writing state, so it may be killed if it ignores an interrupt.
    pub is_expendable: bool,
}

/// A process that has ended, as the result's `steps` lists it.
#[derive(Clone, Serialize)]
pub struct Step {
    pub command: String,
    /// The exit code, or minus the signal that ended the process.
    pub rc: i32,
    pub seconds: f64,
}

/// A process that has ended, with the files that hold its output.
#[derive(Clone, Debug)]
pub struct Finished {
    pub command: String,
    pub rc: i32,
    pub stdout: PathBuf,
    pub stderr: PathBuf,
}

/// A process that may still run. Dropping it waits for the process to end.
pub struct Running {
    pub stdout: PathBuf,
    stderr: PathBuf,
    step: Arc<OnceLock<Step>>,
    /// Disconnects when the process has exited.
    exit: Receiver<()>,
}

/// Starts processes and remembers them. Their output files last as long as it does.
pub struct Runner {
    pub scratch: Scratch,
    steps: RefCell<Vec<Arc<OnceLock<Step>>>>,
}

impl Runner {
    pub fn new(temp_dir: &Path) -> Self {
        Self { scratch: Scratch::new(temp_dir), steps: RefCell::default() }
    }

    pub fn start(&self, invocation: &Invocation) -> Result<Running> {
        let (stdout, stderr) = (self.scratch.new_path("stdout")?, self.scratch.new_path("stderr")?);
        // The program would do its work all the same, and leave us no word of what came of it.
        ensure!(!self.scratch.is_full(), Notice::plain(scratch::FULL));
        let mut expression = duct::cmd(invocation.program, &invocation.args)
            .dir(invocation.dir)
            .stdout_path(&stdout)
            .stderr_path(&stderr)
            .unchecked()
            .before_spawn(|command| {
                command.process_group(0);
                Ok(())
            });
        expression = match invocation.input {
            Some(line) => expression.stdin_path(self.scratch.write("stdin", format!("{line}\n"))?),
            None => expression.stdin_null(),
        };
        for (name, value) in &invocation.env {
            expression = match value {
                Some(value) => expression.env(name, value),
                None => expression.env_remove(name),
            };
        }
        let started = Instant::now();
        let (child, target) = stop::adopt(invocation.is_expendable, || {
            let child = expression.start().with_context(|| format!("cannot run {}", invocation.program.display()))?;
            let pid = stop::Target::try_from(child.pids()[0])?;
            Ok((child, if invocation.forwards_interrupt { pid } else { -pid }))
        })?;

        let command = command_line(invocation.program, &invocation.args);
        let step = Arc::new(OnceLock::new());
        self.steps.borrow_mut().push(Arc::clone(&step));
        let (alive, exit) = mpsc::channel();
        let record = Arc::clone(&step);
        thread::spawn(move || {
            let status = child.wait().map(|output| output.status).ok();
            stop::release(target);
            let rc = status.and_then(|status| status.code().or(status.signal().map(|signal| -signal))).unwrap_or(-1);
            let _ = record.set(Step { command, rc, seconds: started.elapsed().as_millis() as f64 / 1000.0 });
            drop(alive);
        });
        Ok(Running { stdout, stderr, step, exit })
    }

    /// Every process started so far, in order, waiting for any that still runs.
    pub fn steps(&self) -> Vec<Step> {
        self.steps.borrow().iter().map(|step| step.wait().clone()).collect()
    }
}

impl Running {
    pub fn wait(self) -> Finished {
        let step = self.step.wait();
        Finished {
            command: step.command.clone(),
            rc: step.rc,
            stdout: self.stdout.clone(),
            stderr: self.stderr.clone(),
        }
    }

    /// Calls `follow` now and then while the process runs, and returns the moment that it exits.
    pub fn follow(&self, mut follow: impl FnMut()) {
        while self.exit.recv_timeout(FOLLOW_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            follow();
        }
    }
}

impl Drop for Running {
    /// Locks are released after this, and must cover the process's whole life.
    fn drop(&mut self) {
        self.step.wait();
    }
}

/// A command as one could paste it into a shell.
pub fn command_line(program: &Path, args: &[String]) -> String {
    let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=./:@%+,".contains(c));
    let program = files::text(program);
    let words = [&program].into_iter().chain(args).map(|word| match shlex::try_quote(word) {
        Ok(quoted) if !is_plain(word) => quoted.into_owned(),
        _ => word.clone(),
    });
    words.collect::<Vec<_>>().join(" ")
}
