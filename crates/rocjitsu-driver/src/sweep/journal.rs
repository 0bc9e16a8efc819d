//! The files with a line for each problem: what is planned, and what became of it.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use gemm_sweep::{Library, Night, Problem, Verdict};
use serde::Serialize;
use serde_json::json;
use workloads::sweep::{Example, Key, Outcome, Shape, Size};

use super::options::replay;
use crate::files::write;
use crate::{Error, Options, Result};

#[derive(Serialize)]
struct Planned<'a> {
    key: Key,
    solution_index: u32,
    /// None for a size that was shrunk or given.
    shape: Option<Shape>,
    #[serde(rename = "M")]
    m: u32,
    #[serde(rename = "N")]
    n: u32,
    #[serde(rename = "K")]
    k: u32,
    #[serde(rename = "batch_number", skip_serializing_if = "Option::is_none")]
    batch: Option<usize>,
    #[serde(rename = "type")]
    kind: &'a str,
    shard: &'a str,
}

impl<'a> Planned<'a> {
    fn of(library: &'a Library, problem: &Problem, batch: Option<usize>) -> Self {
        let (solution, Size([m, n, k])) = (&library.solutions[problem.solution], problem.size);
        let (kind, shard) = (&solution.kind.label, &library.shards[solution.shard]);
        let (key, solution_index, shape) = (solution.key, solution.index, problem.shape);
        Self { key, solution_index, shape, m, n, k, batch, kind, shard }
    }
}

#[derive(Serialize)]
struct Settled<'a> {
    #[serde(flatten)]
    problem: Planned<'a>,
    outcome: Outcome,
    #[serde(flatten)]
    more: Option<serde_json::Value>,
}

fn line(file: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *file, value)?;
    file.write_all(b"\n")
}

pub(super) fn write_plan(
    folder: &Path,
    library: &Library,
    night: &Night,
    batches: &[Vec<Problem>],
) -> Result<()> {
    write(&folder.join("plan.jsonl"), |file| {
        let mut file = BufWriter::with_capacity(1 << 18, file);
        for (batch, number) in batches.iter().zip(1..) {
            let mut planned = batch.iter().map(|it| Planned::of(library, it, Some(number)));
            planned.try_for_each(|planned| line(&mut file, &planned))?;
        }
        file.flush()
    })?;
    write(&folder.join("left-out.jsonl"), |file| {
        night.left_out().try_for_each(|(place, reason)| {
            let solution = &library.solutions[place];
            let (key, shard) = (solution.key, &library.shards[solution.shard]);
            let index = solution.index;
            line(
                file,
                &json!({"key": key, "solution_index": index, "shard": shard, "reason": reason}),
            )
        })
    })
}

/// `results.jsonl`.
pub(super) struct Results {
    file: BufWriter<File>,
    path: PathBuf,
}

impl Results {
    pub(super) fn create(folder: &Path) -> Result<Self> {
        let path = folder.join("results.jsonl");
        Ok(Self { file: BufWriter::new(File::create(&path).map_err(Error::at(&path))?), path })
    }

    pub(super) fn add(
        &mut self,
        library: &Library,
        options: &Options,
        verdicts: &[(Problem, Verdict)],
    ) -> Result<()> {
        for (problem, verdict) in verdicts {
            let solution = &library.solutions[problem.solution];
            let more = match verdict {
                Verdict::Passed => None,
                Verdict::Refused(reason) => Some(json!({"reason": reason})),
                Verdict::Failed(fault) => {
                    let (key, solution_index) = (solution.key, solution.index);
                    let size = fault.shrunk.unwrap_or(problem.size);
                    let example = Example { key, solution_index, size, failed_now: true };
                    Some(json!({
                        "group": fault.group,
                        "reason": fault.cause,
                        "shrunk": fault.shrunk,
                        "name": fault.folder.as_ref().and_then(|_| library.name_of(solution)),
                        "logs": fault.folder.as_deref().map(Path::to_string_lossy),
                        "replay": replay(options, example),
                    }))
                }
            };
            let (problem, outcome) = (Planned::of(library, problem, None), verdict.outcome());
            line(&mut self.file, &Settled { problem, outcome, more })
                .map_err(Error::at(&self.path))?;
        }
        self.file.flush().map_err(Error::at(&self.path))
    }
}
