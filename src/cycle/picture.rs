//! `graph_file`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::drawing::Drawing;
use super::graph::Cycle;
use super::svg;

/// A picture's file format, chosen by its extension.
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
