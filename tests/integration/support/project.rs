use std::collections::BTreeMap;
use std::env::join_paths;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::frugality::{FRUGAL_ANSIBLE, FRUGAL_ENGINE, LESS_COLLECTING};
use super::{CURRENT, MODULE, NODES, Outcome, TERRAFORM_0_12, Value, json, repo, tool, with};

/// A scratch folder with a project, a temporary folder and a home, and an engine to run there.
pub struct Project {
    root: TempDir,
    pub dir: PathBuf,
    pub engine: PathBuf,
    pub module: PathBuf,
    /// Options that every task has unless it says otherwise.
    pub defaults: Value,
    env: BTreeMap<String, OsString>,
}

impl Project {
    pub fn new(engine: &str, main: &str) -> Self {
        Self::in_folder(engine, "infra", main)
    }

    pub fn in_folder(engine: &str, folder: &str, main: &str) -> Self {
        eprintln!("--- a project for {engine}");
        let root = tempfile::Builder::new().prefix("atf-test-").tempdir().unwrap();
        let base = root.path().canonicalize().unwrap();
        for name in [folder, "tmp", "home", "args"] {
            fs::create_dir_all(base.join(name)).unwrap();
        }
        let engines = CURRENT.into_iter().map(|engine| tool(engine).parent().unwrap().into());
        let search = join_paths(engines.chain([tool("ansible/bin"), "/usr/bin".into(), "/bin".into()])).unwrap();
        let mut project = Self {
            root,
            dir: base.join(folder),
            engine: tool(engine),
            module: MODULE.into(),
            defaults: json!({"force_init": true}),
            env: BTreeMap::new(),
        };
        project
            .env("PATH", search)
            .env("HOME", base.join("home"))
            .env("TMPDIR", base.join("tmp"))
            .env("LANG", "C.UTF-8");
        project.env("CHECKPOINT_DISABLE", "1").env("AWS_EC2_METADATA_DISABLED", "true");
        project.env.extend(FRUGAL_ENGINE.map(|(name, value)| (name.into(), value.into())));
        project.write("../home/.ansible.cfg", FRUGAL_ANSIBLE);
        if engine == TERRAFORM_0_12 {
            project.defaults["plugin_paths"] = json!([tool("terraform-0.12.31/bin")]);
        } else {
            project.env("TF_CLI_CONFIG_FILE", tool("terraformrc"));
        }
        if !main.is_empty() {
            project.write("main.tf", main);
        }
        project
    }

