//! Finds the program to run, and answers what follows from its being Terragrunt or not.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, path};

use anyhow::{Context, Result, bail};

use super::environment::Environment;
use crate::files;
use crate::system::process::Overrides;

/// Every engine is larger, and every known shim that bears an engine's name is smaller.
const SMALLEST_ENGINE: u64 = 30 << 20;

const TERRAGRUNT_SETTINGS: [(&str, &str); 6] = [
    ("TG_TF_FORWARD_STDOUT", "true"),
    ("TG_NON_INTERACTIVE", "true"),
    ("TG_NO_COLOR", "true"),
    ("TG_LOG_LEVEL", "error"),
    ("TG_NO_AUTO_INIT", "true"),
    ("TG_NO_AUTO_APPROVE", "true"),
];

/// How the engine is started.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Launcher {
    /// The program is the engine, or a shim that passes everything on to it.
    Direct,
    /// The program copies the project to a cache, adds files, flags and variables, and runs the engine there.
    Terragrunt,
}

impl Launcher {
    pub fn of(program: &Path) -> Self {
        let is_terragrunt = real_name(program).starts_with("terragrunt") || program.ends_with("terragrunt");
        if is_terragrunt { Self::Terragrunt } else { Self::Direct }
    }

    /// Whether we can see everything that init depends on.
    pub fn may_skip_init(self) -> bool {
        self == Self::Direct
    }

    /// Whether two commands may run in one project at once. Every Terragrunt call rewrites its cache.
    pub fn allows_overlap(self) -> bool {
        self == Self::Direct
    }

    /// Whether the engine may get flags that we do not see, such as `-target`.
    pub fn may_add_flags(self) -> bool {
        self == Self::Terragrunt
    }

    /// Whether the output may hold text from other programs, such as hooks.
    pub fn adds_output(self) -> bool {
        self == Self::Terragrunt
    }

    /// Whether the engine runs in a copy of the project, where files that we write would not reach it.
    pub fn runs_in_copy(self) -> bool {
        self == Self::Terragrunt
    }

    /// Whether the program passes an interrupt on by itself, so that the engine must not get one from us too.
    pub fn forwards_interrupt(self) -> bool {
        self == Self::Terragrunt
    }

    /// The program's arguments that give the engine `args`.
    pub fn arguments(self, args: &[String]) -> Vec<String> {
        let prefix: &[&str] = if self == Self::Terragrunt { &["run", "--"] } else { &[] };
        prefix.iter().map(|word| word.to_string()).chain(args.iter().cloned()).collect()
    }

    /// Terragrunt writes a unit's generated files before `show`, but not before `version` or `info print`.
    pub fn version_arguments(self) -> &'static [&'static str] {
        if self == Self::Terragrunt { &["show", "-version"] } else { &["version"] }
    }

    /// Settings that make the program pass the engine's output through, and do nothing unasked.
    pub fn overrides(self) -> Overrides {
        let settings = TERRAGRUNT_SETTINGS.iter().filter(|_| self == Self::Terragrunt);
        settings.map(|(name, value)| (name.to_string(), Some(value.to_string()))).collect()
    }
}

fn real_name(program: &Path) -> String {
    let real = program.canonicalize().unwrap_or_else(|_| program.into());
    real.file_name().unwrap_or_default().to_string_lossy().into()
}

/// Stays the same for as long as the program's version does. `None` for a shim, which may choose anew on every call.
pub fn fingerprint(program: &Path) -> Option<String> {
    let file = fs::metadata(program).ok()?;
    let name = real_name(program);
    let is_engine = file.size() >= SMALLEST_ENGINE && (name.starts_with("terraform") || name.starts_with("tofu"));
    is_engine.then(|| format!("{}:{}:{}:{}.{}", file.dev(), file.ino(), file.size(), file.mtime(), file.mtime_nsec()))
}

/// Looks a program up as Ansible does, which also tries the system's folders.
pub fn on_path(name: &Path, environment: &Environment) -> Option<PathBuf> {
    let search = format!("{}:/sbin:/usr/sbin:/usr/local/sbin", environment.get("PATH").unwrap_or_default());
    which::which_in_global(name, Some(search)).ok()?.next()
}

/// The absolute path of the program that `binary_path` stands for.
pub fn locate(binary_path: Option<&Path>, project: &Path, environment: &Environment) -> Result<PathBuf> {
    let on_path = |name: &Path| on_path(name, environment);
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
