//! No secret is stored or printed, wherever it comes from.

use std::path::Path;

use crate::support::{Finish, Finished, Project};
use crate::{cells_project, verdicts};

/// Every secret here holds this, so that a part of one is found too.
const TELLTALE: &str = "madeUp";
const TOKEN: &str = "hf_madeUp<0123&456\"789";

#[track_caller]
fn assert_none_in(path: &Path) {
    if path.is_dir() {
        return path.read_dir().unwrap().for_each(|entry| assert_none_in(&entry.unwrap().path()));
    }
    let content = String::from_utf8_lossy(&std::fs::read(path).unwrap()).replace('\0', "");
    assert!(
        !content.contains(TELLTALE) && !path.to_str().unwrap().contains(TELLTALE),
        "{}: {content}",
        path.display()
    );
}

#[track_caller]
fn assert_none_printed(finished: Finished) {
    assert!(
        !finished.stdout.contains(TELLTALE) && !finished.stderr.contains(TELLTALE),
        "{finished:#?}"
    );
}

fn leaky_project() -> Project {
    let project = cells_project(
        "vars: {api_key: var-madeUp-1}
    setup: [{command: [echo, '{{ api_key }}']}]
    toolchain: {index: [sh, -c, 'echo $PIP_INDEX_URL $HF_TOKEN']}",
    );
    project.script(
        "job",
        r#"echo "$HF_TOKEN $DB_PASSWORD $1 $MAX_TOKENS https://me:madeUp@host" | tee "$OWLET_OUT/dump.txt"
printf %.9s "$DB_PASSWORD"; sleep 0.1; echo "${DB_PASSWORD#?????????}"
echo '{"cell": "c['$DB_PASSWORD']", "passed": false, "reason": "'$1'", "details": {"a": ["'$1'"]}, "files": ["dump.txt"]}' > "$OWLET_OUT/cells.jsonl""#,
    );
    let entry = "{name: e, command: [./job, '{{ api_key }}'], env: {DB_PASSWORD: env-madeUp-2}, results: [{path: cells.jsonl}]}";
    project.write("matrix.yaml", format!("entries: [{entry}]"));
    project
}

fn with_secrets(project: &Project, arguments: &str) -> Finished {
    let variables = [
        ("HF_TOKEN", TOKEN),
        ("PIP_INDEX_URL", "https://madeUp-url-3@host"),
        ("MAX_TOKENS", "12345678"),
    ];
    project.command(arguments).envs(variables).finish()
}

#[test]
fn a_night_is_stored_and_shown_without_its_secrets() {
    let project = leaky_project();
    assert_none_printed(with_secrets(&project, "nightly --gpus none").exits(1));
    for folder in ["records", "history", "site", "work/nightly/_logs", "work/nightly/.stages"] {
        assert_none_in(&project.path(".owlet").join(folder));
    }
    let log = "REDACTED REDACTED REDACTED 12345678 https://me:REDACTED@host\nREDACTED\n";
    assert_eq!(project.read(".owlet/work/nightly/_logs/e.log"), log);
    assert_eq!(verdicts(&project.record(".owlet/records/nightly.json")), ["e::c[REDACTED] fail"]);
}

#[test]
fn an_override_is_masked_in_commands_and_in_a_dry_run() {
    let project = leaky_project();
    assert_none_printed(with_secrets(&project, "run --dry-run").exits(0).says("./job REDACTED"));
    let run = with_secrets(&project, "run --gpus none --set=api_key=set-madeUp-4 --out out/r.json");
    assert_none_printed(run.exits(1).says("api_key=REDACTED"));
    assert_none_in(&project.path("out"));
}

#[test]
fn a_blessed_cell_keeps_its_key_when_the_secret_in_it_changes() {
    let project = cells_project("");
    for (token, arguments) in [("first-madeUp-1", "refresh-baselines"), ("second-madeUp-2", "run")]
    {
        project.write("cells.jsonl", format!(r#"{{"cell": "postgres[{token}]", "passed": true}}"#));
        let variables = [("A_TOKEN", token), ("DB_PASSWORD", "postgres")];
        project.command(&format!("{arguments} --gpus none")).envs(variables).finish().exits(0);
    }
    assert_eq!(verdicts(&project.record("nightly-results.json")), ["e::postgres[REDACTED] pass"]);
}

#[test]
fn check_and_merge_mask_escaped_cut_and_wide_text() {
    let project = Project::new();
    let failure = "<failure message='hf_madeUp&lt;0123&amp;456&quot;789'/>";
    project
        .write("r.xml", format!("<testsuite><testcase name='t'>{failure}</testcase></testsuite>"));
    project.write("wide.txt", TOKEN.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let cell = serde_json::json!({"cell": "c", "passed": false, "reason": "hf_madeUp<0…", "files": ["r.xml", "wide.txt"]});
    project.write("cells.jsonl", cell.to_string());
    assert_none_printed(
        with_secrets(&project, "check r.xml cells.jsonl --entry e --out checked/r.json").exits(1),
    );
    assert_none_in(&project.path("checked"));

    project.write("m.yaml", "entries: [{name: e, command: [sh, -c, 'cat r.xml; false']}]");
    project
        .owlet("run --gpus none --matrix m.yaml --shard 1/1 --out shard/r.json")
        .exits(1)
        .says(TELLTALE);
    assert_none_printed(with_secrets(&project, "merge shard/r.json --out merged/r.json").exits(1));
    assert_none_in(&project.path("merged"));
}
