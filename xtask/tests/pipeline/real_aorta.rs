//! The real aorta 0.3.0 on a CPU workload, and its real files.

use std::process::Command;

use crate::support::{Finish, Project, component, reference, repository};
use crate::verdicts;

const MATRIX: &str = "config/ci/nightly_eval_matrix.yaml";
const RECORD: &str = ".owlet/records/nightly.json";

fn checkout(recipes: &[&str]) -> Project {
    let project = Project::new();
    project.copy(&repository().join("fixtures/aorta"), ".");
    entries(&project, recipes);
    project
}

fn entries(project: &Project, recipes: &[&str]) {
    let entry = |recipe: &&str| {
        let timeout = if *recipe == "hang" { 5 } else { 300 };
        format!(
            "  - {{name: {recipe}, recipe: recipes/{recipe}.yaml, min_gpus: 0, timeout_sec: {timeout}}}\n"
        )
    };
    project.write(
        MATRIX,
        format!("version: 1\nentries:\n{}", recipes.iter().map(entry).collect::<String>()),
    );
}

fn owlet(project: &Project, arguments: &str) -> Command {
    let mut command = project.command(arguments);
    command.env(
        "PATH",
        format!("{}/bin:{}", component("OWLET_TEST_AORTA"), std::env::var("PATH").unwrap()),
    );
    command.env("PYTHONPATH", project.path("plugin"));
    command
}

#[test]
#[ignore = "needs the real aorta"]
fn from_a_first_record_to_a_red_night_that_aortas_dashboard_reads() {
    let project = checkout(&["pass"]);
    owlet(&project, "nightly").finish().exits(0).says("2 recorded");
    assert_eq!(project.json(RECORD)["build"]["amd_aorta_version"], "0.3.0");
    owlet(&project, "refresh-baselines").finish().exits(0).says("checksum: equal 805405026.0");
    owlet(&project, "nightly").finish().exits(0).says("2 passed");

    entries(&project, &["pass", "fail", "error", "nan", "hang", "absent"]);
    let red = owlet(&project, "nightly").env("CPU_DEMO_SEED", "2").finish().exits(1);
    red.says("metric 'checksum' 4061178429.0 != expected 805405026.0")
        .says("demo: output mismatch at step 2")
        .says("timed out (5s)");
    let expected = [
        "pass::baseline-local fail",
        "pass::large fail",
        "fail::baseline-local record",
        "fail::wrong-output fail",
        "error::baseline-local record",
        "error::no-device fail",
        "error::crash fail",
        "nan::baseline-local fail",
        "hang fail",
        "absent fail",
    ];
    assert_eq!(verdicts(&project.record(RECORD)), expected);

    let aorta = component("OWLET_TEST_AORTA");
    let mut theirs = project.program(format!("{aorta}/bin/python3"));
    theirs.arg(format!("{aorta}/scripts/ci/gen_dashboard.py")).args([
        "--results-dir",
        ".owlet/history/results",
        "--out-dir",
        "theirs",
    ]);
    theirs.finish().exits(0);
    assert_eq!(project.json("theirs/data.json").as_array().unwrap().len(), 3);
    let latest = &project.json("theirs/status.json")["latest"];
    assert_eq!(
        (&latest["status"], &latest["summary"]),
        (&"failing".into(), &project.json(RECORD)["summary"])
    );
    assert!(project.read("theirs/index.html").contains("wrong-output"));
}

#[test]
#[ignore = "needs the real aorta"]
fn checksums_that_the_real_runner_averages_or_drops_do_not_pass() {
    let project = checkout(&["trials"]);
    let cell = |name, second| {
        let config = format!("{{metrics_by_trial: [{{checksum: 99}}, {{checksum: {second}}}]}}");
        format!(
            "{{name: {name}, mitigations: [none], environment: local, workload_config: {config}}}"
        )
    };
    let cells = [cell("differs", "101"), cell("dropped", "nan")].join(", ");
    project.write(
        "recipes/trials.yaml",
        format!("{{schema_version: 1, ticket: T, workload: cpu_demo, trials: 2, steps: 1, cells: [{cells}]}}"),
    );
    let gates = "trials::differs: {metrics: {checksum: {value: 100}}}, trials::dropped: {metrics: {checksum: {value: 99}}}";
    project.write("config/ci/regression_baselines.yaml", format!("baselines: {{{gates}}}"));
    owlet(&project, "run")
        .finish()
        .exits(1)
        .says("differs between trials")
        .says("absent or not finite in 1 passing trial");
}

#[test]
#[ignore = "needs the reference data"]
fn aortas_own_files_load_unchanged() {
    let project = Project::new();
    project
        .copy(&reference("aorta/data/real/config"), "config/ci")
        .copy(&reference("aorta/data/real/results"), "results");
    project.owlet("validate").exits(0).says("10 jobs, 16 baselines");
    project.owlet("run --gpus none --out r.json").exits(1).says("no matrix entry ran");

    project.owlet("dashboard --results-dir results --out-dir site").exits(0);
    assert_eq!(
        project.json("site/data.json").as_array().unwrap().last(),
        Some(&project.json("results/2026-11-28.json"))
    );
    project.owlet("compare results/2026-08-03.json results/2026-11-28.json").exits(0).says("rocm");
    project.owlet("refresh-baselines --from results/2026-11-28.json").exits(0);
    project
        .owlet("refresh-baselines --from results/2026-10-14.json")
        .exits(1)
        .says("no matrix entry ran");
}
