//! Change detection, on made-up nights with seeded noise.

mod carrying;
mod chance;
mod confirming;
mod failures;
mod findings;
mod modes;
mod quiet;
mod series;
mod standing;

use owlet_eval_core::{
    Analysis, Finding, History, Metric, Record, Row, ShiftState, Thresholds, Timestamp, Verdict,
    analyse, watch,
};

/// SplitMix64.
struct Random(u64);

impl Random {
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed >> 11) as f64 + 0.5) / 2f64.powi(53)
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }
}

/// Each level for its number of nights.
fn levels(levels: &[(f64, usize)]) -> Vec<f64> {
    levels.iter().flat_map(|&(level, nights)| std::iter::repeat_n(level, nights)).collect()
}

/// The values with 1% noise.
fn noisy(values: impl IntoIterator<Item = f64>, seed: u64) -> Vec<f64> {
    let mut random = Random(seed);
    values.into_iter().map(|value| value * (1.0 + 0.01 * random.normal())).collect()
}

fn time(night: usize) -> Timestamp {
    Timestamp::from_second(1_767_247_200 + night as i64 * 86_400).unwrap()
}

/// A passing cell `e::<cell>` with the metric `time`, in ms.
fn timed(cell: &str, value: f64) -> Row {
    let mut row = Row::new("e", Some(cell.to_owned()), Verdict::Pass);
    row.metrics.insert("time".to_owned(), Metric::new(value).with_unit("ms"));
    row
}

/// The run `n<night>` on the commit `c<night>`.
fn run(night: usize, rows: Vec<Row>) -> Record {
    let mut record = Record::new("nightly", time(night), rows);
    (record.run_id, record.commit) = (format!("n{night}"), Some(format!("c{night}")));
    record
}

/// One run a night of the cell `e::a`.
fn runs(values: &[f64]) -> Vec<Record> {
    values.iter().enumerate().map(|(night, &value)| run(night, vec![timed("a", value)])).collect()
}

/// One run a night of these cells of the entry `e`, with 1% noise times each cell's factor.
fn suite(
    cells: &[(String, f64)],
    nights: usize,
    level: impl Fn(&str, usize) -> f64,
) -> Vec<Record> {
    let mut random = Random(5);
    let mut row = |(cell, noise): &(String, f64), night| {
        timed(cell, 10.0 * level(cell, night) * (1.0 + 0.01 * noise * random.normal()))
    };
    (0..nights)
        .map(|night| run(night, cells.iter().map(|cell| row(cell, night)).collect()))
        .collect()
}

/// `gemm/f32/0` to `conv/bf16/6`, some of them noisier than others.
fn grid() -> Vec<(String, f64)> {
    let kinds = ["gemm/f32", "gemm/bf16", "conv/f32", "conv/bf16"].into_iter();
    let sizes =
        |kind| (0..7).map(move |size| (format!("{kind}/{size}"), 0.6 + 0.2 * f64::from(size)));
    kinds.flat_map(sizes).collect()
}

/// The night of each alarm of a replay, with its finding.
fn alarms(records: Vec<Record>) -> Vec<(usize, Finding)> {
    let raised = watch::replay(&history(records), &Thresholds::new(), &[]).into_iter();
    raised.map(|raised| (raised.run.id[1..].parse().unwrap(), raised.finding)).collect()
}

fn history(records: impl IntoIterator<Item = Record>) -> History {
    let mut history = History::default();
    records.into_iter().for_each(|record| history.push(record));
    history
}

fn analysed(records: impl IntoIterator<Item = Record>) -> Analysis {
    analyse(&history(records), &Thresholds::new(), &[])
}

/// Each shift's first bad run and state.
fn states(analysis: &Analysis) -> Vec<(&str, ShiftState)> {
    let findings = analysis.findings.iter();
    findings
        .flat_map(|finding| {
            finding.shifts.iter().map(|shift| (finding.first_bad.id.as_str(), shift.state))
        })
        .collect()
}

/// The first bad runs of the open findings.
fn open(analysis: &Analysis) -> Vec<&str> {
    analysis
        .findings
        .iter()
        .filter(|finding| finding.is_open())
        .map(|finding| finding.first_bad.id.as_str())
        .collect()
}
