//! For the few tests that need root.

use std::ffi::OsStr;
use std::io::Write;
use std::process::{Command, Stdio};

/// The way in which this user can run commands as root.
#[derive(Clone, Copy)]
pub enum Privilege {
    Root,
    Sudo,
}

impl Privilege {
    /// Start a test with `let Some(privilege) = Privilege::or_skip() else { return };`.
    pub fn or_skip() -> Option<Self> {
        if rustix::process::geteuid().is_root() {
            return Some(Self::Root);
        }
        if Self::Sudo.command("true").output().is_ok_and(|output| output.status.success()) {
            return Some(Self::Sudo);
        }
        report_skipped("it needs root, or sudo without a password");
        None
    }

    /// A command that runs as root. Pass settings as arguments, because sudo drops the environment.
    pub fn command(self, program: impl AsRef<OsStr>) -> Command {
        let mut command = match self {
            Self::Root => Command::new(program),
            Self::Sudo => {
                let mut sudo = Command::new("sudo");
                sudo.args(["-n", "--"]).arg(program);
                sudo
            }
        };
        command.stdin(Stdio::null());
        command
    }
}

/// Names the current test in the output. Call it from the test's own thread, which has the test's name.
pub fn report_skipped(reason: &str) {
    let line = format!("SKIPPED {}: {reason}\n", std::thread::current().name().unwrap());
    // Not `eprintln!`, whose output is shown only if the test fails.
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}
