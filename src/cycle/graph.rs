//! A cycle as data.

use std::collections::HashMap;

use petgraph::graph::EdgeIndex;
use serde::Serialize;

/// Blocks that all depend on each other, and the references that make them.
#[derive(Serialize)]
pub struct Cycle {
    pub members: Vec<String>,
    /// Empty if the cycle does not come from references in the source.
    pub edges: Vec<Edge>,
    #[serde(skip)]
    pub(super) loops: Loops,
}

/// A reference from one member of a cycle to another, and where it is written.
#[derive(Serialize)]
pub struct Edge {
    pub from: String,
    pub to: String,
    pub file: String,
    pub line: usize,
    /// The argument or nested block that holds it.
    #[serde(skip)]
    pub(super) holder: String,
    /// One `depends_on` of a module makes many edges.
    #[serde(skip)]
    pub(super) reference: EdgeIndex,
}

impl Edge {
    pub(super) fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

/// What the search for loops found. Edges are given by their positions in the cycle's list.
#[derive(Default)]
pub struct Loops {
    pub shortest: Vec<usize>,
    /// The edges that go with the reference to cut.
    pub cut: Vec<usize>,
    pub broken: usize,
    pub counted: usize,
    /// Otherwise only the shortest loop through each member was counted.
    pub is_exhaustive: bool,
}

impl Cycle {
    /// Each edge as the positions of its ends in `members`.
    pub(super) fn ends(&self) -> Vec<(usize, usize)> {
        let positions: HashMap<&String, usize> = self.members.iter().zip(0..).collect();
        self.edges.iter().map(|edge| (positions[&edge.from], positions[&edge.to])).collect()
    }
}

/// Whether the reference is in a rule inside a security group, the usual cause of a cycle on AWS.
pub(super) fn is_inline_rule(edge: &Edge) -> bool {
    edge.from.rsplit('.').nth(1) == Some("aws_security_group") && matches!(edge.holder.as_str(), "ingress" | "egress")
}
