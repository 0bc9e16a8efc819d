//! A remote repository, and every call of the `git` program.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use git2::{Oid, Repository};
use process::{Captured, Command, Ending, Interrupt};
use tempfile::TempDir;

use crate::access::{self, Access, NAME, Token};
use crate::{Error, Result, objects};

const TIMEOUT: Duration = Duration::from_secs(900);
const READ_ATTEMPTS: u32 = 3;
const FETCH: [&str; 4] = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
const NO_FILES: &str = "--filter=blob:none";
/// What git says when asking again would not help.
const FINAL_ANSWERS: [&str; 4] = [
    "Authentication failed",
    "could not read Username",
    "returned error: 403",
    "does not appear to be a git repository",
];

/// What the process that opens a remote brings to it.
#[derive(Default)]
pub struct Caller {
    pub token: Option<Token>,
    /// The variables with which git finds the checkout, where it would not by itself.
    pub checkout: Vec<(&'static str, PathBuf)>,
}

/// A remote, with the private repository that holds what was fetched from it. Clones share both.
#[derive(Clone)]
pub struct Remote {
    access: Arc<Access>,
    private: Arc<TempDir>,
    interrupt: Interrupt,
}

impl Remote {
    /// `remote` is a URL, a path, or the name of a remote of the checkout that Owlet was started
    /// in. Nothing is contacted yet.
    pub async fn open(remote: &str, caller: Caller, interrupt: &Interrupt) -> Result<Self> {
        let git = Command::new(["git"], TIMEOUT).envs(caller.checkout);
        let list = ["config", "--null", "--show-scope", "--get-regexp", access::KEYS];
        let Captured { finished, stdout, stderr, .. } =
            git.clone().args(list).capture(interrupt).await;
        match finished.ending {
            // 1 means that no key matched.
            Ending::Exited(0 | 1) => {}
            Ending::Interrupted => return Err(Error::Interrupted),
            ending => return Err(Error::Settings(said(&ending, &stderr))),
        }
        let access = Access::new(remote, &access::settings(&stdout), caller.token.as_ref());
        if access.is_err() {
            // `git config` passes over another user's checkout without a word.
            let found = git.args(["rev-parse", "--git-dir"]).capture(interrupt).await;
            if found.stderr.contains("safe.directory") {
                return Err(Error::ForeignCheckout(said(&found.finished.ending, &found.stderr)));
            }
        }
        Self::new(access?, interrupt)
    }

    /// A bare repository in `folder`, which is created if it is not there.
    pub fn local(folder: &Path, interrupt: &Interrupt) -> Result<Self> {
        if !folder.join("HEAD").exists() {
            // It appears whole or not at all, so neither a kill nor a second Owlet can find half of
            // one.
            let folder = std::path::absolute(folder).map_err(Error::at(folder))?;
            let parent = folder.parent().unwrap_or(&folder);
            std::fs::create_dir_all(parent).map_err(Error::at(parent))?;
            let scratch =
                TempDir::with_prefix_in(".owlet-draft", parent).map_err(Error::at(parent))?;
            let draft = scratch.path().join("history");
            init_bare(&draft)?;
            let placed = std::fs::rename(draft, &folder).map_err(Error::at(&folder));
            if !folder.join("HEAD").exists() {
                placed?;
            }
        }
        Self::new(Access::new(&folder.to_string_lossy(), &[], None)?, interrupt)
    }

    fn new(access: Access, interrupt: &Interrupt) -> Result<Self> {
        // git checks each object as it arrives. Hashing it again at every read triples the cost of
        // an export.
        git2::opts::strict_hash_verification(false);
        let private =
            TempDir::with_prefix("owlet-git-").map_err(Error::at(&std::env::temp_dir()))?;
        init_bare(private.path())?;
        // It is thrown away, and waiting for a busy disk can take as long as the fetch.
        git2::Config::open(&private.path().join("config"))?.set_str("core.fsync", "none")?;
        if let Some(source) =
            access.folder.as_ref().and_then(|folder| Repository::open(folder).ok())
        {
            // A repository on this machine lends its objects, so nothing needs fetching.
            borrow(private.path(), source.commondir())?;
        }
        let (access, private) = (Arc::new(access), Arc::new(private));
        Ok(Self { access, private, interrupt: interrupt.clone() })
    }

