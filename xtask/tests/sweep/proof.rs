//! No solution passes without proof, and what fails is isolated and shrunk.

use super::*;

#[test]
fn sound_solutions_pass_in_batches_and_leave_no_logs() {
    let names: Vec<_> = (0..40).map(|n| format!("N{n}x")).collect();
    let project = machine_with(&Vec::from_iter(names.iter().map(String::as_str)));
    sweep(&project, "--workers 2").exits(0).says("40 solutions: 40 proven in this build;");
    assert_eq!(
        (project.read("launches").lines().count(), outcomes(&project)),
        (6, vec!["passed".into(); 40])
    );
    assert!(project.json("out/summary.json")["partial"].is_null());
    assert!(!project.path("out/launch-000001").exists());
}

#[test]
fn each_way_of_not_proving_is_caught_and_harms_no_neighbour() {
    let behaviours = [
        ("refuse", "refused"),
        ("silence", "no-proof"),
        ("other-index", "no-proof"),
        ("other-name", "no-proof"),
        ("other-kernel", "no-proof"),
        ("other-size", "no-proof"),
        ("no-dispatch", "no-proof"),
        ("unchecked", "no-proof"),
        ("allclose", "wrong-numbers"),
        ("nan", "wrong-numbers"),
        ("norm", "wrong-numbers"),
        ("crash", "crash/signal-11"),
        ("dead", "crash/signal-11"),
        ("warn", "diagnostic/unimplemented-instruction-at"),
        ("race", "race/ds_write_b64+ds_read_b64"),
        ("race-of-helper", "race/global_load_dword+v_add_f32"),
    ];
    let project = machine();
    for (does, expected) in behaviours {
        build(&project, &[("A", solutions(0, &["A", &format!("B {does}"), "C", "D"]))]);
        sweep(&project, "").exits(if does == "refuse" { 0 } else { 1 });
        assert_eq!(outcomes(&project), ["passed", expected, "passed", "passed"], "{does}");
        assert_eq!(project.json("out/summary.json")["total"]["proven_in_build"], 3, "{does}");
    }
}

#[test]
fn a_dispatch_of_a_shared_kernel_proves_only_its_own_solution() {
    let project = machine();
    let mut all = solutions(0, &["A", "B no-dispatch", "C"]);
    all[1]["kernelName"] = all[0]["kernelName"].clone();
    build(&project, &[("A", all)]);
    sweep(&project, "").exits(1);
    assert_eq!(outcomes(&project), ["passed", "no-proof", "passed"]);
}

#[test]
fn what_is_not_reached_is_counted_by_reason_and_makes_the_run_partial() {
    let project = machine();
    let mut all = solutions(0, &["A", "B refuse", "C refuse 1 1 64", "D", "E"]);
    made::only_for(&mut all[3], made::predicate("CUCount", 64));
    all[4]["problemType"]["outputAmaxD"] = true.into();
    build(&project, &[("A", all)]);
    sweep(&project, "").exits(0).says(
        "Partial: 4 problems without a pass in this build and 1 solution that cannot be planned",
    );
    let summary = project.json("out/summary.json");
    assert_eq!(
        summary["unreachable"],
        json!({"other_device": {"gfx950, 64 CUs": 1}, "unplanned": {"an amax output": 1}, "refused": {"WorkspaceCheck": 1}})
    );
    assert_eq!(summary["refused"], json!({"WorkspaceCheck": 4}));
}

