//! github-action-benchmark's `data.js`, or the same object as a JSON file.

mod tools;

use std::path::Path;

use eval_model::results::Format;
use eval_model::{Timestamp, limits, names};

use super::past_run::{Naming, PastRun, from_milliseconds, timestamp};
use crate::collect::Collector;
use crate::json::{Fields, Json, Object};
use crate::problem::{Problem, Result};

pub(super) const FILE: &str = "data.js";
const VARIABLE: &str = "BENCHMARK_DATA";
/// A longer `extra` describes one benchmark, and not the run.
const LONGEST_LABEL: usize = 80;

/// The object that the script assigns, on the lines that it has there.
pub(super) fn object_in(script: &str) -> Option<String> {
    let (before, rest) = script.split_at(script.find('{')?);
    let lines = "\n".repeat(before.matches('\n').count());
    let object = rest.trim_end().trim_end_matches(';');
    before.contains(VARIABLE).then(|| lines + &decode::json::repair(object))
}

pub(super) fn fits(top: &Fields<'_>) -> bool {
    top.get("entries").is_some_and(|entries| entries.starts_with('{'))
}

/// Hands over each run, or why it cannot be read, until `take` returns false.
pub(super) fn read(
    json: &Json<'_>,
    path: &Path,
    take: &mut dyn FnMut(Result<PastRun>) -> bool,
) -> Result {
    let top = json.fields(json.text)?;
    let repo_url = top.get("repoUrl").map(|url| json.tree(url)).transpose()?;
    let repo_url = repo_url.as_ref().and_then(|url| url.as_str()).filter(|url| !url.is_empty());
    let groups = json.fields(top.get("entries").ok_or("`entries` is missing")?)?.0;
    let mut is_empty = true;
    for (name, runs) in &groups {
        let parts: Vec<&serde_json::value::RawValue> =
            serde_json::from_str(runs).map_err(|error| json.problem(runs, error))?;
        for part in parts {
            is_empty = false;
            let run = json.tree(part.get()).and_then(|tree| run(Object::of(&tree)?, name, path));
            let at = |problem: Problem| {
                Problem::at(problem.line.unwrap_or(json.lines.of(part.get())), problem.message)
            };
            let named = |run: PastRun| PastRun {
                repo_url: repo_url.map(str::to_owned),
                naming: Naming::Unknown { is_alone: groups.len() == 1 },
                ..run
            };
            if !take(run.map(named).map_err(at)) {
                return Ok(());
            }
        }
    }
    if is_empty { Err("its `entries` hold no run".into()) } else { Ok(()) }
}

fn run(run: Object<'_>, group: &str, path: &Path) -> Result<PastRun> {
    let commit = run.object("commit")?;
    let time: Timestamp = match (run.count("date")?, commit) {
        (Some(milliseconds), _) => from_milliseconds(milliseconds)?,
        (None, Some(commit)) => timestamp(commit.name("timestamp")?)?,
        (None, None) => return Err(crate::json::missing("date")),
    };
    let commit = commit.map(|commit| commit.word("id")).transpose()?.flatten();
    if !run.has("benches") {
        return Err(crate::json::missing("benches"));
    }
    let benches = run.objects("benches")?;
    let mut out = Collector::new(limits::CELLS, None);
    out.begin(path, Format::BenchmarkJson);
    tools::cells(run.name("tool")?, &benches)?.into_iter().for_each(|cell| out.add(cell));
    let mut harvest = out.finish();
    // Such as the compiler's version, where runs of several share one series.
    let mut extras =
        benches.iter().map(|bench| bench.get("extra").and_then(|extra| extra.as_str()));
    let shared = extras.next().flatten().filter(|&first| extras.all(|extra| extra == Some(first)));
    let is_label =
        |extra: &&str| extra.len() <= LONGEST_LABEL && !extra.contains('\n') && !extra.is_empty();
    if let Some(extra) = shared.filter(is_label).filter(|_| !tools::writes_extra(run)) {
        harvest.toolchain.insert("extra".to_owned(), extra.to_owned());
    }
    let short: String = commit.iter().flat_map(|commit| commit.chars()).take(7).collect();
    let id = names::slug(&format!("bench-{}-{short}", time.as_millisecond()));
    let entries = vec![("benchmarks".to_owned(), harvest)];
    Ok(PastRun { commit, ..PastRun::new(group, id.trim_end_matches('-'), time, entries) })
}
