//! A second process that cleans up if this one is killed outright.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

/// It acts when this process dies, and never once it is dropped.
pub struct Watchdog(Child);

impl Watchdog {
    /// One that runs this shell script.
    pub fn running(script: &str) -> io::Result<Self> {
        Self::start("", script)
    }

    /// One that first ends every process with `mark` in its environment.
    #[expect(clippy::disallowed_methods, reason = "it must outlive us, which no other child may")]
    pub(crate) fn start(mark: &str, script: &str) -> io::Result<Self> {
        let mut shell = std::process::Command::new("/bin/sh");
        shell.args(["-c", include_str!("watchdog.sh"), "watchdog", mark, script]);
        // In a group of its own, it survives a kill of ours.
        shell.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        shell.spawn().map(Self)
    }

    /// Has it end this process group too.
    pub(crate) fn watch(&mut self, group: i32) {
        if let Some(input) = &mut self.0.stdin {
            // If someone has ended the watchdog, the child can still do its work.
            let _ = input.write_all(format!("{group}\n").as_bytes());
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
