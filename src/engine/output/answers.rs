//! What the commands print that only answer a question of ours. A parser's own message could quote a secret, so
//! the errors here leave it out.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;

use crate::engine::version::{Product, Version};
use crate::files;
use crate::model::plan::{Origin, Plan};
use crate::model::state::{Outputs, Stored};

/// `show -json PLAN`.
pub fn plan(stdout: &Path, origin: Origin) -> Result<Plan> {
    Plan::parse(files::from_first_brace(stdout)?, origin)
}

/// `state pull`, which prints nothing where there is no state.
pub fn pulled_state<I: DeserializeOwned>(stdout: &Path) -> Result<Option<Stored<I>>> {
    Stored::parse(files::from_first_brace(stdout)?).context("cannot read what `state pull` printed")
}

/// `output -json`.
pub fn outputs(stdout: &Path) -> Result<Outputs> {
    files::read_json(files::from_first_brace(stdout)?).ok().context("`output -json` did not print JSON")
}

/// `workspace list`.
pub fn workspaces(stdout: &Path) -> Result<Vec<String>> {
    let text = String::from_utf8_lossy(&fs::read(stdout)?).into_owned();
    let names = text.lines().filter_map(|line| line.strip_prefix("* ").or(line.strip_prefix("  ")));
    Ok(names.map(|name| name.trim().to_string()).filter(|name| !name.is_empty() && !name.contains(' ')).collect())
}

/// `version`, whose text, unlike its JSON, names the product and exists in every release.
pub fn version(stdout: &Path) -> Result<Option<Version>> {
    Ok(String::from_utf8_lossy(&fs::read(stdout)?).lines().find_map(|line| {
        let (name, rest) = match line.split_once(" v")? {
            ("Terraform", rest) => (Product::Terraform, rest),
            ("OpenTofu", rest) => (Product::OpenTofu, rest),
            _ => return None,
        };
        Some(Version { name, version: rest.split_whitespace().next()?.into() })
    }))
}
