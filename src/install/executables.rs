//! Copies of this executable, and the launcher script that finds them on a task's host.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::files;

const LAUNCHER: &str = include_str!("../../collection/bin/launcher");
const PREFIX: &str = "ansible-terraform-";

/// An executable for one platform.
pub struct Executable {
    /// As `uname` prints it, such as `Darwin-arm64`.
    pub platform: String,
    pub path: PathBuf,
}

impl Executable {
    /// Its name in a collection's `bin` folder.
    pub fn file_name(&self) -> String {
        format!("{PREFIX}{}", self.platform)
    }
}

/// Those in a collection's `bin` folder.
fn in_folder(bin: &Path) -> Result<Vec<Executable>> {
    let executable =
        |name: String| Some(Executable { platform: name.strip_prefix(PREFIX)?.into(), path: bin.join(name) });
    Ok(files::file_names(bin)?.into_iter().filter_map(executable).collect())
}

/// This executable and, if it is part of the collection, those for the other platforms.
pub fn at_hand() -> Result<Vec<Executable>> {
    // macOS gives the path that was called, which may be a link.
    let path = env::current_exe()?.canonicalize()?;
    if let Some(bin) = path.parent().filter(|folder| folder.with_file_name("MANIFEST.json").is_file()) {
        return in_folder(bin);
    }
    let system = rustix::system::uname();
    let platform = format!("{}-{}", system.sysname().to_string_lossy(), system.machine().to_string_lossy());
    Ok(vec![Executable { platform, path }])
}

/// Completes a collection whose `bin` folder has its executables: writes the launcher for them, and lets the action
/// plugin run each by a module's name. An executable in `plugins/modules` itself would break `ansible-doc -l` and
/// ansible-lint; a link does not.
pub fn link_as_modules(collection: &Path) -> Result<()> {
    let executables = in_folder(&collection.join("bin"))?;
    fs::write(collection.join("bin/launcher"), launcher(&executables)?)?;
    let modules = executables.iter().map(|executable| (executable.file_name(), executable.platform.replace('-', "_")));
    for (file, name) in modules.chain([("launcher".into(), "launcher".into())]) {
        symlink(format!("../../bin/{file}"), collection.join(format!("plugins/modules/ansible_terraform_{name}")))?;
    }
    Ok(())
}

/// The launcher, told how to recognise a kept copy of each of these.
fn launcher(executables: &[Executable]) -> Result<String> {
    let entry = |Executable { platform, path }: &Executable| {
        let content = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(format!("{platform}:{}:{}", files::hex(&Sha256::digest(&content)), content.len()))
    };
    let entries = executables.iter().map(entry).collect::<Result<Vec<_>>>()?;
    Ok(LAUNCHER.replacen("executables=''", &format!("executables='{}'", entries.join(" ")), 1))
}

/// Whoever runs `to` meanwhile, or after a power cut, gets the old file or the whole new one.
pub fn copy(from: &Path, to: &Path, mode: u32) -> Result<()> {
    let write = || -> Result<()> {
        let folder = to.parent().context("it has no parent directory")?;
        // By this prefix, the launcher prunes the draft of a task that was killed.
        let mut draft = tempfile::NamedTempFile::with_prefix_in(".ansible-terraform-draft-", folder)?;
        io::copy(&mut File::open(from)?, draft.as_file_mut())?;
        draft.as_file().set_permissions(Permissions::from_mode(mode))?;
        draft.as_file().sync_all()?;
        // Closed before it gets its name, since Linux will not run a file that is open for writing.
        Ok(draft.into_temp_path().persist(to)?)
    };
    write().with_context(|| format!("cannot write {}", to.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_launcher_and_the_collection_have_the_executables_version() {
        let version = env!("CARGO_PKG_VERSION");
        assert!(LAUNCHER.contains(&format!(" version={version}\n")));
        assert!(include_str!("../../collection/galaxy.yml").contains(&format!("\nversion: {version}\n")));
    }

    #[test]
    fn the_launcher_learns_each_executables_digest_and_size() {
        let bin = tempfile::tempdir().unwrap();
        for name in ["ansible-terraform-Darwin-arm64", "launcher"] {
            fs::write(bin.path().join(name), "abc").unwrap();
        }
        let digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        let script = launcher(&in_folder(bin.path()).unwrap()).unwrap();
        assert!(script.contains(&format!(" executables='Darwin-arm64:{digest}:3'\n")), "{script}");
    }
}
