//! One suite with everything that its pages share: its analysis, its layout and its links.

mod links;
mod standing;
mod timelines;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use eval_core::Members;
use eval_core::state::SuiteState;
use eval_model::open::Failure;
use eval_model::suite::Suite;
use eval_model::{
    Acknowledgement, Analysis, CellHistory, Comparison, Excused, FailingSince, FailureKind,
    FieldChange, Finding, Flaky, History, Record, Row, RunRef, RunSummary, Shift, ShiftState,
    Timestamp, names,
};

pub(crate) use self::links::{At, finding_file};
use crate::chart::Timeline;
use crate::html::Html;
use crate::kept::Kept;
use crate::layout::{self, Layout, Names};
use crate::long_view::LongView;
use crate::site::newest_within;
use crate::speed::Speed;
use crate::state::State;
use crate::tags::{self, Placed};
use crate::{RunFile, Site, SuiteHistory, words};

/// The bytes of charts that a site may hold, which keeps it within GitHub Pages' 1 GB.
const SITE_CHART_BYTES: usize = 300_000_000;
/// The bytes of records that are read again for their tidy rows, which are about as large.
const SITE_ROW_BYTES: u64 = 12_000_000;

pub(crate) struct SuiteView<'a> {
    pub(crate) settings: &'a Suite,
    pub(crate) history: &'a History,
    pub(crate) runs: &'a [RunSummary],
    pub(crate) files: &'a [RunFile],
    pub(crate) now: Timestamp,
    pub(crate) advisory: bool,
    pub(crate) repo_url: Option<&'a str>,
    pub(crate) judged: &'a SuiteState,
    pub(crate) analysis: &'a Analysis,
    pub(crate) changed: &'a Comparison,
    /// The newest run with results: the newest run, unless it measured nothing.
    pub(crate) measured: Option<(usize, &'a Record)>,
    /// The newest row of each current cell, by the key that it is filed under.
    pub(crate) rows: HashMap<String, &'a Row>,
    pub(crate) layout: Layout,
    pub(crate) kept: Kept,
    pub(crate) long_view: &'a LongView,
    pub(crate) speed: Speed,
    /// Oldest first.
    pub(crate) tags: Vec<Placed<'a>>,
    /// How many of the newest runs the workloads offer as rows.
    pub(crate) runs_in_rows: usize,
    failing: HashMap<&'a str, &'a FailingSince>,
    standing: HashMap<&'a str, &'a Failure>,
    shifts: HashMap<&'a str, Vec<(&'a Finding, &'a Shift)>>,
    flaky: HashMap<&'a str, &'a Flaky>,
    excused: HashMap<&'a str, &'a Excused>,
    /// By cell and metric.
    accepted: HashMap<(&'a str, &'a str), Vec<&'a Acknowledgement>>,
    toolchain_changes: Vec<Vec<FieldChange>>,
    run_pages: Vec<String>,
    dates: Vec<String>,
    /// The runs in which any GPU was disturbed.
    pub(crate) disturbed: Vec<usize>,
    /// The cells of each job that has a row of its own.
    members: HashMap<&'a str, Vec<&'a CellHistory>>,
    timelines: Timelines,
}

#[derive(Default)]
struct Timelines {
    inside: OnceLock<Arc<Timeline>>,
    /// For the pages of other suites.
    beside: OnceLock<Arc<Timeline>>,
    bare: OnceLock<Arc<Timeline>>,
    months: OnceLock<Arc<Timeline>>,
}

