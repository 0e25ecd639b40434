//! A cycle in words: its shortest loop, and the reference to cut.

use std::collections::BTreeSet;

use super::graph::{Cycle, Edge, is_inline_rule};

impl Cycle {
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

pub fn explain(cycles: &[Cycle]) -> String {
    cycles.iter().map(Cycle::explain).collect::<Vec<_>>().join("\n\n")
}
