//! The source files together, and what the paths in them lead to.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::scan::{Scan, Segments};
use crate::files::file_names;

/// Tests may use anything.
const TEST_CODE: [&str; 4] = ["tests.rs", "tests", "testing", "architecture"];

/// The product's files, by their paths under src/.
pub struct Tree {
    pub scans: BTreeMap<String, Scan>,
    files_by_module: BTreeMap<Segments, String>,
    aliases: BTreeMap<Segments, Segments>,
}

impl Tree {
    pub fn read(src: &Path) -> Self {
        let (mut sources, mut folders) = (Vec::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            for name in file_names(&src.join(&folder)).unwrap().iter().filter(|name| !TEST_CODE.contains(&&***name)) {
                let path = format!("{folder}{name}");
                if src.join(&path).is_dir() {
                    folders.push(path + "/");
                } else if name.ends_with(".rs") {
                    sources.push((path.clone(), fs::read_to_string(src.join(path)).unwrap()));
                }
            }
        }
        Self::of(&sources)
    }

    pub fn of(sources: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        let mut tree = Self { scans: BTreeMap::new(), files_by_module: BTreeMap::new(), aliases: BTreeMap::new() };
        for (path, text) in sources {
            let path = path.as_ref();
            let names = path.trim_end_matches(".rs").split('/').filter(|name| *name != "mod" && path != "lib.rs");
            let module: Segments = ["crate"].into_iter().chain(names).map(String::from).collect();
            let scan = Scan::of(&module, text.as_ref());
            tree.aliases.extend(scan.aliases.iter().cloned());
            tree.scans.insert(path.into(), scan);
            tree.files_by_module.insert(module, path.into());
        }
        tree
    }

    /// Each file with each full path that it names. Those of our own start with `crate`.
    pub fn mentions(&self) -> impl Iterator<Item = (&str, Segments)> {
        self.scans.iter().flat_map(move |(file, scan)| {
            scan.paths.iter().map(move |(module, path)| (file.as_str(), self.resolve(module, path, &[])))
        })
    }

    /// Each file with each other file that defines something that it names.
    pub fn imports(&self) -> BTreeSet<(&str, &str)> {
        let definer = |path: &Segments| (1..=path.len()).rev().find_map(|end| self.files_by_module.get(&path[..end]));
        let imports = self.mentions().filter_map(|(file, path)| Some((file, definer(&path)?.as_str())));
        imports.filter(|(file, other)| file != other).collect()
    }

    /// `following` has the aliases that led here, since `use name::name` would otherwise lead to itself for ever.
    fn resolve(&self, module: &[String], path: &[String], following: &[Segments]) -> Segments {
        let mut full = module.to_vec();
        for (index, name) in path.iter().enumerate() {
            let next = [&full[..], std::slice::from_ref(name)].concat();
            full = match (name.as_str(), self.aliases.get(&next).filter(|_| !following.contains(&next))) {
                ("self", _) => full,
                ("super", _) => full[..full.len() - 1].into(),
                _ if self.files_by_module.contains_key(&next) => next,
                (_, Some(target)) => self.resolve(&full, target, &[following, &[next]].concat()),
                // It is `crate`, another crate, or an item of this very file.
                _ if index == 0 => vec![name.clone()],
                _ => next,
            };
        }
        full
    }
}
