//! The options, checked against each other and with their paths resolved.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::options::{Options, Wanted};
use crate::ansible::call::Mode;
use crate::cycle::picture::Format;
use crate::engine::cli::Engine;
use crate::engine::commands::Commands;
use crate::engine::version::Feature;
use crate::model::address;
use crate::model::address::Pattern;
use crate::model::scope::{Goal, Scope};
use crate::notice::Notice;

pub struct Request {
    /// All paths but `binary_path` are absolute.
    pub options: Options,
    pub mode: Mode,
    pub allow_destroy: Vec<Pattern>,
    pub forget: Vec<Pattern>,
}

pub fn project_dir(typed: &Path) -> Result<PathBuf> {
    let found = typed.canonicalize().ok().filter(|path| path.is_dir());
    found.context(Notice::new("project_path does not exist or is not a directory", format!(": {}", typed.display())))
}

impl Request {
    pub fn new(mut options: Options, mode: Mode) -> Result<Self> {
        // An empty string is what an unset variable in a template gives.
        for path in [&mut options.plan_file, &mut options.state_file, &mut options.log_file, &mut options.graph_file] {
            path.take_if(|path| path.as_os_str().is_empty());
        }
        if options.state == Wanted::Planned && options.plan_file.is_none() {
            bail!(Notice::plain("state is planned but all of the following are missing: plan_file"));
        }
        options.project_path = project_dir(&options.project_path)?;
        let single = [&mut options.plan_file, &mut options.state_file, &mut options.log_file, &mut options.graph_file];
        let lists = [&mut options.variables_files, &mut options.backend_config_files, &mut options.plugin_paths];
        for path in single.into_iter().flatten().chain(lists.into_iter().flatten()) {
            *path = options.project_path.join(&path).components().collect();
        }
        let patterns = |texts: &[String]| texts.iter().map(|text| Pattern::new(text)).collect();
        let request =
            Self { allow_destroy: patterns(&options.allow_destroy), forget: patterns(&options.forget), options, mode };
        request.refuse_conflicts()?;
        request.refuse_malformed_values()?;
        Ok(request)
    }

    pub fn is_absent(&self) -> bool {
        self.options.state == Wanted::Absent
    }

    /// The task plans and applies nothing.
    pub fn is_preview(&self) -> bool {
        self.mode.check || self.options.state == Wanted::Planned
    }

    pub fn supplied_plan(&self) -> Option<&Path> {
        self.options.plan_file.as_deref().filter(|_| self.options.state != Wanted::Planned)
    }

    /// Whether the plan needs generated `moved`, `removed` or `import` blocks.
    pub fn refactors(&self) -> bool {
        let Options { forget, moves, imports, .. } = &self.options;
        !self.is_absent()
            && self.supplied_plan().is_none()
            && !(forget.is_empty() && moves.is_empty() && imports.is_empty())
    }

    pub fn scope(&self) -> Scope {
        let options = &self.options;
        let goal = if options.refresh_only { Goal::RefreshOnly } else { Goal::Converge };
        Scope {
            goal: if self.is_absent() { Goal::Destroy } else { goal },
            targets: options.targets.clone(),
            excludes: options.excludes.clone(),
            replace: options.replace.clone(),
            skips_refresh: !options.refresh,
        }
    }

    pub fn commands(&self) -> Commands {
        let options = &self.options;
        Commands {
            color: !options.no_color,
            skips_lock: !options.lock,
            lock_timeout: options.lock_timeout,
            parallelism: options.parallelism,
            state_file: options.state_file.clone(),
            workspace: None,
        }
    }

    /// Whether an option, or one of the conditions named here, is in use.
    pub fn uses(&self, option: &str) -> bool {
        let options = &self.options;
        match option {
            "state: absent" => self.is_absent(),
            "state: planned" => options.state == Wanted::Planned,
            "refresh: false" => !options.refresh,
            "plan_file" => options.plan_file.is_some(),
            "state_file" => options.state_file.is_some(),
            "init_reconfigure" => options.init_reconfigure,
            "migrate_state" => options.migrate_state,
            "refresh_only" => options.refresh_only,
            "replace_providers" => !options.replace_providers.is_empty(),
            "variables" => !options.variables.is_empty(),
            "variables_files" => !options.variables_files.is_empty(),
            "targets" => !options.targets.is_empty(),
            "excludes" => !options.excludes.is_empty(),
            "replace" => !options.replace.is_empty(),
            "forget" => !options.forget.is_empty(),
            "moves" => !options.moves.is_empty(),
            "imports" => !options.imports.is_empty(),
            "serialize" => !options.serialize.is_empty(),
            _ => unreachable!("{option} is not listed"),
        }
    }

