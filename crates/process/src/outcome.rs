//! What became of a child.

use std::fmt;
use std::time::Duration;

/// How a child ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    /// By a signal that we did not send.
    Signalled(i32),
    /// It reached its deadline, whatever status it then gave.
    TimedOut,
    /// Owlet was interrupted before the child ended, or before it began.
    Interrupted,
    /// The text names the program and says why.
    NotStarted(String),
}

/// Reads on from the program's name: "git exited with status 1".
impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with status {code}"),
            Self::Signalled(signal) => write!(f, "was killed by signal {signal}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Interrupted => f.write_str("was interrupted"),
            Self::NotStarted(why) => write!(f, "could not be started: {why}"),
        }
    }
}

/// A child that has ended, with everything that it started.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finished {
    pub ending: Ending,
    /// Until the child ended, or until we began to stop it.
    pub elapsed: Duration,
    /// User and system time of the child and of those that it waited for.
    pub cpu: Option<Duration>,
    /// The peak resident memory of the largest of them. Linux never reports less than the parent's
    /// own.
    pub peak_memory_bytes: Option<u64>,
    /// The last lines of both streams.
    pub tail: String,
    /// Why the log is incomplete, such as a full disk.
    pub log_error: Option<String>,
    /// Whether a process outlived KILL, as one does when it is stuck in a driver.
    pub unkillable: bool,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }
}

impl From<Ending> for Finished {
    fn from(ending: Ending) -> Self {
        Self {
            ending,
            elapsed: Duration::ZERO,
            cpu: None,
            peak_memory_bytes: None,
            tail: String::new(),
            log_error: None,
            unkillable: false,
        }
    }
}

/// A finished child with its output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Captured {
    pub finished: Finished,
    /// Invalid UTF-8 is replaced.
    pub stdout: String,
    pub stderr: String,
    /// Whether a stream was cut off at 64 MiB.
    pub cut: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}
