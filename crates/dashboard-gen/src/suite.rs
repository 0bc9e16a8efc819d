//! One suite with everything that its pages share: its analysis, its layout and its links.

use std::collections::{HashMap, HashSet};
use std::ops::Deref;

use eval_core::pipeline::liveness;
use eval_model::suite::Suite;
use eval_model::{
    Analysis, CellHistory, Comparison, FailingSince, FailureKind, Finding, History, Record, Row, RunRef, RunSummary,
    SetAside, Shift, ShiftState, Timestamp, Verdict, names,
};

use crate::html::{Html, html};
use crate::kept::Kept;
use crate::layout::{self, Layout, Names};
use crate::state::{State, failure_label};
use crate::{RunFile, Site, SuiteHistory, kinds, words};

/// The bytes of charts that a site may hold, which keeps it within GitHub Pages' 1 GB.
const SITE_CHART_BYTES: usize = 300_000_000;

pub(crate) struct SuiteView<'a> {
    pub(crate) settings: &'a Suite,
    pub(crate) history: &'a History,
    pub(crate) runs: &'a [RunSummary],
    pub(crate) files: &'a [RunFile],
    pub(crate) now: Timestamp,
    pub(crate) advisory: bool,
    pub(crate) repo_url: Option<&'a str>,
    pub(crate) analysis: Analysis,
    pub(crate) changed: Comparison,
    /// The newest run with results: the newest run, unless it measured nothing.
    pub(crate) measured: Option<(usize, &'a Record)>,
    /// The newest row of each current cell, by the key that it is filed under.
    pub(crate) rows: HashMap<String, &'a Row>,
    pub(crate) layout: Layout,
    pub(crate) kept: Kept,
    failing: HashMap<String, usize>,
    /// By cell: positions in the findings, and in their shifts.
    shifts: HashMap<String, Vec<(usize, usize)>>,
    run_pages: Vec<String>,
}

impl<'a> SuiteView<'a> {
    pub(crate) fn new(site: &'a Site, suite: &'a SuiteHistory, kept: Kept) -> Self {
        let SuiteHistory { settings, history, runs: files } = suite;
        let runs = history.runs();
        let analysis = eval_core::analyse(history, &settings.thresholds, &settings.acknowledged);
        let measured = newest_results(history);
        let records = || measured.map(|(_, record)| record).into_iter().chain(history.latest());
        let rows: HashMap<_, _> = records()
            .flat_map(|record| &record.rows)
            .map(|row| (history.current_key(&row.key()).to_owned(), row))
            .collect();
        let shifted = analysis.findings.iter().flat_map(|finding| &finding.shifts);
        let shifted = shifted.filter(|shift| shift.state == ShiftState::Open).map(|shift| shift.key.as_str());
        let urgent: HashSet<_> =
            analysis.failing.iter().map(|since| since.key.as_str()).chain(shifted).take(1000).collect();
        let all_cells: usize = site.suites.iter().map(|suite| suite.history.cells().len()).sum();
        let layout = Layout::of(&layout::Inputs {
            history,
            rows: &rows,
            kernel_entries: records().flat_map(kinds::catalogue::entries).collect(),
            urgent,
            peers: site
                .suites
                .iter()
                .filter(|other| are_peers(settings, &other.settings))
                .take(layout::MOST_PEERS)
                .count(),
            chart_bytes: SITE_CHART_BYTES / all_cells.max(1) * history.cells().len(),
        });
        let mut pages = Names::default();
        Self {
            settings,
            history,
            runs,
            files,
            now: site.now,
            advisory: settings.advisory,
            repo_url: history.latest().and_then(|record| record.repo_url.as_deref()).or(site.repo_url.as_deref()),
            changed: eval_core::what_changed(history, &settings.thresholds),
            failing: analysis.failing.iter().enumerate().map(|(at, since)| (since.key.clone(), at)).collect(),
            shifts: shifts_by_cell(&analysis),
            analysis,
            measured,
            rows,
            layout,
            kept,
            run_pages: runs.iter().map(|run| format!("run-{}.html", pages.claim(names::slug(&run.run.id)))).collect(),
        }
    }

