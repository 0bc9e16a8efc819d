//! Accepts the regressions of an import's distant past, so that they open no issue.

use std::collections::HashSet;

use eval_core::watch;
use eval_model::limits::WINDOW_RUNS;
use eval_model::numbers::count;
use eval_model::suite::Suite;
use eval_model::{Acknowledgement, Finding, History, MoveKind, ShiftState, Timestamp};

use super::target::Target;
use crate::commands::acknowledge;
use crate::past::Judged;
use crate::surroundings;

const OLD_DAYS: i64 = 30;

pub(super) fn acknowledge(target: &Target, past: &Judged) -> anyhow::Result<()> {
    let cutoff = Timestamp::from_second(surroundings::now()?.as_second() - OLD_DAYS * 86_400)?;
    let mut suite = target.suite.clone();
    let known = suite.acknowledged.len();
    accept(&mut suite, target, &past.history, cutoff);
    if past.history.runs().len() > WINDOW_RUNS {
        // The nights that follow see only these runs, and may make something else of them.
        let mut recent = past.history.clone();
        recent.keep_newest(WINDOW_RUNS);
        accept(&mut suite, target, &recent, cutoff);
    }
    let added = &suite.acknowledged[known..];
    if !added.is_empty() {
        acknowledge::add(&target.suite, added)?;
        say!(
            "{}: accepted {} that began over {OLD_DAYS} days ago. Review {} and commit it before the next night.",
            suite.name,
            count(added.len(), "regression"),
            suite.acknowledged_path.display()
        );
    }
    Ok(())
}

fn accept(suite: &mut Suite, target: &Target, history: &History, cutoff: Timestamp) {
    let analysis = eval_core::analyse(history, &suite.thresholds, &suite.acknowledged);
    let is_old = |finding: &Finding| {
        finding.first_bad.generated_at < cutoff && target.imported.contains(&finding.first_bad.id)
    };
    let regressions = |old: bool| {
        let findings = analysis.findings.iter().filter(move |finding| is_old(finding) == old);
        let shifts =
            findings.flat_map(|finding| finding.shifts.iter().map(move |shift| (finding, shift)));
        shifts.filter(|(_, shift)| shift.kind == MoveKind::Regression)
    };
    // One whose cell has left opens again when that comes back.
    let stands = |state| matches!(state, ShiftState::Open | ShiftState::Retired);
    let moved_since: HashSet<_> =
        regressions(false).map(|(_, shift)| (&shift.key, &shift.metric)).collect();
    let mut times = history.runs().iter().rev().map(|run| run.run.generated_at);
    let as_of = times.find(|&time| time < cutoff);
    let mut accepted = HashSet::new();
    for (finding, shift) in regressions(true).filter(|(_, shift)| stands(shift.state)) {
        let mut shift = shift.clone();
        let series = (shift.key.clone(), shift.metric.clone());
        if moved_since.contains(&(&series.0, &series.1)) {
            shift.now = shift.after;
        }
        let reason = format!("imported history: it began on {}", finding.first_bad.date());
        let mut entry: Acknowledgement = watch::acknowledgement(history, &shift, &reason);
        entry.as_of = as_of;
        if !target.open_before.contains(&series) && accepted.insert((series, entry.level.to_bits()))
        {
            suite.acknowledged.push(entry);
        }
    }
}
