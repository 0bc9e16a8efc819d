//! A repository with a history of runs, and Owlet pointed at it.

use eval_model::Timestamp;
use serde_json::{Value, json};

use crate::fake::Fake;
use crate::support::{Finish, Finished, Project};

/// 2026-01-31T06:00:00Z, which is night 30 of `Project::owlet_on`.
const NOW: i64 = 1_769_839_200;

pub(crate) fn hours_ago(hours: f64) -> String {
    Timestamp::from_second(NOW - (hours * 3600.0).round() as i64).unwrap().to_string()
}

pub(crate) struct Scene {
    pub(crate) project: Project,
    pub(crate) github: Fake,
}

impl Scene {
    /// `watched` is the `ci_health` section, in flow style.
    pub(crate) fn new(watched: &str) -> Self {
        let project = Project::new();
        let suite = "nightly: {matrix: matrix.yaml, every_hours: 24}";
        project.write(
            "config/owlet.yaml",
            format!(
                "version: 1\nremote: remote.git\nci_health: {{{watched}}}\nsuites: {{{suite}}}\n"
            ),
        );
        project.write("matrix.yaml", "entries: [{name: check, command: ['true']}]\n");
        project.git("init -q --bare -b main remote.git");
        Self { project, github: Fake::start() }
    }

    /// A gate and a schedule with every kind of run, and some pull requests.
    pub(crate) fn busy() -> Self {
        let scene = Self::new(
            "critical: [{file: ci.yml, title: Tests, every: 24, legs: true, why: gates}], \
             workflows: [{file: nightly.yml, title: Nightly, every: 24, legs: true, why: numbers}]",
        );
        let on_main = |age, conclusion| scene.run("ci.yml", "push", age, conclusion, json!({}));
        for (age, wait, minutes) in [(2.0, 1.0, 10.0), (26.0, 3.0, 20.0), (50.0, 30.0, 60.0)] {
            let run = on_main(age, "success");
            scene.job(run, "lint", "success", [age, 0.0, 1.0], "");
            scene.job(run, "test", "success", [age, wait, minutes - wait], "");
        }
        scene.job(
            on_main(74.0, "failure"),
            "test",
            "failure",
            [74.0, 2.0, 5.0],
            "Process completed with exit code 1.",
        );
        scene.job(
            on_main(98.0, "cancelled"),
            "test",
            "cancelled",
            [98.0, 2.0, 360.0],
            "The job has exceeded the maximum execution time",
        );
        scene.job(
            on_main(122.0, "failure"),
            "test",
            "failure",
            [122.0, 2.0, 5.0],
            "The runner lost communication with the server.",
        );
        on_main(20.0 * 24.0, "failure");
        scene.run("ci.yml", "push", 3.0, "failure", json!({"head_branch": "topic"}));
        let commits = [
            ("a", "success", 1),
            ("b", "success", 2),
            ("c", "failure", 1),
            ("c", "success", 1),
            ("d", "failure", 2),
            ("e", "cancelled", 1),
        ];
        for (sha, conclusion, attempt) in commits {
            scene.run(
                "ci.yml",
                "pull_request",
                5.0,
                conclusion,
                json!({"head_sha": sha, "run_attempt": attempt}),
            );
        }
        scene.run("ci.yml", "merge_group", 4.0, "success", json!({"head_branch": null}));
        scene.job(
            scene.run("nightly.yml", "schedule", 1.0, "success", json!({})),
            "gpu",
            "success",
            [1.0, 1.0, 9.0],
            "",
        );
        for (opened, merged) in [(10.0, 8.0), (30.0, 20.0), (200.0, 100.0), (900.0, 800.0)] {
            scene.pull("closed", opened, Some(merged));
        }
        [("closed", 9.0), ("open", 1.0), ("open", 31.0 * 24.0)]
            .iter()
            .for_each(|(state, age)| scene.pull(state, *age, None));
        scene
    }

    /// Adds a finished run that began `age` hours ago, with `changes` to its fields, and gives its
    /// id.
    pub(crate) fn run(
        &self,
        file: &str,
        event: &str,
        age: f64,
        conclusion: &str,
        changes: Value,
    ) -> u64 {
        let mut state = self.github.state();
        let id = state.runs.values().map(Vec::len).sum::<usize>() as u64 + 1;
        let mut run = json!({
            "id": id, "html_url": format!("http://example.invalid/runs/{id}"), "display_title": "A change", "event": event,
            "status": "completed", "conclusion": conclusion, "head_branch": "main", "head_sha": format!("sha{id}"),
            "run_attempt": 1, "created_at": hours_ago(age), "run_started_at": hours_ago(age), "updated_at": hours_ago(age - 0.5),
        });
        run.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        state.runs.entry(file.to_owned()).or_default().push(run);
        id
    }

    /// Its times are the hours since it was created, and the minutes that it waited and ran.
    pub(crate) fn job(
        &self,
        run: u64,
        name: &str,
        conclusion: &str,
        [age, wait, minutes]: [f64; 3],
        annotation: &'static str,
    ) {
        let mut state = self.github.state();
        let id = state.annotations.len() as u64 + 1;
        state.annotations.insert(id, annotation);
        let is_queued = conclusion.is_empty();
        state.jobs.entry(run).or_default().push(json!({
            "id": id, "name": name, "html_url": format!("http://example.invalid/jobs/{id}"),
            "status": if is_queued { "queued" } else { "completed" }, "conclusion": (!is_queued).then_some(conclusion),
            "runner_name": (minutes > 0.0).then(|| format!("{name}-box")), "steps": vec![json!({}); usize::from(minutes > 0.0)],
            "created_at": hours_ago(age), "started_at": hours_ago(age - wait / 60.0),
            "completed_at": (!is_queued).then(|| hours_ago(age - (wait + minutes) / 60.0)),
        }));
    }

    pub(crate) fn pull(&self, state: &str, opened: f64, merged: Option<f64>) {
        let pulls = &mut self.github.state().pulls;
        pulls.push(json!({
            "number": pulls.len() + 1, "state": state, "draft": opened < 2.0, "created_at": hours_ago(opened),
            "updated_at": hours_ago(merged.unwrap_or(opened)), "merged_at": merged.map(hours_ago),
        }));
    }

    /// `owlet ci-health`, some hours from now. The snapshot is also in `snapshot.json`.
    pub(crate) fn collect(&self, later: f64, arguments: &str) -> Finished {
        self.collect_from(&self.github.url, later, arguments)
    }

    pub(crate) fn collect_from(&self, api: &str, later: f64, arguments: &str) -> Finished {
        let mut owlet = self.project.command(&format!("ci-health --out snapshot.json {arguments}"));
        owlet.envs([
            ("GITHUB_API_URL", api),
            ("GITHUB_REPOSITORY", "o/r"),
            ("GITHUB_TOKEN", "made-up-token"),
        ]);
        owlet.env("OWLET_NOW", hours_ago(-later)).finish()
    }

    pub(crate) fn snapshot(&self) -> Value {
        self.project.json("snapshot.json")
    }

    /// How many calls since the last count had `part` in their path.
    pub(crate) fn take_calls(&self, part: &str) -> usize {
        self.github.state().calls.drain(..).filter(|call| call.path.contains(part)).count()
    }
}
