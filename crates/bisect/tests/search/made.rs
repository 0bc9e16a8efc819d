//! Generated repositories.

use std::fmt::Write;
use std::time::Duration;

use owlet_bisect::{Access, Repository};
use process::{Command, Interrupt};

/// Commit N has the subject "N", and the file `number` that holds N.
pub(crate) struct Made(pub(crate) tempfile::TempDir);

impl Made {
    pub(crate) async fn of(commits: usize) -> Self {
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

    pub(crate) async fn git(&self, arguments: &str, input: &str) -> String {
        let git = Command::new(["git"], Duration::from_secs(120))
            .args(arguments.split(' '))
            .cwd(self.0.path());
        let answer = git.stdin(input).capture(&Interrupt::never()).await;
        assert!(answer.finished.succeeded(), "git {arguments}: {}", answer.stderr);
        answer.stdout
    }

    pub(crate) async fn open(&self) -> Repository {
        Repository::of(self.0.path(), Access::default(), &Interrupt::never()).await.unwrap()
    }

    pub(crate) async fn id(&self, name: &str) -> String {
        self.git(&format!("rev-parse {name}"), "").await.trim().to_owned()
    }
}
