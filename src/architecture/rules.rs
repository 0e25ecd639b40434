//! Each rule returns its violations.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::tree::Tree;

const FOR_ALL: [&str; 2] = ["files", "notice"];

/// What each folder may use besides itself. One that is not listed may use only what all may.
const DIRECTIONS: [(&str, &[&str]); 7] = [
    ("engine", &["system", "model"]),
    ("secrets", &["model", "engine/output"]),
    ("policy", &["model"]),
    ("cycle", &["model"]),
    ("project", &["engine", "secrets", "policy", "model", "system"]),
    (
        "modules",
        &[
            "system",
            "ansible",
            "model",
            "engine",
            "secrets",
            "policy",
            "cycle",
            "project",
            "modules/reading",
            "modules/query",
        ],
    ),
    ("install", &["ansible", "engine", "system", REGISTRY]),
];
const REGISTRY: &str = "modules/registry";

const ENVIRONMENT_OWNER: &str = "engine/environment.rs";
/// The libraries among these look at `HOME`, `PATH` or `TMPDIR` without being given them.
const READS_ENVIRONMENT: [(&str, &[&str]); 5] = [
    ("std::env", &["*", "var", "var_os", "vars", "vars_os", "temp_dir", "home_dir"]),
    ("libc", &["getenv", "secure_getenv", "environ"]),
    ("shellexpand", &["env", "full", "tilde"]),
    ("which", &["which", "which_all", "which_global"]),
    ("tempfile", &["tempdir", "tempfile"]),
];

pub fn wrong_directions(tree: &Tree) -> Vec<String> {
    let wrong = tree.imports().into_iter().filter(|(user, used)| !may_use(user, used));
    wrong.map(|(user, used)| format!("{user} uses {used}")).collect()
}

fn may_use(user: &str, used: &str) -> bool {
    let lies_in = |file: &str, part: &str| file.strip_prefix(part).is_some_and(|rest| rest.starts_with(['/', '.']));
    let names: Vec<&str> = user.trim_end_matches(".rs").split('/').collect();
    // Each module counts as a folder of its own. Only the registry knows them all.
    let own = if names[0] == "modules" && !lies_in(user, REGISTRY) { &names[..2] } else { &names[..1] }.join("/");
    let allowed = DIRECTIONS.iter().filter(|(folder, _)| *folder == names[0]).flat_map(|(_, allowed)| *allowed);
    lies_in(used, &own) || allowed.chain(&FOR_ALL).any(|part| lies_in(used, part))
}

pub fn circles(tree: &Tree) -> Vec<String> {
    let files: Vec<&str> = tree.scans.keys().map(String::as_str).collect();
    let number = |file| files.binary_search(&file).unwrap() as u32;
    let graph = DiGraph::<(), ()>::from_edges(tree.imports().iter().map(|(user, used)| (number(user), number(used))));
    let circles = kosaraju_scc(&graph).into_iter().filter(|members| members.len() > 1).map(|mut members| {
        members.sort_unstable();
        members.iter().map(|member| files[member.index()]).collect::<Vec<_>>().join(", ")
    });
    circles.collect()
}

pub fn environment_reads(tree: &Tree) -> Vec<String> {
    let is_read = |path: &str| {
        READS_ENVIRONMENT.iter().any(|(owner, names)| names.iter().any(|name| path == format!("{owner}::{name}")))
    };
    let mentions = tree.mentions().map(|(file, path)| (file, path.join("::")));
    let reads = mentions.filter(|(file, path)| *file != ENVIRONMENT_OWNER && is_read(path));
    reads.map(|(file, path)| format!("{file} uses {path}")).collect()
}

pub fn undocumented_types(tree: &Tree) -> Vec<String> {
    let scans = tree.scans.iter();
    scans.flat_map(|(file, scan)| scan.undocumented_types.iter().map(move |name| format!("{file}: {name}"))).collect()
}
