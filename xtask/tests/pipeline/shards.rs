//! `--shard` and `merge`.

use crate::support::Project;
use crate::verdicts;

fn sharded(count: u32) -> Project {
    let project = Project::new();
    project.write(
        "m.yaml",
        "entries:
  - {name: seeds, command: [sh, -c, 'echo seed $0; test $0 != 2', '{{ seed }}'], for_each: {seed: [1, 2, 3]}}
  - {name: build, command: ['true']}
  - {name: test, command: ['true'], needs: [build]}",
    );
    for index in 1..=count {
        let finished = project.owlet(&format!(
            "run --gpus none --matrix m.yaml --shard {index}/{count} --out {index}/r.json"
        ));
        assert_ne!(finished.code, Some(2), "{finished:?}");
    }
    project
}

#[test]
fn merged_shards_hold_what_a_whole_run_holds() {
    // More shards than jobs, so that some are empty.
    let project = sharded(6);
    project
        .owlet("merge 6/r.json 5/r.json 4/r.json 3/r.json 2/r.json 1/r.json --out merged.json")
        .exits(1);
    project.owlet("run --gpus none --matrix m.yaml --out whole.json").exits(1);
    let merged = project.record("merged.json");
    let [mut ours, mut whole] = [&merged, &project.record("whole.json")].map(verdicts);
    ours.sort();
    whole.sort();
    assert_eq!(ours, whole);
    assert!(merged.trial_reasons().is_empty());

    let log = merged.rows.iter().find_map(|row| row.log.as_ref()).unwrap();
    assert!(project.read(&format!("{}/{log}", merged.files_dir())).contains("seed 2"));
}

#[test]
fn a_missing_doubled_or_foreign_shard_breaks_the_merge() {
    let project = sharded(2);
    project.owlet("merge 1/r.json --out m.json").exits(2).says("these are missing: 2");
    project.owlet("merge 1/r.json 2/r.json 2/r.json --out m.json").exits(2).says("given twice");
    project.write("m.yaml", "entries: [{name: other, command: ['true']}]");
    project.owlet("run --gpus none --matrix m.yaml --shard 2/2 --out foreign.json").exits(0);
    project
        .owlet("merge 1/r.json foreign.json --out m.json")
        .exits(2)
        .says("foreign.json is foreign");
    assert!(project.record("m.json").status().is_red());
}

#[test]
fn merge_suggests_blessing_into_the_suites_own_file() {
    let project = crate::cells_project("");
    let config = project.read("config/owlet.yaml");
    project.write("config/owlet.yaml", config.replace("baselines.yaml", "own.yaml"));
    project.write("other.yaml", config.replace("baselines.yaml", "others.yaml"));
    project.owlet("run --gpus none --shard 1/1 --out 1/r.json").exits(0);
    let merge = |flags| project.owlet(&format!("merge 1/r.json --out m.json {flags}")).exits(0);
    merge("").says("refresh-baselines --from m.json --out own.yaml\n");
    merge("--config other.yaml").says("--from m.json --out others.yaml\n");
    project.write("config/owlet.yaml", "{");
    merge("").says("warning");
}
