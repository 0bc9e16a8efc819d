use eval_model::plan::ContainerTarget;
use eval_model::suite::Suite;
use owlet_planner::{BaselinesFrom, Config, Overrides};

use crate::{Scratch, assert_holds};

fn load(
    scratch: &Scratch,
    config: &str,
    name: Option<&str>,
    overrides: &Overrides,
) -> Result<Suite, String> {
    let config = Config::load(Some(&scratch.write("owlet.yaml", config)));
    config.and_then(|config| config.suite(name, overrides)).map_err(|error| scratch.plain(error))
}

#[test]
fn a_suite_comes_with_its_files_read_and_its_vars_applied() {
    let scratch = Scratch::new();
    scratch.write("b.yaml", "baselines: {e::oldest: {passed: false}}");
    scratch.write(
        "t.json",
        "{\n\t\"_note\": [1],\n\t\"us\":{\"abs\":2,\"_why\":\"\",\"gated\":true}}",
    );
    scratch.write("a.yaml", "acknowledged: [{cell: e::old, metric: us, level: 3, reason: known}]");
    let config = "suites:
  npu:
    matrix: m.yaml
    baselines: @/b.yaml
    thresholds: @/t.json
    acknowledged: @/a.yaml
    aliases: {e::oldest: e::old, e::old: e::new}
    advisory: yes
    vars: {device: npu1, rocm: 6.10}
    preflight: [{command: [mode, '{{ device }}'], expect: turbo}]
    toolchain: {cc: [cc, --version]}
    container: {exec: 'rocm-{{ rocm }}', engine: podman}
    retention: {weekly_after_days: 90}";
    let overrides =
        Overrides { set: [("device".into(), "npu2".into())].into(), ..Overrides::default() };
    let suite = load(&scratch, config, None, &overrides).unwrap();
    assert_eq!(
        (suite.name.as_str(), suite.advisory, suite.issue, suite.retention.runs),
        ("npu", true, false, None)
    );
    assert_eq!(
        (suite.preflight[0].name.as_str(), suite.toolchain[0].name.as_str()),
        ("mode npu2", "cc")
    );
    assert_eq!(suite.container.unwrap().target, ContainerTarget::Running("rocm-6.10".into()));
    assert_eq!((suite.thresholds["us"].abs, suite.thresholds.len()), (Some(2.0), 1));
    assert_eq!((suite.baselines["e::new"].passed, suite.baselines.len()), (false, 1));
    assert_eq!(
        (suite.acknowledged[0].cell.as_str(), suite.aliases["e::oldest"].as_str()),
        ("e::new", "e::new")
    );
}

#[test]
fn flags_choose_the_suite_and_its_baselines() {
    let scratch = Scratch::new();
    let config = "suites: {one: {matrix: 1.yaml, baselines: @/absent}, two: {matrix: 2.yaml}, too: {matrix: 2.yaml}}";
    let by_matrix = |matrix: &str| {
        load(
            &scratch,
            config,
            None,
            &Overrides { matrix: Some(matrix.into()), ..Overrides::default() },
        )
    };
    assert_eq!(by_matrix("1.yaml").unwrap().name, "one");
    assert_holds(&by_matrix("2.yaml").unwrap_err(), "--suite: two, too");
    let alone = by_matrix("3.yaml").unwrap();
    assert_eq!((alone.name.as_str(), alone.baselines_path), ("nightly", None));
    assert_holds(
        &load(&scratch, config, None, &Overrides::default()).unwrap_err(),
        "choose a suite",
    );
    assert_holds(
        &load(&scratch, config, Some("onee"), &Overrides::default()).unwrap_err(),
        "did you mean `one`?",
    );
    let explicit =
        Overrides { baselines: BaselinesFrom::File("absent.yaml".into()), ..Overrides::default() };
    assert_holds(
        &load(&scratch, config, Some("one"), &explicit).unwrap_err(),
        "cannot read absent.yaml",
    );
}

#[test]
fn settings_that_cannot_work_are_refused() {
    for (config, expected) in [
        ("suites: {../up: {matrix: m}}", "becomes a folder"),
        ("suites: {s: {}}", "lacks the key `matrix`"),
        ("suites: {s: {matrix: m, retention: {runs: 0}}}", "no run would be kept"),
        ("suites: {s: {matrix: m, every_hours: .nan}}", "at most a year"),
        ("suites: {s: {matrix: m, aliases: {e::a: e::b, e::b: e::a}}}", "in a circle"),
        ("suites: {s: {matrix: m, aliases: {old: new}}}", "renames one cell"),
        (
            "suites: {s: {matrix: m, setup: [{command: ['{{ out }}']}]}}",
            "only a job has an output folder",
        ),
        ("suites: {s: {matrix: m, toolchain: {cc: }}}", "`cc` is empty"),
        ("suites: {s: {matrix: m, thresholds: absent.json}}", "cannot read absent.json"),
        ("{default_suite: nighty, suites: {nightly: {matrix: m}}}", "did you mean `nightly`?"),
        ("branch: a..b", "`branch` may hold"),
        ("ci_health: {critical: [{file: a.yml}], workflows: [{file: a.yml}]}", "listed twice"),
        ("title: T", "has no suites"),
    ] {
        assert_holds(
            &load(&Scratch::new(), config, None, &Overrides::default()).unwrap_err(),
            expected,
        );
    }
}

#[test]
fn stored_records_are_served_in_spite_of_broken_files() {
    let scratch = Scratch::new();
    scratch.write("bad", "[");
    let path = scratch.write(
        "owlet.yaml",
        "suites: {s: {matrix: m, baselines: @/bad, thresholds: @/bad, owners: [me]}}",
    );
    let config = Config::load(Some(&path)).unwrap();
    let (suite, faults) = config.suite_of_records("s");
    assert_eq!((suite.owners, faults.len()), (vec!["me".to_owned()], 1));
    assert_eq!(config.suite_of_records("unlisted").0.name, "unlisted");
}

#[test]
fn schemas_refuse_unknown_keys_and_describe_the_known_ones() {
    let matrix = owlet_planner::schema("matrix").unwrap();
    let entry = &matrix["definitions"]["Entry"];
    assert_eq!(entry["additionalProperties"], false);
    assert_eq!(entry["properties"]["min_gpus"]["type"], "integer");
    for (key, property) in entry["properties"].as_object().unwrap() {
        assert!(property["description"].is_string(), "{key}");
    }
    assert!(
        owlet_planner::SCHEMA_NAMES
            .iter()
            .all(|name| owlet_planner::schema(name).unwrap()["type"] == "object")
    );
}
