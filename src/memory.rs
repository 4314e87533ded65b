//! Refusing what memory would not hold, where a failed allocation would end the process.

use std::fmt::Display;
use std::fs::read_to_string;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::{Error, Result};

/// Below this, asking the system takes longer than allocating.
pub const SMALL: u64 = 1 << 26;

pub fn check_room(what: impl Display, bytes: u64) -> Result<()> {
    if bytes < SMALL {
        return Ok(());
    }
    let gibibytes = |bytes| bytes as f64 / f64::from(1 << 30);
    let shortage = match available() {
        Some(available) if bytes > available => {
            format!("only {:.1} GiB is available", gibibytes(available))
        }
        _ if !can_reserve(bytes) => "the system refuses that much".into(),
        _ => return Ok(()),
    };
    Err(Error::Invalid(format!(
        "{what} would take {:.1} GiB of memory, and {shortage}",
        gibibytes(bytes)
    )))
}

pub fn filled<T: Clone + Default>(what: impl Display, length: usize) -> Result<Vec<T>> {
    check_room(what, (length as u64).saturating_mul(size_of::<T>() as u64))?;
    Ok(vec![T::default(); length])
}

/// Makes room for as many items again, in one of many vectors that grow side by side. Each may be
/// small, so the system is asked whenever all of them together have grown by [`SMALL`].
pub fn double<T: Clone + Default>(what: &str, items: &mut Vec<T>) -> Result<()> {
    static GROWN: AtomicU64 = AtomicU64::new(0);
    let length = items.len();
    if items.capacity() >= 2 * length {
        return Ok(());
    }
    let bytes = size_of_val(&items[..]) as u64;
    if GROWN.fetch_add(bytes, Relaxed) % SMALL + bytes >= SMALL {
        check_room(what, 2 * (SMALL + bytes))?;
    }
    (items.try_reserve_exact(length))
        .map_err(|_| Error::Invalid(format!("the system refuses the memory for {what}")))?;
    // The system counts a page as used only once it is written.
    items.resize(2 * length, T::default());
    items.truncate(length);
    Ok(())
}

fn can_reserve(bytes: u64) -> bool {
    let mut probe = Vec::<u8>::new();
    let reserved = usize::try_from(bytes).is_ok_and(|bytes| probe.try_reserve_exact(bytes).is_ok());
    std::hint::black_box(probe);
    reserved
}

/// On Linux, which grants more than it has and then kills: the free memory, or what is left of a
/// limit that a container, Slurm or systemd has set.
///
/// `sysinfo` would count the page cache as used, and so refuse work after a large file was read.
pub fn available() -> Option<u64> {
    available_under(Path::new("/"))
}

fn available_under(root: &Path) -> Option<u64> {
    let read = |path: &str| read_to_string(root.join(path)).unwrap_or_default();
    let free = field(&read("proc/meminfo"), "MemAvailable:")? * 1024;
    let groups = read("proc/self/cgroup");
    let groups = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let is_ours = |each: &&Cgroups| controllers.split(',').any(|it| it == each.controller);
        Some((CGROUPS.iter().find(is_ours)?, Path::new(group)))
    });
    // The limit may be on any group above ours. In a container, only the topmost is to be seen.
    let left = groups.flat_map(|(cgroups, group)| {
        let mount = root.join("sys/fs/cgroup").join(cgroups.controller);
        (group.ancestors()).filter_map(move |group| cgroups.left_in(&mount.join(group)))
    });
    Some(left.fold(free, u64::min))
}

/// The names in one version of Linux's control groups.
struct Cgroups {
    controller: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// In `memory.stat`: the page cache, which counts as used but is given up on demand.
    cache: [&'static str; 2],
}

const CGROUPS: [Cgroups; 2] = [
    Cgroups {
        controller: "memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        cache: ["total_active_file", "total_inactive_file"],
    },
    Cgroups {
        controller: "",
        limit: "memory.max",
        usage: "memory.current",
        cache: ["active_file", "inactive_file"],
    },
];

impl Cgroups {
    /// None if this group has no limit.
    fn left_in(&self, group: &Path) -> Option<u64> {
        let read = |name: &str| read_to_string(group.join(name)).unwrap_or_default();
        let number = |name: &str| read(name).trim().parse::<u64>().ok();
        let (limit, statistics) = (number(self.limit)?, read("memory.stat"));
        let cache = self.cache.iter().filter_map(|key| field(&statistics, key));
        let used = number(self.usage)?.saturating_sub(cache.sum());
        Some(limit.saturating_sub(used))
    }
}

/// The number that follows `key` at the start of a line.
fn field(text: &str, key: &str) -> Option<u64> {
    let mut lines = text.lines().map(str::split_whitespace);
    lines.find_map(|mut words| (words.next()? == key).then(|| words.next()?.parse().ok())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn available_with(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        let meminfo = ("proc/meminfo", "MemFree: 1 kB\nMemAvailable:   1000 kB\n");
        for (path, text) in files.iter().chain([&meminfo]) {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        available_under(root.path())
    }

    #[test]
    fn a_limit_on_a_group_above_counts_less_what_is_used_and_not_cached() {
        let files = [
            ("proc/self/cgroup", "0::/slurm/job/step\n"),
            ("sys/fs/cgroup/slurm/job/step/memory.max", "max\n"),
            ("sys/fs/cgroup/slurm/job/memory.max", "9000\n"),
            ("sys/fs/cgroup/slurm/job/memory.current", "8000\n"),
            (
                "sys/fs/cgroup/slurm/job/memory.stat",
                "inactive_file 300\nactive_file 20\n",
            ),
        ];
        assert_eq!(available_with(&files), Some(1320));
        assert_eq!(available_with(&files[..2]), Some(1_024_000));
    }

    #[test]
    fn a_container_under_version_1_sees_its_limit_at_the_top() {
        let files = [
            (
                "proc/self/cgroup",
                "5:cpu:/other\n4:memory:/docker/id\n0::/\n",
            ),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n"),
        ];
        assert_eq!(available_with(&files), Some(4000));
    }
}
