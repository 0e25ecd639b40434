//! The overlay: a mirror of the installed community.general, made of links, with our `terraform` in place of its own.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, path};

use anyhow::{Context, Result, bail, ensure};

use super::executables;
use crate::engine::environment::Environment;
use crate::engine::launcher;
use crate::modules::registry;
use crate::system::process::{Invocation, Overrides, Runner};

const OVERLAY_MARKER: &str = ".ansible-terraform-overlay";
const COLLECTION: &str = "community/general";

/// The folders that hold files of ours beside the links.
const SHARED_FOLDERS: [&str; 4] = ["", "plugins", "plugins/modules", "plugins/action"];

/// The overlay's Python, by its path below `plugins`: the collection's own code, in a folder whose name
/// community.general does not use, and the action plugin that Ansible finds by the module's name.
const PLUGINS: [(&str, &str); 4] = [
    ("ansible_terraform/module_action.py", include_str!("../../collection/plugins/plugin_utils/module_action.py")),
    ("ansible_terraform/platforms.py", include_str!("../../collection/plugins/plugin_utils/platforms.py")),
    ("ansible_terraform/progress.py", include_str!("../../collection/plugins/plugin_utils/progress.py")),
    ("action/terraform.py", "from ..ansible_terraform.module_action import ModuleAction as ActionModule\n"),
];

/// Returns what to tell the user.
pub fn install(collections: &Path, environment: &Environment) -> Result<String> {
    let overlay = path::absolute(collections)?.join("ansible_collections").join(COLLECTION);
    let is_ours = overlay.join(OVERLAY_MARKER).is_file() && !overlay.is_symlink();
    if overlay.symlink_metadata().is_ok() && !is_ours {
        bail!(
            "{} is a real copy of community.general, and stays as it is. The overlay needs a folder that Ansible \
             searches before that copy. Do one of these:\n\
             - If this is the `collections` folder beside your playbooks, move the copy to \
             ~/.ansible/collections/ansible_collections/{COLLECTION}, and run this again.\n\
             - Otherwise, run this again on a folder named `collections` beside your playbooks.",
            overlay.display()
        );
    }
    let installed = installed_collection(environment)?;
    // Built beside its place, since a half-made overlay would hide the real collection.
    let parent = overlay.parent().context("it has no parent directory")?;
    fs::create_dir_all(parent).with_context(|| format!("cannot create {}", parent.display()))?;
    let drafts = tempfile::tempdir_in(parent)?;
    let draft = drafts.path().join("overlay");
    write_own_files(&draft)?;
    installed.iter().try_for_each(|installed| link_the_rest(installed, &draft))?;
    if is_ours {
        fs::remove_dir_all(&overlay)?;
    }
    fs::rename(draft, overlay)?;
    let rest = match installed {
        Some(installed) => {
            format!("The rest of the collection comes from {}; run this again after upgrading it.", installed.display())
        }
        None => {
            "community.general is not installed; if you install it, run this again, or the overlay will hide it.".into()
        }
    };
    Ok(format!(
        "community.general.terraform now runs ansible-terraform in playbooks that use {}\n{rest}",
        collections.display()
    ))
}

/// The same layout as the collection's, so that the same action plugin serves both.
fn write_own_files(overlay: &Path) -> Result<()> {
    for folder in SHARED_FOLDERS.into_iter().chain(["bin", "plugins/ansible_terraform"]) {
        fs::create_dir_all(overlay.join(folder))?;
    }
    fs::write(
        overlay.join(OVERLAY_MARKER),
        "Made by `ansible-terraform install --as-community-general`. Delete this folder to undo that.\n",
    )?;
    for (path, source) in PLUGINS {
        fs::write(overlay.join("plugins").join(path), source)?;
    }
    fs::write(overlay.join("plugins/modules/terraform.py"), registry::TERRAFORM.manual.python())?;
    for executable in executables::at_hand()? {
        executables::copy(&executable.path, &overlay.join("bin").join(executable.file_name()), 0o755)?;
    }
    executables::link_as_modules(overlay)
}

fn link_the_rest(installed: &Path, overlay: &Path) -> Result<()> {
    for folder in SHARED_FOLDERS.into_iter().filter(|folder| installed.join(folder).is_dir()) {
        for entry in fs::read_dir(installed.join(folder))? {
            let entry = entry?;
            let link = overlay.join(folder).join(entry.file_name());
            // Through a linked cache, Python would write our compiled plugin into the real collection.
            if entry.file_name() != "__pycache__" && !link.exists() {
                symlink(entry.path(), link)?;
            }
        }
    }
    Ok(())
}

/// The copy of community.general that Ansible would use without any overlay.
fn installed_collection(environment: &Environment) -> Result<Option<PathBuf>> {
    let runner = Runner::new(environment.temp_dir());
    let ask = |program: &Path, args: &[&str]| {
        let (args, dir) = (args.iter().map(|word| word.to_string()).collect(), &env::current_dir()?);
        let invocation = Invocation {
            program,
            args,
            dir,
            env: Overrides::new(),
            input: None,
            forwards_interrupt: true,
            is_expendable: true,
        };
        let run = runner.start(&invocation)?.wait();
        ensure!(run.rc == 0, "`{}` failed: {}", run.command, fs::read_to_string(&run.stderr)?);
        anyhow::Ok(fs::read_to_string(&run.stdout)?)
    };
    // `ansible-galaxy collection list` will not do: it sorts the folders by name, not by precedence.
    let program = launcher::on_path("ansible-galaxy".as_ref(), environment)
        .context("ansible-galaxy is needed on PATH, to find community.general")?;
    let about = ask(&program, &["--version"])?;
    let fact = |name: &str| {
        about
            .lines()
            .find_map(|line| line.trim().strip_prefix(name))
            .with_context(|| format!("`ansible-galaxy --version` lacks `{name}`"))
    };
    let mut roots: Vec<PathBuf> = fact("ansible collection location = ")?.split(':').map(PathBuf::from).collect();
    // After those, Ansible looks where its Python does. Before 2.14 it does not name that, but runs from its folder.
    let named_python =
        fact("python version = ")?.rsplit_once(" (/").map(|(_, path)| Path::new("/").join(path.trim_end_matches(')')));
    let python = named_python
        .or_else(|| Some(program.canonicalize().ok()?.with_file_name("python3")))
        .filter(|python| python.exists());
    match python {
        Some(python) => roots.extend(
            ask(&python, &["-c", "import sys; print(*filter(None, sys.path), sep='\\n')"])?.lines().map(PathBuf::from),
        ),
        None => roots.extend(Path::new(fact("ansible python module location = ")?).parent().map(PathBuf::from)),
    }
    let folders = roots
        .into_iter()
        .map(|root| if root.ends_with("ansible_collections") { root } else { root.join("ansible_collections") });
    Ok(folders.map(|folder| folder.join(COLLECTION)).find(|copy| copy.is_dir() && !copy.join(OVERLAY_MARKER).exists()))
}
