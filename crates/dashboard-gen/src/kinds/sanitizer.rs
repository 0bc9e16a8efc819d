//! Sanitizer reports and their findings.

use std::collections::HashSet;

use eval_core::pipeline::numbers::count;
use eval_model::{Record, Row, Verdict};
use serde_json::Value;

use super::details::{list, text};
use crate::html::{Html, html};
use crate::state::row_badge;
use crate::suite::{At, SuiteView};
use crate::view::{Block, Table};
use crate::words;

pub(super) const DETAILS: &str = "sanitizer";
const FINDINGS: usize = 30;
/// How many reports of a suite show their findings here. Each cell's own page shows its own.
const OPENED_REPORTS: usize = 6;

fn reports(record: &Record) -> impl Iterator<Item = (&Row, &Value)> {
    record.rows.iter().filter_map(|row| Some((row, row.details.get(DETAILS)?)))
}

/// A suite that has never got as far as a report is known by its name.
pub(crate) fn applies(suite: &SuiteView<'_>) -> bool {
    suite.name().starts_with(DETAILS)
        || suite.measured.is_some_and(|(_, record)| reports(record).next().is_some())
}

pub(crate) fn blocks(suite: &At<'_>, run: usize, record: &Record, most: usize) -> Vec<Block> {
    // A case whose report is missing has no details, and must not vanish from the table.
    let entries: HashSet<_> = reports(record).map(|(row, _)| &row.entry).collect();
    let lacks_report = |row: &Row| {
        row.verdict == Verdict::Fail
            && (entries.contains(&row.entry)
                || (suite.name().starts_with(DETAILS) && !row.is_about_run()))
    };
    let is_case = |row: &&Row| row.details.contains_key(DETAILS) || lacks_report(row);
    let mut cases: Vec<_> = record.rows.iter().filter(is_case).collect();
    cases.sort_by_key(|row| row.verdict != Verdict::Fail);
    let row = |row: &&Row| {
        let report = row.details.get(DETAILS).unwrap_or(&Value::Null);
        let check = |check: &Value| {
            Html::text(words::name(&format!(
                "{}: {}",
                text(&check["sanitizer"]),
                text(&check["verdict"])
            )))
        };
        let overall = text(&report["overall_verdict"]);
        let expected = words::quiet(if row.verdict == Verdict::Pass && overall != "pass" {
            "as expected"
        } else {
            ""
        });
        let reason =
            words::quiet(words::clip(row.reasons.first().map_or("", |reason| reason), 300));
        [
            row_badge(row),
            Html::join([suite.cell_link(&row.key()), reason], "<br>"),
            Html::join([Html::text(words::name(&overall)), expected], " "),
            words::some(list(&report["checks"]), 4, check),
            Html::text(words::name(&text(&report["execution_status"]))),
            html!("{}", finding_count(report)),
            suite.file_links(run, row),
        ]
    };
    let columns = [
        ("Verdict", "tight"),
        ("Case", ""),
        ("Report says", ""),
        ("Checks", "wide"),
        ("Execution", "wide"),
        ("Findings", "num wide"),
        ("Raw report", ""),
    ];
    let with_findings = cases
        .iter()
        .filter_map(|row| Some((row, finding_count(row.details.get(DETAILS)?))))
        .filter(|(_, found)| *found > 0);
    let fold = |(row, found): (&&Row, usize)| {
        Block::fold(
            format!("{} in {}", count(found, "finding"), words::name(&row.key())),
            [findings(row)],
        )
    };
    [Table::of("Sanitizer reports", &columns, &cases, most, row)]
        .into_iter()
        .chain(with_findings.take(OPENED_REPORTS).map(fold))
        .collect()
}

fn finding_count(report: &Value) -> usize {
    let of_check = |check: &Value| {
        check["finding_count"]
            .as_u64()
            .map_or(list(&check["findings"]).len(), |found| found as usize)
    };
    list(&report["checks"]).iter().map(of_check).fold(0, usize::saturating_add)
}

pub(super) fn findings(row: &Row) -> Block {
    let checks = row.details.get(DETAILS).map_or(&[][..], |report| list(&report["checks"]));
    let all = checks
        .iter()
        .flat_map(|check| list(&check["findings"]).iter().map(move |finding| (check, finding)));
    Table::of(
        "Findings",
        &[("Kind", "tight"), ("Finding", ""), ("Kernel", "wide")],
        all,
        FINDINGS,
        |(check, finding)| {
            let kind = words::clip(
                &format!("{} {}", text(&check["sanitizer"]), text(&finding["severity"])),
                40,
            );
            let kernel = text(&finding["kernel_name"]);
            [
                Html::text(kind),
                html!(
                    "{} {}",
                    words::code(&text(&finding["code"])),
                    words::clip(&text(&finding["message"]), 500)
                ),
                if kernel.is_empty() { Html::default() } else { words::code(&kernel) },
            ]
        },
    )
}
