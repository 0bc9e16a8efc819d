//! Race checks under an emulator: totals, the kernels that were reached, and each race.

use eval_core::pipeline::numbers::{count, duration};
use eval_model::{Record, Row, names};
use serde_json::Value;

use super::details::{job_details, list, text};
use crate::html::{Html, html};
use crate::suite::At;
use crate::view::{Block, Facts, Table};
use crate::words;

const JOB_DETAILS: &str = "rocjitsu";
pub(super) const ROW_DETAILS: &str = "races";
const MOST_JOBS: usize = 4;

pub(super) fn blocks(suite: &At<'_>, record: &Record) -> Vec<Block> {
    job_details(record, JOB_DETAILS)
        .take(MOST_JOBS)
        .flat_map(|(entry, job)| job_blocks(suite, record, entry, job))
        .collect()
}

fn job_blocks(suite: &At<'_>, record: &Record, entry: &str, job: &Value) -> Vec<Block> {
    let field = |name: &str| words::name(&text(&job[name]));
    let seconds = |value: &Value| value.as_f64().map(duration).unwrap_or_default();
    let races = record
        .rows
        .iter()
        .filter(|row| row.entry == entry)
        .map(|row| races_of(row).len())
        .sum::<usize>();
    let mut totals = Facts::default();
    for (label, name) in [
        ("Sampled", "sampled"),
        ("Passed", "passed"),
        ("Failed", "failed"),
        ("Unsupported", "unsupported"),
    ] {
        totals.add(label, field(name));
    }
    totals.add("Races", races);
    totals.add("Kernels reached", list(&job["kernels"]).len());

    let mut facts = Facts::default();
    if job["complete"] == false {
        facts.add(
            "Stopped early",
            format!("after {} of {} cases", field("sampled"), field("requested")),
        );
    }
    for (label, name) in
        [("Target", "target"), ("Sampler", "sampler"), ("Seed", "seed"), ("Device id", "device_id")]
    {
        facts.add(label, field(name));
    }
    facts.add("Took", seconds(&job["elapsed_seconds"]));
    let [least, median, most] =
        ["min", "median", "max"].map(|name| seconds(&job["case_seconds"][name]));
    if !median.is_empty() {
        facts.add("A case", format!("{least} to {most}, median {median}"));
    }
    let slow = |case: &Value| {
        let name = text(&case["case"]);
        html!(
            "{} {}",
            Html::link(suite.cell_href(&names::key(entry, &name)), words::name(&name)),
            seconds(&case["seconds"])
        )
    };
    facts.add("Slowest", words::some(list(&job["slowest_cases"]), 5, slow));

    let (change, heading) = (
        &job["kernels_change"],
        html!("{} {}", words::name(entry), words::quiet(field("workload"))),
    );
    let since = words::name(&text(&change["since"]));
    vec![
        Block::Subheading(heading),
        Block::Figures(totals),
        Block::Facts(facts),
        kernels(&change["gained"], &format!("newly reached since {since}")),
        kernels(&change["lost"], &format!("no longer reached since {since}")),
        kernels(&job["kernels"], "reached"),
    ]
}

fn kernels(names: &Value, how: &str) -> Block {
    let table = Table::of("Kernels", &[("Kernel", "")], list(names), 100, |name| [long_code(name)]);
    Block::fold(format!("{} {how}", count(list(names).len(), "kernel")), [table])
}

/// Kernels of one library differ only far into their names.
fn long_code(value: &Value) -> Html {
    if value.is_null() {
        Html::default()
    } else {
        html!("<code>{}</code>", words::clip(&text(value), 700))
    }
}

fn races_of(row: &Row) -> &[Value] {
    row.details.get(ROW_DETAILS).map_or(&[], list)
}

pub(super) fn findings(row: &Row) -> Block {
    Table::of(
        "Races",
        &[("Race", ""), ("Instructions", ""), ("Kernel", "wide")],
        races_of(row),
        15,
        |race| {
            let instructions = list(&race["instructions"])
                .iter()
                .take(4)
                .map(|instruction| words::code(&text(instruction)));
            [
                Html::text(words::clip(&text(&race["summary"]), 300)),
                Html::join(instructions, "<br>"),
                long_code(&race["kernel"]),
            ]
        },
    )
}
