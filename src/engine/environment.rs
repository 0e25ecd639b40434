//! The environment variables: those that we were started with, and those that the engine is given.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::ancestry::Ancestry;
use super::commands::Command;
use super::user_flags::UserFlags;
use crate::files;
use crate::model::hcl;
use crate::system::lock::Claimant;
use crate::system::process::Overrides;

pub const DEFAULT_DATA_DIR: &str = ".terraform";
/// Linux refuses a longer string in the environment.
const LONGEST_VARIABLE: usize = 128 * 1024 - 64;
const AMPLE_MEMORY: u64 = 4 << 30;

/// The variables as they were when the program started. No other code reads the process's environment.
#[derive(Clone, Default)]
pub struct Environment {
    variables: BTreeMap<OsString, OsString>,
    temp_dir: PathBuf,
    ancestry: Ancestry,
}

impl Environment {
    pub fn capture() -> Self {
        let mut variables = env::vars_os().collect();
        Self { ancestry: Ancestry::take_from(&mut variables), variables, temp_dir: env::temp_dir() }
    }

    #[cfg(test)]
    pub fn of(variables: &[(&str, &str)]) -> Self {
        Self {
            variables: variables.iter().map(|(name, value)| (name.into(), value.into())).collect(),
            ..Self::default()
        }
    }

    /// The value even if it is empty, as a shell would expand it.
    pub fn exactly(&self, name: &str) -> Option<&str> {
        self.variables.get(std::ffi::OsStr::new(name))?.to_str()
    }

