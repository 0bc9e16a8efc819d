//! Which page shows each cell. Pages are cut here, before any is drawn, so that links to them are
//! known.

use std::collections::{HashMap, HashSet};

use eval_model::{Better, CellHistory, History, IndexMap, Row, Series, Verdict, names};

/// Charts show at most this many runs.
pub(crate) const CHARTED_RUNS: usize = 400;
pub(crate) const CHARTS_PER_CELL: usize = 40;
/// How many other suites of an area are shown beside a cell.
pub(crate) const MOST_PEERS: usize = 3;
/// An estimate, kept at half of the 2 MB that a page may have.
const PAGE_BYTES: usize = 1_000_000;
const CHARTS_PER_PAGE: usize = 120;
/// How many of a workload's cells get a section though they have nothing to show.
const MOST_PLAIN_CELLS: usize = 1000;

/// An entry, or one kernel of an entry that has a catalogue.
pub(crate) struct Workload {
    pub(crate) name: String,
    /// Positions in [`History::cells`], of every row that it ever had.
    pub(crate) members: Vec<usize>,
    /// Whether the newest results hold any of them.
    pub(crate) current: bool,
    pub(crate) pages: Vec<Sheet>,
    /// How many plain cells are on none of them.
    pub(crate) left_out: usize,
}

/// One page of a workload.
pub(crate) struct Sheet {
    pub(crate) file: String,
    pub(crate) cells: Vec<Shown>,
}

pub(crate) struct Shown {
    pub(crate) position: usize,
    pub(crate) anchor: String,
    /// How many of its metrics may be charted.
    pub(crate) charts: usize,
}

#[derive(Default)]
pub(crate) struct Layout {
    pub(crate) workloads: Vec<Workload>,
    /// A cell's page and anchor, by its position.
    pub(crate) hrefs: HashMap<usize, String>,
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
        let mut groups: IndexMap<String, Vec<usize>> = IndexMap::new();
        for (position, key) in inputs.history.cells().keys().enumerate() {
            groups.entry(inputs.workload_of(key)).or_default().push(position);
        }
        let mut files = Names::default();
        let allowance = inputs.charts_per_cell(groups.len());
        let mut layout = Self::default();
        for (name, members) in groups {
            let current = members.iter().any(|&position| inputs.is_current(position));
            let (mut pages, mut plain) = (Vec::new(), 0);
            let mut shown = members.clone();
            shown.retain(|&position| {
                let is_plain = inputs.is_plain(position);
                plain += usize::from(is_plain);
                !is_plain || plain <= MOST_PLAIN_CELLS
            });
            for (number, cells) in inputs.sheets(&shown, allowance).into_iter().enumerate() {
                let slug = names::slug(&name);
                let stem = if number == 0 { slug } else { format!("{slug}.{}", number + 1) };
                let file = format!("w-{}.html", files.claim(stem));
                let href = |cell: &Shown| (cell.position, format!("{file}#{}", cell.anchor));
                layout.hrefs.extend(cells.iter().map(href));
                pages.push(Sheet { file, cells });
            }
            layout.workloads.push(Workload {
                name,
                left_out: members.len() - shown.len(),
                members,
                current,
                pages,
            });
        }
        layout
    }
}

impl Inputs<'_> {
    fn cell(&self, position: usize) -> (&str, &CellHistory) {
        let (key, cell) =
            self.history.cells().get_index(position).expect("positions come from this history");
        (key, cell)
    }

    fn is_current(&self, position: usize) -> bool {
        self.rows.contains_key(self.cell(position).0)
    }

    /// Whether it is a current cell that only ever passed, with no metric and no remark.
    fn is_plain(&self, position: usize) -> bool {
        let (key, cell) = self.cell(position);
        let passed =
            |run| cell.verdict(run).is_none_or(|it| matches!(it, Verdict::Pass | Verdict::Record));
        let is_silent = |row: &&Row| {
            row.warnings.is_empty()
                && row.earlier_failures.is_empty()
                && row.expectation.is_none()
                && row.files.is_empty()
                && row.log.is_none()
                && row.details.is_empty()
        };
        cell.series.is_empty()
            && (0..self.history.runs().len()).all(passed)
            && self.rows.get(key).is_some_and(is_silent)
    }

    fn workload_of(&self, key: &str) -> String {
        match names::split_key(key) {
            (entry, Some(cell)) if self.kernel_entries.contains(entry) => {
                workloads::kernels::name(entry, cell)
            }
            (entry, _) => entry.to_owned(),
        }
    }

    fn chart_weight(&self) -> usize {
        (1500 + 10 * self.history.runs().len().min(CHARTED_RUNS)) * (1 + self.peers)
    }

    fn charts_per_cell(&self, workloads: usize) -> usize {
        let timelines =
            workloads * 150 * self.history.runs().len().min(CHARTED_RUNS) * (1 + self.peers);
        let affordable = self.chart_bytes.saturating_sub(timelines) / self.chart_weight();
        let wanted: Vec<_> = self.history.cells().values().map(|cell| cell.series.len()).collect();
        let fits = |&each: &usize| {
            wanted.iter().map(|&count| count.min(each)).sum::<usize>() <= affordable
        };
        (0..=CHARTS_PER_CELL).rev().find(fits).unwrap_or_default()
    }

    /// Current cells come first. Of those that are gone, only the ones that left a series are
    /// shown.
    fn sheets(&self, members: &[usize], allowance: usize) -> Vec<Vec<Shown>> {
        let (current, gone): (Vec<usize>, Vec<usize>) =
            members.iter().partition(|&&cell| self.is_current(cell));
        let gone = gone.into_iter().filter(|&position| !self.cell(position).1.series.is_empty());
        let (mut sheets, mut sheet) = (Vec::new(), Vec::new());
        let (mut bytes, mut drawn, mut anchors) = (0, 0, Names::default());
        for position in current.into_iter().chain(gone) {
            let (key, cell) = self.cell(position);
            let most = if self.urgent.contains(key) { CHARTS_PER_CELL } else { allowance };
            let charts = cell.series.len().min(most);
            let weight = charts * self.chart_weight() + self.text_weight(key, cell);
            if !sheet.is_empty()
                && (bytes + weight > PAGE_BYTES || drawn + charts > CHARTS_PER_PAGE)
            {
                sheets.push(std::mem::take(&mut sheet));
                (bytes, drawn) = (0, 0);
            }
            (bytes, drawn) = (bytes + weight, drawn + charts);
            let slug = names::slug(names::split_key(key).1.unwrap_or("job"));
            let anchor = format!("c-{}", anchors.claim(slug));
            sheet.push(Shown { position, anchor, charts });
        }
        sheets.push(sheet);
        sheets
    }

    fn text_weight(&self, key: &str, cell: &CellHistory) -> usize {
        let row = self.rows.get(key);
        let said = row
            .map_or(0, |row| row.reasons.len() + row.warnings.len() + row.earlier_failures.len());
        let has_findings = row.is_some_and(|row| workloads::findings(row).next().is_some());
        4000 + 300 * cell.series.len().min(200)
            + 2000 * said.min(20)
            + if has_findings { 50_000 } else { 0 }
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
