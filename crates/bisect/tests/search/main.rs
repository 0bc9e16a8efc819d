//! Searches in generated repositories, with real git and a seeded stand-in for the machine.

mod machine;
mod made;
mod nights;

use std::path::Path;

use eval_model::investigation::{Cause, Investigation, Range, Step, Symptom};
use owlet_bisect::{Access, GitError, Repository, Tree, investigate};
use process::Interrupt;

use self::machine::{Code, Machine};
use self::made::Made;

/// These cells of one job failed, or went from 1 to `after`, somewhere among all commits.
async fn lead(made: &Made, keys: &[&str], after: Option<f64>) -> Investigation {
    let symptom = |key: &&str| Symptom {
        key: (*key).to_owned(),
        metric: after.map(|_| "time_ms".to_owned()),
        step: after.map(|after| Step { before: 1.0, after, noise: 0.02 }),
        ..Symptom::default()
    };
    let first = made.git("rev-list --max-parents=0 main", "").await.trim().to_owned();
    Investigation {
        range: Range { good: vec![first], bad: made.id("main").await, ..Range::default() },
        symptoms: keys.iter().map(symptom).collect(),
        ..Investigation::default()
    }
}

async fn search(
    commits: usize,
    seed: u64,
    after: Option<f64>,
    code: impl Fn(usize) -> Code,
) -> Investigation {
    let made = Made::of(commits).await;
    let leads = vec![lead(&made, &["e::a"], after).await];
    let mut machine = Machine::new(seed, |commit, _: &str| code(commit));
    investigate(&made.open().await, &mut machine, leads, &[]).await.remove(0)
}

fn named(found: &Investigation) -> Option<usize> {
    found.subject.as_ref()?.parse().ok()
}

fn slower_from(culprit: usize, commit: usize) -> Code {
    Code::Takes(if commit >= culprit { 1.1 } else { 1.0 })
}

/// How many of these seeds find a 10% slowdown among 64 commits, one of them broken.
async fn right_answers(seeds: std::ops::Range<u64>) -> usize {
    let mut right = 0;
    for seed in seeds {
        let culprit = 1 + seed as usize * 23 % 63;
        // In the search's way, unless that is beside the culprit.
        let unbuildable =
            [31, 47].into_iter().find(|commit: &usize| commit.abs_diff(culprit) > 2).unwrap();
        let code = |commit| {
            if commit == unbuildable { Code::DoesNotBuild } else { slower_from(culprit, commit) }
        };
        let answer = named(&search(64, seed, Some(1.1), code).await);
        assert!(answer.is_none_or(|commit| commit == culprit), "seed {seed} named {answer:?}");
        right += usize::from(answer.is_some());
        assert!(!search(64, seed, Some(1.1), |_| Code::Takes(1.0)).await.blames_the_code());
    }
    right
}

#[tokio::test]
async fn a_slowdown_under_noise_is_found_past_a_broken_build() {
    assert_eq!(right_answers(0..2).await, 2);
}

#[tokio::test]
#[ignore = "starts git some thousand times"]
async fn nineteen_of_twenty_seeded_trials_name_the_culprit_and_none_invents_one() {
    let right = right_answers(100..120).await;
    println!("{right} of 20");
    assert!(right >= 19);
}

#[tokio::test]
async fn a_broken_build_beside_the_culprit_leaves_two_candidates() {
    let code =
        |commit| if commit == 4 { Code::DoesNotBuild } else { Code::Fails(f64::from(commit >= 5)) };
    let found = search(8, 0, None, code).await;
    assert_eq!((found.cause, found.range.commits, found.unfinished), (Cause::Range, 2, false));
}

#[tokio::test]
async fn a_failure_on_half_of_the_runs_is_found_but_one_that_was_always_there_is_not() {
    let found =
        search(16, 1, None, |commit| Code::Fails(if commit >= 11 { 0.5 } else { 0.0 })).await;
    assert_eq!(named(&found), Some(11));
    assert_eq!(search(16, 1, None, |_| Code::Fails(0.5)).await.cause, Cause::Machine);
    assert_eq!(search(16, 1, None, |_| Code::Fails(0.0)).await.cause, Cause::Unrepeated);
}

#[tokio::test]
async fn the_ends_must_build_and_differ_the_way_that_the_night_did() {
    let found = search(2, 0, Some(2.0), |_| Code::DoesNotBuild).await;
    assert_eq!(
        found.verdict(),
        "not known; the last good commit gives no result: it does not build"
    );
    let doubles = |commit| Code::Takes(1.0 + commit as f64);
    assert_eq!(search(2, 0, Some(0.5), doubles).await.cause, Cause::Unrepeated);
    assert_eq!(named(&search(2, 0, Some(2.0), doubles).await), Some(1));
}

#[tokio::test]
async fn one_search_serves_what_moved_together_and_another_what_did_not() {
    let made = Made::of(17).await;
    let leads = vec![
        lead(&made, &["e::a", "e::other", "e::b"], Some(2.0)).await,
        lead(&made, &["f::c"], Some(2.0)).await,
    ];
    let mut machine = Machine::new(0, |commit, key: &str| {
        Code::Takes(if commit >= if key == "e::other" { 3 } else { 12 } { 2.0 } else { 1.0 })
    });
    let found = investigate(&made.open().await, &mut machine, leads, &[]).await;
    let keys = |it: &Investigation| {
        it.symptoms.iter().map(|it| it.key.clone()).collect::<Vec<_>>().join(" ")
    };
    let found: Vec<_> = found.iter().map(|it| (named(it), keys(it))).collect();
    assert_eq!(found, [(Some(12), "e::a e::b f::c".to_owned()), (Some(3), "e::other".to_owned())]);
    assert_eq!(machine.steps, 8);
}

