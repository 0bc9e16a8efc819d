//! Where a run's secrets come from, and every place in a record that could hold one.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::Context;
use eval_model::details::{Causes, Detail};
use eval_model::plan::{Container, Harvest, Plan, Probe};
use eval_model::suite::Suite;
use eval_model::{Details, Labels, Metrics, Record, Row, Value};
use secrets::Secrets;

/// Adds the secrets in a suite's vars, `--set` and probes.
pub fn with_suite(mut secrets: Secrets, suite: &Suite) -> Secrets {
    suite
        .vars
        .iter()
        .chain(&suite.set)
        .for_each(|(name, value)| secrets.learn_variable(name, value));
    let probes =
        [&suite.setup, &suite.preflight, &suite.toolchain, &suite.provenance].into_iter().flatten();
    for words in commands(probes, &suite.container).chain([&suite.slurm.args]) {
        secrets.learn_command(words, |_| false);
    }
    secrets
}

/// Adds the secrets in the jobs' variables and commands, and takes all out of the parameters that
/// name the jobs.
pub fn plan(plan: &mut Plan, secrets: &mut Secrets) {
    let mut seen = HashSet::new();
    for job in &plan.jobs {
        // A `for_each` value is part of a cell's name, whatever it is passed as.
        let is_parameter = |value: &str| job.params.values().any(|parameter| parameter == value);
        job.params.values().for_each(|value| secrets.learn_urls(value));
        for (name, value) in
            job.env.iter().filter(|&variable| !is_parameter(variable.1) && seen.insert(variable))
        {
            secrets.learn_variable(name, value);
        }
        for words in commands(&job.requires, &job.container).chain([&job.command]) {
            secrets.learn_command(words, is_parameter);
        }
    }
    let left_out = plan.left_out.iter_mut().map(|(_, params)| params);
    for value in
        plan.jobs.iter_mut().map(|job| &mut job.params).chain(left_out).flat_map(Labels::values_mut)
    {
        Secrets::default().mask(value);
        secrets.mask_name(value);
    }
}

fn commands<'a>(
    probes: impl IntoIterator<Item = &'a Probe>,
    container: &'a Option<Container>,
) -> impl Iterator<Item = &'a Vec<String>> {
    probes
        .into_iter()
        .map(|probe| &probe.command)
        .chain(container.iter().map(|container| &container.args))
}

/// Masks what baselines are matched by. That must precede judging, since they are blessed from
/// masked records.
pub fn names(mut harvest: Harvest, secrets: &Secrets) -> Harvest {
    for cell in &mut harvest.cells {
        secrets.mask_name(&mut cell.name);
        metrics(&mut cell.metrics, secrets);
        cell.reason.iter_mut().chain(&mut cell.error).for_each(|text| secrets.mask(text));
        cell.details.get_mut(Causes::KEY).into_iter().for_each(|causes| json(causes, secrets));
    }
    harvest
}

/// Masks all but the names of kept files, which are masked as they are chosen.
pub fn record(record: &mut Record, secrets: &Secrets) {
    let Record { trial, repo_url, run_url, toolchain, provenance, stages, machine, .. } = record;
    let texts = trial.iter_mut().chain(repo_url).chain(run_url).chain(toolchain.values_mut());
    let texts =
        texts.chain(provenance.values_mut()).chain(stages.iter_mut().map(|stage| &mut stage.name));
    texts
        .chain(&mut machine.device)
        .chain(&mut machine.power_mode)
        .for_each(|text| secrets.mask(text));
    details(&mut machine.details, secrets);
    details(&mut record.build, secrets);
    for job in &mut record.jobs {
        job.params.values_mut().for_each(|value| secrets.mask_name(value));
        details(&mut job.details, secrets);
    }
    for found in &mut record.investigations {
        found.subject.iter_mut().chain(&mut found.note).for_each(|text| secrets.mask(text));
    }
    record.rows.iter_mut().for_each(|each| row(each, secrets));
}

pub(crate) fn row(row: &mut Row, secrets: &Secrets) {
    let lists =
        [&mut row.reasons, &mut row.warnings, &mut row.earlier_failures].into_iter().flatten();
    let others = [
        &mut row.reproduce,
        &mut row.error,
        &mut row.source,
        &mut row.recipe,
        &mut row.step_time_source,
    ];
    lists.chain(others.into_iter().flatten()).for_each(|text| secrets.mask(text));
    row.cell.iter_mut().chain(row.params.values_mut()).for_each(|name| secrets.mask_name(name));
    for check in &mut row.checks {
        secrets.mask_name(&mut check.metric);
        check.bound.iter_mut().chain(&mut check.observed).for_each(|each| value(each, secrets));
    }
    metrics(&mut row.metrics, secrets);
    details(&mut row.details, secrets);
}

fn metrics(metrics: &mut Metrics, secrets: &Secrets) {
    let masked = std::mem::take(metrics).into_iter().map(|(mut name, mut metric)| {
        secrets.mask_name(&mut name);
        let range = metric.range.iter_mut().flat_map(|range| range.iter_mut());
        range.chain([&mut metric.value]).for_each(|each| value(each, secrets));
        metric.note.iter_mut().chain(&mut metric.unit).for_each(|text| secrets.mask(text));
        (name, metric)
    });
    *metrics = masked.collect();
}

fn value(value: &mut Value, secrets: &Secrets) {
    if let Value::Text(text) = value {
        secrets.mask(text);
    }
}

fn details(details: &mut Details, secrets: &Secrets) {
    let masked = std::mem::take(details).into_iter().map(|(mut key, mut value)| {
        secrets.mask_name(&mut key);
        json(&mut value, secrets);
        (key, value)
    });
    *details = masked.collect();
}

fn json(value: &mut serde_json::Value, secrets: &Secrets) {
    match value {
        serde_json::Value::String(text) => secrets.mask(text),
        serde_json::Value::Array(items) => items.iter_mut().for_each(|item| json(item, secrets)),
        serde_json::Value::Object(fields) => details(fields, secrets),
        _ => {}
    }
}

/// A file's content, masked. Text in a wide encoding becomes UTF-8 if it holds a secret.
pub fn content(file: &Path, secrets: &Secrets) -> anyhow::Result<Vec<u8>> {
    let mut bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let is_wide = bytes.iter().take(4).any(|&byte| byte == 0 || byte == 0xfe);
    if let Some(text) =
        is_wide.then(|| decode::text::decode_lossy(bytes.clone(), None).replace('\0', ""))
        && secrets.masked(&text) != text
    {
        bytes = text.into_bytes();
    }
    Ok(secrets.mask_bytes(&bytes).into_owned())
}
