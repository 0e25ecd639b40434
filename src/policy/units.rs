//! Which module or resource instance, if any, a change belongs to for the purpose of `serialize`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::model::address;
use crate::model::address::{Pattern, qualified};
use crate::model::config::ModuleCall;
use crate::model::plan::Plan;
use crate::notice::Notice;

/// The entries of `serialize`, matched against a project. A unit is a module or resource instance whose operations
/// must not overlap with those of any other unit.
pub struct Units {
    pub tree: Vec<ModuleCall>,
    patterns: Vec<Pattern>,
    /// The module calls that a `source:` selects, without keys.
    calls: HashSet<String>,
}

impl Units {
    /// Fails if an entry matches nothing. `stored` has the addresses in the state, and `plan` is `None` if there is
    /// nothing to do. `folder_of` gives the real path of a local module source.
    pub fn select(
        entries: &[String],
        tree: Vec<ModuleCall>,
        stored: &[&str],
        plan: Option<&Plan>,
        folder_of: impl Fn(&str) -> Option<PathBuf>,
    ) -> Result<Self, Notice> {
        let declared = declared_addresses(&tree);
        let known = declared.iter().map(String::as_str).chain(stored.iter().copied());
        let known: Vec<&str> = known.chain(plan.into_iter().flat_map(Plan::addresses)).collect();
        let is_wholly_read = tree.iter().all(|call| call.module.is_wholly_read());
        // A module call that has left the configuration has no source any more, so every `source:` entry selects it.
        let departed = || {
            let modules = known
                .iter()
                .flat_map(|known| address::enclosing(known))
                .map(|(module, _)| address::without_keys(module));
            modules.filter(|module| {
                address::split(module).0.last().is_some_and(|last| last.is_module()) && !declared.contains(module)
            })
        };

        let (mut patterns, mut calls, mut unmatched) = (Vec::new(), HashSet::new(), Vec::new());
        for entry in entries {
            let is_matched = if let Some(source) = entry.strip_prefix("source:").map(str::trim) {
                let dir = folder_of(source);
                let with_source =
                    tree.iter().filter(|call| !call.address.is_empty() && has_source(call, source, dir.as_deref()));
                let selected: Vec<String> = with_source.map(|call| call.address.clone()).chain(departed()).collect();
                calls.extend(selected.iter().cloned());
                !selected.is_empty()
            } else {
                let (pattern, block) = (Pattern::new(entry), Pattern::new(entry.split('[').next().unwrap_or(entry)));
                // No key can match while the block has no instances, as after a destroy.
                let is_empty_block = declared.iter().any(|address| block.covers(address))
                    && !known.iter().any(|known| known.contains('[') && block.covers(known));
                let is_matched = is_empty_block || known.iter().any(|known| pattern.covers(known));
                patterns.push(pattern);
                is_matched
            };
            // A file that we cannot read may declare it with no instances.
            if !is_matched && (is_wholly_read || plan.is_some()) {
                unmatched.push(entry);
            }
        }
        if !unmatched.is_empty() {
            return Err(Notice::listing(
                "An entry of serialize matches nothing in the configuration or the state",
                unmatched,
            ));
        }
        Ok(Self { tree, patterns, calls })
    }

    pub fn unit_of<'a>(&self, instance: &'a str) -> Option<&'a str> {
        let by_pattern = self.patterns.iter().filter_map(|pattern| pattern.outermost_match(instance));
        let enclosing = address::enclosing(instance).map(|(outer, _)| outer);
        by_pattern
            .chain(enclosing.filter(|outer| self.calls.contains(&address::without_keys(outer))))
            .min_by_key(|unit| unit.len())
    }

    /// How many units the plan operates on.
    pub fn count_in(&self, plan: &Plan) -> usize {
        let operations = plan.changes.iter().filter(|change| change.action.is_operation());
        operations.filter_map(|change| self.unit_of(&change.address)).collect::<HashSet<_>>().len()
    }
}

/// A remote source also matches whatever its `?ref=` is, so that an upgrade does not end the protection.
/// A source that comes from a variable may be any, so it matches too.
fn has_source(call: &ModuleCall, source: &str, dir: Option<&Path>) -> bool {
    call.source.is_empty()
        || call.source == source
        || call.source.split('?').next() == Some(source)
        || Some(call.dir.as_path()) == dir
}

fn declared_addresses(tree: &[ModuleCall]) -> HashSet<String> {
    let mut declared = HashSet::new();
    for call in tree {
        let resources = call.module.blocks_of("resource").map(|block| block.labels.join("."));
        let modules = call.module.blocks_of("module").map(|block| format!("module.{}", block.name()));
        declared.extend(resources.chain(modules).map(|name| qualified(&call.address, &name)));
    }
    declared
}