    /// The engines take an empty variable for one that is not set.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.exactly(name).filter(|value| !value.is_empty())
    }

    /// `get` as a function, for the model, which may not depend on this type.
    pub fn lookup(&self) -> impl Fn(&str) -> Option<String> {
        |name| self.get(name).map(String::from)
    }

    pub fn path(&self, name: &str) -> Option<&Path> {
        self.variables.get(std::ffi::OsStr::new(name)).filter(|value| !value.is_empty()).map(Path::new)
    }

    /// All variables, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = (String, String)> {
        self.variables.iter().map(|(name, value)| (name.display().to_string(), value.display().to_string()))
    }

    pub fn temp_dir(&self) -> &Path {
        &self.temp_dir
    }

    /// This process as a taker of locks. Tasks that wait for it see `name`.
    pub fn claimant(&self, name: Option<String>) -> Claimant {
        Claimant { name, temp_dir: self.temp_dir.clone(), ancestors: self.ancestry.tasks.clone() }
    }

    /// Where the engine keeps its backend record, providers and modules.
    pub fn data_dir(&self, working_dir: &Path) -> PathBuf {
        working_dir.join(self.path("TF_DATA_DIR").unwrap_or(DEFAULT_DATA_DIR.as_ref()))
    }

    /// The files that an engine may take its CLI configuration from.
    pub fn cli_config_files(&self) -> Vec<PathBuf> {
        let in_home = self.path("HOME").into_iter().flat_map(|home| [home.join(".terraformrc"), home.join(".tofurc")]);
        self.path("TF_CLI_CONFIG_FILE").map(PathBuf::from).into_iter().chain(in_home).collect()
    }

    /// The folder in which all projects share their providers, if there is one.
    pub fn plugin_cache(&self, working_dir: &Path) -> Option<PathBuf> {
        let configured = || {
            // A file that is named in the environment takes the place of the others.
            let files =
                self.cli_config_files().into_iter().take(if self.get("TF_CLI_CONFIG_FILE").is_some() { 1 } else { 2 });
            let setting = |line: &str| {
                let expression = line.trim().strip_prefix("plugin_cache_dir")?.trim().strip_prefix('=')?;
                // Here `${NAME}` is an environment variable, not a template.
                hcl::constant_of(&expression.replace("${", "$${"))
            };
            let typed =
                files.filter_map(|file| hcl::read_text(&file)).find_map(|text| text.lines().find_map(setting))?;
            Some(PathBuf::from(&*shellexpand::env_with_context_no_errors(typed.as_str()?, |name| self.exactly(name))))
        };
        self.path("TF_PLUGIN_CACHE_DIR").map(PathBuf::from).or_else(configured).map(|dir| working_dir.join(dir))
    }

    pub fn workspace(&self) -> Option<&str> {
        self.get("TF_WORKSPACE")
    }

    /// The flags that the user adds to the subcommand `verb` through `TF_CLI_ARGS` and `TF_CLI_ARGS_verb`.
    pub fn flags_for(&self, verb: &str) -> UserFlags {
        let texts = [self.get("TF_CLI_ARGS"), self.get(&flags_variable(verb))];
        let text = texts.into_iter().flatten().collect::<Vec<_>>().join(" ");
        // Text with an open quote stays one word, so that it is not taken for no flags. The engine will refuse it.
        UserFlags(shlex::split(&text).unwrap_or_else(|| vec![text]))
    }

    /// The values that the user gives `flag` through `TF_CLI_ARGS`, for plans, applies and destroys.
    fn user_flag_values(&self, flag: &str) -> Vec<String> {
        ["plan", "apply", "destroy"].iter().flat_map(|verb| self.flags_for(verb).values(flag)).collect()
    }

    /// The input variables that are set through `TF_VAR_name` or through `-var` in `TF_CLI_ARGS`.
    pub fn input_variables(&self) -> Vec<(String, String)> {
        let named = self.iter().filter_map(|(name, value)| Some((name.strip_prefix("TF_VAR_")?.to_string(), value)));
        let flagged = self.user_flag_values("var").into_iter().filter_map(|assignment| {
            assignment.split_once('=').map(|(name, value)| (name.to_string(), value.to_string()))
        });
        named.chain(flagged).collect()
    }

    /// The variable files that are named through `-var-file` in `TF_CLI_ARGS`.
    pub fn variable_files(&self, working_dir: &Path) -> Vec<PathBuf> {
        self.user_flag_values("var-file").iter().map(|name| working_dir.join(name)).collect()
    }

    /// The state file that is named through `-state` in `TF_CLI_ARGS`.
    pub fn state_file(&self, working_dir: &Path) -> Option<PathBuf> {
        self.user_flag_values("state").pop().map(|name| working_dir.join(name))
    }

    /// How the engine's environment differs from ours when it runs `command`, with this much memory free.
    pub fn overrides_for(&self, command: &Command, free_memory: Option<u64>) -> Result<Overrides> {
        let mut overrides = Overrides::new();
        let mut set = |name: &str, value: Option<&str>| overrides.insert(name.into(), value.map(String::from));
        if self.get("CHECKPOINT_DISABLE").is_none() {
            set("CHECKPOINT_DISABLE", Some("1"));
        }
        // Collecting garbage less often trades memory for time; docs/performance.md has the figures. Near the limit
        // the collector runs as often as it must. Each provider inherits it, hence only a share of what is free.
        let is_tuned_by_user = self.get("GOGC").is_some() || self.get("GOMEMLIMIT").is_some();
        if let Some(free) = free_memory.filter(|free| *free >= AMPLE_MEMORY && !is_tuned_by_user) {
            set("GOGC", Some("400"));
            set("GOMEMLIMIT", Some(&(free / 3).to_string()));
        }
        if let Some(dir) = &command.data_dir {
            set("TF_DATA_DIR", Some(&files::text(dir)));
        }
        if let Some(cache) = &command.plugin_cache {
            set("TF_PLUGIN_CACHE_DIR", Some(&files::text(cache)));
        }
        set("TF_WORKSPACE", command.workspace.as_deref());
        if command.answer.is_some() {
            set("TF_INPUT", None);
        }
        if command.ignores_user_flags {
            set(&flags_variable(command.verb), None);
        }
        // Flags meant for every operation, such as -input=false, would make our own helper commands fail.
        if command.ignores_user_flags || !matches!(command.verb, "init" | "plan" | "apply" | "destroy") {
            set("TF_CLI_ARGS", None);
        }
        if !command.hidden_flags.is_empty() {
            let name = flags_variable(command.verb);
            let quoted = command.hidden_flags.iter().map(|flag| format!("'{}'", flag.replace('\'', r#"'"'"'"#)));
            let users = self.get(&name).filter(|_| !command.ignores_user_flags).map(String::from);
            let flags = users.into_iter().chain(quoted).collect::<Vec<_>>().join(" ");
            ensure!(
                flags.len() <= LONGEST_VARIABLE && !flags.contains('\0'),
                "values that only the engine can interpret must go through the environment, which takes \
                 at most 128 KiB and no NUL; put them in a file"
            );
            set(&name, Some(&flags));
        }
        Ok(self.ancestry.pass_on(overrides, |name| self.exactly(name)))
    }
}

fn flags_variable(verb: &str) -> String {
    format!("TF_CLI_ARGS_{}", verb.replace([' ', '-'], "_"))
}
