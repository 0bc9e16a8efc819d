//! What the site offers to programs: `data.json`, `status.json` and the badges.

use std::collections::BTreeMap;
use std::path::Path;

use eval_model::{Counts, IndexMap, Record, Row, Status, Verdict, limits, names};
use serde_json::{Map, Value, json};

use crate::draft::Draft;
use crate::html::Escaped;
use crate::site::newest_within;
use crate::state::State;
use crate::suite::{SuiteView, overall};
use crate::{Error, RunFile, Site, SuiteHistory, words};

/// The `data.json` files of the other suites share this much.
const OTHER_SUITES_BYTES: u64 = 100_000_000;
/// `status.json` is polled, so it stays small.
const HEADLINE_CELLS: usize = 500;
const CATEGORIES: usize = 1000;

/// The suite that `/data.json` and `latest` speak for.
fn main_suite(suites: &[SuiteHistory]) -> Option<usize> {
    let rank = |SuiteHistory { settings, runs, .. }: &SuiteHistory| {
        (settings.advisory, runs.is_empty(), settings.name != names::DEFAULT_SUITE)
    };
    (0..suites.len()).min_by_key(|&at| rank(&suites[at]))
}

/// A suite's `data.json`.
pub(crate) struct Documents {
    path: String,
    runs: usize,
}

pub(crate) fn write_documents(
    suites: &[SuiteHistory],
    draft: &Draft,
) -> Result<Vec<Documents>, Error> {
    let main = main_suite(suites);
    if main.is_none() {
        draft.write("data.json", "[]\n")?;
    }
    let write = |(at, suite): (usize, &SuiteHistory)| {
        let (path, limit) = if Some(at) == main {
            ("data.json".to_owned(), limits::DATA_JSON_BYTES)
        } else {
            let share = OTHER_SUITES_BYTES / suites.len() as u64;
            (format!("suites/{}/data.json", names::slug(&suite.settings.name)), share)
        };
        let runs = newest_within(&suite.runs, limit);
        write_array(draft, &path, runs)?;
        Ok(Documents { path, runs: runs.len() })
    };
    let written = suites.iter().enumerate().map(write).collect::<Result<_, Error>>()?;
    draft.duplicate("data.json", "ci/data.json")?;
    Ok(written)
}

fn write_array(draft: &Draft, path: &str, runs: &[RunFile]) -> Result<(), Error> {
    let mut unread = Ok(());
    draft.stream(path, |out| {
        out.write_all(b"[")?;
        for (position, run) in runs.iter().enumerate() {
            let Ok(text) = document(run).map_err(|error| unread = Err(error)) else { break };
            write!(out, "{}\n{}", if position == 0 { "" } else { "," }, text.trim())?;
        }
        out.write_all(b"\n]\n")
    })?;
    unread
}

pub(crate) fn text_of(path: &Path) -> Result<String, Error> {
    decode::text::read(path, limits::RESULT_FILE_BYTES)
        .map_err(|error| Error::read(path, error.kind))
}

/// A stored file as it is, except that it is valid JSON in UTF-8.
fn document(run: &RunFile) -> Result<String, Error> {
    let text = text_of(&run.path)?;
    let is_valid =
        run.is_valid_json || serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
    Ok(if is_valid { text } else { decode::json::repair_to_null(&text).into_owned() })
}

