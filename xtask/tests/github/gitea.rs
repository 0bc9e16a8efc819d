//! The whole cycle against a real Gitea, from a checkout that authenticates as actions/checkout
//! leaves it.

use std::process::Command;

use serde_json::{Value, json};

use crate::nights::{night, push_to, write_suite};
use crate::support::{Finish, Finished, Project, component, eventually};

struct Repository {
    project: Project,
    server: String,
    name: String,
}

impl Repository {
    fn create() -> Self {
        let (project, server) = (Project::new(), component("OWLET_TEST_GITEA_URL"));
        let name = format!("r{}", project.path("").file_name().unwrap().display());
        let repository = Self { project, server, name: format!("bot/{name}") };
        repository.call(
            "OWLET_TEST_GITEA_TOKEN",
            "user/repos",
            Some(json!({"name": name, "default_branch": "main"})),
        );

        // actions/checkout keeps the header in a file outside the checkout, behind an includeIf.
        let (project, token) = (&repository.project, component("OWLET_TEST_GITEA_TOKEN"));
        let encode = format!("printf x-access-token:{token} | base64 | tr -d '\\n'");
        let encoded = project.program("sh").args(["-c", &encode]).finish().exits(0).stdout;
        project.write(
            "credentials",
            format!(
                "[http \"{}/\"]\nextraheader = AUTHORIZATION: basic {encoded}\n",
                repository.server
            ),
        );
        project.git("init --quiet --initial-branch main");
        let (git_dir, file) = (project.path(".git"), project.path("credentials"));
        project.git(&format!(
            "config includeIf.gitdir:{}.path {}",
            git_dir.display(),
            file.display()
        ));
        write_suite(project);
        push_to(project, &format!("{}/{}", repository.server, repository.name));
        // Gitea notes a first push later, and until then has no pull requests to list.
        eventually("Gitea has seen the push", || {
            let about = format!("repos/{}", repository.name);
            repository.call("OWLET_TEST_GITEA_TOKEN", &about, None).contains("\"empty\":false")
        });
        repository
    }

    /// A POST if there is a body. `token` names the variable that holds it.
    fn call(&self, token: &str, path: &str, body: Option<Value>) -> String {
        let mut curl = self.project.program("curl");
        curl.args([
            "--silent",
            "--fail-with-body",
            "--header",
            &format!("Authorization: Bearer {}", component(token)),
        ]);
        curl.args(body.iter().flat_map(|body| ["--json".to_owned(), body.to_string()]));
        curl.arg(format!("{}/api/v1/{path}", self.server)).finish().exits(0).stdout
    }

    fn list(&self, path: &str) -> Vec<Value> {
        serde_json::from_str(&self.call(
            "OWLET_TEST_GITEA_TOKEN",
            &format!("repos/{}/{path}", self.name),
            None,
        ))
        .unwrap()
    }

    fn post_as_person(&self, path: &str, body: Value) {
        self.call(
            "OWLET_TEST_GITEA_PERSON_TOKEN",
            &format!("repos/{}/{path}", self.name),
            Some(body),
        );
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.project.command(arguments);
        command
            .env("GITHUB_API_URL", format!("{}/api/v1", self.server))
            .env("GITHUB_SERVER_URL", &self.server);
        command.env("GITHUB_REPOSITORY", &self.name);
        command
    }

    fn owlet(&self, arguments: &str) -> Finished {
        self.command(arguments).env("GITHUB_TOKEN", component("OWLET_TEST_GITEA_TOKEN")).finish()
    }
}

fn text<'a>(item: &'a Value, field: &str) -> &'a str {
    item[field].as_str().unwrap()
}

