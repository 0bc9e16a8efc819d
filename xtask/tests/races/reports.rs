//! The files that a run leaves.

use serde_json::json;

use super::*;

fn names(project: &Project, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(project.path(folder)).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Times are the only part of a report that differs between runs.
fn untimed(text: &str) -> String {
    let is_time = |word: &str| {
        word.trim_end_matches(',')
            .split_once('.')
            .is_some_and(|(a, b)| format!("{a}{b}").parse::<u32>().is_ok())
    };
    let lines = text.lines().filter(|line| !line.starts_with("- Slowest: case-"));
    lines
        .map(|line| {
            line.split(' ')
                .map(|word| if is_time(word) { "T" } else { word })
                .collect::<Vec<_>>()
                .join(" ")
                + "\n"
        })
        .collect()
}

#[test]
fn a_dry_run_needs_no_tools_and_writes_the_golden_input() {
    let project = Project::new();
    project
        .owlet("rocjitsu --dry-run --workers 8 --reports out")
        .exits(0)
        .says("100 of 100 cases: dry run");
    assert_eq!(
        project.read("out/case-0001/input.yaml"),
        std::fs::read_to_string(fixture("golden/seed0-case-0001.input.yaml")).unwrap()
    );
    assert_eq!(names(&project, "out/case-0100"), ["input.yaml", "problem.json"]);
    let golden: Value =
        serde_json::from_slice(&std::fs::read(fixture("golden/seed0.json")).unwrap()).unwrap();
    let cases = project.json("out/cases.json");
    let drawn: Value = cases
        .as_array()
        .unwrap()
        .iter()
        .map(|case| json!({"id": case["id"], "problem": case["problem"]}))
        .collect();
    assert_eq!(drawn, golden["cases"]);
    assert_eq!(
        cases[0]["result"],
        json!({"outcome": "dry-run", "reason": "execution not requested"})
    );

    project.owlet("rocjitsu --dry-run --case 72 --reports one").exits(0);
    assert_eq!(project.json("one/cases.json"), json!([cases[71]]));
    assert_eq!(project.json("one/summary.json")["requested"], 1);
}

#[test]
fn a_new_target_needs_only_a_profile_and_a_seed_keeps_every_digit() {
    let project = Project::new();
    let profile =
        std::fs::read_to_string(repository().join("crates/gemm-sampler/profiles/gfx950.json"))
            .unwrap();
    project.write("gfx942.json", profile.replace("gfx950", "gfx942"));
    project.owlet("rocjitsu --dry-run --target gfx942 --profile gfx942.json --seed -18446744073709551621 --count 2 --reports out").exits(0);
    assert!(project.read("out/summary.json").contains("\"seed\": -18446744073709551621,"));
    assert_eq!(project.json("out/summary.json")["sampler"], "gfx942-aligned-v1");
}

#[test]
fn a_run_leaves_every_report() {
    let project = machine(
        r#"echo "$OMP_NUM_THREADS$OPENBLAS_NUM_THREADS$MKL_NUM_THREADS $HIPBLASLT_TENSILE_LIBPATH" > "$dir/env"
        case $id in
          case-0002) pass; echo '[rj warn] a|b <c>';;
          case-0003) echo 'error: NO solution found! at bench.cpp:1';;
          case-0004) race; pass;;
          *) pass;;
        esac"#,
    );
    drive(&project, "--count 6 --workers 2 --continue-on-failure --rocjitsu-revision 6f5d965 --library-dir rocm")
        .exits(1);
    let mut summary = project.json("out/summary.json");
    let [elapsed, seconds, slowest] =
        ["elapsed_seconds", "case_seconds", "slowest_cases"].map(|key| summary[key].take());
    let mut totals: Vec<_> = (1..=6)
        .map(|n| result(&project, &format!("case-000{n}"))["seconds"]["total"].as_f64().unwrap())
        .collect();
    totals.sort_by(|a, b| b.total_cmp(a));
    assert_eq!(
        [&seconds["max"], &seconds["median"], &seconds["min"]],
        [totals[0], totals[2].midpoint(totals[3]), totals[5]]
    );
    assert_eq!(
        slowest
            .as_array()
            .unwrap()
            .iter()
            .map(|slow| slow["seconds"].as_f64().unwrap())
            .collect::<Vec<_>>(),
        totals[..5]
    );
    assert!(elapsed.as_f64().unwrap() >= totals[0]);
    let [page, cases] = ["out/summary.md", "out/cases.md"].map(|name| untimed(&project.read(name)));
    insta::assert_snapshot!(format!(
        "{summary:#}\n{}\n{page}\n{cases}",
        project.read("out/kernels.json")
    ));

    let root = project.path("").canonicalize().unwrap().display().to_string();
    assert_eq!(project.read("out/case-0001/env"), format!("111 {root}/rocm\n"));
    assert_eq!(
        project
            .read("out/case-0001/command.txt")
            .replace(&format!("{root}/out/case-0001"), "D")
            .replace(&root, ""),
        "python3 /rocm/bin/hipblaslt_gentest.py --template /rocm/bin/hipblaslt_template.yaml -o D/input.data D/input.yaml\n\
         /bin/rocjitsu --config D/rocjitsu.json -- /rocm/bin/hipblaslt-bench --data D/input.data\n"
    );
    let mut config: Value = serde_json::from_str(CONFIG).unwrap();
    let replaced = json!({"plugins": {"race": {}, "logging": {}}, "num_threads": 1, "cpu_dispatch_threads": 1, "async_helper_threads": 0,
        "cpu_thread_budget": 1, "sinks": {"types": ["stderr", "file"], "dir": format!("{root}/out/case-0001")}});
    config.as_object_mut().unwrap().extend(replaced.as_object().unwrap().clone());
    assert_eq!(project.json("out/case-0001/rocjitsu.json"), config);
    assert!(project.read("out/case-0001/rocjitsu.json").contains("5929628898254127105"));
}

#[test]
fn a_failure_stops_new_cases_and_lets_running_ones_finish() {
    let project = machine(
        r#"[ $id = case-0002 ] && exit 1
        until grep -q '"failed": 1' "$dir/../summary.json"; do sleep 0.02; done; cp "$dir/../summary.json" meanwhile.json; pass"#,
    );
    drive(&project, "--workers 2")
        .exits(1)
        .says("2 of 100 cases: 1 passed, 1 failed, 0 unsupported (incomplete)");
    assert_eq!(
        names(&project, "out"),
        [
            "case-0001",
            "case-0002",
            "cases.json",
            "cases.md",
            "kernels.json",
            "summary.json",
            "summary.md"
        ]
    );
    let meanwhile = project.json("meanwhile.json");
    assert_eq!(
        json!([meanwhile["sampled"], meanwhile["passed"], meanwhile["complete"]]),
        json!([2, 0, false])
    );
}
