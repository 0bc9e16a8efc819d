//! This checkout as cargo sees it.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use process::Interrupt;

use crate::output;

/// Long enough for a release build from nothing on a small machine.
pub(super) const PATIENCE: Duration = Duration::from_secs(3600);

/// The output of a program that must succeed.
pub(super) async fn output_of<S: AsRef<OsStr>>(
    words: impl IntoIterator<Item = S>,
    interrupt: &Interrupt,
) -> anyhow::Result<String> {
    let words: Vec<_> = words.into_iter().map(|word| word.as_ref().to_owned()).collect();
    let answer = process::Command::new(&words, PATIENCE).capture(interrupt).await;
    anyhow::ensure!(
        answer.finished.succeeded(),
        "{} {}\n{}",
        words[0].display(),
        answer.finished.ending,
        answer.stderr
    );
    Ok(answer.stdout)
}

pub(super) struct Workspace {
    pub(super) root: PathBuf,
    pub(super) target: PathBuf,
}

impl Workspace {
    pub(super) async fn find(interrupt: &Interrupt) -> anyhow::Result<Self> {
        let metadata =
            output_of(["cargo", "metadata", "--no-deps", "--format-version", "1"], interrupt)
                .await?;
        let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
        let path = |field: &str| {
            metadata[field]
                .as_str()
                .map(PathBuf::from)
                .with_context(|| format!("cargo names no {field}"))
        };
        Ok(Self { root: path("workspace_root")?, target: path("target_directory")? })
    }

    /// Builds the program that users install.
    pub(super) async fn release(&self, interrupt: &Interrupt) -> anyhow::Result<PathBuf> {
        output::progress("Building owlet in the release profile");
        output_of(
            ["cargo", "build", "--release", "--locked", "--package", "owlet", "--bin", "owlet"],
            interrupt,
        )
        .await?;
        Ok(self.target.join("release/owlet"))
    }
}
