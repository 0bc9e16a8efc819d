use super::*;

#[tokio::test]
async fn a_folder_follows_the_branch_and_only_changes_are_written() {
    let scene = Scene::new();
    let export = async || {
        scene.branch().await.export(&scene.path("history"), Part::Recent(0)).await.unwrap().written
    };
    assert_eq!(export().await, 0);
    for (night, id) in [(0, "a"), (1, "b")] {
        scene.publish(&record(night, id), keep(2, 2)).await.unwrap();
    }
    assert_eq!(export().await, 4);
    assert_eq!(export().await, 0);

    scene.publish(&record(2, "c"), keep(2, 2)).await.unwrap();
    assert_eq!(export().await, 2);
    assert!(
        !scene.path("history/results/2026-01-01.json").exists()
            && !scene.path("history/files/nightly/a").exists()
    );

    let (edited, stray) = (
        scene.write("history/results/2026-01-02.json", "{}"),
        scene.write("history/results/x.json", ""),
    );
    let notes = scene.write("history/mine/notes.txt", "");
    assert_eq!((export().await, notes.exists()), (1, true));
    assert_eq!(
        (fs::read_to_string(&edited).unwrap(), stray.exists()),
        (record(1, "b").to_json(), false)
    );

    scene.shell("git update-ref -d refs/heads/ci-results").await;
    assert_eq!((export().await, edited.exists()), (0, false));
}

#[tokio::test]
async fn an_unreachable_remote_is_no_empty_history() {
    let scene = Scene::new();
    scene.publish(&record(0, "a"), Retention::default()).await.unwrap();
    let branch = Remote::local(&scene.path("remote.git"), &Interrupt::never())
        .unwrap()
        .branch("ci-results")
        .unwrap();
    branch.export(&scene.path("history"), Part::Recent(0)).await.unwrap();
    fs::rename(scene.path("remote.git"), scene.path("elsewhere.git")).unwrap();
    assert!(matches!(
        branch.export(&scene.path("history"), Part::Recent(0)).await,
        Err(Error::Read { .. })
    ));
    assert!(scene.path("history/results/2026-01-01.json").exists());
}

#[tokio::test]
async fn a_folder_with_other_files_is_left_alone() {
    let scene = Scene::new();
    let notes = scene.write("history/notes.txt", "mine");
    assert!(matches!(
        scene.branch().await.export(&scene.path("history"), Part::Recent(0)).await,
        Err(Error::ForeignFolder(_))
    ));
    assert!(notes.exists());
}
