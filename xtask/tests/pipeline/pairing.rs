//! `owlet ab`.

use serde_json::{Value, json};

use crate::cells_project;
use crate::support::{Finish, Finished, Project};

/// The build copies `source` to `built`, which the job `e` reports. `same` never changes.
fn committed(suite: &str, cells: &[Value]) -> Project {
    let setup = "setup: [{name: build, local: true, command: [sh, -c, 'echo >> $HOME/builds; cp source built']}]";
    let project = cells_project(&format!("{setup}\n    {suite}"));
    let entry = |name, command| {
        format!("{{name: {name}, command: {command}, results: [{{path: c.jsonl}}]}}")
    };
    let entries = [entry("e", "[./job]"), entry("same", "[cp, steady, '{{ out }}/c.jsonl']")];
    project.write("matrix.yaml", format!("entries: [{}]", entries.join(", ")));
    project.script("job", r#"cat side >> "$HOME/order"; cp built "$OWLET_OUT/c.jsonl""#);
    project.write("steady", r#"{"cell": "t", "passed": true}"#).write(".gitignore", "/built\n");
    edit(&project, cells).write("side", "A").git("init --quiet");
    project.git("add --all");
    project.git("commit --quiet --message base");
    project.write("side", "B");
    project
}

fn edit<'a>(project: &'a Project, cells: &[Value]) -> &'a Project {
    project.write("source", cells.iter().map(|cell| format!("{cell}\n")).collect::<String>())
}

fn timed(name: &str, time: f64) -> Value {
    json!({"cell": name, "passed": true, "metrics": {"time_ms": time}})
}

fn checked(name: &str, passed: bool, checksum: u64) -> Value {
    json!({"cell": name, "passed": passed, "metrics": {"checksum": checksum}})
}

fn ab(project: &Project, flags: &str) -> Finished {
    let finished = project.owlet(&format!("ab --base HEAD --gpus none {flags}"));
    assert_eq!(project.git("worktree list").lines().count(), 1);
    assert!(!project.git("status --short").contains(".owlet"));
    finished
}

fn json_of(finished: Finished) -> Value {
    serde_json::from_str(&finished.stdout).unwrap()
}

#[test]
fn sides_are_built_once_and_take_turns_until_each_job_is_decided() {
    let project = committed("", &[timed("slow", 10.0), timed("fast", 10.0), timed("level", 10.0)]);
    edit(&project, &[timed("slow", 10.5), timed("fast", 8.0), timed("level", 10.2)]);
    let result = json_of(ab(&project, "--json").exits(1));
    assert_eq!(
        (project.read("order"), project.read("builds")),
        ("ABBAABBAAB".into(), "\n\n".into())
    );
    assert_eq!((&result["runs"], &result["same"]), (&json!(12), &json!(1)));
    let [worse, better] = [0, 1].map(|at| &result["moves"][at]);
    assert_eq!(
        [&worse["cell"], &worse["kind"], &better["kind"]],
        ["slow", "regression", "improvement"]
    );
    assert!((worse["interval"][0].as_f64().unwrap() - 5.0).abs() < 1e-6);
    assert_eq!(project.read("side"), "B");
    ab(&project, "--margin 6").exits(0).says("improves 1 metric");
    ab(&project, "--head HEAD").exits(0).says("makes nothing worse");
}

#[test]
fn only_what_the_head_alone_breaks_is_blamed() {
    let project = committed(
        "",
        &[
            checked("new", true, 1),
            checked("old", false, 1),
            checked("sum", true, 1),
            timed("t", 1.0),
        ],
    );
    let head = [
        checked("new", false, 1),
        checked("old", false, 1),
        checked("sum", true, 2),
        timed("t", 2.0),
    ];
    let report = ab(edit(&project, &head), "").exits(1).stdout;
    let commit = project.git("rev-parse --short=10 HEAD");
    insta::assert_snapshot!(report.replace(commit.trim(), "COMMIT"));
    edit(&project, &[checked("new", true, 1), checked("old", false, 1), checked("added", true, 1)]);
    ab(&project, "").exits(0);
    ab(project.script("job", "exit 3"), "").exits(1).says("breaks 1 cell");
}

