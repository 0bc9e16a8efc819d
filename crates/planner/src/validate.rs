//! Every fault of every file, without running anything.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use decode::yaml::{Fault, suggestion};
use eval_model::suite::Suite;
use eval_model::{History, names};

use crate::config::read_files;
use crate::error::open;
use crate::plan::{self, PlanOptions};
use crate::{Config, Overrides, baselines};

/// What [`validate`] found.
#[derive(Debug, Default)]
pub struct Validation {
    /// The suites that were looked at.
    pub suites: Vec<SuiteSize>,
    /// File by file, in the order of their lines.
    pub faults: Vec<Fault>,
}

/// How much a suite holds.
#[derive(Debug)]
pub struct SuiteSize {
    pub name: String,
    pub jobs: usize,
    pub baselines: usize,
}

/// Checks the configuration and one suite, or all of them if neither a name nor a matrix is given.
///
/// Beyond what stops a run, a baseline that names no entry is a fault here.
pub fn validate(
    config_path: Option<&Path>,
    suite: Option<&str>,
    overrides: &Overrides,
) -> Validation {
    let mut found = Validation::default();
    let config = Config::read(config_path, &mut found.faults);
    let all = config.suite_names();
    let has_no_suites = all.is_empty() && found.faults.is_empty();
    let chosen: Vec<_> = if suite.is_some() || overrides.matrix.is_some() || has_no_suites {
        vec![suite]
    } else {
        all.iter().map(|name| Some(name.as_str())).collect()
    };
    for name in chosen {
        match config.outline_with_faults(name, overrides, &mut found.faults) {
            Ok(suite) => check_suite(suite, overrides, &mut found),
            Err(error) => found.faults.extend(error.faults),
        }
    }
    // Suites may share files.
    let mut seen = HashSet::new();
    found.faults.retain(|fault| seen.insert(fault.clone()));
    found
}

fn check_suite(mut suite: Suite, overrides: &Overrides, found: &mut Validation) {
    let options = PlanOptions { work_dir: ".owlet/work".into(), ..PlanOptions::default() };
    let has_matrix = !suite.matrix_path.as_os_str().is_empty();
    let whole =
        has_matrix.then(|| plan::whole(&suite, &options, &History::default(), &mut found.faults));
    read_files(&mut suite, &overrides.baselines, &mut found.faults);
    let Some(whole) = whole else { return };
    if let Some(entries) = &whole.entries {
        found.faults.extend(orphans(&suite, entries));
        if whole.plan.jobs.is_empty() && found.faults.is_empty() {
            let message = "`entries` is empty, and a run of nothing fails; add an entry";
            found.faults.push(Fault::at(&suite.matrix_path, 0, message));
        }
    }
    found.suites.push(SuiteSize {
        name: suite.name,
        jobs: whole.plan.jobs.len(),
        baselines: suite.baselines.len(),
    });
}

/// The baselines that no entry could ever meet.
fn orphans(suite: &Suite, entries: &[String]) -> Vec<Fault> {
    let known: HashSet<&str> = entries.iter().map(String::as_str).collect();
    let is_orphan =
        |key: &str| matches!(names::split_key(key), (entry, Some(_)) if !known.contains(entry));
    let has_orphans = suite.baselines.keys().any(|key| is_orphan(key));
    let Some(path) = suite.baselines_path.as_ref().filter(|_| has_orphans) else {
        return Vec::new();
    };
    let placed = baselines::decode(&open(path));
    let mut remedies = HashMap::new();
    let faults = placed.iter().filter_map(|placed| {
        let key = Some(suite.aliases.get(&placed.key).unwrap_or(&placed.key))
            .filter(|key| is_orphan(key))?;
        let entry = names::split_key(key).0;
        let nearest = remedies
            .entry(entry)
            .or_insert_with(|| suggestion(entry, entries.iter().map(String::as_str)));
        let message = format!(
            "`{key}` names no entry of {}, and must be removed or renamed; {nearest}",
            suite.matrix_path.display()
        );
        Some(Fault::at(path, placed.line, message))
    });
    faults.collect()
}
