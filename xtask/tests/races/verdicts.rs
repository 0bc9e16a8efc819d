//! What counts as a pass, and what is a setup error.

use serde_json::json;

use super::*;

#[test]
fn each_constructed_log_gets_its_expected_outcome() {
    let project = machine(
        r#"[ ! -f "$LOGS/race.log" ] || cp "$LOGS/race.log" "$dir"; cat "$LOGS/bench.log"
        [ "$STATUS" -ge 0 ] || { ulimit -c 0; kill "$STATUS" $$; }; exit "$STATUS""#,
    );
    let expected: Vec<Value> =
        serde_json::from_slice(&std::fs::read(fixture("constructed/expected.json")).unwrap())
            .unwrap();
    assert_eq!(expected.len() + 1, std::fs::read_dir(fixture("constructed")).unwrap().count());
    for expected in expected {
        let [name, id] = ["dir", "case"].map(|key| expected[key].as_str().unwrap());
        let mut owlet =
            project.command(&format!("rocjitsu --config gfx950.json --reports {name} --case {id}"));
        owlet
            .env("LOGS", fixture("constructed").join(name))
            .env("STATUS", expected["exit_code"].to_string());
        support::Finish::finish(&mut owlet).exits((expected["outcome"] != "passed").into());
        let result = project.json(&format!("{name}/{id}/result.json"));
        for key in ["outcome", "reason", "exit_code"] {
            assert_eq!(result[key], expected[key], "{name}");
        }
    }
    assert_eq!(project.json("race-truncated/case-0002/result.json")["races"][0]["complete"], false);
    assert!(
        project
            .read("norm-assert/summary.md")
            .contains("as when the norm of the error is over its limit")
    );
    assert!(
        project
            .read("crash/summary.md")
            .contains("bench exited -6: last output: Memory access fault")
    );
}

#[test]
fn a_row_must_echo_its_input_and_the_detector_itself_must_log_the_gemm() {
    let faults = [
        ("batch_count=2", "bench result dimensions differ from input"),
        ("d_type=i8_r", "bench result types or transposes differ from input"),
        ("compute_type=xf32_r", "bench result compute type differs from input"),
        ("scaleB=7", "bench result scalars, scaling or epilogue differ from input"),
        ("activation_type=swish", "bench result epilogue differs from input"),
        ("alpha=one", "missing or failed numerical checks"),
        ("norm=-1", "invalid numerical result"),
        ("norm=inf", "invalid numerical result"),
        ("dir=$HOME", "missing GEMM dispatch in race-detector output"),
        ("kernel='?'", "missing GEMM dispatch in race-detector output"),
        ("echo '--kernel name: second'", "missing GEMM dispatch in race-detector output"),
        ("printf 'RACE\\n' > $dir/race.log", "race reported"),
    ];
    let arms: String = faults
        .iter()
        .zip(1..)
        .map(|((fault, _), number)| format!("case-{number:04}) {fault};;\n"))
        .collect();
    let project = machine(&format!("case $id in {arms} esac; pass"));
    drive(&project, "--count 13 --workers 3 --continue-on-failure")
        .exits(1)
        .says("13 of 13 cases: 1 passed, 12 failed");
    for ((fault, reason), number) in faults.into_iter().zip(1..) {
        assert_eq!(result(&project, &format!("case-{number:04}"))["reason"], reason, "{fault}");
    }
}

#[test]
fn a_race_is_named_with_its_kernel_and_instructions_and_outranks_a_timeout() {
    let project = machine("dispatch; race; sleep 600");
    drive(&project, "--count 1 --timeout 4")
        .exits(1)
        .says("`ds_read_b64 v[6:7], v4 ; <-- wave 0 lane 0` in Cijk_f8_r");
    let result = result(&project, "case-0001");
    assert_eq!((&result["reason"], &result["exit_code"]), (&json!("race reported"), &json!(124)));
    assert_eq!(result["races"][0]["instructions"][0], "ds_write_b64 v4, v[2:3] ; <-- wave 1");
}

#[test]
fn a_failed_conversion_never_reaches_the_client() {
    let project = machine("pass");
    project.script("bin/python3", "echo 'KeyError: M'; exit 3");
    drive(&project, "--count 1").exits(1).says("input conversion failed: KeyError: M");
    let result = result(&project, "case-0001");
    assert_eq!(result["exit_code"], 3);
    assert!(result.get("kernels").is_none() && result["seconds"].get("bench").is_none());
    assert!(!project.path("out/case-0001/bench.log").exists());
}

#[test]
fn every_missing_prerequisite_is_named_before_anything_runs() {
    let project = machine("pass");
    project
        .write("gfx950.json", CONFIG.replace("90500", "90402"))
        .write("rocm/bin/hipblaslt_gentest.py", "import yaml");
    project.script("bin/python3", "exit 1");
    std::fs::remove_file(project.path("rocm/bin/hipblaslt_common.yaml")).unwrap();
    let refused = drive(&project, "--rocjitsu build/rocjitsu --library-dir kernels").exits(2);
    let said =
        refused.stderr.replace(&project.path("").canonicalize().unwrap().display().to_string(), "");
    insta::assert_snapshot!(said);
    assert!(!project.path("out").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_missing_shared_library_is_a_setup_error() {
    let project = machine("pass");
    project
        .write("omp.c", "int omp(void) { return 0; }")
        .write("main.c", "int omp(void); int main(void) { return omp(); }");
    let build = "cc -shared -fPIC omp.c -o libowletomp.so && cc main.c -L. -lowletomp -o rocm/bin/hipblaslt-bench";
    support::Finish::finish(project.program("sh").args(["-c", build])).exits(0);
    drive(&project, "")
        .exits(2)
        .says("hipblaslt-bench cannot find libowletomp.so; give --rocm-path");
}

#[test]
fn usage_errors_exit_2_and_touch_nothing() {
    let project = machine("pass");
    let mistakes = [
        ("--case 101", "--case 101 is past the --count of 100"),
        ("--case 0", "cases count from 1"),
        ("--count 0", "--count"),
        ("--workers 0", "--workers"),
        ("--timeout nan", "positive number of seconds"),
        ("--seed 1.5", "whole decimal number"),
        ("--target gfx942", "only for gfx950; give one with --profile"),
        (
            "--profile gfx950.json",
            "gfx950.json is no sampling profile: unknown field `num_threads`",
        ),
        ("--workload smoke --case 1", "takes no --case"),
    ];
    for (flags, message) in mistakes {
        drive(&project, flags).exits(2).says(message);
    }
    project.owlet("rocjitsu --reports out").exits(2).says("--config is needed");
    assert!(!project.path("out").exists());
    project.write("out/mine", "");
    drive(&project, "").exits(2).says("out already exists");
}
