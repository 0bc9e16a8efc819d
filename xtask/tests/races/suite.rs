//! The `rocjitsu` entry, night after night.

use eval_model::{FailureKind, Record, Status, Verdict};
use serde_json::json;
use support::Finish;

use super::*;

/// The first night's seed.
const SEED: &str = "seed-204540000";

fn configure(project: &Project, entry: &str) {
    project.write("config/owlet.yaml", "suites: {races: {matrix: matrix.yaml, advisory: true}}");
    project.write("matrix.yaml", format!("entries:\n- name: gemms\n  {entry}\n"));
}

fn search(project: &Project, settings: &str) {
    configure(
        project,
        &format!(
            "rotating: {{count: 3}}\n  env: {{MODE: a b}}\n  rocjitsu: {{config: gfx950.json, {settings}}}"
        ),
    );
}

#[track_caller]
fn night(project: &Project, night: i64, exit: i32) -> Record {
    project.owlet_on(night, "nightly --gpus none").exits(exit);
    project.record(".owlet/records/races.json")
}

fn cells(record: &Record, verdict: Verdict) -> Vec<String> {
    record
        .rows
        .iter()
        .filter(|row| row.verdict == verdict)
        .filter_map(|row| row.cell.clone())
        .collect()
}

/// A kernel that races on the shape of one case of the first night, and on no other.
fn racy_shape(project: &Project) -> String {
    project
        .owlet(&format!("rocjitsu --dry-run --seed {} --case 2 --reports peek", &SEED[5..]))
        .exits(0);
    let problem = project.json("peek/case-0002/problem.json");
    format!(
        r#"[ "$MODE $M $N $K" = "a b {} {} {}" ] && race; pass"#,
        problem["M"], problem["N"], problem["K"]
    )
}

#[test]
fn a_fault_of_the_first_seed_stays_red_until_it_is_fixed() {
    let project = machine("");
    project.write("behaviour.sh", racy_shape(&project));
    search(&project, "workers: 2");
    let culprit = format!("{SEED}/case-0002");
    assert_eq!(cells(&night(&project, 0, 1), Verdict::Fail), [&*culprit]);

    let second = night(&project, 1, 1);
    assert_eq!(cells(&second, Verdict::Fail), [&*culprit]);
    assert_eq!(
        cells(&second, Verdict::Pass),
        [1, 2, 3].map(|n| format!("seed-204550000/case-000{n}"))
    );
    let row = &second.rows[0];
    let kept = row.files.iter().find(|file| file.ends_with("race.log")).unwrap();
    assert!(
        project
            .git(&format!("-C .owlet/history.git show ci-results:{}/{kept}", second.files_dir()))
            .contains("END_RACE")
    );
    let replay = || {
        project
            .program("sh")
            .env("TMPDIR", project.path(""))
            .args(["-c", row.reproduce.as_ref().unwrap()])
            .finish()
    };
    replay().exits(1).says("failed case-0002").says("race reported");

    project.write("behaviour.sh", "pass");
    replay().exits(0);
    assert!(cells(&night(&project, 2, 0), Verdict::Pass).contains(&culprit));
    assert_eq!(night(&project, 3, 0).rows.len(), 3);
}

#[test]
fn a_night_that_breaks_or_is_cut_short_loses_no_failure() {
    let project = machine("race; pass");
    search(&project, "");
    let first = cells(&night(&project, 0, 1), Verdict::Fail);

    project.write("gfx950.json", "{");
    let broken = night(&project, 1, 2);
    assert_eq!(
        (broken.status(), broken.rows[0].failure),
        (Status::Broken, Some(FailureKind::Machine))
    );
    assert!(broken.rows[0].reasons[0].contains("gfx950.json is not valid JSON"));

    // The first carried case passes, and the driver dies on the second.
    project
        .write("gfx950.json", CONFIG)
        .write("behaviour.sh", "[ $id = case-0001 ] && pass || kill -9 $PPID");
    assert_eq!(cells(&night(&project, 2, 1), Verdict::Pass), first[..1]);

    project.write("behaviour.sh", "case $dir in */seed-*) race;; esac; pass");
    assert_eq!(cells(&night(&project, 3, 1), Verdict::Fail), first[1..]);
}

#[test]
fn failures_past_the_cap_wait_their_turn_and_known_ones_rest() {
    let project = machine("race; pass");
    search(&project, "");
    let first = cells(&night(&project, 0, 1), Verdict::Fail);
    project.write("behaviour.sh", "pass");
    search(&project, &format!("carry: 1, known: {{{}: tracked}}", first[0]));
    let carried = |record: &Record| {
        cells(record, Verdict::Pass)
            .into_iter()
            .filter(|cell| cell.starts_with(SEED))
            .collect::<Vec<_>>()
    };

    let second = night(&project, 1, 0);
    assert_eq!((carried(&second), second.status()), (first[1..2].to_vec(), Status::Partial));
    let third = night(&project, 2, 0);
    assert_eq!((carried(&third), third.status()), (first[2..].to_vec(), Status::Passing));
}

