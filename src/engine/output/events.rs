//! Turns the lines that a plan, an apply or a destroy prints into events.

use serde::Deserialize;

use super::status;
use super::terminal::plain_line;
use crate::model::address;
use crate::model::progress::{Event, Operation};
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
        "diagnostic" => Some(Event::WarningFollows),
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
    if line.starts_with("Warning: ") {
        return Some(Event::WarningFollows);
    }
    // Before 0.15, the lone brace opens a state that the engine could save nowhere.
    if line == "Outputs:" || line == "{" {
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

/// A cheap test that spares parsing a provisioner's lines, of which there may be gigabytes.
fn is_provisioner_output(line: &[u8]) -> bool {
    let first_space = line.iter().position(|byte| *byte == b' ' || *byte == b'"').unwrap_or(0);
    [b" (local-exec):".as_slice(), b" (remote-exec):"].iter().any(|name| line[first_space..].starts_with(name))
}

/// The managed resource that a line is about, and what the line says of it.
pub(super) fn subject(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix("  # ").or(line.strip_prefix(" # ")).unwrap_or(line);
    let (segments, rest) = address::split(line);
    segments.last().filter(|last| !last.is_module() && !last.name.starts_with("data."))?;
    Some((&line[..line.len() - rest.len()], status::after_deposed_note(rest)?))
}

/// Whether a line reports on an operation, as in `a.b: Creating...` or `a.b (local-exec): text`.
pub fn is_event(line: &str) -> bool {
    is_provisioner_output(line.as_bytes()) || subject(line).is_some_and(|(_, event)| event.starts_with(": "))
}
