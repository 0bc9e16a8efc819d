//! The sanitizer example, with a shell script in place of aorta and the GPU.

use eval_model::Status;
use serde_json::json;

use crate::support::Project;
use crate::{Example, assert_reason, failing, row};

/// Copies the report that is prepared for a case, and exits as aorta does.
const AORTA: &str = r#"
mkdir -p "$6" && cp "reports/${6##*/}/sanitizer_report.json" "$6" && ! grep -q '"fail"' "$6/sanitizer_report.json""#;

pub(crate) fn write_report(project: &Project, folder: &str, verdict: &str, finding: &str) {
    let sanitizer = if folder.ends_with("waitcheck") { "waitcheck" } else { "consan" };
    let findings = if finding.is_empty() { vec![] } else { vec![json!({"message": finding}); 30] };
    let report = json!({
        "schema": "aorta.sanitizer_report/0.1", "target": "gfx950",
        "overall_verdict": verdict, "execution_status": "complete",
        "worklist": {"kernel_count": 0, "top_n": 1, "kernels": []},
        "checks": [{"sanitizer": sanitizer, "state": "ran", "verdict": verdict, "findings": findings}],
    });
    project.write(&format!("{folder}/sanitizer_report.json"), report.to_string());
}

pub(crate) fn write_good_night(project: &Project, folder: &str) {
    write_report(project, &format!("{folder}/waitcheck"), "warn", "missing s_waitcnt");
    write_report(project, &format!("{folder}/consan-clean"), "pass", "");
    write_report(project, &format!("{folder}/consan-racy"), "fail", "auto replay diagnostic");
}

pub(crate) fn example() -> Example {
    let example = Example::new("sanitizers");
    write_good_night(example.project.script("bin/aorta", AORTA), "reports");
    example
}

#[test]
fn a_new_race_a_blind_sanitizer_and_a_missing_report_each_fail() {
    let example = example();
    let project = &example.project;
    let good = example.night(0, "sanitizers", "", 0);
    assert_eq!(good.status(), Status::Passing);
    let control = row(&good, "sanitizers::consan-racy");
    let kept = example.stored(&format!("{}/{}", good.files_dir(), control.files[0]));
    assert_eq!(kept, project.read("reports/consan-racy/sanitizer_report.json"));
    let check = &control.details["sanitizer"]["checks"][0];
    assert_eq!(
        (&check["finding_count"], check["findings"].as_array().unwrap().len()),
        (&json!(30), 20)
    );

    write_report(project, "reports/consan-clean", "fail", "two waves write one word");
    write_report(project, "reports/consan-racy", "pass", "");
    let bad = example.night(1, "sanitizers", "", 1);
    assert_eq!(failing(&bad), ["sanitizers::consan-clean", "sanitizers::consan-racy"]);
    assert_reason(&bad, "sanitizers::consan-clean", "two waves write one word");
    assert_reason(&bad, "sanitizers::consan-racy", "positive control no longer fails");

    write_good_night(project, "reports");
    std::fs::remove_dir_all(project.path("reports/waitcheck")).unwrap();
    let short = example.night(2, "sanitizers", "", 1);
    assert_eq!(failing(&short), ["sanitizers::waitcheck"]);

    write_good_night(project, "reports");
    assert_eq!(example.night(3, "sanitizers", "", 0).status(), Status::Passing);
}