#[test]
fn a_record_holds_the_revision_the_device_and_the_change_in_kernels() {
    let project = machine("pass");
    configure(&project, "rocjitsu: {config: gfx950.json, count: 2, revision: 6f5d965}");
    let first = night(&project, 0, 0);
    assert_eq!(cells(&first, Verdict::Record), ["case-0001", "case-0002"]);
    assert_eq!(
        (&*first.toolchain["rocjitsu"], first.machine.device.as_deref()),
        ("6f5d965", Some("emulated gfx950 (0x75a0)"))
    );

    project.write("behaviour.sh", "[ $id = case-0002 ] && kernel=Cijk_new; pass");
    let details = &night(&project, 1, 0).jobs[0].details["rocjitsu"];
    assert_eq!(details["kernels"], json!(["Cijk_f8_r", "Cijk_new"]));
    assert_eq!(
        details["kernels_change"],
        json!({"since": "2026-01-01", "gained": ["Cijk_new"], "lost": ["Cijk_bf16_r"]})
    );
}

#[test]
fn mistakes_in_the_entry_are_found_by_validate() {
    let project = Project::new();
    let mistakes = [
        ("rocjitsu: {}", "needs `config`"),
        ("rocjitsu: {config: c, worker: 2}", "`workers`"),
        ("rocjitsu: {config: c, count: 0}", "`count` of `rocjitsu` must be a whole number from 1"),
        ("rocjitsu: {config: c, workload: smok}", "must be `random-gemms`, `smoke` or `sweep`"),
        ("rocjitsu: {config: c, carry: 3}", "need `rotating`"),
        ("rocjitsu: {config: c, seed: 3}\n  rotating: {count: 1}", "`rotating` chooses the seed"),
        (
            "rocjitsu: {config: c, known: {case-7: why}}\n  rotating: {count: 1}",
            "`known` lists `case-7`",
        ),
    ];
    for (entry, message) in mistakes {
        configure(&project, entry);
        project.owlet("validate").exits(2).says("matrix.yaml:3").says(message);
    }
}

/// Its stages run for real, against a git, a CMake and a Python that install the stand-ins.
#[test]
fn the_example_sets_up_and_runs_each_workload() {
    let project = machine("pass");
    project
        .copy(&repository().join("config/examples/races"), "config/examples/races")
        .write("rocm/bin/amdclang++", "");
    let source = ".races/rocm-systems/emulation/rocjitsu/configs";
    project.script(
        "bin/git",
        &format!("case $* in *checkout*) mkdir -p {source}; cp gfx950.json {source}/gfx950_mi355x_kmd.json;; esac"),
    );
    project.script(
        "bin/cmake",
        "mkdir -p .races/build/tools/rocjitsu; cp bin/rocjitsu .races/build/tools/rocjitsu",
    );
    project.script(
        "bin/python3",
        r#"case $* in
          *install_rocm*) cp -R rocm .races/rocm;;
          *gentest*) cp "$6" "$5";;
          *"tensilelite run"*) printf '[rocjitsu] Kernel dispatch: "k" symbol="k"\n[rocjitsu] mfma detected\n,PASSED,\n';;
        esac"#,
    );
    let run = |flags: &str| {
        let mut owlet = project.command(&format!(
            "run --config config/examples/races/owlet.yaml --gpus none --out run.json {flags}"
        ));
        owlet.env("UPSTREAM_RUN_ID", "7").finish().exits(0);
        project.record("run.json")
    };
    project.owlet("validate --config config/examples/races/owlet.yaml").exits(0);
    let record = run("--suite races-gfx950 --set count=4 --set seed=9 --set seed_count=2");
    let stages: Vec<_> = record.stages.iter().map(|stage| stage.name.as_str()).collect();
    assert_eq!(
        stages[..4],
        ["fetch the library", "fetch rocjitsu", "configure rocjitsu", "build rocjitsu"]
    );
    assert!(record.advisory && record.rows.len() == 6);
    assert_eq!(run("--suite smoke-gfx950").rows.len(), 2);
}

#[test]
fn each_case_is_told_with_its_three_times_while_the_suite_still_runs() {
    let project =
        machine(r#"[ "$id" = case-0001 ] || until [ -e "$HOME/go" ]; do sleep 0.05; done; pass"#);
    configure(&project, "timeout_sec: 90\n  rocjitsu: {config: gfx950.json, count: 2}");
    let log = std::fs::File::create(project.path("ci.log")).unwrap();
    let mut owlet = project.command("run --gpus none --out r.json");
    let mut owlet = owlet.stdout(std::process::Stdio::null()).stderr(log).spawn().unwrap();
    support::eventually("the first case is told", || project.read("ci.log").contains("case-0001"));
    project.write("go", "");
    assert!(owlet.wait().unwrap().success());
    let log = project.read("ci.log");
    let cases = log.lines().filter(|line| line.contains("case-"));
    let shapes = cases.map(|line| {
        line.split(' ').filter(|word| !word.contains('.')).collect::<Vec<_>>().join(" ")
    });
    let told = |n| format!("  gemms: passed case-000{n} [{n}/2] (total s, conversion s, bench s)");
    assert_eq!(shapes.collect::<Vec<_>>(), [1, 2].map(told));
}

#[test]
fn a_jobs_progress_is_masked_and_never_a_workflow_command() {
    let project = Project::new();
    let lines = r#"printf '::error::a\n##[error]b\rc\n%s\n%.12s' "$HF_TOKEN" "$HF_TOKEN""#;
    project.script("job", &format!(r#"{lines} > "$OWLET_OUT/owlet-progress.txt""#));
    configure(&project, "command: [./job]");
    let mut owlet = project.command("run --gpus none --out r.json");
    let told = owlet.env("HF_TOKEN", "hf_0123456789abcdefghij").finish().exits(0).stderr;
    let told: Vec<_> = told.lines().filter_map(|line| line.strip_prefix("  gemms: ")).collect();
    assert_eq!(told, ["::error::a", "## [error]b\u{fffd}c", "REDACTED"]);
}
