//! One child from start to end: its pipes, its deadline and its clean-up.

use std::io;
use std::process::Stdio;
use std::time::{Duration, Instant};

use secrets::Masker;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe::{Receiver, Sender};

use crate::command::Pipes;
use crate::family::{Family, new_mark};
use crate::leader::Leader;
use crate::log::Log;
use crate::{Command, Ending, Finished, Interrupt, Stream, Watchdog};

const CHUNK_BYTES: usize = 64 * 1024;
/// More than a pipe holds, so that only a writer which is still alive is cut off.
const LAST_CHUNKS: usize = 64;

pub(crate) async fn supervise(
    command: &Command,
    pipes: Pipes,
    interrupt: &Interrupt,
    mut see: impl FnMut(Stream, &[u8]),
) -> Finished {
    if interrupt.is_raised() {
        return Ending::Interrupted.into();
    }
    let mut log = match Log::create(command.log.as_deref(), command.log_limit) {
        Ok(log) => log,
        Err(error) => return Ending::NotStarted(error.to_string()).into(),
    };
    let mark = new_mark();
    // It starts first, so that the child is never without it.
    let mut watchdog = match command
        .after_our_death
        .as_ref()
        .map(|script| Watchdog::start(&mark, script))
        .transpose()
    {
        Ok(watchdog) => watchdog,
        Err(error) => {
            return Ending::NotStarted(format!("cannot start /bin/sh to watch over it: {error}"))
                .into();
        }
    };
    let (mut family, input, mut outputs) = match start(command, pipes, mark) {
        Ok(started) => started,
        Err(error) => return Ending::NotStarted(command.why_not_started(&error)).into(),
    };
    watchdog.iter_mut().for_each(|watchdog| watchdog.watch(family.leader.pid));
    let mut maskers = [Masker::new(&command.secrets), Masker::new(&command.secrets)];
    let mut take = |stream, chunk: &[u8]| {
        log.push(&maskers[stream as usize].push(chunk));
        see(stream, chunk);
    };
    let traffic = async {
        tokio::join!(
            feed(input, command.stdin.as_deref().unwrap_or_default()),
            pump(&mut outputs, &mut take)
        );
        std::future::pending().await
    };
    let finished = tokio::select! {
        biased;
        finished = see_out(&mut family, command, interrupt) => finished,
        never = traffic => never,
    };
    // Waiting for the pipes to close would let any process that holds them hang us.
    outputs.iter_mut().for_each(|output| output.drain(&mut take));
    maskers.into_iter().for_each(|masker| log.push(&masker.finish()));
    let (tail, log_error) = log.finish();
    Finished { tail, log_error, ..finished }
}

fn start(
    command: &Command,
    pipes: Pipes,
    mark: String,
) -> io::Result<(Family, Option<Sender>, [Output; 2])> {
    let mut child = command.to_std(&mark)?;
    let (stdout, to_stdout) = io::pipe()?;
    let (stderr, to_stderr) = match pipes {
        Pipes::Merged => (None, to_stdout.try_clone()?),
        Pipes::Apart => io::pipe().map(|(reader, writer)| (Some(reader), writer))?,
    };
    let outputs =
        [Output::new(Stream::Stdout, Some(stdout))?, Output::new(Stream::Stderr, stderr)?];
    child.stdin(Stdio::null()).stdout(to_stdout).stderr(to_stderr);
    let mut input = None;
    if command.stdin.is_some() {
        let (reader, writer) = io::pipe()?;
        child.stdin(reader);
        input = Some(Sender::from_owned_fd(writer.into())?);
    }
    let started = Instant::now();
    Ok((Family::new(Leader::spawn(child)?, started, mark), input, outputs))
}

/// Waits for the end of the child, its deadline or an interrupt, then stops whatever is left.
async fn see_out(family: &mut Family, command: &Command, interrupt: &Interrupt) -> Finished {
    let stopped_by = tokio::select! {
        biased;
        ending = family.leader.ended() => ending,
        () = interrupt.raised() => Ending::Interrupted,
        () = tokio::time::sleep(command.timeout.max(Duration::from_millis(1))) => Ending::TimedOut,
    };
    let ending = family.leader.ending().unwrap_or(stopped_by);
    let elapsed = family.started.elapsed();
    let unkillable = !family.stop(command.grace, interrupt).await;
    let exit = family.leader.exit.as_ref();
    let (cpu, peak_memory_bytes) = exit.map(|exit| (exit.cpu, exit.peak_memory_bytes)).unzip();
    Finished { elapsed, cpu, peak_memory_bytes, unkillable, ..ending.into() }
}

async fn feed(input: Option<Sender>, bytes: &[u8]) {
    if let Some(mut input) = input {
        // A child need not read its input.
        let _ = input.write_all(bytes).await;
    }
}

async fn pump([first, second]: &mut [Output; 2], take: &mut impl FnMut(Stream, &[u8])) {
    while first.pipe.is_some() || second.pipe.is_some() {
        let output = tokio::select! {
            () = first.read() => &*first,
            () = second.read() => &*second,
        };
        if !output.chunk.is_empty() {
            take(output.stream, &output.chunk);
        }
    }
}

struct Output {
    stream: Stream,
    /// None once it is closed.
    pipe: Option<Receiver>,
    chunk: Vec<u8>,
}

impl Output {
    fn new(stream: Stream, reader: Option<io::PipeReader>) -> io::Result<Self> {
        let pipe = reader.map(|reader| Receiver::from_owned_fd(reader.into())).transpose()?;
        Ok(Self { stream, pipe, chunk: Vec::with_capacity(CHUNK_BYTES) })
    }

    async fn read(&mut self) {
        let Some(pipe) = &mut self.pipe else { return std::future::pending().await };
        self.chunk.clear();
        if !matches!(pipe.read_buf(&mut self.chunk).await, Ok(1..)) {
            self.pipe = None;
        }
    }

    /// Takes what is in the pipe now. It asks the system, because tokio may not have heard of it
    /// yet.
    fn drain(&mut self, take: &mut impl FnMut(Stream, &[u8])) {
        let Some(pipe) = &self.pipe else { return };
        for _ in 0..LAST_CHUNKS {
            self.chunk.clear();
            if !matches!(
                rustix::io::read(pipe, rustix::buffer::spare_capacity(&mut self.chunk)),
                Ok(1..)
            ) {
                return;
            }
            take(self.stream, &self.chunk);
        }
    }
}
