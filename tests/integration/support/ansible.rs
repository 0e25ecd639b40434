use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::{Outcome, Project, Releases, Value, collection_archive, json, repo, tool, with};

/// The newest.
pub const ANSIBLE: &str = "ansible";
pub const OLDEST_ANSIBLE: &str = "ansible-2.13";
pub const ANSIBLE_2_19: &str = "ansible-2.19";
pub const EVERY_ANSIBLE: Releases = Releases(&[OLDEST_ANSIBLE, ANSIBLE_2_19, ANSIBLE]);

/// Where `install_collection` puts it, from the folder above the project.
pub const INSTALLED_COLLECTION: &str = "home/.ansible/collections/ansible_collections/ferric/terraform";

/// Runs a command that must succeed, and returns what it printed.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    assert!(output.status.success(), "{command:?} failed:\n{stdout}\n{stderr}");
    stdout
}

impl Project {
    /// One of Ansible's programs, with nothing of ours installed.
    pub fn ansible(&self, release: &str, program: &str) -> Command {
        let mut command = self.command(tool(&format!("{release}/bin/{program}")));
        command.env("ANSIBLE_PYTHON_INTERPRETER", tool(&format!("{release}/bin/python"))).env("ANSIBLE_NOCOLOR", "1");
        command.env("PYTHONPATH", repo("tests/python"));
        // Ansible 2.13 looks for `~` in HOME when it starts a job, and in the account's entry when it polls.
        command.env("ANSIBLE_ASYNC_DIR", self.outside("home/.ansible_async"));
        // By default this is in the account's real home, whatever HOME says.
        command.env("ANSIBLE_REMOTE_TEMP", self.outside("home/.ansible/tmp"));
        command
    }

    /// `ansible-playbook` with the modules in library/.
    pub fn ansible_playbook(&self, release: &str) -> Command {
        let mut command = self.ansible(release, "ansible-playbook");
        command.env("ANSIBLE_LIBRARY", self.library());
        command
    }

    /// Writes `play.yml` beside the project: a play on localhost unless it says otherwise, which ends by saving the
    /// registered variable `result`.
    pub fn write_play(&self, play: Value) {
        let mut play = with(&json!({"hosts": "localhost", "gather_facts": false}), play);
        // Ansible before 2.19 would take text that starts with a brace for a dictionary.
        let file = json!({"content": " {{ result | default({}) | to_json }}", "dest": self.outside("result.json")});
        let save = json!({"save_result": file, "delegate_to": "localhost", "become": false});
        self.write("../action_plugins/save_result.py", include_str!("../../action_plugins/save_result.py"));
        play["tasks"].as_array_mut().unwrap().push(save);
        self.write("../play.yml", json!([play]).to_string());
    }

    /// Runs a play through `ansible`, and returns its `result`.
    #[track_caller]
    pub fn play(&self, ansible: &mut Command, play: Value) -> Outcome {
        self.write_play(play);
        succeed(ansible.arg("play.yml"));
        Outcome(serde_json::from_str(&self.read("../result.json")).unwrap())
    }

    /// Copies a folder of the repository, without what running it there may have left, beside the project.
    pub fn copy_from_repo(&self, folder: &str) {
        let pack =
            "tar -C \"$1\" --exclude=.terraform* --exclude=*.tfstate* --exclude=.terragrunt-cache -c \"$2\" | tar -x";
        succeed(self.command("sh").args(["-fc", pack, "sh"]).arg(repo("")).arg(folder));
    }

    /// Makes the overlay in `collections` beside the project, where `play.yml` finds it.
    pub fn install_overlay(&mut self, release: &str, executable: &Path) {
        self.env("PATH", format!("{}:/usr/bin:/bin", tool(&format!("{release}/bin")).display()));
        succeed(self.command(executable).args(["install", "--as-community-general", "collections"]));
    }

    /// Installs the collection from dist/ in the project's home. Each release's `ansible-galaxy` does that once for the
    /// whole run, and every project gets a copy.
    pub fn install_collection(&self, release: &str) {
        static INSTALLED: [OnceLock<PathBuf>; EVERY_ANSIBLE.0.len()] = [const { OnceLock::new() }; _];
        let archive = collection_archive();
        let installed =
            INSTALLED[EVERY_ANSIBLE.iter().position(|known| *known == release).unwrap()].get_or_init(|| {
                let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("collections").join(release);
                let mut galaxy = self.ansible(release, "ansible-galaxy");
                succeed(galaxy.args(["collection", "install", "--force", "-p"]).arg(&folder).arg(archive));
                folder
            });
        let own = self.outside("home/.ansible/collections");
        std::fs::create_dir_all(&own).unwrap();
        succeed(self.command("cp").arg("-a").arg(installed.join(".")).arg(own));
    }
}
