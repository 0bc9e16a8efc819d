//! Other projects' real files, which are not in this repository.

use std::path::{Path, PathBuf};

use eval_model::Outcome::{Errored, Failed, Passed, Skipped};
use eval_model::plan::Harvest;
use owlet_harvester::read_files;

use crate::Look;

fn paths(pattern: &str) -> Vec<PathBuf> {
    let root =
        std::env::var("OWLET_REFERENCE_DIR").expect("OWLET_REFERENCE_DIR names the reference data");
    let found: Vec<_> =
        glob::glob(Path::new(&root).join(pattern).to_str().unwrap()).unwrap().flatten().collect();
    assert!(!found.is_empty(), "no {pattern} in {root}");
    found
}

#[track_caller]
fn sound(pattern: &str) -> Harvest {
    let harvest = read_files(&paths(pattern), Default::default());
    assert_eq!(harvest.faults, [], "{pattern}");
    harvest
}

#[test]
#[ignore = "needs the reference data"]
fn nvbench() {
    let harvest = sound("formats/nvbench.json");
    assert_eq!(
        harvest.cells.iter().map(|cell| cell.outcome).collect::<Vec<_>>(),
        [Passed, Passed, Passed, Skipped, Passed]
    );
    let (mean, noise) = (0.0010034715849794225, 0.0005782350585973689);
    assert_eq!(harvest.metric("simple/Device=0", "gpu_time"), (mean, Some(mean * noise), "s"));
}

#[test]
#[ignore = "needs the reference data"]
fn flagtensor() {
    let harvest = sound("flagtensor/data/results/*/benchmark.csv");
    let expected = std::fs::read_to_string(&paths("flagtensor/data/expected.json")[0]).unwrap();
    let expected: serde_json::Value = serde_json::from_str(&expected).unwrap();
    assert_eq!(
        harvest
            .cells
            .iter()
            .filter(|cell| cell.outcome == Passed && cell.warnings.is_empty())
            .count(),
        168
    );
    for (operator, figures) in expected["per_operator"].as_object().unwrap() {
        let own = harvest.cells.iter().filter(|cell| cell.details["speedup"]["op"] == **operator);
        let mean = own.map(|cell| harvest.metric(&cell.name, "speedup").0).sum::<f64>() / 28.0;
        assert!((mean / figures["mean"].as_f64().unwrap() - 1.0).abs() < 1e-12, "{operator}");
    }
    assert_eq!(
        sound("flagtensor/data/with-mode/*.csv").metric("kernel/float16/1024", "speedup").0,
        1.4771241991691142
    );
}

#[test]
#[ignore = "needs the reference data"]
fn mlir_aie() {
    let harvest = sound("mlir-aie/data/reconstructed/perf.json");
    assert_eq!(
        (harvest.cells.len(), harvest.cells.iter().map(|cell| cell.metrics.len()).sum()),
        (9, 44)
    );
    assert_eq!(harvest.metric("passthrough/2048x16/int32", "npu_us"), (78.59, Some(0.9), "us"));
    assert_eq!(harvest.toolchain.keys().collect::<Vec<_>>(), ["peano", "runtime", "xdna", "xrt"]);
    assert_eq!(sound("mlir-aie/data/reconstructed/meta.json"), harvest);
    let refused = sound("mlir-aie/data/reconstructed/meta-refused.json");
    assert!(
        refused.cells.is_empty() && refused.setup_error.unwrap().contains("power mode is default")
    );
    let old = sound("mlir-aie/data/perf-rows-2026-09-25.json");
    assert_eq!(old.metric("passthrough/2048x16/int32", "npu_us"), (195.0, None, "us"));
    assert_eq!(old.provenance["pmode"], "default");
    assert_eq!(
        sound("mlir-aie/data/kernel-checks/npu1/catalogue.json").details["catalogue"]["arch"],
        "aie2"
    );
}

#[test]
#[ignore = "needs the reference data"]
fn aorta() {
    let reports = sound("aorta/data/real/sanitizer/*/*/sanitizer_report.json");
    assert_eq!(
        reports.outcomes(),
        [("consan-clean", Passed), ("consan-racy", Failed), ("waitcheck", Passed)]
    );
    assert_eq!(reports.cell("waitcheck").details["sanitizer"]["overall_verdict"], "warn");
    for (file, passes) in [
        ("pass", true),
        ("regressed", true),
        ("fail", false),
        ("error", false),
        ("cell-error", false),
    ] {
        let harvest = sound(&format!("aorta/data/cpu/out/matrix-{file}.json"));
        assert_eq!(harvest.cells.iter().all(|cell| cell.outcome == Passed), passes, "{file}");
    }
}

#[test]
#[ignore = "needs the reference data"]
fn hipblaslt_bench() {
    for (file, outcome, microseconds) in [
        ("2023-wrong-result", Failed, 6.3),
        ("2024-no-verify-extra-columns", Errored, 10.9),
        ("2024-verify", Passed, 10.4),
        ("2025-verify-current-columns", Passed, 440.915),
        ("v100200-gfx950-kernel-info", Errored, 86.3058),
        ("v1200-nan", Failed, 676.4),
        ("v1500-verify", Passed, 12.8),
    ] {
        let harvest = sound(&format!("rocjitsu/logs/bench/{file}.txt"));
        let [(name, found)] = harvest.outcomes()[..] else {
            panic!("{file}: {:?}", harvest.outcomes())
        };
        assert_eq!((found, harvest.metric(name, "time").0), (outcome, microseconds), "{file}");
    }
    read_files(&paths("rocjitsu/logs/bench/no-solution.txt"), Default::default())
        .assert_fault("NO solution found");
    read_files(&paths("rocjitsu/logs/bench/runtime-fault-line.txt"), Default::default())
        .assert_fault("Memory access fault");
}
