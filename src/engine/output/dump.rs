//! When the engine can write a new state neither to the backend nor to `errored.tfstate`, it prints it.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::terminal::plain_line;
use crate::files;

const MOVED: &[u8] = b"[the state was moved to a file]";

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
        text.splice(place, MOVED.iter().copied());
        fs::write(output, text)?;
    }
    Ok(has_found)
}

/// The same for Terraform before 0.15, which prints the state on standard output, after its progress lines. Others print
/// there too, perhaps another state: provisioners, each of whose lines starts with an address, and Terragrunt's hooks.
pub fn extract_from_end(stdout: &Path, stderr: &Path, mut keep: impl FnMut(&[u8]) -> Result<()>) -> Result<bool> {
    let mut is_announced = false;
    files::for_each_line(stderr, |line| {
        is_announced |= plain_line(line).contains("Also failed to create local state")
    })?;
    if !is_announced {
        return Ok(false);
    }
    let text = fs::read(stdout)?;
    let state_at = |start: usize| {
        (text[start..].starts_with(b"{\n") && (start == 0 || text[start - 1] == b'\n')).then_some(())?;
        files::read_json::<Dump>(&text[start..]).ok()?.lineage?;
        Some(start..start + files::json_length(&text[start..]).ok()? as usize)
    };
    let Some(place) = (0..text.len()).rev().find_map(state_at) else { return Ok(false) };
    keep(&text[place.clone()])?;
    fs::write(stdout, [&text[..place.start], MOVED, &text[place.end..]].concat())?;
    Ok(true)
}
