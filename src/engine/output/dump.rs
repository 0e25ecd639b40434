//! When the engine can write a new state neither to the backend nor to `errored.tfstate`, it prints it.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::files;

#[derive(Deserialize)]
struct Dump {
    lineage: Option<IgnoredAny>,
    /// Under `-json` the state is a field of a log record.
    state: Option<Box<serde_json::value::RawValue>>,
}

/// Takes every printed state out of an output file, once `keep` has accepted it. Returns whether there was one.
pub fn extract(output: &Path, mut keep: impl FnMut(&[u8]) -> Result<()>) -> Result<bool> {
    let is_state = |dump: &Dump| {
        dump.lineage.is_some() || dump.state.as_ref().is_some_and(|state| state.get().contains("\"lineage\""))
    };
    let mut has_found = false;
    while let Some((dump, start)) = files::find_json(output, is_state)? {
        let mut text = fs::read(output)?;
        let place = start as usize..(start + files::json_length(&text[start as usize..])?) as usize;
        // Terragrunt repeats the engine's error output, indented.
        if !std::mem::replace(&mut has_found, true) {
            keep(dump.state.as_ref().map_or(&text[place.clone()], |state| state.get().as_bytes()))?;
        }
        text.splice(place, *b"[the state was moved to a file]");
        fs::write(output, text)?;
    }
    Ok(has_found)
}
