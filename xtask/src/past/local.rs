//! Where a history with no remote lies. It is the only copy, so `git clean` must not reach it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use eval_model::names;

use crate::checkout::Checkout;

/// The folder of `nightly`'s records, local history and site, unless `--out-dir` names another.
pub(crate) const DEFAULT_OUT_DIR: &str = ".owlet";
const NAME: &str = "history.git";
/// In the git directory.
const FOLDER: &str = "owlet";

/// The repository of one output folder.
pub(super) struct Local {
    /// In a checkout it lies in the git directory. It need not exist yet.
    pub(super) repository: PathBuf,
    /// Where users find it: the repository itself, or a link to it.
    shown: PathBuf,
}

impl Local {
    /// A repository that still lies in the work tree is moved out of it.
    pub(super) async fn of(out_dir: &Path) -> anyhow::Result<Self> {
        let shown = out_dir.join(NAME);
        let safe = safe_place(out_dir).await;
        let repository = match safe {
            Some(safe) if safe.exists() && is_repository(&shown) => {
                let (stray, safe) = (shown.display(), safe.display());
                anyhow::bail!(
                    "there are two histories, {stray} and {safe}; move away the one that is not wanted"
                )
            }
            Some(safe) if is_repository(&shown) => moved(&shown, safe),
            // A link that the user made leads to a place of their own choice.
            Some(safe) if safe.exists() || !shown.exists() => safe,
            _ => shown.clone(),
        };
        ensure!(
            repository.exists() || !shown.is_symlink(),
            "{} leads to a history that is gone; restore it, or remove the link to start afresh. \
             To keep a history between checkouts, give --remote",
            shown.display()
        );
        Ok(Self { repository, shown })
    }

    /// Makes the repository visible in the output folder. Nothing depends on that, so it may fail.
    pub(super) fn link(&self) {
        // One that came along in a copy of the checkout leads to the original's history.
        let is_stale = |target: PathBuf| {
            target != self.repository && target.parent().is_some_and(|it| it.ends_with(FOLDER))
        };
        if self.repository != self.shown && fs::read_link(&self.shown).is_ok_and(is_stale) {
            let _ = fs::remove_file(&self.shown);
        }
        let _ = fs::create_dir_all(evaluator::files::folder_of(&self.shown));
        let _ = std::os::unix::fs::symlink(&self.repository, &self.shown);
    }
}

fn is_repository(path: &Path) -> bool {
    !path.is_symlink() && path.join("HEAD").exists()
}

/// None outside a checkout. Each output folder of a checkout has a history of its own.
async fn safe_place(out_dir: &Path) -> Option<PathBuf> {
    let folder = std::path::absolute(out_dir).ok()?;
    let present = folder.ancestors().find(|folder| folder.is_dir())?;
    let checkout = Checkout::around(present).await?;
    // A linked work tree's own git directory is deleted with it.
    let linked = checkout.git_dir.parent().filter(|parent| parent.ends_with("worktrees"));
    let git_dir = linked.and_then(Path::parent).unwrap_or(&checkout.git_dir);
    let tree = checkout.git_dir.strip_prefix(git_dir).ok()?.join(&checkout.prefix);
    let from_root = tree.join(folder.strip_prefix(present).ok()?).display().to_string();
    let name = match from_root.trim_end_matches('/') {
        DEFAULT_OUT_DIR => NAME.to_owned(),
        other => format!("history-{}.git", names::slug(other)),
    };
    Some(git_dir.join(FOLDER).join(name))
}

/// Where the repository is afterwards.
fn moved(from: &Path, to: PathBuf) -> PathBuf {
    let parent = to.parent().context("it has no folder");
    match parent
        .and_then(|parent| Ok(fs::create_dir_all(parent).and_then(|()| fs::rename(from, &to))?))
    {
        // Another Owlet may have been quicker.
        Err(error) if !to.exists() => {
            let (from, to) = (from.display(), to.display());
            caution!("`git clean -x` would delete {from}, which cannot move to {to}: {error}");
        }
        _ => return to,
    }
    from.to_owned()
}
