//! Gathers the cells of a job's files: joins what belongs to one cell, and refuses true duplicates.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use eval_model::plan::{Harvest, HarvestFault, HarvestFaultKind, Job};
use eval_model::results::Format;
use eval_model::{Cell, Labels, Outcome};

use crate::problem::{Problem, Result};

/// A file with this many faults is read no further.
const FAULTS_PER_FILE: usize = 10;

pub(crate) struct Collector {
    /// Readers fill its labels and details directly, and its cells through [`Collector::add`].
    pub(crate) harvest: Harvest,
    /// The line that is being read, for a fault that names none.
    pub(crate) line: Option<usize>,
    /// Set by a refusal to time, after which no number of the job can be trusted.
    pub(crate) refused: bool,
    origins: HashMap<String, Origin>,
    files: Vec<(PathBuf, Format)>,
    faults_in_file: usize,
    file_gave: Gave,
    last_row: Option<usize>,
    limit: usize,
    is_full: bool,
    out_dir: Option<PathBuf>,
    /// Where the job started; empty for this process's folder.
    root: PathBuf,
}

/// What a file held.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gave {
    Nothing,
    /// No result of its own, and none was due.
    Context,
    Results,
}

#[derive(Clone, Copy)]
struct Origin {
    cell: usize,
    file: usize,
    line: Option<usize>,
}

impl Collector {
    pub(crate) fn new(limit: usize, job: Option<&Job>) -> Self {
        Self {
            harvest: Harvest::default(),
            line: None,
            refused: false,
            origins: HashMap::new(),
            files: Vec::new(),
            faults_in_file: 0,
            file_gave: Gave::Nothing,
            last_row: None,
            limit,
            is_full: false,
            out_dir: job.map(|job| job.out_dir.clone()),
            root: job.map(|job| job.root.clone()).unwrap_or_default(),
        }
    }

    /// What follows comes from this file.
    pub(crate) fn begin(&mut self, path: &Path, format: Format) {
        self.files.push((path.to_owned(), format));
        (self.line, self.faults_in_file, self.file_gave) = (None, 0, Gave::Nothing);
        self.last_row = None;
    }

    pub(crate) fn path(&self) -> &Path {
        self.files.last().map_or(Path::new(""), |(path, _)| path)
    }

    /// The name of the file's folder, unless that is the job's output folder, which Owlet named.
    pub(crate) fn folder_name(&self) -> Option<String> {
        let path = std::path::absolute(self.path()).ok()?;
        let folder = path.parent().filter(|&folder| Some(folder) != self.out_dir.as_deref())?;
        Some(folder.file_name()?.to_string_lossy().into_owned())
    }

    /// The absolute path of a file that a cell asks to keep. It is published, so it must be the
    /// job's own.
    pub(crate) fn file_to_keep(&self, name: &str) -> std::result::Result<String, String> {
        let results = std::path::absolute(self.path()).map_err(|error| error.to_string())?;
        let roots = || results.parent().into_iter().chain(self.out_dir.as_deref());
        let mut candidates =
            roots().chain([&*self.root]).filter_map(|root| root.join(name).canonicalize().ok());
        let path = candidates
            .find(|path| path.is_file())
            .ok_or(format!("{name} is not kept: there is no such file"))?;
        if roots().filter_map(|root| root.canonicalize().ok()).any(|root| path.starts_with(root)) {
            Ok(path.to_string_lossy().into_owned())
        } else {
            Err(format!("{name} is not kept: it lies outside the folder of the results"))
        }
    }

    /// Whether a reader should stop, since there are too many cells or faults.
    pub(crate) fn is_done(&self) -> bool {
        self.is_full || self.faults_in_file >= FAULTS_PER_FILE
    }

    pub(crate) fn is_full(&self) -> bool {
        self.is_full
    }

    pub(crate) fn file_gave(&self) -> Gave {
        self.file_gave
    }

    /// The last line of the current file that gave a cell.
    pub(crate) fn last_row(&self) -> Option<usize> {
        self.last_row
    }

    /// Counts the current file as having done its part without a new cell.
    pub(crate) fn credit_file(&mut self, gave: Gave) {
        self.file_gave = self.file_gave.max(gave);
    }

    /// Refuses the job's results if `cells` are too many. A reader that holds cells back calls this
    /// as it goes.
    pub(crate) fn check_count(&mut self, cells: usize) {
        if cells > self.limit && !self.is_full {
            self.is_full = true;
            let message = format!(
                "{}: there are more than the limit of {} cells; split the job, or join its cells with `roll_up`",
                self.path().display(),
                self.limit
            );
            self.fault(HarvestFaultKind::Unreadable, message);
        }
    }

    pub(crate) fn fault(&mut self, kind: HarvestFaultKind, message: String) {
        self.harvest.faults.push(HarvestFault { kind, message });
    }

    /// Notes a problem of the current file as a fault.
    pub(crate) fn report(&mut self, result: Result) {
        let Err(problem) = result else { return };
        if self.is_done() {
            return;
        }
        self.faults_in_file += 1;
        let more = if self.is_done() { "; the rest of the file was not read" } else { "" };
        self.fault(HarvestFaultKind::Unreadable, self.locate(problem) + more);
    }

    /// The problem's message, after its file and line.
    pub(crate) fn locate(&self, problem: Problem) -> String {
        format!("{}: {}", place(self.path(), problem.line.or(self.line)), problem.message)
    }

    /// The cell of this name, to add what another file knows of it.
    pub(crate) fn cell_mut(&mut self, name: &str) -> Option<&mut Cell> {
        self.harvest.cells.get_mut(self.origins.get(name)?.cell)
    }

