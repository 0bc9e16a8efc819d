//! The runs that other pipelines have stored, as the results that their jobs would give today.

mod action;
mod asv;
mod kernels;
mod past_run;
mod sanitizers;
mod tidy;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use eval_model::Record;
use eval_model::results::Format;

pub use self::past_run::{Naming, PastRun};
use crate::collect::Collector;
use crate::formats::benchmark_json::{META_FILE, is_stored_run};
use crate::json::Json;
use crate::problem::{Problem, Result};
use crate::text::{is_json, text_of};

const WANTED: &str = "github-action-benchmark's data.js, asv's results, mlir-aie's runs/<id>.json, \
                      or folders with a meta.json and <case>/sanitizer_report.json";

/// A path that holds no run, or a run that cannot be read. Its message names the file.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// What a file holds.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "there is only ever one at a time")]
pub enum Past {
    /// Results that are still to be judged.
    Run(PastRun),
    /// A run that Owlet has judged and exported.
    Judged(Record),
}

/// The files that hold runs.
pub struct Sources {
    /// For each path that was named, in the order of their names.
    pub files: Vec<PathBuf>,
    asv: asv::Context,
}

impl Sources {
    /// Those at or under `paths`.
    pub fn find(paths: &[PathBuf]) -> std::result::Result<Self, Error> {
        let files = paths
            .iter()
            .map(|path| find(path))
            .collect::<std::result::Result<Vec<_>, _>>()?
            .concat();
        let is_asvs = |file: &&PathBuf| {
            let fits =
                |text: String| Json::new(&text).fields(&text).is_ok_and(|top| asv::fits(&top));
            is_asv_result(file) || (paths.contains(file) && text_of(file).is_ok_and(fits))
        };
        let asv = asv::Context::of(&files.iter().filter(is_asvs).cloned().collect::<Vec<_>>());
        Ok(Self { files, asv })
    }

    /// Hands over each run in one of the files, or why it cannot be read, until `take` returns
    /// false.
    pub fn read(
        &self,
        path: &Path,
        mut take: impl FnMut(std::result::Result<Past, Error>) -> bool,
    ) {
        let mut place = Collector::new(0, None);
        place.begin(path, Format::BenchmarkJson);
        let located = |problem: Problem| Error(place.locate(problem));
        let read = match text_of(path) {
            Ok(text) => self
                .read_text(&text, path, &mut |past| take(past.map_err(located)))
                .map_err(located),
            Err(error) => Err(Error(error.to_string())),
        };
        read.map_err(|error| take(Err(error))).ok();
    }

    fn read_text(
        &self,
        text: &str,
        path: &Path,
        take: &mut dyn FnMut(Result<Past>) -> bool,
    ) -> Result {
        if let Some(object) = action::object_in(text).filter(|_| !is_json(text)) {
            return action::read(&Json::new(&object), path, &mut |run| take(run.map(Past::Run)));
        }
        if !is_json(text) && path.extension().is_none_or(|end| end != "json") {
            let unknown = || format!("it is not the CSV of `owlet export`, nor any of {WANTED}");
            let table = tidy::table_in(text).ok_or_else(unknown)?;
            return tidy::read(&table, text, &mut |record| take(Ok(Past::Judged(record))));
        }
        let json = Json::new(text);
        let run = match json.fields(text)? {
            _ if path.ends_with(META_FILE) => sanitizers::read(&json, path),
            top if action::fits(&top) => {
                return action::read(&json, path, &mut |run| take(run.map(Past::Run)));
            }
            top if asv::fits(&top) => asv::read(&json, path, &self.asv),
            _ => kernels::read(&json, path),
        };
        take(run.map(Past::Run));
        Ok(())
    }
}

fn find(path: &Path) -> std::result::Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let (mut runs, mut folders, mut seen) = (Vec::new(), vec![path.to_owned()], HashSet::new());
    while let Some(folder) = folders.pop() {
        let failed = |error| Error(format!("cannot read {}: {error}", folder.display()));
        if !seen.insert(folder.canonicalize().map_err(failed)?) {
            continue;
        }
        if sanitizers::is_run(&folder) {
            runs.push(folder.join(META_FILE));
            continue;
        }
        for entry in fs::read_dir(&folder).map_err(failed)? {
            let child = entry.map_err(failed)?.path();
            if child.is_dir() && !child.ends_with(".git") {
                folders.push(child);
            } else if child.ends_with(action::FILE)
                || (child.extension().is_some_and(|end| end == "json")
                    && (is_asv_result(&child) || holds_kernel_run(&child)))
            {
                runs.push(child);
            }
        }
    }
    runs.sort();
    if runs.is_empty() {
        return Err(Error(format!(
            "there is no run under {}; name a folder that holds {WANTED}",
            path.display()
        )));
    }
    Ok(runs)
}

fn is_asv_result(path: &Path) -> bool {
    !path.ends_with(asv::MACHINE_FILE) && path.with_file_name(asv::MACHINE_FILE).exists()
}

/// A damaged file in `runs` must be reported, and `latest.json` repeats one of them.
fn holds_kernel_run(path: &Path) -> bool {
    let is_run = |text: String| Json::new(&text).fields(&text).is_ok_and(|top| is_stored_run(&top));
    path.parent().is_some_and(|folder| folder.ends_with("runs"))
        || (!path.ends_with("latest.json") && text_of(path).is_ok_and(is_run))
}
