//! The living processes, from Linux's `/proc`.

use std::fs::{self, File};
use std::io::Read;
use std::sync::LazyLock;

/// Trying this many ids is cheaper than listing a large machine's processes.
const FEW: i32 = 64;

static PID_MAX: LazyLock<u64> =
    LazyLock::new(|| last_number("/proc/sys/kernel/pid_max").unwrap_or(0).unsigned_abs().into());

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Process {
    pub(crate) pid: i32,
    pub(crate) parent: i32,
    pub(crate) group: i32,
    /// In clock ticks since boot. With the id, this names a process for good.
    pub(crate) born: u64,
    /// False for a zombie, and for a thread.
    lives: bool,
}

impl Process {
    fn read(pid: i32) -> Option<Self> {
        let stat = read_short(&format!("/proc/{pid}/stat"))?;
        // The name is in brackets, and may hold anything.
        let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_ascii_whitespace().collect();
        let (state, threads, exit_signal) = (*fields.first()?, *fields.get(17)?, *fields.get(35)?);
        let is_zombie = matches!(state, "Z" | "X") && matches!(threads, "0" | "1");
        let (parent, group, born) =
            (fields[1].parse().ok()?, fields[2].parse().ok()?, fields[19].parse().ok()?);
        Some(Self { pid, parent, group, born, lives: !is_zombie && exit_signal != "-1" })
    }

    pub(crate) fn has_in_environment(&self, text: &str) -> bool {
        fs::read(format!("/proc/{}/environ", self.pid))
            .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }
}

/// The start of a child, from which on its descendants are looked for.
pub(crate) struct Birth {
    child: Process,
    forks_before: u64,
}

impl Birth {
    /// None where there is no `/proc`.
    pub(crate) fn of(pid: i32) -> Option<Self> {
        Some(Self { child: Process::read(pid)?, forks_before: forks().unwrap_or(0) })
    }

    /// The child and the processes that began after it, as far as they live.
    pub(crate) fn and_since(&self) -> Option<Vec<Process>> {
        let (first, newest) = (self.child.pid, last_number("/proc/loadavg")?);
        // Ids are handed out in order, so only those in between need reading, unless they may have
        // gone round.
        let forks_since = forks().and_then(|now| now.checked_sub(self.forks_before));
        let in_order = first <= newest && forks_since.is_some_and(|count| count < *PID_MAX / 4);
        let pids: Vec<i32> = if in_order && newest - first < FEW {
            (first..=newest).collect()
        } else {
            let all = fs::read_dir("/proc")
                .ok()?
                .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
            all.filter(|pid| !in_order || *pid >= first).collect()
        };
        Some(
            pids.into_iter()
                .filter_map(Process::read)
                .filter(|it| it.lives && it.born >= self.child.born)
                .collect(),
        )
    }
}

/// How many processes and threads the machine has started.
fn forks() -> Option<u64> {
    let mut text = String::with_capacity(16 * 1024);
    File::open("/proc/stat").ok()?.read_to_string(&mut text).ok()?;
    text.lines().rev().find_map(|line| line.strip_prefix("processes ")?.parse().ok())
}

/// In one call, where `fs::read` would feel its way through a file that gives no size.
fn read_short(path: &str) -> Option<String> {
    let mut bytes = [0; 2048];
    let length = File::open(path).ok()?.read(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes[..length]).into_owned())
}

fn last_number(path: &str) -> Option<i32> {
    read_short(path)?.split_whitespace().last()?.parse().ok()
}
