//! What `make` builds for the tests. `cargo test` alone does not rebuild these, so each is refused once it is stale.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{MODULE, Project, is_quick, repo};

const BINARY_SOURCES: [&str; 8] = [
    "src",
    "Cargo.toml",
    "Cargo.lock",
    ".cargo",
    // The executable carries these for the overlay.
    "collection/bin/launcher",
    "collection/plugins/plugin_utils/module_action.py",
    "collection/plugins/plugin_utils/platforms.py",
    "collection/plugins/plugin_utils/progress.py",
];
const OTHER_COLLECTION_SOURCES: [&str; 9] = [
    "execution-environment.yml",
    "collection",
    "docs",
    "playbooks",
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "LICENSE",
    "tools/dist.py",
];

pub fn release_binary() -> PathBuf {
    assert_current("target/release", &BINARY_SOURCES, "make build");
    repo("target/release/ansible-terraform")
}

pub fn collection_archive() -> PathBuf {
    assert_current("dist", &[&BINARY_SOURCES[..], &OTHER_COLLECTION_SOURCES].concat(), "make dist");
    repo(&format!("dist/ferric-terraform-{}.tar.gz", env!("CARGO_PKG_VERSION")))
}

impl Project {
    /// A value for `ANSIBLE_LIBRARY`: library/, which links to the release binary. `make quick` has no time for a
    /// release build, and gets links to the debug binary.
    pub fn library(&self) -> PathBuf {
        if !is_quick() {
            release_binary();
            return repo("library");
        }
        let library = self.outside("debug-library");
        if fs::create_dir(&library).is_ok() {
            let names = fs::read_dir(repo("library")).unwrap().map(|entry| entry.unwrap().file_name());
            for module in names.filter(|name| Path::new(name).extension().is_none()) {
                symlink(MODULE, library.join(module)).unwrap();
            }
        }
        library
    }
}

/// The Makefile leaves a `.stamp` in the folder, dated at the start of the build.
fn assert_current(folder: &str, sources: &[&str], remedy: &str) {
    assert!(!is_quick(), "`make quick` does not build {folder}: take quick_ out of this test's name");
    let stamp = fs::metadata(repo("").join(folder).join(".stamp"));
    let built = stamp.unwrap_or_else(|_| panic!("{folder} was not built by make: run `{remedy}`")).modified().unwrap();
    if let Some(newer) = sources.iter().find_map(|source| changed_since(built, &repo(source))) {
        panic!("{folder} is stale, because {} has changed: run `{remedy}`", newer.display());
    }
}

/// Folders count too, since only their dates show that a file was removed or renamed.
fn changed_since(time: SystemTime, path: &Path) -> Option<PathBuf> {
    let mut entries = fs::read_dir(path).into_iter().flatten();
    let has_changed = fs::symlink_metadata(path).unwrap().modified().unwrap() > time;
    entries.find_map(|entry| changed_since(time, &entry.unwrap().path())).or(has_changed.then(|| path.into()))
}
