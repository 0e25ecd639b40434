//! Finds the engine and runs its commands in the right environment.

use std::cell::{Cell, OnceCell};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs, path};

use anyhow::{Context, Result, bail, ensure};

use super::commands::{Command, Commands};
use super::terragrunt;
use super::version::Version;
use crate::files;
use crate::system::process;
use crate::system::process::{Finished, Invocation, Runner, Running};

pub const DEFAULT_DATA_DIR: &str = ".terraform";
/// Linux refuses a longer string in the environment.
const LONGEST_VARIABLE: usize = 128 * 1024 - 64;
/// Every engine is larger, and every known shim that bears an engine's name is smaller.
const SMALLEST_ENGINE: u64 = 30 << 20;

/// A command that the engine could not carry out.
#[derive(Debug)]
pub struct Failure {
    pub verb: &'static str,
    pub run: Finished,
    pub is_query: bool,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.verb {
            "plan" => write!(f, "Terraform plan could not be created")?,
            verb => write!(f, "Terraform {verb} failed")?,
        }
        if self.run.rc < 0 { write!(f, ": the engine was killed by signal {}", -self.run.rc) } else { Ok(()) }
    }
}

impl std::error::Error for Failure {}

impl Failure {
    pub fn of(command: &Command, run: Finished) -> Self {
        Self { verb: command.verb, is_query: command.is_query(), run }
    }

    pub fn unless_ok(command: &Command, run: Finished) -> Result<Finished> {
        if run.rc == 0 { Ok(run) } else { Err(Self::of(command, run).into()) }
    }
}

pub struct Engine {
    version_query: Cell<Option<Running>>,
    version: OnceCell<Version>,
    unit: OnceCell<terragrunt::Unit>,
    pub program: PathBuf,
    pub project: PathBuf,
    pub is_terragrunt: bool,
    pub runner: Runner,
}

impl Engine {
    pub fn find(binary_path: Option<&Path>, project: &Path) -> Result<Self> {
        let program = locate(binary_path, project)?;
        Ok(Self {
            version_query: Cell::default(),
            version: OnceCell::new(),
            unit: OnceCell::new(),
            is_terragrunt: real_name(&program).starts_with("terragrunt") || program.ends_with("terragrunt"),
            program,
            project: project.into(),
            runner: Runner::default(),
        })
    }

    /// Stays the same for as long as the version does. `None` for a shim, which may choose anew on every call.
    pub fn identity(&self) -> Option<String> {
        let file = fs::metadata(&self.program).ok()?;
        let name = real_name(&self.program);
        let is_engine = file.size() >= SMALLEST_ENGINE && (name.starts_with("terraform") || name.starts_with("tofu"));
        is_engine
            .then(|| format!("{}:{}:{}:{}.{}", file.dev(), file.ino(), file.size(), file.mtime(), file.mtime_nsec()))
    }

    pub fn assume_version(&self, version: Version) {
        let _ = self.version.set(version);
    }

    /// Asks in the background, so that the answer is there by the time it is needed.
    pub fn ask_version(&self) -> Result<()> {
        if self.version.get().is_none() {
            let mut command = Commands::default().version();
            if self.is_terragrunt {
                command.args = terragrunt::GENERATE_AND_TELL_VERSION.map(String::from).into();
            }
            let query = self.version_query.take().map_or_else(|| self.start(&command), Ok)?;
            self.version_query.set(Some(query));
        }
        Ok(())
    }

    pub fn version(&self) -> Result<&Version> {
        self.ask_version()?;
        self.collect_version()?;
        self.version.get().context("the engine's version is unknown")
    }

    /// The version if it has been asked for, without starting a process.
    pub fn known_version(&self) -> Option<&Version> {
        self.collect_version().ok().and(self.version.get())
    }

    fn collect_version(&self) -> Result<()> {
        let Some(query) = self.version_query.take() else { return Ok(()) };
        let run = Failure::unless_ok(&Commands::default().version(), query.wait())?;
        let version = Version::parse(&String::from_utf8_lossy(&fs::read(run.stdout)?));
        self.assume_version(version.with_context(|| {
            format!("{} is neither Terraform nor OpenTofu: `version` names neither", self.program.display())
        })?);
        Ok(())
    }

    /// Where the engine runs: the project, or Terragrunt's copy of it.
    pub fn working_dir(&self) -> Result<PathBuf> {
        if !self.is_terragrunt {
            return Ok(self.project.clone());
        }
        self.version()?;
        terragrunt::working_dir(&self.ask_terragrunt("info print")?.stdout, &self.project)
    }

    /// The unit's configuration. Asking for it copies nothing into the cache.
    pub fn unit(&self) -> Result<&terragrunt::Unit> {
        if let Some(unit) = self.unit.get() {
            return Ok(unit);
        }
        let unit = terragrunt::Unit::read(&self.ask_terragrunt("render --json")?.stdout)?;
        Ok(self.unit.get_or_init(|| unit))
    }

    fn ask_terragrunt(&self, question: &'static str) -> Result<Finished> {
        let command = Commands::default().bare(question);
        Failure::unless_ok(
            &command,
            self.spawn(command.args.clone(), &self.project, environment(&command, true)?)?.wait(),
        )
    }

