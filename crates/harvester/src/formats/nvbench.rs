//! nvbench's JSON, format 1: a cell for each state of each benchmark.

use eval_model::{Better, Cell, Outcome};

use super::timing;
use crate::collect::{Collector, label};
use crate::json::{self, Json, Object};
use crate::problem::{Result, clip};

/// The stem of a time's tags, and its metric.
const TIMES: [(&str, &str); 4] = [
    ("nv/cold/time/gpu", "gpu_time"),
    ("nv/cold/time/cpu", "cpu_time"),
    ("nv/batch/time/gpu", "batch_gpu_time"),
    ("nv/cpu_only/time/cpu", "cpu_time"),
];

/// A rate's tag, its metric, its unit, and what turns the value into that unit.
const RATES: [(&str, &str, &str, f64); 3] = [
    ("nv/cold/bw/item_rate", "item_rate", "items/s", 1.0),
    ("nv/cold/bw/global/bytes_per_second", "bandwidth", "B/s", 1.0),
    ("nv/cold/bw/global/utilization", "bandwidth_utilization", "%", 100.0),
];

pub(super) fn read(json: &Json<'_>, out: &mut Collector) -> Result {
    let top = json.fields(json.text)?;
    if let Some(meta) = top.get("meta") {
        let major = &json.tree(meta)?["version"]["json"]["major"];
        if json::float(major).is_some_and(|major| major != 1.0) {
            return Err(
                format!("it is in nvbench's format {major}, and only format 1 is known").into()
            );
        }
    }
    if let Some(devices) = top.get("devices") {
        json.each(devices, out, |device, out| {
            label(&mut out.harvest.provenance, "device", device.text("name")?.unwrap_or_default());
            Ok(())
        })?;
    }
    json.each_part(top.list("benchmarks")?, out, |benchmark, out| {
        let fields = json.fields(benchmark)?;
        let name = json.tree(fields.get("name").ok_or_else(|| json::missing("name"))?)?;
        let name = json::word(&name).ok_or("`name` must be a text")?;
        // A benchmark that was filtered out has null states.
        let Some(states) = fields.get("states") else { return Ok(()) };
        json.each(states, out, |state, out| read_state(&name, state).map(|cell| out.add(cell)))
    })
}

fn read_state(benchmark: &str, state: Object<'_>) -> Result<Cell> {
    let name = state.name("name")?;
    let name = if name.is_empty() { benchmark.to_owned() } else { format!("{benchmark}/{name}") };
    if state.flag("is_skipped")? == Some(true) {
        let reason = state.text("skip_reason")?.unwrap_or("skipped");
        // nvbench turns an exception into a skip.
        let outcome = if reason.starts_with("Unexpected error") {
            Outcome::Errored
        } else {
            Outcome::Skipped
        };
        return Ok(Cell::new(name, outcome).with_reason(clip(reason)));
    }
    let summaries: Vec<_> =
        state.objects("summaries")?.into_iter().map(Summary::of).collect::<Result<_>>()?;
    let value =
        |tag: &str| summaries.iter().find(|summary| summary.tag.eq_ignore_ascii_case(tag))?.value;

    let mut cell = Cell::new(name, Outcome::Passed);
    for (stem, metric) in TIMES {
        let Some(mean) = value(&format!("{stem}/mean")) else { continue };
        let noise = value(&format!("{stem}/stdev/relative")).map(|fraction| fraction * mean);
        cell.metrics.insert(metric.to_owned(), timing::measured(mean, Some("s"), noise));
    }
    if cell.metrics.is_empty() {
        return Ok(Cell::new(cell.name, Outcome::Errored)
            .with_reason("it was not skipped, but has no time"));
    }
    for (tag, metric, unit, scale) in RATES {
        let rate = value(tag).map(|rate| {
            timing::measured(rate * scale, Some(unit), None).with_better(Better::Higher)
        });
        cell.metrics.extend(rate.map(|rate| (metric.to_owned(), rate)));
    }
    for own in
        summaries.iter().filter(|summary| !summary.tag.to_ascii_lowercase().starts_with("nv/"))
    {
        cell.metrics.extend(
            own.value.map(|value| (own.tag.to_owned(), timing::measured(value, own.unit, None))),
        );
    }
    Ok(cell)
}

struct Summary<'a> {
    tag: &'a str,
    value: Option<f64>,
    unit: Option<&'static str>,
}

impl<'a> Summary<'a> {
    fn of(fields: Object<'a>) -> Result<Self> {
        let is_value = |datum: &Object<'_>| {
            datum.name("name").is_ok_and(|name| name.eq_ignore_ascii_case("value"))
        };
        let value = fields
            .objects("data")?
            .into_iter()
            .find(is_value)
            .and_then(|datum| json::float(datum.get("value")?));
        let unit = match fields.text("hint")? {
            Some("duration") => Some("s"),
            Some("item_rate") => Some("items/s"),
            Some("byte_rate") => Some("B/s"),
            Some("bytes") => Some("bytes"),
            _ => None,
        };
        Ok(Self { tag: fields.name("tag")?, value, unit })
    }
}