#[test]
fn races_are_isolated_shrunk_grouped_and_replayed() {
    let project = machine_with(&[
        "A",
        "B race 9 3 17",
        "C race 20 1 40",
        "D",
        "E race 33 17 2 buffer_load_dword v_mov_b32",
    ]);
    let told = project.owlet_on(0, &format!("{SWEEP} --reports out")).exits(1);
    let failed =
        lines(&project, "out/results.jsonl").into_iter().filter(|it| it["outcome"] == "failed");
    let shrunk: BTreeMap<_, _> =
        failed.map(|it| (it["solution_index"].to_string(), it["shrunk"].clone())).collect();
    assert_eq!(json!(shrunk), json!({"1": "9x3x17", "2": "20x1x40", "4": "33x17x2"}));
    assert!(project.read("out/results.jsonl").contains(r#""name":"Cijk_B_MT32x16x8_SK0_WGM8""#));
    let own = |text: String| text.replace(support::OWLET, "owlet");
    insta::assert_snapshot!(own(project.read("out/summary.md")));

    let replay =
        &project.json("out/summary.json")["failures"]["race/ds_write_b64+ds_read_b64"]["replay"];
    let replay = replay.as_str().unwrap();
    told.says(replay);
    project.write("launches", "");
    shell(&project, replay).exits(1).says("Race on LDS byte 8");
    assert_eq!(project.read("launches"), "1:9x3x17\n");
    // The key finds it in the next build, under another index.
    build(&project, &[("A", solutions(70, &["B"]))]);
    shell(&project, replay).exits(0).says("1 proven in this build");
}

#[test]
fn a_flood_of_one_bug_is_one_item_and_only_its_first_are_shrunk() {
    let names: Vec<_> = (0..30).map(|n| format!("N{n}x race 1 1 9")).collect();
    let project = machine_with(&Vec::from_iter(names.iter().map(String::as_str)));
    sweep(&project, "").exits(1).says("30 solutions (30 failed)");
    assert_eq!(project.json("out/summary.json")["failures"].as_object().unwrap().len(), 1);
    let results = lines(&project, "out/results.jsonl");
    assert_eq!(
        (results.len(), results.iter().filter(|it| it["shrunk"] == "1x1x9").count()),
        (30, 4)
    );
}

#[test]
fn a_failure_in_a_batch_stands_though_it_does_not_come_again_alone() {
    let project = machine();
    for (does, group) in [
        ("race", "race/ds_write_b64+ds_read_b64"),
        ("crash", "crash/signal-11"),
        ("nan", "wrong-numbers"),
    ] {
        build(&project, &[("A", solutions(0, &["A", &format!("B {does}-in-batch"), "C"]))]);
        sweep(&project, "").exits(1).says("in a batch, but not alone");
        assert_eq!(outcomes(&project), ["passed", group, "passed"]);
    }
    build(&project, &[("A", solutions(0, &["A race", "B race-in-batch", "C"]))]);
    sweep(&project, "").exits(1).says("2 solutions (2 failed)");
    build(&project, &[("A", solutions(0, &["A", "B warn-in-batch"]))]);
    sweep(&project, "").exits(1).says("2 solutions (2 failed)");
}

#[test]
fn a_hang_is_stopped_and_isolated() {
    let project = machine_with(&["A", "B hang", "C"]);
    sweep(&project, "--timeout 2").exits(1).says("bench timed out after 2 s");
    assert_eq!(outcomes(&project), ["passed", "hang", "passed"]);
}

#[test]
fn a_client_that_runs_no_kernel_is_a_broken_machine_and_opens_no_failure() {
    let project = machine();
    let cases = [
        ("no-mapping", "no usable mapping file"),
        ("dead", "bench exited -11"),
        ("no-dispatch", "missing GEMM dispatch"),
        ("refuse", "it was refused (WorkspaceCheck)"),
    ];
    for (does, message) in cases {
        let shard = |n: u32| solutions(n, &[&format!("N{n}x {does}")]);
        let names: Vec<_> = (0..20).map(|n| format!("S{n}")).collect();
        build(
            &project,
            &Vec::from_iter(names.iter().zip(0..).map(|(name, n)| (name.as_str(), shard(n)))),
        );
        sweep(&project, "--memory memory").exits(2).says("setup error").says(message);
        assert!(!project.path("memory").exists(), "{does}");
        assert!(does == "refuse" || project.read("launches").lines().count() <= 16, "{does}");
    }
    build(&project, &[("A", solutions(0, &["A", "B"]))]);
    project.script("bin/python3", "echo no such type; exit 1");
    sweep(&project, "").exits(2).says("input conversion failed: no such type");
}

#[test]
fn a_known_group_hides_no_other_fault_of_the_same_problem() {
    let (project, known) = (machine(), "race/ds_write_b32+ds_read_b32");
    for (does, group) in [
        ("pass", known),
        ("race", "race/ds_write_b64+ds_read_b64"),
        ("race-in-batch", "race/ds_write_b64+ds_read_b64"),
        ("crash", "crash/signal-11"),
        ("warn", "diagnostic/unimplemented-instruction-at"),
        ("allclose", "wrong-numbers"),
        ("norm", "wrong-numbers"),
        ("other-kernel", "no-proof"),
    ] {
        build(&project, &[("A", solutions(0, &["A", &format!("B racing-{does}"), "C"]))]);
        let flags = format!("--known {known} --known diagnostic/slow-path-at");
        sweep(&project, &flags).exits(i32::from(does != "pass"));
        assert_eq!(outcomes(&project), ["passed", group, "passed"], "{does}");
    }
    sweep(&project, "").exits(1);
    assert_eq!(outcomes(&project), ["passed", known, "passed"]);
}
