//! A scratch project in which tests run the real `owlet` binary.
#![allow(dead_code, reason = "each test binary uses its own part")]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;

pub(crate) const OWLET: &str = env!("CARGO_BIN_EXE_owlet");

/// The root of this repository.
pub(crate) fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A variable that `.ci/run` sets for a real component. Without it the test fails.
pub(crate) fn component(variable: &str) -> String {
    std::env::var(variable)
        .unwrap_or_else(|_| panic!("{variable} is not set; run this test through .ci/run"))
}

/// A path in the reference data.
pub(crate) fn reference(path: &str) -> PathBuf {
    Path::new(&component("OWLET_REFERENCE_DIR")).join(path)
}

/// Waits for something that another process brings about.
#[track_caller]
pub(crate) fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Whether a process exists and is no zombie.
pub(crate) fn is_running(pid: &str) -> bool {
    let state =
        Project::new().program("ps").args(["-o", "stat=", "-p", pid.trim()]).finish().stdout;
    !state.trim().is_empty() && !state.trim().starts_with('Z')
}

pub(crate) struct Project {
    dir: tempfile::TempDir,
}

impl Project {
    pub(crate) fn new() -> Self {
        Self { dir: tempfile::tempdir().unwrap() }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Writes an executable shell script. One under `bin/` is found on the PATH.
    pub(crate) fn script(&self, name: &str, body: &str) -> &Self {
        // Written by a child, because a file that a forking thread holds open cannot be executed.
        self.write(name, "");
        let text = format!("#!/bin/sh\n{body}\n");
        self.program("/bin/sh")
            .args(["-c", r#"printf %s "$1" > "$0".new && mv "$0".new "$0""#, name, &text])
            .finish()
            .exits(0);
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Copies a file or a folder into the project.
    pub(crate) fn copy(&self, from: &Path, name: &str) -> &Self {
        if !from.is_dir() {
            return self.write(
                name,
                fs::read(from).unwrap_or_else(|error| panic!("{}: {error}", from.display())),
            );
        }
        for child in fs::read_dir(from).unwrap().map(Result::unwrap) {
            self.copy(&child.path(), &format!("{name}/{}", child.file_name().display()));
        }
        self
    }

    #[track_caller]
    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    #[track_caller]
    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    #[track_caller]
    pub(crate) fn record(&self, name: &str) -> eval_model::Record {
        eval_model::Record::from_json(&self.read(name))
            .unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Any program, started in the project with none of the caller's CI, GPU or git settings.
    #[expect(clippy::disallowed_methods, reason = "tests start the product as a user does")]
    pub(crate) fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap());
        command
            .current_dir(self.dir.path())
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.dir.path());
        command
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CEILING_DIRECTORIES", self.dir.path().parent().unwrap());
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        command
    }

    /// `owlet` with these arguments, split as a shell would.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(OWLET);
        command.args(shell_words::split(arguments).unwrap());
        command
    }

    pub(crate) fn owlet(&self, arguments: &str) -> Finished {
        self.command(arguments).finish()
    }

    /// `owlet` on this night, counted from 1 January 2026.
    pub(crate) fn owlet_on(&self, night: i64, arguments: &str) -> Finished {
        let time = eval_model::Timestamp::from_second(1_767_247_200 + night * 86_400).unwrap();
        self.command(arguments).env("OWLET_NOW", time.to_string()).finish()
    }

    /// Runs git, which must succeed, and returns its trimmed output.
    #[track_caller]
    pub(crate) fn git(&self, arguments: &str) -> String {
        self.program("git")
            .args(shell_words::split(arguments).unwrap())
            .finish()
            .exits(0)
            .stdout
            .trim()
            .to_owned()
    }
}

pub(crate) trait Finish {
    fn finish(&mut self) -> Finished;
}

impl Finish for Command {
    fn finish(&mut self) -> Finished {
        self.output().unwrap_or_else(|error| panic!("{:?}: {error}", self.get_program())).into()
    }
}

#[derive(Debug)]
pub(crate) struct Finished {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Finished {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }
}
