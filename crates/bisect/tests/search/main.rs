//! Searches in generated repositories, with real git and a seeded stand-in for the benchmark.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use owlet_bisect::{
    Bench, Commit, Doubt, GitError, Outcome, Progress, Question, Reading, Tree, search,
};
use process::{Command, Interrupt};
use rand_mt::Mt;

const LEVEL: Question = Question::Level { rises: None };

/// Commit N has the subject "N", and the file `number` that holds N.
struct Repository(tempfile::TempDir);

impl Repository {
    async fn of(commits: usize) -> Self {
        let repository = Self(tempfile::tempdir().unwrap());
        let mut stream = String::new();
        for number in 0..commits {
            let data = format!("data {}\n{number}\n", number.to_string().len());
            let committer =
                format!("committer t <t@example.invalid> {} +0000", 1_700_000_000 + number);
            write!(
                stream,
                "commit refs/heads/main\n{committer}\n{data}M 644 inline number\n{data}\n"
            )
            .unwrap();
        }
        repository.git("init -q -b main", "").await;
        repository.git("fast-import --quiet", &stream).await;
        repository.git("reset -q --hard", "").await;
        repository
    }

    async fn git(&self, arguments: &str, input: &str) -> String {
        let git = Command::new(["git"], Duration::from_secs(120))
            .args(arguments.split(' '))
            .cwd(self.0.path());
        let answer = git.stdin(input).capture(&Interrupt::never()).await;
        assert!(answer.finished.succeeded(), "git {arguments}: {}", answer.stderr);
        answer.stdout
    }

    async fn open(&self, good: &str, bad: &str) -> Result<Tree, GitError> {
        Tree::open(self.0.path(), &self.0.path().join("scratch"), (good, bad), &Interrupt::never())
            .await
    }

    /// Searches the newest `commits` commits.
    async fn search(
        &self,
        commits: usize,
        question: Question,
        read: impl FnMut(usize) -> Reading,
    ) -> Outcome {
        let tree = self.open(&format!("main~{}", commits - 1), "main").await.unwrap();
        let mut bench = Scripted { folder: tree.start(), read };
        let outcome = search(&tree, &mut bench, question, 48).await.unwrap();
        tree.close().await.unwrap();
        outcome
    }
}

struct Scripted<F> {
    folder: PathBuf,
    read: F,
}

impl<F: FnMut(usize) -> Reading> Bench for Scripted<F> {
    type Error = GitError;

    async fn measure(&mut self, _: &Commit, _: bool) -> Result<Reading, GitError> {
        Ok((self.read)(
            std::fs::read_to_string(self.folder.join("number")).unwrap().parse().unwrap(),
        ))
    }

    fn progress(&mut self, _: &Commit, _: Progress) {}
}

fn uniform(random: &mut Mt) -> f64 {
    (f64::from(random.next_u32()) + 0.5) / 2f64.powi(32)
}

fn noisy(level: f64, random: &mut Mt) -> Reading {
    let normal =
        (-2.0 * uniform(random).ln()).sqrt() * (std::f64::consts::TAU * uniform(random)).cos();
    Reading::Value(level * (1.0 + 0.03 * normal))
}

fn verdict(fails: bool) -> Reading {
    if fails { Reading::Failed } else { Reading::Passed }
}

fn broken() -> Reading {
    Reading::Unavailable("it does not build".into())
}

fn named(outcome: &Outcome) -> Option<usize> {
    match outcome {
        Outcome::Found(culprit) => culprit.commit.subject.parse().ok(),
        Outcome::CannotTell(_) => None,
    }
}

/// How many of these seeds find a 10% slowdown under 3% noise among 64 commits, one of them broken.
async fn right_answers(seeds: std::ops::Range<u32>) -> usize {
    let repository = Repository::of(64).await;
    let mut right = 0;
    for seed in seeds {
        let mut random = Mt::new(seed);
        let culprit = 1 + random.next_u32() as usize % 63;
        // In the search's way, unless that is beside the culprit.
        let unbuildable =
            [31, 47].into_iter().find(|commit: &usize| commit.abs_diff(culprit) > 2).unwrap();
        let read = |commit| match commit {
            _ if commit == unbuildable => broken(),
            _ => noisy(if commit >= culprit { 110.0 } else { 100.0 }, &mut random),
        };
        let answer = named(&repository.search(64, LEVEL, read).await);
        assert!(
            answer.is_none_or(|commit| commit == culprit),
            "seed {seed} named {answer:?}, not {culprit}"
        );
        right += usize::from(answer.is_some());
    }
    right
}

