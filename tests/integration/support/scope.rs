//! What `make quick` covers: the tests whose names start with `quick_`, on one engine and one Ansible.

use std::ops::Deref;

/// The entries of .tools/ that `make quick` installs.
const QUICK_TOOLS: [&str; 6] = ["terraform-1.15.5", "ansible", "python", "bin", "mirror", "terraformrc"];

pub fn is_quick() -> bool {
    std::env::var_os("QUICK").is_some_and(|value| !value.is_empty())
}

/// Whether this run may use a path below .tools/.
pub fn is_in_scope(tool: &str) -> bool {
    !is_quick() || QUICK_TOOLS.contains(&tool.split('/').next().unwrap())
}

/// Releases of the engine or of Ansible. Under `make quick`, a loop over them visits only the one that is installed.
#[derive(Clone, Copy)]
pub struct Releases(pub &'static [&'static str]);

impl IntoIterator for Releases {
    type Item = &'static str;
    type IntoIter = std::vec::IntoIter<&'static str>;

    fn into_iter(self) -> Self::IntoIter {
        let in_scope: Vec<&str> = self.0.iter().copied().filter(|release| is_in_scope(release)).collect();
        assert!(!in_scope.is_empty(), "`make quick` has none of {:?}", self.0);
        in_scope.into_iter()
    }
}

impl Deref for Releases {
    type Target = [&'static str];

    fn deref(&self) -> &Self::Target {
        self.0
    }
}
