//! Which pages a suite's cells and workloads get. They are settled here, before any is drawn, so
//! that links to them are known.

use std::collections::{HashMap, HashSet};

use eval_model::{Better, CellHistory, History, IndexMap, Row, Series, Verdict, names};

/// Charts show at most this many runs.
pub(crate) const CHARTED_RUNS: usize = 400;
const CHARTS_PER_CELL: usize = 40;
/// How many other suites of an area are shown beside a cell.
pub(crate) const MOST_PEERS: usize = 3;
pub(crate) const CELLS_PER_PAGE: usize = 120;
/// How many of a suite's cells get a page though they have nothing to show.
const MOST_PLAIN_CELLS: usize = 1000;

/// What the newest results say of a cell that the history has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    Current,
    /// Its job crashed, its machine broke, or the run left it out.
    NotRun,
    /// It has left the suite. A job is gone whenever it does not fail as a whole.
    Gone,
}

/// An entry, or one kernel of an entry that has a catalogue.
pub(crate) struct Workload {
    pub(crate) name: String,
    /// Positions in [`History::cells`], of every row that it ever had.
    pub(crate) members: Vec<usize>,
    /// Those that have a page.
    pub(crate) shown: Vec<usize>,
    /// Whether any of them is still in the suite.
    pub(crate) current: bool,
    pub(crate) files: Vec<String>,
}

/// Cells are given by their positions.
pub(crate) struct Layout {
    pub(crate) workloads: Vec<Workload>,
    pub(crate) presence: Vec<Presence>,
    pub(crate) workload_of: Vec<usize>,
    pub(crate) files: Vec<Option<String>>,
    urgent: HashSet<usize>,
    charts_per_cell: usize,
    can_link_every_chart: bool,
}

pub(crate) struct Inputs<'a> {
    pub(crate) history: &'a History,
    /// The newest row of each current cell.
    pub(crate) rows: &'a HashMap<String, &'a Row>,
    pub(crate) kernel_entries: HashSet<&'a str>,
    /// Cells that get their charts whatever the budget.
    pub(crate) urgent: HashSet<&'a str>,
    pub(crate) peers: usize,
    /// How many bytes the suite's charts may take in all.
    pub(crate) chart_bytes: usize,
}

impl Layout {
    pub(crate) fn of(inputs: &Inputs<'_>) -> Self {
        let cells = inputs.history.cells();
        let presence: Vec<_> = cells.iter().map(|(key, cell)| inputs.presence(key, cell)).collect();
        let mut groups: IndexMap<String, Vec<usize>> = IndexMap::new();
        let (mut workload_of, mut files, mut plain) = (Vec::new(), Vec::new(), 0);
        for (position, (key, cell)) in cells.iter().enumerate() {
            let group = groups.entry(inputs.workload_of(key));
            workload_of.push(group.index());
            group.or_default().push(position);
            let has_page = !inputs.is_plain(key, cell)
                || (presence[position] != Presence::Gone && {
                    plain += 1;
                    plain <= MOST_PLAIN_CELLS
                });
            files.push(has_page.then(|| cell_file(key)));
        }
        let mut names = Names::default();
        let workload = |(name, members): (String, Vec<usize>)| {
            let shown: Vec<_> = members.iter().copied().filter(|&it| files[it].is_some()).collect();
            let (slug, pages) = (names::slug(&name), shown.len().div_ceil(CELLS_PER_PAGE).max(1));
            let stem = |page| if page == 1 { slug.clone() } else { format!("{slug}.{page}") };
            let files = (1..=pages).map(|page| format!("w-{}.html", names.claim(stem(page))));
            let current = members.iter().any(|&it| presence[it] != Presence::Gone);
            Workload { files: files.collect(), name, members, shown, current }
        };
        let workloads = groups.into_iter().map(workload).collect();
        let (charts_per_cell, can_link_every_chart) = inputs.allowance();
        let urgent = inputs.urgent.iter().filter_map(|key| cells.get_index_of(*key)).collect();
        Self {
            workloads,
            presence,
            workload_of,
            files,
            urgent,
            charts_per_cell,
            can_link_every_chart,
        }
    }

