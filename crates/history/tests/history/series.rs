//! How records become series.

use eval_model::{
    FailureKind, History, Labels, Metric, Record, Row, Series, Timestamp, Trigger, Value, Verdict,
};

fn night(day: usize, rows: Vec<Row>) -> Record {
    Record::new("nightly", Timestamp::from_second(day as i64 * 86_400).unwrap(), rows)
}

fn cell(name: &str, metric: &str, value: Metric) -> Row {
    let mut row = Row::new("e", Some(name.into()), Verdict::Pass);
    row.metrics.insert(metric.into(), value);
    row
}

fn series(name: &str, values: impl IntoIterator<Item = Metric>) -> Series {
    let mut history = History::default();
    for (day, value) in values.into_iter().enumerate() {
        history.push(night(day, vec![cell("c", name, value)]));
    }
    history.cells()["e::c"].series[name].clone()
}

#[test]
fn like_units_convert_and_an_unlike_one_starts_afresh() {
    let like = series("t", [Metric::new(2.0).with_unit("ms"), Metric::new(2100.0).with_unit("us")]);
    assert_eq!((like.number(0), like.unit_break()), (Some(2000.0), None));
    let unlike =
        series("t", [Metric::new(2.0).with_unit("ms"), Metric::new(9.0).with_unit("GB/s")]);
    assert_eq!(
        (unlike.number(0), unlike.number(1), unlike.unit_break()),
        (None, Some(9.0), Some((1, "ms")))
    );
}

#[test]
fn checksums_stay_exact() {
    let sums = series("checksum", [u64::MAX, u64::MAX, u64::MAX - 1].map(Metric::new));
    assert_eq!(
        [1, 2].map(|run| sums.value(run)),
        [u64::MAX, u64::MAX - 1].map(|sum| Some(Value::from(sum)))
    );
    assert_eq!(sums.number(0), None);
}

#[test]
fn a_text_among_numbers_is_a_gap() {
    let times = series("t", [Metric::new(1.0), Metric::new("n/a"), Metric::new(3.0)]);
    assert_eq!([0, 1, 2].map(|run| times.number(run)), [Some(1.0), None, Some(3.0)]);
}

#[test]
fn a_renamed_cell_keeps_its_past() {
    let mut history = History::with_aliases(Labels::from([("e::old".into(), "e::new".into())]));
    history.push(night(0, vec![cell("old", "t", Metric::new(1.0))]));
    history.push(night(1, vec![cell("new", "t", Metric::new(2.0))]));
    assert_eq!(history.cells().len(), 1);
    assert_eq!(history.cells()["e::new"].series["t"].number(0), Some(1.0));
}

#[test]
fn neither_a_broken_night_nor_a_manual_run_is_the_last_measured() {
    let mut history = History::default();
    let measured = night(0, vec![cell("c", "t", Metric::new(1.0))]);
    let mut manual = night(2, measured.rows.clone());
    manual.trigger = Trigger::Manual;
    for record in
        [measured.clone(), night(1, vec![Row::about_run(FailureKind::Machine, "no GPU")]), manual]
    {
        history.push(record);
        assert_eq!(history.last_measured(), Some(&measured));
    }
    assert_eq!(history.cells()["e::c"].verdict(1), None);
}