#[test]
#[ignore = "needs Gitea"]
fn red_red_worse_and_green_give_one_issue_with_the_right_comments() {
    let repository = Repository::create();
    let project = &repository.project;
    project.write(
        "config/owlet.yaml",
        "version: 1\nsuites:\n  nightly: {matrix: m.yaml, owners: [bot]}\n",
    );
    let alert = |number, failing: &[&str], passing: &[&str]| {
        project.write("record.json", night(number, failing, passing).to_json());
        repository.owlet("alert --results record.json").exits(0);
        let issues = repository.list("issues?state=all&created_by=bot");
        assert_eq!(issues.len(), 1);
        (issues[0].clone(), repository.list("issues/1/comments"))
    };
    let (issue, _) = alert(0, &["gemm<f16>|@person"], &["b"]);
    assert_eq!(
        (&issue["labels"][0]["name"], &issue["assignee"]["login"]),
        (&json!("nightly-regression"), &json!("bot"))
    );
    repository.post_as_person("issues", json!({"title": issue["title"], "body": issue["body"]}));

    let (issue, comments) = alert(1, &["gemm<f16>|@person"], &["b"]);
    assert!(text(&issue, "body").contains("Still failing (1)") && comments.is_empty());
    let (issue, comments) = alert(2, &["gemm<f16>|@person", "b"], &[]);
    assert!(
        text(&issue, "title").contains("2 failing")
            && text(&comments[0], "body").contains("1 new failure")
    );
    let render = json!({"text": issue["body"], "mode": "comment", "context": repository.name});
    let html = repository.call("OWLET_TEST_GITEA_TOKEN", "markdown", Some(render));
    assert!(
        html.contains("gemm::gemm&lt;f16&gt;|@person</code>")
            && !html.contains("/person\"")
            && !html.contains("owlet:issue"),
        "{html}"
    );

    let (issue, comments) = alert(3, &[], &["gemm<f16>|@person", "b"]);
    assert!(
        issue["state"] == "closed"
            && comments.len() == 2
            && text(&comments[1], "body").contains("Fixed (2)")
    );
    let (issue, comments) = alert(4, &["b"], &["gemm<f16>|@person"]);
    assert!(
        issue["state"] == "open"
            && comments.len() == 3
            && text(&comments[2], "body").contains("Reopened")
    );
    assert!(
        repository.list("issues/2/comments").is_empty() && repository.list("labels").len() == 1
    );
}

#[test]
#[ignore = "needs Gitea"]
fn a_push_authenticates_with_the_checkouts_header_alone() {
    let repository = Repository::create();
    repository.project.write("record.json", night(0, &["a"], &[]).to_json());
    let publish = || repository.command("publish --results record.json --remote origin").finish();
    let credentials = repository.project.read("credentials");
    repository.project.write("credentials", "");
    publish().exits(2).says("stays on disk");
    repository.project.write("credentials", credentials);
    publish().exits(0);
    assert_eq!(repository.list("contents/results?ref=ci-results")[0]["name"], "2026-01-01.json");
}

#[test]
#[ignore = "needs Gitea"]
fn baselines_get_one_pull_request_for_each_base_and_reports_one_comment() {
    let repository = Repository::create();
    let project = &repository.project;
    repository.owlet("refresh-baselines --pr").exits(0).says("Opened pull request #1");
    project.git("clean --force config");
    project.write("checksum", "2");
    repository.owlet("refresh-baselines --pr").exits(0).says("Updated pull request #1");
    project.git("fetch --quiet origin ci/refresh-baselines");
    assert!(
        project.git("show FETCH_HEAD:config/ci/regression_baselines.yaml").contains("value: 2")
    );

    project.git("clean --force config");
    project.git("push --quiet origin main:dependabot/pip/torch-3");
    repository
        .owlet("refresh-baselines --pr --base dependabot/pip/torch-3")
        .exits(0)
        .says("Opened pull request #2");
    let pulls = repository.list("pulls?state=all&sort=oldest");
    let bases: Vec<_> =
        pulls.iter().map(|pull| (text(&pull["base"], "ref"), text(pull, "state"))).collect();
    assert_eq!(bases, [("main", "open"), ("dependabot/pip/torch-3", "open")]);
    assert!(text(&pulls[0], "body").contains("checksum: equal 2"), "{}", pulls[0]["body"]);

    repository.post_as_person("issues/1/comments", json!({"body": "<!-- owlet:report -->\nMine"}));
    for failing in [&["a"][..], &[]] {
        project.write("record.json", night(0, failing, &["b"]).to_json());
        repository.owlet("report record.json --pr 1").exits(0);
    }
    let comments = repository.list("issues/1/comments");
    assert!(comments.len() == 2 && text(&comments[0], "body").ends_with("Mine"));
    assert!(text(&comments[1], "body").contains("`nightly`: passing"));
}
