//! When the engine can write a new state neither to the backend nor to `errored.tfstate`, it prints it.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;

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

/// The same for the standard output of Terraform before 0.15, which ends with the state. Provisioners print there too,
/// perhaps another state, but each of their lines starts with an address.
pub fn extract_from_end(stdout: &Path, mut keep: impl FnMut(&[u8]) -> Result<()>) -> Result<bool> {
    let text = fs::read(stdout)?;
    let is_opening = |&start: &usize| text[start..].starts_with(b"{\n") && (start == 0 || text[start - 1] == b'\n');
    let Some(start) = (0..text.len()).rfind(is_opening) else { return Ok(false) };
    let mut values = serde_json::Deserializer::from_slice(&text[start..]).into_iter::<Dump>();
    if !values.next().is_some_and(|dump| dump.is_ok_and(|dump| dump.lineage.is_some())) {
        return Ok(false);
    }
    let end = start + values.byte_offset();
    keep(&text[start..end])?;
    fs::write(stdout, [&text[..start], MOVED, &text[end..]].concat())?;
    Ok(true)
}
