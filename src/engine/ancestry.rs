//! A provisioner can run a playbook, and so this module. That inner task inherits the environment that the outer one
//! made for its engine: its workspace, its variables and its tuning. This lets the inner task undo that, and know
//! whose locks it must not wait for.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use serde::{Deserialize, Serialize};

use crate::files;
use crate::system::process::Overrides;

const NOTE: &str = "ANSIBLE_TERRAFORM_OUTER_TASK";

/// What a task tells any task below it, as JSON in one variable.
#[derive(Default, Deserialize, Serialize)]
struct Note {
    tasks: Vec<u32>,
    /// For each variable that it set: a digest of its value, and the value before.
    replaced: BTreeMap<String, (String, Option<String>)>,
}

/// The tasks that this one runs inside.
#[derive(Clone, Default)]
pub struct Ancestry {
    /// Their process IDs.
    pub tasks: Vec<u32>,
    /// What our children need in order not to inherit the outer task's settings from us.
    restorations: Overrides,
}

impl Ancestry {
    /// Restores the variables that an outer task set, unless something in between has set them anew.
    pub fn take_from(variables: &mut BTreeMap<OsString, OsString>) -> Self {
        // A note that cannot be read comes from another release. The variables then stand as if the user had set them.
        let note =
            variables.remove(OsStr::new(NOTE)).and_then(|note| serde_json::from_slice(note.as_encoded_bytes()).ok());
        let Note { tasks, replaced } = note.unwrap_or_default();
        let mut restorations = Overrides::new();
        for (name, (digest, before)) in replaced {
            if variables.get(OsStr::new(&name)).is_some_and(|value| digest_of(value.as_encoded_bytes()) == digest) {
                variables.remove(OsStr::new(&name));
                variables.extend(before.as_ref().map(|value| (name.clone().into(), value.into())));
                restorations.insert(name, before);
            }
        }
        Self { tasks, restorations }
    }

    /// Completes the overrides for a child. `before` gives a variable's value without them.
    pub fn pass_on<'a>(&self, overrides: Overrides, before: impl Fn(&str) -> Option<&'a str>) -> Overrides {
        let set = overrides.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        let note = Note {
            tasks: self.tasks.iter().copied().chain([std::process::id()]).collect(),
            replaced: set
                .map(|(name, value)| (name.clone(), (digest_of(value.as_bytes()), before(name).map(String::from))))
                .collect(),
        };
        let note = (NOTE.to_string(), serde_json::to_string(&note).ok());
        self.restorations.clone().into_iter().chain(overrides).chain([note]).collect()
    }
}

/// Some values hold secrets, which the note must not repeat.
fn digest_of(value: &[u8]) -> String {
    files::digest([value])[..16].into()
}
