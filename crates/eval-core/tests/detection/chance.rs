//! How often noise alone opens a finding in a large suite.

use owlet_eval_core::{History, Metric, Thresholds, analyse};

use crate::{Random, open, run, timed};

/// Tonight's deviation from the level, given last night's.
type Noise = fn(&mut Random, f64) -> f64;

const NOISES: [(&str, Noise); 4] = [
    ("heavy tails", |random, _| 0.02 * random.normal() / random.uniform().sqrt()),
    ("spikes", |random, _| {
        0.01 * random.normal() + if random.uniform() < 0.1 { random.uniform() } else { 0.0 }
    }),
    ("two modes", |random, _| {
        0.01 * random.normal() + if random.uniform() < 0.3 { 0.2 } else { 0.0 }
    }),
    ("wander", |random, last| 0.02 * random.normal() + 0.3 * last),
];

/// The open findings after each of `looks` nights, in a suite with ten series to a cell. Only the
/// first series changes: it triples on night `step`.
fn open_findings(noise: Noise, series: usize, step: usize, looks: &[usize]) -> Vec<Vec<String>> {
    let (mut random, mut history) = (Random(1), History::default());
    let mut deviations = vec![0.0; series];
    let mut found = Vec::new();
    for night in 0..looks[looks.len() - 1] {
        deviations.iter_mut().for_each(|deviation| *deviation = noise(&mut random, *deviation));
        let rows = deviations.chunks(10).enumerate().map(|(cell, deviations)| {
            let mut row = timed(
                &cell.to_string(),
                deviations[0].exp() * if cell == 0 && night >= step { 3.0 } else { 1.0 },
            );
            let others = deviations.iter().enumerate().skip(1);
            row.metrics.extend(others.map(|(name, deviation)| {
                (name.to_string(), Metric::new(deviation.exp()).with_unit("ms"))
            }));
            row
        });
        history.push(run(night, rows.collect()));
        if looks.contains(&(night + 1)) {
            found.push(
                open(&analyse(&history, &Thresholds::new(), &[]))
                    .into_iter()
                    .map(str::to_owned)
                    .collect(),
            );
        }
    }
    found
}

#[test]
fn one_true_step_among_noisy_series_is_the_only_finding() {
    for (name, noise) in NOISES {
        assert_eq!(open_findings(noise, 400, 50, &[60]), [["n50"]], "{name}");
    }
}

#[test]
#[ignore = "takes a minute without optimisation"]
fn ten_thousand_noisy_series_raise_at_most_two_findings_in_75_nights() {
    for (name, noise) in NOISES {
        let found = open_findings(noise, 10_000, usize::MAX, &[15, 30, 45, 60, 75]);
        let distinct: std::collections::BTreeSet<_> = found.iter().flatten().collect();
        assert!(distinct.len() <= 2, "{name}: {found:?}");
    }
}
