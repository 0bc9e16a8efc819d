//! What a run says about its machine, and whether that machine has lost something.

use eval_model::suite::Suite;
use eval_model::{FailureKind, History, Labels, Machine, Record, Row, names};

/// Names the measured part and its power mode, which decide what the run is compared with.
/// Of `sources`, the first that knows is believed.
pub(crate) fn describe(machine: &mut Machine, sources: &[&Labels]) {
    let first = |names: &[&str]| {
        sources.iter().find_map(|labels| names.iter().find_map(|name| labels.get(*name))).cloned()
    };
    let gpu = machine.gpus.first().and_then(|gpu| gpu.name.clone());
    machine.device = first(&["device"]).or(gpu);
    machine.power_mode = first(&["power mode", "power_mode", "pmode"]);
    machine.host = machine.host.take().or_else(|| first(&["host"]));
}

/// Fills aorta's `build` fields, some of which are also the toolchain.
pub(crate) fn add_aorta_versions(record: &mut Record, versions: &Labels) {
    for (field, version) in versions {
        let Some(slot) = record.build.get_mut(field) else { continue };
        *slot = version.as_str().into();
        if names::AORTA_TOOLCHAIN.contains(&field.as_str()) {
            record.toolchain.entry(field.clone()).or_insert_with(|| version.clone());
        }
    }
}

/// A failure for a suite that has no baselines file, if its last sound run was graded.
pub fn lost_baselines(past: &History, suite: &Suite) -> Option<Row> {
    let file = match &suite.baselines_path {
        Some(file) if file.exists() => return None,
        Some(file) => file.display().to_string(),
        None => "the suite's `baselines` file".to_owned(),
    };
    const UNGRADED: &str = "is gone, so nothing was held to the baselines that graded earlier runs";
    past.grading()?.is_graded.then(|| {
        let remedy = "restore it, bless anew with `refresh-baselines`, or write `baselines: {}` in it to go without";
        Row::about_run(FailureKind::Configuration, format!("{file} {UNGRADED}; {remedy}"))
    })
}

/// A broken-machine row if there are fewer GPUs than on the last scheduled run whose machine was
/// whole.
pub(crate) fn lost_gpus(past: &History, machine: &Machine) -> Option<Row> {
    let mut whole = past.runs().iter().rev().filter(|run| run.scheduled && run.problems.is_empty());
    // The host of a container or a cloud runner has a new name each night.
    let last = whole.clone().find(|run| run.host == machine.host).or_else(|| whole.next())?;
    let (before, now) = (last.gpu_count, machine.gpus.len());
    (now < before).then(|| {
        let reason = format!(
            "the GPU count dropped from {before} on {} to {now}; check the driver and the cards, \
             or accept the new count by naming the GPUs with --gpus on one scheduled run",
            last.run.date()
        );
        Row::about_run(FailureKind::Machine, reason)
    })
}
