//! The sweep as a suite, each night on a runner that has nothing but the history branch.

use std::process::Stdio;

use eval_model::{FailureKind, Record, Status, Verdict};
use rustix::process::{Pid, Signal, kill_process};

use super::*;

const RACE: &str = "race/ds_write_b64+ds_read_b64";
const NIGHTLY: &str = "nightly --gpus none --remote remote.git";
const MEMORY: &str = "sweeps/races/sweep.memory";

fn configure(project: &Project, settings: &str) {
    let suite = "{matrix: matrix.yaml, retention: {runs: 1}}";
    let keys = format!("workload: sweep, config: gfx950.json, library_dir: lib, {settings}");
    project.write("config/owlet.yaml", format!("suites: {{races: {suite}}}"));
    project.write("matrix.yaml", format!("entries:\n- name: sweep\n  rocjitsu: {{{keys}}}\n"));
    project.git("init -q --bare remote.git");
}

#[track_caller]
fn night(project: &Project, night: i64, exit: i32) -> Record {
    let _ = std::fs::remove_dir_all(project.path(".owlet"));
    project.write("launches", "").owlet_on(night, NIGHTLY).exits(exit);
    project.record(".owlet/records/races.json")
}

fn cells(record: &Record, verdict: Verdict) -> Vec<&str> {
    let rows = record.rows.iter().filter(|row| row.verdict == verdict);
    rows.map(|row| row.cell.as_deref().unwrap_or("*")).collect()
}

fn reason(record: &Record) -> &str {
    &record.rows.iter().find(|row| row.verdict == Verdict::Fail).unwrap().reasons[0]
}

fn on_branch(project: &Project) -> String {
    project.git("-C remote.git ls-tree -r --name-only ci-results")
}

#[test]
fn a_failure_outlasts_new_builds_broken_nights_and_pruning_until_it_passes() {
    let project = machine();
    let with = |first: u32, last: &[&str]| {
        build(&project, &[("A", solutions(first, &["A", "B"])), ("B", solutions(first + 2, last))]);
    };
    configure(&project, "");
    with(0, &["C", "D race 2 2 9"]);
    let first = night(&project, 0, 1);
    assert_eq!(
        [Verdict::Fail, Verdict::Pass, Verdict::Skip].map(|it| cells(&first, it)),
        [[RACE], ["shard/A"], ["shard/B"]]
    );
    shell(&project, first.rows[0].reproduce.as_ref().unwrap()).exits(1);
    let files = on_branch(&project);
    assert!(
        files.contains(MEMORY) && files.contains("bench-excerpt.log") && !files.contains("update"),
        "{files}"
    );

    project.write("lib/TensileLibrary_A_gfx950.dat", "");
    for day in 1..=2 {
        assert_eq!(night(&project, day, 2).rows[0].failure, Some(FailureKind::Machine));
    }
    with(20, &["C"]);
    assert!(reason(&night(&project, 3, 1)).contains("1 vanished from the build"));

    with(40, &["D race 2 2 9", "C"]);
    configure(&project, "budget_minutes: 0.000001");
    night(&project, 4, 1);
    assert_eq!(project.read("launches"), "42:2x2x9\n");
    project
        .owlet("report .owlet/records/races.json")
        .says("Proven earlier: 3")
        .says("Oldest proof: 1 day");

    with(60, &["C", "D"]);
    configure(&project, "");
    let fixed = night(&project, 5, 0);
    assert_eq!(
        (cells(&fixed, Verdict::Pass), fixed.status()),
        (vec![RACE, "shard/A", "shard/B"], Status::Passing)
    );
    assert_eq!(
        project.json(".owlet/site/status.json")["owlet"]["suites"]["races"]["state"],
        "passing"
    );
    assert_eq!(night(&project, 6, 0).rows.len(), 2);
}

#[test]
fn a_known_key_or_group_closes_its_failure() {
    let project = machine_with(&["A", "B race", "C crash"]);
    configure(&project, "");
    let first = night(&project, 0, 1);
    let key = &first.rows[0].details["sweep_group"]["keys"][0];
    configure(&project, &format!("known: {{{key}: tracked, {RACE}: tracked too}}"));
    assert_eq!(night(&project, 1, 0).status(), Status::Passing);
    assert!(!project.read("launches").contains("2:"));
    assert_eq!(
        project.json(".owlet/site/status.json")["owlet"]["suites"]["races"]["state"],
        "passing"
    );
}

