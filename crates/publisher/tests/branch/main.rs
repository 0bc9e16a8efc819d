//! The publisher against real repositories and the real `git`.

mod export;
mod propose;
mod publish;

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use eval_model::suite::Retention;
use eval_model::{Metric, Record, Row, Timestamp, Verdict};
use owlet_publisher::{Branch, Error, Keeping, Part, Published, Remote};
use process::{Command, Interrupt};

/// A folder with an empty bare repository in it.
struct Scene {
    dir: tempfile::TempDir,
}

impl Scene {
    fn new() -> Self {
        let scene = Self { dir: tempfile::tempdir().unwrap() };
        Remote::local(&scene.path("remote.git"), &Interrupt::never()).unwrap();
        scene
    }

    fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// As a URL, so that it is fetched like one on a server.
    async fn remote(&self) -> Remote {
        Remote::open(
            &format!("file://{}", self.path("remote.git").display()),
            Default::default(),
            &Interrupt::never(),
        )
        .await
        .unwrap()
    }

    async fn branch(&self) -> Branch {
        self.remote().await.branch("ci-results").unwrap()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// Saves a record with one kept file.
    fn save(&self, record: &Record) -> PathBuf {
        self.write(&format!("out/{}/logs/job.log", record.files_dir()), &record.run_id);
        self.write(&format!("out/{}.json", record.run_id), record.to_json())
    }

    async fn publish(&self, record: &Record, retention: Retention) -> Result<Published, Error> {
        self.branch()
            .await
            .publish(
                &self.save(record),
                Keeping { retention, ..Keeping::default() },
                record.generated_at,
            )
            .await
    }

    async fn shell(&self, script: &str) -> String {
        let command = Command::new(["sh", "-ec", script], Duration::from_secs(60))
            .cwd(self.path("remote.git"));
        let ran = command.env("GIT_DIR", ".").capture(&Interrupt::never()).await;
        assert!(ran.finished.succeeded(), "{ran:?}");
        ran.stdout.trim().to_owned()
    }

    /// Apart from the indexes.
    async fn files(&self) -> Vec<String> {
        self.shell("git ls-tree -r --name-only ci-results")
            .await
            .lines()
            .filter(|path| !path.starts_with("index/"))
            .map(str::to_owned)
            .collect()
    }

    async fn commits(&self) -> String {
        self.shell("git rev-list --count ci-results").await
    }
}

/// A run on this night, counted from 1 January 2026.
fn record(night: i64, run_id: &str) -> Record {
    let mut row = Row::new("gemm", Some("small".into()), Verdict::Pass);
    row.metrics.insert("latency_ms".into(), Metric::new(10));
    let mut record = Record::new(
        "nightly",
        Timestamp::from_second(1_767_247_200 + night * 86_400).unwrap(),
        vec![row],
    );
    record.run_id = run_id.to_owned();
    record
}

fn keep(runs: usize, files: usize) -> Retention {
    Retention { runs: Some(runs), files, weekly_after_days: None }
}
