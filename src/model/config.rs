//! The configuration on disk, as far as we can read it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Deserialize;

use super::address::qualified;
use super::hcl;
use super::hcl::{Attribute, Block, Body};
use crate::files;

/// Holds the blocks for `forget`, `moves` and `imports` while a plan is made.
pub const GENERATED_FILE: &str = "ansible-terraform-generated.tf";

pub const LOCK_FILE: &str = ".terraform.lock.hcl";

/// One `.tf` or `.tofu` file, in either syntax.
pub struct SourceFile {
    pub path: PathBuf,
    pub is_override: bool,
    /// `None` if our parser cannot read it.
    pub body: Option<Body>,
}

/// The files of one folder, overrides last. A folder that cannot be listed stands as one file that cannot be read.
pub struct Module {
    pub files: Vec<SourceFile>,
}

/// A module in its place in the tree.
pub struct ModuleCall {
    /// `module.a.module.b`; empty for the root.
    pub address: String,
    /// Empty for the root, and where it is not a constant.
    pub source: String,
    pub dir: PathBuf,
    pub module: Rc<Module>,
}

/// A root module, from which the modules that it calls can be read.
#[derive(Clone)]
pub struct Config {
    pub dir: PathBuf,
    pub root: Rc<Module>,
    /// Whether the engine is OpenTofu, which prefers a `.tofu` file to a `.tf` file of the same name.
    is_tofu: Rc<dyn Fn() -> bool>,
}

impl Module {
    /// `is_tofu` may have to wait for a process, so it is asked only if there are `.tofu` files.
    fn read(dir: &Path, is_tofu: &dyn Fn() -> bool) -> Self {
        let Ok(names) = files::file_names(dir) else {
            return Self { files: vec![SourceFile { path: dir.into(), is_override: true, body: None }] };
        };
        let reads_tofu_files =
            names.iter().any(|name| name.ends_with(".tofu") || name.ends_with(".tofu.json")) && is_tofu();
        let mut files = Vec::new();
        for name in &names {
            let (stem, json) = name.strip_suffix(".json").map_or((name.as_str(), ""), |stem| (stem, ".json"));
            let Some((base, extension)) = stem.rsplit_once('.') else { continue };
            let is_read = match extension {
                "tf" => !(reads_tofu_files && names.contains(&format!("{base}.tofu{json}"))),
                "tofu" => reads_tofu_files,
                _ => false,
            };
            if is_read && !name.starts_with('.') && name != GENERATED_FILE {
                let path = dir.join(name);
                let is_override = base == "override" || base.ends_with("_override");
                files.push(SourceFile { body: Body::read_config(&path), path, is_override });
            }
        }
        let (overrides, mut files): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| file.is_override);
        files.extend(overrides);
        Self { files }
    }

    pub fn is_wholly_read(&self) -> bool {
        self.files.iter().all(|file| file.body.is_some())
    }

    pub fn blocks(&self) -> impl Iterator<Item = (&SourceFile, &Block)> {
        self.files
            .iter()
            .flat_map(|file| file.body.iter().flat_map(|body| &body.blocks).map(move |block| (file, block)))
    }

    pub fn blocks_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks().map(|(_, block)| block).filter(move |block| block.kind == kind)
    }

    /// The blocks inside `terraform` blocks.
    pub fn settings(&self) -> impl Iterator<Item = &Block> {
        self.blocks_of("terraform").flat_map(|block| &block.body.blocks)
    }

    /// The `backend` or `cloud` block in force.
    pub fn backend(&self) -> Option<&Block> {
        self.settings().filter(|block| matches!(block.kind.as_str(), "backend" | "cloud" | "state_store")).last()
    }

    pub fn may_have_backend(&self) -> bool {
        self.backend().is_some() || !self.is_wholly_read()
    }

    /// OpenTofu lets variables choose the state.
    pub fn may_have_variable_backend(&self) -> bool {
        let has_expression = |block: &Block| block.body.all_attributes().iter().any(|setting| setting.value.is_none());
        let may_hide_one = |file: &SourceFile| {
            file.body.is_none() && hcl::read_text(&file.path).is_none_or(|text| text.contains("backend"))
        };
        self.backend().is_some_and(has_expression) || self.files.iter().any(may_hide_one)
    }

    /// The providers that it needs installed, each by the last part of its address.
    pub fn provider_types(&self) -> BTreeSet<String> {
        let required =
            self.settings().filter(|block| block.kind == "required_providers").flat_map(|block| &block.body.attributes);
        let type_of =
            |entry: &Attribute| Some(entry.value.as_ref()?["source"].as_str()?.rsplit('/').next()?.to_lowercase());
        let mut types: HashMap<&str, String> =
            required.map(|entry| (entry.name.as_str(), type_of(entry).unwrap_or(entry.name.clone()))).collect();
        for (_, block) in self.blocks() {
            let name = match block.kind.as_str() {
                "provider" => block.name(),
                "resource" | "data" | "ephemeral" if block.body.attribute("provider").is_none() => {
                    block.implied_provider()
                }
                _ => continue,
            };
            types.entry(name).or_insert(name.into());
        }
        // The provider `terraform` is built in.
        types.into_values().filter(|name| name != "terraform").collect()
    }

    /// The source of each module call, in order of name.
    fn calls(&self) -> Vec<(&str, &str)> {
        let mut sources = BTreeMap::new();
        for block in self.blocks_of("module") {
            let source = sources.entry(block.name()).or_insert("");
            *source = block.body.text("source").unwrap_or(source);
        }
        sources.into_iter().collect()
    }
}

