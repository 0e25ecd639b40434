//! What is particular to the output of a run on HCP Terraform.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use super::terminal::plain_line;
use crate::files;

/// How far a run has got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunStatus {
    /// It may still change the state.
    Working,
    Applied,
    /// It has failed, been cancelled or never been confirmed.
    Over,
}

/// Reads the last lines of `show PLAN`.
pub fn run_status(stdout: &Path) -> io::Result<Option<RunStatus>> {
    let text = fs::read(stdout)?;
    let status = text
        .rsplit(|byte| *byte == b'\n')
        .find_map(|line| plain_line(line).strip_prefix("Run status: ").map(String::from));
    Ok(status.map(|status| match status.split(" (").next() {
        Some("applied") => RunStatus::Applied,
        Some("applying" | "apply queued" | "queuing apply" | "confirmed") => RunStatus::Working,
        _ => RunStatus::Over,
    }))
}

/// A remote run's errors come in its log, on standard output and in boxes whatever `-no-color` says. This adds them to
/// standard error as a local run would have printed them, so that everything that reads errors works for both.
pub fn copy_errors(stdout: &Path, stderr: &Path) -> io::Result<()> {
    let (mut errors, mut is_in_error) = (String::new(), false);
    files::for_each_line(stdout, |line| {
        let line = plain_line(line);
        if line.starts_with("Error: ") && !std::mem::replace(&mut is_in_error, true) {
            errors.push('\n');
        }
        is_in_error &= !line.starts_with('╵');
        if is_in_error {
            errors.extend([&line, "\n"]);
        }
    })?;
    OpenOptions::new().append(true).open(stderr)?.write_all(errors.as_bytes())
}