    pub fn start(&self, command: &Command) -> Result<Running> {
        if self.is_terragrunt {
            terragrunt::refuse_stale_state(&self.project, || self.unit())?;
        }
        self.spawn(self.args(command), &self.project, environment(command, self.is_terragrunt)?)
    }

    pub fn run(&self, command: &Command) -> Result<Finished> {
        Failure::unless_ok(command, self.start(command)?.wait())
    }

    /// Runs in another folder, with a data directory of its own.
    pub fn run_in(&self, dir: &Path, command: &Command) -> Result<Finished> {
        let mut env = environment(command, false)?;
        env.push(("TF_DATA_DIR".into(), None));
        Failure::unless_ok(command, self.spawn(command.args.clone(), dir, env)?.wait())
    }

    pub fn command_line(&self, command: &Command) -> String {
        process::command_line(&self.program, &self.args(command))
    }

    fn args(&self, command: &Command) -> Vec<String> {
        let prefix: &[&str] = if self.is_terragrunt { &["run", "--"] } else { &[] };
        prefix.iter().map(|word| word.to_string()).chain(command.args.iter().cloned()).collect()
    }

    fn spawn(&self, args: Vec<String>, dir: &Path, env: Vec<(String, Option<String>)>) -> Result<Running> {
        self.runner.start(&Invocation {
            program: &self.program,
            args,
            dir,
            env,
            forwards_interrupt: self.is_terragrunt,
        })
    }
}

fn real_name(program: &Path) -> String {
    let real = program.canonicalize().unwrap_or_default();
    real.file_name().unwrap_or_default().to_string_lossy().into()
}

fn locate(binary_path: Option<&Path>, project: &Path) -> Result<PathBuf> {
    // Ansible looks in these too.
    let search = format!("{}:/sbin:/usr/sbin:/usr/local/sbin", env::var("PATH").unwrap_or_default());
    let on_path = |name: &Path| which::which_in_global(name, Some(&search)).ok()?.next();
    let found = match binary_path {
        None => on_path("terraform".as_ref())
            .or_else(|| on_path("tofu".as_ref()))
            .context("found neither terraform nor tofu on PATH; install one or set binary_path")?,
        Some(name) if !files::text(name).contains('/') => {
            on_path(name).with_context(|| format!("binary_path: found no {} on PATH", name.display()))?
        }
        Some(path) => match [project.join(path), path.into()].into_iter().find(|candidate| candidate.is_file()) {
            Some(found) => found,
            None => bail!("binary_path: {} does not exist or is not a file", path.display()),
        },
    };
    // Not resolved further: a version manager's shim goes by the name that it is called with.
    Ok(path::absolute(found)?)
}

/// The flags that the user gives `verb` through the environment.
pub fn ambient_flags(verb: &str) -> String {
    ["TF_CLI_ARGS".into(), flags_variable(verb)].map(|name| env::var(name).unwrap_or_default()).join(" ").trim().into()
}

fn flags_variable(verb: &str) -> String {
    format!("TF_CLI_ARGS_{}", verb.replace([' ', '-'], "_"))
}

fn environment(command: &Command, is_terragrunt: bool) -> Result<Vec<(String, Option<String>)>> {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let mut settings = Vec::new();
    let mut set = |name: &str, value: Option<&str>| settings.push((name.to_string(), value.map(String::from)));
    if !is_set("CHECKPOINT_DISABLE") {
        set("CHECKPOINT_DISABLE", Some("1"));
    }
    // Collecting garbage less often trades memory for time; docs/performance.md has the figures.
    if !is_set("GOGC") && !is_set("GOMEMLIMIT") {
        set("GOGC", Some("400"));
    }
    if let Some(workspace) = &command.workspace {
        set("TF_WORKSPACE", Some(workspace));
    }
    // Flags meant for every operation, such as -input=false, would make our own helper commands fail.
    if !matches!(command.verb, "init" | "plan" | "apply" | "destroy") {
        set("TF_CLI_ARGS", None);
    }
    if !command.hidden_flags.is_empty() {
        let name = flags_variable(command.verb);
        let quoted = command.hidden_flags.iter().map(|flag| format!("'{}'", flag.replace('\'', r#"'"'"'"#)));
        let flags = env::var(&name).into_iter().chain(quoted).collect::<Vec<_>>().join(" ");
        ensure!(
            flags.len() <= LONGEST_VARIABLE && !flags.contains('\0'),
            "values that only the engine can interpret must go through the environment, which takes \
             at most 128 KiB and no NUL; put them in a file"
        );
        set(&name, Some(&flags));
    }
    if is_terragrunt {
        terragrunt::ENVIRONMENT.iter().for_each(|(name, value)| set(name, Some(value)));
    }
    Ok(settings)
}

pub fn data_dir(working_dir: &Path) -> PathBuf {
    working_dir.join(env::var_os("TF_DATA_DIR").filter(|dir| !dir.is_empty()).unwrap_or(DEFAULT_DATA_DIR.into()))
}
