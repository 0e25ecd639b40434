//! What a task asks for: its options, checked, resolved and sorted by who needs them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::options::{Options, Wanted};
use super::validate;
use super::validate::Shaping;
use crate::ansible::call::Mode;
use crate::engine::cli::Engine;
use crate::engine::commands::Commands;
use crate::engine::version::Feature;
use crate::model::address::Pattern;
use crate::model::scope::{Goal, Scope};
use crate::notice::Notice;
use crate::policy::guard::Guards;
use crate::policy::init::InitPolicy;
use crate::policy::refactor::{Import, Move, Refactors};
use crate::project::init::Footprint;
use crate::project::providers::Replacement;
use crate::project::source::{self, Source};

/// What `state` and `plan_file` mean together. Check mode previews any of these.
#[derive(Debug, PartialEq)]
pub enum Intent {
    Apply,
    Destroy,
    SavePlan(PathBuf),
    /// With `state: absent` too; the guards then let the plan do nothing but delete.
    ApplyPlan(PathBuf),
    Initialize,
    Validate,
}

/// A task whose options agree with each other. All paths but `binary_path` are absolute. No code beyond this file and
/// its checks sees the options as they were typed.
pub struct Request {
    pub intent: Intent,
    pub mode: Mode,
    /// The option `state`, to be returned as it was given.
    pub wanted: Wanted,
    pub binary_path: Option<PathBuf>,
    pub source: Source,
    pub commands: Commands,
    pub init: InitPolicy,
    pub replace_providers: Vec<Replacement>,
    pub scope: Scope,
    /// Empty unless the task makes a plan that they belong in.
    pub refactors: Refactors,
    pub guards: Guards,
    pub serialize: Vec<String>,
    pub purges_workspace: bool,
    pub timeout: Option<Duration>,
    /// Its name, and how long to wait for it.
    pub mutex: Option<(String, Duration)>,
    pub log_file: Option<PathBuf>,
    pub plan_json_file: Option<PathBuf>,
    /// The ID of a lock to release. Never set in check mode.
    pub force_unlock: Option<String>,
    pub graph_file: Option<PathBuf>,
    /// See [`Mode::progress_pipe`]. `None` if the task is to show no progress.
    pub progress_pipe: Option<[u128; 2]>,
    pub hides_sensitive_outputs: bool,
    shaping: Shaping,
}

impl Request {
    pub fn new(mut options: Options, mode: Mode) -> Result<Self> {
        if options.state == Wanted::Planned && options.plan_file.is_none() {
            bail!(Notice::plain("state is planned but all of the following are missing: plan_file"));
        }
        let project = Source::at(&options.project_path)?;
        let single = [
            &mut options.plan_file,
            &mut options.plan_json_file,
            &mut options.state_file,
            &mut options.log_file,
            &mut options.graph_file,
        ];
        let lists = [&mut options.variables_files, &mut options.backend_config_files, &mut options.plugin_paths];
        for path in single.into_iter().flatten().chain(lists.into_iter().flatten()) {
            *path = project.resolve(path);
        }
        validate::refuse_conflicts(&options)?;
        validate::refuse_malformed_values(&options)?;
        let request = Self::sort(options, project.dir, mode);
        request.refuse_missing_files()?;
        Ok(request)
    }

    fn sort(options: Options, dir: PathBuf, mode: Mode) -> Self {
        let shaping = Shaping::of(&options);
        let is_destroy = options.state == Wanted::Absent || options.destroy;
        let intent = match (options.state, options.plan_file) {
            (Wanted::Initialized, _) => Intent::Initialize,
            (Wanted::Validated, _) => Intent::Validate,
            (Wanted::Planned, Some(file)) => Intent::SavePlan(file),
            (_, Some(file)) => Intent::ApplyPlan(file),
            (Wanted::Absent, None) => Intent::Destroy,
            (_, None) => Intent::Apply,
        };
        // Check mode plans afresh if the supplied plan is of no use.
        let makes_plan = matches!(intent, Intent::Apply | Intent::SavePlan(_))
            || mode.check && matches!(intent, Intent::ApplyPlan(_));
        let patterns = |texts: &[String]| texts.iter().map(|text| Pattern::new(text)).collect();
        let refactors = Refactors {
            forget: patterns(&options.forget),
            moves: options.moves.into_iter().map(|entry| Move { from: entry.from, to: entry.to }).collect(),
            imports: options.imports.into_iter().map(|entry| Import { to: entry.to, id: entry.id }).collect(),
        };
        let goal = if options.refresh_only { Goal::RefreshOnly } else { Goal::Converge };
        let replacements = options.replace_providers.into_iter();
        Self {
            mode,
            wanted: options.state,
            binary_path: options.binary_path,
            source: Source {
                dir,
                workspace: options.workspace,
                state_file: options.state_file,
                backend_config: options.backend_config,
                backend_config_files: options.backend_config_files,
                variables: options.variables,
                variables_files: options.variables_files,
                ..Source::default()
            },
            commands: Commands {
                color: !options.no_color,
                skips_lock: !options.lock,
                lock_timeout: options.lock_timeout,
                parallelism: options.parallelism,
                ..Commands::default()
            },
            init: InitPolicy {
                is_allowed: options.force_init || intent == Intent::Initialize,
                is_the_task: intent == Intent::Initialize,
                overwrite: options.overwrite_init,
                reconfigures: options.init_reconfigure,
                upgrades: options.provider_upgrade,
                migrates: options.migrate_state,
                plugin_dirs: options.plugin_paths,
            },
            replace_providers: replacements.filter_map(|(old, new)| Some((old, new.as_str()?.into()))).collect(),
            scope: Scope {
                goal: if is_destroy { Goal::Destroy } else { goal },
                targets: options.targets,
                excludes: options.excludes,
                replace: options.replace,
                skips_refresh: !options.refresh,
            },
            refactors: if makes_plan && !is_destroy { refactors.clone() } else { Refactors::default() },
            guards: Guards {
                is_destroy,
                check_destroy: options.check_destroy,
                check_replace: options.check_replace,
                allow_destroy: patterns(&options.allow_destroy),
                refactors,
                unmatched: Vec::new(),
                is_serialized: !options.serialize.is_empty(),
            },
            serialize: options.serialize,
            purges_workspace: options.state == Wanted::Absent && options.purge_workspace,
            timeout: options.timeout.map(Duration::from_secs),
            mutex: options.mutex.map(|name| (name, Duration::from_secs(options.mutex_timeout))),
            log_file: options.log_file,
            plan_json_file: options.plan_json_file,
            force_unlock: options
                .force_unlock
                .map(|id| id.trim().to_string())
                .filter(|id| !id.is_empty() && !mode.check),
            graph_file: options.graph_file,
            progress_pipe: mode.progress_pipe.filter(|_| options.progress && !mode.no_log),
            hides_sensitive_outputs: options.hide_sensitive_outputs,
            shaping,
            intent,
        }
    }

