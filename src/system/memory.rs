//! How much memory a child could still take before something is killed for it.

use std::fs;
use std::path::Path;

use rustix::process::{Resource, getrlimit};

/// The files of a control group: its limits, its usage, and the line of `memory.stat` for cache that can be dropped.
struct Layout {
    mount: &'static str,
    limits: &'static [&'static str],
    usage: &'static str,
    idle_cache: &'static str,
}

const VERSION_1: Layout = Layout {
    mount: "sys/fs/cgroup/memory",
    limits: &["memory.limit_in_bytes"],
    usage: "memory.usage_in_bytes",
    idle_cache: "total_inactive_file",
};
const VERSION_2: Layout = Layout {
    mount: "sys/fs/cgroup",
    limits: &["memory.max", "memory.high"],
    usage: "memory.current",
    idle_cache: "inactive_file",
};

/// In bytes: the least that the machine, our control groups and our resource limits leave. `None` if it is unknown,
/// as on macOS.
pub fn available() -> Option<u64> {
    let limits = [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current);
    limits.chain([available_under(Path::new("/"))?]).min()
}

fn available_under(root: &Path) -> Option<u64> {
    let machine = field(&root.join("proc/meminfo"), "MemAvailable:")? << 10;
    let memberships = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let groups = memberships.lines().filter_map(|line| match line.splitn(3, ':').collect::<Vec<_>>()[..] {
        [_, "", group] => Some((VERSION_2, group)),
        [_, controllers, group] if controllers.split(',').any(|name| name == "memory") => Some((VERSION_1, group)),
        _ => None,
    });
    // Any enclosing group may have the limit. In a container, only the outermost folder may exist.
    let rooms = groups.flat_map(|(layout, group)| {
        Path::new(group.trim_start_matches('/'))
            .ancestors()
            .filter_map(move |group| room_in(&root.join(layout.mount).join(group), &layout))
    });
    rooms.chain([machine]).min()
}

/// `None` if the group has no limit.
fn room_in(group: &Path, layout: &Layout) -> Option<u64> {
    let number = |name: &str| fs::read_to_string(group.join(name)).ok()?.trim().parse::<u64>().ok();
    // Version 1 spells "no limit" as a number close to 2^63.
    let limit = layout.limits.iter().filter_map(|name| number(name)).min().filter(|limit| *limit < 1 << 62)?;
    let idle_cache = field(&group.join("memory.stat"), layout.idle_cache).unwrap_or(0);
    Some(limit.saturating_sub(number(layout.usage).unwrap_or(limit).saturating_sub(idle_cache)))
}

fn field(file: &Path, name: &str) -> Option<u64> {
    fs::read_to_string(file)
        .ok()?
        .lines()
        .find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn available_with(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, content) in [("proc/meminfo", "MemTotal: 99 kB\nMemAvailable: 8 kB\n")].iter().chain(files) {
            crate::files::replace_privately(&root.path().join(name), content.as_bytes()).unwrap();
        }
        available_under(root.path())
    }

    #[test]
    fn the_tightest_limit_counts() {
        let unlimited = [("proc/self/cgroup", "0::/a/b\n"), ("sys/fs/cgroup/a/b/memory.max", "max\n")];
        assert_eq!(available_with(&unlimited), Some(8192));
        let parent = [
            ("sys/fs/cgroup/a/memory.max", "1000\n"),
            ("sys/fs/cgroup/a/memory.current", "400\n"),
            ("sys/fs/cgroup/a/memory.stat", "anon 300\ninactive_file 100\n"),
        ];
        assert_eq!(available_with(&[&unlimited[..], &parent].concat()), Some(700));
    }

    #[test]
    fn a_container_sees_its_limit_at_the_top_of_the_mount() {
        let files = [
            ("proc/self/cgroup", "5:cpu:/docker/x\n4:memory:/docker/x\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "500\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "100\n"),
        ];
        assert_eq!(available_with(&files), Some(400));
        assert_eq!(available_with(&[]), None);
    }
}
