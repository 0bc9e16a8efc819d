//! The ways to run a command.

use crate::command::Pipes;
use crate::lines::Lines;
use crate::supervise::supervise;
use crate::{Captured, Command, Finished, Interrupt, Stream};

const CAPTURE_BYTES: usize = 64 << 20;

impl Command {
    /// Runs with both streams in one pipe, so that the log has them in their true order.
    pub async fn run(&self, interrupt: &Interrupt) -> Finished {
        supervise(self, Pipes::Merged, interrupt, |_, _| ()).await
    }

    /// Runs, and shows `see` every chunk as it arrives, including what the log's cap drops.
    pub async fn watch(&self, interrupt: &Interrupt, see: impl FnMut(Stream, &[u8])) -> Finished {
        supervise(self, self.pipes, interrupt, see).await
    }

    /// Like [`Self::watch`], by lines without their endings. A line over 1 MiB arrives in pieces.
    pub async fn watch_lines(
        &self,
        interrupt: &Interrupt,
        mut see: impl FnMut(Stream, &str),
    ) -> Finished {
        let mut lines = [Lines::default(), Lines::default()];
        let split =
            |stream, chunk: &[u8]| lines[stream as usize].push(chunk, |line| see(stream, line));
        let finished = self.watch(interrupt, split).await;
        for stream in [Stream::Stdout, Stream::Stderr] {
            lines[stream as usize].finish(|line| see(stream, line));
        }
        finished
    }

    /// Runs, and keeps each stream in memory.
    pub async fn capture(&self, interrupt: &Interrupt) -> Captured {
        let (mut kept, mut cut) = ([Vec::new(), Vec::new()], false);
        let keep = |stream, chunk: &[u8]| {
            let kept: &mut Vec<u8> = &mut kept[stream as usize];
            let room = CAPTURE_BYTES - kept.len();
            cut |= chunk.len() > room;
            kept.extend_from_slice(&chunk[..chunk.len().min(room)]);
        };
        let finished = self.watch(interrupt, keep).await;
        let [stdout, stderr] = kept.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Captured { finished, stdout, stderr, cut }
    }
}
