//! Explains `Error: Cycle`. The members come from the engine, and the references between them from the HCL.

mod loops;
pub mod picture;
mod svg;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{EdgeIndex, NodeIndex};
use petgraph::visit::{EdgeRef, NodeFiltered};
use serde::Serialize;

use self::loops::Loops;
use crate::model::config::Config;
use crate::model::references::{Kind, Member, References};

#[derive(Serialize)]
pub struct Cycle {
    pub members: Vec<String>,
    /// Empty if the cycle does not come from references in the source.
    pub edges: Vec<Edge>,
    #[serde(skip)]
    loops: Loops,
}

#[derive(Serialize)]
pub struct Edge {
    pub from: String,
    pub to: String,
    pub file: String,
    pub line: usize,
    #[serde(skip)]
    holder: String,
    /// One `depends_on` of a module makes many edges.
    #[serde(skip)]
    reference: EdgeIndex,
}

impl Edge {
    fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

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
    matches!(references.graph[node].kind, Kind::ModuleStart | Kind::ModuleEnd)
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

impl Cycle {
    /// Each edge as the positions of its ends in `members`.
    fn ends(&self) -> Vec<(usize, usize)> {
        let positions: HashMap<&String, usize> = self.members.iter().zip(0..).collect();
        self.edges.iter().map(|edge| (positions[&edge.from], positions[&edge.to])).collect()
    }

    fn explain(&self) -> String {
        let Some(&first_cut) = self.loops.cut.first() else {
            return format!(
                "This cycle has no source reference that could be found. It comes from dependencies recorded in the \
                 state or from the order of destroying, as with create_before_destroy. Its members: {}",
                self.members.join(", ")
            );
        };
        let step = |edge: &Edge| format!("\n  {} -> {} ({})", edge.from, edge.to, edge.place());
        let walk: String = self.loops.shortest.iter().map(|edge| step(&self.edges[*edge])).collect();
        let cut = &self.edges[first_cut];
        let places: BTreeSet<String> = self.loops.cut.iter().map(|edge| self.edges[*edge].place()).collect();
        let effect = match (self.loops.broken, self.loops.counted, self.loops.is_exhaustive) {
            (broken, counted, true) if broken == counted => "that ends the cycle".into(),
            (broken, counted, true) => format!("that breaks {broken} of the {counted} loops"),
            (broken, counted, false) => format!("that breaks {broken} of the {counted} shortest loops"),
        };
        let mut text = format!(
            "The shortest loop among the {} members, each referring to the next:{walk}\nCut the reference from {} to {} at {}: {effect}.",
            self.members.len(),
            cut.from,
            cut.to,
            places.into_iter().collect::<Vec<_>>().join(" and "),
        );
        if is_inline_rule(cut) {
            text += &format!(
                " It is in an inline {0} rule. Move the group's rules to separate aws_security_group_rule or \
                 aws_vpc_security_group_{0}_rule resources, which can refer to both groups.",
                cut.holder
            );
        }
        text
    }
}

fn is_inline_rule(edge: &Edge) -> bool {
    edge.from.rsplit('.').nth(1) == Some("aws_security_group") && matches!(edge.holder.as_str(), "ingress" | "egress")
}

pub fn explain(cycles: &[Cycle]) -> String {
    cycles.iter().map(Cycle::explain).collect::<Vec<_>>().join("\n\n")
}
