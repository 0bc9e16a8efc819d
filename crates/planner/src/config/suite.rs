//! From a suite's keys to its settings.

use std::path::{Path, PathBuf};
use std::time::Duration;

use decode::yaml::{Document, Fault};
use eval_model::aliases::Aliases;
use eval_model::plan::Probe;
use eval_model::suite::{Retention, Suite};
use eval_model::{Labels, names};

use super::file::{InvestigateFile, RetentionFile, SuiteFile};
use super::overrides::{BaselinesFrom, Overrides};
use crate::error::{is_absent, reading};
use crate::field::{List, Table};
use crate::machine::{Filler, PROBE_TIMEOUT, question};
use crate::matrix::JOB_TIMEOUT;
use crate::templates::{self, Scope};
use crate::{baselines, read_acknowledged, thresholds};

/// aorta's matrix, which makes the suite `nightly` when there is no configuration.
pub const DEFAULT_MATRIX: &str = "config/ci/nightly_eval_matrix.yaml";
/// The baselines of that suite.
pub const DEFAULT_BASELINES: &str = "config/ci/regression_baselines.yaml";

pub(super) fn name_rule(name: &str) -> String {
    format!(
        "the suite name `{name}` becomes a folder; use letters, digits, `.`, `_` and `-`, starting with a letter"
    )
}

pub(super) fn check_name(line: usize, name: &str, file: &SuiteFile, document: &Document) {
    if !names::is_safe(name) {
        document.fault(line, name_rule(name));
    }
    if !file.matrix.is_given() {
        document.fault(
            line,
            format!("the suite `{name}` lacks the key `matrix`; name the file of its entries"),
        );
    }
}

/// A suite that is only a matrix. aorta's baselines go with aorta's matrix, and with no other.
pub(super) fn unconfigured(name: &str, overrides: &Overrides) -> Suite {
    let matrix = overrides.matrix.as_ref();
    let is_default = matrix.is_none_or(|path| is_same_file(path, Path::new(DEFAULT_MATRIX)));
    Suite {
        matrix_path: DEFAULT_MATRIX.into(),
        baselines_path: is_default.then(|| DEFAULT_BASELINES.into()),
        acknowledged_path: default_acknowledged_path(name),
        vars: overrides.set.clone(),
        set: overrides.set.clone(),
        ..Suite::named(name)
    }
}

pub(super) fn settings(name: &str, file: &SuiteFile, set: &Labels, document: &Document) -> Suite {
    let mut vars = vars(&file.vars, document);
    for (name, value) in vars.iter_mut() {
        set.get(name).inspect(|replacement| value.clone_from(replacement));
    }
    let fill = Filler { document, scope: &Scope::new(&vars) };
    let advisory = file.advisory.or(false, document, "advisory");
    let hours_rule = "`every_hours` must be more than 0 and at most a year";
    let confirm_rule = "`confirm` is how often a job is repeated; it may be at most 100";
    let tracks_rule = "`tracks` must be the name of one branch, such as `main` or `release/7.2`";
    let sources = file.sources.pairs(document);
    let owners = file.owners.items(document);
    let is_period = |&hours: &f64| hours > 0.0 && hours <= 8784.0;
    let is_few = |&repeats: &u32| repeats <= 100;
    let acknowledged = file.acknowledged.get().map(PathBuf::from);
    Suite {
        area: file.area.cloned(),
        about: file.about.cloned(),
        sources: sources.map(|(_, label, link)| (label.clone(), link.clone())).collect(),
        advisory,
        issue: file.issue.or(!advisory, document, "issue"),
        owners: owners.map(|(_, login)| login.trim_start_matches('@').to_owned()).collect(),
        every_hours: file.every_hours.checked(document, is_period, hours_rule).copied(),
        tracks: file.tracks.checked(document, |name| is_branch_name(name), tracks_rule).cloned(),
        retention: file.retention.get().map(|file| retention(file, document)).unwrap_or_default(),
        confirm: file.confirm.checked(document, is_few, confirm_rule).copied().unwrap_or(0),
        investigate: file.investigate.get().and_then(|file| time_to_investigate(file, document)),
        matrix_path: file.matrix.get().map(PathBuf::from).unwrap_or_default(),
        baselines_path: file.baselines.get().map(PathBuf::from),
        thresholds_path: file.thresholds.get().map(PathBuf::from),
        acknowledged_path: acknowledged.unwrap_or_else(|| default_acknowledged_path(name)),
        aliases: aliases(&file.aliases, document),
        setup: fill.stages(&file.setup, JOB_TIMEOUT),
        preflight: fill.probes(&file.preflight, PROBE_TIMEOUT),
        toolchain: version_probes(&file.toolchain, fill),
        provenance: version_probes(&file.provenance, fill),
        container: fill.container(&file.container),
        slurm: file.slurm.get().map(|slurm| fill.slurm(slurm)).unwrap_or_default(),
        vars,
        set: set.clone(),
        ..Suite::named(name)
    }
}

