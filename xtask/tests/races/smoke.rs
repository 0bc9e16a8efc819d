//! The smoke workload.

use super::*;

/// Python stands in for TensileLite, and prints `generated`.
fn smoke_machine(bench: &str, generated: &str) -> Project {
    let project = machine(bench);
    let dispatch = r#"echo '[rocjitsu] Kernel dispatch: "k" symbol="k"'; echo '[rocjitsu] mfma detected in dispatch 1'"#;
    project.write("rocm/bin/amdclang++", "");
    project.script(
        "bin/python3",
        &format!("[ $1 = -c ] && exit\ndispatch() {{ {dispatch}; }}\n{generated}"),
    );
    project
}

#[test]
fn both_parts_pass_in_either_form_of_tensilelite() {
    let project = smoke_machine(
        "echo $HSA_ENABLE_SDMA $arguments; pass",
        "echo $PYTHONPATH $@; dispatch; echo 0,PASSED,1",
    );
    drive(&project, "--workload smoke").exits(0).says("2 of 2 cases: 2 passed");
    assert!(
        project
            .read("out/hipblaslt-bench/bench.log")
            .starts_with("1 --precision f32_r --initialization hpl --verify -m 128")
    );
    assert!(project.read("out/tensilelite/bench.log").starts_with("-m tensilelite run /"));
    assert_eq!(
        project.json("out/tensilelite/rocjitsu.json")["sinks"],
        serde_json::json!({"types": ["stderr"]})
    );

    project
        .write("rocm/share/hipblaslt/tensilelite/Tensile/bin/Tensile", "")
        .write("gfx942.json", CONFIG.replace("90500", "90402"));
    let older = "rocjitsu --workload smoke --target gfx942 --config gfx942.json --reports older";
    project.owlet(older).exits(2).says("tensilelite-client is missing");
    project
        .write("rocm/libexec/hipblaslt/tensilelite/tensilelite-client", "")
        .owlet(older)
        .exits(0);
    let root = project.path("").canonicalize().unwrap().display().to_string();
    assert!(project.read("older/tensilelite/bench.log").replace(&root, "").starts_with(
        "/rocm/share/hipblaslt/tensilelite /rocm/share/hipblaslt/tensilelite/Tensile/bin/Tensile /older/tensilelite/input.yaml \
         /older/tensilelite/out --prebuilt-client /rocm/libexec/hipblaslt/tensilelite/tensilelite-client --gpu-targets gfx942 \
         --library-format msgpack --cxx-compiler /rocm/bin/amdclang++\n"
    ));
}

#[test]
fn each_part_fails_without_proof_and_neither_stops_the_other() {
    let (unchecked, unseen) =
        ("missing or failed numerical checks", "missing GEMM dispatch in race-detector output");
    let warned = "rocjitsu diagnostic; inspect bench.log";
    let nights = [
        [("norm=0.5; pass", "wrong numerical result"), ("dispatch", unchecked)],
        [
            ("norm=nan; pass", "invalid numerical result"),
            ("dispatch; echo ,PASSED,; echo ,FAILED,", unchecked),
        ],
        [("dispatch", "expected one completed bench result"), ("echo ,PASSED,", unseen)],
        [
            ("pass; echo '[rj warn] HAZARD'", warned),
            ("dispatch; echo ,PASSED,; echo '[rj error] opcode'", warned),
        ],
        [("row", unseen), ("dispatch; echo ,PASSED, RACE kernel=k", "race reported")],
        [
            ("pass; exit 1", "bench exited 1"),
            ("dispatch | head -1; echo ,PASSED,", "no matrix instruction (mfma) was executed"),
        ],
    ];
    for [(bench, bench_reason), (generated, generated_reason)] in nights {
        let project = smoke_machine(bench, generated);
        drive(&project, "--workload smoke").exits(1);
        assert_eq!(result(&project, "hipblaslt-bench")["reason"], bench_reason);
        assert_eq!(result(&project, "tensilelite")["reason"], generated_reason);
    }
}
