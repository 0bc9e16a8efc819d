//! The real files of the systems that Owlet replaces.

use serde_json::{Value, json};

use crate::library::Library;
use crate::support::{Project, reference};

#[test]
#[ignore = "needs the reference data"]
fn aortas_and_mlir_aies_files_load_unchanged() {
    let project = Project::new();
    project.copy(&reference("aorta/data/real/config"), "config/ci");
    project.owlet("validate").exits(0).says("10 jobs, 16 baselines");
    project
        .owlet("validate --baselines config/ci/verdict_baselines.json")
        .exits(0)
        .says("3 baselines");
    let thresholds =
        |name| planner::read_thresholds(&reference("mlir-aie/data").join(name)).unwrap();
    assert_eq!(thresholds("thresholds.json")["npu_us"].mad, Some(3.0));
    assert_eq!(thresholds("thresholds-later.json")["npu_us"].abs, Some(2.0));
}

#[test]
#[ignore = "needs the reference data"]
fn both_of_flagtensors_registries_load() {
    let project = Project::new();
    project
        .copy(&reference("flagtensor/data/operators.yaml"), "conf/operators.yaml")
        .owlet("init")
        .exits(0);
    project.owlet("validate").exits(0);
    project
        .owlet("registry list")
        .exits(0)
        .says("9 of 10 operators")
        .says("float64 correctness path");
    project.copy(&reference("flagtensor/data/operators-later.yaml"), "conf/operators.yaml");
    project.owlet("registry list").exits(0).says("3 of 3 operators");
    project.owlet("run --dry-run").exits(0).says("tests/binary/test_binary_correctness.py -m add");
}

#[test]
#[ignore = "needs the reference data"]
fn flagtensors_csv_files_give_its_figures() {
    let library = Library::new();
    let project = library.0.copy(&reference("flagtensor/data"), "real");
    project.copy(&reference("flagtensor/data/operators.yaml"), "conf/operators.yaml");
    let expected = project.json("real/expected.json");
    let operators = expected["per_operator"].as_object().unwrap();
    for folder in operators.keys().map(|name| format!("CUTENSOR_OP_{}", name.to_uppercase())) {
        let benchmark = format!("mkdir -p results; cp -R ../real/results/{folder} results/");
        project.write(&format!("benchmark/test_{folder}_perf.py"), benchmark);
    }
    library
        .run(
            &format!(
                "phases: [performance], operators: {}",
                json!(Vec::from_iter(operators.keys()))
            ),
            "",
        )
        .exits(0);

    let summary = library.summary();
    for (name, figures) in operators {
        assert_figures(&summary["performance"][name]["by_mode"]["operator"], figures);
    }
    let whole = &summary["speedups"][0];
    assert_figures(&whole["over_operators"], &expected["over_operator_means"]);
    assert_figures(&whole["over_rows"], &expected["over_all_rows"]);
    assert_figures(&whole["over_rows"], &json!({"geomean": expected["geomean_of_all_rows"]}));
}

#[track_caller]
fn assert_figures(found: &Value, expected: &Value) {
    for (name, value) in expected.as_object().unwrap() {
        let ratio = found[name].as_f64().unwrap() / value.as_f64().unwrap();
        assert!((ratio - 1.0).abs() <= 1e-12, "{name}: {found} against {expected}");
    }
}
