//! Single runs of the repository's workflows, as marks and as charts.

use std::collections::BTreeMap;

use eval_model::ci_health::{Outcome, Run, Snapshot, Workflow};

use crate::chart::{Plot, Slot, Timeline};
use crate::html::{Html, html, is_web};
use crate::state::State;
use crate::view::Chart;
use crate::words;

const CHARTED_RUNS: usize = 40;

pub(super) fn run_link(run: &Run) -> Html {
    Html::web_link(Some(&run.url), words::moment(run.created_at))
}

pub(super) fn outcome_look(
    outcome: Option<Outcome>,
    conclusion: Option<&str>,
) -> (State, &'static str) {
    match (outcome, conclusion) {
        (Some(Outcome::Passed), _) | (None, Some("success")) => (State::Passing, "passed"),
        (Some(Outcome::Failed), _) | (None, Some("failure" | "startup_failure")) => {
            (State::Failing, "failed")
        }
        (Some(Outcome::TimedOut), _) | (None, Some("timed_out")) => (State::Failing, "timed out"),
        (Some(Outcome::RunnerLost), _) => (State::Broken, "runner lost"),
        (Some(Outcome::NoRunner), _) => (State::Broken, "no runner"),
        (Some(Outcome::Cancelled), _) | (None, Some("cancelled")) => (State::Skipped, "cancelled"),
        (Some(Outcome::Skipped), _) | (None, Some(_)) => (State::Skipped, "skipped"),
        (None, None) => (State::Late, "not finished"),
    }
}

/// `runs` are newest first, and a strip is oldest first.
pub(super) fn strip(runs: &[Run]) -> Html {
    let mark = |run: &Run| {
        let (state, word) = outcome_look(run.outcome, run.conclusion.as_deref());
        let href = Some(&*run.url).filter(|url| is_web(url));
        state.mark(href, format!("{}: {word}", words::minute(run.created_at)))
    };
    html!("<span class=\"strip\">{}</span>", Html::join(runs.iter().take(12).rev().map(mark), ""))
}

/// The duration and the wait of each finished run, as far back as the snapshots go.
pub(super) struct RunCharts<'a> {
    /// Oldest first.
    snapshots: Vec<&'a Snapshot>,
    /// Of the charts that were drawn.
    pub(super) timelines: Vec<std::sync::Arc<Timeline>>,
}

impl<'a> RunCharts<'a> {
    pub(super) fn new(snapshots: &'a [Snapshot]) -> Self {
        let mut snapshots: Vec<_> = snapshots.iter().collect();
        snapshots.sort_by_key(|snapshot| snapshot.generated_at);
        Self { snapshots, timelines: Vec::new() }
    }

    pub(super) fn of(&mut self, workflow: &Workflow) -> Vec<Chart> {
        let runs = self.finished(workflow);
        let slots: Vec<_> = runs.iter().map(|run| slot(run)).collect();
        let timeline = Timeline::new(format!("workflow-{}", self.timelines.len()), &slots);
        let has_failed = |&at: &usize| look(runs[at]).0 == State::Failing;
        let chart = |title: &str, minutes: fn(&Run) -> Option<f64>| {
            let newest = runs.iter().rev().find_map(|run| minutes(run))?;
            let values = runs.iter().map(|run| minutes(run).unwrap_or(f64::NAN)).collect();
            let failed = (0..runs.len()).filter(has_failed).collect();
            let svg = timeline.draw(&Plot { values, failed, ..Plot::default() }, title)?;
            let note = html!("A failed run is red. A point opens its run.");
            Some(Chart {
                title: Html::text(title),
                value: Html::text(in_minutes(newest)),
                svg,
                note,
                ..Chart::default()
            })
        };
        let charts =
            [chart("Duration of each run", took), chart("Wait of each run", |run| run.waited)];
        let charts: Vec<_> = charts.into_iter().flatten().collect();
        self.timelines.extend((!charts.is_empty()).then(|| timeline.into()));
        charts
    }

    /// Oldest first, each as it was last seen. A skipped or cancelled run has no duration to speak
    /// of.
    fn finished(&self, workflow: &Workflow) -> Vec<&'a Run> {
        let seen = self.snapshots.iter().flat_map(|snapshot| snapshot.runs_of(&workflow.file));
        let last_seen: BTreeMap<_, _> = seen.map(|run| ((run.created_at, run.id), run)).collect();
        let counts = |run: &&Run| !matches!(look(run).0, State::Skipped | State::Late);
        let runs: Vec<_> = last_seen.into_values().filter(counts).collect();
        runs[runs.len().saturating_sub(CHARTED_RUNS)..].to_vec()
    }
}

fn look(run: &Run) -> (State, &'static str) {
    outcome_look(run.outcome, run.conclusion.as_deref())
}

/// Where its jobs were not read or never began, the run's own times stand in.
fn took(run: &Run) -> Option<f64> {
    let own = || Some(run.updated_at.duration_since(run.run_started_at?).as_secs_f64() / 60.0);
    run.took.or_else(own).filter(|minutes| *minutes >= 0.0)
}

fn in_minutes(minutes: f64) -> String {
    words::amount((minutes * 10.0).round() / 10.0, Some("min"))
}

fn slot(run: &Run) -> Slot {
    let (started, commit) = (words::minute(run.created_at), run.head_sha.chars().take(7));
    let commit = format!("{} {}", commit.collect::<String>(), words::clip(&run.title, 60));
    Slot {
        date: started.chars().take(10).collect(),
        href: Some(run.url.clone()).filter(|url| is_web(url)),
        title: format!("{started}, {}: {}", look(run).1, commit.trim()),
        ..Slot::default()
    }
}
