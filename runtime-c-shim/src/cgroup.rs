//! The memory and the processors that this process may use, with the limits of its control groups.
//!
//! Every start asks for both, so the groups are looked for only where systemd and container engines mount them.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::linux;

const MOUNTS: &str = "/sys/fs/cgroup";

static MEMBERSHIPS: LazyLock<String> = LazyLock::new(|| read(Path::new("/proc/self/cgroup")).unwrap_or_default());

/// These files are short and come in one piece.
fn read(path: &Path) -> Option<String> {
    let mut buffer = [0; 4096];
    let length = File::open(path).ok()?.read(&mut buffer).ok()?;
    Some(String::from_utf8_lossy(&buffer[..length]).into_owned())
}

/// The folders of the process's group and of those above it, and whether they belong to version 1 of the interface.
/// A container sees only the last ones.
fn groups(mounts: &Path, memberships: &str, controller: &str) -> (Vec<PathBuf>, bool) {
    let group_of = |wanted: &str| {
        memberships.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            controllers.split(',').any(|it| it == wanted).then_some(group.trim_start_matches('/'))
        })
    };
    let own = group_of(controller);
    let root = if own.is_some() { mounts.join(controller) } else { mounts.to_owned() };
    let lineage = own.or_else(|| group_of("")).into_iter().flat_map(|group| Path::new(group).ancestors());
    (lineage.map(|group| root.join(group)).collect(), own.is_some())
}

/// No limit is written as `max` or `-1`, which do not parse.
fn number(text: &str) -> Option<usize> {
    text.trim().parse().ok()
}

fn memory_limit(mounts: &Path, memberships: &str) -> Option<usize> {
    let (groups, is_version_1) = groups(mounts, memberships, "memory");
    let file = if is_version_1 { "memory.limit_in_bytes" } else { "memory.max" };
    groups.iter().filter_map(|group| number(&read(&group.join(file))?)).min()
}

fn processor_limit(mounts: &Path, memberships: &str) -> Option<usize> {
    let (groups, is_version_1) = groups(mounts, memberships, "cpu");
    let limit = |group: &PathBuf| {
        let (quota, period) = if is_version_1 {
            (number(&read(&group.join("cpu.cfs_quota_us"))?)?, number(&read(&group.join("cpu.cfs_period_us"))?)?)
        } else {
            read(&group.join("cpu.max"))?
                .split_once(' ')
                .and_then(|(quota, period)| number(quota).zip(number(period)))?
        };
        Some(quota.div_ceil(period.max(1)))
    };
    groups.iter().filter_map(limit).min()
}

pub fn memory() -> usize {
    linux::physical_memory().min(memory_limit(Path::new(MOUNTS), &MEMBERSHIPS).unwrap_or(usize::MAX))
}

pub fn processors() -> usize {
    linux::allowed_processors().min(processor_limit(Path::new(MOUNTS), &MEMBERSHIPS).unwrap_or(usize::MAX)).max(1)
}

/// Whether a control group limits the memory or the processor time.
pub fn is_limited() -> bool {
    memory() < linux::physical_memory() || processor_limit(Path::new(MOUNTS), &MEMBERSHIPS).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(memberships: &str, files: &[(&str, &str)]) -> (Option<usize>, Option<usize>) {
        let mounts = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = mounts.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, format!("{text}\n")).unwrap();
        }
        (memory_limit(mounts.path(), memberships), processor_limit(mounts.path(), memberships))
    }

    #[test]
    fn the_tightest_ancestor_counts() {
        let files =
            [("a/b/memory.max", "max"), ("a/memory.max", "4096"), ("a/b/cpu.max", "150 100"), ("cpu.max", "max 100")];
        assert_eq!(limits("0::/a/b\n", &files), (Some(4096), Some(2)));
        assert_eq!(limits("0::/c\n", &files), (None, None));
    }

    #[test]
    fn a_container_of_version_1_sees_its_group_as_the_root() {
        let files = [
            ("memory/memory.limit_in_bytes", "8192"),
            ("cpu/cpu.cfs_quota_us", "300"),
            ("cpu/cpu.cfs_period_us", "100"),
        ];
        assert_eq!(
            limits("4:memory:/docker/x\n3:cpuset:/\n2:cpu,cpuacct:/docker/x\n0::/\n", &files),
            (Some(8192), Some(3))
        );
    }
}
