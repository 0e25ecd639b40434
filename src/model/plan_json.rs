//! A saved plan as `show -json` prints it, streamed, keeping only what is used.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::credentials;
use super::plan::{Action, Change, Origin, Plan};
use crate::files;

/// The JSON of a plan, with each resource's values reduced to its secrets as soon as they are read.
#[derive(Deserialize)]
pub struct Document {
    format_version: String,
    /// Every plan has this. The engine's other JSON, such as that of `validate`, has only the format.
    pub terraform_version: Option<String>,
    #[serde(default)]
    variables: Map<String, Value>,
    #[serde(default)]
    planned_values: PlannedValues,
    #[serde(default)]
    resource_changes: Vec<ResourceChange>,
    #[serde(default)]
    resource_drift: Vec<ResourceChange>,
    #[serde(default)]
    action_invocations: Vec<Invocation>,
    #[serde(default)]
    output_changes: BTreeMap<String, Difference>,
    #[serde(default)]
    configuration: Configuration,
}

#[derive(Default, Deserialize)]
struct PlannedValues {
    #[serde(default)]
    outputs: Map<String, Value>,
}

#[derive(Default, Deserialize)]
struct Configuration {
    #[serde(default)]
    root_module: RootModule,
}

#[derive(Default, Deserialize)]
struct RootModule {
    #[serde(default)]
    variables: Map<String, Value>,
}

#[derive(Deserialize)]
struct ResourceChange {
    address: String,
    previous_address: Option<String>,
    mode: String,
    deposed: Option<String>,
    action_reason: Option<String>,
    change: Difference,
}

#[derive(Deserialize)]
#[serde(from = "FullDifference")]
struct Difference {
    actions: String,
    import: Option<Import>,
    attributes: Option<Vec<String>>,
    forced_by: BTreeSet<String>,
    secrets: Vec<Value>,
    creates_secrets: bool,
}

#[derive(Deserialize)]
struct FullDifference {
    actions: Vec<String>,
    importing: Option<Import>,
    before: Option<Box<RawValue>>,
    after: Option<Box<RawValue>>,
    before_sensitive: Option<Box<RawValue>>,
    after_sensitive: Option<Box<RawValue>>,
    after_unknown: Option<Box<RawValue>>,
    replace_paths: Option<Vec<Vec<Value>>>,
}

#[derive(Deserialize)]
struct Invocation {
    address: String,
    #[serde(default)]
    config_values: Value,
    #[serde(default)]
    config_sensitive: Value,
}

#[derive(Deserialize)]
struct Import {
    id: Option<String>,
}

impl From<FullDifference> for Difference {
    fn from(full: FullDifference) -> Self {
        let mut secrets = Vec::new();
        let is_altered = full.actions.len() == 2 || full.actions == ["update"];
        let attributes = is_altered.then(|| full.differing_attributes());
        let forced_by =
            full.replace_paths.iter().flatten().filter_map(|path| Some(path.first()?.as_str()?.into())).collect();
        let flags = |raw: &Option<Box<RawValue>>| {
            raw.as_deref().filter(|raw| raw.get().contains("true")).map(files::parse_json)
        };
        let (before_marks, after_marks) = (flags(&full.before_sensitive), flags(&full.after_sensitive));
        let creates_secrets = after_marks
            .as_ref()
            .is_some_and(|marks| flags(&full.after_unknown).is_some_and(|unknown| overlap(marks, &unknown)));
        for (value, marks) in [full.before.zip(before_marks), full.after.zip(after_marks)].into_iter().flatten() {
            collect_marked(files::parse_json(&value), &marks, &mut secrets);
        }
        secrets.dedup();
        Self {
            actions: full.actions.join(","),
            import: full.importing,
            attributes,
            forced_by,
            secrets,
            creates_secrets,
        }
    }
}

impl FullDifference {
    /// The engine prints equal values alike, so their text is compared.
    fn differing_attributes(&self) -> Vec<String> {
        let [before, after, unknown, was_marked, is_marked] =
            [&self.before, &self.after, &self.after_unknown, &self.before_sensitive, &self.after_sensitive]
                .map(attributes_of);
        let is_flagged =
            |flags: &BTreeMap<String, &str>, name: &str| flags.get(name).is_some_and(|flags| flags.contains("true"));
        let differs = |name: &&String| {
            let [old, new] = [&before, &after].map(|values| values.get(*name).copied().unwrap_or("null"));
            old != new || is_flagged(&unknown, name) || is_flagged(&was_marked, name) != is_flagged(&is_marked, name)
        };
        let names: BTreeSet<&String> = before.keys().chain(after.keys()).chain(unknown.keys()).collect();
        names.into_iter().filter(differs).cloned().collect()
    }
}

