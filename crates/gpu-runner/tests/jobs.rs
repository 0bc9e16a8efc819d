//! Real jobs through the local executor.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use eval_model::plan::{Attempt, Ending, Job, Probe};
use owlet_gpu_runner::{Executor, Next, Observer, Options, reproduce};
use process::{Command, Interrupt};

const AMPLE: Duration = Duration::from_secs(120);

struct Bench {
    dir: tempfile::TempDir,
    interrupt: Interrupt,
}

/// Passes a job that exits 0, and asks for any other to be retried.
#[derive(Default)]
struct Seen {
    attempts: BTreeMap<usize, Vec<Attempt>>,
    running: usize,
    most_at_once: usize,
    interrupt_at_first_end: Option<Interrupt>,
}

impl Observer for Seen {
    fn prepare(&mut self, _: usize) -> Result<(), String> {
        Ok(())
    }

    fn started(&mut self, index: usize, attempt: u32) {
        assert_eq!(attempt as usize, self.attempts.get(&index).map_or(0, Vec::len) + 1);
        self.running += 1;
        self.most_at_once = self.most_at_once.max(self.running);
    }

    fn ended(&mut self, index: usize, attempt: Attempt, _: bool) -> Next {
        self.running = self.running.saturating_sub(1);
        self.interrupt_at_first_end.take().inspect(Interrupt::raise);
        let next = if attempt.ending == Ending::Exited(0) { Next::Passed } else { Next::Retry };
        self.attempts.entry(index).or_default().push(attempt);
        next
    }
}

impl Seen {
    fn endings(&self) -> Vec<Ending> {
        self.attempts.values().flatten().map(|attempt| attempt.ending.clone()).collect()
    }
}

impl Bench {
    fn new() -> Self {
        Self { dir: tempfile::tempdir().unwrap(), interrupt: Interrupt::never() }
    }

    fn job(&self, entry: &str, min_gpus: Option<u32>, script: &str) -> Job {
        let out_dir = self.dir.path().join("work").join(entry);
        Job {
            entry: entry.to_owned(),
            command: ["sh", "-c", script].map(String::from).to_vec(),
            env: [("OWLET_OUT".to_owned(), out_dir.display().to_string())].into(),
            cwd: Some(self.dir.path().to_owned()),
            out_dir,
            log: self.dir.path().join(format!("{entry}.log")),
            min_gpus,
            timeout: AMPLE,
            ..Job::default()
        }
    }

    fn executor(&self, jobs: usize) -> Executor {
        let options = Options {
            root: ".".into(),
            gpus: Some(vec!["4".into(), "7".into()]),
            jobs: jobs.try_into().ok(),
            ..Options::default()
        };
        Executor::inheriting(options, self.interrupt.clone(), |_| None).unwrap()
    }

    async fn run(&self, jobs: &[Job]) -> Seen {
        let mut seen = Seen::default();
        self.executor(0).run(jobs, &mut seen).await;
        seen
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.dir.path().join(name)).unwrap()
    }
}

fn probe(name: &str, words: &[&str]) -> Probe {
    Probe {
        name: name.into(),
        command: words.iter().map(|word| (*word).into()).collect(),
        timeout: AMPLE,
        ..Probe::default()
    }
}

fn skipped(reason: &str) -> Ending {
    Ending::Skipped(reason.to_owned())
}

