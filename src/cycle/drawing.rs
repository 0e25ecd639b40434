//! Cycles as boxes and arrows, and the text formats that leave the layout to a viewer.

use super::graph::Cycle;

pub const CUT_COLOR: &str = "#d1242f";

/// What every format draws: numbered names, and arrows between them.
pub struct Drawing<'a> {
    pub names: Vec<&'a str>,
    pub arrows: Vec<Arrow>,
}

/// A reference, between two positions in the drawing's names.
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub label: String,
    pub is_cut: bool,
}

impl<'a> Drawing<'a> {
    pub fn of(cycles: &'a [Cycle]) -> Self {
        let mut drawing = Self { names: Vec::new(), arrows: Vec::new() };
        for cycle in cycles {
            let first = drawing.names.len();
            drawing.names.extend(cycle.members.iter().map(String::as_str));
            for (index, (edge, (from, to))) in cycle.edges.iter().zip(cycle.ends()).enumerate() {
                let is_cut = cycle.loops.cut.contains(&index);
                let label = if is_cut { format!("cut: {}", edge.place()) } else { edge.place() };
                drawing.arrows.push(Arrow { from: first + from, to: first + to, label, is_cut });
            }
        }
        drawing
    }

    pub fn dot(&self) -> String {
        let quote =
            |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"));
        let mut text = String::from(
            "digraph cycle {\n  node [shape=box, style=rounded, fontname=monospace];\n  edge [fontname=monospace];\n",
        );
        for (number, name) in self.names.iter().enumerate() {
            text += &format!("  n{number} [label={}];\n", quote(name));
        }
        for Arrow { from, to, label, is_cut } in &self.arrows {
            let style = if *is_cut {
                format!(", color=\"{CUT_COLOR}\", fontcolor=\"{CUT_COLOR}\", penwidth=3")
            } else {
                String::new()
            };
            text += &format!("  n{from} -> n{to} [label={}{style}];\n", quote(label));
        }
        text + "}\n"
    }

    pub fn mermaid(&self) -> String {
        let escape = |c: char| {
            if c.is_alphanumeric() || " ._-:/".contains(c) { c.into() } else { format!("#{};", u32::from(c)) }
        };
        let quote = |text: &str| format!("\"{}\"", text.chars().map(escape).collect::<String>());
        let mut text = String::from("flowchart TD\n");
        for (number, name) in self.names.iter().enumerate() {
            text += &format!("  n{number}[{}]\n", quote(name));
        }
        for (number, Arrow { from, to, label, is_cut }) in self.arrows.iter().enumerate() {
            text += &format!("  n{from} -->|{}| n{to}\n", quote(label));
            if *is_cut {
                text += &format!("  linkStyle {number} stroke:{CUT_COLOR},stroke-width:3px\n");
            }
        }
        text
    }
}
