//! Logs that keep their head and their tail.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use secrets::{Masker, Secrets};

/// The default cap of a log.
pub const LOG_BYTES: u64 = 16 << 20;

const TAIL_BYTES: usize = 4096;
const TAIL_LINES: usize = 20;

/// A child's output. The file grows up to its limit, so it can be followed, and is cut when the
/// child ends.
pub(crate) struct Log {
    file: Option<File>,
    limit: u64,
    total: u64,
    last: VecDeque<u8>,
    error: Option<io::Error>,
}

impl Log {
    pub(crate) fn create(path: Option<&Path>, limit: u64) -> io::Result<Self> {
        let create = |path: &Path| {
            path.parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| File::create(path))
                .map_err(|error| {
                    io::Error::other(format!("cannot write its log {}: {error}", path.display()))
                })
        };
        let file = path.map(create).transpose()?;
        let limit = if file.is_some() { limit } else { 0 };
        Ok(Self { file, limit, total: 0, last: VecDeque::new(), error: None })
    }

    pub(crate) fn push(&mut self, chunk: &[u8]) {
        let room = self.limit.saturating_sub(self.total).min(chunk.len() as u64) as usize;
        if let (Some(file), None) = (&mut self.file, &self.error) {
            self.error = file.write_all(&chunk[..room]).err();
        }
        self.total += chunk.len() as u64;
        self.last.extend(chunk);
        let keep = TAIL_BYTES.max((self.limit / 2) as usize);
        self.last.drain(..self.last.len().saturating_sub(keep));
    }

    /// The last lines, and why the file is incomplete if it is.
    pub(crate) fn finish(mut self) -> (String, Option<String>) {
        let last = &*self.last.make_contiguous();
        if let Some(file) = self.file.filter(|_| self.total > self.limit && self.error.is_none()) {
            self.error =
                cut(&file, self.total, &last[last.len() - (self.limit / 2) as usize..]).err();
        }
        (last_lines(last), self.error.map(|error| error.to_string()))
    }
}

/// Leaves `tail`, and as much again of the head.
fn cut(file: &File, total: u64, tail: &[u8]) -> io::Result<()> {
    let head = tail.len() as u64;
    let notice = format!("\n[owlet: {} bytes left out]\n", total - 2 * head);
    file.set_len(head)?;
    file.write_all_at(notice.as_bytes(), head)?;
    file.write_all_at(tail, head + notice.len() as u64)
}

fn last_lines(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(&output[output.len().saturating_sub(TAIL_BYTES)..]);
    let lines: Vec<&str> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
}

fn read_last(file: &File, bytes: u64) -> io::Result<Vec<u8>> {
    let length = file.metadata()?.len();
    let mut last = vec![0; bytes.min(length) as usize];
    file.read_exact_at(&mut last, length.saturating_sub(bytes))?;
    Ok(last)
}

/// Masks and caps a log that something else wrote, such as a cluster.
pub fn settle_log(path: &Path, limit: u64, secrets: &Secrets) -> io::Result<()> {
    let mut raw = BufReader::with_capacity(1 << 16, File::open(path)?);
    // What is open can still be read, and a writer that is left no longer reaches the log.
    fs::remove_file(path)?;
    let (mut log, mut masker) = (Log::create(Some(path), limit)?, Masker::new(secrets));
    while let piece @ [_, ..] = raw.fill_buf()? {
        log.push(&masker.push(piece));
        let length = piece.len();
        raw.consume(length);
    }
    log.push(&masker.finish());
    log.finish().1.map_or(Ok(()), |error| Err(io::Error::other(error)))
}

/// The last lines of a log file.
pub fn log_tail(path: &Path) -> io::Result<String> {
    Ok(last_lines(&read_last(&File::open(path)?, TAIL_BYTES as u64)?))
}