/// The text of each attribute. What is no object, such as an output's value, has none.
fn attributes_of(object: &Option<Box<RawValue>>) -> BTreeMap<String, &str> {
    let parsed =
        object.as_ref().and_then(|object| serde_json::from_str::<BTreeMap<String, &RawValue>>(object.get()).ok());
    parsed.into_iter().flatten().map(|(name, value)| (name, value.get())).collect()
}

/// Whether two trees of flags, each shaped like the same value, are both set for some part of it.
fn overlap(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Bool(true), Value::Bool(true)) => true,
        (Value::Bool(true), tree) | (tree, Value::Bool(true)) => tree.to_string().contains("true"),
        (Value::Object(entries), _) => entries.iter().any(|(key, item)| overlap(item, &b[key])),
        (Value::Array(items), _) => items.iter().enumerate().any(|(index, item)| overlap(item, &b[index])),
        _ => false,
    }
}

fn collect_marked(value: Value, marks: &Value, into: &mut Vec<Value>) {
    match (value, marks) {
        (value, Value::Bool(true)) => into.push(value),
        (Value::Object(entries), _) => {
            for (key, item) in entries {
                if marks[&key] == true {
                    into.push(credentials::with_telling_name(&key, item))
                } else {
                    collect_marked(item, &marks[&key], into)
                }
            }
        }
        (Value::Array(items), _) => {
            items.into_iter().enumerate().for_each(|(index, item)| collect_marked(item, &marks[index], into));
        }
        _ => {}
    }
}

impl ResourceChange {
    fn to_change(&self) -> Option<Change> {
        let previous_address = self.previous_address.clone().filter(|previous| *previous != self.address);
        let action = match self.change.actions.as_str() {
            _ if matches!(self.mode.as_str(), "data" | "ephemeral") => return None,
            "no-op" if self.change.import.is_some() => Action::Import,
            "no-op" if previous_address.is_some() => Action::Move,
            "no-op" | "read" => return None,
            "create" => Action::Create,
            "update" => Action::Update,
            "delete" => Action::Delete,
            "forget" => Action::Forget,
            "delete,create" | "create,delete" | "forget,create" | "create,forget" => Action::Replace,
            other => Action::Unknown(other.into()),
        };
        Some(Change {
            previous_address,
            attributes: self.change.attributes.clone(),
            forced_by: (action == Action::Replace).then(|| self.change.forced_by.iter().cloned().collect()),
            is_tainted: self.action_reason.as_deref() == Some("replace_because_tainted"),
            import_id: self.change.import.as_ref().and_then(|import| import.id.clone()),
            creates_before_destroying: self.change.actions == "create,delete",
            forgets_old: self.change.actions.contains("forget"),
            is_triggered: self.action_reason.as_deref() == Some("replace_by_triggers"),
            is_deposed: self.deposed.is_some(),
            ..Change::new(&self.address, action)
        })
    }
}

impl Plan {
    pub fn of(document: Document, origin: Origin) -> Result<Self> {
        let format = &document.format_version;
        ensure!(
            format.starts_with("0.") || format.starts_with("1."),
            "the plan is in format {format}, which is newer than this module"
        );

        let mut plan = Self { origin, ..Self::default() };
        for entry in document.resource_changes {
            match entry.to_change() {
                Some(change) => plan.changes.push(change),
                None => plan.untouched.push(entry.address),
            }
            plan.creates_secrets |= entry.change.creates_secrets;
            plan.secrets.extend(entry.change.secrets);
        }
        for invocation in document.action_invocations {
            plan.changes.push(Change::new(&invocation.address, Action::Invoke));
            collect_marked(invocation.config_values, &invocation.config_sensitive, &mut plan.secrets);
        }
        for entry in document.resource_drift {
            let drift = entry.to_change().filter(|change| change.action.is_operation());
            plan.drift.extend(
                drift.map(|change| Change {
                    attributes: change.attributes,
                    ..Change::new(&change.address, change.action)
                }),
            );
            plan.secrets.extend(entry.change.secrets);
        }
        for (name, difference) in document.output_changes {
            let planned = document.planned_values.outputs.get(&name).filter(|_| difference.actions != "delete");
            plan.secrets
                .extend(planned.filter(|output| output["sensitive"] == true).map(|output| output["value"].clone()));
            plan.secrets.extend(difference.secrets);
            plan.creates_secrets |= difference.creates_secrets;
            if difference.actions != "no-op" {
                plan.output_changes.push(name.clone());
            }
            plan.outputs.insert(name, planned.filter(|output| output.get("value") != Some(&Value::Null)).cloned());
        }
        for (name, mut variable) in document.variables {
            let declaration = document.configuration.root_module.variables.get(&name);
            if declaration.is_some_and(|declaration| declaration["sensitive"] == true) {
                plan.sensitive_variables.push(name.clone());
            }
            plan.variables.insert(name, variable["value"].take());
        }
        Ok(plan)
    }
}
