//! A sweep by hand that is cut short, and goes on from its memory file.

use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use super::*;

/// It allows the one batch that always runs.
const ONE_BATCH: &str = "--memory memory --budget-minutes 0.000001";

fn total(project: &Project) -> Value {
    project.json("out/summary.json")["total"].clone()
}

#[test]
fn short_nights_cover_everything_and_a_new_build_proves_nothing() {
    let project = machine();
    build(&project, &[("A", solutions(0, &["A"])), ("B", solutions(1, &["B"]))]);
    let night = || {
        let told = sweep(&project, ONE_BATCH).exits(0).stdout;
        (project.read("launches").trim().to_owned(), told.contains("Partial"))
    };
    let (ran, partial): (Vec<_>, Vec<_>) = (0..6).map(|_| night()).unzip();
    assert_eq!(ran, ["0:33x17x25", "1:33x17x25", "0:32x16x64", "1:32x16x64", "0:1x1x1", "1:1x1x1"]);
    assert_eq!(partial, [true, true, true, true, true, false]);

    build(
        &project,
        &[("A", solutions(5, &["A"])), ("B", solutions(6, &["B"])), ("C", solutions(7, &["C"]))],
    );
    assert_eq!(night(), ("7:33x17x25".into(), true));
    assert_eq!([&total(&project)["proven_in_build"], &total(&project)["proven_earlier"]], [1, 2]);
}

#[test]
fn shards_of_a_sweep_share_one_memory_file() {
    let project = machine_with(&["A", "B", "C", "D", "E", "F"]);
    sweep(&project, "--memory memory --shard 1/2").exits(0);
    let first = outcomes(&project).len();
    sweep(&project, "--memory memory --shard 2/2").exits(0);
    assert_eq!(first + outcomes(&project).len(), 6);
    sweep(&project, "--memory memory --dry-run").exits(0);
    assert_eq!(total(&project)["proven_in_build"], 6);
}

fn start(project: &Project) -> Child {
    let mut owlet = project.command(&format!("{SWEEP} --memory memory --reports out"));
    let owlet = owlet.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    support::eventually("a solution hangs", || project.path("hanging").exists());
    owlet
}

#[test]
fn an_interrupt_keeps_the_proofs_and_the_race_that_was_being_isolated() {
    let project = machine();
    let mut tainted = solutions(2, &["C", "D"]);
    // The client takes a batch in the order of the plan.
    build(&project, &[("A", solutions(0, &["A", "B"])), ("B", tainted.clone())]);
    sweep(&project, "--dry-run").exits(0);
    let first =
        lines(&project, "out/plan.jsonl")[2]["solution_index"].as_u64().unwrap() as usize - 2;
    (tainted[first]["does"], tainted[1 - first]["does"]) = ("race".into(), "hang".into());
    build(&project, &[("A", solutions(0, &["A", "B"])), ("B", tainted)]);
    std::fs::remove_dir_all(project.path("out")).unwrap();

    let mut owlet = start(&project);
    kill_process(Pid::from_child(&owlet), Signal::INT).unwrap();
    assert_eq!(owlet.wait().unwrap().code(), Some(2));
    assert_eq!(project.json("out/summary.json")["ending"], "unfinished");
    assert!(project.read("out/summary.md").contains("in a batch, not isolated"));
    sweep(&project, "--memory memory --dry-run")
        .exits(0)
        .says("2 proven in this build, 1 never run, 1 failing");
}

#[test]
fn the_memory_is_saved_while_the_sweep_runs() {
    let project = machine();
    build(&project, &[("A", solutions(0, &["A", "B"])), ("B", solutions(2, &["C hang"]))]);
    let mut owlet = start(&project);
    support::eventually("the memory is saved", || project.path("memory").exists());
    project
        .owlet(&format!("{SWEEP} --memory memory --dry-run --reports look"))
        .exits(0)
        .says("2 proven in this build");
    kill_process(Pid::from_child(&owlet), Signal::TERM).unwrap();
    owlet.wait().unwrap();
}
