//! What a dry run writes, and what is refused before anything runs.

use super::*;

#[test]
fn a_dry_run_needs_nothing_but_the_library() {
    let project = Project::new();
    let mut all = made::solutions(7, ["A", "B", "C"]);
    made::only_for(&mut all[1], made::predicate("CUCount", 64));
    all[2]["problemType"]["mxBlockA"] = 32.into();
    made::write(&project.path("lib"), "HH", &all);
    let dry = "rocjitsu --workload sweep --library-dir lib --dry-run";
    project
        .owlet(&format!("{dry} --reports any"))
        .exits(0)
        .says("swept as they are")
        .says("Planned 6 problems");
    insta::assert_snapshot!(project.read("any/plan.jsonl") + &project.read("any/left-out.jsonl"));

    project
        .write("gfx950.json", CONFIG)
        .owlet(&format!("{dry} --config gfx950.json --reports one"))
        .exits(0);
    assert_eq!(lines(&project, "one/plan.jsonl").len(), 3);
    assert!(project.read("one/left-out.jsonl").contains("it is for gfx950, 64 CUs"));

    project.owlet(&format!("{dry} --solution 7 --size 3x4x5 --reports input")).exits(0);
    insta::assert_snapshot!(project.read("input/input.yaml"));
}

#[test]
fn mistakes_are_named_before_anything_runs() {
    let project = machine_with(&["A"]);
    project.write("bad.memory", "{}");
    let mistakes = [
        ("--target gfx942", "it has those of gfx950, so check --target"),
        ("--target mi300", "--target mi300 is no name like gfx950"),
        ("--solution 9", "has the index 9"),
        ("--known 17", "--known 17: name a key"),
        ("--shard 3/2", "write I/N"),
        ("--budget-minutes 0", "give a positive number"),
        ("--case 3", "a sweep samples nothing"),
        ("--memory bad.memory", "bad.memory: it is damaged"),
    ];
    for (flags, message) in mistakes {
        sweep(&project, flags).exits(2).says(message);
        assert!(project.read("launches").is_empty() && !project.path("out").exists(), "{flags}");
    }
    project
        .owlet("rocjitsu --workload sweep --dry-run --reports out")
        .exits(2)
        .says("needs --library-dir");
    project
        .owlet("rocjitsu --budget-minutes 5 --dry-run --reports out")
        .exits(2)
        .says("need --workload sweep");

    let shard = std::fs::read(made::path(&project.path("lib"), "A")).unwrap();
    project.write("lib/TensileLibrary_A_gfx950.dat", &shard[..100]);
    sweep(&project, "").exits(2).says("setup error: lib/TensileLibrary_A_gfx950.dat is cut off");
}

#[test]
#[ignore = "needs the reference data"]
fn a_real_library_is_planned_for_a_target_without_a_profile() {
    let project = Project::new();
    let keys = ["7.1.1", "7.2.4"].map(|version| {
        let library = support::reference(&format!("sweep/{version}"));
        let flags =
            format!("--library-dir {} --target gfx908 --reports {version}", library.display());
        project
            .owlet(&format!("rocjitsu --workload sweep --dry-run {flags}"))
            .exits(0)
            .says("174 problems");
        let plan = lines(&project, &format!("{version}/plan.jsonl"));
        std::collections::BTreeSet::from_iter(plan.iter().map(|line| line["key"].to_string()))
    });
    assert!(keys[0].len() == 58 && keys[0] == keys[1]);
}
