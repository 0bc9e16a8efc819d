use crate::support::{Finish, Project, repository};

const MATRIX: &str = "config/ci/nightly_eval_matrix.yaml";
const BASELINES: &str = "config/ci/regression_baselines.yaml";

#[test]
fn every_fault_of_every_file_is_reported_at_once() {
    let project = Project::new();
    project.write(
        "config/owlet.yaml",
        "suites:
  nightly:
    matrix: m.yaml
    baselines: b.yaml
    thresholds: t.json
    every_hours: 0
  other:
    matrix: absent.yaml
    thresholds: misspelt.json
",
    );
    project.write(
        "m.yaml",
        "entries:
  - name: kernels
    command: [bench, '{{ sead }}']
    for_each: {seed: [1, 2]}
    timeout_sec: -5
    retries: 500
  - name: ../up
    recipe: r.yaml
    needs: [kernel]
",
    );
    project.write(
        "b.yaml",
        "baselines:\n  kernel::a: {}\n  kernels::b:\n    passed:\n    metrics: {loss: {}}\n",
    );
    project.write("t.json", "{\n  \"us\": {\"pct\": -2},\n  \"ms\": {\"abs\": -1}\n}\n");
    project.write("misspelt.json", "{\n  \"_about\": [],\n  \"ms\": {\"gate\": true}\n}\n");
    insta::assert_snapshot!(project.owlet("validate").exits(2).stderr);
}

#[test]
fn aortas_default_paths_need_no_configuration() {
    let project = Project::new();
    project.owlet("validate").exits(2).says("run `owlet init`");
    let matrix = "entries: [{name: e, command: ['true']}]";
    project.write(MATRIX, matrix).write("other.yaml", matrix);
    project.owlet("validate").exits(0).says("nightly: 1 job, 0 baselines");
    project.write(BASELINES, "baselines: {e::exit: {}}");
    project.owlet("validate").exits(0).says("1 baseline");
    project.owlet(&format!("validate --matrix ./{MATRIX}")).exits(0).says("1 baseline");
    project.owlet("validate --matrix other.yaml").exits(0).says("0 baselines");
    project.owlet("validate --baselines absent.yaml").exits(2).says("cannot read absent.yaml");
}

#[test]
fn files_saved_on_windows_load() {
    let text =
        "\u{feff}version: 1\r\nentries:\r\n  - name: é\r\n    command: [x]\r\n    min_gpu: 1\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let project = Project::new();
        project
            .write(MATRIX, bytes)
            .owlet("validate")
            .exits(2)
            .says(":5: unknown key `min_gpu`")
            .says("has 1 fault");
    }
}

#[test]
fn a_file_past_the_limit_is_refused_by_name() {
    let project = Project::new();
    project.write(MATRIX, "#".repeat((16 << 20) + 1)).owlet("validate").exits(2).says("16 MiB");
}

#[test]
fn a_folder_of_the_project_is_never_taken_for_an_output_folder() {
    let project = Project::new();
    project.write(
        MATRIX,
        "entries: [{name: tests, command: ['true']}, {name: other, command: ['true']}]",
    );
    project.write("tests/keep.py", "mine");
    project.owlet("run --gpus none --work-dir .").exits(2).says("was not made by Owlet");
    assert_eq!(project.read("tests/keep.py"), "mine");
    project.write(MATRIX, "entries: [{name: other, command: ['true']}]");
    for _ in 0..2 {
        project.owlet("run --gpus none --work-dir .").exits(0);
    }
}

#[test]
fn the_operators_example_is_valid() {
    let mut command =
        Project::new().command("validate --config config/examples/operators/owlet.yaml");
    command
        .current_dir(repository())
        .finish()
        .exits(0)
        .says("weekly: 4 jobs")
        .says("acceptance: 8 jobs");
}
