//! The arguments of each subcommand. Nothing here runs anything.

use std::path::{Path, PathBuf};

use super::user_flags::UserFlags;
use crate::files;
use crate::model::scope::{Goal, Scope};

/// Flags that carry the user's values: the names of private files, and what only the engine can interpret.
#[derive(Clone, Default)]
pub struct Inputs {
    pub flags: Vec<String>,
    /// These hold the values themselves, so they travel in the environment.
    pub hidden_flags: Vec<String>,
}

/// One subcommand with its arguments, which hold none of the user's values.
#[derive(Clone)]
pub struct Command {
    pub verb: &'static str,
    pub args: Vec<String>,
    pub hidden_flags: Vec<String>,
    /// `None` leaves the directory's selection in force.
    pub workspace: Option<String>,
    /// A plugin cache to use instead of the user's.
    pub plugin_cache: Option<PathBuf>,
    /// A line for standard input, in case the engine asks a question.
    pub answer: Option<String>,
    /// It runs without the user's `TF_CLI_ARGS`, because it is for another backend than the one that those were written
    /// for.
    pub ignores_user_flags: bool,
    /// A data directory to use instead of the project's.
    pub data_dir: Option<PathBuf>,
}

/// How init is to treat the backend and the providers.
#[derive(Clone, Default)]
pub struct InitFlags {
    pub reconfigure: bool,
    pub upgrade: bool,
    pub copy_state: bool,
    pub skips_backend: bool,
    pub plugin_dirs: Vec<PathBuf>,
}

/// The settings that all commands of a task share.
#[derive(Clone, Default)]
pub struct Commands {
    pub color: bool,
    pub skips_lock: bool,
    pub lock_timeout: Option<u64>,
    /// The engine is not to wait for its own lock, whatever `lock_timeout` says.
    pub is_impatient: bool,
    pub parallelism: Option<u64>,
    pub state_file: Option<PathBuf>,
    pub workspace: Option<String>,
}

impl Command {
    fn with(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    fn when(self, wanted: bool, flag: &str) -> Self {
        self.with(wanted.then_some(flag))
    }

    fn each(self, flag: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        self.with(values.into_iter().map(|value| format!("{flag}={}", value.to_string())))
    }

    fn inputs(mut self, inputs: &Inputs) -> Self {
        self.hidden_flags.extend_from_slice(&inputs.hidden_flags);
        self.with(&inputs.flags)
    }

    fn scope(self, scope: &Scope) -> Self {
        self.when(scope.skips_refresh, "-refresh=false")
            .each("-target", &scope.targets)
            .each("-exclude", &scope.excludes)
            .each("-replace", &scope.replace)
    }

    /// Whether it is sure to write no state, given the flags that the user may have added to it.
    pub fn writes_no_state(&self, user_flags: &UserFlags) -> bool {
        let migrates = |word: &String| word.contains("-force-copy") || word.contains("-migrate-state");
        match self.verb {
            "init" => !self.args.iter().chain(&user_flags.0).any(migrates),
            verb => self.is_query() || matches!(verb, "plan" | "validate" | "info print"),
        }
    }

    /// Whether it only answers a question of ours. Such an answer holds secrets and is never shown.
    pub fn is_query(&self) -> bool {
        matches!(
            self.verb,
            "version" | "show" | "graph" | "output" | "state pull" | "state list" | "workspace list" | "render --json"
        )
    }
}

impl Commands {
    pub fn in_workspace(&self, workspace: Option<&str>) -> Self {
        Self { workspace: workspace.map(String::from), ..self.clone() }
    }

    pub fn bare(&self, verb: &'static str) -> Command {
        let args = verb.split(' ').map(String::from).collect();
        Command {
            verb,
            args,
            hidden_flags: Vec::new(),
            workspace: self.workspace.clone(),
            plugin_cache: None,
            answer: None,
            ignores_user_flags: false,
            data_dir: None,
        }
    }

    fn start(&self, verb: &'static str) -> Command {
        self.bare(verb).when(!self.color, "-no-color")
    }

    fn lock_timeout(&self, command: Command) -> Command {
        command.each(
            "-lock-timeout",
            self.lock_timeout.filter(|_| !self.is_impatient).map(|seconds| format!("{seconds}s")),
        )
    }

    fn locking(&self, command: Command) -> Command {
        self.lock_timeout(command.each("-lock", [!self.skips_lock]))
    }

    fn on_state_file(&self, command: Command) -> Command {
        command.each("-state", self.state_file.as_deref().map(Path::display))
    }

    fn operation(&self, command: Command) -> Command {
        self.on_state_file(self.locking(command).each("-parallelism", self.parallelism))
    }

