//! Turns the lines that a plan, an apply or a destroy prints into events, as it prints them.

use std::fs::File;
use std::io;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde::Deserialize;

use super::status;
use super::terminal::plain_line;
use crate::files::LONGEST_LINE;
use crate::model::address;
use crate::model::progress::{Event, Operation, Progress};
use crate::model::remote_run::RemoteRun;

const CLOSING_LINES: [&str; 5] = [
    "Apply complete!",
    "Destroy complete!",
    "Deleted workspace ",
    "Success! The configuration is valid",
    "Successfully replaced provider ",
];
const NAMED_CLOSING_LINES: [&str; 3] = [
    "state has been successfully unlocked!",
    "has been successfully initialized!",
    "initialized in an empty directory!",
];
const SUPPRESSED: &str = "(output suppressed due to ";

/// Follows the file that a command's standard output goes to.
pub struct EventStream {
    reader: BufReader<File>,
    /// The start of a line that the engine has not finished.
    line: Vec<u8>,
    /// The bytes in whole lines so far.
    length: u64,
    /// Where the first line that may hold a new secret begins.
    held_from: Option<u64>,
    holds_provisioners: bool,
    progress: Progress,
    recent: Vec<Event>,
}

impl EventStream {
    /// `creates_secrets` says that the command makes up sensitive values, which a provisioner could then print.
    pub fn open(stdout: &Path, creates_secrets: bool) -> io::Result<Self> {
        let reader = BufReader::with_capacity(64 << 10, File::open(stdout)?);
        Ok(Self {
            reader,
            line: Vec::new(),
            length: 0,
            held_from: None,
            holds_provisioners: creates_secrets,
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
        if let Some(event) = parse(&self.line) {
            if matches!(event, Event::OutputsFollow | Event::ErrorFollows)
                || self.holds_provisioners && event == Event::ProvisionerOutput
            {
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

/// The event that a line tells of, with or without colour codes.
pub fn parse(line: &[u8]) -> Option<Event> {
    if line.starts_with(br#"{"@level""#) {
        return parse_record(line);
    }
    if is_provisioner_output(line) && !line.ends_with(b")\n") {
        return Some(Event::ProvisionerOutput);
    }
    parse_text(&plain_line(line))
}

/// Under `-json`, which users can add through the environment, each line is wrapped in a log record.
fn parse_record(line: &[u8]) -> Option<Event> {
    #[derive(Deserialize)]
    struct Record {
        #[serde(rename = "@message")]
        message: String,
        #[serde(default, rename = "type")]
        kind: String,
    }
    let Record { message, kind } = serde_json::from_slice(line).ok()?;
    match kind.as_str() {
        _ if message == "Emergency state dump" => Some(Event::OutputsFollow),
        "outputs" => Some(Event::OutputsFollow),
        "provision_progress" => Some(Event::ProvisionerOutput),
        "diagnostic" => None,
        _ => parse_text(&message),
    }
}

fn parse_text(line: &str) -> Option<Event> {
    let starts_with = |phrases: &[&str]| phrases.iter().any(|phrase| line.starts_with(phrase));
    let after_name =
        ["Terraform ", "OpenTofu ", "HCP Terraform ", "Cloud backend "].iter().find_map(|name| line.strip_prefix(name));
    if starts_with(&CLOSING_LINES)
        || after_name.is_some_and(|rest| NAMED_CLOSING_LINES.iter().any(|end| rest.ends_with(end)))
    {
        return Some(Event::Finished);
    }
    if starts_with(&["No changes."]) {
        return Some(Event::NoChanges);
    }
    if starts_with(&["Saved the plan to: ", "This plan was saved to: "]) {
        return Some(Event::PlanSaved);
    }
    if line.starts_with("Error: ") {
        return Some(Event::ErrorFollows);
    }
    if let Some(run) = RemoteRun::of_link(line) {
        return Some(Event::RunsRemotely(run));
    }
    if let Some(status) = status::parse(line) {
        return Some(Event::Status(status));
    }
    if line == "Outputs:" {
        return Some(Event::OutputsFollow);
    }
    for (phrase, event) in
        [("Action started: ", Event::Started as fn(_, _) -> _), ("Action complete: ", Event::Completed)]
    {
        if let Some(rest) = line.strip_prefix(phrase) {
            return Some(event(
                Operation::Invoke,
                rest.rsplit_once(" (triggered by ").map_or(rest, |(action, _)| action).into(),
            ));
        }
    }
    if let Some(old) = line.strip_prefix("  # (moved from ").and_then(|rest| rest.strip_suffix(')')) {
        return Some(Event::MovedFrom(old.into()));
    }
    let (address, rest) = subject(line)?;
    let (address, says) = (address.to_string(), |words: &str| rest.starts_with(words));
    Some(match () {
        () if says(" will be destroyed") => Event::WillDestroy(address),
        () if says(" will no longer be managed") || says(" will be removed from") => Event::WillForget(address),
        () if says(": Creating...") => Event::Started(Operation::Create, address),
        () if says(": Modifying...") => Event::Started(Operation::Update, address),
        () if says(": Destroying...") => Event::Started(Operation::Destroy, address),
        () if says(": Importing...") => Event::Started(Operation::Import, address),
        () if says(": Creation complete") => Event::Completed(Operation::Create, address),
        () if says(": Modifications complete") => Event::Completed(Operation::Update, address),
        () if says(": Destruction complete") => Event::Completed(Operation::Destroy, address),
        () if says(": Import complete") => Event::Completed(Operation::Import, address),
        () if rest.contains(SUPPRESSED) => Event::OutputSuppressed(address),
        () if (says(" (") || says(": (")) && rest.contains("): ") => Event::ProvisionerOutput,
        () => return None,
    })
}

/// A quick way past what may be gigabytes of lines.
fn is_provisioner_output(line: &[u8]) -> bool {
    let first_space = line.iter().position(|byte| *byte == b' ' || *byte == b'"').unwrap_or(0);
    [b" (local-exec):".as_slice(), b" (remote-exec):"].iter().any(|name| line[first_space..].starts_with(name))
}

/// The managed resource that a line is about, and what the line says of it.
fn subject(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix("  # ").or(line.strip_prefix(" # ")).unwrap_or(line);
    let (segments, rest) = address::split(line);
    segments.last().filter(|last| !last.is_module() && !last.name.starts_with("data."))?;
    let is_deposed = rest.starts_with(" (deposed") || rest.starts_with(" (destroy deposed");
    Some((&line[..line.len() - rest.len()], if is_deposed { rest.split_once(')')?.1 } else { rest }))
}

/// Whether a line reports on an operation, as in `a.b: Creating...` or `a.b (local-exec): text`.
pub fn is_event(line: &str) -> bool {
    is_provisioner_output(line.as_bytes()) || subject(line).is_some_and(|(_, event)| event.starts_with(": "))
}

/// The plan that `destroy` prints before it begins.
pub fn plan_part(destroy_text: &str) -> &str {
    let begins = |line: &&str| matches!(parse(line.as_bytes()), Some(Event::Started(Operation::Destroy, _)));
    let length = destroy_text.split_inclusive('\n').take_while(|line| !begins(line)).map(str::len).sum();
    &destroy_text[..length]
}

/// A plan's text without its closing advice, which is about a file that is gone by the time anybody reads it.
pub fn without_closing_advice(plan_text: &str) -> &str {
    let Some(advice) = plan_text.rfind("\nSaved the plan to: ") else { return plan_text };
    &plan_text[..plan_text[..advice].trim_end().rfind('\n').unwrap_or(advice)]
}

/// A plan's text from where the plan begins, after a line for each object that was refreshed.
pub fn from_plan_on(plan_text: &str) -> &str {
    const OPENINGS: [&str; 8] = [
        "Note: Objects have changed outside",
        "Terraform used the selected providers",
        "OpenTofu used the selected providers",
        "Terraform will perform",
        "OpenTofu will perform",
        "An execution plan has been generated",
        "Changes to Outputs:",
        "No changes.",
    ];
    let opens = |line: &str| OPENINGS.iter().any(|opening| plain_line(line.as_bytes()).starts_with(opening));
    let preamble: usize = plan_text.split_inclusive('\n').take_while(|line| !opens(line)).map(str::len).sum();
    if preamble == plan_text.len() { plan_text } else { &plan_text[preamble..] }
}

/// The text without the lines that only tell that time passed.
pub fn without_chatter(text: &str) -> String {
    let is_chatter = |line: &str| {
        let line = plain_line(line.as_bytes());
        subject(&line)
            .is_some_and(|(_, rest)| rest.starts_with(": Refreshing state...") || rest.starts_with(": Still "))
    };
    text.split_inclusive('\n').filter(|line| !is_chatter(line)).collect()
}

/// The text without the `[id=…]` that ends a line about an object.
pub fn without_ids(text: &[u8]) -> Vec<u8> {
    let mut kept = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        match line.windows(5).position(|window| window == b" [id=") {
            Some(start) => kept.extend(line[..start].iter().chain(b"\n")),
            None => kept.extend(line),
        }
    }
    kept
}
