//! Refusing what memory would not hold, where a failed allocation would end the process.

use std::fmt::Display;
use std::fs::read_to_string;

use crate::error::{Error, Result};

/// Below this, asking the system takes longer than allocating.
const SMALL: u64 = 1 << 26;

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

fn can_reserve(bytes: u64) -> bool {
    let mut probe = Vec::<u8>::new();
    let reserved = usize::try_from(bytes).is_ok_and(|bytes| probe.try_reserve_exact(bytes).is_ok());
    std::hint::black_box(probe);
    reserved
}

/// On Linux, which grants more than it has and then kills: the free memory, or a container's limit.
fn available() -> Option<u64> {
    let meminfo = read_to_string("/proc/meminfo").ok()?;
    let line = meminfo
        .lines()
        .find_map(|line| line.strip_prefix("MemAvailable:"))?;
    let free = line.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024;
    let limits = [
        "/sys/fs/cgroup/memory.max",
        "/sys/fs/cgroup/memory/memory.limit_in_bytes",
    ];
    let limits = limits
        .iter()
        .filter_map(|path| read_to_string(path).ok()?.trim().parse().ok());
    Some(limits.fold(free, u64::min))
}
