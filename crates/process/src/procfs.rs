//! The living processes, from Linux's `/proc`.

use std::fs::{self, File};
use std::io::Read;
use std::sync::LazyLock;
use std::time::Duration;

/// Process ids are handed out in order, and no faster than this each second.
const FORK_RATE: u64 = 65_536;
/// Trying this many ids is cheaper than listing a large machine's processes.
const FEW: i32 = 256;

/// The ids cannot go all the way round in this time.
static NO_WRAP: LazyLock<Duration> = LazyLock::new(|| {
    Duration::from_millis(last_number("/proc/sys/kernel/pid_max").unwrap_or(0) as u64 * 1000 / FORK_RATE)
});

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
    pub(crate) fn read(pid: i32) -> Option<Self> {
        let stat = read_short(&format!("/proc/{pid}/stat"))?;
        // The name is in brackets, and may hold anything.
        let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_ascii_whitespace().collect();
        let (state, threads, exit_signal) = (*fields.first()?, *fields.get(17)?, *fields.get(35)?);
        let is_zombie = matches!(state, "Z" | "X") && matches!(threads, "0" | "1");
        let (parent, group, born) = (fields[1].parse().ok()?, fields[2].parse().ok()?, fields[19].parse().ok()?);
        Some(Self { pid, parent, group, born, lives: !is_zombie && exit_signal != "-1" })
    }

    pub(crate) fn has_in_environment(&self, text: &str) -> bool {
        fs::read(format!("/proc/{}/environ", self.pid))
            .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }

    /// The living processes that are no older than this one, which is `age` old.
    pub(crate) fn and_younger(&self, age: Duration) -> Option<Vec<Self>> {
        let newest = last_number("/proc/loadavg")?;
        let pids: Vec<i32> = if age < *NO_WRAP && (0..FEW).contains(&(newest - self.pid)) {
            (self.pid..=newest).collect()
        } else {
            fs::read_dir("/proc").ok()?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect()
        };
        Some(pids.into_iter().filter_map(Self::read).filter(|it| it.lives && it.born >= self.born).collect())
    }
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
