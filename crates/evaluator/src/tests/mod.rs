//! How jobs' endings and cells become a record, tested with plain values.

mod assembling;
mod forms;
mod merging;

use eval_core::judge;
use eval_model::{Cell, Metric, Outcome, Record, Row, Timestamp};
use proptest::test_runner::{Config, RngSeed};

fn laws() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::with_cases(128) }
}

fn passed(name: &str) -> Cell {
    Cell::new(name, Outcome::Passed)
}

fn measured(name: &str, metric: &str, value: f64, unit: &str) -> Cell {
    passed(name).with_metric(metric, Metric::new(value).with_unit(unit))
}

fn night_of_rows(night: i64, rows: Vec<Row>) -> Record {
    Record::new("nightly", Timestamp::from_second(night * 86_400).unwrap(), rows)
}

fn night(night: i64, cells: impl IntoIterator<Item = Cell>) -> Record {
    night_of_rows(night, cells.into_iter().map(|cell| judge("e", cell, None)).collect())
}
