//! GitLab CI: its variables, and the pipeline that `init` writes, played as its runner would.

use std::process::Command;

use eval_model::Trigger;
use serde_json::{Value, json};
use tiny_http::{Response, Server};

use crate::actions::{COPYING_CURL, owlet_steps, read_yaml};
use crate::nights::{push_to, write_suite};
use crate::support::{Finish, Finished, OWLET, Project};

const PROJECT: &str = "https://gitlab.invalid/group/lib";
const JOB_TOKEN: &str = "job-token-0123456789";
const PUSH_TOKEN: &str = "push-token-0123456789";

/// A checkout whose project's address leads to a folder, beside a release of Owlet.
fn checkout() -> Project {
    let project = Project::new();
    write_suite(&project);
    project.owlet("init --workflows gitlab").exits(0).says("wrote .gitlab-ci.yml");
    project.git("init --quiet --bare --initial-branch main origin.git");
    let origin = project.path("origin.git").display().to_string();
    push_to(&project, &origin);
    project.git(&format!("config --global url.{origin}.insteadOf {PROJECT}.git"));
    project.script("bin/curl", COPYING_CURL);
    project.script("packed/owlet", &format!("exec '{OWLET}' \"$@\""));
    let version = env!("CARGO_PKG_VERSION");
    let pack = format!(
        "mkdir v{version}; cd v{version}; archive=owlet-{version}-$(uname -m)-unknown-linux-gnu.tar.gz
         tar -czf $archive -C .. packed; sha256sum $archive > $archive.sha256"
    );
    project.program("sh").args(["-ec", &pack]).finish().exits(0);
    project
}

fn in_pipeline(command: &mut Command, number: u64, source: &str) {
    let job = 12_000_000_000 + number;
    let clone_url = PROJECT.replace("://", &format!("://gitlab-ci-token:{JOB_TOKEN}@"));
    command.envs([("GITLAB_CI", "true"), ("CI_PIPELINE_SOURCE", source)]);
    command.envs([("CI_SERVER_URL", "https://gitlab.invalid"), ("CI_PROJECT_URL", PROJECT)]);
    command.envs([("CI_DEFAULT_BRANCH", "main"), ("CI_COMMIT_REF_NAME", "main")]);
    command.envs([("CI_REPOSITORY_URL", &*clone_url), ("GITLAB_TOKEN", PUSH_TOKEN)]);
    for name in ["CI_JOB_TOKEN", "CI_REGISTRY_PASSWORD", "CI_DEPENDENCY_PROXY_PASSWORD"] {
        command.env(name, JOB_TOKEN);
    }
    command.env("CI_PIPELINE_ID", number.to_string()).env("CI_JOB_ID", job.to_string());
    command.env("CI_PIPELINE_URL", format!("{PROJECT}/-/pipelines/{number}"));
    command.env("CI_COMMIT_SHA", format!("c0ffee{number}"));
    command.env("OWLET_NOW", format!("2026-01-{number:02}T06:00:00Z"));
}

fn play(project: &Project, job: &str, number: u64, source: &str) -> Finished {
    let pipeline = read_yaml(&project.path(".gitlab-ci.yml"));
    let parts = [&pipeline[".owlet"]["before_script"], &pipeline[job]["script"]];
    let lines = parts.iter().flat_map(|part| part.as_array().unwrap());
    let script: Vec<_> = lines.map(|line| line.as_str().unwrap()).collect();
    let mut bash = project.program("bash");
    in_pipeline(&mut bash, number, source);
    bash.env("CI_MERGE_REQUEST_DIFF_BASE_SHA", "HEAD").env("OWLET_RELEASES", project.path(""));
    bash.args(["-eo", "pipefail", "-c", &script.join("\n")]).finish()
}

#[test]
fn the_pipeline_publishes_nights_and_only_reports_a_merge_request() {
    let project = checkout();
    play(&project, "owlet-run-nightly", 1, "schedule").exits(0);
    play(&project, "owlet-publish-nightly", 1, "schedule").exits(0);
    let record = project.record(".owlet/records/nightly.json");
    assert_eq!((record.trigger, &*record.run_id), (Trigger::Scheduled, "1-12000000001"));

    project.git("add --all -- . :!origin.git");
    project.git("commit --quiet --allow-empty --message base");
    project.write("checksum", "1, broken");
    let check = play(&project, "owlet-check", 2, "merge_request_event").exits(1);
    assert!(
        !check
            .says("it checks a merge request")
            .says("This change breaks")
            .stdout
            .contains("::error")
    );
    assert!(project.read(".owlet/junit.xml").contains("message="));
    let seen = project.read("job-env") + &project.read(".git/config");
    assert!(seen.contains("CI_JOB_ID") && !seen.contains(JOB_TOKEN) && !seen.contains(PUSH_TOKEN));

    // The job that should have run the suite died.
    play(&project, "owlet-publish-nightly", 3, "schedule").exits(2).says("left no record");
    let stored = project.git("--git-dir origin.git ls-tree --name-only ci-results:results");
    assert_eq!(stored, "2026-01-01.json\n2026-01-03.json");
    play(&project, "owlet-pages", 3, "schedule").exits(0).says("broken machine");
}

