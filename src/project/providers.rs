//! `replace_providers`.

use anyhow::Result;

use super::init::Init;
use super::open::Project;
use super::{state, workspace};
use crate::engine::version::Feature;
use crate::model::snapshot::Snapshot;

/// A provider's old address, and its new one.
pub type Replacement = (String, String);

/// State that no backend block could move elsewhere can be judged before init writes anything.
pub fn is_pending_without_init(project: &mut Project, wanted: &[Replacement]) -> bool {
    !wanted.is_empty()
        && !project.location.is_recorded
        && state::read_local(project).is_some_and(|snapshot| !pending_in(&snapshot, wanted).is_empty())
}

/// Those of `wanted` whose old address is in the state, spelt as the engine needs it.
pub fn pending(project: &mut Project, wanted: &[Replacement]) -> Result<Vec<Replacement>> {
    Ok(if workspace::has_state(project)? { pending_in(&state::read(project)?, wanted) } else { Vec::new() })
}

fn pending_in(snapshot: &Snapshot, wanted: &[Replacement]) -> Vec<Replacement> {
    let mut pending = Vec::new();
    for (old, new) in wanted {
        let stored = snapshot.state().into_iter().flat_map(|state| &state.providers);
        let stored = stored.filter(|stored| names(old, stored) && !(names(new, stored) && names(old, new)));
        // Each engine takes a legacy address only with its own registry's host, or with none.
        let spelling = |stored: &String| stored.find("/-/").map_or(stored.clone(), |host| stored[host + 1..].into());
        pending.extend(stored.map(|stored| (spelling(stored), new.into())));
    }
    pending
}

/// The host, and then the namespace `hashicorp`, may be left out of a provider's address.
fn names(typed: &str, stored: &str) -> bool {
    let typed = typed.to_lowercase();
    let full = if typed.contains('/') { typed } else { format!("hashicorp/{typed}") };
    ["", "registry.terraform.io/", "registry.opentofu.org/"].iter().any(|host| stored.strip_prefix(host) == Some(&full))
}

pub fn replace(project: &mut Project, init: &mut Init, pending: &[Replacement]) -> Result<()> {
    let variables = project.early_variables(Feature::VARIABLES_AT_INIT)?;
    for (old, new) in pending {
        project.run(&project.commands.replace_provider(&variables, old, new))?;
        init.has_rewritten_state = true;
    }
    Ok(())
}