#[tokio::test]
async fn a_job_sees_exactly_the_devices_it_asked_for() {
    let (bench, show) = (Bench::new(), r#"echo "[$CUDA_VISIBLE_DEVICES]""#);
    let mut jobs = [("a", Some(1)), ("b", Some(1)), ("all", None), ("cpu", Some(0)), ("own", None)]
        .map(|(name, gpus)| bench.job(name, gpus, show));
    for job in [1, 4] {
        jobs[job].env.insert("CUDA_VISIBLE_DEVICES".into(), "9".into());
    }
    let seen = bench.run(&jobs).await;
    let shown: Vec<_> = seen.attempts.values().map(|attempts| &*attempts[0].log_tail).collect();
    assert_eq!(shown, ["[4]", "[7]", "[4,7]", "[]", "[9]"]);
    assert_eq!(seen.attempts[&1][0].devices, ["7"]);
}

#[tokio::test]
async fn jobs_without_a_gpu_overlap_only_when_asked_to() {
    let bench = Bench::new();
    let jobs = ["a", "b", "c", "d"].map(|name| bench.job(name, Some(0), "true"));
    assert_eq!(bench.run(&jobs).await.most_at_once, 1);
    let mut seen = Seen::default();
    bench.executor(3).run(&jobs, &mut seen).await;
    assert_eq!(seen.most_at_once, 3);
}

#[tokio::test]
async fn skips_say_what_is_lacking_and_a_requirement_is_probed_once() {
    let bench = Bench::new();
    let count = bench.dir.path().join("count");
    let licence = probe(
        "licence",
        &["sh", "-c", r#"echo probed >> "$0"; echo expired; exit 3"#, count.to_str().unwrap()],
    );
    let requiring = |name, gpus, probe: &Probe| Job {
        requires: vec![probe.clone()],
        ..bench.job(name, Some(gpus), "true")
    };
    let jobs = [
        requiring("wide", 8, &licence),
        requiring("first", 1, &licence),
        requiring("second", 1, &licence),
        Job { skip: Some("blocked".into()), ..bench.job("listed", None, "true") },
        requiring(
            "hung",
            1,
            &Probe { timeout: Duration::from_millis(50), ..probe("npu", &["sleep", "600"]) },
        ),
    ];
    let unlicensed = skipped("needs licence: sh exited with status 3: expired");
    let hung = Ending::MachineFailed("the check for npu timed out after 0.05 s".into());
    let expected = [
        skipped("needs 8 GPU(s), have 2"),
        unlicensed.clone(),
        unlicensed,
        skipped("blocked"),
        hung,
    ];
    assert_eq!(bench.run(&jobs).await.endings(), expected);
    assert_eq!(bench.read("count"), "probed\n");
}

#[tokio::test]
async fn a_job_waits_for_every_job_of_the_entries_it_needs() {
    let bench = Bench::new();
    let needing = |name, entry: &str, script| Job {
        needs: vec![entry.into()],
        ..bench.job(name, Some(1), script)
    };
    let mut timing = bench.job("timing", Some(1), "test -e failed");
    timing.forms.cases_from = Some("broken".into());
    let jobs = [
        needing("test", "build", "test -e one && test -e two"),
        bench.job("build", Some(1), "touch one"),
        Job { entry: "build".into(), ..bench.job("build-2", Some(1), "sleep 0.1; touch two") },
        bench.job("broken", Some(1), "touch failed; exit 1"),
        needing("after", "broken", "true"),
        needing("later", "after", "true"),
        timing,
        needing("filtered", "not-selected", "true"),
        needing("circle", "circle", "true"),
    ];
    let endings = bench.run(&jobs).await.endings();
    assert_eq!(endings[..4], [0, 0, 0, 1].map(Ending::Exited));
    assert_eq!(
        endings[4..6],
        [skipped("needs broken, which did not pass"), skipped("needs after, which did not pass")]
    );
    assert_eq!(endings[6..8], [0, 0].map(Ending::Exited));
    assert!(matches!(endings[8..], [Ending::NotStarted(_)]));
}

#[tokio::test]
async fn a_retry_starts_clean() {
    let bench = Bench::new();
    let script = r#"ls "$OWLET_OUT"; touch "$OWLET_OUT/stale"; [ -e tried ] || { touch tried; echo flake; exit 1; }"#;
    let flaky = Job { retries: 5, ..bench.job("flaky", Some(1), script) };
    let jobs = [
        flaky,
        Job { retries: 1, ..bench.job("bad", Some(1), "exit 2") },
        bench.job("once", Some(1), "exit 3"),
    ];
    assert_eq!(bench.run(&jobs).await.endings(), [1, 0, 2, 2, 3].map(Ending::Exited));
    assert_eq!(bench.read("flaky.log"), "");
}

#[tokio::test]
async fn after_an_interrupt_every_job_ends_once() {
    let bench = Bench::new();
    let jobs = [
        bench.job("quick", Some(1), "true"),
        Job { retries: 3, ..bench.job("running", Some(1), "exec sleep 600") },
        bench.job("waiting", Some(1), "true"),
        Job { needs: vec!["running".into()], ..bench.job("dependant", Some(1), "true") },
    ];
    let mut seen =
        Seen { interrupt_at_first_end: Some(bench.interrupt.clone()), ..Seen::default() };
    bench.executor(0).run(&jobs, &mut seen).await;
    assert_eq!(
        seen.endings(),
        [Ending::Exited(0), Ending::Interrupted, Ending::Interrupted, Ending::Interrupted]
    );
}

#[tokio::test]
async fn an_output_folder_that_cannot_be_made_is_a_broken_machine() {
    let bench = Bench::new();
    let endings = bench
        .run(&[Job { out_dir: "/dev/null/out".into(), ..bench.job("a", None, "true") }])
        .await
        .endings();
    assert!(
        matches!(&endings[..], [Ending::MachineFailed(why)] if why.contains("/dev/null/out")),
        "{endings:?}"
    );
}

#[tokio::test]
async fn a_probe_must_print_what_is_expected() {
    let executor = Bench::new().executor(0);
    let expecting = |text: &str| Probe {
        expect: Some(text.into()),
        ..probe("power mode", &["echo", "balanced"])
    };
    assert_eq!(executor.probe(&expecting("balanced"), None).await.fault, None);
    assert_eq!(
        executor.probe(&expecting("turbo"), None).await.fault.unwrap(),
        r#"did not print "turbo": balanced"#
    );
}

#[tokio::test]
async fn the_reproduction_command_does_what_the_job_did() {
    let bench = Bench::new();
    let mut job = bench.job(
        "it's {a,b}",
        None,
        r#"printf '%s|' "$ODD" "$0" "$1" "$(pwd -P)" "$(ls -d "$OWLET_OUT")""#,
    );
    job.command.extend(["$(touch x) `y` \"z\"".to_owned(), String::new()]);
    job.env.insert("ODD".into(), "two\nlines; '~'".into());
    let by_hand = Command::new(["sh", "-c", &reproduce(&job)], AMPLE).run(&bench.interrupt).await;
    assert!(
        by_hand.tail.starts_with("two\nlines; '~'|$(touch x) `y` \"z\"||/"),
        "{}",
        by_hand.tail
    );
    assert_eq!(by_hand.tail, bench.run(&[job]).await.attempts[&0][0].log_tail);
}
