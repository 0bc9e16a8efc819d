//! The request to stop, shared by everything that runs.

use std::convert::Infallible;
use std::io;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

/// Raised once, it stops children with their grace period; raised again, at once. Clones share
/// their state.
#[derive(Debug, Clone, Default)]
pub struct Interrupt {
    count: watch::Sender<u8>,
}

impl Interrupt {
    /// One that no signal raises: for clean-up that must finish, and for tests.
    pub fn never() -> Self {
        Self::default()
    }

    /// One that INT, TERM and HUP raise. From now on those signals no longer end this process.
    ///
    /// It listens on a thread of its own, so [`Self::is_raised`] is right even in code that never
    /// awaits.
    pub fn listen() -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let interrupt = Self::default();
        let hangup = (!is_hangup_ignored()).then(SignalKind::hangup);
        for kind in [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hangup) {
            let _inside = runtime.enter();
            let (mut signals, interrupt) = (signal(kind)?, interrupt.clone());
            runtime.spawn(async move {
                while signals.recv().await.is_some() {
                    interrupt.raise();
                }
            });
        }
        std::thread::Builder::new()
            .name("signals".into())
            .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
        Ok(interrupt)
    }

    pub fn raise(&self) {
        self.count.send_modify(|count| *count = count.saturating_add(1));
    }

    pub fn is_raised(&self) -> bool {
        *self.count.borrow() > 0
    }

    /// Whether it was raised more than once.
    pub fn is_forced(&self) -> bool {
        *self.count.borrow() > 1
    }

    /// While this is polled, raises it once `time` has passed, and whenever `other` is raised.
    pub async fn follow(&self, other: &Self, time: Duration) -> Infallible {
        let mut counts = other.count.subscribe();
        let _ = tokio::time::timeout(time, counts.wait_for(|count| *count > 0)).await;
        loop {
            self.raise();
            // `other` holds a sender, so the channel cannot close.
            let _ = counts.changed().await;
        }
    }

    /// Waits until it is raised.
    pub async fn raised(&self) {
        // We hold a sender, so the channel cannot close.
        let _ = self.count.subscribe().wait_for(|count| *count > 0).await;
    }
}

/// A run under `nohup` must outlive its terminal.
#[expect(unsafe_code, reason = "no safe interface reads a signal's disposition")]
fn is_hangup_ignored() -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with a null new action the call only fills it
    // in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
