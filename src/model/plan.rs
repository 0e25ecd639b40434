//! What a plan does.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::state::Outputs;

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
    /// For an update or a replacement, the names of the top-level attributes that differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attributes: Option<Vec<String>>,
    /// For a replacement, those that force it. There are none if it was asked for, or if the object is tainted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forced_by: Option<Vec<String>>,
    /// It replaces an object whose creation had failed.
    #[serde(skip)]
    pub is_tainted: bool,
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
    /// It lies beyond the plan's targets, and nothing has shown yet whether the apply takes it in.
    #[serde(skip)]
    pub may_be_skipped: bool,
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
            attributes: None,
            forced_by: None,
            is_tainted: false,
            creates_before_destroying: false,
            forgets_old: false,
            is_triggered: false,
            is_deposed: false,
            may_be_skipped: false,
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
    /// The changes that the plan lists, but that its apply is known to skip.
    pub spared: Vec<Change>,
    pub output_changes: Vec<String>,
    /// What becomes of each output that the plan covers; `None` if it goes.
    pub(super) outputs: BTreeMap<String, Option<Value>>,
    /// The values of all variables, in clear.
    pub variables: Map<String, Value>,
    pub sensitive_variables: Vec<String>,
    /// The sensitive values of resources and outputs, old and new.
    pub secrets: Vec<Value>,
    /// Applying it makes up sensitive values, which cannot be known before.
    pub creates_secrets: bool,
}

impl Plan {
    /// For engines whose plans call every output new.
    pub fn compare_outputs_with(&mut self, current: &Outputs) {
        let essence = |output: &Value| (output.get("value").cloned(), output["sensitive"] == true);
        let differs = |name: &String| self.outputs[name].as_ref().map(essence) != current.get(name).map(essence);
        self.output_changes = self.outputs.keys().filter(|name| differs(name)).cloned().collect();
    }

    /// Takes the outputs whose new value is not known yet off the list of those that change.
    pub fn drop_unknown_outputs(&mut self) {
        self.output_changes.retain(|name| self.outputs[name].as_ref().is_none_or(|new| new.get("value").is_some()));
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
        let changed = self
            .changes
            .iter()
            .chain(&self.spared)
            .flat_map(|change| [Some(&change.address), change.previous_address.as_ref()]);
        changed.flatten().chain(&self.untouched).map(String::as_str)
    }
}