#[tokio::test]
async fn each_night_goes_on_where_the_last_ran_out_of_time() {
    let made = Made::of(65).await;
    let (mut found, mut left) = (vec![lead(&made, &["e::a", "e::b"], None).await], Vec::new());
    while found[0].culprit().is_none() {
        let mut machine = Machine::new(0, |commit, _: &str| Code::Fails(f64::from(commit >= 40)));
        machine.most_runs = 12;
        found = investigate(&made.open().await, &mut machine, found, &[]).await;
        left.push((found[0].range.commits, found[0].unfinished));
    }
    assert_eq!(left, [(64, true), (8, true), (1, true), (1, false)]);
    assert_eq!((named(&found[0]), found[0].symptoms.len()), (Some(40), 2));
}

#[tokio::test]
async fn a_shallow_clone_is_deepened_as_far_as_it_takes() {
    let (source, clone) = (Made::of(100).await, Made(tempfile::tempdir().unwrap()));
    clone.git(&format!("clone -q --depth 1 file://{} .", source.0.path().display()), "").await;
    let repository = clone.open().await;
    assert_eq!(repository.commit("HEAD^").await.unwrap().subject, "98");
    assert_eq!(clone.git("rev-parse --is-shallow-repository", "").await, "true\n");
    let range = repository.range(&source.id("main~90").await, "HEAD").await.unwrap();
    assert_eq!(range.commits, 90);
}

#[tokio::test]
async fn the_users_checkout_is_left_as_it_was() {
    let made = Made::of(8).await;
    std::fs::write(made.0.path().join("number"), "unsaved work").unwrap();
    let state = async || {
        let mut state = Vec::new();
        for question in ["status --short --branch", "for-each-ref", "worktree list", "diff"] {
            state.push(made.git(question, "").await);
        }
        state
    };
    let (before, repository, scratch) =
        (state().await, made.open().await, made.0.path().join("scratch"));
    let mut tree = Tree::add(&repository, &scratch).await.unwrap();
    tree.check_out(&repository.commit("main~4").await.unwrap()).await.unwrap();
    assert_eq!(std::fs::read_to_string(tree.start().join("number")).unwrap(), "3");
    tree.close().await.unwrap();
    assert_eq!(state().await, before);

    std::mem::forget(Tree::add(&repository, &scratch).await.unwrap());
    Tree::clear(&repository, &scratch).await;
    assert_eq!(state().await, before);
}

#[tokio::test]
async fn a_range_that_is_none_is_refused() {
    let made = Made::of(3).await;
    let repository = made.open().await;
    assert!(matches!(repository.range("main", "main~1").await, Err(GitError::NotAncestor { .. })));
    assert!(matches!(repository.range("main", "main").await, Err(GitError::EmptyRange(_))));
    assert!(matches!(repository.range("--all", "main").await, Err(GitError::UnknownCommit(_))));
    let nowhere = Repository::of(Path::new("/"), Access::default(), &Interrupt::never()).await;
    assert!(matches!(nowhere, Err(GitError::NoRepository(_))));
}

#[tokio::test]
async fn a_commit_that_explains_a_part_has_its_share_for_each_cell() {
    let made = Made::of(9).await;
    let leads = vec![lead(&made, &["e::a", "e::b", "e::whole"], Some(3.0)).await];
    let mut machine = Machine::new(0, |commit, key: &str| {
        Code::Takes(match commit {
            0..3 => 1.0,
            3..7 if key != "e::whole" => 2.2,
            _ => 3.0,
        })
    });
    let found = investigate(&made.open().await, &mut machine, leads, &[]).await;
    let parts: Vec<_> = found[0].symptoms.iter().map(Symptom::part).collect();
    assert!(parts[..2].iter().all(|part| (part.unwrap() - 0.6).abs() < 0.1), "{parts:?}");
    assert!(parts[2].is_none() && found[0].symptoms[2].share.is_some());
    assert_eq!((found.len(), named(&found[0]), &found[0].note), (1, Some(3), &None));
    assert!(found[0].verdict().ends_with("% of the change"));
    assert_eq!(found[0].about(found[0].symptoms[2..].to_vec()).in_words(), "3");
}

#[tokio::test]
async fn a_search_whose_fetch_fails_is_taken_up_again() {
    let (source, clone) = (Made::of(8).await, Made(tempfile::tempdir().unwrap()));
    let url = format!("file://{}", source.0.path().display());
    clone.git(&format!("clone -q --depth 1 {url} ."), "").await;
    let mut machine = Machine::new(0, |commit, _: &str| Code::Fails(f64::from(commit >= 5)));
    let mut found = vec![lead(&source, &["e::a"], None).await];
    for (url, culprit) in [(format!("{url}/gone"), None), (url, Some(5))] {
        clone.git(&format!("remote set-url origin {url}"), "").await;
        found = investigate(&clone.open().await, &mut machine, found, &[]).await;
        assert_eq!((named(&found[0]), found[0].unfinished), (culprit, culprit.is_none()));
    }
}
