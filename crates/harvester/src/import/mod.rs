//! The runs that other pipelines have stored, as the results that their jobs would give today.

mod action;
mod asv;
mod files;
mod kernel_tables;
mod kernels;
mod past_run;
mod sanitizers;
mod tidy;

use std::path::{Path, PathBuf};

use eval_model::Record;
use eval_model::results::Format;

use self::kernel_tables::Tables;
pub use self::past_run::{Naming, PastRun};
use crate::collect::Collector;
use crate::formats::benchmark_json::META_FILE;
use crate::json::Json;
use crate::problem::{Problem, Result};
use crate::text::{is_json, text_of};

const WANTED: &str = "github-action-benchmark's data.js, asv's results, mlir-aie's runs/<id>.json \
                      or history/<metric>.json, or folders with a meta.json and \
                      <case>/sanitizer_report.json";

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
    files: Vec<PathBuf>,
    /// mlir-aie's, which are read together.
    tables: Vec<PathBuf>,
    asv: asv::Context,
}

impl Sources {
    /// Those at or under `paths`.
    pub fn find(paths: &[PathBuf]) -> std::result::Result<Self, Error> {
        let mut files = Vec::new();
        for path in paths {
            let found = files::under(path).map_err(Error)?;
            if found.is_empty() {
                let path = path.display();
                let wanted = format!("name a folder that holds {WANTED}");
                return Err(Error(format!("there is no run under {path}; {wanted}")));
            }
            files.extend(found);
        }
        let tables = files::take_tables(&mut files).map_err(Error)?;
        let is_asvs = |file: &&PathBuf| {
            files::is_asv_result(file) || (paths.contains(file) && files::has_top(file, asv::fits))
        };
        let asv = asv::Context::of(&files.iter().filter(is_asvs).cloned().collect::<Vec<_>>());
        Ok(Self { files, tables, asv })
    }

    pub fn count(&self) -> usize {
        self.files.len() + self.tables.len()
    }

    /// Hands over each run, or why it cannot be read, with its file, until `take` returns false.
    pub fn read(&self, mut take: impl FnMut(std::result::Result<Past, Error>, &Path) -> bool) {
        let (mut tables, mut are_whole) = (Tables::default(), true);
        for path in &self.tables {
            if let Err(error) = with_text(path, |text| tables.add(&Json::new(text), path)) {
                are_whole = false;
                if !take(Err(error), path) {
                    return;
                }
            }
        }
        for path in &self.files {
            let mut goes_on = true;
            let mut take_one = |past: Result<Past>| {
                goes_on = take(past.map_err(|problem| located(path, problem)), path);
                goes_on
            };
            let read = with_text(path, |text| self.read_text(text, path, &tables, &mut take_one));
            if !goes_on || read.is_err_and(|error| !take(Err(error), path)) {
                return;
            }
        }
        // A run that came in without one of its metrics could never gain it.
        for (run, path) in tables.runs().filter(|_| are_whole) {
            let run = kernels::past_run(run, path, &tables);
            if !take(run.map(Past::Run).map_err(|problem| located(path, problem)), path) {
                return;
            }
        }
    }

    fn read_text(
        &self,
        text: &str,
        path: &Path,
        tables: &Tables,
        take: &mut dyn FnMut(Result<Past>) -> bool,
    ) -> Result {
        if let Some(object) = action::object_in(text).filter(|_| !is_json(text)) {
            return action::read(&Json::new(&object), path, &mut |run| take(run.map(Past::Run)));
        }
        let unknown = || format!("it is not the CSV of `owlet export`, nor any of {WANTED}");
        if !is_json(text) && !files::is_json_file(path) {
            let table = tidy::table_in(text).ok_or_else(unknown)?;
            return tidy::read(&table, text, &mut |record| take(Ok(Past::Judged(record))));
        }
        let json = Json::new(text);
        if tidy::is_json_lines(text) {
            return Err("it holds rows as JSON lines; export them with `--format csv`".into());
        }
        let run = match json.fields(text)? {
            _ if path.ends_with(META_FILE) => sanitizers::read(&json, path),
            top if action::fits(&top) => {
                return action::read(&json, path, &mut |run| take(run.map(Past::Run)));
            }
            top if asv::fits(&top) => asv::read(&json, path, &self.asv),
            top if top.has("schema_version") && top.has("entries") => {
                Err("it is a record already; add it with `owlet publish --results`".into())
            }
            top if top.has("target") || top.has("sane") => kernels::read(&json, path, tables),
            _ => Err(unknown().into()),
        };
        take(run.map(Past::Run));
        Ok(())
    }
}

fn with_text(path: &Path, read: impl FnOnce(&str) -> Result) -> std::result::Result<(), Error> {
    let text = text_of(path).map_err(|error| Error(error.to_string()))?;
    read(&text).map_err(|problem| located(path, problem))
}

fn located(path: &Path, problem: Problem) -> Error {
    let mut place = Collector::new(0, None);
    place.begin(path, Format::BenchmarkJson);
    Error(place.locate(problem))
}
