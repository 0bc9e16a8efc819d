//! Holds a sanitizer report against what it is expected to say.
//!
//! A cell's `details.sanitizer` has `overall_verdict`, `execution_status` and `checks`, each with
//! `sanitizer`, `verdict` and `findings[].message`.

use eval_model::{Baseline, Baselines, Cell, FailureKind, Row, SanitizerBaseline, Verdict};

/// The case of aorta's `verdict_baselines.json` whose folder has another name than its own.
const RENAMED: (&str, &str) = ("waitcheck", "waitcheck_gemm");

/// The baseline, keyed by a bare case name, of the report in the folder that `cell_name` ends with.
///
/// The folder `consan-racy` holds the case `consan_racy`.
pub fn baseline_for<'a>(baselines: &'a Baselines, cell_name: &str) -> Option<&'a Baseline> {
    case_names(cell_name)
        .find_map(|case| baselines.get(&case).filter(|baseline| baseline.sanitizer.is_some()))
}

/// Whether the bare baseline key `case` speaks of this cell. A case that no cell answers is
/// missing.
pub fn is_case_of(case: &str, cell_name: &str) -> bool {
    case_names(cell_name).any(|name| name == case)
}

/// The folder, and so the cell, in which aorta leaves the report of `case`.
pub fn folder_of(case: &str) -> String {
    if case == RENAMED.1 { RENAMED.0.to_owned() } else { case.replace('_', "-") }
}

fn case_names(cell_name: &str) -> impl Iterator<Item = String> {
    let folder = cell_name.rsplit('/').next().unwrap_or(cell_name);
    let renamed = (folder == RENAMED.0).then(|| RENAMED.1.to_owned());
    [cell_name.to_owned(), folder.to_owned(), folder.replace('-', "_")].into_iter().chain(renamed)
}

/// Each way in which the cell's report differs from `expected`. With none, the cell passes.
pub fn mismatches(cell: &Cell, expected: &SanitizerBaseline) -> Vec<String> {
    let Some(report) = cell.details.get("sanitizer") else {
        return vec![
            cell.reason.clone().unwrap_or_else(|| "there is no valid sanitizer report".to_owned()),
        ];
    };
    let check =
        |name: &str| report["checks"].as_array()?.iter().find(|check| check["sanitizer"] == name);
    let mut reasons = Vec::new();

    let verdict = report["overall_verdict"].as_str();
    if let Some(reason) = differs("the verdict", verdict, &expected.overall_verdict) {
        reasons.push(match (expected.overall_verdict.as_str(), verdict, &cell.reason) {
            ("fail", Some("pass" | "warn"), _) => {
                format!(
                    "{reason}: this positive control no longer fails, so the sanitizer may be blind"
                )
            }
            (_, _, Some(own_words)) => format!("{reason}: {own_words}"),
            _ => reason,
        });
    }
    match (&expected.execution_status, report["execution_status"].as_str()) {
        (Some(status), found) => reasons.extend(differs("the execution status", found, status)),
        // A sanitizer that crashed may say `fail`, which proves nothing about a positive control.
        (None, Some("error")) if expected.overall_verdict != "error" => {
            reasons
                .push("the execution status is error: a sanitizer broke or timed out".to_owned());
        }
        (None, _) => {}
    }
    for (name, verdict) in &expected.checks {
        let found = check(name).and_then(|check| check["verdict"].as_str());
        reasons.extend(differs(&format!("the check {name}"), found, verdict));
    }
    for (name, text) in &expected.finding_shape {
        let mut findings =
            check(name).and_then(|check| check["findings"].as_array()).into_iter().flatten();
        if !findings.any(|finding| {
            finding["message"].as_str().is_some_and(|message| message.contains(text))
        }) {
            reasons.push(format!("no finding of {name} holds {text:?}"));
        }
    }
    reasons
}

/// The baseline that this cell's report meets, if the report is valid.
pub fn baseline_of(cell: &Cell) -> Option<Baseline> {
    let stated = |key: &str| Some(cell.details.get("sanitizer")?[key].as_str()?.to_owned());
    let mut expected = SanitizerBaseline::default();
    (expected.overall_verdict, expected.execution_status) =
        (stated("overall_verdict")?, stated("execution_status"));
    let mut baseline = Baseline::default();
    baseline.sanitizer = Some(expected);
    Some(baseline)
}

/// A failure for an imported night whose gate did not hold, unless one of its rows already shows
/// why.
pub fn unexplained_gate(rows: &[Row]) -> Option<Row> {
    let is_explained = rows.iter().any(|row| row.verdict == Verdict::Fail);
    (!is_explained).then(|| {
        Row::about_run(FailureKind::Evidence, "the job failed that night, and no report shows why")
    })
}

/// How many findings of each check stay in a record. The kept report has them all.
const FINDINGS_KEPT: usize = 20;

/// Cuts the findings in a judged row's details to the first few; `finding_count` still tells how
/// many there were.
pub fn trim_findings(details: &mut eval_model::Details) {
    let checks =
        details.get_mut("sanitizer").and_then(|report| report.get_mut("checks")?.as_array_mut());
    for findings in
        checks.into_iter().flatten().filter_map(|check| check.get_mut("findings")?.as_array_mut())
    {
        findings.truncate(FINDINGS_KEPT);
    }
}

fn differs(what: &str, found: Option<&str>, expected: &str) -> Option<String> {
    (found != Some(expected))
        .then(|| format!("{what} is {}, expected {expected}", found.unwrap_or("absent")))
}

#[cfg(test)]
mod tests {
    use eval_model::Outcome;
    use serde_json::json;

    use super::*;

    fn report(verdict: &str, status: &str, message: &str) -> Cell {
        let mut cell = Cell::new("consan-racy", Outcome::Failed);
        let check =
            json!({"sanitizer": "consan", "verdict": verdict, "findings": [{"message": message}]});
        let report =
            json!({"overall_verdict": verdict, "execution_status": status, "checks": [check]});
        cell.details.insert("sanitizer".into(), report);
        cell
    }

    fn control() -> SanitizerBaseline {
        let fields = json!({"overall_verdict": "fail", "checks": {"consan": "fail"}, "finding_shape": {"consan": "race"}});
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn a_positive_control_must_fail_for_the_right_reason() {
        assert_eq!(mismatches(&report("fail", "complete", "a race on LDS"), &control()), [""; 0]);
        assert!(
            mismatches(&report("pass", "complete", ""), &control())[0].contains("no longer fails")
        );
        assert_eq!(
            mismatches(&report("fail", "complete", "other"), &control()),
            ["no finding of consan holds \"race\""]
        );
        assert!(
            mismatches(&report("fail", "error", "race"), &control())[0]
                .contains("broke or timed out")
        );
        assert_eq!(
            mismatches(&Cell::new("x", Outcome::Passed), &control()),
            ["there is no valid sanitizer report"]
        );
    }

    #[test]
    fn a_folder_finds_its_case() {
        let mut baseline = Baseline::default();
        baseline.sanitizer = Some(control());
        let baselines: Baselines =
            ["waitcheck_gemm", "consan_racy"].map(|case| (case.into(), baseline.clone())).into();
        for cell in ["waitcheck", "consan-racy", "consan_racy", "target=gfx950/consan-racy"] {
            assert!(baseline_for(&baselines, cell).is_some(), "{cell}");
        }
        assert!(baseline_for(&baselines, "consan").is_none());
        assert!(baselines.keys().all(|case| is_case_of(case, &folder_of(case))));
    }
}
