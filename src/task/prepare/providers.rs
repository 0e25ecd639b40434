//! `replace_providers`.

use anyhow::Result;

use crate::engine::failure::Failure;
use crate::engine::output::cause::Cause;
use crate::engine::version::Feature;
use crate::model::backend::Backend;
use crate::model::state::State;
use crate::task::workdir::Workdir;
use crate::task::workspace;

/// An old address as the state has it, and the new one.
type Replacement = (String, String);

/// Whether init failed over a provider, as it does when the state names one that no longer exists.
pub fn may_mend(workdir: &Workdir, error: &anyhow::Error) -> bool {
    workdir.session.request.uses("replace_providers") && Failure::cause_of(error).is_some_and(Cause::is_about_provider)
}

/// State that no backend block could move elsewhere can be judged before init writes anything.
pub fn is_pending_without_init(workdir: &Workdir) -> bool {
    workdir.session.request.uses("replace_providers")
        && Backend::recorded(&workdir.location.data_dir).is_none()
        && workdir.local_state().is_some_and(|state| !pending_in(workdir, &state).is_empty())
}

pub fn pending(workdir: &Workdir) -> Result<Vec<Replacement>> {
    Ok(if workspace::has_state(workdir)? { pending_in(workdir, &workdir.read_state()?) } else { Vec::new() })
}

fn pending_in(workdir: &Workdir, state: &State) -> Vec<Replacement> {
    let mut pending = Vec::new();
    for (old, new) in &workdir.session.request.options.replace_providers {
        let new = new.as_str().unwrap_or_default();
        let stored =
            state.providers.iter().filter(|stored| names(old, stored) && !(names(new, stored) && names(old, new)));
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

pub fn replace(workdir: &Workdir, pending: &[Replacement]) -> Result<()> {
    let variables = workdir.early_variables(Feature::VARIABLES_AT_INIT)?;
    for (old, new) in pending {
        workdir.session.run(&workdir.commands.replace_provider(&variables, old, new))?;
        workdir.session.journal().changed = true;
    }
    Ok(())
}