impl<'a> SuiteView<'a> {
    pub(crate) fn new(site: &'a Site, suite: &'a SuiteHistory, kept: Kept) -> Self {
        let SuiteHistory { settings, state: judged, history, runs: files, long_view } = suite;
        let runs = history.runs();
        let analysis = &judged.analysis;
        let measured = newest_results(history);
        let records = || measured.map(|(_, record)| record).into_iter().chain(history.latest());
        let rows: HashMap<_, _> = records()
            .flat_map(|record| &record.rows)
            .map(|row| (history.current_key(&row.key()).to_owned(), row))
            .collect();
        let shifted = analysis.findings.iter().flat_map(|finding| &finding.shifts);
        let shifted =
            shifted.filter(|shift| shift.state == ShiftState::Open).map(|shift| shift.key.as_str());
        let failing = analysis.failing.iter().map(|since| since.key.as_str());
        let urgent: HashSet<_> = failing.chain(shifted).take(1000).collect();
        let peers = site.suites.iter().filter(|other| are_peers(settings, &other.settings));
        let all_cells: usize = site.suites.iter().map(|suite| suite.history.cells().len()).sum();
        let layout = Layout::of(&layout::Inputs {
            history,
            rows: &rows,
            kernel_entries: records().flat_map(workloads::kernels::entries).collect(),
            urgent,
            peers: peers.take(layout::MOST_PEERS).count(),
            chart_bytes: SITE_CHART_BYTES / all_cells.max(1) * history.cells().len(),
        });
        let mut pages = Names::default();
        let page_of =
            |run: &RunSummary| format!("run-{}.html", pages.claim(names::slug(&run.run.id)));
        let repo_url = history.latest().and_then(|record| record.repo_url.as_deref());
        let months: Vec<_> = long_view.months().map(|(month, _)| month).collect();
        Self {
            speed: Speed::of(history, &layout.presence, long_view, &settings.thresholds),
            tags: tags::place(&site.tags, runs, &months),
            members: members_by_job(history),
            timelines: Timelines::default(),
            settings,
            history,
            runs,
            files,
            now: site.now,
            advisory: settings.advisory,
            repo_url: repo_url.or(site.repo_url.as_deref()),
            judged,
            changed: &judged.changed,
            failing: analysis.failing.iter().map(|since| (&*since.key, since)).collect(),
            standing: judged.standing.iter().map(|it| (&*it.since.key, it)).collect(),
            flaky: analysis.flaky.iter().map(|flaky| (&*flaky.key, flaky)).collect(),
            excused: judged.excused.iter().map(|it| (&*it.key, it)).collect(),
            accepted: accepted_by_series(settings, history),
            toolchain_changes: toolchain_changes(history),
            shifts: shifts_by_cell(analysis),
            analysis,
            measured,
            rows,
            layout,
            kept,
            long_view,
            runs_in_rows: newest_within(files, SITE_ROW_BYTES / site.suites.len() as u64).len(),
            run_pages: runs.iter().map(page_of).collect(),
            dates: runs.iter().map(|run| run.run.date()).collect(),
            disturbed: (0..runs.len())
                .filter(|&it| !runs[it].disturbed.jobs().is_empty())
                .collect(),
        }
    }

    pub(crate) fn name(&self) -> &'a str {
        &self.settings.name
    }

    /// The folder of its pages, from the site's root.
    pub(crate) fn dir(&self) -> String {
        format!("suites/{}/", names::slug(self.name()))
    }

    pub(crate) fn run_page(&self, run: usize) -> &str {
        &self.run_pages[run]
    }

    pub(crate) fn date(&self, run: usize) -> &str {
        &self.dates[run]
    }

    pub(crate) fn position_of(&self, run: &RunRef) -> Option<usize> {
        self.runs
            .iter()
            .rposition(|known| known.run.id == run.id && known.run.generated_at == run.generated_at)
    }

    pub(crate) fn cell(&self, position: usize) -> (&'a str, &'a CellHistory) {
        let (key, cell) =
            self.history.cells().get_index(position).expect("positions come from this history");
        (key, cell)
    }

    pub(crate) fn position_of_cell(&self, key: &str) -> Option<usize> {
        self.history.cells().get_index_of(self.history.current_key(key))
    }

    pub(crate) fn failing_since(&self, key: &str) -> Option<&FailingSince> {
        self.failing.get(key).or_else(|| self.failing.get(self.history.current_key(key))).copied()
    }

    pub(crate) fn standing(&self, key: &str) -> Option<&Failure> {
        self.standing.get(self.history.current_key(key)).copied()
    }

    pub(crate) fn shifts_of(&self, key: &str) -> &[(&'a Finding, &'a Shift)] {
        self.shifts.get(key).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn excused(&self, key: &str) -> Option<&Excused> {
        self.excused.get(self.history.current_key(key)).copied()
    }

    /// Why a series' part in a finding was accepted: the first reason that was given after it.
    pub(crate) fn accepted_for(&self, finding: &Finding, shift: &'a Shift) -> Option<&'a str> {
        (shift.state == ShiftState::Acknowledged).then_some(())?;
        let entries = self.accepted.get(&(&*shift.key, &*shift.metric))?.iter();
        let is_too_early = |at| at < finding.first_bad.generated_at;
        let entry = entries.min_by_key(|it| (it.as_of.is_some_and(is_too_early), it.as_of))?;
        Some(&entry.reason)
    }

    /// When its data stops being current.
    pub(crate) fn stale_after(&self) -> Option<Timestamp> {
        self.judged.heartbeat.as_ref().map(|(_, limit)| *limit)
    }

    pub(crate) fn is_late(&self) -> bool {
        self.judged.is_late
    }

    pub(crate) fn state(&self) -> State {
        State::of(self.judged.health)
    }

    /// The word for its state.
    pub(crate) fn label(&self) -> &'static str {
        let deciding = self.judged.deciding_run.as_ref().and_then(|run| self.position_of(run));
        match (self.state(), deciding) {
            (State::Broken, Some(run)) => self.run_label(run),
            (State::Unreadable, _) if self.judged.unread.is_none() => "Dated in the future",
            (state, _) => state.label(),
        }
    }

    pub(crate) fn run_label(&self, run: usize) -> &'static str {
        use FailureKind::{Configuration, Interrupted};
        match (State::of_run(self.runs[run].status), self.files[run].digest.problem) {
            (State::Broken, Some(kind @ (Configuration | Interrupted))) => words::failure(kind),
            (state, _) => state.label(),
        }
    }

    /// When the reader's clock makes it late, unless it is already.
    pub(crate) fn due(&self) -> Option<Timestamp> {
        self.stale_after().filter(|_| !self.is_late())
    }

    pub(crate) fn badges(&self) -> Html {
        let shown = |is_late: bool| {
            let own = (!is_late || self.state() < State::Late)
                .then(|| self.state().badge_saying(self.label()));
            Html::join(own.into_iter().chain(is_late.then(|| State::Late.badge())), " ")
        };
        let state = words::until(self.due(), shown(self.is_late()), &shown(true));
        Html::join([state].into_iter().chain(self.advisory.then(|| words::tag("advisory"))), " ")
    }

    pub(crate) fn tags_of(&self, run: usize) -> impl DoubleEndedIterator<Item = &Placed<'a>> {
        let from = self.tags.partition_point(|tag| tag.run < Some(run));
        self.tags[from..self.tags.partition_point(|tag| tag.run <= Some(run))].iter()
    }

    /// How the toolchain and machine of a run differ from those of the last measured night.
    pub(crate) fn toolchain_changes(&self, run: usize) -> &[FieldChange] {
        &self.toolchain_changes[run]
    }

    pub(crate) fn flaky(&self, key: &str) -> Option<&Flaky> {
        self.flaky.get(key).copied()
    }
}

