//! The dependency edges that docs/architecture.md describes, read from the lock file.

use std::collections::{BTreeMap, BTreeSet};

use crate::support;

const BASE: [&str; 12] = [
    "workloads",
    "eval-model",
    "eval-core",
    "decode",
    "process",
    "secrets",
    "github-client",
    "gemm-sampler",
    "gemm-sweep",
    "reports",
    "paired",
    "web",
];

/// Each package with what it depends on, tests' dependencies included.
fn edges() -> BTreeMap<String, BTreeSet<String>> {
    let lock = std::fs::read_to_string(support::repository().join("Cargo.lock")).unwrap();
    let mut edges: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for package in lock.split("[[package]]").skip(1) {
        let quoted = |line: &str| {
            line.split(['"', ' '])
                .rfind(|word| word.starts_with(char::is_alphabetic))
                .map(str::to_owned)
        };
        let name =
            package.lines().find(|line| line.starts_with("name = ")).and_then(quoted).unwrap();
        let dependencies =
            package.lines().filter_map(|line| line.strip_prefix(" \"")?.split(['"', ' ']).next());
        edges.entry(name).or_default().extend(dependencies.map(str::to_owned));
    }
    edges
}

fn reached_from(start: &str) -> BTreeSet<String> {
    let (edges, mut reached, mut next) = (edges(), BTreeSet::new(), vec![start.to_owned()]);
    while let Some(package) = next.pop() {
        next.extend(
            edges[&package]
                .iter()
                .filter(|dependency| reached.insert((*dependency).clone()))
                .cloned(),
        );
    }
    reached
}

fn ours(name: &str) -> Option<&str> {
    name.strip_prefix("owlet-")
}

#[test]
fn every_crate_but_the_evaluator_depends_on_base_crates_only() {
    let edges = edges();
    let crates: Vec<_> = edges.iter().filter(|(name, _)| ours(name).is_some()).collect();
    assert_eq!(
        crates.len(),
        std::fs::read_dir(support::repository().join("crates")).unwrap().count()
    );
    for (name, dependencies) in crates {
        let stages: Vec<_> = dependencies
            .iter()
            .filter_map(|name| ours(name))
            .filter(|name| !BASE.contains(name))
            .collect();
        let joined: &[&str] =
            if name == "owlet-evaluator" { &["gpu-runner", "harvester", "planner"] } else { &[] };
        assert!(
            stages == joined && !dependencies.contains("owlet"),
            "{name} depends on {stages:?}"
        );
    }
}

#[test]
fn eval_core_brings_an_embedder_only_the_model() {
    let reached = reached_from("owlet-eval-core");
    assert_eq!(reached.iter().filter_map(|name| ours(name)).collect::<Vec<_>>(), ["eval-model"]);
    for heavy in ["tokio", "git2", "octocrab", "clap"] {
        assert!(!reached.contains(heavy), "eval-core pulls in {heavy}");
    }
}

#[test]
fn each_outside_system_has_one_crate() {
    let edges = edges();
    for (library, owner) in
        [("git2", "publisher"), ("octocrab", "github-client"), ("serde-saphyr", "decode")]
    {
        let users = edges
            .iter()
            .filter(|(_, dependencies)| dependencies.contains(library))
            .filter_map(|(name, _)| ours(name));
        assert_eq!(users.collect::<Vec<_>>(), [owner]);
    }
}

#[test]
fn the_architecture_page_names_every_crate() {
    let page = std::fs::read_to_string(support::repository().join("docs/architecture.md")).unwrap();
    for name in edges().keys().filter_map(|name| ours(name)) {
        assert!(
            page.contains(&format!("| {name} |")),
            "docs/architecture.md has no row for {name}"
        );
    }
}
