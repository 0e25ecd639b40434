//! Cuts the engine's text down to the part that a result or the log shows.

use super::events::{parse, subject};
use super::terminal::plain_line;
use crate::model::progress::{Event, Operation};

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
