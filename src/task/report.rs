//! Turns the journal into the reply. Everything but a successful task's `outputs` is masked here.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::hints::hint;
use super::journal::Journal;
use super::session::Session;
use crate::ansible::reply::Reply;
use crate::engine::failure::Failure;
use crate::engine::output::{diagnostics, events};
use crate::model::plan::without_sensitive_values;
use crate::notice::Notice;
use crate::secrets::Secrets;
use crate::system::process::Finished;
use crate::system::stop;
use crate::system::stop::Stopped;

const LONGEST_TEXT: u64 = 8 << 20;
const LONGEST_MESSAGE: u64 = 64 << 10;
const ACTIONS: [&str; 7] = ["create", "update", "delete", "replace", "forget", "move", "import"];
/// These hold names, never values, and must not be mangled by a secret that happens to look like one.
const NAME_KEYS: [&str; 10] =
    ["state", "workspace", "engine", "action", "output_changes", "cycles", "severity", "file", "line", "rc"];

pub fn reply(session: &Session, outcome: Result<()>) -> Reply {
    let (request, secrets) = (&session.request, &*session.secrets.borrow());
    let mut journal = std::mem::take(&mut *session.journal());
    let failure = outcome.as_ref().err().and_then(|error| error.downcast_ref::<Failure>());

    let mut reply = Reply::default();
    reply.set("changed", journal.changed);
    reply.set("state", request.options.state);
    reply.set("workspace", journal.workspace.as_ref().or(request.options.workspace.as_ref()));
    describe_changes(&mut reply, &mut journal, outcome.is_err());
    if let Some(version) = session.engine.known_version() {
        reply.set("engine", version);
    }
    reply.set("steps", session.engine.runner.steps());
    if let Some(failure) = failure {
        reply.set("rc", failure.run.rc);
        reply.set("cmd", &failure.run.command);
    }
    if !journal.cycles.is_empty() {
        reply.set("cycles", &journal.cycles);
    }
    if outcome.is_ok() {
        reply.set("command", &journal.command);
    }
    reply.fields.iter_mut().for_each(|(key, value)| mask_field(key, value, secrets));

    let text = Text::new(secrets, &journal.renames);
    let (stdout, stderr) = engine_text(&journal, failure, &text);
    if let Some(diff) = diff(&journal, &text).filter(|_| request.mode.diff) {
        reply.set("diff", json!({"prepared": diff}));
    }
    match &outcome {
        Ok(()) => {
            if request.is_preview() {
                let mut planned = journal.planned_outputs.take().unwrap_or_default();
                planned.values_mut().for_each(|output| mask_output(output, secrets));
                reply.set("planned_outputs", planned);
            }
            let mut outputs = std::mem::take(&mut journal.outputs);
            if request.options.hide_sensitive_outputs {
                outputs = without_sensitive_values(outputs);
                outputs
                    .values_mut()
                    .filter(|output| output["sensitive"] == true)
                    .for_each(|output| mask_output(output, secrets));
            }
            reply.fields.insert("outputs".into(), outputs.into());
        }
        Err(error) => {
            let mut found = diagnostics::parse(&stderr);
            found.extend(diagnostics::parse(&stdout).into_iter().filter(|diagnostic| diagnostic.severity == "warning"));
            reply.set("diagnostics", found);
            reply.failure = Some(message(error, failure.and_then(|failure| hint(session, failure)), secrets));
        }
    }
    reply.fields.extend([("stdout".into(), stdout.into()), ("stderr".into(), stderr.into())]);
    reply.warnings =
        journal.warnings.iter().map(|warning| Notice::new(&warning.headline, secrets.mask(&warning.detail))).collect();
    reply
}

fn describe_changes(reply: &mut Reply, journal: &mut Journal, has_failed: bool) {
    let mut summary: BTreeMap<String, usize> = ACTIONS.map(|action| (action.into(), 0)).into();
    let mut changes = Vec::with_capacity(journal.entries.len());
    for ((_, action), entry) in std::mem::take(&mut journal.entries) {
        *summary.entry(action).or_default() += 1;
        let mut change = json!(entry.change);
        if has_failed {
            change["done"] = entry.is_done.into();
        }
        changes.push(change);
    }
    reply.fields.insert("changes".into(), changes.into());
    reply.set("summary", summary);
    reply.set("output_changes", &journal.output_changes);
    reply.set("drift", journal.drift.values().collect::<Vec<_>>());
}

fn mask_field(key: &str, value: &mut Value, secrets: &Secrets) {
    match value {
        _ if NAME_KEYS.contains(&key) => {}
        // Only an instance key can be a copy of a value.
        Value::String(address) if key.ends_with("address") => {
            if let Some(start) = address.find("[\"") {
                *address =
                    format!("{}{}", &address[..start], secrets.mask(&format!("a{}", &address[start..])).split_off(1));
            }
        }
        Value::String(text) => *text = secrets.mask(text),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_field(key, item, secrets)),
        Value::Object(entries) => entries.iter_mut().for_each(|(key, item)| mask_field(key, item, secrets)),
        _ => {}
    }
}

