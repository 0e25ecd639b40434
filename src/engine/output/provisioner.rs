//! The engine hides the output of a provisioner that uses a secret, and then quotes it all if the command fails.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use super::diagnostics;
use super::terminal::unwrapped;
use crate::files;

const FAILURE: &str = "Error running command";

/// The command and the output of each provisioner that failed, as the errors quote them.
#[derive(Default)]
pub struct Quotes {
    /// Of the provisioners whose output the engine had hidden.
    pub silenced: Vec<Value>,
    pub others: Vec<Value>,
}

/// `silenced` has the addresses of the resources whose provisioners' output the engine hid.
pub fn quotes(stderr: &Path, silenced: &HashSet<String>) -> Quotes {
    let mut quotes = Quotes::default();
    // Streamed first, since `TF_LOG` can make this file huge.
    let mut has_failure = false;
    let _ = files::for_each_line(stderr, |line| has_failure |= String::from_utf8_lossy(line).contains(FAILURE));
    if !has_failure {
        return quotes;
    }
    let found = diagnostics::parse(&String::from_utf8_lossy(&fs::read(stderr).unwrap_or_default()));
    for (index, error) in found.iter().enumerate() {
        let Some(quoted) = error.detail.strip_prefix(FAILURE) else { continue };
        // Older engines do not say which resource an error is about.
        let was_silenced = error.address.as_ref().map_or(!silenced.is_empty(), |address| silenced.contains(address));
        let texts = if was_silenced { &mut quotes.silenced } else { &mut quotes.others };
        // A line of the output can look like the start of another error, but unlike a real one it names no file.
        let lookalikes = found[index + 1..].iter().take_while(|next| next.file.is_none());
        let parts = [quoted].into_iter().chain(lookalikes.flat_map(|next| [next.summary.as_str(), &next.detail]));
        let mut parts = parts.map(unwrapped);
        let first = parts.next().unwrap_or_default();
        match first.split_once("': exit status ").and_then(|(command, rest)| Some((command, rest.split_once('.')?.1))) {
            Some((command, output)) => {
                texts.extend([format!("{command}'"), output.replacen(" Output:", "", 1)].map(Value::from))
            }
            None => texts.push(first.into()),
        }
        texts.extend(parts.map(Value::from));
    }
    quotes
}
