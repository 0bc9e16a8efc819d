//! `dashboard` and `preview`, as a user runs them.

mod support;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use eval_model::{Metric, Record, Row, Timestamp, Verdict};
use support::{Finish, Project, reference};

fn record(suite: &str, night: i64, verdict: Verdict) -> String {
    let mut row = Row::new("gemm", Some("f32".into()), verdict);
    row.metrics.insert("gflops".into(), Metric::new(38.0));
    Record::new(suite, Timestamp::from_second(1_767_247_200 + night * 86_400).unwrap(), vec![row])
        .to_json()
}

fn with_results() -> Project {
    let project = Project::new();
    project.write("results/2026-01-01.json", record("nightly", 0, Verdict::Pass));
    project.write("results/2026-01-02.json", record("nightly", 1, Verdict::Fail));
    project
}

#[test]
fn red_data_and_damaged_files_still_give_a_site() {
    let project = with_results();
    project.write("results/list.json", "[]").write("ci-health/snapshots/cut.json", "{");
    let built = project.owlet_on(1, "dashboard --results-dir results --out-dir site").exits(0);
    built
        .says("site/index.html (failing)")
        .says("list.json was set aside")
        .says("ci-health/snapshots/cut.json was set aside");
    assert_eq!(project.json("site/data.json").as_array().unwrap().len(), 2);
    project.owlet_on(1, "dashboard --results-dir . --out-dir site --max-builds 1").exits(0);
    assert_eq!(project.json("site/data.json").as_array().unwrap().len(), 1);
}

#[test]
fn a_mistyped_folder_publishes_nothing() {
    let project = with_results();
    project.owlet_on(1, "dashboard --results-dir results --out-dir site").exits(0);
    project
        .owlet("dashboard --results-dir resluts --out-dir site")
        .exits(2)
        .says("cannot read the results folder resluts");
    project.owlet("dashboard --remote nowhere.git --out-dir site").exits(2);
    assert_eq!(project.json("site/status.json")["latest"]["status"], "failing");
    project
        .owlet("dashboard --results-dir results --out-dir results")
        .exits(2)
        .says("is not a site that Owlet built");
}

#[test]
fn a_canary_leaves_the_status_and_the_data_alone() {
    let project = Project::new();
    project
        .write("main/a.json", record("nightly", 0, Verdict::Pass))
        .write("next/a.json", record("nightly", 0, Verdict::Fail));
    project
        .owlet_on(0, "dashboard --results-dir main --canary-results-dir next --out-dir site")
        .exits(0)
        .says("(passing)");
    project.write("main/canary/2026-01-09.json", "{");
    project.owlet_on(0, "dashboard --results-dir main --out-dir other").exits(0).says("(passing)");
    project
        .owlet_on(-9, "dashboard --results-dir main --out-dir other")
        .exits(0)
        .says("is dated 2026-01-01; check its");
    assert_eq!(project.json("site/status.json")["owlet"]["suites"]["canary"]["state"], "failing");
    assert_eq!(project.json("site/data.json").as_array().unwrap().len(), 1);
}

#[test]
fn the_configured_suites_come_from_the_branch() {
    let project = Project::new();
    let suites = "suites:\n  kernels: {matrix: m.yaml, area: NPU, every_hours: 24}\n  idle: {matrix: m.yaml, advisory: true}\n";
    project
        .write("config/owlet.yaml", format!("version: 1\ntitle: My library\n{suites}"))
        .write("README.md", "# Read me\n");
    project.git("init -q --bare remote.git");
    project.owlet("dashboard --remote remote.git --out-dir site").exits(0).says("(no runs yet)");
    project.write("run.json", record("kernels", 0, Verdict::Pass));
    project.owlet_on(0, "publish --results run.json --remote remote.git").exits(0);
    project.owlet_on(2, "dashboard --remote remote.git --out-dir site").exits(0).says("(late)");
    let front = project.read("site/index.html");
    assert!(
        ["My library", "<h2>NPU</h2>", "suites/idle/index.html"]
            .iter()
            .all(|text| front.contains(text)),
        "{front}"
    );
    assert!(project.read("site/docs/index.html").contains("Read me"));
}

#[test]
#[ignore = "needs the reference data"]
fn aortas_branch_gives_a_superset_of_its_status() {
    let project = Project::new();
    project
        .copy(&reference("aorta/data/real/results"), "results")
        .copy(&reference("aorta/data/cpu/out/status.json"), "theirs.json");
    project.copy(&reference("mlir-aie/data/ci-health/status.json"), "ci-health/snapshots/a.json");
    project.owlet("dashboard --results-dir results --out-dir site").exits(0);
    let (ours, theirs) = (project.json("site/status.json"), project.json("theirs.json"));
    assert_eq!(ours["schema_version"], theirs["schema_version"]);
    assert!(
        theirs["latest"]
            .as_object()
            .unwrap()
            .keys()
            .all(|field| ours["latest"].get(field).is_some())
    );
    assert_eq!(ours["owlet"]["suites"]["canary"]["advisory"], true);
    assert_eq!(project.json("site/data.json")[2], project.json("results/2026-11-28.json"));
    assert!(project.read("site/ci-health/index.html").contains("Linux hardware tests"));
}

struct Preview {
    child: Child,
    address: String,
}

impl Preview {
    fn start(project: &Project, scenario: &str) -> Self {
        let mut command = project
            .command(&format!("preview --results-dir results --port 0 --scenario {scenario}"));
        let child = command.env("TMPDIR", project.path("")).stdout(Stdio::piped()).spawn().unwrap();
        let (mut preview, mut line) = (Self { child, address: String::new() }, String::new());
        BufReader::new(preview.child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        preview.address =
            line.split('/').nth(2).unwrap_or_else(|| panic!("it said {line:?}")).to_owned();
        preview
    }

    fn get(&self, path: &str) -> String {
        let (mut stream, mut reply) = (TcpStream::connect(&self.address).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut reply).unwrap();
        reply
    }
}

impl Drop for Preview {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn a_preview_is_labelled_serves_only_its_site_and_leaves_nothing() {
    let project = with_results();
    let mut preview = Preview::start(&project, "refused-night");
    assert!(preview.address.starts_with("127.0.0.1:"));
    let front = preview.get("/");
    assert!(
        front.contains("Synthetic: the newest run") && front.contains("Broken machine"),
        "{front}"
    );
    assert!(preview.get("/docs").contains("Location: /docs/"));
    for outside in ["/../0.json", "/%2e%2e/0.json", "/missing"] {
        assert!(preview.get(outside).contains(" 404 "), "{outside}");
    }
    let port = preview.address.rsplit(':').next().unwrap();
    project.owlet(&format!("preview --port {port}")).exits(2).says("choose another with --port");

    project
        .program("sh")
        .args(["-c", "kill -INT $0", &preview.child.id().to_string()])
        .finish()
        .exits(0);
    assert!(preview.child.wait().unwrap().success());
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 1);
}

#[test]
fn a_scenario_needs_a_run_to_start_from() {
    Project::new()
        .owlet("preview --port 0 --scenario bad-night")
        .exits(2)
        .says("run `owlet nightly` first");
}
