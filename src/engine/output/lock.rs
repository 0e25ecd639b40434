//! Who holds a state, according to the engine's error.

use serde::Serialize;

use super::terminal::{plain_line, unwrapped};

/// Somebody else's lock on a state. It serialises as the result's `state_lock`. What the backend does not tell is `None`.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct StateLock {
    pub id: Option<String>,
    pub who: Option<String>,
    pub operation: Option<String>,
    pub created: Option<String>,
}

/// `None` if the lock could not be taken for another reason than that it is held, such as a lack of permission.
pub fn holder(stderr: &str) -> Option<StateLock> {
    let lines: Vec<String> = stderr.lines().map(|line| plain_line(line.as_bytes())).collect();
    let words = unwrapped(&lines.join(" "));
    let info = lines.iter().skip_while(|line| line.trim() != "Lock Info:").take(8);
    let field = |name: &str| {
        info.clone()
            .find_map(|line| Some(line.trim().strip_prefix(name)?.trim().to_string()))
            .filter(|value| !value.is_empty())
    };
    let listed =
        StateLock { id: field("ID:"), who: field("Who:"), operation: field("Operation:"), created: field("Created:") };
    let after = |phrase: &str| Some(words.split_once(phrase)?.1.split(['"', ' ']).next()?.to_string());
    // Some backends list the lock that they asked for, and name the holder's only in their message, or not at all.
    match after("already locked: ID=").or_else(|| after("(lock ID: \"")) {
        Some(id) if Some(&id) != listed.id.as_ref() => Some(StateLock { id: Some(id), ..StateLock::default() }),
        _ if words.contains("Workspace is already locked")
            || words.contains("Already locked for workspace creation") =>
        {
            Some(StateLock::default())
        }
        _ => listed.id.is_some().then_some(listed),
    }
}
