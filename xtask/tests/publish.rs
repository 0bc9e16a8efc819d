//! `owlet publish`, with rivals, kills and refusals.

mod support;

use std::process::{Child, Stdio};

use eval_model::{Record, Row, Timestamp, Verdict};
use support::{Finish, Finished, Project, eventually};

fn project() -> Project {
    let project = Project::new();
    project.git("init --quiet --bare remote.git");
    project.git("-C remote.git config receive.denyNonFastForwards true");
    project
}

/// Writes `<id>.json`, a run on this night, and one kept file.
fn save(project: &Project, night: i64, id: &str) -> Record {
    let rows = vec![Row::new("gemm", Some("small".into()), Verdict::Pass)];
    let mut record = Record::new(
        "nightly",
        Timestamp::from_second(1_767_247_200 + night * 86_400).unwrap(),
        rows,
    );
    record.run_id = id.to_owned();
    project
        .write(&format!("{id}.json"), record.to_json())
        .write(&format!("{}/job.log", record.files_dir()), id);
    record
}

fn start(project: &Project, id: &str) -> Child {
    let mut owlet = project.command(&format!(
        "publish --results {id}.json --remote file://{}",
        project.path("remote.git").display()
    ));
    owlet
        .env("TMPDIR", project.path(""))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn finish(owlet: Child) -> Finished {
    owlet.wait_with_output().unwrap().into()
}

fn stored(project: &Project, folder: &str) -> Vec<String> {
    project
        .git(&format!("-C remote.git ls-tree --name-only ci-results:{folder}"))
        .lines()
        .map(str::to_owned)
        .collect()
}

#[test]
fn twelve_publishers_at_once_all_land() {
    let project = project();
    let ids: Vec<_> = (10..22).map(|run| format!("{run}-1")).collect();
    ids.iter().for_each(|id| drop(save(&project, 0, id)));
    let rivals: Vec<_> = ids.iter().map(|id| start(&project, id)).collect();
    rivals
        .into_iter()
        .for_each(|rival| drop(finish(rival).exits(0).says("Published results/2026-01-01")));
    assert_eq!((stored(&project, "results").len(), stored(&project, "files/nightly")), (12, ids));
    assert_eq!(project.git("-C remote.git rev-list --count ci-results"), "12");
}

#[test]
fn a_kill_at_any_step_leaves_the_branch_whole() {
    let project = project();
    save(&project, 0, "first");
    finish(start(&project, "first")).exits(0);
    let git = project.program("sh").args(["-c", "command -v git"]).finish().stdout;
    // Owlet is killed before, or just after, one call of git.
    let kill = r#"if [ -f "$1.$step" ]; then rm "$1.$step"; kill -9 $PPID; exit 1; fi"#;
    project.script(
        "bin/git",
        &format!(
            "step=before; {kill}\n{} \"$@\"; status=$?\nstep=after; {kill}\nexit $status",
            git.trim()
        ),
    );
    for (night, step) in
        (1..).zip(["ls-remote.after", "fetch.before", "fetch.after", "push.before", "push.after"])
    {
        let id = format!("run{night}");
        save(&project, night, &id);
        project.write(step, "");
        assert_eq!(finish(start(&project, &id)).code, None, "{step}");
        assert_eq!(stored(&project, "results").len(), stored(&project, "files/nightly").len());
        project.git("-C remote.git fsck --strict");
        finish(start(&project, &id)).exits(0).says(if step == "push.after" {
            "Already published"
        } else {
            "Published"
        });
    }
    assert_eq!(stored(&project, "results").len(), 6);
}

#[test]
fn an_interrupt_during_the_push_says_that_the_record_is_safe() {
    let project = project();
    save(&project, 0, "a");
    project.script("remote.git/hooks/pre-receive", "touch ../pushing; sleep 600");
    let owlet = start(&project, "a");
    eventually("the push begins", || project.path("pushing").exists());
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&owlet),
        rustix::process::Signal::INT,
    )
    .unwrap();
    finish(owlet).exits(2).says("a.json is not published, and stays on disk: interrupted");
}

#[test]
fn a_refused_push_exits_2_with_the_servers_words() {
    let project = project();
    let record = save(&project, 0, "a");
    project.script("remote.git/hooks/pre-receive", "echo 'files over 50 kB are refused'; exit 1");
    project
        .owlet("publish --results a.json --remote remote.git")
        .exits(2)
        .says("stays on disk")
        .says("files over 50 kB are refused");
    assert_eq!(project.record("a.json"), record);
}