#[test]
fn a_night_that_leaves_problems_unproven_is_partial_and_shows_its_coverage() {
    let project = machine();
    let mut grouped = solutions(2, &["C", "D"]);
    grouped.iter_mut().for_each(|it| it["problemType"]["groupedGemm"] = true.into());
    build(&project, &[("A", solutions(0, &["A", "B"])), ("B", grouped.clone())]);
    configure(&project, "budget_minutes: 0.000001");
    let told = "sweep: 4 solutions: 2 proven in this build, 2 never run";
    project.owlet_on(0, NIGHTLY).exits(0).says(told);
    build(
        &project,
        &[("A", solutions(0, &["A", "B"])), ("B", grouped), ("C", solutions(4, &["E"]))],
    );
    let second = night(&project, 3, 0);
    assert_eq!(
        (second.status(), cells(&second, Verdict::Skip)),
        (Status::Partial, vec!["unproven"])
    );
    let report = project.owlet("report .owlet/records/races.json").stdout;
    let [start, end] = ["### Solution sweep", "### Stages"].map(|it| report.find(it).unwrap());
    insta::assert_snapshot!(&report[start..end]);
    let page = project.read(".owlet/site/suites/races/index.html");
    assert!(
        ["id=\"sweep\"", "f16*f16&gt;f16 NT grouped", "3 days"].iter().all(|it| page.contains(it)),
        "{page}"
    );
    let front = project.read(".owlet/site/index.html");
    let card = front.lines().find(|line| line.contains("proven in this build")).unwrap();
    insta::assert_snapshot!("card", card);
}

fn eight(does: &str) -> Vec<Value> {
    let names = Vec::from_iter((0..8).map(|n| format!("N{n}x {does}")));
    solutions(0, &Vec::from_iter(names.iter().map(String::as_str)))
}

#[test]
fn shards_of_a_run_share_the_sweep_and_one_bug_stays_one_item() {
    let project = machine();
    build(&project, &[("A", eight("race 1 1 3")), ("B", solutions(8, &["P", "Q", "R", "S"]))]);
    configure(&project, "");
    let sharded = |day: i64, shards: &[u32]| {
        for shard in shards {
            let flags = format!("--shard {shard}/2 --out {day}/{shard}/record.json");
            project.owlet_on(day, &format!("run --gpus none --remote remote.git {flags}"));
        }
        let records =
            Vec::from_iter(shards.iter().map(|it| format!("{day}/{it}/record.json"))).join(" ");
        project.owlet_on(day, &format!("merge {records} --out {day}/record.json"));
        project
            .owlet_on(day, &format!("publish --results {day}/record.json --remote remote.git"))
            .exits(0);
        project.record(&format!("{day}/record.json"))
    };
    let first = sharded(0, &[1, 2]);
    assert_eq!([Verdict::Fail, Verdict::Pass].map(|it| cells(&first, it)), [[RACE], ["shard/B"]]);
    assert!(reason(&first).contains("8 solutions (8 failed)"), "{}", reason(&first));
    project.owlet("report 0/record.json").says("Proven in this build: 4").says("Parts: 2 of 2");
    project
        .owlet("run --gpus none --only sweep/part=2-of-2 --dry-run")
        .exits(0)
        .says("--shard=2-of-2");

    build(&project, &[("A", eight("pass"))]);
    let half = sharded(1, &[1]);
    assert_eq!(cells(&half, Verdict::Skip), [RACE]);
    // Tonight is not split, and goes on from what both parts remembered.
    configure(&project, "budget_minutes: 0.000001");
    assert!(reason(&night(&project, 2, 1)).contains("not passed since failing"));
    configure(&project, "parts: 3");
    assert_eq!(cells(&night(&project, 3, 0), Verdict::Pass), [RACE, "shard/A"]);
}

