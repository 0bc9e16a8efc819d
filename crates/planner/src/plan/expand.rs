//! One job for each combination of an entry's parameters.

use decode::yaml::{Document, suggestion};
use eval_model::plan::Plan;
use eval_model::suite::Suite;
use eval_model::{History, Labels, limits};
use workloads::rotating::{self, Seeds};

use super::folders::Folders;
use super::job::{self, Shared};
use super::options::PlanOptions;
use super::past;
use crate::machine::Filler;
use crate::matrix::{Entry, MatrixFile};
use crate::registry::{self, Task};
use crate::sweep;
use crate::templates::Scope;

pub(super) fn expand(
    file: &MatrixFile,
    document: &Document,
    suite: &Suite,
    options: &PlanOptions,
    history: &History,
) -> Plan {
    let mut plan = Plan::default();
    let entries: Vec<_> = file.entries.items(document).collect();
    check_overrides(&entries, document, suite);
    let shared = Shared {
        document,
        suite,
        history,
        scope: Scope::new(&suite.vars),
        root: &options.root,
        variables: &options.variables,
        aorta: job::find_aorta(&options.root, &options.variables),
        spread: options.shard.map(|it| it.count).or_else(|| sweep::parts_named(&options.only)),
    };
    let durations = past::durations(history);
    let mut folders = Folders::new(&options.root, &options.work_dir, suite);
    for (line, entry, tasks, parts) in counted(&entries, &shared) {
        let seeds = entry.rotating.get().map(|rotating| {
            let fresh = Seeds::fresh(entry.name(), rotating.count, history, options.now);
            let chosen = fresh.overridden(&suite.set);
            chosen.inspect_err(|fault| document.fault(0, fault)).unwrap_or(fresh)
        });
        let folder = folders.of_entry(entry.name());
        folders.hazard(&folder).inspect(|fault| document.fault(line, fault));
        let variants: Vec<_> = match &tasks {
            Some(tasks) => tasks.iter().map(|task| (task.params(), Some(task))).collect(),
            None => {
                let grid = combinations(entry, &suite.set).unwrap_or_default();
                sweep::in_parts(grid, parts).into_iter().map(|params| (params, None)).collect()
            }
        };
        let faults_before = document.fault_count();
        for (params, task) in variants {
            if task.is_some_and(Task::is_disabled) {
                plan.left_out.push((entry.name().to_owned(), params));
                continue;
            }
            let placed = folders.place(entry.name(), &folder, params);
            let mut job = job::build(entry, placed, seeds, task, &shared);
            job.expected = durations.get(&job.id()).copied();
            plan.jobs.push(job);
            // The other combinations would only repeat the fault.
            if document.fault_count() > faults_before {
                break;
            }
        }
    }
    let pending = file.pending_entries.items(document);
    plan.left_out.extend(pending.map(|(_, entry)| (entry.name().to_owned(), Labels::new())));
    plan
}

/// An entry with its line, a registry's tasks, and the number of a sweep's parts.
type Counted<'a> = (usize, &'a Entry, Option<Vec<Task<'a>>>, u32);

/// Counts before any grid is expanded, so that a huge one costs nothing. Past the limit there are
/// no entries.
fn counted<'a>(entries: &[(usize, &'a Entry)], shared: &Shared<'_>) -> Vec<Counted<'a>> {
    let (document, set) = (shared.document, &shared.suite.set);
    let fill = Filler { document, scope: &shared.scope };
    let mut counted = Vec::new();
    let mut total = 0usize;
    for &(line, entry) in entries {
        let registry = &entry.registry;
        let tasks = registry.get().map(|it| it.tasks(registry.line(), shared.root, set, fill));
        let parameters =
            entry.for_each.pairs(document).filter(|(_, name, _)| !set.contains_key(*name));
        let parts = parts(entry, shared);
        let counts = parameters.map(|(_, _, values)| values.count().max(1));
        let grid = counts.fold(parts as usize, usize::saturating_mul);
        total = total.saturating_add(tasks.as_ref().map_or(grid, Vec::len));
        if total > limits::JOBS {
            let (name, most) = (entry.name(), limits::JOBS);
            let remedy = "list fewer values, or let one job loop over them";
            let message =
                format!("`{name}` takes the matrix past the limit of {most} jobs; {remedy}");
            document.fault(line, message);
            return Vec::new();
        }
        counted.push((line, entry, tasks, parts));
    }
    counted
}

fn parts(entry: &Entry, shared: &Shared<'_>) -> u32 {
    let Some(settings) = entry.rocjitsu.get() else { return 1 };
    let parts = settings.parts(&shared.scope, shared.spread);
    parts.inspect_err(|fault| shared.document.fault(entry.rocjitsu.line(), fault)).unwrap_or(1)
}

/// In the written order, with the last parameter changing fastest. None if a parameter is
/// unreadable.
fn combinations(entry: &Entry, set: &Labels) -> Option<Vec<Labels>> {
    let mut combinations = vec![Labels::new()];
    for (name, values) in entry.for_each.get().into_iter().flatten() {
        let values = match set.get(name) {
            Some(value) => vec![value.clone()],
            None => values.get()?.texts(),
        };
        let with = |params: &Labels, value: &String| {
            let mut params = params.clone();
            params.insert(name.clone(), value.clone());
            params
        };
        combinations = combinations
            .iter()
            .flat_map(|params| values.iter().map(|value| with(params, value)))
            .collect();
    }
    Some(combinations)
}

/// A `--set` that changes nothing is a slip, and would run the wrong thing.
fn check_overrides(entries: &[(usize, &Entry)], document: &Document, suite: &Suite) {
    if suite.set.is_empty() || entries.is_empty() {
        return;
    }
    let mut known: std::collections::BTreeSet<&str> =
        suite.vars.keys().map(String::as_str).collect();
    for (_, entry) in entries {
        known.extend(entry.for_each.pairs(document).map(|(_, name, _)| name.as_str()));
        known.extend(entry.registry.get().map(|_| registry::OVERRIDES).into_iter().flatten());
        known.extend(entry.rotating.get().map(|_| rotating::NAMES).into_iter().flatten());
    }
    for name in suite.set.keys().filter(|name| !known.contains(name.as_str())) {
        let remedy = suggestion(name, known.iter().copied());
        let unknown = "names no var of the suite and no parameter of this matrix";
        document.fault(0, format!("--set {name} {unknown}; {remedy}"));
    }
}
