//! Where a string counts as the secret. The shorter it is, the likelier it is to be ordinary text.

use crate::engine::output::terminal::{color_code_length, plain_line};

/// From the fewest places to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// As the key of a map.
    Key,
    /// As all of a value, such as `= "1"`, but not in `1 added` or `a.b[1]`.
    WholeValue,
    WholeWord,
    Anywhere,
}

impl Reach {
    pub fn of(secret: &str) -> Self {
        match secret.trim().len() {
            _ if matches!(secret, "true" | "false" | "null") => Self::WholeValue,
            0..4 => Self::WholeValue,
            4..6 => Self::WholeWord,
            _ => Self::Anywhere,
        }
    }
}

/// Whether a match with this text around it counts.
pub fn is_within_reach(reach: Reach, before: &[u8], after: &[u8]) -> bool {
    const CONTEXT: usize = 96;
    if reach == Reach::Anywhere {
        return true;
    }
    let before =
        before[before.len().saturating_sub(CONTEXT)..].rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    let follows_word = before.last().is_some_and(u8::is_ascii_alphanumeric) && !ends_with_color_code(before);
    if follows_word || after.first().is_some_and(u8::is_ascii_alphanumeric) {
        return false;
    }
    if reach == Reach::WholeWord {
        return true;
    }
    let after = after[..after.len().min(CONTEXT)].split(|byte| *byte == b'\n').next().unwrap_or_default();
    let (before, after) = (plain_line(before), plain_line(after));
    if reach == Reach::Key {
        return after.trim_start_matches(['\\', '"', ' ']).chars().next().is_none_or(|next| "=:]".contains(next));
    }
    match (before.strip_suffix('"'), after.starts_with('"')) {
        (Some(before), true) => {
            let is_key = before.strip_suffix('[').is_some_and(|name| name.ends_with(char::is_alphanumeric));
            !is_key && !before.ends_with("\" ") && !before.ends_with("resource ")
        }
        _ => {
            let opens = ["=", "->", "):"].iter().any(|sign| before.ends_with(sign))
                || before.chars().all(|c| " +-~".contains(c));
            opens && (after.is_empty() || after == "," || after.starts_with(" ->"))
        }
    }
}

fn ends_with_color_code(text: &[u8]) -> bool {
    text.iter()
        .rposition(|byte| *byte == 0x1b)
        .is_some_and(|start| color_code_length(&text[start..]) == Some(text.len() - start))
}