#[test]
fn a_part_that_dies_clears_no_failure() {
    let project = machine();
    let mut all = eight("pass");
    all[0]["does"] = "race".into();
    build(&project, &[("A", all)]);
    configure(&project, "parts: 2");
    project.write("config/owlet.yaml", "suites: {races: {matrix: matrix.yaml}}");
    night(&project, 0, 1);
    project.script("bin/python3", r#"grep -q 'index: 0$' "$6" && kill -9 $PPID; cp "$6" "$5""#);
    let second = night(&project, 1, 1);
    assert_eq!(cells(&second, Verdict::Fail), ["*"]);
    assert!(project.git("-C remote.git show ci-results:findings/races.json").contains(RACE));
}

#[test]
fn an_interrupted_night_is_published_with_what_it_proved() {
    let project = machine();
    let with = |last| {
        build(&project, &[("A", solutions(0, &["A", "B race"])), ("B", solutions(2, &[last]))])
    };
    with("C hang");
    configure(&project, "");
    let mut owlet = project.command(NIGHTLY);
    let mut owlet = owlet.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    support::eventually("a solution hangs", || project.path("hanging").exists());
    kill_process(Pid::from_child(&owlet), Signal::INT).unwrap();
    owlet.wait().unwrap();
    project.owlet(&format!("{NIGHTLY} --from .owlet"));

    let memory = project
        .program("git")
        .args(["-C", "remote.git", "show", &format!("ci-results:{MEMORY}")])
        .output();
    project.write("memory", memory.unwrap().stdout);
    sweep(&project, "--memory memory --dry-run")
        .says("1 proven in this build, 1 never run, 1 failing");
}

#[test]
fn a_failure_that_never_reached_the_memory_is_taken_from_the_record() {
    let project = machine_with(&["A", "B race"]);
    configure(&project, "");
    project.owlet_on(0, &format!("{NIGHTLY} --no-publish")).exits(1);
    std::fs::remove_dir_all(project.path(".owlet/records/files")).unwrap();
    project.owlet_on(0, &format!("{NIGHTLY} --from .owlet")).exits(1);
    assert!(!on_branch(&project).contains(MEMORY));

    build(&project, &[("A", solutions(0, &["A"]))]);
    assert!(reason(&night(&project, 1, 1)).contains("1 vanished from the build"));
}

#[test]
fn a_damaged_memory_or_an_unreadable_history_stops_the_sweep() {
    let project = machine_with(&["A"]);
    configure(&project, "");
    night(&project, 0, 0);
    project.git("clone -q -b ci-results remote.git copy");
    project.write(&format!("copy/{MEMORY}"), "damage").git("-C copy commit -qam damage");
    project.git("-C copy push -q");
    assert!(reason(&night(&project, 1, 2)).contains("sweep.memory: it is damaged"));
    assert_eq!(project.git(&format!("-C remote.git show ci-results:{MEMORY}")), "damage");

    project
        .owlet("nightly --gpus none --remote gone.git")
        .exits(2)
        .says("cannot run while the history is unreadable");
}

#[test]
fn the_deadline_follows_the_budget_and_mistakes_are_found_by_validate() {
    let project = machine_with(&["A"]);
    for (settings, seconds) in [("budget_minutes: 120", 10_800), ("", 82_800)] {
        configure(&project, settings);
        assert_eq!(night(&project, seconds, 0).jobs[0].timeout_sec, seconds as u64);
    }
    let sweep = "rocjitsu: {workload: sweep, config: c, library_dir: lib";
    let mistakes = [
        ("rocjitsu: {workload: sweep, config: c}".to_owned(), "needs `library_dir`"),
        ("rocjitsu: {config: c, budget_minutes: 5}".to_owned(), "needs `workload: sweep`"),
        (format!("{sweep}, count: 5}}"), "remove `count`"),
        (
            format!("{sweep}, parts: 0}}"),
            "`parts` of `rocjitsu` must be a whole number from 1 to 256",
        ),
        (format!("{sweep}, budget_minutes: soon}}"), "a positive number of minutes"),
        (format!("{sweep}, known: {{94764: why}}}}"), "`known` lists `94764`"),
        (
            format!("{sweep}, budget_minutes: 60}}\n  timeout_sec: 3600"),
            "within its `budget_minutes`",
        ),
        (format!("{sweep}}}\n  rotating: {{count: 3}}"), "cannot be `rotating`"),
        (format!("{sweep}}}\n  for_each: {{part: [1, 2]}}"), "write `parts: N`"),
    ];
    for (entry, message) in mistakes {
        project.write("matrix.yaml", format!("entries:\n- name: sweep\n  {entry}\n"));
        project.owlet("validate").exits(2).says("matrix.yaml:").says(message);
    }
}

#[test]
fn the_examples_matrix_sweeps_the_library_that_its_stages_fetch() {
    let project = machine_with(&["A", "B"]);
    let configs = ".races/rocm-systems/emulation/rocjitsu/configs";
    project
        .copy(&repository().join("config/examples/races"), "config/examples/races")
        .write("config/examples/races/setup.sh", "")
        .copy(&project.path("lib"), ".races/rocm/lib/hipblaslt/library")
        .write(&format!("{configs}/gfx950_mi355x_kmd.json"), CONFIG)
        .script(".races/build/tools/rocjitsu/rocjitsu", r#"exec rocjitsu "$@""#);
    let config = "--config config/examples/races/owlet.yaml";
    project
        .owlet(&format!("run {config} --suite sweep-gfx950 --gpus none --out run.json"))
        .exits(0);
    assert_eq!(cells(&project.record("run.json"), Verdict::Pass), ["shard/A"]);
}

#[test]
#[ignore = "needs the Slurm cluster"]
fn slurm_runs_each_part_as_a_batch_job_with_its_memory() {
    let project = machine();
    build(&project, &[("A", eight("race 1 1 3"))]);
    configure(&project, "parts: 2");
    let conf = format!("{}/etc/slurm.conf", support::component("OWLET_TEST_SLURM"));
    let night = || {
        let mut owlet = project.command("nightly --executor slurm --remote remote.git");
        owlet.env("SLURM_CONF", &conf).finish().exits(1);
        project.record(".owlet/records/races.json")
    };
    assert!(reason(&night()).contains("8 solutions (8 failed)"));
    project.write("launches", "");
    assert_eq!(night().jobs.iter().filter(|job| job.node.is_some()).count(), 2);
    assert!(project.read("launches").lines().next().unwrap().contains(":1x1x3"));
}
