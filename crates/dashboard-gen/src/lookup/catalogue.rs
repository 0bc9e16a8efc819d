//! A suite's names: its runs, tags, workloads, findings, cells and metrics.

use eval_model::{Conditions, IndexMap, Labels, RunSummary};
use serde::Serialize;
use serde_json::{Value, json};

use super::values::{self, Table};
use crate::state::State;
use crate::suite::{SuiteView, finding_file};
use crate::words;

/// Its key, its page, its worst state with the word for it, its workload and its metrics.
type Cell<'a> = (&'a str, Option<&'a str>, State, &'static str, usize, Vec<usize>);

/// Its name, its unit, its [`Series::sign`](values::Series::sign), and whether it is a checksum.
type Metric<'a> = (&'a str, Option<&'a str>, i8, bool);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Catalogue<'a> {
    runs: Vec<Value>,
    /// The first run that has its values here.
    first: usize,
    months: Vec<Value>,
    tags: Vec<Value>,
    workloads: Vec<(&'a str, &'a str)>,
    findings: Vec<[String; 2]>,
    metrics: Vec<Metric<'a>>,
    /// Their metrics, one after another, are the suite's series.
    cells: Vec<Cell<'a>>,
    noise: String,
    series_per_file: usize,
    /// By run, and by month.
    speed: [&'a [f64]; 2],
    speed_noise: Option<f64>,
}

pub(super) fn of<'a>(suite: &'a SuiteView<'a>, table: &Table<'a>) -> Catalogue<'a> {
    let layout = &suite.layout;
    let (mut metrics, mut series) = (IndexMap::new(), table.series.iter());
    let cell = |position: usize| {
        let (key, past) = suite.cell(position);
        let (state, word) = suite.looks(position).min().unwrap_or((State::Unknown, ""));
        let own = series.by_ref().take(past.series.len()).map(|it| {
            let metric = (it.metric, it.past.unit.as_deref(), it.sign, it.past.is_exact());
            metrics.insert_full(metric, ()).0
        });
        let file = layout.files[position].as_deref();
        (key, file, state, word, layout.workload_of[position], own.collect())
    };
    let cells = (0..layout.files.len()).map(cell).collect();
    let months = suite.long_view.months().zip(suite.long_view.conditions());
    let months = months.map(|((month, basis), conditions)| {
        let labels = labels(&conditions, &Labels::new());
        json!({"name": month.to_string(), "runs": basis.runs, "labels": labels})
    });
    let tags = suite.tags.iter().map(
        |tag| json!({"name": tag.name, "run": tag.run, "month": tag.month, "isExact": tag.is_exact}),
    );
    let findings = suite.analysis.findings.iter();
    Catalogue {
        runs: suite.runs.iter().enumerate().map(|(at, it)| run(suite, at, it)).collect(),
        first: table.first,
        months: months.collect(),
        tags: tags.collect(),
        workloads: layout.workloads.iter().map(|it| (&*it.name, &*it.files[0])).collect(),
        findings: findings
            .map(|it| [format!("{}: {}", it.id, it.title), finding_file(it)])
            .collect(),
        metrics: metrics.into_keys().collect(),
        cells,
        noise: table.noise(),
        series_per_file: values::SERIES_PER_FILE,
        speed: [&suite.speed.by_run, &suite.speed.by_month],
        speed_noise: suite.speed.noise,
    }
}

fn run(suite: &SuiteView<'_>, at: usize, run: &RunSummary) -> Value {
    json!({
        "id": run.run.id,
        "time": words::iso(run.run.generated_at),
        "commit": run.run.commit,
        "page": suite.run_page(at),
        "isScheduled": run.scheduled,
        "isMeasured": run.measured,
        "isDisturbed": !run.disturbed.jobs().is_empty(),
        "hasChanges": !suite.toolchain_changes(at).is_empty(),
        "state": State::of_run(run.status),
        "word": suite.run_label(at),
        "device": run.conditions.device,
        "labels": labels(&run.conditions, &run.toolchain),
    })
}

/// The machine and the toolchain, as pairs: a name in an object could be `__proto__`.
fn labels(conditions: &Conditions, toolchain: &Labels) -> Vec<[String; 2]> {
    let Conditions { device, power_mode, measurement, .. } = conditions;
    let machine = [("device", device), ("power mode", power_mode), ("measurement", measurement)];
    let machine = machine.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
    let tools = toolchain.iter().take(30).map(|(name, version)| (name.as_str(), version));
    machine.chain(tools).map(|(name, value)| [words::name(name), words::name(value)]).collect()
}
