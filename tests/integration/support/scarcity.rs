//! A disk and a memory that are too small. Both need root, and both are gone again when they are dropped.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::loopback::fresh_name;
use super::{Outcome, Privilege, Project, Value, report_skipped, succeed, wait_until};

/// A file system in memory, mounted over a folder.
pub struct Tmpfs {
    folder: PathBuf,
    privilege: Privilege,
}

impl Tmpfs {
    /// One of 1 MiB, which `fill` fills.
    pub fn small_or_skip(folder: &Path, privilege: Privilege) -> Option<Self> {
        Self::over_or_skip(folder, "size=1m", privilege)
    }

    pub fn over_or_skip(folder: &Path, options: &str, privilege: Privilege) -> Option<Self> {
        let mut mount = privilege.command("mount");
        mount.args(["-t", "tmpfs", "-o", options, "tmpfs"]).arg(folder);
        if !mount.output().unwrap().status.success() {
            report_skipped("it needs the right to mount a tmpfs");
            return None;
        }
        Some(Self { folder: folder.into(), privilege })
    }

    pub fn fill(&self) {
        let error = fs::write(self.folder.join("filler"), vec![0; 2 << 20]).unwrap_err();
        assert_eq!(error.kind(), std::io::ErrorKind::StorageFull);
    }

    pub fn free(&self) {
        fs::remove_file(self.folder.join("filler")).unwrap();
    }
}

impl Drop for Tmpfs {
    fn drop(&mut self) {
        let _ = self.privilege.command("umount").arg("--lazy").arg(&self.folder).output();
    }
}

/// A control group inside the test's own, as a container has one.
pub struct MemoryLimit {
    group: PathBuf,
    privilege: Privilege,
}

impl MemoryLimit {
    pub fn of_or_skip(bytes: u64, privilege: Privilege) -> Option<Self> {
        let memberships = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let own = |controller| memberships.lines().find_map(|line| Some(line.split_once(controller)?.1));
        let version_1 = own(":memory:").map(|group| (format!("/sys/fs/cgroup/memory{group}"), "memory.limit_in_bytes"));
        let version_2 = own("0::").map(|group| (format!("/sys/fs/cgroup{group}"), "memory.max"));
        let made = version_1.or(version_2).and_then(|(parent, setting)| {
            let group = Path::new(&parent).join(fresh_name(&format!("atf-test-{}-", std::process::id())));
            privilege.command("mkdir").arg(&group).output().unwrap().status.success().then_some(())?;
            let limit = Self { group, privilege };
            limit.group.join(setting).exists().then_some(())?;
            limit.set(setting, bytes);
            Some(limit)
        });
        if made.is_none() {
            report_skipped("it needs to make a control group with a memory limit");
        }
        made
    }

    fn set(&self, file: &str, value: u64) {
        let mut shell = self.privilege.command("sh");
        succeed(shell.args(["-c", "echo \"$1\" >\"$2\"", "sh", &value.to_string()]).arg(self.group.join(file)));
    }

    pub fn run(&self, project: &Project, options: Value) -> Outcome {
        let task = project.task(options);
        // The shell waits for its input to close, so that it is in the group before it becomes the task.
        let mut shell = project.command("sh");
        shell.args(["-c", "read -r _; exec \"$@\"", "sh"]).arg(task.get_program()).args(task.get_args());
        let waiting = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        self.set("cgroup.procs", waiting.id().into());
        let output = waiting.wait_with_output().unwrap();
        wait_until("the group is empty", || fs::read(self.group.join("cgroup.procs")).unwrap().is_empty());
        Outcome::of(&output)
    }
}

impl Drop for MemoryLimit {
    fn drop(&mut self) {
        let _ = self.privilege.command("rmdir").arg(&self.group).output();
    }
}
