//! `--only`.

use std::collections::{HashMap, HashSet};

use decode::yaml::suggestion;
use eval_model::plan::{Job, Plan};

use crate::error::Error;

/// Keeps the jobs that match a glob, and those that they wait for.
pub(super) fn only(plan: &mut Plan, globs: &[String]) -> Result<(), Error> {
    if globs.is_empty() {
        return Ok(());
    }
    let ids: Vec<_> = plan.jobs.iter().map(Job::id).collect();
    let mut chosen = vec![false; ids.len()];
    for glob in globs {
        let matching = matching(glob, &plan.jobs, &ids);
        if matching.is_empty() {
            return Err(no_match(glob, plan, &ids));
        }
        matching.into_iter().for_each(|position| chosen[position] = true);
    }
    let needed = needed_entries(&plan.jobs, &chosen);
    for (job, chosen) in plan.jobs.iter().zip(&mut chosen) {
        *chosen |= needed.contains(job.entry.as_str());
    }
    keep(plan, &chosen);
    plan.trial.push(format!("--only {} selects part of the matrix", globs.join(" --only ")));
    Ok(())
}

/// Moves the jobs that are not chosen to `left_out`.
pub(super) fn keep(plan: &mut Plan, chosen: &[bool]) {
    for (job, &is_chosen) in std::mem::take(&mut plan.jobs).into_iter().zip(chosen) {
        if is_chosen {
            plan.jobs.push(job);
        } else {
            plan.left_out.push((job.entry, job.params));
        }
    }
}

/// The entries that must end before this job starts.
pub(super) fn waits(job: &Job) -> impl Iterator<Item = &str> {
    job.needs.iter().chain(&job.forms.cases_from).map(String::as_str)
}

/// An exact name wins, so that an id with `*` or `[` in it selects that job alone.
fn matching(glob: &str, jobs: &[Job], ids: &[String]) -> Vec<usize> {
    let accepted_by = |accepts: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..jobs.len()).filter(|&at| accepts(&jobs[at].entry) || accepts(&ids[at])).collect()
    };
    let exact = accepted_by(&|name| name == glob);
    match glob::Pattern::new(glob) {
        Ok(pattern) if exact.is_empty() => accepted_by(&|name| pattern.matches(name)),
        _ => exact,
    }
}

fn no_match(glob: &str, plan: &Plan, ids: &[String]) -> Error {
    let remedy = if plan.left_out.iter().any(|(entry, _)| entry == glob) {
        "it is under `pending_entries`, which never run".to_owned()
    } else if glob.contains('/') {
        suggestion(glob, ids.iter().map(String::as_str))
    } else {
        let mut entries: Vec<_> = plan.jobs.iter().map(|job| job.entry.as_str()).collect();
        entries.dedup();
        suggestion(glob, entries)
    };
    Error::general(format!("--only {glob} matches no entry and no job; {remedy}"))
}

fn needed_entries<'a>(jobs: &'a [Job], chosen: &[bool]) -> HashSet<&'a str> {
    let by_entry: HashMap<&str, &Job> = jobs.iter().map(|job| (job.entry.as_str(), job)).collect();
    let chosen = jobs.iter().zip(chosen).filter(|(_, chosen)| **chosen);
    let mut open: Vec<_> = chosen.flat_map(|(job, _)| waits(job)).collect();
    let mut needed = HashSet::new();
    while let Some(entry) = open.pop() {
        if needed.insert(entry) {
            open.extend(by_entry.get(entry).into_iter().flat_map(|job| waits(job)));
        }
    }
    needed
}
