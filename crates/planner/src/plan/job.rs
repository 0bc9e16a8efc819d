//! One job of an entry, with every template filled in.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use decode::yaml::Document;
use eval_model::details::Detail;
use eval_model::forms::{CASES_FILE, Forms, Sanity};
use eval_model::plan::Job;
use eval_model::results::Format;
use eval_model::suite::Suite;
use eval_model::{History, Labels};
use workloads::rotating::{self, Seeds};

use crate::field::Field;
use crate::machine::{Filler, PROBE_TIMEOUT, question};
use crate::matrix::{Entry, JOB_TIMEOUT, SanityFile};
use crate::registry::Task;
use crate::results::results_at;
use crate::rocjitsu;
use crate::templates::Scope;

/// What all jobs of a plan are built from.
pub(super) struct Shared<'a> {
    pub(super) document: &'a Document,
    pub(super) suite: &'a Suite,
    pub(super) history: &'a History,
    pub(super) scope: Scope,
    pub(super) root: &'a Path,
    pub(super) variables: &'a Labels,
    pub(super) aorta: Option<PathBuf>,
    /// Over how many machines the run is spread.
    pub(super) spread: Option<u32>,
}

/// Completes `job`, which comes with its name and its places.
pub(super) fn build(
    entry: &Entry,
    mut job: Job,
    seeds: Option<Seeds>,
    task: Option<&Task<'_>>,
    shared: &Shared<'_>,
) -> Job {
    let document = shared.document;
    let mut scope = scope(entry, &job, seeds, &shared.scope);
    task.inspect(|task| task.define(&mut scope));
    let fill = Filler { document, scope: &scope };
    set_conditions(&mut job, entry, fill);
    job.env.clone_from(shared.variables);
    let own = entry.env.pairs(document);
    job.env.extend(own.map(|(line, name, value)| (name.clone(), fill.text(line, value))));
    job.env.insert("OWLET_OUT".to_owned(), job.out_dir.display().to_string());
    job.cwd = fill.field(&entry.cwd).map(PathBuf::from);
    job.container = match entry.container.is_null() {
        true => None,
        false => fill.container(&entry.container).or_else(|| shared.suite.container.clone()),
    };
    job.forms = forms(entry, fill);
    job.rotating = seeds.is_some();
    seeds.inspect(|seeds| seeds.write(&mut job.details));

    if let Some(task) = task {
        task.fill(&mut job, fill);
    } else if let Some(recipe) = fill.field(&entry.recipe) {
        launch_recipe(&mut job, recipe, entry.nproc.cloned().unwrap_or(0), shared.aorta.as_deref());
    } else if let Some(settings) = entry.rocjitsu.get() {
        let (suite, has_timeout) = (&shared.suite.name, entry.timeout_sec.is_given());
        let around = rocjitsu::Around { suite, past: shared.history, seeds, has_timeout };
        rocjitsu::fill(settings, &mut job, &scope, &around)
            .unwrap_or_else(|fault| document.fault(entry.rocjitsu.line(), fault));
    } else if entry.command.is_given() {
        job.command = fill.command(&entry.command);
        set_select(&mut job, entry, shared);
    }
    if entry.select.is_given() && !entry.command.is_given() {
        document.fault(
            entry.select.line(),
            "`select` adds to a `command`, and this entry has none; remove it",
        );
    }
    job.results.extend(fill.results(&entry.results));
    job
}

fn scope(entry: &Entry, job: &Job, seeds: Option<Seeds>, suite_scope: &Scope) -> Scope {
    let mut scope = suite_scope.clone();
    job.params.iter().for_each(|(name, value)| scope.set(name, value));
    scope.set("out", &job.out_dir.to_string_lossy());
    if entry.cases_from.is_given() {
        scope.set("cases", &job.out_dir.join(CASES_FILE).to_string_lossy());
    }
    if let Some(Seeds { first_seed, seed_count }) = seeds {
        for (name, value) in rotating::NAMES.iter().zip([first_seed, seed_count]) {
            scope.set(name, &value.to_string());
        }
    }
    scope
}

