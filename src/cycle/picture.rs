//! `graph_file`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::{Cycle, svg};

pub const CUT_COLOR: &str = "#d1242f";

#[derive(Clone, Copy)]
pub enum Format {
    Svg,
    Dot,
    Mermaid,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "svg" => Some(Self::Svg),
            "dot" => Some(Self::Dot),
            "mmd" => Some(Self::Mermaid),
            _ => None,
        }
    }
}

/// What every format draws: numbered names, and arrows between them.
pub struct Drawing<'a> {
    pub names: Vec<&'a str>,
    pub arrows: Vec<Arrow>,
}

pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub label: String,
    pub is_cut: bool,
}

impl<'a> Drawing<'a> {
    fn of(cycles: &'a [Cycle]) -> Self {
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

    fn dot(&self) -> String {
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

    fn mermaid(&self) -> String {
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

pub fn save(cycles: &[Cycle], path: &Path) -> Result<()> {
    let drawing = Drawing::of(cycles);
    let text = match Format::of(path).context("its format is unknown")? {
        Format::Svg => svg::draw(&drawing),
        Format::Dot => drawing.dot(),
        Format::Mermaid => drawing.mermaid(),
    };
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
