//! What the site takes from the checkout, and whether its commands run there.

use crate::support::{Finish, Finished, OWLET, Project};

const JOB: &str = r#"echo "{\"cell\": \"a\", \"passed\": true, \"metrics\": {\"time_ms\": $(cat cost)}}" > "$OWLET_OUT/c.jsonl""#;

fn commit(project: &Project, subject: &str) {
    project.git("add --all");
    project.git(&format!("commit --quiet --allow-empty --message '{subject}'"));
}

/// Runs the page's command that starts with these words, as a shell would.
fn run_copied(project: &Project, page: &str, start: &str, reason: &str) -> Finished {
    let command = page.split("<code>owlet ").find(|it| it.starts_with(start)).unwrap();
    let line =
        format!("\"$0\" {}", command.split_once("</code>").unwrap().0).replace("WHY", reason);
    project.program("sh").args(["-c", &line, OWLET]).finish()
}

#[test]
fn a_findings_commands_run_as_copied_and_its_charts_mark_tags() {
    let project = Project::new();
    project.write("our ci/owlet.yaml", "version: 1\nsuites: {perf: {matrix: matrix.yaml}}");
    project
        .write("matrix.yaml", "entries: [{name: e, command: [./job], results: [{path: c.jsonl}]}]");
    project.script("job", JOB).write("cost", "10").git("init --quiet");
    commit(&project, "start");
    project.git("tag --annotate --message release v1.0");
    let mut backport = project.program("git");
    backport.env("GIT_COMMITTER_DATE", "2026-01-04T00:00:00Z");
    let backport =
        backport.args(["commit-tree", "-p", "HEAD", "-m", "fix", "HEAD^{tree}"]).finish();
    project.git(&format!("tag v1.0.1 {}", backport.exits(0).stdout.trim()));
    let nightly = |night| {
        project.owlet_on(night, "nightly --gpus none --config 'our ci/owlet.yaml' --suite perf")
    };
    (0..8).for_each(|night| drop(nightly(night).exits(0)));
    commit(&project, "before");
    commit(project.write("cost", "12"), "Tile by 8");
    commit(&project, "after");
    (8..14).for_each(|night| drop(nightly(night).exits(0)));

    let front = project.read(".owlet/site/index.html");
    let finding = front.split('"').find(|it| it.starts_with("suites/perf/finding-")).unwrap();
    let page = || project.read(&format!(".owlet/site/{finding}"));
    assert!(front.contains("20.0% slower") && page().contains(">v1.0</text>"), "{front}");
    assert!(!project.read(".owlet/site/suites/perf/lookup/catalogue.js").contains("v1.0.1"));
    run_copied(&project, &page(), "bisect", "").exits(0).says("Tile by 8");
    run_copied(&project, &page(), "acknowledge", "WHY").exits(2).says("in your own words");
    run_copied(&project, &page(), "acknowledge", "safer").exits(0);
    commit(&project, "Accept it");
    nightly(14).exits(0);
    assert!(page().contains("<b>Accepted:</b> safer"), "{}", page());
}