impl Config {
    /// No configuration at all, for a reader that names its backend by itself.
    pub fn empty(dir: &Path) -> Self {
        Self { dir: dir.into(), root: Rc::new(Module { files: Vec::new() }), is_tofu: Rc::new(|| false) }
    }

    pub fn read(dir: &Path, is_tofu: impl Fn() -> bool + 'static) -> Self {
        Self { dir: dir.into(), root: Rc::new(Module::read(dir, &is_tofu)), is_tofu: Rc::new(is_tofu) }
    }

    /// The root and all local modules, and with a data directory also those that init installed there.
    pub fn tree(&self, data_dir: Option<&Path>) -> Vec<ModuleCall> {
        let installed = data_dir.map(installed_modules).unwrap_or_default();
        let mut modules = HashMap::new();
        let root = ModuleCall {
            address: String::new(),
            source: String::new(),
            dir: self.dir.clone(),
            module: self.root.clone(),
        };
        let mut pending = vec![(root, String::new(), Vec::new())];
        let mut tree = Vec::new();
        while let Some((parent, key, mut ancestors)) = pending.pop() {
            ancestors.push(parent.dir.clone());
            for (name, source) in parent.module.calls() {
                let key = qualified(&key, name);
                let is_local = source.starts_with("./") || source.starts_with("../");
                let dir = if is_local {
                    Some(parent.dir.join(source))
                } else {
                    installed.get(&key).map(|dir| self.dir.join(dir))
                };
                let Some(dir) = dir.and_then(|dir| dir.canonicalize().ok()).filter(|dir| !ancestors.contains(dir))
                else {
                    continue;
                };
                let module = modules.entry(dir.clone()).or_insert_with(|| Rc::new(Module::read(&dir, &*self.is_tofu)));
                let address = qualified(&parent.address, &format!("module.{name}"));
                pending.push((
                    ModuleCall { address, source: source.into(), dir, module: module.clone() },
                    key,
                    ancestors.clone(),
                ));
            }
            tree.push(parent);
        }
        tree
    }

    /// Changes whenever the configuration changes in a way that init could act on.
    pub fn init_digest(&self) -> String {
        let mut parts = BTreeSet::new();
        for call in self.tree(None) {
            for file in call.module.files.iter().filter(|file| file.body.is_none()) {
                parts.insert(files::digest([fs::read(&file.path).unwrap_or_default()]));
            }
            for (_, block) in call.module.blocks() {
                let source = |name| block.body.attribute(name).map_or("", |attribute| attribute.source.as_str());
                let part = match block.kind.as_str() {
                    "terraform" => block.to_string(),
                    "module" | "provider" => format!("{} {} {}", block.name(), source("source"), source("version")),
                    "resource" | "data" | "ephemeral" => {
                        format!("{} {}", block.implied_provider(), source("provider"))
                    }
                    _ => continue,
                };
                parts.insert(format!("{} {part}", call.address));
            }
        }
        files::digest(parts)
    }

    /// Whether variables may be needed before the plan: in a module source, the backend or encryption.
    pub fn may_use_variables_early(&self) -> bool {
        let settings = self.root.settings().filter(|block| block.kind != "required_providers");
        !self.root.is_wholly_read()
            || self.root.blocks_of("module").next().is_some()
            || settings.flat_map(|block| block.body.all_attributes()).any(|attribute| attribute.value.is_none())
    }
}

pub fn module_manifest(data_dir: &Path) -> PathBuf {
    data_dir.join("modules/modules.json")
}

fn installed_modules(data_dir: &Path) -> HashMap<String, PathBuf> {
    #[derive(Default, Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Manifest {
        modules: Vec<Installed>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Installed {
        key: String,
        dir: PathBuf,
    }
    // Without it the engine refuses to plan, and asks for init.
    let manifest: Manifest = files::read_cache(&module_manifest(data_dir)).unwrap_or_default();
    manifest.modules.into_iter().map(|module| (module.key, module.dir)).collect()
}
