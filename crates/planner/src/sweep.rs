//! A `rocjitsu` entry whose workload is the sweep: its parts, its time and its memory.

use std::time::Duration;

use eval_model::plan::Job;
use eval_model::{History, Labels};
use workloads::sweep::{
    Key, MEMORY_BYTES, OVERTIME, PART, Part, is_group_name, memory_file, memory_name, recalled,
};

pub(crate) const WORKLOAD: &str = "sweep";
pub(crate) const MOST_PARTS: usize = 256;
/// The largest build takes about nine hours on eight workers, and many clusters allow a day.
const UNBUDGETED: Duration = Duration::from_secs(23 * 3600);
const MEMORY: &str = "sweep.memory";
const RECALLED: &str = "recalled.json";

/// What a sweep's job takes from its entry and its suite.
pub(crate) struct Asked<'a> {
    pub(crate) suite: &'a str,
    pub(crate) budget: Option<Duration>,
    pub(crate) has_timeout: bool,
    pub(crate) known: &'a Labels,
}

/// Each combination of parameters once for each part.
pub(crate) fn in_parts(grid: Vec<Labels>, count: u32) -> Vec<Labels> {
    let with = |params: &Labels, part: Part| {
        let mut params = params.clone();
        params.insert(PART.to_owned(), part.to_string());
        params
    };
    match count {
        ..=1 => grid,
        _ => grid.iter().flat_map(|it| Part::all(count).map(|part| with(it, part))).collect(),
    }
}

/// The number of parts in a job's id, such as `sweep/part=2-of-4`.
pub(crate) fn parts_named(only: &[String]) -> Option<u32> {
    let mut params = only.iter().flat_map(|id| id.split('/'));
    let part: Part =
        params.find_map(|it| it.strip_prefix(PART)?.strip_prefix('=')?.parse().ok())?;
    Some(part.count())
}

/// Gives `job` its deadline and its inputs, and returns its flags.
pub(crate) fn fill(
    asked: &Asked<'_>,
    job: &mut Job,
    past: &History,
) -> Result<Vec<String>, String> {
    let is_name = |name: &&String| name.parse::<Key>().is_ok() || is_group_name(name);
    if let Some(name) = asked.known.keys().find(|name| !is_name(name)) {
        return Err(format!(
            "`known` lists `{name}`; name a key like k3fa91c07be12, or a group as its cell is named, like race/ds_write_b32+ds_read_b32"
        ));
    }
    match asked.budget {
        _ if !asked.has_timeout => {
            job.timeout = asked.budget.map_or(UNBUDGETED, |it| it + OVERTIME)
        }
        Some(budget) if job.timeout <= budget => {
            return Err("the entry's `timeout_sec` would end the job within its `budget_minutes`; raise it, or leave it out".to_owned());
        }
        _ => {}
    }
    // Its cells come and go, so none is blessed; and it must not run without the history.
    job.rotating = true;

    let name = memory_name(job);
    if let Some(folder) = &past.sweeps {
        match decode::text::read_bytes(&folder.join(memory_file(asked.suite, &name)), MEMORY_BYTES)
        {
            Ok(memory) => job.inputs.push((MEMORY, memory.into())),
            Err(error) if error.is_absent() => {}
            Err(error) => return Err(error.to_string()),
        }
    }
    let open = serde_json::json!(recalled(job, past)).to_string();
    job.inputs.push((RECALLED, open.into_bytes().into()));

    let files = [("memory", MEMORY), ("recalled", RECALLED)];
    let mut flags = Vec::from(
        files.map(|(flag, file)| format!("--{flag}={}", job.out_dir.join(file).display())),
    );
    flags.push(format!("--memory-name={name}"));
    flags.extend(job.params.get(PART).map(|part| format!("--shard={part}")));
    flags.extend(asked.known.keys().map(|name| format!("--known={name}")));
    Ok(flags)
}