/// Whether a rule's condition holds. Parentheses stand only around a last group of alternatives.
fn holds(condition: &str, variables: &[(&str, &str)]) -> bool {
    let value = |name: &str| variables.iter().find(|it| it.0 == &name[1..]).map(|it| it.1);
    let term = |term: &str| match term.trim_matches(['(', ')']).split(' ').collect::<Vec<_>>()[..] {
        [name] => value(name).is_some_and(|it| !it.is_empty()),
        [name, "==", "null"] => value(name).is_none(),
        [name, "==", text] => value(name) == Some(text.trim_matches('"')),
        [name, "!=", text] => value(name) != Some(text.trim_matches('"')),
        [name, "=~", "/^(schedule|web)$/"] => matches!(value(name), Some("schedule" | "web")),
        _ => panic!("cannot read {term}"),
    };
    condition.split(" && ").all(|group| group.split(" || ").any(term))
}

#[test]
fn a_pipeline_by_hand_publishes_no_trial_and_fails_on_an_unknown_suite() {
    let project = Project::new();
    project.write("conf/operators.yaml", "ops: []").owlet("init --workflows gitlab").exits(0);
    let pipeline = read_yaml(&project.path(".gitlab-ci.yml"));
    let started = |variables: &[(&str, &str)]| {
        let variables = [variables, &[("CI_PIPELINE_SOURCE", "web")]].concat();
        let starts = |(name, job): &(&String, &Value)| {
            let mut rules = job["rules"].as_array().into_iter().flatten();
            !["owlet-registry", "owlet-check", "owlet-pages"].contains(&name.as_str())
                && rules
                    .find(|rule| holds(rule["if"].as_str().unwrap(), &variables))
                    .is_some_and(|rule| rule["when"] != "never")
        };
        let jobs = pipeline.as_object().unwrap().iter().filter(starts);
        let mut names: Vec<_> = jobs.map(|(name, _)| &name["owlet-".len()..]).collect();
        names.sort();
        names.join(" ")
    };
    let weekly = ("OWLET_SUITE", "weekly");
    assert_eq!(started(&[weekly, ("OWLET_GPUS", "2")]), "publish-weekly run-weekly");
    for input in ["OWLET_OPERATORS", "OWLET_OP_LIST", "OWLET_MODE"] {
        assert_eq!(started(&[weekly, (input, "add")]), "run-weekly");
    }
    assert!(started(&[]).contains("run-") && started(&[]) == started(&[("OWLET_SUITE", "")]));
    assert_eq!(started(&[("OWLET_HEALTH", "true")]), "health");
    assert_eq!(started(&[("OWLET_SUITE", "weakly")]), "unknown-suite");
    let script = pipeline["owlet-unknown-suite"]["script"][0].as_str().unwrap();
    let mut shell = project.program("sh");
    shell.args(["-c", script]).env("OWLET_SUITE", "weakly");
    shell.finish().exits(2).says("no job for OWLET_SUITE=weakly").says("weekly");
}

#[test]
fn a_job_that_needs_no_gpu_reports_a_silent_suite() {
    let project = checkout();
    let config = "suites: {nightly: {matrix: m.yaml, every_hours: 24, \
                  notify: [{url_env: ROOM, format: json}]}}";
    project.write("config/owlet.yaml", config);
    project.write("m.yaml", "entries: [{name: a, command: ['true'], min_gpus: 0}]");
    std::fs::remove_file(project.path(".gitlab-ci.yml")).unwrap();
    let init = project.owlet("init --workflows gitlab").exits(0);
    init.says("OWLET_HEALTH=true").says("`notify` names (ROOM) to owlet-history");
    play(&project, "owlet-run-nightly", 1, "schedule").exits(0);
    play(&project, "owlet-publish-nightly", 1, "schedule").exits(0);
    play(&project, "owlet-health", 4, "schedule").exits(0).says("last ran on 2026-01-01");

    project.owlet("init --workflows").exits(0);
    let workflow = read_yaml(&project.path(".github/workflows/owlet-health.yml"));
    let step = owlet_steps(&workflow).next().unwrap();
    assert_eq!(step["run"], "owlet ci-health --remote origin");
    assert_eq!(step["env"]["ROOM"], "${{ secrets.ROOM }}");
}

