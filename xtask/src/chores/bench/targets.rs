//! The aims that are ratios of two measurements, which a machine's speed does not move.

use crate::output;

/// A stage's name, a part of its input's label, and whether it is aorta's script that was timed.
type Measurement = (&'static str, &'static str, bool);

/// What is compared, the slower and the quicker of the two, and the aim.
const TARGETS: [(&str, [Measurement; 2], &str); 4] = [
    (
        "aorta's script against the dashboard, 2,000 cells and 180 nights",
        [("dashboard", "2000 cells", true), ("dashboard", "2000 cells", false)],
        "at least 30",
    ),
    (
        "Publishing after 1,800 nights against 180",
        [("publish", "200 cells, 1800 nights", false), ("publish", "200 cells, 180 nights", false)],
        "at most 2",
    ),
    (
        "`nightly` after 4,000 nights against 400",
        [("nightly", " 4000 nights", false), ("nightly", " 400 nights", false)],
        "at most 2",
    ),
    (
        "The fifth `nightly` of 100,000 JUnit cases against `run`",
        [
            ("fifth nightly, JUnit", "100000 cases", false),
            ("run before a nightly, JUnit", "100000 cases", false),
        ],
        "at most 3",
    ),
];

/// The seconds of everything that was measured.
#[derive(Default)]
pub(super) struct Times(Vec<(&'static str, String, bool, f64)>);

impl Times {
    pub(super) fn add(&mut self, stage: &'static str, label: &str, ours: f64, aortas: Option<f64>) {
        let both = [(false, Some(ours)), (true, aortas)].into_iter();
        self.0.extend(
            both.filter_map(|(is_aortas, it)| Some((stage, label.to_owned(), is_aortas, it?))),
        );
    }

    /// A table of the targets whose two sides were measured.
    pub(super) fn print_ratios(&self) {
        let seconds = |(stage, input, is_aortas): Measurement| {
            let found =
                self.0.iter().find(|it| (it.0, it.2) == (stage, is_aortas) && it.1.contains(input));
            found.map(|it| it.3)
        };
        let row = |(what, [slower, quicker], aim): (&str, [Measurement; 2], &str)| {
            Some(format!("| {what} | {:.1} | {aim} |", seconds(slower)? / seconds(quicker)?))
        };
        let rows: Vec<_> = TARGETS.into_iter().filter_map(row).collect();
        if !rows.is_empty() {
            output::line(format_args!(
                "\n| Times | Ratio | Aim |\n|---|---|---|\n{}",
                rows.join("\n")
            ));
        }
    }
}