#[test]
fn a_remotes_name_and_the_suites_retention_are_used_and_the_checkout_is_untouched() {
    let project = project();
    project.git("init --quiet .");
    project.git("remote add origin remote.git");
    project.write(
        "config/owlet.yaml",
        "remote: origin\nsuites: {nightly: {matrix: m.yaml, retention: {runs: 3, files: 1}}}",
    );
    for (night, id) in (0..).zip(["a", "b", "c", "d"]) {
        save(&project, night, id);
        project.owlet(&format!("publish --results {id}.json")).exits(0);
    }
    assert_eq!(
        (stored(&project, "results").len(), stored(&project, "files/nightly")),
        (3, vec!["d".to_owned()])
    );
    save(&project, 4, "e");
    project.owlet("publish --results e.json --keep 1").exits(0).says("pruned 3 old runs");
    project
        .owlet("publish --results a.json --keep 1")
        .exits(0)
        .says("retention would prune it at once");
    assert_eq!(project.git("for-each-ref") + &project.git("ls-files"), "");
    assert!(project.git("count-objects").starts_with("0 objects"));
}

#[test]
fn what_cannot_be_published_is_refused_with_the_reason() {
    let project = project();
    let mut trial = save(&project, 0, "a");
    trial.trial.push("it ran for a pull request".into());
    project.write("trial.json", trial.to_json()).write("cut.json", &trial.to_json()[..90]);
    let mistakes = [
        (
            "trial.json --remote remote.git",
            "trial.json is a trial run, which is only reported: it ran for a pull request",
        ),
        ("cut.json --remote remote.git", "cannot publish cut.json: it is not a run record"),
        ("absent.json --remote remote.git", "cannot publish absent.json"),
        ("a.json", "add --remote origin"),
        (
            "a.json --remote upstream",
            "\"upstream\" is no URL, no folder and no remote of this checkout",
        ),
        ("a.json --remote files", "does not appear to be a git repository"),
        ("a.json --remote remote.git --branch a..b", "not a valid name for a branch"),
    ];
    for (arguments, message) in mistakes {
        project.owlet(&format!("publish --results {arguments}")).exits(2).says(message);
    }
    assert_eq!(project.git("-C remote.git for-each-ref"), "");
}

/// A server of our own refuses everything, and tells what it was sent.
#[test]
fn credentials_reach_their_own_server_and_no_message() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let address = server.server_addr().to_string();
    let project = project();
    save(&project, 0, "a");
    let sent = |remote: &str, token_for: &str| {
        let mut owlet = project.command(&format!("publish --results a.json --remote {remote}"));
        owlet
            .env("GITHUB_TOKEN", "job-token")
            .env("GITHUB_SERVER_URL", token_for)
            .stderr(Stdio::piped());
        let mut owlet = owlet.spawn().unwrap();
        let request = server.recv().unwrap();
        let headers = request.headers().iter().filter(|header| header.field.equiv("authorization"));
        let sent: Vec<_> = headers.map(|header| header.value.to_string()).collect();
        request
            .respond(tiny_http::Response::from_string(sent.concat()).with_status_code(403))
            .unwrap();
        while owlet.try_wait().unwrap().is_none() {
            if let Some(request) =
                server.recv_timeout(std::time::Duration::from_millis(20)).unwrap()
            {
                request
                    .respond(tiny_http::Response::from_string(sent.concat()).with_status_code(403))
                    .unwrap();
            }
        }
        let said = finish(owlet).exits(2).says("403").stderr;
        assert!(
            !said.contains("hunter2") && !sent.iter().any(|header| said.contains(&header[6..])),
            "{said}"
        );
        sent
    };
    let (here, url) = (format!("http://{address}"), format!("http://{address}/team/lib.git"));
    assert_eq!(sent(&url, &here), ["Basic eC1hY2Nlc3MtdG9rZW46am9iLXRva2Vu"]);
    assert_eq!(sent(&url, "https://forge.invalid"), [""; 0]);

    project.git("init --quiet .");
    project.git(&format!("remote add origin {url}"));
    project.git(&format!(
        "config --file checkout.config http.{here}/.extraheader 'AUTHORIZATION: basic Y2hlY2tvdXQ6eA=='"
    ));
    project.git("config includeIf.gitdir:**/.git.path ../checkout.config");
    assert_eq!(sent("origin", &here), ["basic Y2hlY2tvdXQ6eA=="]);
    assert_eq!(
        sent(&format!("http://me:hunter2@{address}/team/lib.git"), &here),
        ["Basic bWU6aHVudGVyMg=="]
    );
}