#[test]
fn links_have_gitlabs_form() {
    let project = checkout();
    project.owlet("refresh-baselines --gpus none").exits(0);
    for (number, checksum, status) in [(1, "1", 0), (2, "2", 1)] {
        project.write("checksum", checksum);
        let mut nightly = project.command("nightly --gpus none --remote origin");
        in_pipeline(&mut nightly, number, "schedule");
        nightly.finish().exits(status);
    }
    let shown = project.read(".owlet/site/index.html")
        + &project.owlet("report .owlet/records/nightly.json").stdout;
    for link in ["compare/c0ffee1...c0ffee2", "commit/c0ffee2", "pipelines/2"] {
        assert!(shown.contains(&format!("{PROJECT}/-/{link}")), "no {link} in {shown}");
    }
}

#[test]
fn only_a_schedule_of_the_default_branch_is_scheduled() {
    let project = Project::new();
    write_suite(&project);
    for (source, (name, value), trigger, trial) in [
        ("schedule", ("CI_COMMIT_BRANCH", "main"), Trigger::Scheduled, ""),
        ("web", ("CI_COMMIT_BRANCH", "main"), Trigger::Manual, ""),
        ("schedule", ("CI_COMMIT_BRANCH", "topic"), Trigger::Manual, "it checks topic"),
        ("push", ("CI_COMMIT_TAG", "main"), Trigger::Manual, "it checks refs/tags/main"),
        ("parent_pipeline", ("CI_MERGE_REQUEST_IID", "7"), Trigger::Manual, "a merge request"),
    ] {
        let mut run = project.command("run --gpus none --out r.json");
        in_pipeline(&mut run, 1, source);
        run.env(name, value).finish().exits(0);
        let record = project.record("r.json");
        assert_eq!((record.trigger, record.trial.is_empty()), (trigger, trial.is_empty()));
        assert!(record.trial.concat().contains(trial), "{:?}", record.trial);
    }
}

#[test]
fn git_logs_in_with_the_push_token_or_else_the_jobs() {
    let server = Server::http("127.0.0.1:0").unwrap();
    let (address, project) = (server.server_addr().to_string(), Project::new());
    // In base 64: `oauth2:push`, and `gitlab-ci-token:job`.
    for (login, push_token, sent) in [
        ("gitlab-ci-token:job@", "push", "Basic b2F1dGgyOnB1c2g="),
        ("", "", "Basic Z2l0bGFiLWNpLXRva2VuOmpvYg=="),
    ] {
        let mut command = project.command(&format!("dashboard --remote http://{login}{address}/a"));
        command.envs([
            ("GITLAB_CI", "true"),
            ("CI_JOB_TOKEN", "job"),
            ("GITLAB_TOKEN", push_token),
        ]);
        command.env("CI_SERVER_URL", format!("http://{address}"));
        let client = std::thread::spawn(move || command.finish().exits(2));
        let request = server.recv_timeout(std::time::Duration::from_secs(60)).unwrap().unwrap();
        let header = request.headers().iter().find(|header| header.field.equiv("Authorization"));
        assert_eq!(header.unwrap().value, sent);
        request.respond(Response::empty(403)).unwrap();
        client.join().unwrap();
    }
}

/// The conditions under which the Pages job is left out, before any under which it runs.
fn refusals(pipeline: &Value) -> Vec<&Value> {
    let rules = pipeline["owlet-pages"]["rules"].as_array().unwrap().iter();
    rules.take_while(|rule| rule["when"] == "never").map(|rule| &rule["if"]).collect()
}

#[test]
fn pages_are_neither_made_public_nor_replaced_unasked() {
    let private = json!(r#"$CI_PROJECT_VISIBILITY != "public" && $OWLET_PAGES_PUBLIC != "true""#);
    let project = Project::new();
    project.owlet("init --workflows gitlab").exits(0);
    project.owlet("init --workflows gitlab").exits(0).says("kept .gitlab-ci.yml");
    assert_eq!(refusals(&read_yaml(&project.path(".gitlab-ci.yml"))), [&private]);

    let own = "pages: {script: [make docs]}";
    project.write(".gitlab-ci.yml", own);
    project.owlet("init --workflows gitlab").exits(0).says("- local: .gitlab/owlet.yml");
    let part = read_yaml(&project.path(".gitlab/owlet.yml"));
    assert_eq!(refusals(&part), [&private, &json!(r#"$OWLET_PAGES_REPLACE != "true""#)]);
    assert!(part.as_object().unwrap().keys().all(|key| key.contains("owlet")));
    assert_eq!(project.read(".gitlab-ci.yml"), own);
}
