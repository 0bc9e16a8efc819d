use eval_model::Status;

use crate::library;
use crate::support::{Finish, Project, component};

const MATRIX: &str = "config/ci/nightly_eval_matrix.yaml";

#[test]
fn an_empty_folder_gets_a_nightly_that_runs_and_can_be_blessed() {
    let project = Project::new();
    project.owlet("init").exits(0).says("wrote config/owlet.yaml");
    project.owlet("nightly --gpus none").exits(0);
    assert_eq!(project.record(".owlet/records/nightly.json").status(), Status::Recording);
    project.owlet("refresh-baselines --from .owlet/records/nightly.json").exits(0);
    assert!(project.read("config/ci/regression_baselines.yaml").contains("checksum"));
    project.owlet("validate").exits(0);
}

#[test]
fn each_layout_is_noticed_and_gives_a_valid_configuration() {
    for (file, text, finding, size) in [
        (
            MATRIX,
            "entries: [{name: a, recipe: a}, {name: b, recipe: b}]",
            "aorta's matrix",
            "nightly: 2 jobs",
        ),
        ("recipes/ci/smoke.yaml", "", "aorta recipes", "nightly: 1 job"),
        ("conf/operators.yaml", &library::registry(), "operator registry", "smoke: 8 jobs"),
        ("tests/unit/test_add.py", "", "pytest project", "nightly: 1 job"),
        ("src/kern/ops/gpu/tests/add_test.py", "", "pytest project", "nightly: 1 job"),
        ("env/lib/site-packages/other/test_add.py", "", "built-in CPU workload", "nightly: "),
        ("pyproject.toml", "[tool.pytest.ini_options]", "pytest project", "nightly: 1 job"),
    ] {
        let project = Project::new();
        project.write(file, text).owlet("init").exits(0).says(finding);
        project.owlet("validate").exits(0).says(size);
        assert_eq!(project.read(file), text);
    }
}

#[test]
fn nothing_is_overwritten() {
    let project = Project::new();
    let config = "suites: {mine: {matrix: m.yaml, advisory: true, every_hours: 168}}";
    project.write("config/owlet.yaml", config).write(".github/workflows/owlet-pages.yml", "mine");
    project
        .owlet("init --workflows")
        .exits(0)
        .says("kept config/owlet.yaml")
        .says("replace OWNER/owlet");
    assert_eq!(
        [project.read("config/owlet.yaml"), project.read(".github/workflows/owlet-pages.yml")],
        [config, "mine"]
    );
    assert!(!project.path(MATRIX).exists());
    let workflow = project.read(".github/workflows/owlet-suite-mine.yml");
    assert!(
        workflow.contains("\"17 2 * * 0\"") && workflow.contains("continue-on-error"),
        "{workflow}"
    );
}

fn with_workflows() -> (Project, [String; 3]) {
    let project = Project::new();
    project.owlet("init --workflows --owlet-repository acme/owlet@main").exits(0);
    (
        project,
        ["suite-nightly", "pages", "baselines"]
            .map(|name| format!(".github/workflows/owlet-{name}.yml")),
    )
}

#[test]
fn workflows_use_the_named_action() {
    let (project, workflows) = with_workflows();
    for text in workflows.map(|path| project.read(&path)) {
        assert!(
            text.contains("uses: acme/owlet/.github/actions/owlet@main\n") && !text.contains("@\n"),
            "{text}"
        );
    }
    project.owlet("init --workflows --owlet-repository 'a b'").exits(2).says("some-org/owlet");
}

#[test]
#[ignore = "needs actionlint"]
fn workflows_pass_actionlint() {
    let (project, workflows) = with_workflows();
    project.program(component("OWLET_TEST_ACTIONLINT")).args(workflows).finish().exits(0);
}