pub(crate) fn write_status(
    site: &Site,
    suites: &[SuiteView<'_>],
    documents: &[Documents],
    draft: &Draft,
) -> Result<(), Error> {
    let (state, label) = overall(suites);
    draft.write("badge.svg", &badge("nightly", state, label))?;
    for suite in suites {
        let svg = badge(suite.name(), suite.state(), suite.label());
        draft.write(&format!("{}badge.svg", suite.dir()), &svg)?;
    }
    let main = main_suite(&site.suites);
    let named =
        |(suite, data): (&SuiteView<'_>, _)| (suite.name().to_owned(), suite_status(suite, data));
    let by_name: Map<_, _> = suites.iter().zip(documents).map(named).collect();
    let status = json!({
        "schema_version": 2,
        "latest": latest(main.map(|main| &suites[main])),
        "owlet": {
            "format": 1,
            "built_at": words::iso(site.now),
            "state": state,
            "notice": site.notice,
            "main_suite": main.map(|main| suites[main].name()),
            "data_truncated": main.is_some_and(|main| documents[main].runs < suites[main].runs.len()),
            "suites": by_name,
        },
    });
    draft.write("status.json", &format!("{status:#}\n"))
}

fn suite_status(suite: &SuiteView<'_>, data: &Documents) -> Value {
    let newest = suite.runs.last();
    json!({
        "state": suite.state(),
        "area": suite.settings.area,
        "advisory": suite.advisory,
        "late": suite.is_late(),
        "late_after": suite.stale_after().map(words::iso),
        "run": newest.map(|run| &run.run),
        "summary": newest.map(|run| run.counts),
        "open_findings": suite.judged.open_findings().count(),
        "set_aside": suite.history.set_aside,
        "runs": suite.runs.len(),
        "page": format!("{}index.html", suite.dir()),
        "data": {"path": data.path, "runs": data.runs, "truncated": data.runs < suite.runs.len()},
    })
}

/// aorta's fields, with aorta's words for them.
fn latest(suite: Option<&SuiteView<'_>>) -> Value {
    let record = suite.and_then(|suite| suite.history.latest());
    let counts = record.map(Record::counts).unwrap_or_default();
    let (status, customer_status) = match record.map(Record::status) {
        None => ("unknown", "Unknown"),
        Some(Status::Failing) => ("failing", "Regression detected"),
        Some(_) if counts.fail > 0 => ("failing", "Broken machine"),
        Some(_) if counts.total == 0 => ("empty", "No data"),
        Some(_) if counts.pass > 0 && counts.true_skips() > 0 => ("partial", "Partial run"),
        Some(_) if counts.pass > 0 => ("passing", "Healthy"),
        Some(_) if counts.record > 0 => ("recording", "Baseline setup"),
        Some(_) => ("skipping", "Incomplete run"),
    };
    let customer_status = match suite.map(SuiteView::state) {
        Some(State::Late) => "Stale",
        Some(State::Unreadable) => "Unreadable",
        Some(State::Failing | State::Regressed) => "Regression detected",
        _ if record.is_some_and(|record| !record.trial_reasons().is_empty()) => "Trial run",
        _ => customer_status,
    };
    let rows = || record.iter().flat_map(|record| &record.rows).filter(|row| !row.is_about_run());
    json!({
        "status": status,
        "customer_status": customer_status,
        "generated_at": record.map(|record| record.generated_at.to_string().replace('Z', "+00:00")),
        "build": record.map(|record| record.build.clone()).unwrap_or_default(),
        "summary": counts,
        "categories": categories(rows()),
        "headline_metrics": rows().filter_map(headline).take(HEADLINE_CELLS).collect::<Map<_, _>>(),
    })
}

/// One for each entry of the matrix.
fn categories<'a>(rows: impl Iterator<Item = &'a Row>) -> Map<String, Value> {
    let mut entries: IndexMap<&str, Vec<Verdict>> = IndexMap::new();
    rows.for_each(|row| entries.entry(&row.entry).or_default().push(row.verdict));
    let category = |(entry, verdicts): (&str, Vec<Verdict>)| {
        let Counts { pass, fail, record, skip, .. } = verdicts.iter().copied().collect();
        let counts = [("pass", pass), ("fail", fail), ("record", record), ("skip", skip)];
        let counts: BTreeMap<_, _> = counts.into_iter().filter(|(_, count)| *count > 0).collect();
        let worst = verdicts.iter().max();
        let category =
            json!({"label": entry, "worst_verdict": worst, "counts": counts, "workloads": [entry]});
        (entry.to_owned(), category)
    };
    entries.into_iter().take(CATEGORIES).map(category).collect()
}

/// The metrics that are bounded or have a direction.
fn headline(row: &Row) -> Option<(String, Value)> {
    let is_bounded = |name: &str| row.checks.iter().any(|check| check.metric == name);
    let metrics = row.metrics.iter();
    let metrics = metrics.filter(|(name, it)| is_bounded(name) || it.direction(name).is_some());
    let metrics: Map<_, _> =
        metrics.take(20).map(|(name, metric)| (name.clone(), json!(metric.value))).collect();
    (!metrics.is_empty()).then(|| (row.key(), metrics.into()))
}

fn badge(name: &str, state: State, label: &str) -> String {
    let colour = match state {
        State::Failing | State::Broken | State::Unreadable => "#c22f2f",
        State::Late | State::Regressed | State::Flaky | State::Partial | State::Excused => {
            "#9a6200"
        }
        State::Recording => "#2a62c9",
        State::Passing => "#1d7a46",
        State::Old | State::Skipped | State::Unknown => "#68707c",
    };
    let label = label.to_lowercase();
    let [left, right] = [name, &label].map(|text| text.chars().count() * 13 / 2 + 14);
    let (width, name) = (left + right, Escaped(name));
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="{name}: {label}">
<rect width="{width}" height="20" rx="3" fill="{colour}"/><path d="M3 0H{left}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" fill="#444b55"/>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle">
<text x="{}" y="14">{name}</text><text x="{}" y="14">{label}</text></g></svg>
"##,
        left / 2,
        left + right / 2,
    )
}
