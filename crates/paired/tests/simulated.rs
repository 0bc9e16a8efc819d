//! Fifty cells with 2% noise a run, 2% spikes of 30%, a machine that wanders by 5%, and a 1% gain
//! for a side that runs twice in a row.

#![expect(clippy::print_stdout, reason = "the manual quotes these figures")]

use eval_core::compare::compare;
use eval_core::judge;
use eval_model::paired::Paired;
use eval_model::{Cell, Metric, MoveKind, Outcome, Record, Row, Thresholds, Timestamp};
use owlet_paired::{Referee, Rules, Side, Trial};
use rand_mt::Mt64;

const CELLS: usize = 50;

struct Machine {
    random: Mt64,
    /// The logarithm of how slow it is.
    load: f64,
    last: Option<Side>,
    /// What the head's first cell takes over the base's.
    slowdown: f64,
}

impl Machine {
    fn new(seed: u64, slowdown: f64) -> Self {
        Self { random: Mt64::new(seed), load: 0.0, last: None, slowdown }
    }

    fn uniform(&mut self) -> f64 {
        (self.random.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.uniform()).ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }

    fn run(&mut self, side: Side) -> Vec<Row> {
        // It has half forgotten its load after 14 runs, and that has a deviation of 5%.
        self.load = 0.95 * self.load + 0.05 * (1.0 - 0.95_f64.powi(2)).sqrt() * self.normal();
        let warm = if self.last.replace(side) == Some(side) { 0.99 } else { 1.0 };
        let row = |cell| {
            let spike = if self.uniform() < 0.02 { 1.3 } else { 1.0 };
            let code = if side == Side::Head && cell == 0 { self.slowdown } else { 1.0 };
            let time = self.load.exp() * warm * spike * code * (1.0 + 0.02 * self.normal());
            judge(
                "e",
                Cell::new(format!("{cell}"), Outcome::Passed)
                    .with_metric("time_ms", Metric::new(time)),
                None,
            )
        };
        (0..CELLS).map(row).collect()
    }

    fn paired(mut self) -> Paired {
        let thresholds = &Thresholds::new();
        let mut trial = Trial::new(Rules { most_runs: 48, margin_percent: None, thresholds });
        for pair in 0.. {
            if !trial.wants("e") {
                break;
            }
            let mut rows = [Vec::new(), Vec::new()];
            Side::order(pair).into_iter().for_each(|side| rows[side as usize] = self.run(side));
            trial.add("e", [&rows[0], &rows[1]]);
        }
        trial.conclude()
    }

    /// The cells that one run of each side shows to have regressed.
    fn compared(mut self) -> Vec<String> {
        let [base, head] = [Side::Base, Side::Head]
            .map(|side| Record::new("s", Timestamp::UNIX_EPOCH, self.run(side)));
        let moves = compare(&base, &head, &Thresholds::new()).moves.into_iter();
        moves.filter(|moved| moved.kind == MoveKind::Regression).map(|moved| moved.cell).collect()
    }
}

fn trials(count: usize, slowdown: f64) -> (Vec<Paired>, Vec<Vec<String>>) {
    let machines =
        || (0..count as u64).map(|seed| Machine::new(seed + (slowdown * 1e4) as u64, slowdown));
    let paired: Vec<_> = machines().map(Machine::paired).collect();
    let mut runs: Vec<_> = paired.iter().map(|it| it.runs).collect();
    runs.sort();
    let holds = |it: &&Paired| {
        let moves =
            it.comparison.moves.iter().map(|moved| (format!("e::{}", moved.cell), moved.interval));
        let mut all = moves.chain(it.undecided.iter().map(|it| (it.key.clone(), it.interval)));
        all.all(|(key, interval)| {
            let truth = if key == "e::0" { (slowdown - 1.0) * 100.0 } else { 0.0 };
            interval.is_some_and(|[low, high]| (low..=high).contains(&truth))
        })
    };
    let (median, held) = (runs[runs.len() / 2], paired.iter().filter(holds).count());
    let undecided = paired.iter().map(|it| it.undecided.len()).sum::<usize>() as f64 / count as f64;
    println!(
        "a median of {median} runs; all intervals held in {held} trials; {undecided} undecided"
    );
    assert!(median <= 100 && 100 * held >= 98 * count);
    (paired, machines().map(Machine::compared).collect())
}

#[test]
fn a_few_trials_find_only_what_is_there() {
    assert!(trials(3, 1.0).0.iter().all(|it| !it.blames_the_head()));
    assert!(trials(3, 1.05).0.iter().all(|it| it.regressions() == 1));
}

#[test]
#[ignore = "100 trials are slow"]
fn identical_code_is_seldom_flagged() {
    let (paired, plain) = trials(100, 1.0);
    let flagged = paired.iter().filter(|it| it.blames_the_head()).count();
    println!(
        "flagged: {flagged}; by compare: {}",
        plain.iter().filter(|it| !it.is_empty()).count()
    );
    assert!(flagged <= 3);
}

#[test]
#[ignore = "100 trials are slow"]
fn five_percent_on_one_cell_is_found() {
    let (paired, plain) = trials(100, 1.05);
    let is_it = |moved: &eval_model::Move| moved.cell == "0" && moved.kind == MoveKind::Regression;
    let found = paired.iter().filter(|it| it.comparison.moves.iter().any(is_it)).count();
    println!(
        "found: {found}; by compare: {}",
        plain.iter().filter(|it| it.contains(&"0".to_owned())).count()
    );
    assert!(found >= 95);
}
