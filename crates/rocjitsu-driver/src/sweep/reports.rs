//! The files that say where a sweep stands. Each is replaced whole as it goes.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Instant;

use gemm_sweep::{Conclusion, Night};
use reports::markdown::{Document, Limit, code};
use rustix::time::{ClockId, clock_gettime};
use serde::Serialize;
use serde_json::Value;
use workloads::summary::Piece;
use workloads::sweep::{Coverage, Ending, Group, Tally, UPDATE_EXTENSION, Update, describe};

use super::options::{Sweep, replay};
use super::{cells, inputs};
use crate::files::{replace, write_json, write_text};
use crate::outcome::seconds;
use crate::{Error, Options, Result};

/// The content of `summary.json`.
#[derive(Debug, Serialize)]
pub struct Report {
    pub total: Tally,
    /// What keeps the build from being proven whole.
    pub partial: Option<String>,
    /// By group.
    pub failures: BTreeMap<String, Failure>,
    #[serde(flatten)]
    pub coverage: Coverage,
    /// The lines of the plan.
    pub problems: usize,
    launches: usize,
    elapsed_seconds: f64,
    /// Without its children's.
    driver_cpu_seconds: f64,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    #[serde(flatten)]
    pub group: Group,
    pub replay: Option<String>,
}

pub(super) struct Reports<'a> {
    pub(super) folder: PathBuf,
    pub(super) options: &'a Options,
    pub(super) sweep: &'a Sweep,
    pub(super) start: Instant,
    pub(super) problems: usize,
    /// The first line of the cells.
    pub(super) machine: Value,
}

impl Reports<'_> {
    /// Unless `is_trusted`, the memory and the cells are left as they are.
    pub(super) fn save(
        &self,
        night: &Night,
        ending: Ending,
        launches: usize,
        is_trusted: bool,
    ) -> Result<Report> {
        let mut conclusion = night.conclude();
        conclusion.coverage.ending = ending;
        if is_trusted {
            self.remember(&mut conclusion)?;
        }
        let report = self.report(conclusion, launches);
        replace(&self.folder.join("summary.md"), |draft| write_text(draft, &markdown(&report)))?;
        replace(&self.folder.join("summary.json"), |draft| write_json(draft, &report))?;
        Ok(report)
    }

    fn remember(&self, conclusion: &mut Conclusion) -> Result<()> {
        let memory = std::mem::take(&mut conclusion.memory);
        let update = Update { name: self.sweep.memory_name.clone(), part: self.sweep.part, memory };
        let Some(cells) = &self.options.cells else {
            return self.sweep.memory.iter().try_for_each(|path| apply(&update, path));
        };
        let path = self.folder.join("update").with_extension(UPDATE_EXTENSION);
        replace(&path, |draft| write_text(draft, &update.to_bytes()))?;
        let lines = cells::lines(conclusion, self.options, &path)?;
        let text: String =
            [&self.machine].into_iter().chain(&lines).map(|it| format!("{it}\n")).collect();
        replace(cells, |draft| write_text(draft, &text))
    }

    fn report(&self, Conclusion { coverage, groups, .. }: Conclusion, launches: usize) -> Report {
        let failures = groups.into_iter().map(|(name, open)| {
            let replay = open.group.example.map(|example| replay(self.options, example));
            (name, Failure { group: open.group, replay })
        });
        let cpu = clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default();
        Report {
            total: coverage.total(),
            partial: coverage.shortfall().filter(|_| self.sweep.size.is_none()),
            failures: failures.collect(),
            coverage,
            problems: self.problems,
            launches,
            elapsed_seconds: seconds(self.start.elapsed()),
            driver_cpu_seconds: seconds(cpu),
        }
    }
}

/// Other parts may share the file.
fn apply(update: &Update, path: &Path) -> Result<()> {
    let path = std::path::absolute(path).map_err(Error::at(path))?;
    let folder = path.parent().unwrap_or(&path);
    let lock =
        fs::create_dir_all(folder).and_then(|()| File::open(folder)).map_err(Error::at(folder))?;
    // Some network file systems have no locks, which is no reason to stop.
    let _ = lock.lock();
    let mut memory = inputs::memory(&path)?;
    memory.apply(update);
    replace(&path, |draft| write_text(draft, &memory.to_bytes()))
}

fn markdown(Report { coverage, failures, partial, .. }: &Report) -> String {
    let mut document = Document::new(None);
    document.text(format!("# Solution sweep on {}", code(&coverage.target)));
    if partial.is_some() && coverage.ending != Ending::DryRun {
        document.text("It is partial: some problems have no pass in this build.");
    }
    let groups = failures.iter().map(|(name, it)| (Piece::code(name), it.group.clone()));
    describe(coverage, groups).into_iter().for_each(|part| reports::add_part(&mut document, part));
    for (name, Failure { group, replay }) in failures {
        document.text(format!("## {}\n\n{}", code(name), code(&group.describe())));
        replay.iter().for_each(|replay| document.text(code(replay)));
    }
    document.render(Limit::NONE)
}
