//! A saved plan as `show -json` prints it, streamed, keeping only what is used.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::credentials;
use super::state::Outputs;
use crate::files;

/// What a plan does to one object.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Create,
    Update,
    Delete,
    Replace,
    Forget,
    Move,
    Import,
    /// Runs a provider's action. The address is the action's.
    Invoke,
    /// From an engine newer than we are.
    Unknown(String),
}

impl Action {
    pub fn name(&self) -> &str {
        match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Delete => "delete",
            Self::Replace => "replace",
            Self::Forget => "forget",
            Self::Move => "move",
            Self::Import => "import",
            Self::Invoke => "invoke",
            Self::Unknown(name) => name,
        }
    }

    /// Whether it touches the real object at its address.
    pub fn is_operation(&self) -> bool {
        !matches!(self, Self::Forget | Self::Move | Self::Import | Self::Invoke)
    }
}

impl Serialize for Action {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// One object and its action. It serialises as an entry of the result's `changes`, and holds no attribute value.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub address: String,
    pub action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_address: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub import_id: Option<String>,
    #[serde(skip)]
    pub creates_before_destroying: bool,
    /// It is a replacement that leaves the old object standing, as `lifecycle { destroy = false }` asks.
    #[serde(skip)]
    pub forgets_old: bool,
    /// `replace_triggered_by` asks for it, which holds only in the plan that also changes the trigger.
    #[serde(skip)]
    pub is_triggered: bool,
    /// It is about the old object of an unfinished replacement.
    #[serde(skip)]
    pub is_deposed: bool,
    /// The engine knows it under a spare name, on its way out of the state.
    #[serde(skip)]
    pub was_being_forgotten: bool,
}

impl Change {
    pub fn new(address: &str, action: Action) -> Self {
        Self {
            address: address.into(),
            action,
            previous_address: None,
            import_id: None,
            creates_before_destroying: false,
            forgets_old: false,
            is_triggered: false,
            is_deposed: false,
            was_being_forgotten: false,
        }
    }
}

/// What is known of a plan besides its JSON.
#[derive(Clone, Default)]
pub struct Origin {
    /// The plan file, in our scratch folder.
    pub file: PathBuf,
    /// The user gave it to us, so it may be stale, and may have been made with any options.
    pub is_supplied: bool,
    /// The file only points to a run on HCP Terraform.
    pub is_remote: bool,
    pub is_refresh_only: bool,
    /// It is a destroy that finds objects already gone. Its JSON says nothing of those.
    pub drops_vanished: bool,
}

/// What applying a plan file would do, according to the engine.
#[derive(Default)]
pub struct Plan {
    pub origin: Origin,
    pub changes: Vec<Change>,
    pub drift: Vec<Change>,
    /// The resources that the plan covers but leaves alone.
    pub untouched: Vec<String>,
    pub output_changes: Vec<String>,
    /// What becomes of each output that the plan covers; `None` if it goes.
    outputs: BTreeMap<String, Option<Value>>,
    /// The values of all variables, in clear.
    pub variables: Map<String, Value>,
    pub sensitive_variables: Vec<String>,
    /// The sensitive values of resources and outputs, old and new.
    pub secrets: Vec<Value>,
    /// Applying it makes up sensitive values, which cannot be known before.
    pub creates_secrets: bool,
}

/// The JSON of a plan, with each resource's values reduced to its secrets as soon as they are read.
#[derive(Deserialize)]
pub struct Document {
    format_version: String,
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
        let flags = |raw: &Option<Box<RawValue>>| {
            raw.as_deref().filter(|raw| raw.get().contains("true")).map(files::parse_json)
        };
        let creates_secrets = flags(&full.after_sensitive)
            .is_some_and(|marks| flags(&full.after_unknown).is_some_and(|unknown| overlap(&marks, &unknown)));
        for (value, marks) in [(full.before, full.before_sensitive), (full.after, full.after_sensitive)] {
            if let (Some(value), Some(marks)) = (value, marks.filter(|marks| marks.get().contains("true"))) {
                collect_marked(files::parse_json(&value), &files::parse_json(&marks), &mut secrets);
            }
        }
        secrets.dedup();
        Self { actions: full.actions.join(","), import: full.importing, secrets, creates_secrets }
    }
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
            plan.drift.extend(drift.map(|change| Change::new(&change.address, change.action)));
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

    /// For engines whose plans call every output new.
    pub fn compare_outputs_with(&mut self, current: &Outputs) {
        let essence = |output: &Value| (output.get("value").cloned(), output["sensitive"] == true);
        let differs = |name: &String| self.outputs[name].as_ref().map(essence) != current.get(name).map(essence);
        self.output_changes = self.outputs.keys().filter(|name| differs(name)).cloned().collect();
    }

    /// The outputs as they will be, with no value for those that are unknown.
    pub fn planned_outputs(&self, current: &Outputs) -> Outputs {
        let mut outputs = current.clone();
        for name in &self.output_changes {
            match &self.outputs[name] {
                Some(planned) if planned.get("value").is_some() => outputs.insert(name.clone(), planned.clone()),
                Some(planned) => {
                    outputs.insert(name.clone(), json!({"sensitive": planned["sensitive"], "unknown": true}))
                }
                None => outputs.shift_remove(name),
            };
        }
        outputs
    }

    /// Whether applying it changes anything. Reading a data source is something to apply, but no change.
    pub fn would_change(&self) -> bool {
        // A supplied plan does not say whether it was made with `-refresh-only`, but such a plan lists no resources.
        let only_refreshes =
            self.origin.is_refresh_only || self.origin.is_supplied && self.addresses().next().is_none();
        self.origin.drops_vanished
            || !self.changes.is_empty()
            || !self.output_changes.is_empty()
            || only_refreshes && !self.drift.is_empty()
    }

    pub fn addresses(&self) -> impl Iterator<Item = &str> {
        let changed = self.changes.iter().flat_map(|change| [Some(&change.address), change.previous_address.as_ref()]);
        changed.flatten().chain(&self.untouched).map(String::as_str)
    }
}
