use owlet_publisher::Stored;

use super::*;

const AORTA: &str = r#"{"schema_version": 1, "generated_at": "2026-01-01T01:00:00+00:00", "entries": [
  {"entry": "a", "cell": "b", "verdict": "pass", "metrics": {"summary": {"loss": NaN}}}]}"#;

#[tokio::test]
async fn a_second_attempt_is_kept_beside_the_first_and_a_repeat_changes_nothing() {
    let scene = Scene::new();
    let mut outcomes = Vec::new();
    for id in ["7-1", "7-2", "7-1", "7-2"] {
        outcomes.push(scene.publish(&record(0, id), Retention::default()).await.unwrap().stored);
    }
    assert_eq!(outcomes, [Stored::Added, Stored::Added, Stored::Already, Stored::Already]);
    assert_eq!(scene.commits().await, "2");
    assert_eq!(
        scene.files().await,
        [
            "files/nightly/7-1/logs/job.log",
            "files/nightly/7-2/logs/job.log",
            "results/2026-01-01-7-2.json",
            "results/2026-01-01.json"
        ]
    );
}

#[tokio::test]
async fn another_run_with_the_same_id_overwrites_nothing() {
    let scene = Scene::new();
    for commit in ["a", "b", "c", "c"] {
        let mut record = record(0, "7-1");
        record.commit = Some(commit.into());
        scene.publish(&record, Retention::default()).await.unwrap();
    }
    assert_eq!(scene.files().await.iter().filter(|path| path.starts_with("results/")).count(), 3);
}

#[tokio::test]
async fn valid_json_is_stored_as_it_is_and_a_bare_nan_is_mended() {
    let scene = Scene::new();
    let (branch, now) = (scene.branch().await, Timestamp::UNIX_EPOCH);
    let valid = AORTA.replace("NaN", "1.50").replace("01-01", "01-02");
    for text in [AORTA, &valid] {
        branch.publish(&scene.write("run.json", text), Keeping::default(), now).await.unwrap();
    }
    assert_eq!(scene.shell("git show ci-results:results/2026-01-02.json").await, valid);
    let mended =
        Record::from_json(&scene.shell("git show ci-results:results/2026-01-01.json").await)
            .unwrap();
    assert!(mended.rows[0].metrics["loss"].value.is_non_finite());
}