    pub(crate) fn add(&mut self, cell: Cell) {
        (self.file_gave, self.last_row) = (Gave::Results, self.last_row.max(self.line));
        let added = self.try_add(cell);
        self.report(added);
    }

    /// Adds a cell that was read on an earlier line.
    pub(crate) fn add_at(&mut self, line: usize, cell: Cell) {
        if !self.is_done() {
            self.line = Some(line);
            self.add(cell);
        }
    }

    fn try_add(&mut self, mut cell: Cell) -> Result {
        check_names(&cell)?;
        let here =
            Origin { cell: self.harvest.cells.len(), file: self.files.len() - 1, line: self.line };
        let Some(&first) = self.origins.get(&cell.name) else {
            self.check_count(here.cell + 1);
            if !self.is_full {
                cell.source = Some(self.path().to_string_lossy().into_owned());
                cell.metrics.shrink_to_fit();
                self.origins.insert(cell.name.clone(), here);
                self.harvest.cells.push(cell);
            }
            return Ok(());
        };
        let (first_path, first_format) = &self.files[first.file];
        let known = &mut self.harvest.cells[first.cell];
        // A test may run twice, but two measurements cannot both be the cell's.
        let comes_in_parts = matches!(first_format, Format::Junit | Format::Lines)
            || (*first_format == Format::Table && first.file != here.file);
        let belongs = (*first_format != self.files[here.file].1 || comes_in_parts)
            && !cell.metrics.keys().any(|name| known.metrics.contains_key(name));
        if belongs {
            join(known, cell);
            return Ok(());
        }
        let first_place = place(first_path, first.line);
        // Neither value is the cell's, so neither may enter its history.
        known.metrics.clear();
        known.outcome = Outcome::Errored;
        let own_words =
            known.reason.take().or(cell.reason).filter(|reason| !reason.starts_with(DUPLICATE));
        known.reason =
            Some(own_words.map_or(DUPLICATE.to_owned(), |reason| format!("{DUPLICATE}: {reason}")));
        let remedy = match first_format {
            Format::Table | Format::Lines | Format::Triton => {
                "tell them apart with `cell` or `heading`"
            }
            Format::NcclTests | Format::RocblasBench | Format::Vllm => {
                "the output does not say how they differ, so give each a job of its own"
            }
            _ => "give each result its own name",
        };
        Err(format!("the cell {:?} is also in {first_place}; {remedy}", cell.name).into())
    }

    pub(crate) fn finish(mut self) -> Harvest {
        if self.is_full || self.refused {
            self.harvest.cells = Vec::new();
        }
        // A name that is in use is not free to be followed.
        for cell in &mut self.harvest.cells {
            cell.formerly.retain(|former| !self.origins.contains_key(former));
        }
        // The setup error explains why files are missing.
        if self.harvest.setup_error.is_some() {
            self.harvest.faults.retain(|fault| fault.kind == HarvestFaultKind::Unreadable);
        }
        self.harvest
    }
}

const DUPLICATE: &str = "more than one result has this name";

fn check_names(cell: &Cell) -> Result {
    let texts = cell.metrics.values().filter_map(|metric| match &metric.value {
        eval_model::Value::Text(text) => Some(text),
        _ => None,
    });
    let units = cell.metrics.values().filter_map(|metric| metric.unit.as_ref());
    match [&cell.name]
        .into_iter()
        .chain(cell.metrics.keys())
        .chain(units)
        .chain(texts)
        .find(|name| name.contains('\u{fffd}'))
    {
        Some(name) => Err(format!("{name:?} is not valid UTF-8; save the file as UTF-8").into()),
        None if cell.name.trim().is_empty() => Err("a result has no name".into()),
        None => Ok(()),
    }
}

/// Adds another result of the same cell, as a benchmark's timings to its test. The worse outcome
/// stands.
pub(crate) fn join(known: &mut Cell, mut other: Cell) {
    eval_model::details::Causes::join(known, &mut other);
    let severity = |outcome| match outcome {
        Outcome::Passed => 0,
        Outcome::Skipped => 1,
        Outcome::Failed => 2,
        _ => 3,
    };
    if severity(other.outcome) > severity(known.outcome) {
        known.outcome = other.outcome;
    }
    known.reason = match (known.reason.take(), other.reason) {
        (Some(first), Some(second)) if !first.contains(&second) => {
            Some(crate::problem::clip(&format!("{first}; {second}")))
        }
        (first, second) => first.or(second),
    };
    for former in other.formerly {
        if !known.formerly.contains(&former) {
            known.formerly.push(former);
        }
    }
    known.metrics.extend(other.metrics);
    known.trials = known.trials.or(other.trials);
    known.error = known.error.take().or(other.error);
    // A benchmark file, which comes second, has the test's exact id.
    known.reproduce = other.reproduce.or(known.reproduce.take());
    known.earlier_failures.extend(other.earlier_failures);
    known.warnings.extend(other.warnings);
    known.files.extend(other.files);
    known.details.extend(other.details);
}

/// Sets a label. Files that disagree give both values, so that neither is taken for the other.
pub(crate) fn label(labels: &mut Labels, name: &str, value: &str) {
    let (name, value) = (name.trim(), value.trim());
    match labels.get_mut(name) {
        _ if value.is_empty() => {}
        None => drop(labels.insert(name.to_owned(), value.to_owned())),
        Some(known)
            if known == value
                || known.len() > 200
                || known.split(", ").any(|part| part == value) => {}
        Some(known) => *known = format!("{known}, {value}"),
    }
}

fn place(path: &Path, line: Option<usize>) -> String {
    line.map_or_else(
        || path.display().to_string(),
        |line| format!("{}, line {line}", path.display()),
    )
}
