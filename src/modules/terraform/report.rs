//! Turns the journal into the reply. Everything but a successful task's `outputs` is masked here.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::hints::hint;
use super::journal::Journal;
use super::request::{Intent, Request};
use crate::ansible::reply::Reply;
use crate::engine::cli::Engine;
use crate::engine::failure::Failure;
use crate::engine::output::{diagnostics, trim};
use crate::policy::outcome::Outcome;
use crate::project::transcript::Transcript;
use crate::secrets::Secrets;
use crate::secrets::registrable::registrable;
use crate::secrets::structured::{DistinctNames, hide_sensitive};
use crate::system::process::Finished;

const LONGEST_TEXT: u64 = 8 << 20;
const ACTIONS: [&str; 7] = ["create", "update", "delete", "replace", "forget", "move", "import"];
/// These hold names, never values, and must not be mangled by a secret that happens to look like one.
const NAME_KEYS: [&str; 13] = [
    "state",
    "workspace",
    "backend",
    "attributes",
    "forced_by",
    "engine",
    "action",
    "output_changes",
    "cycles",
    "severity",
    "file",
    "line",
    "rc",
];

pub fn reply(
    request: &Request,
    engine: &Engine,
    transcript: &Transcript,
    journal: Journal,
    result: Result<()>,
) -> Reply {
    let secrets = &transcript.secrets;
    let failure = result.as_ref().err().and_then(|error| error.downcast_ref::<Failure>());

    let mut reply = Reply::default();
    reply.set("changed", journal.outcome.changed());
    reply.set("state", request.wanted);
    reply.set("workspace", journal.workspace.as_ref().or(request.source.workspace.as_ref()));
    journal.backend.iter().for_each(|backend| reply.set("backend", backend));
    describe_changes(&mut reply, &journal.outcome, result.is_err());
    if let Some(version) = engine.known_version() {
        reply.set("engine", version);
    }
    reply.set("steps", engine.runner.steps());
    if let Some(failure) = failure {
        reply.set("rc", failure.rc());
        reply.set("cmd", &failure.run.command);
    }
    if !journal.cycles.is_empty() {
        reply.set("cycles", &journal.cycles);
    }
    if result.is_ok() {
        reply.set("command", &journal.command);
    }
    let mut names = DistinctNames::default();
    reply.fields.iter_mut().for_each(|(key, value)| mask_field(key, value, secrets, &mut names));

    let (mut stdout, stderr) = engine_text(&journal, failure, transcript);
    if request.mode.diff
        && let Some(diff) = diff(&journal, transcript)
    {
        reply.set("diff", json!({"prepared": trim::from_plan_on(&diff)}));
    }
    match &result {
        Ok(()) if matches!(request.intent, Intent::Initialize | Intent::Validate) => {
            reply.set("diagnostics", diagnostics::merged(diagnostics::parse(&stdout)));
        }
        Ok(()) => {
            if request.is_preview() {
                reply.set("planned_outputs", hide_sensitive(journal.planned_outputs, secrets));
            }
            let outputs = if request.hides_sensitive_outputs {
                hide_sensitive(journal.outputs, secrets)
            } else {
                reply.register_secrets(request.mode, || registrable(&journal.outputs, secrets));
                journal.outputs
            };
            reply.fields.insert("outputs".into(), outputs.into());
        }
        Err(error) => {
            let mut found = diagnostics::parse(&stderr);
            found.extend(diagnostics::parse(&stdout).into_iter().filter(|diagnostic| diagnostic.severity == "warning"));
            reply.set("diagnostics", diagnostics::merged(found));
            // Ansible prints all of a failed result, so the text appears twice: as `stdout` and as `stdout_lines`.
            stdout = trim::without_chatter(&stdout);
            if let Some(lock) = failure.and_then(Failure::state_lock) {
                reply.set("state_lock", lock);
            }
            reply.failure =
                Some(transcript.explain(error, failure.and_then(|failure| hint(request, engine, failure)).as_deref()));
        }
    }
    reply.fields.extend([("stdout".into(), stdout.into()), ("stderr".into(), stderr.into())]);
    reply.warnings = transcript.warnings();
    reply
}

/// The reply of a task that ran nothing, without its message.
pub fn blank(arguments: &Map<String, Value>) -> Reply {
    let mut reply = Reply::default();
    reply.set("changed", false);
    reply.set("state", arguments.get("state").and_then(Value::as_str).unwrap_or("present"));
    reply.set("workspace", arguments.get("workspace"));
    describe_changes(&mut reply, &Outcome::default(), true);
    for (key, empty) in [("steps", json!([])), ("diagnostics", json!([])), ("stdout", json!("")), ("stderr", json!(""))]
    {
        reply.set(key, empty);
    }
    reply
}

fn describe_changes(reply: &mut Reply, outcome: &Outcome, has_failed: bool) {
    let mut summary: BTreeMap<&str, usize> = ACTIONS.map(|action| (action, 0)).into();
    let mut changes = Vec::new();
    for (change, is_done) in outcome.changes() {
        *summary.entry(change.action.name()).or_default() += 1;
        let mut entry = json!(change);
        if has_failed {
            entry["done"] = (*is_done).into();
        }
        changes.push(entry);
    }
    reply.fields.insert("changes".into(), changes.into());
    reply.set("summary", summary);
    reply.set("output_changes", outcome.output_changes());
    reply.set("drift", outcome.drift().collect::<Vec<_>>());
}

fn mask_field(key: &str, value: &mut Value, secrets: &Secrets, names: &mut DistinctNames) {
    match value {
        _ if NAME_KEYS.contains(&key) => {}
        Value::String(address) if key.ends_with("address") => *address = names.mask_address(address, secrets),
        Value::String(text) => *text = secrets.mask(text),
        Value::Array(items) => items.iter_mut().for_each(|item| mask_field(key, item, secrets, names)),
        Value::Object(entries) => entries.iter_mut().for_each(|(key, item)| mask_field(key, item, secrets, names)),
        _ => {}
    }
}

fn engine_text(journal: &Journal, failure: Option<&Failure>, transcript: &Transcript) -> (String, String) {
    let mut runs: Vec<&Finished> = journal.operations.iter().collect();
    let failed = failure.filter(|failure| runs.last().is_none_or(|last| last.stdout != failure.run.stdout));
    runs.extend(failed.filter(|failure| !failure.is_query).map(|failure| &failure.run));
    if runs.is_empty() {
        runs.extend(&journal.plan_text);
    }
    let stdout: Vec<&Path> = runs.iter().map(|run| run.stdout.as_path()).collect();
    runs.extend(failed.filter(|failure| failure.is_query).map(|failure| &failure.run));
    let stderr: Vec<&Path> = runs.iter().map(|run| run.stderr.as_path()).collect();
    (transcript.excerpt(&stdout, LONGEST_TEXT), transcript.excerpt(&stderr, LONGEST_TEXT))
}

fn diff(journal: &Journal, transcript: &Transcript) -> Option<String> {
    let Some(plan) = &journal.plan_text else {
        return Some(trim::plan_part(&transcript.excerpt(&[journal.destroy_text.as_ref()?], LONGEST_TEXT)).into());
    };
    Some(trim::without_closing_advice(&transcript.excerpt(&[&plan.stdout], LONGEST_TEXT)).into())
}