/// The type of an object spells out its keys.
fn mask_output(output: &mut Value, secrets: &Secrets) {
    for part in ["value", "type"] {
        output.get_mut(part).into_iter().for_each(|value| mask_value(value, secrets));
    }
}

fn mask_value(value: &mut Value, secrets: &Secrets) {
    match value {
        Value::String(text) => *text = secrets.mask(text),
        Value::Number(number) if secrets.occur_in(&number.to_string()) => {
            *value = secrets.mask(&number.to_string()).into()
        }
        Value::Array(items) => items.iter_mut().for_each(|item| mask_value(item, secrets)),
        Value::Object(entries) => {
            entries.values_mut().for_each(|item| mask_value(item, secrets));
            *entries = std::mem::take(entries).into_iter().map(|(key, item)| (secrets.mask(&key), item)).collect();
        }
        _ => {}
    }
}

fn engine_text(journal: &Journal, failure: Option<&Failure>, text: &Text) -> (String, String) {
    let mut runs: Vec<&Finished> = journal.operations.iter().collect();
    let failed = failure.filter(|failure| runs.last().is_none_or(|last| last.stdout != failure.run.stdout));
    runs.extend(failed.filter(|failure| !failure.is_query).map(|failure| &failure.run));
    if runs.is_empty() {
        runs.extend(&journal.plan_text);
    }
    let stdout: Vec<&Path> = runs.iter().map(|run| run.stdout.as_path()).collect();
    runs.extend(failed.filter(|failure| failure.is_query).map(|failure| &failure.run));
    let stderr: Vec<&Path> = runs.iter().map(|run| run.stderr.as_path()).collect();
    (text.of(&stdout, LONGEST_TEXT), text.of(&stderr, LONGEST_TEXT))
}

fn diff(journal: &Journal, text: &Text) -> Option<String> {
    let Some(plan) = &journal.plan_text else {
        return Some(events::plan_part(&text.of(&[journal.destroy_text.as_ref()?], LONGEST_TEXT)).into());
    };
    Some(events::without_closing_advice(&text.of(&[&plan.stdout], LONGEST_TEXT)).into())
}

/// Names the cause, says what to do about it, and quotes the engine.
pub fn message(error: &anyhow::Error, hint: Option<&str>, secrets: &Secrets) -> Notice {
    let failure = error.downcast_ref::<Failure>();
    let mut notice = match (stop::check(), error.downcast_ref::<Notice>(), failure) {
        (Err(stopped), ..) if failure.is_some() || error.is::<Stopped>() => {
            Notice::plain(format!("Stopped: {stopped}"))
        }
        (_, None, Some(failure)) => Notice::plain(failure.to_string()),
        _ => Notice::of(error),
    };
    notice.detail = secrets.mask(&notice.detail);
    if let Some(hint) = hint.filter(|_| notice.detail.is_empty()) {
        notice.headline += &format!(". {hint}");
    }
    if let Some(failure) = failure.filter(|_| notice.detail.is_empty()) {
        notice.detail = match Text::new(secrets, &BTreeMap::new()).of(&[&failure.run.stderr], LONGEST_MESSAGE).trim() {
            "" => format!(" (rc {}, with no error message)", failure.run.rc),
            said => format!("\n\n{said}"),
        };
    }
    notice
}

/// Reads the engine's output for the reply.
struct Text<'a> {
    secrets: &'a Secrets,
    renames: &'a BTreeMap<String, String>,
}

impl<'a> Text<'a> {
    fn new(secrets: &'a Secrets, renames: &'a BTreeMap<String, String>) -> Self {
        Self { secrets, renames }
    }

    /// The files one after another, or if they are longer than `limit`, their head and their tail.
    fn of(&self, paths: &[&Path], limit: u64) -> String {
        let lengths: Vec<u64> = paths.iter().map(|path| path.metadata().map_or(0, |file| file.len())).collect();
        let total: u64 = lengths.iter().sum();
        let read = |from: u64, to: u64, into: &mut Vec<u8>| {
            let mut offset = 0;
            for (path, length) in paths.iter().zip(&lengths) {
                let part = from.saturating_sub(offset).min(*length)..to.saturating_sub(offset).min(*length);
                if !part.is_empty() {
                    into.extend(
                        File::open(path).and_then(|file| self.secrets.mask_file_part(&file, part)).unwrap_or_default(),
                    );
                }
                offset += length;
            }
        };
        let mut bytes = Vec::with_capacity(total.min(limit) as usize + 128);
        if total <= limit {
            read(0, total, &mut bytes);
        } else {
            read(0, limit / 2, &mut bytes);
            bytes.extend(
                format!("\n[... {} bytes omitted; log_file gets the whole output ...]\n", total - limit).bytes(),
            );
            read(total - limit / 2, total, &mut bytes);
        }
        let text =
            String::from_utf8(bytes).unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into());
        self.rename(text)
    }

    fn rename(&self, text: String) -> String {
        if self.renames.is_empty() {
            return text;
        }
        let shown: Vec<String> = self.renames.values().map(|name| self.secrets.mask(name)).collect();
        crate::files::searcher(self.renames.keys()).replace_all(&text, &shown)
    }
}
