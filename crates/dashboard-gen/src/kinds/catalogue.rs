//! The kernels of an entry that has a catalogue, those that need a look first.

use std::collections::{HashMap, HashSet};

use eval_model::{Counts, IndexMap, MoveKind, Record, ShiftState, names};
use serde_json::Value;

use super::details::{job_details, list, text};
use crate::html::{Html, html};
use crate::layout::{Workload, kernel_name};
use crate::state::State;
use crate::suite::At;
use crate::view::{Block, Table};
use crate::words;

const DETAILS: &str = "catalogue";
const MOST_KERNELS: usize = 400;

pub(super) fn entries(record: &Record) -> Vec<&str> {
    job_details(record, DETAILS).map(|(entry, _)| entry).collect()
}

/// By the name of their workload.
fn listed(record: &Record) -> IndexMap<String, &Value> {
    let kernels = job_details(record, DETAILS).flat_map(|(entry, catalogue)| {
        list(&catalogue["kernels"]).iter().map(move |kernel| (entry, kernel))
    });
    kernels.map(|(entry, kernel)| (kernel_name(entry, &text(&kernel["factory"])), kernel)).collect()
}

/// What the catalogue says of a workload, if it is a kernel.
pub(crate) fn about(suite: &At<'_>, workload: &str) -> Html {
    let Some(kernel) = suite.measured.and_then(|(_, record)| listed(record).get(workload).copied())
    else {
        return Html::default();
    };
    let sources = words::some(list(&kernel["sources"]), 4, |source| words::code(&text(source)));
    words::dotted([Html::text(words::clip(&text(&kernel["summary"]), 400)), sources])
}

struct Kernel<'a> {
    listed: &'a Value,
    workload: Option<&'a Workload>,
    counts: Counts,
    /// Worst first.
    concerns: Vec<(State, String)>,
}

pub(super) fn table<'a>(suite: &At<'_>, run: usize, record: &'a Record) -> Block {
    let workloads: HashMap<_, _> =
        suite.layout.workloads.iter().map(|workload| (&workload.name, workload)).collect();
    let worse = suite.changed.moves.iter().filter(|moved| moved.kind == MoveKind::Regression);
    let worse: HashSet<_> = worse.map(|moved| names::key(&moved.entry, &moved.cell)).collect();
    // A case that is wrong is not timed, so its failure lies in another entry than the catalogue's.
    let mut failed: HashMap<_, HashSet<_>> = HashMap::new();
    for case in
        record.rows.iter().filter(|row| row.is_regression()).filter_map(|row| row.cell.as_deref())
    {
        failed.entry(case.split('/').next().unwrap_or_default()).or_default().insert(case);
    }
    let examine = |(name, listed): (String, &'a Value)| {
        let failed = failed.get(&*text(&listed["factory"])).map_or(0, HashSet::len);
        Kernel::new(suite, run, listed, workloads.get(&name).copied(), &worse, failed)
    };
    let mut kernels: Vec<_> = listed(record).into_iter().map(examine).collect();
    kernels
        .sort_by_key(|kernel| kernel.concerns.first().map_or(State::Passing, |concern| concern.0));
    let columns = [
        ("Kernel", ""),
        ("Standing", ""),
        ("Family", "wide"),
        ("Cases", "num"),
        ("Timed", "num wide"),
    ];
    Table::of("Kernels", &columns, kernels, MOST_KERNELS, |kernel| kernel.row(suite))
}

impl<'a> Kernel<'a> {
    fn new(
        suite: &At<'_>,
        run: usize,
        listed: &'a Value,
        workload: Option<&'a Workload>,
        worse: &HashSet<String>,
        failed: usize,
    ) -> Self {
        let cells = || {
            workload
                .iter()
                .flat_map(|workload| &workload.members)
                .map(|&position| suite.cell(position))
        };
        let counts: Counts = cells().filter_map(|(_, cell)| cell.verdict(run)).collect();
        let has_regressed = |key: &str| {
            worse.contains(key)
                || suite.shifts_of(key).any(|(_, shift)| shift.state == ShiftState::Open)
        };
        let is_warned = |key: &str| suite.rows.get(key).is_some_and(|row| !row.warnings.is_empty());
        let concerns = [
            (State::Failing, failed.max(list(&listed["failed"]).len()), "failed"),
            (State::Failing, list(&listed["timing_failed"]).len(), "failed in timing"),
            (State::Regressed, cells().filter(|(key, _)| has_regressed(key)).count(), "worse"),
            (State::Flaky, list(&listed["flaky"]).len(), "flaky"),
            (State::Partial, cells().filter(|(key, _)| is_warned(key)).count(), "with a warning"),
        ];
        let concerns = concerns.into_iter().filter(|concern| concern.1 > 0);
        let mut concerns: Vec<_> =
            concerns.map(|(state, cases, word)| (state, format!("{cases} {word}"))).collect();
        if listed["builds"].as_array().is_some_and(Vec::is_empty) {
            concerns.push((State::Unknown, "not offered here".to_owned()));
        } else if counts.total == 0 && listed["passed"].as_u64().unwrap_or_default() == 0 {
            concerns.push((State::Partial, "not checked".to_owned()));
        }
        Self { listed, workload, counts, concerns }
    }

    fn row(&self, suite: &At<'_>) -> [Html; 5] {
        let href = self.workload.map(|workload| suite.href(&workload.pages[0].file));
        let name = Html::link(href, words::code(&text(&self.listed["factory"])));
        let summary = words::quiet(words::clip(&text(&self.listed["summary"]), 140));
        let standing = match (&self.concerns[..], State::of_counts(self.counts)) {
            ([], State::Unknown) => words::quiet("passed, not timed"),
            ([], state) => state.badge(),
            (concerns, _) => {
                Html::join(concerns.iter().map(|(state, said)| state.badge_saying(said)), " ")
            }
        };
        let figure = |field: &str| Html::text(words::name(&text(&self.listed[field])));
        [
            Html::join([name, summary], "<br>"),
            standing,
            figure("family"),
            html!("{}", self.counts.total),
            figure("timed"),
        ]
    }
}