    /// The branch that its `HEAD` names. None in an empty repository.
    pub async fn default_branch(&self) -> Result<Option<String>> {
        let listing = self.read(&["ls-remote", "--symref", NAME, "HEAD"]).await?;
        let name = listing
            .lines()
            .find_map(|line| line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD"));
        Ok(name.map(str::to_owned))
    }

    /// Opened anew each time, because a fetch changes it behind git2's back.
    pub(crate) fn repository(&self) -> Result<Repository> {
        Ok(Repository::open_bare(self.private.path())?)
    }

    /// Where a branch is now. None only if the remote answered, and has no such branch.
    pub(crate) async fn tip(&self, branch: &str) -> Result<Option<Oid>> {
        let wanted = format!("refs/heads/{branch}");
        let listing = self.read(&["ls-remote", "--heads", NAME, &wanted]).await?;
        let mut refs = listing.lines().filter_map(|line| line.split_once('\t'));
        let found = refs.find(|(_, name)| *name == wanted);
        Ok(found.map(|(id, _)| id.parse()).transpose()?)
    }

    /// Makes `tip` and its folders readable, without its ancestors, and without its files if the
    /// remote can leave them out. If the branch has moved on, the newer commit is returned.
    pub(crate) async fn fetch(&self, branch: &str, tip: Oid) -> Result<Oid> {
        if self.repository()?.find_commit(tip).is_ok() {
            return Ok(tip);
        }
        let copy = format!("refs/fetched/{branch}");
        let refspec = format!("+refs/heads/{branch}:{copy}");
        let fetch = [&FETCH[..], &["--depth=1", NAME, &refspec]].concat();
        // A server that knows no filters sends everything, but one may also refuse.
        if self.git(self.command().args(&fetch).arg(NO_FILES)).await?.is_err() {
            self.read(&[&fetch[..], &["--no-filter"]].concat()).await?;
        }
        Ok(self.repository()?.refname_to_id(&copy)?)
    }

    /// Makes these files of a branch readable.
    pub(crate) async fn fetch_blobs(&self, branch: &str, blobs: &[Oid]) -> Result<()> {
        let wanted: String = blobs.iter().map(|blob| format!("{blob}\n")).collect();
        let by_id = self.command().args(["-c", "fetch.negotiationAlgorithm=noop"]).args(FETCH);
        let by_id = by_id.args([NO_FILES, "--no-write-fetch-head", "--stdin", NAME]).stdin(wanted);
        if self.git(by_id).await?.is_err() {
            // Not every server that leaves files out hands them over singly. git would not fetch a
            // commit that it has, so the whole one goes to a second repository, which lends it.
            let whole = self.private.path().join(format!("whole-{}", fastrand::u64(..)));
            init_bare(&whole)?;
            let (git_dir, refspec) =
                (format!("--git-dir={}", whole.display()), format!("refs/heads/{branch}"));
            self.read(&[&[&*git_dir], &FETCH[..], &["--depth=1", NAME, &refspec]].concat()).await?;
            borrow(self.private.path(), &whole)?;
        }
        objects::require(&self.repository()?, blobs.iter().copied())
    }

    /// Moves a branch forward to `commit`. The remote refuses anything else.
    pub(crate) async fn push(&self, branch: &str, commit: Oid) -> Result<()> {
        let refspec = format!("{commit}:refs/heads/{branch}");
        let push = ["push", "--quiet", "--no-verify", "--no-follow-tags", NAME, &refspec];
        let refused =
            |said| Error::Push { remote: self.to_string(), branch: branch.to_owned(), said };
        self.git(self.command().args(push)).await?.map(drop).map_err(refused)
    }

    /// Waits longer after each failure, and for a random time, so that rivals spread out.
    pub(crate) async fn back_off(&self, failures: u32) {
        let first = Duration::from_millis(if self.access.folder.is_some() { 25 } else { 500 });
        let pause = (first * (1 << failures.min(5))).mul_f64(0.5 + fastrand::f64() / 2.0);
        let _ = tokio::time::timeout(pause, self.interrupt.raised()).await;
    }

    async fn read(&self, arguments: &[&str]) -> Result<String> {
        let mut attempt = 1;
        loop {
            match self.git(self.command().args(arguments)).await? {
                Ok(output) => return Ok(output),
                Err(said)
                    if attempt == READ_ATTEMPTS
                        || FINAL_ANSWERS.iter().any(|answer| said.contains(answer)) =>
                {
                    return Err(Error::Read { remote: self.to_string(), said });
                }
                Err(_) => self.back_off(attempt).await,
            }
            attempt += 1;
        }
    }

    /// git's output, or what it said when it failed.
    async fn git(&self, command: Command) -> Result<Result<String, String>> {
        let Captured { finished, stdout, stderr, .. } = command.capture(&self.interrupt).await;
        match finished.ending {
            Ending::Exited(0) => Ok(Ok(stdout)),
            Ending::Interrupted => Err(Error::Interrupted),
            ending => Ok(Err(self.access.scrub(&said(&ending, &stderr)))),
        }
    }

    fn command(&self) -> Command {
        // Without the mark, a shared SSH connection or the remote's own `git gc` may live on.
        let mut command = Command::new(["git"], TIMEOUT).keep_tokens().env_remove(process::LINEAGE);
        for name in
            ["GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH"]
        {
            command = command.env_remove(name);
        }
        // A question would wait for ever, as a child has no terminal, and so would a silent server.
        let defaults = [
            ("SSH_ASKPASS", "false"),
            ("SSH_ASKPASS_REQUIRE", "force"),
            ("GIT_HTTP_LOW_SPEED_LIMIT", "1"),
            ("GIT_HTTP_LOW_SPEED_TIME", "120"),
        ];
        command =
            command.envs(defaults.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));

        let config = self.access.config.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let config = config.chain([("maintenance.auto", "false"), ("gc.auto", "0")]);
        command
            .envs(access::as_variables(config))
            .env("GIT_DIR", self.private.path())
            .env("GIT_TERMINAL_PROMPT", "0")
    }
}

/// Its address, without any credential.
impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.access.shown)
    }
}

fn init_bare(folder: &Path) -> Result<()> {
    let mut options = git2::RepositoryInitOptions::new();
    Repository::init_opts(folder, options.bare(true).external_template(false))?;
    Ok(())
}

/// Lets the repository in `folder` read the objects of the one in `lender`.
fn borrow(folder: &Path, lender: &Path) -> Result<()> {
    let list = folder.join("objects/info/alternates");
    let mut lines = std::fs::read(&list).unwrap_or_default();
    lines.extend(lender.join("objects").as_os_str().as_encoded_bytes());
    lines.push(b'\n');
    std::fs::write(&list, lines).map_err(Error::at(&list))
}

fn said(ending: &Ending, stderr: &str) -> String {
    let lines =
        stderr.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("hint:"));
    lines.take(20).fold(ending.to_string(), |text, line| text + "\n  " + line)
}
