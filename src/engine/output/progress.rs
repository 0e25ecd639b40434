//! What an apply or a destroy says that it did.

use std::collections::HashSet;
use std::path::Path;

use super::terminal::plain_line;
use crate::files;
use crate::model::address;

#[derive(Default)]
pub struct Progress {
    /// At least one operation began.
    pub has_started: bool,
    /// Objects whose destruction was announced or begun.
    pub doomed: HashSet<String>,
    pub created: HashSet<String>,
    pub updated: HashSet<String>,
    pub destroyed: HashSet<String>,
    /// Announced as leaving the state undestroyed.
    pub forgotten: HashSet<String>,
    /// Announced as the old address of something.
    pub moved: HashSet<String>,
}

impl Progress {
    pub fn read(stdout: &Path) -> Self {
        let mut progress = Self::default();
        let _ = files::for_each_line(stdout, |line| {
            if !is_provisioner_output(line) {
                progress.note(&plain_line(line));
            }
        });
        progress
    }

    fn note(&mut self, line: &str) {
        if let Some(old) = line.strip_prefix("  # (moved from ").and_then(|rest| rest.strip_suffix(')')) {
            self.moved.insert(old.into());
        }
        let Some((address, event)) = event(line) else { return };
        let said = |words: &str| event.starts_with(words);
        self.has_started |=
            said(": Creating...") || said(": Modifying...") || said(": Destroying...") || said(": Importing...");
        let set = match () {
            () if said(" will be destroyed") || said(": Destroying...") => &mut self.doomed,
            () if said(": Creation complete") => &mut self.created,
            () if said(": Modifications complete") => &mut self.updated,
            () if said(": Destruction complete") => &mut self.destroyed,
            () if said(" will no longer be managed") || said(" will be removed from") => &mut self.forgotten,
            () => return,
        };
        set.insert(address.into());
    }
}

/// A quick way past what may be gigabytes of lines.
fn is_provisioner_output(line: &[u8]) -> bool {
    let first_space = line.iter().position(|byte| *byte == b' ' || *byte == b'"').unwrap_or(0);
    [b" (local-exec):".as_slice(), b" (remote-exec):"].iter().any(|name| line[first_space..].starts_with(name))
}

/// The managed resource that a line is about, and what the line says of it.
fn event(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix("  # ").or(line.strip_prefix(" # ")).unwrap_or(line);
    let (segments, rest) = address::split(line);
    segments.last().filter(|last| !last.is_module() && !last.name.starts_with("data."))?;
    let is_deposed = rest.starts_with(" (deposed") || rest.starts_with(" (destroy deposed");
    Some((&line[..line.len() - rest.len()], if is_deposed { rest.split_once(')')?.1 } else { rest }))
}

/// Whether a line reports on an operation, as in `a.b: Creating...` or `a.b (local-exec): text`.
pub fn is_event(line: &str) -> bool {
    is_provisioner_output(line.as_bytes()) || event(line).is_some_and(|(_, event)| event.starts_with(": "))
}

/// The plan that `destroy` prints before it begins.
pub fn plan_part(destroy_text: &str) -> &str {
    let begins = |line: &&str| {
        event(&plain_line(line.as_bytes())).is_some_and(|(_, event)| event.starts_with(": Destroying..."))
    };
    let length = destroy_text.split_inclusive('\n').take_while(|line| !begins(line)).map(str::len).sum();
    &destroy_text[..length]
}