fn set_select(job: &mut Job, entry: &Entry, shared: &Shared<'_>) {
    job.select = entry.select.items(shared.document).map(|(_, word)| word.clone()).collect();
    job.is_divisible = !entry.select.is_given() || !job.select.is_empty();
    if job.select.is_empty() {
        return;
    }
    let fault =
        match ["a::b/c", "d::e/f"].map(|cell| crate::selecting(&shared.suite.vars, job, cell)) {
            [Err(fault), _] => fault,
            [one, other] if one == other => {
                "`select` does not name the cell; put `{{ cell }}` in it".to_owned()
            }
            _ => return,
        };
    shared.document.fault(entry.select.line(), fault);
}

/// When, where and for how long the job may run.
fn set_conditions(job: &mut Job, entry: &Entry, fill: Filler<'_>) {
    let document = fill.document;
    job.min_gpus = entry.min_gpus.cloned();
    job.exclusive = entry.exclusive.or(false, document, "exclusive");
    job.needs = entry.needs.items(document).map(|(_, name)| name.clone()).collect();
    job.required = entry.required.or(false, document, "required");
    job.timeout = entry.timeout_sec.seconds(document, "timeout_sec").unwrap_or(JOB_TIMEOUT);
    job.retries = entry.retries.cloned().unwrap_or(0);
    job.requires = fill.probes(&entry.requires, PROBE_TIMEOUT);
    if entry.needs_docker_daemon.or(false, document, "needs_docker_daemon") {
        job.requires.push(question("docker daemon", vec!["docker".into(), "info".into()]));
    }
}

fn forms(entry: &Entry, fill: Filler<'_>) -> Forms {
    Forms {
        roll_up: entry.roll_up.cloned(),
        cases_from: entry.cases_from.cloned(),
        sanity: entry.sanity.get().map(|file| sanity(entry.sanity.line(), file, fill)),
        across: entry.across.items(fill.document).map(|(_, across)| across.clone()).collect(),
    }
}

fn sanity(line: usize, file: &SanityFile, fill: Filler<'_>) -> Sanity {
    let end = |field: &Field<String>| {
        let text = fill.field(field)?;
        let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
        if number.is_none() {
            let message = format!("an end of `sanity` must be a number, but is `{text}`");
            fill.document.fault(field.line(), message);
        }
        number
    };
    let (min, max) = (end(&file.min), end(&file.max));
    let has_end = file.min.is_given() || file.max.is_given();
    if !has_end || min.zip(max).is_some_and(|(min, max)| min > max) {
        let rule = "`sanity` needs `min`, `max` or both, and `min` may not be above `max`";
        fill.document.fault(line, rule);
    }
    Sanity { cell: fill.text(line, &file.cell), metric: file.metric.clone(), min, max }
}

/// The command line of aorta's own nightly.
fn launch_recipe(job: &mut Job, recipe: String, nproc: u32, aorta: Option<&Path>) {
    if nproc > 0 {
        let processes = format!("--nproc_per_node={nproc}");
        job.command = vec!["torchrun".to_owned(), "--standalone".to_owned(), processes];
    }
    // torchrun takes a script's path and does not search for it; a container has a PATH of its own.
    let aorta =
        aorta.filter(|_| job.container.is_none()).unwrap_or(Path::new("aorta")).to_string_lossy();
    if nproc > 0 && job.container.is_some() {
        job.command.push("--no-python".to_owned());
    }
    let out = job.out_dir.to_string_lossy();
    let sweep = [&aorta, "sweep", "run", "--recipe", &recipe, "--output-dir", &out, "--strict"];
    job.command.extend(sweep.map(String::from));
    job.results.push(results_at("**/matrix.json", Format::Aorta));
    job.min_gpus = job.min_gpus.or(Some(nproc.max(1)));
    job.recipe = Some(recipe);
}

pub(super) fn find_aorta(root: &Path, variables: &Labels) -> Option<PathBuf> {
    let is_program = |path: &PathBuf| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    let path = variables.get("PATH").map(Into::into).or_else(|| std::env::var_os("PATH"))?;
    std::env::split_paths(&path).map(|folder| root.join(folder).join("aorta")).find(is_program)
}