    /// How many of a cell's metrics may be charted.
    pub(crate) fn charts(&self, cell: usize) -> usize {
        if self.urgent.contains(&cell) { CHARTS_PER_CELL } else { self.charts_per_cell }
    }

    /// Whether each point of a cell's charts may be a link to its run.
    pub(crate) fn links_runs(&self, cell: usize) -> bool {
        self.can_link_every_chart || self.urgent.contains(&cell)
    }
}

/// It depends on nothing but the key, so that a link to it lasts.
pub(crate) fn cell_file(key: &str) -> String {
    let words = key.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut readable = words.collect::<Vec<_>>().join("-");
    readable.truncate(60);
    format!("c-{readable}-{}.html", &names::digest(key.as_bytes())[..10])
}

impl Inputs<'_> {
    fn presence(&self, key: &str, cell: &CellHistory) -> Presence {
        if self.rows.contains_key(key) {
            return Presence::Current;
        }
        let runs = self.history.runs();
        let mut since = (0..runs.len()).rev().take_while(|&run| cell.verdict(run).is_none());
        let shows_it_gone =
            |run: usize| runs[run].is_decisive && self.history.proves_absence(key, run);
        if cell.is_job || cell.rotating || since.any(shows_it_gone) {
            Presence::Gone
        } else {
            Presence::NotRun
        }
    }

    /// Whether it only ever passed, with no metric and no remark.
    fn is_plain(&self, key: &str, cell: &CellHistory) -> bool {
        let passed =
            |run| cell.verdict(run).is_none_or(|it| matches!(it, Verdict::Pass | Verdict::Record));
        let is_silent = |row: &&Row| {
            row.failure.is_none()
                && row.warnings.is_empty()
                && row.earlier_failures.is_empty()
                && row.expectation.is_none()
                && row.files.is_empty()
                && row.log.is_none()
                && row.details.is_empty()
        };
        cell.series.is_empty()
            && (0..self.history.runs().len()).all(passed)
            && self.rows.get(key).is_none_or(is_silent)
    }

    fn workload_of(&self, key: &str) -> String {
        match names::split_key(key) {
            (entry, Some(cell)) if self.kernel_entries.contains(entry) => {
                workloads::kernels::name(entry, cell)
            }
            (entry, _) => entry.to_owned(),
        }
    }

    /// How many charts each cell can have, and whether all can link to their runs.
    fn allowance(&self) -> (usize, bool) {
        let (runs, devices) = (self.history.runs().len().min(CHARTED_RUNS), 1 + self.peers);
        let wanted = self.history.cells().values().map(|cell| cell.series.len());
        let wanted: Vec<_> = wanted.filter(|count| *count > 0).collect();
        let links =
            Some(wanted.len() * 110 * runs * devices).filter(|it| it * 2 <= self.chart_bytes);
        let affordable = (self.chart_bytes - links.unwrap_or(0)) / ((1500 + 10 * runs) * devices);
        // A cell's first chart is on its workload's page too.
        let fits = |&each: &usize| {
            wanted.iter().map(|&count| count.min(each) + 1).sum::<usize>() <= affordable
        };
        ((1..=CHARTS_PER_CELL).rev().find(fits).unwrap_or_default(), links.is_some())
    }
}

/// Whether a series is worth a chart: it has a past, and it varies or has a direction.
pub(crate) fn has_trend(series: &Series, runs: usize) -> bool {
    let mut numbers =
        (runs.saturating_sub(CHARTED_RUNS)..runs).filter_map(|run| series.number(run));
    let Some(first) = numbers.next() else { return false };
    match series.better {
        Some(Better::Lower | Better::Higher) => numbers.next().is_some(),
        _ => numbers.any(|number| number != first),
    }
}

/// Hands out names that differ even where a file system ignores case.
#[derive(Default)]
pub(crate) struct Names(HashSet<String>);

impl Names {
    pub(crate) fn claim(&mut self, wanted: String) -> String {
        let mut name = wanted.clone();
        let mut copy = 1;
        while !self.0.insert(name.to_ascii_lowercase()) {
            copy += 1;
            name = format!("{wanted}_{copy}");
        }
        name
    }
}