    fn refuse_conflicts(&self) -> Result<()> {
        const ONLY_REFRESHES: &str = "that changes no resource";
        for (first, second, reason) in [
            ("forget", "state: absent", "a destroy would delete what is to be forgotten; forget it in a task before"),
            ("replace", "state: absent", "a destroy creates nothing"),
            ("refresh_only", "state: absent", "one keeps the resources and the other destroys them"),
            ("refresh_only", "refresh: false", "nothing would be left to do"),
            ("replace", "refresh_only", ONLY_REFRESHES),
            ("forget", "refresh_only", ONLY_REFRESHES),
            ("moves", "refresh_only", ONLY_REFRESHES),
            ("imports", "refresh_only", ONLY_REFRESHES),
            ("serialize", "plan_file", "a saved plan can only be applied as a whole"),
            ("targets", "excludes", "the engine takes one or the other"),
            ("migrate_state", "init_reconfigure", "one carries the state over and the other leaves it behind"),
            ("migrate_state", "state_file", "only a backend's own state can be carried over"),
        ] {
            let is_harmless = first == "serialize" && self.uses("state: planned");
            if self.uses(first) && self.uses(second) && !is_harmless {
                bail!(Notice::plain(format!("{first} cannot be used with {second}: {reason}")));
            }
        }
        ensure!(
            self.options.force_init || !self.options.migrate_state,
            Notice::plain("migrate_state needs force_init: true")
        );
        Ok(())
    }

    fn refuse_malformed_values(&self) -> Result<()> {
        let options = &self.options;
        let moved = options.moves.iter().flat_map(|entry| [("moves", &entry.from), ("moves", &entry.to)]);
        for (option, text) in moved.chain(options.imports.iter().map(|entry| ("imports", &entry.to))) {
            ensure!(
                address::is_valid(text),
                Notice::listing(format!("{option} has something that is not an address"), [text])
            );
        }
        ensure!(
            options.replace_providers.values().all(Value::is_string),
            Notice::plain("replace_providers maps addresses to addresses")
        );
        ensure!(options.mutex.as_deref() != Some(""), Notice::plain("mutex must not be empty"));
        if let Some(path) = &options.graph_file {
            Format::of(path).context(Notice::plain("graph_file must end in .svg, .dot or .mmd"))?;
        }
        let needed = match self.supplied_plan() {
            Some(plan) if self.mode.check && !plan.exists() => Vec::new(),
            Some(plan) => vec![("plan_file", plan)],
            None => options.variables_files.iter().map(|file| ("variables_files", file.as_path())).collect(),
        };
        let for_init = options.backend_config_files.iter().filter(|_| options.force_init);
        for (option, path) in needed.into_iter().chain(for_init.map(|file| ("backend_config_files", file.as_path()))) {
            let missing = || Notice::new(format!("Could not find {option}"), format!(" \"{}\"", path.display()));
            ensure!(path.exists() && !path.is_dir(), missing());
        }
        Ok(())
    }

    /// Waits for the engine's version only if an option depends on it.
    pub fn refuse_unsupported(&self, engine: &Engine) -> Result<()> {
        for (option, feature) in [
            ("replace_providers", Feature::PROVIDER_SOURCES),
            ("replace", Feature::REPLACE),
            ("refresh_only", Feature::REFRESH_ONLY),
            ("moves", Feature::MOVED),
            ("imports", Feature::IMPORT),
            ("forget", Feature::REMOVED),
            ("excludes", Feature::EXCLUDE),
        ] {
            if self.uses(option) && !engine.version()?.has(feature) {
                bail!(Notice::plain(format!("{option} needs {feature} or later, and this is {}", engine.version()?)));
            }
        }
        Ok(())
    }

    pub fn refuse_under_terragrunt(&self) -> Result<()> {
        const GENERATE: &str = "write the blocks with a generate block instead";
        for (option, advice) in [
            ("forget", GENERATE),
            ("moves", GENERATE),
            ("imports", GENERATE),
            ("migrate_state", "use `terragrunt backend migrate`"),
        ] {
            ensure!(!self.uses(option), Notice::plain(format!("{option} cannot be used with Terragrunt: {advice}")));
        }
        Ok(())
    }
}
