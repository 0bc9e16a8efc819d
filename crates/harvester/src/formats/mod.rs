//! One reader for each format, and the order in which a job's files are read.

mod aorta;
pub(crate) mod benchmark_json;
pub(crate) mod cargo_bench;
mod cells;
mod cut_off;
pub(crate) mod cutlass;
pub(crate) mod go_bench;
pub(crate) mod go_test;
mod google_benchmark;
pub(crate) mod hipblaslt;
mod hyperfine;
pub(crate) mod junit;
mod last_words;
pub(crate) mod libtest;
mod lines;
pub(crate) mod lit;
pub(crate) mod llama_bench;
pub(crate) mod nccl;
mod nvbench;
mod promoted;
mod pytest_benchmark;
mod repeats;
pub(crate) mod rocblas;
mod sanitizer;
pub(crate) mod speedup_csv;
pub(crate) mod table;
pub(crate) mod timing;
pub(crate) mod triton;
pub(crate) mod vllm;

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;

use eval_model::plan::{HarvestFaultKind, Job};
use eval_model::results::{Description, Format, STDOUT_FILE};

use crate::collect::{Collector, Gave};
use crate::find::Snapshot;
use crate::json::Json;
use crate::problem::{Problem, Result};
use crate::recognise;
use crate::text::{printed, text_of};

/// Their harnesses write a failure into the results, and then exit 0.
const EXIT_0_ON_FAILURE: [Format; 4] =
    [Format::HipblasltBench, Format::GoogleBenchmark, Format::Hyperfine, Format::Triton];

/// A file to read, with what the user says of it.
pub(crate) struct ResultFile {
    pub(crate) path: PathBuf,
    pub(crate) format: Option<Format>,
    pub(crate) timings_only: bool,
    pub(crate) description: Description,
}

/// What wrote the files.
#[derive(Clone, Copy)]
pub(crate) enum Writer<'a> {
    /// A job, whose exit status is judged too.
    Job(&'a Job),
    Unknown,
}

/// What the readers of one job's files leave for the end, when every file is known.
#[derive(Default)]
struct Pending {
    kernel_runs: benchmark_json::KernelRuns,
    benchmarked_tests: Vec<pytest_benchmark::Timings>,
    promotions: promoted::Promotions,
    /// Why each whole file without a result is a fault, unless another of its format has results.
    empty_files: Vec<(Format, String)>,
    formats_with_results: Vec<Format>,
}

pub(crate) fn read_all(
    files: Vec<ResultFile>,
    writer: Writer<'_>,
    before: &Snapshot,
    out: &mut Collector,
) {
    let mut queue = VecDeque::from(files);
    let (mut seen, mut pending) = (HashMap::<_, Vec<_>>::new(), Pending::default());
    while let Some(file) = queue.pop_front().filter(|_| !out.is_full()) {
        // Two patterns, or a link such as `latest`, may lead to one file.
        let readings =
            seen.entry(file.path.canonicalize().unwrap_or_else(|_| file.path.clone())).or_default();
        let says_more =
            file.description != Description::default() && !readings.contains(&file.description);
        if readings.is_empty() || says_more {
            readings.push(file.description.clone());
            read_file(&file, writer, &mut pending, out);
        }
        let companions =
            pending.kernel_runs.companions.drain(..).filter(|path| before.is_fresh(path));
        let wanted = companions.filter(|path| benchmark_json::belongs(path));
        queue.extend(wanted.map(|path| ResultFile {
            path,
            format: Some(Format::BenchmarkJson),
            timings_only: false,
            description: Description::default(),
        }));
    }
    for (_, why) in pending
        .empty_files
        .into_iter()
        .filter(|(own, _)| !pending.formats_with_results.contains(own))
    {
        out.fault(HarvestFaultKind::Empty, why);
    }
    let formats = &pending.formats_with_results;
    if !formats.is_empty() && formats.iter().all(|format| EXIT_0_ON_FAILURE.contains(format)) {
        out.harvest.failure_status.get_or_insert(0);
    }
    pytest_benchmark::join_tests(pending.benchmarked_tests, out);
    pending.promotions.apply(out);
    pending.kernel_runs.metas.into_iter().for_each(|meta| meta.apply(out));
}

