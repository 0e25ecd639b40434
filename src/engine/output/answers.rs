//! Parses the output of the commands that only answer a question of ours. A parser's own message could quote a secret,
//! so the errors here leave it out. Wrappers and Terragrunt's hooks can print anything before and after an answer.

use std::collections::BTreeSet;
use std::fs;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

use crate::engine::version::{Product, Version};
use crate::files;
use crate::model::address;
use crate::model::plan::{Origin, Plan};
use crate::model::plan_json::Document;
use crate::model::state::{Outputs, Stored};

/// `show -json PLAN`.
pub fn plan(stdout: &Path, origin: Origin) -> Result<Plan> {
    Plan::of(find_plan(stdout)?.0, origin)
}

fn find_plan(stdout: &Path) -> Result<(Document, u64)> {
    files::find_json(stdout, |document: &Document| document.terraform_version.is_some())?
        .context("`show -json` did not print a plan")
}

/// The plan's JSON as it was printed, without any text around it.
pub fn plan_json(stdout: &Path) -> Result<impl Read> {
    let (_, start) = find_plan(stdout)?;
    let mut file = BufReader::new(File::open(stdout)?);
    file.seek(SeekFrom::Start(start))?;
    let length = files::json_length(&mut file)?;
    file.seek(SeekFrom::Start(start))?;
    Ok(file.take(length))
}

/// `graph -type=apply`: the addresses of the objects that the apply would work on, among other things such as variables.
/// Each node has a line that starts with its name, which is quoted as in JSON.
pub fn addresses_in_graph(stdout: &Path) -> Result<BTreeSet<String>> {
    // These nodes keep the books of a whole resource, whether or not anything happens to it.
    const IDLE: [&str; 3] = [" (expand)", " (prepare state)", " (clean up state)"];
    let text = String::from_utf8_lossy(&fs::read(stdout)?).into_owned();
    let (graph, _) = text
        .split_once("digraph {\n")
        .and_then(|(_, rest)| rest.split_once("\n}\n"))
        .context("`graph` did not print a whole graph")?;
    let mut addresses = BTreeSet::new();
    for line in graph.lines().map(str::trim_start).filter(|line| line.starts_with('"')) {
        let mut names = serde_json::Deserializer::from_str(line).into_iter::<String>();
        let name = names.next().and_then(Result::ok).filter(|_| line[names.byte_offset()..].starts_with(' '));
        let name =
            name.as_deref().and_then(|name| name.strip_prefix("[root] ")).context("`graph` names a node oddly")?;
        if !IDLE.iter().any(|ending| name.ends_with(ending)) {
            addresses.insert(address::leading(name).into());
        }
    }
    Ok(addresses)
}

/// `state pull`. `None` if it printed no state, which may mean that there is none or that the output was lost.
pub fn pulled_state<I: DeserializeOwned>(stdout: &Path) -> Result<Option<Stored<I>>> {
    Ok(files::find_json(stdout, Stored::is_whole)?.map(|(stored, _)| stored))
}

/// `output -json`.
pub fn outputs(stdout: &Path) -> Result<Outputs> {
    let are_outputs = |outputs: &Outputs| outputs.values().all(|output| output.get("sensitive").is_some());
    Ok(files::find_json(stdout, are_outputs)?.context("`output -json` did not print JSON")?.0)
}

/// `workspace list`, which always prints at least an empty line.
pub fn workspaces(stdout: &Path) -> Result<Vec<String>> {
    let text = String::from_utf8_lossy(&fs::read(stdout)?).into_owned();
    ensure!(!text.is_empty(), "`workspace list` printed nothing");
    let names = text.lines().filter_map(|line| line.strip_prefix("* ").or(line.strip_prefix("  ")));
    Ok(names.map(|name| name.trim().to_string()).filter(|name| !name.is_empty() && !name.contains(' ')).collect())
}

/// `version`, whose text, unlike its JSON, names the product and exists in every release.
pub fn version(stdout: &Path) -> Result<Option<Version>> {
    Ok(String::from_utf8_lossy(&fs::read(stdout)?).lines().find_map(|line| {
        let after = |opening: &str, name: Product| {
            let version = line.split_once(opening)?.1.split_whitespace().next()?;
            let is_release = version.starts_with(|c: char| c.is_ascii_digit());
            is_release.then(|| Version { name, version: version.into() })
        };
        after("Terraform v", Product::Terraform).or_else(|| after("OpenTofu v", Product::OpenTofu))
    }))
}
