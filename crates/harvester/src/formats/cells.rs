//! Owlet's own format: JSON Lines, so that a crash keeps the finished cells.

use eval_model::{Better, Cell, Metric, Outcome, Value, metric_names, units};
use serde_json::Value as Tree;

use crate::collect::{Collector, label};
use crate::json::{self, Json, Object};
use crate::problem::{Problem, Result, clip};
use crate::text::is_json;

pub(super) fn read(json: &Json<'_>, out: &mut Collector) -> Result {
    let mut rest = json.text.trim_start();
    if rest.starts_with('[') && is_json(rest) {
        return json.each(rest, out, read_line);
    }
    while !rest.is_empty() && !out.is_done() {
        let line = json.lines.of(rest);
        out.line = Some(line);
        // An object may span lines; a damaged one costs only the line on which it begins.
        let (length, read) = match json.first_document(rest) {
            Ok(part) => {
                (part.len(), json.tree(part).and_then(|tree| read_line(Object::of(&tree)?, out)))
            }
            Err(problem) => {
                (rest.find('\n').unwrap_or(rest.len()), Err(Problem::at(line, problem.message)))
            }
        };
        out.report(read);
        rest = rest[length..].trim_start();
    }
    Ok(())
}

fn read_line(line: Object<'_>, out: &mut Collector) -> Result {
    if let Some(error) = line.text("setup_error")? {
        out.harvest.setup_error.get_or_insert_with(|| clip(error));
    }
    for (key, labels) in
        [("provenance", &mut out.harvest.provenance), ("toolchain", &mut out.harvest.toolchain)]
    {
        for (name, value) in line.entries(key)?.filter(|(_, value)| !value.is_null()) {
            label(labels, name, &json::word(value).unwrap_or_else(|| value.to_string()));
        }
    }
    let Some(name) = line.word("cell")? else {
        if ["cell", "passed", "skipped", "errored", "metrics"].iter().any(|key| line.has(key)) {
            return Err("this result has no `cell`; give it a name".into());
        }
        out.harvest
            .details
            .extend(line.entries("details")?.map(|(key, value)| (key.clone(), value.clone())));
        return Ok(());
    };
    let cell = read_cell(&name, line, out).unwrap_or_else(|problem| {
        Cell::new(name, Outcome::Errored).with_reason(out.locate(problem))
    });
    out.add(cell);
    Ok(())
}

fn read_cell(name: &str, line: Object<'_>, out: &Collector) -> Result<Cell> {
    let mut cell = Cell::new(name, outcome(line)?);
    cell.reason = line.text("reason")?.map(clip).filter(|reason| !reason.is_empty());
    cell.reproduce = line.text("reproduce")?.map(str::to_owned);
    cell.warnings = line.texts("warnings")?.into_iter().map(clip).collect();
    cell.details = line.object("details")?.map(|details| details.0.clone()).unwrap_or_default();
    for (name, tree) in line.entries("metrics")? {
        let metric = metric(tree)
            .and_then(|metric| unquoted(name, metric))
            .map_err(|problem| format!("in the metric {name:?}, {}", problem.message))?;
        cell.metrics.insert(name.clone(), metric);
    }
    for file in line.texts("files")? {
        match out.file_to_keep(file) {
            Ok(path) => cell.files.push(path),
            Err(warning) => cell.warnings.push(warning),
        }
    }
    Ok(cell)
}

fn outcome(line: Object<'_>) -> Result<Outcome> {
    let is_set = |key| line.flag(key).map(|flag| flag == Some(true));
    match (line.flag("passed")?, is_set("skipped")?, is_set("errored")?) {
        (Some(true), false, false) => Ok(Outcome::Passed),
        (Some(false), false, false) => Ok(Outcome::Failed),
        (None | Some(false), true, false) => Ok(Outcome::Skipped),
        (None | Some(false), false, true) => Ok(Outcome::Errored),
        (None, false, false) => {
            Err("the cell does not say how it ended; add `passed`, `skipped` or `errored`".into())
        }
        _ => Err("more than one of `passed`, `skipped` and `errored` is true; keep one".into()),
    }
}

fn metric(tree: &Tree) -> Result<Metric> {
    let Ok(fields) = Object::of(tree) else { return bare(tree) };
    if !fields.has("value") {
        return Err(json::missing("value"));
    }
    let mut metric = bare(fields.get("value").unwrap_or(&Tree::Null))?;
    metric.unit =
        fields.text("unit")?.map(str::trim).filter(|unit| !unit.is_empty()).map(str::to_owned);
    metric.better = fields.text("better")?.map(better).transpose()?;
    metric.spread = fields.float("spread")?.and_then(super::timing::usable_spread);
    metric.note = fields.text("note")?.map(clip);
    Ok(metric)
}

/// A shell's harness may quote a measurement, which as a text would never be judged.
fn unquoted(name: &str, mut metric: Metric) -> Result<Metric> {
    let Value::Text(text) = &metric.value else { return Ok(metric) };
    let unit = metric.unit.as_deref();
    let is_measured = match metric.direction(name) {
        Some(better) => better != Better::Equal,
        None => unit.is_some_and(|unit| !names_a_checksum(name) && !names_a_checksum(unit)),
    };
    if !is_measured || metric_names::direction(name) == Some(Better::Equal) {
        return Ok(metric);
    }
    // By its name alone it may be a label, as a `runtime` of "rocm" is.
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit() || ".,".contains(c));
    let needs_a_number = metric.better.or_else(|| units::direction(unit?)).is_some()
        || text.trim().is_empty()
        || units::is_time(after_digits);
    match json::number(&text.as_str().into()) {
        Some(number) => metric.value = number,
        None if needs_a_number => {
            return Err(format!("expected a number such as 1.5, found {:?}", clip(text)).into());
        }
        None => {}
    }
    Ok(metric)
}

fn names_a_checksum(name: &str) -> bool {
    let kinds = ["checksum", "digest", "hash", "fingerprint", "crc", "sha", "md", "hex"];
    let words = metric_names::words(name);
    words.iter().any(|word| kinds.contains(&word.trim_end_matches(|c: char| c.is_ascii_digit())))
}

fn bare(tree: &Tree) -> Result<Metric> {
    // JavaScript and serde write NaN as null.
    let value = json::value(tree).or_else(|| tree.is_null().then(|| f64::NAN.into()));
    value.map(Metric::new).ok_or_else(|| {
        format!("expected a number or a text, found {}", json::describe(tree)).into()
    })
}

fn better(word: &str) -> Result<Better> {
    match word.trim().to_ascii_lowercase().as_str() {
        "lower" => Ok(Better::Lower),
        "higher" => Ok(Better::Higher),
        "equal" => Ok(Better::Equal),
        _ => Err(format!("`better` must be lower, higher or equal, not {word:?}").into()),
    }
}
