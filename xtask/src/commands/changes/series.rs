//! `--series`: a file of plain series, each judged alone.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, anyhow, bail};
use eval_core::{Change, Detection};
use eval_model::{Shape, Shift, limits};
use serde::Deserialize;
use serde_json::{Value, json};

use super::text::levels;
use crate::output;

const REMEDY: &str =
    r#"write one series a line, like {"id": "gemm", "values": [4.0, 4.1, null, 4.0]}"#;

/// Other keys are ignored: the detector finds changes both ways, whatever the unit.
#[derive(Deserialize)]
struct Line {
    id: Value,
    values: Vec<Value>,
}

struct Series {
    id: Value,
    values: Vec<f64>,
}

pub(super) fn answer(file: &Path, replay: bool, as_json: bool) -> anyhow::Result<()> {
    for series in read(file)? {
        let detection = eval_core::detect(&series.values);
        let alarms = replay.then(|| eval_core::replay(&series.values));
        if as_json {
            let mut answer = match alarms {
                Some(alarms) => {
                    json!({"id": series.id, "alarms": Vec::from_iter(alarms.iter().map(|alarm| [alarm.raised, alarm.blamed]))})
                }
                None => {
                    let starts =
                        Vec::from_iter(detection.changes().iter().map(|change| change.first_bad));
                    json!({"id": series.id, "changes": starts, "details": detection.changes()})
                }
            };
            if let Detection::TooLittleHistory { have, need } = detection {
                answer["too_little_history"] = json!({"have": have, "need": need});
            }
            output::data(&format!("{answer}\n"));
            continue;
        }
        let found: Vec<String> = match (&detection, alarms) {
            (Detection::TooLittleHistory { have, need }, _) => {
                vec![format!("too little history ({have} of {need} values)")]
            }
            (_, Some(alarms)) => alarms
                .iter()
                .map(|alarm| format!("change at {}, raised at {}", alarm.blamed, alarm.raised))
                .collect(),
            (_, None) => detection.changes().iter().map(describe).collect(),
        };
        let found =
            if found.is_empty() { "no lasting change".to_owned() } else { found.join("; ") };
        say!(
            "{}: {found}",
            series.id.as_str().map_or_else(|| series.id.to_string(), str::to_owned)
        );
    }
    Ok(())
}

fn describe(change: &Change) -> String {
    let levels = levels(&Shift::new("", "", change.before, change.after));
    match change.shape {
        Shape::Drift => format!("drift from {} to {} ({levels})", change.first_bad, change.settled),
        _ => format!("step at {} ({levels})", change.first_bad),
    }
}

/// Reads all of it first, so that a damaged file gives no answers at all.
fn read(file: &Path) -> anyhow::Result<Vec<Series>> {
    let text = decode::text::read(file, limits::RESULT_FILE_BYTES)?;
    let mut all = Vec::new();
    let mut lines_by_id = HashMap::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let series = parse(line).with_context(|| format!("{}, line {number}", file.display()))?;
        if let Some(first) = lines_by_id.insert(series.id.to_string(), number) {
            bail!(
                "{}, line {number}: the id {} is also on line {first}; give each series its own",
                file.display(),
                series.id
            );
        }
        all.push(series);
    }
    anyhow::ensure!(!all.is_empty(), "{} holds no series; {REMEDY}", file.display());
    Ok(all)
}

fn parse(line: &str) -> anyhow::Result<Series> {
    anyhow::ensure!(line.trim_start().starts_with('{'), "this is no JSON object; {REMEDY}");
    let line: Line = decode::json::from_str(line)
        .map_err(|error| anyhow!("{} at column {}; {REMEDY}", error.message, error.column))?;
    let number = |(index, value): (usize, &Value)| {
        let gap = match value {
            Value::String(text) => decode::json::non_finite(text),
            other => other.is_null().then_some(f64::NAN),
        };
        value
            .as_f64()
            .or(gap)
            .ok_or_else(|| anyhow!("values[{index}] is {value}; write a number, or null for a gap"))
    };
    Ok(Series {
        id: line.id,
        values: line.values.iter().enumerate().map(number).collect::<anyhow::Result<_>>()?,
    })
}
