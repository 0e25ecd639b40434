//! The engine hides the output of a provisioner that uses a secret, and then quotes it all if the command fails.

use std::collections::HashSet;
use std::fs;

use serde_json::Value;

use super::diagnostics;
use crate::files;
use crate::system::process::Finished;

const FAILURE: &str = "Error running command";

/// The command and the output of each provisioner of the `silenced` resources, as this run's errors quote them.
pub fn exposed_text(run: &Finished, silenced: &HashSet<String>) -> Vec<Value> {
    quoted_for(run, &|address| address.map_or(!silenced.is_empty(), |address| silenced.contains(address)))
}

/// The same for every provisioner that failed.
pub fn all_quoted_text(run: &Finished) -> Vec<Value> {
    quoted_for(run, &|_| true)
}

/// `is_wanted` gets the address of the error's resource, which older engines do not print.
fn quoted_for(run: &Finished, is_wanted: &dyn Fn(Option<&str>) -> bool) -> Vec<Value> {
    // Streamed first, since `TF_LOG` can make this file huge.
    let mut has_failure = false;
    let _ = files::for_each_line(&run.stderr, |line| has_failure |= String::from_utf8_lossy(line).contains(FAILURE));
    if !has_failure {
        return Vec::new();
    }
    let found = diagnostics::parse(&String::from_utf8_lossy(&fs::read(&run.stderr).unwrap_or_default()));
    let mut exposed = Vec::new();
    for (index, error) in found.iter().enumerate() {
        let Some(quoted) = error.detail.strip_prefix(FAILURE).filter(|_| is_wanted(error.address.as_deref())) else {
            continue;
        };
        // A line of the output can look like the start of another error, but that has no place in the source.
        let lookalikes = found[index + 1..].iter().take_while(|next| next.file.is_none());
        let parts = [quoted].into_iter().chain(lookalikes.flat_map(|next| [next.summary.as_str(), &next.detail]));
        let mut parts = parts.map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "));
        let first = parts.next().unwrap_or_default();
        match first.split_once("': exit status ").and_then(|(command, rest)| Some((command, rest.split_once('.')?.1))) {
            Some((command, output)) => exposed.extend([format!("{command}'"), output.replacen(" Output:", "", 1)]),
            None => exposed.push(first),
        }
        exposed.extend(parts);
    }
    exposed.into_iter().map(Value::from).collect()
}