/// The state of the suites that gate, and its word.
pub(crate) fn overall(suites: &[SuiteView<'_>]) -> (State, &'static str) {
    let gating = || suites.iter().filter(|suite| !suite.advisory);
    match gating().map(|suite| (suite.state(), suite.label())).min() {
        None if suites.iter().any(|suite| !suite.runs.is_empty()) => {
            (State::Unknown, "Advisory only")
        }
        None => (State::Unknown, State::Unknown.label()),
        // A suite that has never run has proved nothing.
        Some((State::Passing, _)) if gating().any(|suite| suite.runs.is_empty()) => {
            (State::Partial, State::Partial.label())
        }
        Some(worst) => worst,
    }
}

/// Suites of one area are shown side by side wherever they have the same cell.
pub(crate) fn are_peers(one: &Suite, other: &Suite) -> bool {
    one.area.is_some() && one.area == other.area && one.name != other.name
}

/// A change is told once: on the night that measured it, or else on the first run that had it.
fn toolchain_changes(history: &History) -> Vec<Vec<FieldChange>> {
    let mut last_night = None;
    let mut all: Vec<Vec<FieldChange>> = Vec::new();
    for (at, run) in history.runs().iter().enumerate() {
        let mut changes = last_night.map(|night| history.changes(night, at)).unwrap_or_default();
        let since = &mut all[last_night.map_or(0, |night| night + 1)..];
        if run.is_measured_night() {
            since.iter_mut().for_each(|told| told.retain(|change| !changes.contains(change)));
            last_night = Some(at);
        } else {
            changes.retain(|change| !since.iter().any(|told| told.contains(change)));
        }
        all.push(changes);
    }
    all
}

fn accepted_by_series<'a>(
    settings: &'a Suite,
    history: &'a History,
) -> HashMap<(&'a str, &'a str), Vec<&'a Acknowledgement>> {
    let mut by_series: HashMap<_, Vec<_>> = HashMap::new();
    for entry in &settings.acknowledged {
        let series = (history.current_key(&entry.cell), entry.metric.as_str());
        by_series.entry(series).or_default().push(entry);
    }
    by_series
}

fn members_by_job(history: &History) -> HashMap<&str, Vec<&CellHistory>> {
    let members = Members::of(history);
    let jobs = history.cells().iter().filter(|(_, cell)| cell.is_job);
    jobs.map(|(key, _)| (key.as_str(), members.of_job(key))).collect()
}

fn shifts_by_cell(analysis: &Analysis) -> HashMap<&str, Vec<(&Finding, &Shift)>> {
    let mut by_cell: HashMap<_, Vec<_>> = HashMap::new();
    for finding in &analysis.findings {
        for shift in &finding.shifts {
            by_cell.entry(&*shift.key).or_default().push((finding, shift));
        }
    }
    by_cell
}

fn newest_results(history: &History) -> Option<(usize, &Record)> {
    let runs = history.runs();
    let last_night = runs.iter().rposition(|run| run.is_measured_night());
    let earlier = last_night.zip(history.last_measured());
    let latest = Some((runs.len().checked_sub(1)?, history.latest()?));
    if runs.last()?.measured { latest } else { earlier.or(latest) }
}