    pub fn init(&self, flags: &InitFlags, backend: &Inputs, variables: &Inputs) -> Command {
        // Terraform 0.15 to 1.0.9 refuses the locking flags for init, so `-lock=true`, the default, is left out.
        self.lock_timeout(self.start("init").with(["-input=false"]).when(self.skips_lock, "-lock=false"))
            .when(flags.reconfigure, "-reconfigure")
            .when(flags.upgrade, "-upgrade")
            .when(flags.skips_backend, "-backend=false")
            .when(flags.copy_state, "-force-copy")
            .each("-plugin-dir", flags.plugin_dirs.iter().map(|dir| dir.display()))
            .inputs(backend)
            .inputs(variables)
    }

    pub fn plan(&self, scope: &Scope, variables: &Inputs, out: &Path) -> Command {
        self.operation(self.start("plan").with(["-input=false", "-detailed-exitcode"]))
            .when(scope.goal == Goal::Destroy, "-destroy")
            .when(scope.goal == Goal::RefreshOnly, "-refresh-only")
            .scope(scope)
            .inputs(variables)
            .with(["-out".into(), files::text(out)])
    }

    pub fn apply(&self, variables: &Inputs, plan: &Path) -> Command {
        let command = self.operation(self.start("apply").with(["-input=false", "-auto-approve"]));
        command.inputs(variables).with([files::text(plan)])
    }

    /// This has no `-auto-approve`: with that flag, OpenTofu and Terraform before 1.11 never confirm a saved run. The
    /// "yes" is for the one question that the engine may ask, whether to cancel the run after an interrupt.
    pub fn apply_remote_run(&self, plan: &Path) -> Command {
        let command = self.operation(self.start("apply").with(["-input=false"])).with([files::text(plan)]);
        Command { answer: Some("yes".into()), ..command }
    }

    /// An init that asks which workspace to select or to create.
    pub fn init_answering(&self, flags: &InitFlags, variables: &Inputs, answer: &str) -> Command {
        Command { answer: Some(answer.into()), ..self.init(flags, &Inputs::default(), variables).with(["-input=true"]) }
    }

    pub fn validate(&self, variables: &Inputs) -> Command {
        self.start("validate").inputs(variables)
    }

    pub fn force_unlock(&self, variables: &Inputs, id: &str) -> Command {
        self.start("force-unlock").with(["-force"]).inputs(variables).with(["--", id])
    }

    pub fn workspace_new(&self, variables: &Inputs, name: &str) -> Command {
        self.start("workspace new").inputs(variables).with(["--", name])
    }

    pub fn destroy(&self, scope: &Scope, variables: &Inputs) -> Command {
        self.operation(self.start("destroy").with(["-auto-approve"]))
            .with(["-input=false"])
            .scope(scope)
            .inputs(variables)
    }

    pub fn show_json(&self, variables: &Inputs, plan: &Path) -> Command {
        self.bare("show").with(["-no-color", "-json"]).inputs(variables).with([files::text(plan)])
    }

    pub fn show_text(&self, variables: &Inputs, plan: &Path) -> Command {
        self.start("show").inputs(variables).with([files::text(plan)])
    }

    pub fn apply_graph(&self, variables: &Inputs, plan: &Path, has_plan_flag: bool) -> Command {
        let plan = format!("{}{}", if has_plan_flag { "-plan=" } else { "" }, plan.display());
        self.bare("graph").with(["-no-color", "-type=apply"]).inputs(variables).with([plan])
    }

    pub fn output(&self, variables: &Inputs) -> Command {
        self.on_state_file(self.bare("output").with(["-no-color", "-json"])).inputs(variables)
    }

    pub fn state_pull(&self, variables: &Inputs) -> Command {
        self.start("state pull").inputs(variables)
    }

    /// Only for messages: pushing a state is the user's decision.
    pub fn state_push(&self, file: &Path) -> Command {
        self.bare("state push").with([files::text(file)])
    }

    pub fn state_list(&self, variables: &Inputs) -> Command {
        self.start("state list").inputs(variables)
    }

    pub fn replace_provider(&self, variables: &Inputs, old: &str, new: &str) -> Command {
        let command = self.locking(self.start("state replace-provider").with(["-auto-approve"]));
        self.on_state_file(command).inputs(variables).with(["--", old, new])
    }

    pub fn workspace_list(&self, variables: &Inputs) -> Command {
        self.bare("workspace list").with(["-no-color"]).inputs(variables)
    }

    pub fn workspace_delete(&self, variables: &Inputs, name: &str) -> Command {
        self.locking(self.start("workspace delete")).inputs(variables).with(["--", name])
    }
}
