//! The sweep of every solution, against a stand-in client that runs as a real process.

mod budget;
#[path = "../../../crates/gemm-sweep/tests/sweep/made.rs"]
mod made;
mod plans;
mod proof;
mod suite;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use support::{Finish, Finished, Project, repository};

const CONFIG: &str = r#"{"vm": {"gpu": {"device":
    {"gfx_target_version": 90500, "device_id": 30112, "simd_count": 1024, "simd_per_cu": 4}}}}"#;
const SWEEP: &str = "rocjitsu --workload sweep --library-dir lib --config gfx950.json";

fn machine() -> Project {
    let project = Project::new();
    for name in ["hipblaslt_gentest.py", "hipblaslt_template.yaml", "hipblaslt_common.yaml"] {
        project.write(&format!("bin/{name}"), "");
    }
    let client = r#"exec awk -v dir="$dir" -v pid=$$ -f "$HOME/client.awk" "$HIPBLASLT_TENSILE_LIBPATH/table_gfx950.co" "$2""#;
    project
        .write("gfx950.json", CONFIG)
        .copy(&repository().join("fixtures/rocjitsu/sweep-client.awk"), "client.awk")
        .script("bin/hipblaslt-bench", client)
        .script("bin/python3", r#"cp "$6" "$5""#)
        .script("bin/rocjitsu", r#"dir=${2%/*}; export dir; shift 3; exec "$@""#);
    project
}

/// Solutions from this index on. Each is a name, and then what the client does for it, as
/// `sweep-client.awk` says.
fn solutions(first: u32, all: &[&str]) -> Vec<Value> {
    let one = |(text, index): (&&str, u32)| {
        let (name, does) = text.split_once(' ').unwrap_or((text, "pass"));
        let mut solution = made::solution(index, name);
        solution["does"] = does.into();
        solution
    };
    all.iter().zip(first..).map(one).collect()
}

/// Replaces the library. The behaviours stand where a real one has its machine code.
fn build(project: &Project, shards: &[(&str, Vec<Value>)]) {
    let folder = project.path("lib");
    let _ = std::fs::remove_dir_all(&folder);
    shards.iter().for_each(|(name, all)| made::write(&folder, name, all));
    made::write_master(&folder, &Vec::from_iter(shards.iter().map(|(name, _)| *name)));
    let line = |solution: &Value| {
        let [name, kernel, does] =
            ["name", "kernelName", "does"].map(|it| solution[it].as_str().unwrap());
        format!("{}\t{name}\t{kernel}\t{does}\n", solution["index"])
    };
    let table: String = shards.iter().flat_map(|(_, all)| all).map(line).collect();
    project.write("lib/table_gfx950.co", table);
}

/// A machine with one shard, whose indices count from 0.
fn machine_with(all: &[&str]) -> Project {
    let project = machine();
    build(&project, &[("A", solutions(0, all))]);
    project
}

fn sweep(project: &Project, flags: &str) -> Finished {
    let _ = std::fs::remove_dir_all(project.path("out"));
    project.write("launches", "").owlet(&format!("{SWEEP} --reports out {flags}"))
}

fn lines(project: &Project, file: &str) -> Vec<Value> {
    project.read(file).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// By index: the group of a failure, or else the outcomes of its problems.
fn outcomes(project: &Project) -> Vec<String> {
    let mut by_index: BTreeMap<u64, Vec<String>> = BTreeMap::new();
    for line in lines(project, "out/results.jsonl") {
        let outcome = line["group"].as_str().or(line["outcome"].as_str()).unwrap();
        by_index.entry(line["solution_index"].as_u64().unwrap()).or_default().push(outcome.into());
    }
    by_index.values_mut().for_each(Vec::dedup);
    by_index.into_values().map(|outcomes| outcomes.join(" ")).collect()
}

fn shell(project: &Project, command: &str) -> Finished {
    project.program("sh").env("TMPDIR", project.path("")).args(["-c", command]).finish()
}