fn read_file(file: &ResultFile, writer: Writer<'_>, pending: &mut Pending, out: &mut Collector) {
    let path = &file.path;
    let text = match text_of(path) {
        Ok(text) => text,
        Err(error) if error.is_absent() => {
            return out.fault(HarvestFaultKind::Absent, error.to_string());
        }
        Err(error) => return out.fault(HarvestFaultKind::Unreadable, error.to_string()),
    };
    if text.trim().is_empty() {
        let why = format!(
            "{} is empty: its harness selected nothing, or stopped before writing",
            path.display()
        );
        if path.ends_with(STDOUT_FILE) {
            let why = "the job printed nothing on its standard output; if its results go to standard \
                       error, run it through `sh -c '... 2>&1'`";
            return out.fault(HarvestFaultKind::Empty, why.to_owned());
        }
        // Only JSON Lines are whole without a byte.
        let is_lines = file
            .format
            .map_or(path.extension() == Some("jsonl".as_ref()), |named| named == Format::Cells);
        return if is_lines {
            pending.empty_files.push((Format::Cells, why))
        } else {
            out.fault(HarvestFaultKind::Empty, why)
        };
    }
    let format = match file.format.map_or_else(|| recognise::format_of(&text), Ok) {
        Ok(format) => format,
        Err(problem) => {
            out.begin(path, Format::Cells);
            return out.report(Err(problem));
        }
    };
    out.begin(path, format);
    let faults = out.harvest.faults.len();
    let read = read_as(format, &text, file, writer, pending, out);
    out.line = None;
    out.report(read.map_err(|problem| with_hint(problem, format, &text)));
    if matches!(writer, Writer::Unknown) && out.harvest.faults.len() == faults {
        out.report(cut_off::check(format, &text, out));
    }
    match out.file_gave() {
        Gave::Results if !pending.formats_with_results.contains(&format) => {
            pending.formats_with_results.push(format)
        }
        Gave::Nothing if out.harvest.faults.len() == faults => {
            let why = format!("{} holds no result: its harness selected nothing", path.display());
            // A log has no end mark, so one without a row may be that of a crash.
            match format {
                Format::HipblasltBench
                | Format::NcclTests
                | Format::CargoBench
                | Format::GoBench => out.fault(HarvestFaultKind::Empty, why),
                _ => pending.empty_files.push((format, why)),
            }
        }
        _ => {}
    }
}

fn read_as(
    format: Format,
    text: &str,
    file: &ResultFile,
    writer: Writer<'_>,
    pending: &mut Pending,
    out: &mut Collector,
) -> Result {
    let (json, description) = (&Json::new(text), &file.description);
    let job = if let Writer::Job(job) = writer { Some(job) } else { None };
    pending.promotions.note(format, description, out.path())?;
    match format {
        Format::Cells => cells::read(json, out),
        Format::Aorta => aorta::read(json, out),
        Format::Sanitizer => sanitizer::read(json, out),
        Format::BenchmarkJson => benchmark_json::read(json, &mut pending.kernel_runs, out),
        Format::Junit => junit::read(text, job, out),
        Format::SpeedupCsv => speedup_csv::read(text, out),
        Format::GoogleBenchmark => google_benchmark::read(json, out),
        Format::PytestBenchmark => {
            let needs_outcomes = job.is_none() && !file.timings_only;
            pytest_benchmark::read(json, needs_outcomes, &mut pending.benchmarked_tests, out)
        }
        Format::Hyperfine => hyperfine::read(json, out),
        Format::Nvbench => nvbench::read(json, out),
        Format::HipblasltBench => hipblaslt::read(text, file.timings_only, out),
        Format::Libtest => libtest::read(text, job.is_some(), out),
        Format::Table => table::read(&printed(text), description, out),
        Format::Lines => lines::read(&printed(text), description, out),
        Format::LlamaBench => llama_bench::read(&printed(text), out),
        Format::NcclTests => nccl::read(&printed(text), file.timings_only, out),
        Format::Vllm => vllm::read(&printed(text), file.timings_only, out),
        Format::Cutlass => cutlass::read(&printed(text), file.timings_only, out),
        Format::RocblasBench => rocblas::read(&printed(text), file.timings_only, out),
        Format::Triton => triton::read(&printed(text), description, out),
        Format::Lit if text.trim_start().starts_with('<') => junit::read(text, job, out),
        Format::Lit => lit::read(&printed(text), out),
        Format::CargoBench => cargo_bench::read(&printed(text), out),
        Format::GoTest => go_test::read(text, out),
        Format::GoBench if go_test::has_events(text) => go_test::read(text, out),
        Format::GoBench => go_bench::read(&printed(text), out),
    }
}

fn with_hint(mut problem: Problem, named: Format, text: &str) -> Problem {
    if let Some(fitting) = recognise::format_of(text).ok().filter(|&fitting| fitting != named) {
        problem.message +=
            &format!("; it was read as {}, but looks like {}", named.name(), fitting.name());
    }
    problem
}