    /// `NODES`, applied with three nodes.
    pub fn with_nodes(engine: &str) -> Self {
        let mut project = Self::new(engine, NODES);
        project.defaults["variables"] = json!({"count_": 3});
        project.run(json!({})).changed();
        project
    }

    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.env.insert(name.into(), value.as_ref().into());
        self
    }

    pub fn unset(&mut self, name: &str) {
        self.env.remove(name);
    }

    /// Puts a script from tests/fakes in front of the engine.
    pub fn fake(&mut self, name: &str) -> &mut Self {
        let real = std::mem::replace(&mut self.engine, repo(&format!("tests/fakes/{name}")));
        let calls = self.outside("calls");
        self.env("REAL_ENGINE", real).env("CALLS", calls)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    pub fn outside(&self, name: &str) -> PathBuf {
        self.root.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        match fs::read(self.path(name)) {
            Ok(bytes) => String::from_utf8_lossy(&bytes).into(),
            Err(error) => panic!("cannot read {name}: {error}"),
        }
    }

    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        assert!(self.read(name).contains(from), "{name} lacks {from}");
        self.write(name, self.read(name).replace(from, to))
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).or_else(|_| fs::remove_dir_all(self.path(name))).unwrap();
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// Every file and folder below `name`, with its content.
    pub fn snapshot(&self, name: &str) -> BTreeMap<PathBuf, String> {
        let mut found = BTreeMap::new();
        let mut pending = vec![self.path(name)];
        while let Some(dir) = pending.pop() {
            for entry in fs::read_dir(dir).unwrap().flatten() {
                let (path, kind) = (entry.path(), entry.file_type().unwrap());
                let content = if kind.is_file() { fs::read(&path).unwrap_or_default() } else { Vec::new() };
                found.insert(
                    path.strip_prefix(self.path(name)).unwrap().into(),
                    String::from_utf8_lossy(&content).into(),
                );
                pending.extend(kind.is_dir().then_some(path));
            }
        }
        found
    }

    /// Our scratch folders that are still in the temporary folder.
    pub fn leftovers(&self) -> Vec<OsString> {
        let names = fs::read_dir(self.outside("tmp")).unwrap().flatten().map(|entry| entry.file_name());
        names.filter(|name| name.to_string_lossy().starts_with("ansible-terraform")).collect()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(self.outside("")).stdin(Stdio::null());
        command
    }

    fn call(&self, module: &Path, arguments: &Value) -> Command {
        let (file, path) = tempfile::NamedTempFile::new_in(self.outside("args")).unwrap().keep().unwrap();
        serde_json::to_writer(std::io::BufWriter::new(file), arguments).unwrap();
        let mut command = self.command(module);
        command.arg(path).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        command
    }

    pub fn arguments(&self, options: Value) -> Value {
        with(&with(&json!({"project_path": self.dir, "binary_path": self.engine}), self.defaults.clone()), options)
    }

    pub fn task(&self, options: Value) -> Command {
        self.call(&self.module, &self.arguments(options))
    }

    pub fn start(&self, options: Value) -> Child {
        self.task(options).spawn().unwrap()
    }

    /// Runs a task while others may be running.
    #[track_caller]
    pub fn run_beside(&self, options: Value) -> Outcome {
        Outcome::of(&self.task(options).output().unwrap())
    }

    #[track_caller]
    pub fn run(&self, options: Value) -> Outcome {
        let outcome = self.run_beside(options);
        assert_eq!(self.leftovers(), Vec::<OsString>::new());
        outcome
    }

    #[track_caller]
    pub fn check(&self, options: Value) -> Outcome {
        self.run(with(&options, json!({"_ansible_check_mode": true})))
    }

    /// Starts all tasks at once.
    pub fn run_together(&self, tasks: impl IntoIterator<Item = Value>) -> Vec<Outcome> {
        let children: Vec<Child> = tasks.into_iter().map(|options| self.start(options)).collect();
        children.into_iter().map(|child| Outcome::of(&child.wait_with_output().unwrap())).collect()
    }

    /// Runs `terraform_output`.
    #[track_caller]
    pub fn read_outputs(&self, options: Value) -> Outcome {
        self.run_reader("terraform_output", options)
    }

    /// Runs `terraform_info`.
    #[track_caller]
    pub fn read_info(&self, options: Value) -> Outcome {
        self.run_reader("terraform_info", options)
    }

    #[track_caller]
    fn run_reader(&self, name: &str, options: Value) -> Outcome {
        let module = self.outside(&format!("args/AnsiballZ_{name}"));
        let _ = symlink(&self.module, &module);
        let arguments = with(&json!({"project_path": self.dir, "binary_path": self.engine}), options);
        Outcome::of(&self.call(&module, &arguments).output().unwrap())
    }

    /// Runs the bare engine, which must succeed.
    #[track_caller]
    pub fn bare_in(&self, workspace: &str, args: &str) -> String {
        let mut command = self.command(self.env.get("REAL_ENGINE").map_or(self.engine.as_os_str(), |real| real));
        command.envs([LESS_COLLECTING]).envs((!workspace.is_empty()).then_some(("TF_WORKSPACE", workspace)));
        let output = command.current_dir(&self.dir).args(args.split(' ')).output().unwrap();
        assert!(output.status.success(), "{args}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn bare(&self, args: &str) -> String {
        self.bare_in("", args)
    }

    #[track_caller]
    pub fn addresses(&self) -> Vec<String> {
        self.bare("state list").lines().map(String::from).collect()
    }

    #[track_caller]
    pub fn workspaces(&self) -> Vec<String> {
        self.bare_in("default", "workspace list")
            .split("\n\n")
            .next()
            .unwrap()
            .split_whitespace()
            .filter(|word| *word != "*")
            .map(String::from)
            .collect()
    }

    /// How many instances a state file has.
    #[track_caller]
    pub fn instances_in(&self, state_file: &str) -> usize {
        let state: Value = serde_json::from_str(&self.read(state_file)).unwrap();
        state["resources"]
            .as_array()
            .unwrap()
            .iter()
            .map(|resource| resource["instances"].as_array().unwrap().len())
            .sum()
    }
}
