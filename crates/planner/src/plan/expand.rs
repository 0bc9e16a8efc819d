//! One job for each combination of an entry's parameters.

use decode::yaml::{Document, suggestion};
use eval_model::plan::Plan;
use eval_model::suite::Suite;
use eval_model::{History, Labels, limits};

use super::PlanOptions;
use super::folders::Folders;
use super::job::{self, Shared};
use super::past::{self, Past};
use crate::matrix::{Entry, MatrixFile};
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
    if !fits_the_limit(&entries, document, &suite.set) {
        return plan;
    }
    let past = Past::new(history);
    let shared = Shared { document, suite, history, scope: Scope::new(&suite.vars), aorta: job::find_aorta() };
    let mut folders = Folders::new(&options.work_dir, suite);
    for &(line, entry) in &entries {
        let Some(combinations) = combinations(entry, &suite.set) else { continue };
        let seeds = entry.rotating.get().map(|rotating| {
            let fresh = past.fresh_seeds(entry.name(), rotating.count, options.now);
            past::overridden(fresh, &suite.set).inspect_err(|fault| document.fault(0, fault)).unwrap_or(fresh)
        });
        let folder = folders.of_entry(entry.name());
        folders.hazard(&folder).inspect(|fault| document.fault(line, fault));
        for params in combinations {
            let faults_before = document.fault_count();
            let mut job = job::build(entry, folders.place(entry.name(), &folder, params), seeds, &shared);
            job.expected = past.duration(&job);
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

/// Counts before anything is expanded, so that a huge grid costs nothing.
fn fits_the_limit(entries: &[(usize, &Entry)], document: &Document, set: &Labels) -> bool {
    let mut total = 0usize;
    for (line, entry) in entries {
        let parameters = entry.for_each.pairs(document).filter(|(_, name, _)| !set.contains_key(*name));
        total =
            total.saturating_add(parameters.map(|(_, _, values)| values.count().max(1)).fold(1, usize::saturating_mul));
        if total > limits::JOBS {
            let remedy = "list fewer values, or let one job loop over them";
            let name = entry.name();
            document
                .fault(*line, format!("`{name}` takes the matrix past the limit of {} jobs; {remedy}", limits::JOBS));
            return false;
        }
    }
    true
}

/// In the written order, with the last parameter changing fastest. None if a parameter is unreadable.
fn combinations(entry: &Entry, set: &Labels) -> Option<Vec<Labels>> {
    let mut combinations = vec![Labels::new()];
    if !entry.for_each.is_given() {
        return Some(combinations);
    }
    for (name, values) in entry.for_each.get()? {
        let values = set.get(name).map(|value| vec![value.clone()]).or_else(|| Some(values.get()?.texts()))?;
        let with = |params: &Labels, value: &String| {
            let mut params = params.clone();
            params.insert(name.clone(), value.clone());
            params
        };
        combinations = combinations.iter().flat_map(|params| values.iter().map(|value| with(params, value))).collect();
    }
    Some(combinations)
}

/// A `--set` that changes nothing is a slip, and would run the wrong thing.
fn check_overrides(entries: &[(usize, &Entry)], document: &Document, suite: &Suite) {
    if suite.set.is_empty() || entries.is_empty() {
        return;
    }
    let mut known: std::collections::BTreeSet<&str> = suite.vars.keys().map(String::as_str).collect();
    for (_, entry) in entries {
        known.extend(entry.for_each.pairs(document).map(|(_, name, _)| name.as_str()));
        known.extend(entry.rotating.get().map(|_| past::SEED_NAMES).into_iter().flatten());
    }
    for name in suite.set.keys().filter(|name| !known.contains(name.as_str())) {
        let remedy = suggestion(name, known.iter().copied());
        document.fault(0, format!("--set {name} names no var of the suite and no parameter of this matrix; {remedy}"));
    }
}
