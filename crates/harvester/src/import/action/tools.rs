//! Turns what the action kept of each tool's output back into the cells that Owlet reads from it.

use eval_model::numbers::median;
use eval_model::{Better, Cell, IndexMap, Metric, Outcome, units};

use crate::formats::benchmark_json;
use crate::formats::junit::pytest;
use crate::json::Object;
use crate::problem::{Problem, Result, clip};
use crate::text::pattern;

/// A cell's name, a metric's name, and one measurement of it.
type Measured = (String, String, Metric);

/// Whether `extra` holds counts that the action wrote, rather than the user's own words.
pub(super) fn writes_extra(run: Object<'_>) -> bool {
    matches!(run.text("tool"), Ok(Some("go" | "benchmarkjs" | "benchmarkluau")))
}

pub(super) fn cells(tool: &str, benches: &[Object<'_>]) -> Result<Vec<Cell>> {
    let mut measured = Vec::new();
    for &bench in benches {
        let name = bench.name("name")?.trim();
        let in_bench = |problem: Problem| format!("in {name:?}, {}", problem.message);
        let metric = benchmark_json::metric(bench).map_err(in_bench)?;
        let extra = bench.get("extra").and_then(|extra| extra.as_str()).unwrap_or_default();
        measured.extend(of_tool(tool, name, metric, extra));
    }
    if tool == "googlecpp" {
        measured = without_aggregates(measured);
    }
    let mut cells = IndexMap::<String, IndexMap<String, Vec<Metric>>>::new();
    for (cell, name, metric) in measured {
        cells.entry(cell).or_default().entry(name).or_default().push(metric);
    }
    let cell = |(name, metrics): (String, IndexMap<_, _>)| {
        let mut cell = Cell::new(name, Outcome::Passed);
        cell.metrics.extend(metrics.into_iter().map(|(name, repeats)| (name, middle(repeats))));
        cell
    };
    Ok(cells.into_iter().map(cell).collect())
}

fn of_tool(tool: &str, name: &str, mut metric: Metric, extra: &str) -> Vec<Measured> {
    let one = |cell: &str, name: &str, metric| vec![(cell.to_owned(), name.to_owned(), metric)];
    let unit = metric.unit.clone().unwrap_or_default();
    let each_time = unit.trim_end_matches("/iter");
    match tool {
        "cargo" => one(name, &unit, metric.with_unit(each_time)),
        "go" => go(name, metric),
        "googlecpp" => {
            let cpu =
                figure(extra, "cpu: ").map(|(value, unit)| Metric::new(value).with_unit(unit));
            let cpu = cpu.map(|cpu| (name.to_owned(), "cpu_time".to_owned(), cpu));
            one(name, "real_time", metric.with_unit(each_time)).into_iter().chain(cpu).collect()
        }
        // The action keeps calls a second, and their mean time beside that.
        "pytest" => {
            let stated =
                figure(extra, "mean: ").filter(|(_, unit)| *unit == "sec").map(|(mean, _)| mean);
            let mean = stated.or(metric.value.as_f64().map(f64::recip)).unwrap_or(f64::NAN);
            metric.value = mean.into();
            one(&pytest::cell_name(name), "mean", metric.with_unit("s"))
        }
        _ => {
            let is_higher = match tool {
                "customBiggerIsBetter" | "benchmarkjs" => true,
                // The action takes a throughput for a time.
                "jmh" => units::direction(&unit) == Some(Better::Higher),
                _ => false,
            };
            metric.better = Some(if is_higher { Better::Higher } else { Better::Lower });
            metric.note = metric.note.or(Some(clip(extra)).filter(|extra| !extra.is_empty()));
            // The custom tools' files are Owlet's `benchmark-json`.
            let (cell, name) = if tool.starts_with("custom") {
                benchmark_json::split_name(name)
            } else {
                (name, "value")
            };
            one(cell, name, metric)
        }
    }
}

/// The number and the unit on the line of `extra` that starts with `label`.
fn figure<'a>(extra: &'a str, label: &str) -> Option<(f64, &'a str)> {
    let (value, unit) = extra.lines().find_map(|line| line.strip_prefix(label))?.split_once(' ')?;
    Some((value.parse().ok()?, unit.trim()))
}

/// The unit may hold the line's other figures too, and each may come again as `<name> - <unit>`.
fn go(name: &str, first: Metric) -> Vec<Measured> {
    let unit = first.unit.clone().unwrap_or_default();
    let name = name.strip_suffix(&format!(" - {unit}")).unwrap_or(name);
    let cell = match pattern!(r"^(\S+) \((\S+)\)$").captures(name) {
        Some(named) => format!("{}::{}", &named[2], &named[1]),
        None => name.to_owned(),
    };
    let mut words = unit.split_whitespace();
    let mut figures = vec![(words.next().unwrap_or("value"), first)];
    while let (Some(Ok(value)), Some(label)) = (words.next().map(str::parse::<f64>), words.next()) {
        figures.push((label, Metric::new(value)));
    }
    let measured = |(label, mut metric): (&str, Metric)| {
        let each = label.strip_suffix("/op");
        metric.better = each.map(|_| Better::Lower);
        (cell.clone(), label.to_owned(), metric.with_unit(each.unwrap_or(label)))
    };
    figures.into_iter().map(measured).collect()
}

/// With repetitions, Google Benchmark adds `<name>_mean`, `_median`, `_stddev` and `_cv`.
fn without_aggregates(measured: Vec<Measured>) -> Vec<Measured> {
    let medians = measured.iter().filter_map(|(cell, ..)| cell.strip_suffix("_median"));
    let mut repeated: std::collections::HashSet<_> = medians.map(str::to_owned).collect();
    repeated.retain(|name| {
        measured.iter().any(|(cell, ..)| cell.strip_suffix("_stddev") == Some(name))
    });
    let kept = |(cell, name, metric): Measured| match cell.rsplit_once('_') {
        _ if repeated.contains(&cell) || cell.ends_with("_BigO") || cell.ends_with("_RMS") => None,
        Some((own, "median")) if repeated.contains(own) => Some((own.to_owned(), name, metric)),
        Some((own, "mean" | "stddev" | "cv")) if repeated.contains(own) => None,
        _ => Some((cell, name, metric)),
    };
    measured.into_iter().filter_map(kept).collect()
}

/// One measurement as it is, or the median of several.
fn middle(mut repeats: Vec<Metric>) -> Metric {
    let mut first = repeats.swap_remove(0);
    if repeats.iter().any(|other| !other.value.matches(&first.value) || other.unit != first.unit) {
        let in_its_unit = |metric: &Metric| {
            Some(
                metric.value.as_f64()?
                    * units::factor(metric.unit.as_deref(), first.unit.as_deref())?,
            )
        };
        let values: Option<Vec<_>> = repeats.iter().chain([&first]).map(in_its_unit).collect();
        first.value = values.and_then(|mut values| median(&mut values)).unwrap_or(f64::NAN).into();
    }
    first
}