fn time_to_investigate(file: &InvestigateFile, document: &Document) -> Option<Duration> {
    let rule = "`minutes` must be from 0 to 1440, a day";
    let is_sound = |minutes: &f64| (0.0..=1440.0).contains(minutes);
    let minutes = file.minutes.checked(document, is_sound, rule).copied().unwrap_or(30.0);
    (minutes > 0.0).then(|| Duration::from_secs_f64(minutes * 60.0))
}

/// Reads the files that a suite names, but not its matrix.
pub(crate) fn read_files(suite: &mut Suite, source: &BaselinesFrom, faults: &mut Vec<Fault>) {
    let baselines_path = suite.baselines_path.as_ref().filter(|path| match source {
        BaselinesFrom::Suite => !is_absent(path),
        BaselinesFrom::File(_) => true,
        BaselinesFrom::Nowhere => false,
    });
    if let Some(path) = baselines_path {
        suite.baselines = baselines::without_lines(reading(path, faults, baselines::decode));
    }
    if let Some(path) = &suite.thresholds_path {
        suite.thresholds = reading(path, faults, thresholds::decode);
    }
    match read_acknowledged(&suite.acknowledged_path) {
        Ok(levels) => suite.acknowledged = levels,
        Err(error) => faults.extend(error.faults),
    }
    apply_aliases(suite);
}

/// A pattern adds an alias for each blessed or acknowledged key that it renames.
pub fn apply_aliases(suite: &mut Suite) {
    let keys = suite.baselines.keys().chain(suite.acknowledged.iter().map(|level| &level.cell));
    suite.aliases.extend(Aliases::from(suite.aliases.clone()).of_keys(keys));
    for (old, new) in &suite.aliases {
        if let Some(baseline) = suite.baselines.remove(old) {
            suite.baselines.entry(new.clone()).or_insert(baseline);
        }
    }
    for level in &mut suite.acknowledged {
        suite.aliases.get(&level.cell).inspect(|new| level.cell.clone_from(new));
    }
}

pub(super) fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other
        || matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

fn is_branch_name(name: &str) -> bool {
    let is_odd = |c: char| c.is_whitespace() || c.is_control() || "~^:?*[\\".contains(c);
    !name.is_empty()
        && !name.starts_with(['-', '/'])
        && !name.starts_with("refs/")
        && !name.contains(is_odd)
}

fn default_acknowledged_path(suite: &str) -> PathBuf {
    format!("config/acknowledged/{suite}.yaml").into()
}

fn vars(table: &Table<String>, document: &Document) -> Labels {
    let checked = |(line, name, value): (usize, &String, &String)| {
        templates::name_fault(name).inspect(|fault| document.fault(line, fault));
        (name.clone(), value.clone())
    };
    table.pairs(document).map(checked).collect()
}

fn version_probes(table: &Table<List<String>>, fill: Filler<'_>) -> Vec<Probe> {
    let probe = |(_, name, command): (usize, &String, _)| question(name, fill.command(command));
    table.pairs(fill.document).map(probe).collect()
}

fn retention(file: &RetentionFile, document: &Document) -> Retention {
    let runs_rule = "`runs` must be 1 or more, or no run would be kept";
    Retention {
        runs: file.runs.checked(document, |&runs| runs > 0, runs_rule).copied(),
        files: file.files.cloned().unwrap_or(Retention::default().files),
        weekly_after_days: file.weekly_after_days.cloned(),
    }
}

/// Each old key with today's name, which is at the end of a chain of renames.
fn aliases(table: &Table<String>, document: &Document) -> Labels {
    let mut resolved = Labels::new();
    let next = |key: &str| table.get()?.get(key)?.get();
    let count = table.get().map_or(0, |table| table.len());
    for (line, old, new) in table.pairs(document) {
        if [old, new].iter().any(|key| names::split_key(key).1.is_none()) {
            let message = "an alias renames one cell; write it as `<entry>::<old>: <entry>::<new>`";
            document.fault(line, message);
        }
        if new.contains('*') && old.matches('*').count() > new.matches('*').count() {
            document
                .fault(line, "this alias would join several cells; give both sides as many `*`");
        }
        let newest =
            std::iter::successors(Some(new), |key| next(key)).take(count).last().unwrap_or(new);
        if next(newest).is_some() {
            document.fault(
                line,
                format!("the aliases of `{old}` go round in a circle; remove one of them"),
            );
        }
        resolved.insert(old.clone(), newest.clone());
    }
    resolved
}
