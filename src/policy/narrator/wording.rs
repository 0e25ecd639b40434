//! The words and the numbers that lines of progress are made of.

use std::time::Duration;

use crate::model::address;
use crate::model::progress::Operation;

/// Where a serialised change stands.
#[derive(Clone, Copy)]
pub enum Step {
    /// `number` counts from 1.
    Numbered { number: usize, of: usize },
    /// What no numbered step covered.
    Closing,
}

pub fn step(step: Option<Step>) -> String {
    match step {
        Some(Step::Numbered { number, of }) => format!("step {number}/{of}: "),
        Some(Step::Closing) => "closing step: ".into(),
        None => String::new(),
    }
}

pub fn doing(operation: Operation) -> &'static str {
    match operation {
        Operation::Create => "creating",
        Operation::Update => "updating",
        Operation::Destroy => "destroying",
        Operation::Import => "importing",
        Operation::Invoke => "invoking",
    }
}

pub fn did(operation: Operation) -> &'static str {
    match operation {
        Operation::Create => "created",
        Operation::Update => "updated",
        Operation::Destroy => "destroyed",
        Operation::Import => "imported",
        Operation::Invoke => "invoked",
    }
}

/// As in `2:05`.
pub fn clock(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}

/// As in `5s` and `2m05s`.
pub fn span(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds => format!("{}m{:02}s", seconds / 60, seconds % 60),
    }
}

/// The first few of `total` things.
pub fn list(named: &[String], total: usize) -> String {
    match total - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

pub fn holders(holders: &[String]) -> String {
    if holders.is_empty() { "another process".into() } else { list(&holders[..1], holders.len()) }
}

/// The form of an address that is safe with no knowledge of the secrets. The name of an action is no address to
/// [`address::split`], so whatever follows the part that it understands is cut at its first key too.
pub fn without_string_keys(address: &str) -> String {
    const HIDDEN: &str = "[...]";
    let (segments, rest) = address::split(address);
    let shown = |segment: &address::Segment| {
        format!("{}{}", segment.name, if segment.key.contains('"') { HIDDEN } else { segment.key })
    };
    let rest = rest.split_once("[\"").map_or(rest.into(), |(name, _)| format!("{name}{HIDDEN}"));
    segments.iter().map(shown).collect::<Vec<_>>().join(".") + &rest
}
