//! Finds the references behind the cycles that the engine reported.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::NodeIndex;
use petgraph::visit::{EdgeRef, NodeFiltered};

use super::graph::{Cycle, Edge, Loops};
use crate::model::config::Config;
use crate::model::references::{Member, NodeKind, References};

pub fn diagnose(reported: &[Vec<Member>], config: &Config, data_dir: &Path) -> Vec<Cycle> {
    let tree = config.tree(Some(data_dir));
    let references = References::of(&tree);
    let mut cycles = Vec::new();
    for members in reported {
        let found = sourced_cycles(&references, members, &config.dir);
        if found.is_empty() {
            let members: BTreeSet<String> = members.iter().map(|member| member.name.clone()).collect();
            cycles.push(Cycle { members: members.into_iter().collect(), edges: Vec::new(), loops: Loops::default() });
        }
        cycles.extend(found);
    }
    cycles.sort_unstable_by(|a, b| a.members.cmp(&b.members));
    cycles.dedup_by(|a, b| a.members == b.members);
    cycles
}

fn sourced_cycles(references: &References, members: &[Member], project: &Path) -> Vec<Cycle> {
    let graph = &references.graph;
    let named: HashSet<NodeIndex> = members.iter().filter_map(|member| references.find(&member.block)).collect();
    // The engine knows a provider by its source, and the configuration by a local name.
    let may_be_member = |node| {
        named.contains(&node) || is_module_boundary(references, node) || graph[node].address.contains("provider.")
    };
    let components = kosaraju_scc(&NodeFiltered::from_fn(graph, may_be_member)).into_iter();
    let components = components.filter(|component| component.iter().any(|node| named.contains(node)));
    components.filter_map(|component| describe(references, &component.into_iter().collect(), project)).collect()
}

fn is_module_boundary(references: &References, node: NodeIndex) -> bool {
    matches!(references.graph[node].kind, NodeKind::ModuleStart | NodeKind::ModuleEnd)
}

/// Module boundaries are written nowhere, so edges lead through them, at the place of the reference involved.
fn describe(references: &References, component: &HashSet<NodeIndex>, project: &Path) -> Option<Cycle> {
    let graph = &references.graph;
    let mut edges = Vec::new();
    for &from in component.iter().filter(|node| !is_module_boundary(references, **node)) {
        let (mut pending, mut seen) = (vec![(from, None)], HashSet::new());
        while let Some((node, written)) = pending.pop() {
            for edge in graph.edges(node).filter(|edge| component.contains(&edge.target())) {
                let written = written.or(edge.weight().map(|_| edge.id()));
                if is_module_boundary(references, edge.target()) {
                    pending.extend(Some((edge.target(), written)).filter(|next| seen.insert(*next)));
                } else if let Some((reference, site)) = written.and_then(|id| Some((id, graph[id]?))) {
                    edges.push(Edge {
                        from: graph[from].address.clone(),
                        to: graph[edge.target()].address.clone(),
                        file: pathdiff::diff_paths(site.file, project)?.to_string_lossy().into(),
                        line: site.line,
                        holder: site.holder.into(),
                        reference,
                    });
                }
            }
        }
    }
    edges.sort_unstable_by(|a, b| {
        alphanumeric_sort::compare_str(&a.from, &b.from)
            .then(alphanumeric_sort::compare_str(&a.to, &b.to))
            .then((&a.file, a.line, a.reference).cmp(&(&b.file, b.line, b.reference)))
    });
    edges.dedup_by(|a, b| (&a.from, &a.to, &a.file, a.line) == (&b.from, &b.to, &b.file, b.line));
    let mut members: Vec<String> = edges.iter().map(|edge| edge.from.clone()).collect();
    members.dedup();
    let mut cycle = Cycle { members, edges, loops: Loops::default() };
    cycle.loops = Loops::of(&cycle)?;
    Some(cycle)
}
