//! The manual holds together, in the repository and in the collection's archive.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::*;

fn files_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// The anchor that GitHub and Galaxy give a heading.
fn anchor_of(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|letter| letter.is_alphanumeric() || "-_".contains(*letter)).collect()
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.into() } else { page.with_file_name(file) };
    let has_anchor = |text: String| text.lines().any(|line| line.starts_with('#') && anchor_of(line) == anchor);
    target.exists() && (anchor.is_empty() || has_anchor(fs::read_to_string(target).unwrap()))
}

fn assert_links_resolve(root: &Path) {
    let pages = [files_in(root), files_in(&root.join("docs"))].concat();
    let mut checked = 0;
    for page in pages.iter().filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let text = fs::read_to_string(page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            assert!(leads_somewhere(page, link), "{} links to {link}", page.display());
            checked += 1;
        }
    }
    assert!(checked > 0, "no links were found in {}", root.display());
}

#[test]
fn quick_links_resolve_in_the_repository() {
    assert_links_resolve(&repo(""));
}

#[test]
fn links_resolve_in_the_collection() {
    let project = Project::new(TERRAFORM, "");
    succeed(project.command("tar").arg("xzf").arg(collection_archive()).arg("-C").arg(&project.dir));
    assert_links_resolve(&project.dir);
}

fn source_text(path: &Path) -> String {
    if path.is_dir() {
        files_in(path).iter().map(|inner| source_text(inner)).collect()
    } else {
        fs::read_to_string(path).unwrap()
    }
}

#[test]
fn quick_troubleshooting_quotes_messages_that_exist() {
    let page = fs::read_to_string(repo("docs/troubleshooting.md")).unwrap();
    let source = ["src", "collection/plugins/plugin_utils/platforms.py"].map(|path| source_text(&repo(path))).concat();
    let cells = page.lines().filter(|line| line.starts_with("| `")).map(|line| line.split('|').nth(1).unwrap());
    let messages: Vec<&str> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let unknown: Vec<_> = messages.iter().filter(|message| !source.contains(**message)).collect();
    assert!(!messages.is_empty() && unknown.is_empty(), "{unknown:?}");
}

#[test]
fn the_guide_prints_what_it_shows() {
    let guide = fs::read_to_string(repo("docs/guide.md")).unwrap();
    let blocks = |language: &'static str| guide.split("```").filter_map(move |block| block.strip_prefix(language));
    let project = Project::new(TERRAFORM, blocks("hcl\n").next().unwrap());
    project.write("../site.yml", blocks("yaml\n").next().unwrap()).install_collection(ANSIBLE);
    for session in blocks("console\n$ ") {
        let (typed, shown) = session.split_once('\n').unwrap();
        let (program, arguments) = typed.split_once(' ').unwrap();
        let run = project.ansible(ANSIBLE, program).args(arguments.split(' ')).output().unwrap();
        let printed = String::from_utf8([run.stdout, run.stderr].concat()).unwrap();
        assert!(shown.lines().all(|line| printed.contains(line)), "{typed}:\n{printed}");
        assert_eq!(run.status.success(), !shown.contains("Refused"), "{typed}:\n{printed}");
    }
    assert_eq!(project.instances_in("terraform.tfstate"), 0);
}
