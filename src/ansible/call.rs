//! The arguments file that Ansible passes.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Map, Value};

const LARGEST_FILE: u64 = 64 << 20;
const DEEPEST_NESTING: usize = 100;

/// How the playbook runs the task.
#[derive(Clone, Copy, Default)]
pub struct Mode {
    pub check: bool,
    pub diff: bool,
    pub no_log: bool,
    /// Ansible takes a list of secrets in the reply. Before 2.22 it would print that list in a warning.
    pub takes_secrets: bool,
    /// Our action plugin will fetch progress from a pipe. These are the names of its folder and of itself.
    pub progress_pipe: Option<[u128; 2]>,
}

/// One invocation of a module. The arguments are as typed, without Ansible's own `_ansible_` keys.
pub struct Call {
    /// The module's name as the user typed it.
    pub module_name: Option<String>,
    /// The same, from our action plugin. That runs one file for all modules, so the file's name does not say which.
    pub action: Option<String>,
    /// Where the launcher will look for a copy of this executable next time.
    pub keep_as: Option<PathBuf>,
    pub mode: Mode,
    pub arguments: Map<String, Value>,
    keep_files: bool,
}

impl Call {
    /// The path `-` is standard input.
    pub fn read(path: &Path) -> Result<Self> {
        let all = parse(path).with_context(|| format!("cannot use the arguments file {}", path.display()))?;
        let (internal, arguments): (Map<_, _>, _) = all.into_iter().partition(|(key, _)| key.starts_with("_ansible_"));
        let flag = |name: &str| internal.get(name).and_then(super::coerce::boolean).unwrap_or(false);
        let text = |name: &str| internal.get(name).and_then(Value::as_str);
        Ok(Self {
            module_name: text("_ansible_module_name").map(String::from),
            action: text("_ansible_task_action").map(String::from),
            keep_as: text("_ansible_keep_as").filter(|path| !path.is_empty()).map(PathBuf::from),
            mode: Mode {
                check: flag("_ansible_check_mode"),
                diff: flag("_ansible_diff"),
                no_log: flag("_ansible_no_log"),
                takes_secrets: text("_ansible_version").is_some_and(takes_secrets),
                progress_pipe: text("_ansible_progress_pipe").and_then(pipe_names),
            },
            keep_files: flag("_ansible_keep_remote_files"),
            arguments,
        })
    }

    /// The file holds vault values in clear, and Ansible leaves it behind when it is interrupted.
    /// One that Ansible did not upload beside the executable is somebody's own, and stays.
    pub fn discard_upload(&self, path: &Path, executable: &Path) {
        let uploaded = executable.file_name().is_some_and(|name| name.to_string_lossy().starts_with("AnsiballZ_"));
        let in_task_folder = path.parent().is_some_and(|folder| {
            Some(folder) == executable.parent() && folder.to_string_lossy().contains("ansible-tmp-")
        });
        if uploaded && in_task_folder && !self.keep_files {
            let _ = fs::remove_file(path);
        }
    }
}

fn takes_secrets(version: &str) -> bool {
    version.split('.').map_while(|part| part.parse().ok()).take(2).collect::<Vec<u32>>() >= vec![2, 22]
}

fn pipe_names(text: &str) -> Option<[u128; 2]> {
    let (folder, pipe) = text.split_once('/')?;
    Some([u128::from_str_radix(folder, 16).ok()?, u128::from_str_radix(pipe, 16).ok()?])
}

fn parse(path: &Path) -> Result<Map<String, Value>> {
    let mut bytes = Vec::new();
    let source: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    source.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= LARGEST_FILE, "it is larger than the limit of {} MiB", LARGEST_FILE >> 20);
    let too_deep = || anyhow!("it is nested deeper than the limit of {DEEPEST_NESTING} levels");
    let value: Value =
        serde_json::from_str(str::from_utf8(&bytes).context("it is not UTF-8")?.trim_start_matches('\u{feff}'))
            .map_err(|error| {
                let line = bytes.split(|byte| *byte == b'\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
                let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
                if error.to_string().starts_with("recursion limit") {
                    too_deep()
                } else if rest.starts_with(b"Infinity") || rest.starts_with(b"NaN") {
                    anyhow!(
                        "it holds Infinity or NaN (.inf or .nan in YAML), which are not JSON numbers; quote the value"
                    )
                } else {
                    anyhow!("it is not valid JSON: {error}")
                }
            })?;
    if depth(&value) > DEEPEST_NESTING {
        return Err(too_deep());
    }
    let Value::Object(arguments) = value else { bail!("it must hold one JSON object") };
    Ok(arguments)
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(items) => 1 + items.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
