//! The benchmark tools' formats.

use eval_model::Better;
use eval_model::Outcome::{Errored, Failed, Passed, Skipped};

use crate::{Look, fixture, read, read_some, sound};

#[test]
fn google_benchmark_gives_a_cell_for_each_run_name() {
    for file in ["gbench-single.json", "gbench-repetitions.json", "gbench-aggregates-only.json"] {
        let harvest = sound(fixture(file));
        let manual = "BM_Manual/iterations:10/manual_time";
        let expected = [("BM_Sum/1024", Passed), ("BM_Sum/65536", Passed), (manual, Passed), ("BM_NoDevice", Errored)];
        assert_eq!(harvest.outcomes(), expected, "{file}");
        assert_eq!([manual, "BM_Sum/1024"].map(|cell| harvest.metric(cell, "real_time").2), ["ms", "us"]);
        assert!(harvest.cell("BM_NoDevice").metrics.is_empty());
        let metrics = &harvest.cells[0].metrics;
        assert_eq!(
            metrics.keys().collect::<Vec<_>>(),
            ["real_time", "cpu_time", "FLOPS", "bytes_per_second", "misses"]
        );
        assert_eq!(metrics["FLOPS"].better, Some(Better::Higher));
        assert!(metrics.values().all(|metric| metric.value.as_f64().is_some()), "the NaN of a cv row is no value");
    }
    let aggregates = sound(fixture("gbench-aggregates-only.json"));
    assert_eq!(aggregates.metric("BM_Sum/65536", "real_time"), (331.47670786404615, Some(85.36748331128258), "us"));
}

#[test]
fn two_google_benchmarks_of_one_name_are_not_taken_for_repetitions() {
    let row = |time| format!(r#"{{"run_name": "gemm", "repetition_index": 0, "real_time": {time}}}"#);
    let harvest = read(format!("{{\"benchmarks\": [\n{},\n{}]}}", row(5), row(500)));
    harvest.assert_fault("line 3: the cell \"gemm\" is also in");
    assert!(harvest.cell("gemm").metrics.is_empty());
    read(r#"{"context": {}, "benchmarks": []}"#).assert_fault("selected nothing");
}

#[test]
fn hyperfine_fails_by_its_exit_codes() {
    let harvest = sound(fixture("hyperfine.json"));
    assert_eq!(harvest.outcomes(), [("sleep 0.01", Passed), ("sleep 0.02", Passed)]);
    assert_eq!(harvest.metric("sleep 0.01", "mean"), (0.019774225200000002, Some(0.0018913823385935755), "s"));
    let failing = sound(fixture("hyperfine-failing-one-run.json"));
    assert_eq!(failing.outcomes(), [("false", Failed)]);
    assert_eq!(failing.metric("false", "mean").1, None);
    let hidden = r#"{"results": [{"command": "make", "mean": 1, "parameters": {"jobs": "8"}, "exit_codes": [null]}]}"#;
    sound(hidden).assert_reason("make/jobs=8", "killed by a signal");
}

#[test]
fn pytest_benchmark_takes_its_outcomes_from_the_junit_file() {
    let timings = fixture("pytest-benchmark.json");
    assert!(sound(&timings).cells[0].warnings[0].contains("--junitxml"));
    let tests = "<testsuite name='pytest'><testcase classname='test_bench' name='test_sum[1000]'/>\
        <testcase classname='test_bench' name='test_wrong_result'><failure message='not sorted'/></testcase></testsuite>";
    let mut files = [("timings.json", timings.as_bytes()), ("tests.xml", tests.as_bytes())];
    for _ in 0..2 {
        let harvest = read_some(&files, 2, None);
        assert_eq!((harvest.cells.len(), &harvest.faults[..]), (3, &[][..]));
        assert_eq!(harvest.cell("test_bench::test_wrong_result").outcome, Failed);
        let mean = (0.00014262489999509854, Some(0.00018269498850993874), "s");
        assert_eq!(harvest.metric("test_bench::test_sum[1000]", "mean"), mean);
        assert!(harvest.cells.iter().all(|cell| cell.warnings.is_empty()));
        files.reverse();
    }
}

#[test]
fn nvbench_noise_is_a_fraction_and_an_exception_is_no_skip() {
    let harvest = sound(fixture("nvbench-states.json"));
    assert_eq!(harvest.cells.iter().map(|cell| cell.outcome).collect::<Vec<_>>(), [Passed, Skipped, Errored]);
    assert_eq!(harvest.metric("copy/Device=0 T=I8", "gpu_time"), (0.5, Some(0.125), "s"));
    assert_eq!(harvest.metric("copy/Device=0 T=I8", "bandwidth"), (2e9, None, "B/s"));
    read(fixture("nvbench-states.json").replace(r#""major": 1"#, r#""major": 2"#)).assert_fault("format 2");
}

#[test]
fn hipblaslt_rows_are_checked_though_the_client_exits_zero() {
    let harvest = sound(fixture("hipblaslt.txt"));
    let (best, batched) = ("NT/64x32x16/f16_r/f32_r", "NT/64x32x16/f16_r-f16_r-f32_r-f32_r/f32_r/batch_count=4/lda=72");
    assert_eq!(harvest.outcomes(), [(best, Passed), (batched, Failed), ("NN/8x8x8/f32_r/f32_r", Failed)]);
    assert_eq!(harvest.metric(best, "time"), (5.0, None, "us"));
    assert_eq!(harvest.toolchain["hipblaslt"], "1000");
    let slow_one_wrong = sound(fixture("hipblaslt.txt").replace("6.5,10,2e-05", "6.5,10,nan"));
    slow_one_wrong.assert_reason(best, "norm_error is NaN");
    read("error: NO solution found! at x.hpp:1").assert_fault("NO solution found");
    for line in ["RACE kernel=k type=LDS", "[rj warn] HAZARD", "[rj error] bad opcode"] {
        read(fixture("hipblaslt.txt") + line).assert_fault(line);
    }
    read("[0]:transA,transB,us\nN,").assert_fault("no row follows");
}

#[test]
fn speedup_rows_of_two_modes_are_two_cells() {
    let harvest = sound(fixture("speedups.csv"));
    let names = ["kernel/float16/1024", "operator/float16/1024", "kernel/bfloat16/32x64"];
    assert_eq!(harvest.outcomes(), names.map(|name| (name, Passed)));
    assert_eq!(harvest.metric(names[0], "latency_base"), (0.006, None, "ms"));
    assert_eq!(harvest.metric(names[1], "speedup"), (0.25, None, "x"));
    assert_eq!(harvest.cell(names[2]).metrics.len(), 1);
    let export = sound("op,dtype,mode,shape,latency_base_ms,latency_ms,speedup\nadd,fp16,kernel,\"[[8,4]]\",0.6,0.2,3");
    assert_eq!(export.metric("add/kernel/float16/8x4", "latency").0, 0.2);
    assert_eq!(sound("shape,latency\n8,0").outcomes(), [("8", Errored)]);
}

#[test]
fn speedup_files_are_named_by_operator_and_their_copies_count_once() {
    let rows = b"shape,dtype,mode,latency\n8,fp32,kernel,0.5";
    let paths =
        ["CUTENSOR_OP_ADD/benchmark.csv", "CUTENSOR_OP_ADD/benchmark_kernel.csv", "CUTENSOR_OP_MUL/benchmark.csv"];
    let harvest = read_some(&paths.map(|path| (path, &rows[..])), 3, None);
    assert_eq!(harvest.faults, []);
    assert_eq!(harvest.outcomes(), [("add/kernel/float32/8", Passed), ("mul/kernel/float32/8", Passed)]);
}
