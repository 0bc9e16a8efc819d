//! The living processes, from Linux's `/proc`.

use std::fs;
use std::time::Duration;

/// Process ids are handed out in order, and cannot go all the way round in this time.
const NO_WRAP: Duration = Duration::from_millis(500);
const FEW: i32 = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Process {
    pub(crate) pid: i32,
    pub(crate) parent: i32,
    pub(crate) group: i32,
    /// With the id, this names a process for good.
    pub(crate) born: u64,
}

impl Process {
    /// None for a zombie, a thread, or a process that is gone.
    fn read(pid: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The name is in brackets, and may hold any byte.
        let after_name = &stat[stat.iter().rposition(|byte| *byte == b')')? + 1..];
        let fields: Vec<&str> = std::str::from_utf8(after_name).ok()?.split_ascii_whitespace().collect();
        let (state, threads, exit_signal) = (*fields.first()?, *fields.get(17)?, *fields.get(35)?);
        if (matches!(state, "Z" | "X") && matches!(threads, "0" | "1")) || exit_signal == "-1" {
            return None;
        }
        Some(Self {
            pid,
            parent: fields[1].parse().ok()?,
            group: fields[2].parse().ok()?,
            born: fields[19].parse().ok()?,
        })
    }

    pub(crate) fn has_in_environment(&self, text: &str) -> bool {
        fs::read(format!("/proc/{}/environ", self.pid))
            .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }
}

/// At least the processes that started since `first` did, `age` ago. None where there is no `/proc`.
pub(crate) fn since(first: i32, age: Duration) -> Option<Vec<Process>> {
    let newest: i32 = fs::read_to_string("/proc/loadavg").ok()?.split_whitespace().last()?.parse().ok()?;
    // Listing a large machine's processes would cost more than a trivial job does.
    if age < NO_WRAP && (0..FEW).contains(&(newest - first)) {
        return Some((first..=newest).filter_map(Process::read).collect());
    }
    let pids = fs::read_dir("/proc").ok()?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    Some(pids.filter_map(Process::read).collect())
}