    /// The task applies nothing.
    pub fn is_preview(&self) -> bool {
        self.mode.check || matches!(self.intent, Intent::SavePlan(_))
    }

    /// Whether `state: absent` takes a plan, instead of the engine's `destroy`.
    pub fn destroys_by_plan(&self) -> bool {
        self.mode.check || !self.serialize.is_empty() || self.plan_json_file.is_some()
    }

    pub fn footprint(&self) -> Footprint {
        match self.wanted {
            _ if self.mode.check => Footprint::Nothing,
            Wanted::Absent => Footprint::NoWorkspace,
            Wanted::Planned if self.guards.is_destroy => Footprint::NoStateNorWorkspace,
            Wanted::Planned | Wanted::Validated => Footprint::NoState,
            Wanted::Present | Wanted::Initialized => Footprint::Anything,
        }
    }

    /// The options in use that say what to plan, and so mean nothing beside a supplied plan.
    pub fn shaping_options(&self) -> impl Iterator<Item = &'static str> {
        let Shaping { targets, excludes, replace, no_refresh, refresh_only, forget, moves, imports } = self.shaping;
        let files = ("variables_files", !self.source.variables_files.is_empty());
        [files, targets, excludes, replace, no_refresh, refresh_only, forget, moves, imports]
            .into_iter()
            .filter_map(|(name, is_used)| is_used.then_some(name))
    }

    fn refuse_missing_files(&self) -> Result<()> {
        let needed: Vec<(&str, &Path)> = match &self.intent {
            Intent::ApplyPlan(plan) if self.mode.check && !plan.exists() => Vec::new(),
            Intent::ApplyPlan(plan) => vec![("plan_file", plan)],
            _ => self.source.variables_files.iter().map(|file| ("variables_files", file.as_path())).collect(),
        };
        let for_init = self.source.backend_config_files.iter().filter(|_| self.init.is_allowed);
        for (option, path) in needed.into_iter().chain(for_init.map(|file| ("backend_config_files", file.as_path()))) {
            source::require_file(option, path).map_err(|missing| match option {
                "plan_file" => {
                    missing.and("Save one with state: planned, or drop plan_file to plan and apply in one task")
                }
                _ => missing,
            })?;
        }
        Ok(())
    }

    /// Waits for the engine's version only if an option depends on it.
    pub fn refuse_unsupported(&self, engine: &Engine) -> Result<()> {
        let shaping = &self.shaping;
        for ((option, is_used), feature) in [
            (("replace_providers", !self.replace_providers.is_empty()), Feature::PROVIDER_SOURCES),
            (shaping.replace, Feature::REPLACE),
            (shaping.refresh_only, Feature::REFRESH_ONLY),
            (shaping.moves, Feature::MOVED),
            (shaping.imports, Feature::IMPORT),
            (shaping.forget, Feature::REMOVED),
            (shaping.excludes, Feature::EXCLUDE),
        ] {
            if is_used && !engine.has(feature)? {
                bail!(Notice::plain(format!("{option} needs {feature} or later, and this is {}", engine.version()?)));
            }
        }
        Ok(())
    }

    /// These options write to the project, and Terragrunt runs the engine in a copy of that.
    pub fn refuse_under_terragrunt(&self) -> Result<()> {
        const GENERATE: &str = "write the blocks with a generate block instead";
        for ((option, is_used), advice) in [
            (self.shaping.forget, GENERATE),
            (self.shaping.moves, GENERATE),
            (self.shaping.imports, GENERATE),
            (("migrate_state", self.init.migrates), "use `terragrunt backend migrate`"),
        ] {
            ensure!(!is_used, Notice::plain(format!("{option} cannot be used with Terragrunt: {advice}")));
        }
        Ok(())
    }
}
