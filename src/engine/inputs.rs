//! Turns the user's variables and backend settings into flags. The values go into private files, never onto a
//! command line, where every user of the host could read them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

use super::commands::Inputs;
use crate::model::hcl;
use crate::model::hcl::{is_identifier, scalar_text};
use crate::model::variables::{Declarations, Reading};
use crate::system::scratch::Scratch;

/// Settings that are blocks, which HCL spells differently from attributes.
const BLOCK_SETTINGS: [&str; 2] = ["workspaces", "exec"];
const LONGEST_HIDDEN_SETTING: usize = 32 * 1024;

/// The flags that set `values` and then read `files`, which therefore win.
pub fn variables<'a>(
    declarations: &Declarations,
    values: impl Iterator<Item = (&'a String, &'a Value)>,
    files: impl Iterator<Item = &'a PathBuf>,
    scratch: &Scratch,
) -> Result<Inputs> {
    let mut inputs = Inputs::default();
    let (mut exact, mut expressions) = (Map::new(), String::new());
    for (name, value) in values {
        let reading = declarations.reading(name);
        match (scalar_text(value), reading) {
            (None, _) => drop(exact.insert(name.clone(), value.clone())),
            (Some(text), Reading::Literal) => drop(exact.insert(name.clone(), text.into())),
            (Some(text), Reading::Expression) if hcl::is_expression(&text) => {
                expressions += &format!("{name} = (\n{text}\n)\n");
            }
            (Some(text), _) => inputs.hidden_flags.push(format!("-var={name}={text}")),
        }
    }
    inputs.flags.extend(exact_values_flag(exact, scratch)?);
    if !expressions.is_empty() {
        inputs.flags.push(file_flag(&scratch.write("variables.tfvars", expressions)?));
    }
    inputs.flags.extend(files.map(|file| file_flag(file)));
    Ok(inputs)
}

fn file_flag(file: &Path) -> String {
    format!("-var-file={}", file.display())
}

/// A flag that sets these values as they are. In JSON, text is never a template.
pub fn exact_values_flag(values: Map<String, Value>, scratch: &Scratch) -> Result<Option<String>> {
    if values.is_empty() {
        return Ok(None);
    }
    // One line each, so that an error about one variable quotes no other.
    let lines: Vec<String> =
        values.iter().map(|(name, value)| format!("{}: {value}", Value::from(name.as_str()))).collect();
    Ok(Some(file_flag(&scratch.write("variables.tfvars.json", format!("{{\n{}\n}}\n", lines.join(",\n")))?)))
}

/// The flags that give init these settings and then these files, with no value on the command line.
pub fn backend_settings(settings: &Map<String, Value>, files: &[PathBuf], scratch: &Scratch) -> Result<Inputs> {
    let mut inputs = Inputs::default();
    let mut text = String::new();
    for (name, value) in settings {
        refuse_odd_name(name)?;
        // Only the backend's schema tells an object from text that looks like one, such as a JSON key.
        match value.as_str().filter(|typed| typed.trim_start().starts_with(['{', '['])) {
            Some(typed) if typed.len() <= LONGEST_HIDDEN_SETTING => {
                inputs.hidden_flags.push(format!("-backend-config={name}={typed}"))
            }
            Some(typed) if hcl::is_expression(typed) => text += &format!("{name} = (\n{typed}\n)\n"),
            _ => text += &setting_in_hcl(name, value),
        }
    }
    let own = (!text.is_empty()).then(|| scratch.write("backend_config.tfbackend", text)).transpose()?;
    for file in own.iter().chain(files) {
        // The engine takes any argument with `=` in it for a setting.
        let has_equals_sign = file.to_string_lossy().contains('=');
        let file = if has_equals_sign { link_in(scratch, file)? } else { file.clone() };
        inputs.flags.push(format!("-backend-config={}", file.display()));
    }
    Ok(inputs)
}

/// Settings as the body of a block.
pub fn settings_in_hcl(settings: &Map<String, Value>) -> Result<String> {
    settings.iter().map(|(name, value)| refuse_odd_name(name).map(|()| setting_in_hcl(name, value))).collect()
}

/// The name goes into HCL as it is.
fn refuse_odd_name(name: &str) -> Result<()> {
    ensure!(is_identifier(name), "backend_config: {name:?} is not the name of a setting");
    Ok(())
}

fn setting_in_hcl(name: &str, value: &Value) -> String {
    match value {
        Value::Object(entries) if BLOCK_SETTINGS.contains(&name) && entries.keys().all(|key| is_identifier(key)) => {
            let lines: String =
                entries.iter().map(|(key, value)| format!("{key} = {}\n", hcl::encode(value))).collect();
            format!("{name} {{\n{lines}}}\n")
        }
        _ => format!("{name} = {}\n", hcl::encode(value)),
    }
}

fn link_in(scratch: &Scratch, file: &Path) -> Result<PathBuf> {
    let link = scratch.new_path(&file.file_name().unwrap_or_default().to_string_lossy().replace('=', "_"))?;
    std::os::unix::fs::symlink(file, &link)?;
    Ok(link)
}
