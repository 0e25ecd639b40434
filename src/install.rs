//! `ansible-terraform install`: puts the modules where Ansible finds them.

use std::fs::{File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, fs, path};

use anyhow::{Context, Result, bail, ensure};

use crate::ansible::docs::Manual;
use crate::engine::environment::Environment;
use crate::engine::launcher;
use crate::files;
use crate::modules::registry;
use crate::system::process::{Invocation, Overrides, Runner};

const OVERLAY_MARKER: &str = ".ansible-terraform-overlay";
const COLLECTION: &str = "community/general";

/// The overlay's Python, by its path below `plugins`: the collection's own code, in a folder whose name
/// community.general does not use, and the action plugin that Ansible finds by the module's name.
const OVERLAY_PLUGINS: [(&str, &str); 4] = [
    ("ansible_terraform/module_action.py", include_str!("../collection/plugins/plugin_utils/module_action.py")),
    ("ansible_terraform/pipelining.py", include_str!("../collection/plugins/plugin_utils/pipelining.py")),
    ("ansible_terraform/progress.py", include_str!("../collection/plugins/plugin_utils/progress.py")),
    ("action/terraform.py", "from ..ansible_terraform.module_action import ModuleAction as ActionModule\n"),
];

/// Returns what to tell the user.
pub fn modules(dir: Option<&Path>, environment: &Environment) -> Result<String> {
    let home = || {
        environment.path("ANSIBLE_HOME").map(PathBuf::from).or_else(|| Some(environment.path("HOME")?.join(".ansible")))
    };
    let dir = dir
        .map(PathBuf::from)
        .or_else(|| Some(home()?.join("plugins/modules")))
        .context("HOME is not set; name a folder")?;
    let manuals = registry::MODULES.map(|module| &module.manual);
    for manual in manuals {
        refuse_foreign(&dir, manual)?;
    }
    for manual in manuals {
        put(&dir, manual)?;
    }
    Ok(format!("Installed the modules terraform, terraform_output and terraform_info in {}", dir.display()))
}

/// A file named `terraform` may well be the engine.
fn refuse_foreign(dir: &Path, manual: &Manual) -> Result<()> {
    let first_line = |text: &str| text.lines().next().map(String::from);
    let docs = fs::read_to_string(dir.join(format!("{}.yml", manual.name))).unwrap_or_default();
    let is_ours = first_line(&docs) == first_line(&manual.sidecar());
    for name in [manual.name.into(), format!("{}.yml", manual.name)] {
        let path = dir.join(name);
        ensure!(
            is_ours || path.symlink_metadata().is_err(),
            "{} exists and was not installed by this program",
            path.display()
        );
    }
    Ok(())
}

fn put(dir: &Path, manual: &Manual) -> Result<()> {
    fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
    fs::write(dir.join(format!("{}.yml", manual.name)), manual.sidecar())
        .with_context(|| format!("cannot write to {}", dir.display()))?;
    let module = dir.join(manual.name);
    files::replace_privately(&module, File::open(env::current_exe()?)?)?;
    Ok(fs::set_permissions(module, Permissions::from_mode(0o755))?)
}

/// Mirrors the installed community.general by symlinks, with our `terraform` in place of its own.
pub fn overlay(collections: &Path, environment: &Environment) -> Result<String> {
    let overlay = path::absolute(collections)?.join("ansible_collections").join(COLLECTION);
    let is_ours = overlay.join(OVERLAY_MARKER).is_file() && !overlay.is_symlink();
    if overlay.symlink_metadata().is_ok() && !is_ours {
        bail!(
            "{} is a real copy of community.general, and stays as it is; install that elsewhere, or choose another folder",
            overlay.display()
        );
    }
    let installed = installed_collection(environment)?;
    if is_ours {
        fs::remove_dir_all(&overlay)?;
    }
    for folder in ["plugins/modules", "plugins/action", "plugins/ansible_terraform"] {
        fs::create_dir_all(overlay.join(folder))?;
    }
    fs::write(
        overlay.join(OVERLAY_MARKER),
        "Made by `ansible-terraform install --as-community-general`. Delete this folder to undo that.\n",
    )?;
    for (path, source) in OVERLAY_PLUGINS {
        fs::write(overlay.join("plugins").join(path), source)?;
    }
    for folder in ["", "plugins", "plugins/modules", "plugins/action"] {
        let Some(mirrored) = installed.as_ref().map(|root| root.join(folder)).filter(|path| path.is_dir()) else {
            continue;
        };
        for entry in fs::read_dir(mirrored)? {
            let entry = entry?;
            let link = overlay.join(folder).join(entry.file_name());
            // Through a linked cache, Python would write our compiled plugin into the real collection.
            let is_left_out = entry.file_name() == "terraform.py" || entry.file_name() == "__pycache__";
            if !is_left_out && !link.exists() {
                symlink(entry.path(), link)?;
            }
        }
    }
    put(&overlay.join("plugins/modules"), &registry::TERRAFORM.manual)?;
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
