//! Refuses options that contradict each other or are malformed, before anything is locked or run.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::options::{Options, Wanted};
use crate::cycle::picture::Format;
use crate::model::address;
use crate::notice::Notice;

/// An option or one of its values, as messages name it, and whether the task has it.
pub type Used = (&'static str, bool);

pub fn refuse_conflicts(options: &Options) -> Result<()> {
    const ONLY_REFRESHES: &str = "that changes no resource";
    let absent = if options.destroy { ("destroy", true) } else { ("state: absent", options.state == Wanted::Absent) };
    ensure!(
        !options.destroy || options.state == Wanted::Planned,
        Notice::plain("destroy needs state: planned. To destroy now, use state: absent")
    );
    let supplied_plan = ("plan_file", options.plan_file.is_some() && options.state != Wanted::Planned);
    let migrate_state = ("migrate_state", options.migrate_state);
    let Shaping { targets, excludes, replace, no_refresh, refresh_only, forget, moves, imports } = Shaping::of(options);
    for ((first, has_first), (second, has_second), reason) in [
        (forget, absent, "a destroy would delete what is to be forgotten; forget it in a task before"),
        (replace, absent, "a destroy creates nothing"),
        (refresh_only, absent, "one keeps the resources and the other destroys them"),
        (refresh_only, no_refresh, "nothing would be left to do"),
        (replace, refresh_only, ONLY_REFRESHES),
        (forget, refresh_only, ONLY_REFRESHES),
        (moves, refresh_only, ONLY_REFRESHES),
        (imports, refresh_only, ONLY_REFRESHES),
        (("serialize", !options.serialize.is_empty()), supplied_plan, "a saved plan can only be applied as a whole"),
        (targets, excludes, "the engine takes one or the other"),
        (
            migrate_state,
            ("init_reconfigure", options.init_reconfigure),
            "one carries the state over and the other leaves it behind",
        ),
        (migrate_state, ("state_file", options.state_file.is_some()), "only a backend's own state can be carried over"),
    ] {
        if has_first && has_second {
            bail!(Notice::plain(format!("{first} cannot be used with {second}: {reason}")));
        }
    }
    ensure!(
        options.force_init || options.state == Wanted::Initialized || !options.migrate_state,
        Notice::plain("migrate_state needs force_init: true")
    );
    Ok(())
}

/// The options that shape a plan.
pub struct Shaping {
    pub targets: Used,
    pub excludes: Used,
    pub replace: Used,
    pub no_refresh: Used,
    pub refresh_only: Used,
    pub forget: Used,
    pub moves: Used,
    pub imports: Used,
}

impl Shaping {
    pub fn of(options: &Options) -> Self {
        Self {
            targets: ("targets", !options.targets.is_empty()),
            excludes: ("excludes", !options.excludes.is_empty()),
            replace: ("replace", !options.replace.is_empty()),
            no_refresh: ("refresh: false", !options.refresh),
            refresh_only: ("refresh_only", options.refresh_only),
            forget: ("forget", !options.forget.is_empty()),
            moves: ("moves", !options.moves.is_empty()),
            imports: ("imports", !options.imports.is_empty()),
        }
    }
}

pub fn refuse_malformed_values(options: &Options) -> Result<()> {
    let moved = options.moves.iter().flat_map(|entry| [("moves", &entry.from), ("moves", &entry.to)]);
    for (option, text) in moved.chain(options.imports.iter().map(|entry| ("imports", &entry.to))) {
        ensure!(
            address::is_valid(text),
            Notice::listing(format!("{option} has something that is not an address"), [text])
        );
    }
    ensure!(
        options.replace_providers.values().all(Value::is_string),
        Notice::plain("replace_providers maps addresses to addresses")
    );
    ensure!(options.mutex.as_deref() != Some(""), Notice::plain("mutex must not be empty"));
    if let Some(path) = &options.graph_file {
        Format::of(path).context(Notice::plain("graph_file must end in .svg, .dot or .mmd"))?;
    }
    Ok(())
}
