//! The child itself: waiting for it, and what it used.

use std::io;
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::Ending;

/// `ru_maxrss` counts bytes on macOS and KiB elsewhere.
const RSS_UNIT: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };

pub(crate) struct Exit {
    pub(crate) ending: Ending,
    pub(crate) cpu: Duration,
    pub(crate) peak_memory_bytes: u64,
}

pub(crate) struct Leader {
    pub(crate) pid: i32,
    pub(crate) exit: Option<Exit>,
    changes: Signal,
}

impl Leader {
    pub(crate) fn spawn(mut command: std::process::Command) -> io::Result<Self> {
        // Before the child exists, so that its end cannot be missed.
        let changes = signal(SignalKind::child())?;
        Ok(Self { pid: command.spawn()?.id().cast_signed(), exit: None, changes })
    }

    pub(crate) async fn ended(&mut self) -> Ending {
        loop {
            if let Some(ending) = self.ending() {
                return ending;
            }
            self.changes.recv().await;
        }
    }

    /// Reaps the child if it has ended.
    pub(crate) fn ending(&mut self) -> Option<Ending> {
        if self.exit.is_none() {
            self.exit = try_reap(self.pid);
        }
        self.exit.as_ref().map(|exit| exit.ending.clone())
    }
}

#[expect(
    unsafe_code,
    reason = "only wait4 gives the usage of one child, and it has no safe interface"
)]
fn try_reap(pid: i32) -> Option<Exit> {
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`, and both pointers are to locals that outlive the call.
    let (reaped, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(pid, &raw mut status, libc::WNOHANG, &raw mut usage), usage)
    };
    let time = |time: libc::timeval| {
        Duration::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64)
    };
    (reaped == pid).then(|| Exit {
        ending: if libc::WIFSIGNALED(status) {
            Ending::Signalled(libc::WTERMSIG(status))
        } else {
            Ending::Exited(libc::WEXITSTATUS(status))
        },
        cpu: time(usage.ru_utime) + time(usage.ru_stime),
        peak_memory_bytes: usage.ru_maxrss as u64 * RSS_UNIT,
    })
}
