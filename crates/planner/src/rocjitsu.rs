//! The `rocjitsu` entry: a job of `owlet rocjitsu`, and the earlier failures that a search runs
//! again.

use std::time::Duration;

use eval_model::plan::Job;
use eval_model::results::Format;
use eval_model::{History, Labels, limits};
use serde::Deserialize;
use workloads::races::{is_case_name, open_failures};
use workloads::rotating::Seeds;

use crate::results::results_at;
use crate::sweep::{self, Asked};
use crate::templates::Scope;

const CELLS_FILE: &str = "cells.jsonl";
const DEFAULT_CARRY: usize = 20;
/// Each is a word of the command line.
const MOST_CARRY: usize = 1000;

/// Race checks under the rocjitsu emulator. Each value but `carry` and `known` may hold templates.
#[derive(Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// `random-gemms`, which is the default, `smoke` or `sweep`.
    workload: Option<String>,
    /// The emulated architecture. The default is `gfx950`.
    target: Option<String>,
    /// The emulator's configuration for the target.
    config: Option<String>,
    /// The emulator's commit, which joins the toolchain.
    revision: Option<String>,
    /// The emulator's launcher. The default is `rocjitsu` on PATH.
    rocjitsu: Option<String>,
    /// The client. The default is `hipblaslt-bench` on PATH.
    client: Option<String>,
    /// The library's kernels. A sweep needs it.
    library_dir: Option<String>,
    /// A ROCm installation whose programs and libraries come first.
    rocm_path: Option<String>,
    /// A sampling profile, for a target that has none built in.
    profile: Option<String>,
    /// How many GEMMs to sample. The default is 100.
    #[schemars(extend("type" = ["integer", "string"]))]
    count: Option<String>,
    /// The seed of the sample. The default is 0.
    #[schemars(extend("type" = ["integer", "string"]))]
    seed: Option<String>,
    /// How many cases run at once. The default is 1.
    #[schemars(extend("type" = ["integer", "string"]))]
    workers: Option<String>,
    /// The deadline of each command, in seconds. The default is 180, 420 for smoke's TensileLite
    /// kernel, and 900 for each problem of a sweep.
    #[schemars(extend("type" = ["number", "string"]))]
    timeout_sec: Option<String>,
    /// For a sweep: no batch starts after this long. The entry's `timeout_sec` is then an hour more
    /// by default. Without it, everything runs, within 23 hours by default.
    #[schemars(extend("type" = ["number", "string"]))]
    budget_minutes: Option<String>,
    /// For a sweep: how many jobs share it, each with the whole budget. The default is the N of
    /// `--shard I/N`, or else 1.
    #[schemars(extend("type" = ["integer", "string"]))]
    parts: Option<String>,
    /// With `rotating`: how many earlier failures are run again each night. The default is 20.
    carry: Option<usize>,
    /// Failures that are tracked elsewhere, each with the reason: cases with `rotating`, and keys
    /// or groups in a sweep.
    known: Labels,
}

/// What a job takes from beyond its `rocjitsu` keys.
pub(crate) struct Around<'a> {
    pub(crate) suite: &'a str,
    pub(crate) past: &'a History,
    /// Tonight's range, if the entry is `rotating`.
    pub(crate) seeds: Option<Seeds>,
    /// Whether the entry has a `timeout_sec`.
    pub(crate) has_timeout: bool,
}

/// Gives `job` its command and results.
pub(crate) fn fill(
    settings: &Settings,
    job: &mut Job,
    scope: &Scope,
    &Around { suite, past, seeds, has_timeout }: &Around<'_>,
) -> Result<(), String> {
    let owlet = scope.render("{{ owlet }}")?;
    let mut command = vec![owlet, "rocjitsu".to_owned(), "--continue-on-failure".to_owned()];
    let (mut workload, mut budget) = (None, None);
    for (key, template) in settings.texts() {
        let Some(template) = template else { continue };
        let value = scope.render(template)?;
        check(key, &value)?;
        let flag = match key {
            "revision" => "rocjitsu-revision".to_owned(),
            "timeout_sec" => "timeout".to_owned(),
            _ => key.replace('_', "-"),
        };
        command.push(format!("--{flag}={value}"));
        if key == "budget_minutes" {
            budget = value.parse().ok().map(|minutes: f64| Duration::from_secs_f64(minutes * 60.0));
        }
        workload = workload.or((key == "workload").then_some(value));
    }
    if settings.config.is_none() {
        return Err("`rocjitsu` needs `config`, a file from the emulator's `configs` folder".into());
    }
    let is_sweep = workload.as_deref() == Some(sweep::WORKLOAD);
    settings.check_keys(is_sweep)?;
    match (seeds, workload.as_deref()) {
        (Some(_), Some(name @ ("smoke" | sweep::WORKLOAD))) => {
            return Err(format!(
                "the `{name}` workload samples nothing, so it cannot be `rotating`"
            ));
        }
        (Some(seeds), _) => command.extend(search(settings, job, past, seeds)?),
        _ if is_sweep => {
            let asked = Asked { suite, budget, has_timeout, known: &settings.known };
            command.extend(sweep::fill(&asked, job, past)?);
        }
        _ if settings.carry.is_some() || !settings.known.is_empty() => {
            let remedy = "for a fixed seed, give a known failure `passed: false` in the baselines";
            return Err(format!("`carry` and `known` need `rotating` on the entry; {remedy}"));
        }
        _ => {}
    }
    for (flag, name) in [("reports", "reports"), ("cells", CELLS_FILE)] {
        command.push(format!("--{flag}={}", job.out_dir.join(name).display()));
    }
    let variables = job.env.keys().filter(|name| *name != "OWLET_OUT");
    command.extend(variables.map(|name| format!("--replay-env={name}")));
    command.extend(job.cwd.iter().map(|folder| format!("--replay-in={}", folder.display())));

    job.command = command;
    job.results.push(results_at(CELLS_FILE, Format::Cells));
    job.min_gpus.get_or_insert(0);
    Ok(())
}

