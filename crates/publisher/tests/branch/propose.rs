use owlet_publisher::{Proposal, Proposed};

use super::*;

async fn propose(scene: &Scene, path: &str, content: &str) -> Result<Proposed, Error> {
    let files = [(path, content.as_bytes())];
    scene
        .remote()
        .await
        .propose(Proposal { base: "main", branch: "ci/refresh", files: &files, message: "Refresh" })
        .await
}

#[tokio::test]
async fn a_proposal_follows_its_base_without_a_forced_push() {
    let scene = Scene::new();
    assert!(matches!(propose(&scene, "ci/limits", "1").await, Err(Error::NoBase { .. })));
    scene
        .shell("git config receive.denyNonFastForwards true; git symbolic-ref HEAD refs/heads/main")
        .await;
    let main = scene.remote().await.branch("main").unwrap();
    main.add_file("README", b"old").await.unwrap();
    main.add_file("ci/limits", b"1").await.unwrap();
    assert_eq!(scene.remote().await.default_branch().await.unwrap().as_deref(), Some("main"));

    assert_eq!(propose(&scene, "ci/limits", "1").await.unwrap(), Proposed::SameAsBase);
    assert_eq!(propose(&scene, "ci/limits", "2").await.unwrap(), Proposed::Pushed);
    assert_eq!(propose(&scene, "ci/limits", "2").await.unwrap(), Proposed::AlreadyProposed);
    main.add_file("README", b"new").await.unwrap();
    assert_eq!(propose(&scene, "ci/limits", "3").await.unwrap(), Proposed::Pushed);

    assert_eq!(
        scene.shell("git diff --name-only main...ci/refresh; git show ci/refresh:ci/limits").await,
        "ci/limits\n3"
    );
    assert_eq!(scene.shell("git fsck --strict; git rev-list --count main..ci/refresh").await, "2");
    assert!(matches!(propose(&scene, "../limits", "3").await, Err(Error::Path(_))));
}