async fn names_nothing_when_nothing_changed(seeds: std::ops::Range<u32>) {
    let repository = Repository::of(64).await;
    for seed in seeds {
        let mut random = Mt::new(seed);
        let outcome = repository.search(64, LEVEL, |_| noisy(100.0, &mut random)).await;
        assert_eq!(named(&outcome), None, "seed {seed}");
    }
}

#[tokio::test]
async fn a_slowdown_under_noise_is_found_past_a_broken_build() {
    assert_eq!(right_answers(0..3).await, 3);
    names_nothing_when_nothing_changed(0..3).await;
}

#[tokio::test]
#[ignore = "starts git some thousand times"]
async fn nineteen_of_twenty_seeded_trials_name_the_culprit_and_none_invents_one() {
    let right = right_answers(100..120).await;
    println!("{right} of 20");
    assert!(right >= 19);
    names_nothing_when_nothing_changed(100..120).await;
}

#[tokio::test]
async fn a_broken_build_beside_the_culprit_leaves_two_candidates() {
    let read = |commit| if commit == 4 { broken() } else { verdict(commit >= 5) };
    let outcome = Repository::of(8).await.search(8, Question::Failure, read).await;
    let Outcome::CannotTell(Doubt::Among(commits)) = outcome else { panic!("{outcome:?}") };
    assert_eq!(commits.iter().map(|commit| &commit.subject).collect::<Vec<_>>(), ["5", "4"]);
}

#[tokio::test]
async fn a_failure_on_a_third_of_the_runs_is_found_but_one_that_was_always_there_is_not() {
    let (repository, mut random) = (Repository::of(16).await, Mt::new(1));
    let read = |commit| verdict(commit >= 11 && uniform(&mut random) < 0.33);
    assert_eq!(named(&repository.search(16, Question::Failure, read).await), Some(11));
    let outcome =
        repository.search(16, Question::Failure, |_| verdict(uniform(&mut random) < 0.33)).await;
    assert!(matches!(outcome, Outcome::CannotTell(Doubt::EndsAlike { .. })), "{outcome:?}");
}

#[tokio::test]
async fn a_machine_that_slows_down_midway_blames_no_commit() {
    let mut runs = 0;
    let read = |_| {
        runs += 1;
        Reading::Value(if runs > 6 { 110.0 } else { 100.0 })
    };
    let outcome = Repository::of(8).await.search(8, LEVEL, read).await;
    assert!(matches!(outcome, Outcome::CannotTell(Doubt::NotConfirmed { .. })), "{outcome:?}");
}

#[tokio::test]
async fn the_ends_must_build_and_differ_the_expected_way() {
    let repository = Repository::of(2).await;
    let outcome = repository.search(2, LEVEL, |_| broken()).await;
    assert!(matches!(outcome, Outcome::CannotTell(Doubt::Unavailable { .. })), "{outcome:?}");
    let rising = |commit| Reading::Value(commit as f64);
    assert_eq!(
        named(&repository.search(2, Question::Level { rises: Some(false) }, rising).await),
        None
    );
    assert_eq!(
        named(&repository.search(2, Question::Level { rises: Some(true) }, rising).await),
        Some(1)
    );
}

#[tokio::test]
async fn the_users_checkout_is_left_as_it_was() {
    let repository = Repository::of(8).await;
    std::fs::write(repository.0.path().join("number"), "unsaved work").unwrap();
    let state = async || {
        let mut state = Vec::new();
        for question in ["status --short --branch", "for-each-ref", "worktree list", "diff"] {
            state.push(repository.git(question, "").await);
        }
        state
    };
    let before = state().await;
    assert_eq!(
        named(&repository.search(8, Question::Failure, |commit| verdict(commit >= 3)).await),
        Some(3)
    );
    assert_eq!(state().await, before);
}

#[tokio::test]
async fn a_range_that_is_none_is_refused() {
    let repository = Repository::of(3).await;
    assert!(matches!(repository.open("main", "main~1").await, Err(GitError::NotAncestor { .. })));
    assert!(matches!(repository.open("main", "main").await, Err(GitError::EmptyRange(_))));
    assert!(matches!(repository.open("--all", "main").await, Err(GitError::UnknownCommit(_))));
    let nowhere =
        Tree::open(Path::new("/"), repository.0.path(), ("a", "b"), &Interrupt::never()).await;
    assert!(matches!(nowhere, Err(GitError::NoRepository(_))));
}