#[tokio::test]
async fn an_aorta_branch_gains_our_records_and_only_known_runs_are_pruned() {
    let scene = Scene::new();
    let branch = scene.branch().await;
    let newer = AORTA.replace(r#""schema_version": 1"#, r#""schema_version": 2"#);
    let strangers = [
        ("files/nightly/by-hand/notes.txt", "mine"),
        ("results/2025-01-01.json", "{ damaged"),
        ("results/2025-01-02.json", newer.as_str()),
        ("results/canary/2025-01-01.json", AORTA),
        ("results/golden.json", AORTA),
    ];
    for (path, content) in strangers.into_iter().chain([("results/2026-01-01.json", AORTA)]) {
        assert!(branch.add_file(path, content.as_bytes()).await.unwrap());
    }
    let again = branch
        .publish(
            &scene.write("aorta.json", AORTA),
            Keeping { retention: keep(2, 1), ..Keeping::default() },
            Timestamp::UNIX_EPOCH,
        )
        .await
        .unwrap();
    assert_eq!(again.stored, Stored::Already);

    assert_eq!(scene.publish(&record(0, "a"), keep(2, 1)).await.unwrap().pruned, 0);
    assert_eq!(scene.shell("git show ci-results:results/2026-01-01.json").await, AORTA);
    assert_eq!(scene.publish(&record(1, "b"), keep(2, 1)).await.unwrap().pruned, 1);
    let (old, keeping) =
        (scene.save(&record(-9, "c")), Keeping { retention: keep(2, 1), ..Keeping::default() });
    assert_eq!(
        branch.publish(&old, keeping, record(2, "d").generated_at).await.unwrap().stored,
        Stored::TooOld
    );

    let mut expected = vec![
        "files/nightly/b/logs/job.log",
        "results/2026-01-01-a.json",
        "results/2026-01-02.json",
    ];
    expected.extend(strangers.map(|(path, _)| path));
    expected.sort_unstable();
    assert_eq!(scene.files().await, expected);
}

#[tokio::test]
async fn suites_have_their_own_folders_and_windows() {
    let scene = Scene::new();
    scene.publish(&record(0, "a"), keep(1, 1)).await.unwrap();
    for (night, id) in [(1, "b"), (2, "c")] {
        let mut record = record(night, id);
        record.suite = "races".into();
        scene.publish(&record, keep(1, 0)).await.unwrap();
    }
    assert_eq!(
        scene.files().await,
        [
            "files/nightly/a/logs/job.log",
            "results/2026-01-01.json",
            "results/races/2026-01-03.json"
        ]
    );
}

#[tokio::test]
async fn no_file_grows_beyond_the_runs_that_stay() {
    let scene = Scene::new();
    let branch = Remote::local(&scene.path("remote.git"), &Interrupt::never())
        .unwrap()
        .branch("ci-results")
        .unwrap();
    for night in 0..24 {
        let record = record(night, &format!("run{night}"));
        branch
            .publish(
                &scene.save(&record),
                Keeping { retention: keep(18, 3), ..Keeping::default() },
                record.generated_at,
            )
            .await
            .unwrap();
    }
    assert_eq!(scene.files().await.len(), 18 + 3);
    let largest =
        scene.shell("git ls-tree -r -l ci-results | awk '{print $4}' | sort -n | tail -1").await;
    assert!(largest.parse::<u32>().unwrap() < 3000);
}

#[tokio::test]
async fn a_kept_file_that_cannot_go_along_is_named_and_costs_nothing_else() {
    let scene = Scene::new();
    let large = scene.write("out/files/nightly/a/large.bin", "");
    fs::File::options().write(true).open(&large).unwrap().set_len(96 << 20).unwrap();
    std::os::unix::fs::symlink(scene.write("private.txt", "x"), large.with_file_name("link"))
        .unwrap();
    let mut left_out = scene.publish(&record(0, "a"), Retention::default()).await.unwrap().left_out;
    left_out.sort();
    assert!(
        left_out[0].contains("large.bin: it is over the 95 MiB")
            && left_out[1].ends_with("link: it is not a plain file")
    );
    assert_eq!(scene.files().await, ["files/nightly/a/logs/job.log", "results/2026-01-01.json"]);
}

#[tokio::test]
async fn a_history_that_cannot_be_read_is_not_replaced() {
    let scene = Scene::new();
    scene.publish(&record(0, "a"), Retention::default()).await.unwrap();
    let tip = scene.shell("git rev-parse ci-results").await;
    scene.shell(r#"rm -f "objects/$(git rev-parse ci-results:results | sed 's|..|&/|')""#).await;
    let lending = Remote::local(&scene.path("remote.git"), &Interrupt::never()).unwrap();
    for branch in [scene.branch().await, lending.branch("ci-results").unwrap()] {
        branch
            .publish(&scene.save(&record(1, "b")), Keeping::default(), Timestamp::UNIX_EPOCH)
            .await
            .unwrap_err();
        branch.export(&scene.path("history"), Part::Recent(0)).await.unwrap_err();
    }
    assert_eq!(scene.shell("git rev-parse ci-results").await, tip);
}

#[tokio::test]
async fn a_record_that_follows_a_fast_clock_is_stored_as_the_newest_and_only_once() {
    let scene = Scene::new();
    scene.publish(&record(900, "fast"), keep(1, 1)).await.unwrap();
    for (night, id) in [(1, "a"), (2, "b")] {
        let mut outcomes = Vec::new();
        for _ in 0..2 {
            outcomes.push(scene.publish(&record(night, id), keep(1, 1)).await.unwrap().stored);
        }
        assert_eq!(outcomes, [Stored::Added, Stored::Already]);
        assert!(
            scene.files().await.contains(&format!("results/{}.json", record(night, id).date()))
        );
    }
}

#[tokio::test]
async fn a_run_that_gains_evidence_is_amended_in_its_place() {
    let scene = Scene::new();
    let (branch, mut run) = (scene.branch().await, record(0, "a"));
    scene.publish(&run, Retention::default()).await.unwrap();
    run.rows[0].warnings.push("it was looked into".into());
    let (file, amending) = (scene.save(&run), Keeping { amends: true, ..Keeping::default() });
    scene.write("out/files/nightly/a/more.txt", "");
    branch.publish(&file, amending, run.generated_at).await.unwrap();
    assert_eq!(
        scene.files().await,
        ["files/nightly/a/logs/job.log", "files/nightly/a/more.txt", "results/2026-01-01.json"]
    );
    assert_eq!(
        scene.shell("git show ci-results:results/2026-01-01.json").await,
        run.to_json().trim()
    );
    assert_eq!(branch.runs_of("nightly").await.unwrap().len(), 1);
}
