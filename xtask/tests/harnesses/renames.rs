//! Baselines under the names of an earlier release.

use crate::support::{Finished, Project};
use crate::{failing, row};

fn suite(name: &str, outcome: &str) -> String {
    format!(
        "<testsuite name='{name}'><testcase classname='c' name='t'>{outcome}</testcase></testsuite>"
    )
}

fn check(project: &Project, suites: &[String], flags: &str) -> Finished {
    project.write("t.xml", format!("<testsuites>{}</testsuites>", suites.concat()));
    project.owlet(&format!("check t.xml --entry e --baselines b.yaml --out r.json {flags}"))
}

#[test]
fn a_baseline_follows_its_cell_and_a_refresh_moves_it() {
    let project = Project::new();
    project.write("b.yaml", "baselines: {'e::n=1/c::t': {passed: false}}");
    check(&project, &[suite("a", "")], "--param n=1")
        .exits(1)
        .says("expected failure but cell passed");
    check(&project, &[suite("a", "<failure/>")], "--param n=1").exits(0);
    assert_eq!(row(&project.record("r.json"), "e::n=1/a/c::t").formerly, ["n=1/c::t"]);

    project
        .owlet("refresh-baselines --from r.json --out b.yaml")
        .exits(0)
        .says("renamed from e::n=1/c::t");
    assert!(!project.read("b.yaml").contains("n=1/c::t"));
    check(&project, &[suite("a", "<failure/>")], "--param n=1").exits(0);
}

#[test]
fn a_known_failure_excuses_no_new_namesake() {
    let project = Project::new();
    project.write("b.yaml", "baselines: {'e::c::t': {}}");
    check(&project, &[suite("a", ""), suite("b", "")], "").exits(0).says("2 passed");
    project.write("b.yaml", "baselines: {'e::c::t': {passed: false}}");
    check(&project, &[suite("a", "<failure/>"), suite("b", "<failure/>")], "").exits(1);
}

#[test]
fn a_cell_with_its_own_baseline_does_not_answer_for_a_namesake_that_is_gone() {
    let project = Project::new();
    project.write("b.yaml", "baselines: {'e::c::t': {}, 'e::a/c::t': {}}");
    check(&project, &[suite("a", "")], "").exits(1);
    assert_eq!(failing(&project.record("r.json")), ["e::c::t"]);
}

#[test]
fn a_roll_up_that_was_written_for_the_former_names_still_holds() {
    let project = Project::new();
    for (pattern, case) in [("{case}::*", "c"), ("c::{case}", "t")] {
        project.write("b.yaml", format!("baselines: {{'e::{case}': {{}}}}"));
        check(&project, &[suite("a", "")], &format!("--roll-up '{pattern}'"))
            .exits(0)
            .says("1 passed");
    }
}
