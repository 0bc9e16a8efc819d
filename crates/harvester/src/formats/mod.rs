//! One reader for each format, and the order in which a job's files are read.

mod aorta;
pub(crate) mod benchmark_json;
mod cells;
mod google_benchmark;
pub(crate) mod hipblaslt;
mod hyperfine;
mod junit;
mod nvbench;
mod pytest_benchmark;
mod sanitizer;
pub(crate) mod speedup_csv;
mod timing;

use std::borrow::Cow;
use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use eval_model::limits;
use eval_model::plan::{Format, HarvestFaultKind};

use crate::collect::Collector;
use crate::find::Snapshot;
use crate::json::Json;
use crate::problem::{Problem, Result};
use crate::recognise;

/// What the readers of one job's files leave for the end, when every file is known.
#[derive(Default)]
pub(crate) struct Pending {
    /// Files beside those that were named, which belong with them.
    companions: Vec<PathBuf>,
    kernel_runs: Vec<benchmark_json::Meta>,
    /// The first test of a pytest-benchmark file.
    first_benchmark: Option<String>,
    has_junit: bool,
}

pub(crate) fn read_all(files: Vec<(PathBuf, Option<Format>)>, before: &Snapshot, out: &mut Collector) {
    let mut queue = VecDeque::from(files);
    let (mut seen, mut pending) = (HashSet::new(), Pending::default());
    while let Some((path, format)) = queue.pop_front().filter(|_| !out.is_full()) {
        // Two patterns, or a link such as `latest`, may lead to one file.
        if seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
            read_file(&path, format, &mut pending, out);
        }
        let companions = pending.companions.drain(..).filter(|path| before.is_fresh(path));
        let wanted = companions.filter(|path| benchmark_json::belongs(path));
        queue.extend(wanted.map(|path| (path, Some(Format::BenchmarkJson))));
    }
    pending.kernel_runs.into_iter().for_each(|meta| meta.apply(out));
    if let Some(cell) = pending.first_benchmark.filter(|_| !pending.has_junit).and_then(|name| out.cell_mut(&name)) {
        cell.warnings.push(pytest_benchmark::NO_OUTCOMES.to_owned());
    }
}

fn read_file(path: &Path, named: Option<Format>, pending: &mut Pending, out: &mut Collector) {
    let text = match text_of(path) {
        Ok(text) => text,
        Err(error) if error.is_absent() => return out.fault(HarvestFaultKind::Absent, error.to_string()),
        Err(error) => return out.fault(HarvestFaultKind::Unreadable, error.to_string()),
    };
    if text.trim().is_empty() {
        let message = format!("{} is empty: its harness selected nothing, or stopped before writing", path.display());
        return out.fault(HarvestFaultKind::Empty, message);
    }
    let format = match named.map_or_else(|| recognise::format_of(&text), Ok) {
        Ok(format) => format,
        Err(problem) => {
            out.begin(path, Format::Cells);
            return out.report(Err(problem));
        }
    };
    out.begin(path, format);
    let faults = out.harvest.faults.len();
    let read = read_as(format, &text, pending, out);
    out.line = None;
    let gave_nothing = read.is_ok() && out.file_gave_nothing() && out.harvest.faults.len() == faults;
    out.report(read.map_err(|problem| with_hint(problem, format, &text)));
    if gave_nothing {
        let message = format!("{} holds no result: its harness selected nothing", path.display());
        out.fault(HarvestFaultKind::Empty, message);
    }
}

/// The text of a result file, with its numbers repaired if it is JSON.
pub(crate) fn text_of(path: &Path) -> std::result::Result<String, decode::text::TextError> {
    let text = decode::text::read_lossy(path, limits::RESULT_FILE_BYTES)?;
    match recognise::is_json(&text).then(|| decode::json::repair(&text)) {
        Some(Cow::Owned(repaired)) => Ok(repaired),
        _ => Ok(text),
    }
}

fn read_as(format: Format, text: &str, pending: &mut Pending, out: &mut Collector) -> Result {
    let json = &Json::new(text);
    pending.has_junit |= format == Format::Junit;
    match format {
        Format::Cells => cells::read(json, out),
        Format::Aorta => aorta::read(json, out),
        Format::Sanitizer => sanitizer::read(json, out),
        Format::BenchmarkJson => benchmark_json::read(json, pending, out),
        Format::Junit => junit::read(text, out),
        Format::SpeedupCsv => speedup_csv::read(text, out),
        Format::GoogleBenchmark => google_benchmark::read(json, out),
        Format::PytestBenchmark => pytest_benchmark::read(json, pending, out),
        Format::Hyperfine => hyperfine::read(json, out),
        Format::Nvbench => nvbench::read(json, out),
        Format::HipblasltBench => hipblaslt::read(text, out),
    }
}

fn with_hint(mut problem: Problem, named: Format, text: &str) -> Problem {
    if let Some(fitting) = recognise::format_of(text).ok().filter(|&fitting| fitting != named) {
        problem.message += &format!("; it was read as {}, but looks like {}", named.name(), fitting.name());
    }
    problem
}
