//! A project that holds nothing but a backend block. Every command that opens a backend first checks the providers in
//! its directory, which takes a second for a large one. Here there are none, and nothing of the user's can change.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::source::Source;
use crate::engine::cli::Engine;
use crate::engine::commands::{Command, Commands, InitFlags, Inputs};
use crate::engine::environment::DEFAULT_DATA_DIR;
use crate::engine::version::Feature;
use crate::files;
use crate::model::backend::Backend;
use crate::model::config::{Config, LOCK_FILE};
use crate::model::hcl::Block;
use crate::model::{backend, hcl, variables};
use crate::system::process::{Finished, Overrides};

/// Version managers look for these in the working directory and in every folder above it.
const VERSION_FILES: [&str; 6] =
    [".terraform-version", ".opentofu-version", ".tfswitchrc", ".tool-versions", "mise.toml", ".mise.toml"];

/// A folder in our scratch space with a backend block, the project's encryption, and the variables that those use.
/// Relative paths lead from it to the same files as from the project.
pub struct ScratchProject<'a> {
    engine: &'a Engine,
    pub dir: PathBuf,
    /// The flags for its variables, if it has any.
    pub variables: Inputs,
    /// Further settings for its commands.
    pub environment: Overrides,
    /// Its block is not the project's, so flags that the user adds to init are not meant for it.
    has_other_block: bool,
}

impl<'a> ScratchProject<'a> {
    /// `variables` are the flags for all of the project's variables. With no `other_block`, it gets the project's own.
    pub fn write(
        engine: &'a Engine,
        source: &Source,
        config: &Config,
        variables: &Inputs,
        other_block: Option<&str>,
    ) -> Result<Self> {
        let root = &config.root;
        let backend_block =
            other_block.map(String::from).or_else(|| root.backend().map(Block::to_string)).unwrap_or_default();
        let encryption: String =
            root.settings().filter(|block| block.kind == "encryption").map(Block::to_string).collect();
        let mut text = format!("terraform {{\n{backend_block}{encryption}}}\n");
        let dir = mirror(
            &config.dir,
            &engine.scratch().new_path("project")?,
            levels_reached(engine, source, config, &text)?,
        )?;
        let mut project = Self {
            engine,
            dir,
            variables: Inputs::default(),
            environment: Overrides::new(),
            has_other_block: other_block.is_some(),
        };
        let with_environment = [&text, engine.environment.get("TF_ENCRYPTION").unwrap_or_default()].concat();
        let uses_values = with_environment.contains("var.") || with_environment.contains("local.");
        if uses_values && engine.has(Feature::VARIABLES_EVERYWHERE)? {
            text.extend(root.blocks_of("variable").chain(root.blocks_of("locals")).map(Block::to_string));
            project.variables = variables.clone();
        } else {
            variables::automatic_files(&project.dir)?.iter().try_for_each(fs::remove_file)?;
        }
        fs::write(project.dir.join("backend.tf"), text)?;
        Ok(project)
    }

    pub fn data_dir(&self) -> PathBuf {
        self.dir.join(DEFAULT_DATA_DIR)
    }

    /// Flags with which init downloads nothing: it is told to take providers from an empty folder.
    pub fn init_flags(&self) -> Result<InitFlags> {
        let no_providers = self.engine.scratch().new_path("no-providers")?;
        fs::create_dir(&no_providers)?;
        Ok(InitFlags { plugin_dirs: vec![no_providers], ..InitFlags::default() })
    }

    /// Returns the backend as the engine understood it.
    pub fn init(&self, commands: &Commands, settings: &Inputs) -> Result<Backend> {
        self.finish_init(&commands.init(&self.init_flags()?, settings, &self.variables))
    }

    /// Init fails over the providers that the state names, but only after it has recorded the backend.
    pub fn finish_init(&self, init: &Command) -> Result<Backend> {
        let outcome = self.run(init);
        Backend::recorded(&self.data_dir())?.map_or_else(|| outcome.map(|_| Backend::default()), Ok)
    }

    pub fn run(&self, command: &Command) -> Result<Finished> {
        self.engine.run_in(
            &self.dir,
            &Command { ignores_user_flags: self.has_other_block, ..command.clone() },
            self.environment.clone(),
        )
    }
}

/// A backend block that leaves all its settings to init.
pub fn empty_block(kind: &str) -> String {
    format!("backend {} {{}}\n", hcl::quote(kind))
}

/// How many folders above the project a relative path can lead, be it in a setting, a file of them or the environment.
fn levels_reached(engine: &Engine, source: &Source, config: &Config, text: &str) -> Result<usize> {
    let record = backend::record_path(&engine.environment.data_dir(&config.dir));
    let mut texts = vec![text.to_string(), serde_json::to_string(&source.backend_config)?];
    texts.extend(source.backend_config_files.iter().chain([&record]).filter_map(|file| hcl::read_text(file)));
    texts.extend(engine.environment.iter().map(|(_, value)| value));
    let is_reached = |levels: &usize| texts.iter().any(|text| text.contains(&"../".repeat(*levels)));
    Ok((1..config.dir.components().count()).take_while(is_reached).count())
}

/// Repeats the path of `project` under `root`, with links to what lies beside it up to `levels` above.
fn mirror(project: &Path, root: &Path, levels: usize) -> Result<PathBuf> {
    let twin_of = |dir: &Path| root.join(dir.strip_prefix("/").unwrap_or(dir));
    fs::create_dir_all(twin_of(project))?;
    for (level, dir) in project.ancestors().enumerate() {
        let names = match level <= levels {
            true => files::file_names(dir)?,
            false => VERSION_FILES.into_iter().filter(|name| dir.join(name).exists()).map(String::from).collect(),
        };
        for name in names {
            let is_engines = name == DEFAULT_DATA_DIR || name == LOCK_FILE || name.contains(".tfstate");
            let is_source =
                [".tf", ".tofu"].iter().any(|extension| name.trim_end_matches(".json").ends_with(extension));
            let link = twin_of(dir).join(&name);
            if (level > 0 || !is_engines && !is_source) && !link.exists() {
                symlink(dir.join(&name), link)?;
            }
        }
    }
    Ok(twin_of(project))
}
