//! Turns `forget`, `moves` and `imports` into `removed`, `moved` and `import` blocks.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::address::Pattern;
use crate::model::state::State;
use crate::model::{address, hcl, spare};

pub const STILL_CONFIGURED: &str = "forget names objects that are still in the configuration, and would be created \
                                    again. Remove them from it first";

/// The changes to the state alone that a task asks for. The addresses are valid, so they can go into HCL as they are.
#[derive(Clone, Default)]
pub struct Refactors {
    pub forget: Vec<Pattern>,
    pub moves: Vec<Move>,
    pub imports: Vec<Import>,
}

/// An object that has a new address.
#[derive(Clone)]
pub struct Move {
    pub from: String,
    pub to: String,
}

/// An existing object to start managing.
#[derive(Clone)]
pub struct Import {
    pub to: String,
    pub id: String,
}

impl Refactors {
    pub fn is_empty(&self) -> bool {
        self.forget.is_empty() && self.moves.is_empty() && self.imports.is_empty()
    }
}

/// [`Refactors`] worked out against one state.
#[derive(Default)]
pub struct Refactoring {
    /// The HCL that has to be in the project while the plan is made.
    pub blocks: String,
    /// The instances that are moved to spare addresses.
    pub forgotten: Vec<String>,
    /// The ends of what is still pending. A plan with targets must include these.
    pub addresses: Vec<String>,
    /// Those of `addresses` that belong to `forget`: each instance and its spare.
    pub forget_addresses: Vec<String>,
    /// The patterns and moves that match nothing in the state: already done, or misspelt.
    pub unmatched: Vec<String>,
}

impl Refactoring {
    /// Where the state is unknown nothing matches, and the guards then refuse every delete.
    /// `has_lifecycle` says whether the engine takes `lifecycle` in a `removed` block.
    pub fn of(refactors: &Refactors, state: Option<&State>, has_lifecycle: bool) -> Self {
        let unknown = State::default();
        let (mut refactoring, state) = (Self::default(), state.unwrap_or(&unknown));
        if !refactors.forget.is_empty() {
            refactoring.forget(&refactors.forget, state, has_lifecycle);
            refactoring.forget_addresses.clone_from(&refactoring.addresses);
        }
        refactoring.add_moves(&refactors.moves, state);
        for Import { to, id } in &refactors.imports {
            refactoring.blocks += &format!("import {{\n  to = {to}\n  id = {}\n}}\n", hcl::quote(id));
            refactoring.addresses.extend(state.find(to).is_none().then(|| to.clone()));
        }
        refactoring
    }

    fn add_moves(&mut self, moves: &[Move], state: &State) {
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
        moves.iter().for_each(|entry| self.add_move(&entry.from, &entry.to));
    }

    fn add_move(&mut self, from: &str, to: &str) {
        self.blocks += &format!("moved {{\n  from = {from}\n  to = {to}\n}}\n");
    }

    fn forget(&mut self, patterns: &[Pattern], state: &State, has_lifecycle: bool) {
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
                self.add_move(stored, &spare);
                self.addresses.extend([stored.into(), spare]);
                self.forgotten.push(stored.into());
            }
        }
        // Without this, Terraform destroys the objects. OpenTofu before 1.10 never does, and rejects the block.
        let lifecycle = if has_lifecycle { "  lifecycle {\n    destroy = false\n  }\n" } else { "" };
        for spare in spares.values() {
            self.blocks += &format!("removed {{\n  from = {spare}\n{lifecycle}}}\n");
        }
        let unmatched = patterns.iter().zip(is_matched).filter(|(_, is_matched)| !is_matched);
        self.unmatched.extend(unmatched.map(|(pattern, _)| pattern.to_string()));
    }
}
