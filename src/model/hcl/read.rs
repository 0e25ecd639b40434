//! Reads files, choosing the syntax by their names.

use std::fs;
use std::path::Path;

use super::body::Body;
use super::{json, native};

impl Body {
    /// Reads a configuration file. `None` if we cannot: the engine is the judge of that file.
    pub fn read_config(path: &Path) -> Option<Self> {
        read(path, json::config)
    }

    /// Reads a file of plain assignments, such as variable values or backend settings.
    pub fn read_values(path: &Path) -> Option<Self> {
        read(path, json::values)
    }
}

/// Only of a regular file. Reading a pipe would take its content from the engine.
fn read_bytes(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| fs::read(path).ok())?
}

/// The text of a regular file.
pub fn read_text(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&read_bytes(path)?).trim_start_matches('\u{feff}').into())
}

fn read(path: &Path, parse_json: fn(&str) -> Option<Body>) -> Option<Body> {
    let bytes = read_bytes(path)?;
    if path.as_os_str().as_encoded_bytes().ends_with(b".json") {
        return parse_json(&String::from_utf8_lossy(&bytes));
    }
    native::file(&bytes)
}