#[test]
fn a_cell_that_is_flaky_on_both_sides_is_not_blamed() {
    let project = committed("", &[]);
    let flaky = r#"echo >> "$HOME/n"; passed=true; [ $(($(wc -l < "$HOME/n") % 3)) != 2 ] || passed=false
echo "{\"cell\": \"c\", \"passed\": $passed}" > "$OWLET_OUT/c.jsonl""#;
    project.script("job", flaky).git("commit --quiet --all --message flaky");
    ab(&project, "").exits(0).says("not blamed");
}

#[test]
fn bounds_wait_and_thresholds_and_aliases_apply() {
    let project =
        committed("thresholds: t.yaml\n    aliases: {e::old: e::new}", &[timed("old", 10.0)]);
    project.write(
        "baselines.yaml",
        "baselines: {e::new: {metrics: {time_ms: {policy: max, value: 1}}}}",
    );
    edit(&project, &[timed("new", 11.0)]).write("t.yaml", "time_ms: {pct: 20}");
    assert_eq!(json_of(ab(&project, "--json").exits(0))["same"], 1);
    ab(project.write("t.yaml", "other: {pct: 20}"), "").exits(1).says("e::new");
}

#[test]
fn without_time_it_cannot_tell_of_a_speed_but_still_tells_of_a_failure() {
    let project = committed("", &[timed("t", 10.0)]);
    let brief = "--budget-minutes 0.000001";
    ab(edit(&project, &[timed("t", 20.0)]), brief).exits(0).says("cannot tell");
    ab(edit(&project, &[checked("t", false, 1)]), brief).exits(1);
}

#[test]
fn what_cannot_be_measured_is_no_regression_and_no_pass() {
    let project = committed("", &[json!({"cell": "t", "skipped": true})]);
    ab(&project, "--only e").exits(2).says("no cell was checked on both sides");
    ab(&project, "--head nowhere").exits(2).says("nowhere is no commit");
    std::fs::remove_file(project.path("source")).unwrap();
    ab(&project, "").exits(2).says("the head, the checkout, does not build");
}

#[test]
fn an_interrupt_leaves_no_work_tree() {
    let project = committed("", &[timed("t", 10.0)]);
    project.script("job", "kill -INT $PPID; exec sleep 600");
    ab(&project, "").exits(2).says("stopped before their end");
}

fn with_metric(name: &str, value: f64) -> [Value; 1] {
    [json!({"cell": "c", "passed": true, "metrics": {name: value}})]
}

#[test]
fn gates_and_both_margins_hold_for_any_metric() {
    let project = committed("thresholds: t.yaml", &with_metric("n", 100.0));
    edit(&project, &with_metric("n", 200.0));
    for (threshold, gate, code) in [
        ("{pct: 2}", "", 0),
        ("{pct: 2, gated: true}", "", 1),
        ("{pct: 2, gated: true, abs: 101}", "", 0),
        ("{pct: 2}", "n: {policy: max, value: 150}", 1),
    ] {
        project.write("baselines.yaml", format!("baselines: {{e::c: {{metrics: {{{gate}}}}}}}"));
        ab(project.write("t.yaml", format!("n: {threshold}")), "").exits(code);
    }
    project.write("baselines.yaml", "baselines: {}").write("t.yaml", "n: {gated: true}");
    ab(edit(&project, &with_metric("m", 1.0)), "").exits(1).says("does not report the gated n");
}

#[test]
fn one_mishap_of_the_base_hides_nothing() {
    let project = committed("", &[timed("t", 1.0)]);
    let job =
        r#"[ -e "$HOME/once" ] || { touch "$HOME/once"; exit 1; }; cp built "$OWLET_OUT/c.jsonl""#;
    project.script("job", job).git("commit --quiet --all --message once");
    ab(edit(&project, &[timed("t", 10.0)]), "").exits(1).says("makes 1 metric worse");
}

