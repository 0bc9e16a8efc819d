//! How often noise alone opens a finding in a large suite.

use crate::{Random, analysed, open, run, timed};

type Noise = fn(&mut Random) -> f64;

const NOISES: [(&str, Noise); 4] = [
    ("normal", |random| 1.0 + 0.03 * random.normal()),
    ("heavy tails", |random| (0.02 * random.normal() / random.uniform().sqrt()).exp()),
    ("spikes", |random| 1.0 + 0.01 * random.normal() + if random.uniform() < 0.1 { random.uniform() } else { 0.0 }),
    ("two modes", |random| 1.0 + 0.01 * random.normal() + if random.uniform() < 0.3 { 0.2 } else { 0.0 }),
];

/// The open findings of a suite in which only the first cell changes, by `factor`, ten nights ago.
fn open_findings(noise: Noise, (series, nights): (usize, usize), factor: f64, seed: u64) -> Vec<String> {
    let mut random = Random(seed);
    let level = |cell, night| if cell == 0 && night + 10 >= nights { factor } else { 1.0 };
    let mut rows = |night| {
        (0..series).map(|cell: usize| timed(&cell.to_string(), level(cell, night) * noise(&mut random))).collect()
    };
    open(&analysed((0..nights).map(|night| run(night, rows(night))))).into_iter().map(str::to_owned).collect()
}

#[test]
fn one_true_step_among_noisy_series_is_the_only_finding() {
    for (name, noise) in NOISES {
        assert_eq!(open_findings(noise, (400, 60), 2.5, 1), ["n50"], "{name}");
    }
}

#[test]
#[ignore = "analyses half a million series"]
fn ten_thousand_noisy_series_leave_most_nights_quiet() {
    for (name, noise) in NOISES {
        let histories = [15, 30, 60, 120].into_iter().flat_map(|nights| (0..3).map(move |seed| (nights, seed)));
        let found: Vec<_> =
            histories.map(|(nights, seed)| open_findings(noise, (10_000, nights), 1.0, seed).len()).collect();
        println!("{name}: {found:?}");
        assert!(found.iter().filter(|&&findings| findings > 0).count() <= 3, "{name}: {found:?}");
    }
}
