//! Blesses a first night, judges forty more, and finds the slowdown that no gate catches.
#![expect(clippy::print_stdout, reason = "an example shows its results")]

use owlet_eval_core::{
    Baselines, BlessOptions, Cell, History, Metric, Outcome, Record, Thresholds, Timestamp,
    analyse, bless, judge,
};

/// Your harness goes here. This one makes its numbers up: some noise, and 8% more from night 25.
fn measure(night: i64) -> Cell {
    let noise = (night * 7 % 11) as f64 / 100.0;
    let milliseconds = if night < 25 { 10.0 } else { 10.8 } + noise;
    Cell::new("f32/512", Outcome::Passed)
        .with_metric("time", Metric::new(milliseconds).with_unit("ms"))
        .with_metric("checksum", Metric::new(0xfeed_face_cafe_beef_u64))
}

fn run(night: i64, baselines: &Baselines) -> Result<Record, Box<dyn std::error::Error>> {
    let row = judge("gemm", measure(night), baselines.get("gemm::f32/512"));
    let time = Timestamp::from_second(1_767_247_200 + night * 86_400)?;
    Ok(Record::new("nightly", time, vec![row]))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = BlessOptions::default();
    options.perf_gate = true;
    let blessing = bless(&[run(0, &Baselines::new())?], &Baselines::new(), &options)?;
    for change in &blessing.changes {
        println!("blessed {}: {}", change.key, change.details.join(", "));
    }

    let mut history = History::default();
    for night in 1..=40 {
        history.push(run(night, &blessing.baselines)?);
    }
    let red = history.runs().iter().filter(|run| run.status.is_red()).count();
    println!("{red} of {} nights were red", history.runs().len());

    for finding in analyse(&history, &Thresholds::new(), &[]).findings {
        for shift in &finding.shifts {
            let since = finding.first_bad.date();
            println!(
                "{} {} went from {:.2} to {:.2} on {since}",
                shift.key, shift.metric, shift.before, shift.after
            );
        }
    }
    Ok(())
}