impl Settings {
    /// How many jobs each combination of parameters gives. `spread` is what the run asks for.
    pub(crate) fn parts(&self, scope: &Scope, spread: Option<u32>) -> Result<u32, String> {
        let Some(template) = &self.parts else {
            let workload = self.workload.as_ref().and_then(|it| scope.render(it).ok());
            let is_sweep = workload.as_deref() == Some(sweep::WORKLOAD);
            return Ok(spread.filter(|_| is_sweep).unwrap_or(1).min(sweep::MOST_PARTS as u32));
        };
        let parts = scope.render(template)?;
        check("parts", &parts).map(|()| parts.parse().unwrap_or(1))
    }

    pub(crate) fn is_sweep(&self) -> bool {
        self.workload.as_deref() == Some(sweep::WORKLOAD)
    }

    fn check_keys(&self, is_sweep: bool) -> Result<(), String> {
        let of_sweep =
            [("budget_minutes", self.budget_minutes.is_some()), ("parts", self.parts.is_some())];
        let of_samples = [
            ("count", self.count.is_some()),
            ("seed", self.seed.is_some()),
            ("profile", self.profile.is_some()),
            ("carry", self.carry.is_some()),
        ];
        let given = |keys: &[(&'static str, bool)]| keys.iter().find(|it| it.1).map(|it| it.0);
        match (is_sweep, given(&of_sweep), given(&of_samples)) {
            (false, Some(key), _) => Err(format!("`{key}` needs `workload: sweep`")),
            (true, _, Some(key)) => Err(format!("a sweep samples nothing; remove `{key}`")),
            (true, ..) if self.library_dir.is_none() => {
                Err("a sweep needs `library_dir`, the folder `hipblaslt/library` of a build".into())
            }
            _ => Ok(()),
        }
    }

    fn texts(&self) -> [(&'static str, &Option<String>); 14] {
        [
            ("workload", &self.workload),
            ("target", &self.target),
            ("config", &self.config),
            ("revision", &self.revision),
            ("rocjitsu", &self.rocjitsu),
            ("client", &self.client),
            ("library_dir", &self.library_dir),
            ("rocm_path", &self.rocm_path),
            ("profile", &self.profile),
            ("count", &self.count),
            ("seed", &self.seed),
            ("workers", &self.workers),
            ("timeout_sec", &self.timeout_sec),
            ("budget_minutes", &self.budget_minutes),
        ]
    }
}

/// Finds at `validate` what the job would only refuse after the emulator was built.
fn check(key: &str, value: &str) -> Result<(), String> {
    let up_to = |most: usize| {
        let holds = value.parse().is_ok_and(|n| (1..=most).contains(&n));
        (holds, format!("a whole number from 1 to {most}"))
    };
    let (holds, rule) = match key {
        "workload" => {
            let names = "`random-gemms`, `smoke` or `sweep`";
            (matches!(value, "random-gemms" | "smoke" | sweep::WORKLOAD), names.to_owned())
        }
        "count" => up_to(limits::CELLS),
        "parts" => up_to(sweep::MOST_PARTS),
        "budget_minutes" => (
            value.parse().is_ok_and(|minutes: f64| minutes > 0.0 && minutes <= 1e5),
            "a positive number of minutes".to_owned(),
        ),
        "workers" => up_to(u16::MAX.into()),
        "seed" => {
            (is_digits(value.strip_prefix('-').unwrap_or(value)), "a whole number".to_owned())
        }
        "timeout_sec" => (
            value.parse().is_ok_and(|seconds| (0.001..=1e7).contains(&seconds)),
            "a positive number of seconds".to_owned(),
        ),
        _ => (!value.is_empty(), "filled in or left out".to_owned()),
    };
    if holds {
        Ok(())
    } else {
        Err(format!("`{key}` of `rocjitsu` must be {rule}, but is `{value}`"))
    }
}

/// The flags for `count` cases of tonight's seed, and for the failures that are still open.
fn search(
    settings: &Settings,
    job: &Job,
    past: &History,
    Seeds { first_seed: seed, seed_count: count }: Seeds,
) -> Result<Vec<String>, String> {
    if settings.seed.is_some() || settings.count.is_some() {
        return Err(
            "`rotating` chooses the seed, and its `count` is the number of cases; remove `seed` and `count` here"
                .to_owned(),
        );
    }
    check("count", &count.to_string())?;
    if let Some(name) = settings.known.keys().find(|name| !is_case_name(name)) {
        return Err(format!(
            "`known` lists `{name}`; name a case as the reports do, like seed-204540000/case-0007"
        ));
    }
    let carry = settings.carry.unwrap_or(DEFAULT_CARRY);
    if !(1..=MOST_CARRY).contains(&carry) {
        return Err(format!("`carry` must be from 1 to {MOST_CARRY}, but is {carry}"));
    }
    let open: Vec<_> =
        open_failures(job, past).filter(|name| !settings.known.contains_key(*name)).collect();
    let mut flags =
        vec!["--search".to_owned(), format!("--seed={seed}"), format!("--count={count}")];
    flags.extend(open.iter().take(carry).map(|name| format!("--carry={name}")));
    flags.extend((open.len() > carry).then(|| format!("--waiting={}", open.len() - carry)));
    Ok(flags)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
