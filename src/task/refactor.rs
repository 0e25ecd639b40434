//! `forget`, `moves` and `imports`, as blocks that exist only while a plan is made.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result};

use super::options::Move;
use super::workdir::Workdir;
use crate::engine::failure::Failure;
use crate::engine::output::cause::Cause;
use crate::engine::version::Feature;
use crate::model::config::GENERATED_FILE;
use crate::model::state::State;
use crate::model::{address, hcl, spare};
use crate::notice::Notice;

pub const STILL_CONFIGURED: &str = "forget names objects that are still in the configuration, and would be created \
                                    again. Remove them from it first";

#[derive(Default)]
pub struct Refactoring {
    blocks: String,
    forgotten: Vec<String>,
    /// The ends of what is still pending. A plan with targets must include these.
    pub addresses: Vec<String>,
    /// Those of `addresses` that belong to `forget`: each instance and its spare.
    pub forget_addresses: Vec<String>,
    /// The patterns and moves that match nothing in the state: already done, or misspelt.
    pub unmatched: Vec<String>,
}

impl Refactoring {
    pub fn of(workdir: &Workdir) -> Result<Self> {
        let request = &workdir.session.request;
        let mut refactoring = Self::default();
        if !request.refactors() {
            return Ok(refactoring);
        }
        let needs_state = ["forget", "moves", "targets"].iter().any(|option| request.uses(option));
        let state = if needs_state { workdir.read_state()? } else { State::default() };
        if request.uses("forget") {
            refactoring.forget(workdir, &state)?;
            refactoring.forget_addresses.clone_from(&refactoring.addresses);
        }
        refactoring.add_moves(&request.options.moves, &state)?;
        for entry in &request.options.imports {
            writeln!(refactoring.blocks, "import {{\n  to = {}\n  id = {}\n}}", entry.to, hcl::quote(&entry.id))?;
            refactoring.addresses.extend(state.find(&entry.to).is_none().then(|| entry.to.clone()));
        }
        Ok(refactoring)
    }

    fn add_moves(&mut self, moves: &[Move], state: &State) -> Result<()> {
        let is_stored =
            |end: &str, other: &str| state.addresses().any(|known| address::is_within_end(known, end, other));
        let (mut pending, mut others): (Vec<_>, Vec<_>) = moves.iter().partition(|it| is_stored(&it.from, &it.to));
        // An entry can carry on where a pending one ends.
        let follows = |later: &Move, earlier: &Move| {
            address::is_within(&earlier.to, &later.from) || address::is_within(&later.from, &earlier.to)
        };
        while let Some(next) = others.iter().position(|later| pending.iter().any(|earlier| follows(later, earlier))) {
            pending.push(others.remove(next));
        }
        self.addresses.extend(pending.iter().flat_map(|entry| [entry.from.clone(), entry.to.clone()]));
        let unmatched = others.iter().filter(|entry| !is_stored(&entry.to, &entry.from));
        self.unmatched.extend(unmatched.map(|entry| format!("{} -> {}", entry.from, entry.to)));
        moves.iter().try_for_each(|entry| self.add_move(&entry.from, &entry.to))
    }

    fn add_move(&mut self, from: &str, to: &str) -> Result<()> {
        Ok(writeln!(self.blocks, "moved {{\n  from = {from}\n  to = {to}\n}}")?)
    }

    fn forget(&mut self, workdir: &Workdir, state: &State) -> Result<()> {
        let patterns = &workdir.session.request.forget;
        let mut is_matched = vec![false; patterns.len()];
        // A spare resource has one provider, like any other, so each real resource gets its own.
        let mut spares = BTreeMap::new();
        let stored: BTreeSet<&str> = state.managed().map(|instance| instance.address.as_str()).collect();
        for stored in stored {
            let left_over = spare::real_address(stored);
            let real = left_over.as_deref().unwrap_or(stored);
            let mut is_forgotten = false;
            for (pattern, is_matched) in patterns.iter().zip(&mut is_matched) {
                let covers = pattern.covers(real);
                (*is_matched, is_forgotten) = (*is_matched || covers, is_forgotten || covers);
            }
            let resource = address::enclosing(stored).last().map_or(stored, |(_, resource)| resource);
            if left_over.is_some() {
                spares.insert(resource, resource.to_string());
                self.addresses.push(stored.into());
            } else if is_forgotten {
                let fresh = spare::resource_for(stored, state.serial, spares.len());
                let spare = spare::instance_for(stored, spares.entry(resource).or_insert(fresh));
                self.add_move(stored, &spare)?;
                self.addresses.extend([stored.into(), spare]);
                self.forgotten.push(stored.into());
            }
        }
        let lifecycle =
            if workdir.has(Feature::REMOVED_LIFECYCLE)? { "  lifecycle {\n    destroy = false\n  }\n" } else { "" };
        for spare in spares.values() {
            writeln!(self.blocks, "removed {{\n  from = {spare}\n{lifecycle}}}")?;
        }
        let unmatched = patterns.iter().zip(is_matched).filter(|(_, is_matched)| !is_matched);
        self.unmatched.extend(unmatched.map(|(pattern, _)| pattern.to_string()));
        Ok(())
    }

    /// The task holds the directory exclusively, so no other sees the file.
    pub fn while_in_place<T>(&self, workdir: &Workdir, plan: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.blocks.is_empty() {
            return plan();
        }
        let path = workdir.config.dir.join(GENERATED_FILE);
        let _removed_on_drop = tempfile::TempPath::try_from_path(&path)?;
        fs::write(&path, &self.blocks).with_context(|| format!("cannot write {}", path.display()))?;
        plan()
    }

    /// Puts the engine's complaint about a generated block in the user's terms.
    pub fn explain(&self, failure: Failure) -> anyhow::Error {
        let Cause::MovedButConfigured(sources) = failure.cause.clone() else { return failure.into() };
        let configured: Vec<&String> = self.forgotten.iter().filter(|address| sources.contains(address)).collect();
        let error = anyhow::Error::new(failure);
        if configured.is_empty() { error } else { error.context(Notice::listing(STILL_CONFIGURED, configured)) }
    }
}