    pub(crate) fn name(&self) -> &'a str {
        &self.settings.name
    }

    /// The folder of its pages, from the site's root.
    pub(crate) fn dir(&self) -> String {
        format!("suites/{}/", names::slug(self.name()))
    }

    /// For links on the suite's own pages.
    pub(crate) fn inside(&'a self) -> At<'a> {
        At { suite: self, dir: String::new(), root: "../../" }
    }

    /// For links on a page from which `root` leads to the site's root.
    pub(crate) fn seen_from(&'a self, root: &'static str) -> At<'a> {
        At { suite: self, dir: format!("{root}{}", self.dir()), root }
    }

    pub(crate) fn run_page(&self, run: usize) -> &str {
        &self.run_pages[run]
    }

    pub(crate) fn position_of(&self, run: &RunRef) -> Option<usize> {
        self.runs.iter().rposition(|known| known.run.id == run.id && known.run.generated_at == run.generated_at)
    }

    pub(crate) fn cell(&self, position: usize) -> (&'a str, &'a CellHistory) {
        let (key, cell) = self.history.cells().get_index(position).expect("positions come from this history");
        (key, cell)
    }

    pub(crate) fn failing_since(&self, key: &str) -> Option<&FailingSince> {
        let at = self.failing.get(key).or_else(|| self.failing.get(self.history.current_key(key)))?;
        self.analysis.failing.get(*at)
    }

    pub(crate) fn shifts_of(&self, key: &str) -> impl Iterator<Item = (&Finding, &Shift)> + use<'_, 'a> {
        let findings = &self.analysis.findings;
        self.shifts.get(key).into_iter().flatten().map(|&(at, shift)| (&findings[at], &findings[at].shifts[shift]))
    }

    /// When its data stops being current.
    pub(crate) fn stale_after(&self) -> Option<Timestamp> {
        liveness::stale_after(self.runs, self.settings.every_hours)
    }

    pub(crate) fn is_late(&self) -> bool {
        self.stale_after().is_some_and(|limit| self.now > limit)
    }

    /// A file that was set aside and may be newer than every run that was read.
    pub(crate) fn unread_newer(&self) -> Option<&'a SetAside> {
        let Some(newest) = self.runs.last().map(|run| run.run.date()) else { return self.history.set_aside.first() };
        self.history.set_aside.iter().find(|aside| {
            let name = aside.file.rsplit('/').next().unwrap_or_default();
            name.get(..10).is_some_and(|date| date.starts_with(|c: char| c.is_ascii_digit()) && date >= &*newest)
        })
    }

    pub(crate) fn state(&self) -> State {
        let doubts = [
            (self.unread_newer().is_some(), State::Unreadable),
            (self.is_late(), State::Late),
            (self.analysis.findings.iter().any(|finding| finding.is_open()), State::Regressed),
        ];
        let doubts = doubts.into_iter().filter_map(|(holds, state)| holds.then_some(state));
        doubts.chain(self.runs.last().map(|run| State::of_run(run.status))).min().unwrap_or(State::Unknown)
    }

    /// The word for its state.
    pub(crate) fn label(&self) -> &'static str {
        match self.state() {
            State::Broken => self.run_label(self.runs.len() - 1),
            state => state.label(),
        }
    }

    pub(crate) fn run_label(&self, run: usize) -> &'static str {
        match (State::of_run(self.runs[run].status), self.files[run].digest.problem) {
            (State::Broken, Some(kind @ (FailureKind::Configuration | FailureKind::Interrupted))) => {
                failure_label(kind)
            }
            (state, _) => state.label(),
        }
    }

    pub(crate) fn badges(&self) -> Html {
        let late = (self.is_late() && self.state() != State::Late).then(|| State::Late.badge());
        let advisory = self.advisory.then(|| words::tag("advisory"));
        Html::join([self.state().badge_saying(self.label())].into_iter().chain(late).chain(advisory), " ")
    }

    /// How the toolchain of a run differs from that of the last scheduled run that named one.
    pub(crate) fn toolchain_changes(&self, run: usize) -> Vec<eval_model::FieldChange> {
        let earlier = self.runs[..run].iter().rfind(|earlier| earlier.scheduled && earlier.measured);
        earlier.map(|earlier| earlier.changes(&self.runs[run])).unwrap_or_default()
    }

    pub(crate) fn commit(&self, commit: Option<&str>) -> Html {
        let Some(commit) = commit else { return Html::default() };
        let url = self.repo_url.filter(|_| names::is_safe(commit)).map(|repo| format!("{repo}/commit/{commit}"));
        Html::web_link(url.as_deref(), words::code(short_commit(commit)))
    }

    /// The commits after `good`, up to `bad`.
    pub(crate) fn commit_range(&self, good: Option<&RunRef>, bad: &RunRef) -> Html {
        let (good, bad) = match (good.and_then(|run| run.commit.as_deref()), bad.commit.as_deref()) {
            (Some(good), Some(bad)) if good == bad => {
                return html!("none: both runs tested {}", self.commit(Some(bad)));
            }
            (Some(good), Some(bad)) => (good, bad),
            (_, Some(bad)) => return html!("up to {}", self.commit(Some(bad))),
            _ => return Html::default(),
        };
        let repo = self.repo_url.filter(|_| names::is_safe(good) && names::is_safe(bad));
        let range = words::code(&format!("{}..{}", short_commit(good), short_commit(bad)));
        Html::web_link(repo.map(|repo| format!("{repo}/compare/{good}...{bad}")).as_deref(), range)
    }
}

