//! hyperfine's `--export-json`.

use std::collections::HashMap;

use eval_model::{Cell, Outcome, Trials};

use super::timing;
use crate::collect::Collector;
use crate::json::{self, Json, Object};
use crate::problem::Result;

pub(super) fn read(json: &Json<'_>, out: &mut Collector) -> Result {
    let mut commands = Vec::new();
    let read = json.each(json.fields(json.text)?.list("results")?, out, |fields, out| {
        let mut cell = read_cell(name(fields, shows)?, fields)?;
        cell.formerly.push(name(fields, |command, value| command.contains(value))?);
        commands.push((cell, name(fields, |_, _| false)?, out.line));
        out.check_count(commands.len());
        Ok(())
    });
    let mut uses = HashMap::<String, usize>::new();
    commands.iter().for_each(|(cell, ..)| *uses.entry(cell.name.clone()).or_default() += 1);
    for (mut cell, with_every_parameter, line) in commands {
        // One command for two values proves that it only seemed to show them.
        if uses[&cell.name] > 1 {
            cell.formerly.insert(0, std::mem::replace(&mut cell.name, with_every_parameter));
            cell.formerly.dedup();
        }
        out.line = line;
        out.add(cell);
    }
    read
}

fn read_cell(name: String, fields: Object<'_>) -> Result<Cell> {
    let mut cell = Cell::new(name, Outcome::Passed);
    let times: Vec<_> = fields.list("times")?.iter().filter_map(json::float).collect();
    cell.metrics.extend(timing::mean_and_median(fields, timing::mad(&times))?);
    let memory = fields.list("memory_usage_byte")?.iter().filter_map(|bytes| bytes.as_u64()).max();
    cell.metrics.extend(
        memory
            .map(|bytes| ("peak_memory".to_owned(), timing::measured(bytes, Some("bytes"), None))),
    );

    // With --ignore-failure, only these codes tell that the command failed.
    let codes = fields.list("exit_codes")?;
    let failures: Vec<_> = codes.iter().filter(|&code| json::float(code) != Some(0.0)).collect();
    let (total, failed) = (codes.len() as u64, failures.len() as u64);
    cell.trials = (total > 0).then(|| Trials::new(total, total - failed, failed, 0));
    if let Some(first) = failures.first() {
        let how = if first.is_null() {
            "was killed by a signal".to_owned()
        } else {
            format!("exited with {first}")
        };
        cell.outcome = Outcome::Failed;
        cell.reason = Some(format!("{failed} of {total} runs failed; the first {how}"));
    }
    Ok(cell)
}

/// The command, and any parameter that it does not show, such as one that only `--prepare` uses.
fn name(fields: Object<'_>, shows: fn(&str, &str) -> bool) -> Result<String> {
    let command = fields.name("command")?;
    let parameters =
        fields.entries("parameters")?.filter_map(|(name, value)| Some((name, json::word(value)?)));
    let hidden = parameters.filter(|(_, value)| !shows(command, value));
    Ok(hidden.fold(command.to_owned(), |whole, (name, value)| format!("{whole}/{name}={value}")))
}

/// Whether the value is a whole number or word of the command: `-j8` shows 8, and `1024` does not
/// show 2.
fn shows(command: &str, value: &str) -> bool {
    let run_on = |left: &str, right: &str| {
        let meeting = left.chars().next_back().zip(right.chars().next());
        meeting.is_some_and(|(a, b)| {
            (a.is_numeric() && b.is_numeric()) || (a.is_alphabetic() && b.is_alphabetic())
        })
    };
    command.match_indices(value).any(|(at, _)| {
        !run_on(&command[..at], value) && !run_on(value, &command[at + value.len()..])
    })
}