#[test]
fn a_job_that_only_the_head_can_run_has_its_failures_told() {
    let project = committed("", &[timed("t", 1.0)]);
    project
        .script("job", r#"cp data "$OWLET_OUT/c.jsonl""#)
        .git("commit --quiet --all --message data");
    ab(project.write("data", checked("t", true, 1).to_string()), "").exits(0).says("cannot tell");
    ab(project.write("data", checked("t", false, 1).to_string()), "")
        .exits(2)
        .says("the base did not get to run it");

    let matrix =
        project.read("matrix.yaml").replace("name: e,", "name: e, min_gpus: 1, required: true,");
    ab(project.write("matrix.yaml", matrix), "").exits(2).says("required, but skipped");
}

#[test]
fn what_is_gone_or_newly_excused_is_named_and_what_was_never_there_is_not_blamed() {
    let plain = json!({"cell": "c", "passed": true});
    for (head, baselines, said) in [
        (checked("d", true, 1), "", "Lost"),
        (plain, "", "the head does not report it"),
        (checked("c", false, 1), "e::c: {flaky: true}", "failed more often on the head"),
        (checked("c", true, 1), "e::c: {passed: false}", "bless it again"),
        (checked("c", true, 1), "e::z: {}", "not blamed"),
    ] {
        let project = committed("", &[checked("c", true, 1)]);
        edit(&project, &[head]).write("baselines.yaml", format!("baselines: {{{baselines}}}"));
        ab(&project, "").exits(0).says("cannot tell").says(said);
    }
}

#[test]
fn a_base_that_has_moved_on_is_told_of() {
    let project = committed("", &[timed("t", 1.0)]);
    project.git("commit --quiet --all --message later");
    ab(&project, "--head HEAD~1").exits(0).says("git merge-base");
}

#[test]
fn a_setup_that_installs_to_one_place_runs_again_and_leaves_the_checkout_installed() {
    let project = committed("", &[timed("t", 1.0)]);
    let outside = tempfile::tempdir().unwrap();
    let installed = outside.path().join("installed");
    let config = project
        .read("config/owlet.yaml")
        .replace("source built", &format!("source {}", installed.display()));
    let entry = format!(
        "{{name: e, command: [cp, {}, '{{{{ out }}}}/c.jsonl'], results: [{{path: c.jsonl}}]}}",
        installed.display()
    );
    project.write("config/owlet.yaml", config).write("matrix.yaml", format!("entries: [{entry}]"));
    edit(&project, &[timed("t", 2.0)]);
    ab(&project, "").exits(1).says("makes 1 metric worse").says("which both sides use");
    ab(&project, "--head HEAD").exits(0);
    assert_eq!(std::fs::read_to_string(installed).unwrap(), project.read("source"));
}

#[test]
fn a_search_path_into_the_checkout_leads_each_side_to_its_own_copy() {
    let project = committed("", &[]);
    let tool = |time| {
        project.script("bin/tool", &format!("echo '{}' > $OWLET_OUT/c.jsonl", timed("t", time)))
    };
    tool(1.0).script("job", "tool").git("add --all");
    project.git("commit --quiet --message tool");
    tool(2.0);
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    project.command("ab --base HEAD --gpus none").env("PATH", path).finish().exits(1);
}

#[test]
fn what_a_job_needs_runs_once_on_each_side() {
    let project = committed("", &[timed("t", 1.0)]);
    let needed = "{name: n, command: [sh, -c, 'echo >> $HOME/needed']}, {name: e, needs: [n],";
    project.write("matrix.yaml", project.read("matrix.yaml").replace("{name: e,", needed));
    ab(&project, "").exits(0);
    assert_eq!(project.read("needed"), "\n\n");
}

#[test]
fn a_report_takes_the_json_whatever_came_of_the_runs() {
    let project = committed("", &[timed("t", 1.0)]);
    edit(&project, &[timed("t", 2.0)]).owlet("nightly --no-publish --gpus none").exits(0);
    let report = || project.owlet("report .owlet/records/nightly.json --paired p").exits(0).stdout;
    assert!(report().starts_with("## This change could not be measured"));
    project.write("p", ab(&project, "--json").exits(1).stdout);
    assert!(
        report().starts_with("## This change makes 1 metric worse")
            && report().contains("## `nightly`")
    );
    project.write("p", ab(&project, "--json --head nowhere").exits(2).stdout);
    assert!(report().contains("nowhere is no commit"));
}

#[test]
fn an_editable_install_of_the_checkout_gives_way_to_each_sides_sources() {
    let project = committed("", &[]);
    let job = r#"sources=${PYTHONPATH:-$HOME/src}; cp "${sources%%:*}/cells" "$OWLET_OUT/c.jsonl""#;
    project.script("job", job).write("src/cells", timed("t", 1.0).to_string()).git("add --all");
    project.git("commit --quiet --message sources");
    let url = format!("file://{}", project.path("").canonicalize().unwrap().display());
    let origin = json!({"url": url, "dir_info": {"editable": true}}).to_string();
    project.write(".local/lib/python3.12/site-packages/p-1.dist-info/direct_url.json", origin);
    ab(project.write("src/cells", timed("t", 2.0).to_string()), "").exits(1).says("1 metric worse");
}

/// Only scripts know that the build goes to `$HOME/hidden`. Like make, it skips what looks current.
fn installing_unseen() -> Project {
    let project = committed("", &[timed("t", 1.0)]);
    let config =
        project.read("config/owlet.yaml").replace("built']}]", "built']}, {command: [./install]}]");
    project
        .write("config/owlet.yaml", config)
        .write(".gitignore", "/built\n/hidden\n/builds\n/order\n");
    project.script("install", r#"[ "$HOME/hidden" -nt source ] || cp built "$HOME/hidden""#);
    project.script("job", r#"cp "$HOME/hidden" "$OWLET_OUT/c.jsonl""#).git("add --all");
    project.git("commit --quiet --message install");
    project
}

#[test]
fn a_place_that_only_a_script_knows_holds_each_side_in_its_turn() {
    let project = installing_unseen();
    edit(&project, &[timed("t", 2.0)]);
    ab(&project, "").exits(1).says("makes 1 metric worse").says("`local: true`");
    assert_eq!(project.read("builds"), "\n\n");
    ab(edit(&project, &[checked("t", false, 1)]), "").exits(1).says("breaks 1 cell");
    ab(&project, "--head HEAD").exits(0);
    assert_eq!(project.read("hidden"), project.read("source"));
}

#[test]
fn a_search_is_not_misled_by_such_a_place() {
    let project = installing_unseen();
    for (subject, time) in [("before", 1.0), ("culprit", 2.0), ("after", 2.0), ("last", 2.0)] {
        edit(&project, &[timed("t", time)]);
        project.git(&format!("commit --quiet --all --allow-empty --message {subject}"));
    }
    let found = project.owlet("bisect e::t --metric time_ms --good HEAD~4 --gpus none").exits(0);
    assert!(found.stdout.contains("culprit"));
}

#[test]
fn a_folder_that_cargo_shares_between_checkouts_is_noticed_without_any_setup() {
    let project = cells_project("");
    let cargo = r#"mkdir -p "$TARGET"; touch "$TARGET/.rustc_info.json"
[ "$TARGET/built" -nt source ] || cp source "$TARGET/built"; cp "$TARGET/built" "$OWLET_OUT/c.jsonl""#;
    project.write(
        "matrix.yaml",
        "entries: [{name: e, command: [./cargo], results: [{path: c.jsonl}]}]",
    );
    edit(project.script("cargo", cargo).write("Cargo.toml", ""), &[timed("t", 1.0)])
        .git("init --quiet");
    project.git("add --all");
    project.git("commit --quiet --message base");
    edit(&project, &[timed("t", 2.0)]);
    for (target, is_shared) in [(project.path("shared"), true), ("target".into(), false)] {
        let ran =
            project.command("ab --base HEAD --gpus none").env("TARGET", target).finish().exits(1);
        assert_eq!(ran.stderr.contains("which both sides use"), is_shared);
    }
}

#[test]
fn only_a_setup_stage_can_be_local() {
    let project = cells_project("preflight: [{command: ['true'], local: true}]");
    project.owlet("validate").exits(2).says("`local` is only for `setup`");
}