/// A suite as seen from one page, which decides how links to it are spelt.
pub(crate) struct At<'a> {
    suite: &'a SuiteView<'a>,
    dir: String,
    root: &'static str,
}

impl<'a> Deref for At<'a> {
    type Target = SuiteView<'a>;

    fn deref(&self) -> &Self::Target {
        self.suite
    }
}

impl At<'_> {
    pub(crate) fn href(&self, file: &str) -> String {
        format!("{}{file}", self.dir)
    }

    pub(crate) fn home(&self) -> Html {
        Html::link(Some(self.href("index.html")), self.name())
    }

    pub(crate) fn run_href(&self, run: usize) -> String {
        self.href(self.run_page(run))
    }

    /// A run's date, with its time where the day had several.
    pub(crate) fn run_link(&self, run: usize) -> Html {
        let own = &self.runs[run].run;
        let date = own.date();
        let shares_day = |other: usize| self.runs.get(other).is_some_and(|other| other.run.date() == date);
        let label =
            if shares_day(run.wrapping_sub(1)) || shares_day(run + 1) { words::minute(own.generated_at) } else { date };
        html!("<a class=\"date\" href=\"{}\">{}</a>", self.run_href(run), label)
    }

    pub(crate) fn ref_link(&self, run: &RunRef) -> Html {
        self.position_of(run).map_or_else(|| Html::text(run.date()), |run| self.run_link(run))
    }

    pub(crate) fn cell_href(&self, key: &str) -> Option<String> {
        let position = self.history.cells().get_index_of(self.history.current_key(key))?;
        Some(self.href(self.layout.hrefs.get(&position)?))
    }

    pub(crate) fn cell_link(&self, key: &str) -> Html {
        Html::link(self.cell_href(key), words::code(key))
    }

    pub(crate) fn workload_link(&self, workload: &layout::Workload) -> Html {
        Html::link(Some(self.href(&workload.pages[0].file)), words::name(&workload.name))
    }

    /// A row's log and other files in one run, or that they are gone.
    pub(crate) fn file_links(&self, run: usize, row: &Row) -> Html {
        let base = |file: &str| words::clip(file.rsplit('/').next().unwrap_or_default(), 60);
        let files =
            row.log.iter().map(|log| (log, "log".to_owned())).chain(row.files.iter().map(|file| (file, base(file))));
        let href = |file: &str| Some(format!("{}{}", self.root, self.kept.path(run, file)?));
        let links = words::some(files.filter_map(|(file, label)| Some((href(file)?, label))), 8, |(href, label)| {
            Html::link(Some(href), label)
        });
        let had_any = row.log.is_some() || !row.files.is_empty();
        if links.is_empty() && had_any { words::quiet("no longer kept") } else { links }
    }

    /// The last `count` runs as marks, oldest first.
    pub(crate) fn strip(&self, count: usize, state: impl Fn(usize) -> (State, &'static str)) -> Html {
        let marks = (self.runs.len().saturating_sub(count)..self.runs.len()).map(|run| {
            let (state, word) = state(run);
            state.mark(Some(&self.run_href(run)), &format!("{}: {word}", self.runs[run].run.date()))
        });
        html!("<span class=\"strip\">{}</span>", Html::join(marks, ""))
    }

    pub(crate) fn cell_strip(&self, cell: &CellHistory, count: usize) -> Html {
        let look = |verdict: Verdict| (State::of_verdict(verdict), verdict.as_str());
        self.strip(count, |run| cell.verdict(run).map_or((State::Unknown, "no result"), look))
    }
}

/// Suites of one area are shown side by side wherever they have the same cell.
pub(crate) fn are_peers(one: &Suite, other: &Suite) -> bool {
    one.area.is_some() && one.area == other.area && one.name != other.name
}

fn shifts_by_cell(analysis: &Analysis) -> HashMap<String, Vec<(usize, usize)>> {
    let mut by_cell: HashMap<_, Vec<_>> = HashMap::new();
    for (at, finding) in analysis.findings.iter().enumerate() {
        for (position, shift) in finding.shifts.iter().enumerate() {
            by_cell.entry(shift.key.clone()).or_default().push((at, position));
        }
    }
    by_cell
}

fn newest_results(history: &History) -> Option<(usize, &Record)> {
    let runs = history.runs();
    let earlier = || Some((runs.iter().rposition(|run| run.scheduled && run.measured)?, history.last_measured()?));
    let latest = Some((runs.len().checked_sub(1)?, history.latest()?));
    if runs.last()?.measured { latest } else { earlier().or(latest) }
}

fn short_commit(commit: &str) -> &str {
    if commit.len() >= 12 && commit.bytes().all(|byte| byte.is_ascii_hexdigit()) { &commit[..7] } else { commit }
}
