//! A site is written beside its folder, checked, and only then put in its place.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::Error;
use crate::chart::Timeline;
use crate::check::{Index, Scanned};

/// Marks a folder as a site of ours, and lists what we put at its top.
pub(crate) const MARKER: &str = ".owlet-site";
const DRAFT_PREFIX: &str = ".owlet-site-draft-";
/// A draft this old was left by a build that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);

pub(crate) struct Draft {
    folder: tempfile::TempDir,
    target: PathBuf,
    index: Mutex<Index>,
}

impl Draft {
    pub(crate) fn beside(out_dir: &Path) -> Result<Self, Error> {
        let failed = |source| Error::Write { path: out_dir.to_owned(), source };
        let target =
            fs::canonicalize(out_dir).or_else(|_| std::path::absolute(out_dir)).map_err(failed)?;
        let is_empty = || fs::read_dir(&target).is_ok_and(|mut entries| entries.next().is_none());
        if target.exists() && !target.join(MARKER).is_file() && !is_empty() {
            return Err(Error::NotOurs(out_dir.to_owned()));
        }
        let parent = target.parent().unwrap_or(&target);
        fs::create_dir_all(parent).map_err(failed)?;
        remove_abandoned(parent);
        let open = fs::Permissions::from_mode(0o777);
        let folder = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .permissions(open)
            .tempdir_in(parent)
            .map_err(failed)?;
        Ok(Self { folder, target, index: Mutex::default() })
    }

    /// Ends and writes a page of ours, whose links must all lead somewhere.
    pub(crate) fn page(
        &self,
        path: &str,
        mut html: Vec<u8>,
        timelines: &[Arc<Timeline>],
    ) -> Result<(), Error> {
        let mut scanned = Scanned::of(&html);
        // Thousands of pages share a timeline, whose links are not worth checking on each.
        scanned.anchors.extend(timelines.iter().map(|it| &*it.id));
        self.index().add_page(path, scanned);
        let shapes = timelines.iter().map(|it| it.shapes.source());
        shapes.chain(["\n</body>\n</html>\n"]).for_each(|it| html.extend(it.as_bytes()));
        self.create(path, |file| fs::write(file, html))
    }

    pub(crate) fn write(&self, path: &str, content: &str) -> Result<(), Error> {
        self.create(path, |file| fs::write(file, content))
    }

    pub(crate) fn stream(
        &self,
        path: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        self.create(path, |file| {
            let mut out = BufWriter::new(File::create(file)?);
            fill(&mut out)?;
            out.flush()
        })
    }

    /// Copies the bytes only: the source may be read-only or executable.
    pub(crate) fn copy(&self, from: &Path, path: &str) -> Result<(), Error> {
        let mut source = File::open(from).map_err(|error| Error::read(from, error))?;
        self.create(path, |file| io::copy(&mut source, &mut File::create(file)?).map(drop))
    }

    pub(crate) fn duplicate(&self, from: &str, path: &str) -> Result<(), Error> {
        self.copy(&self.folder.path().join(from), path)
    }

    /// Makes the check fail if the site lacks this file.
    pub(crate) fn require(&self, route: String) {
        self.index().require(route);
    }

    fn create(&self, path: &str, fill: impl FnOnce(&Path) -> io::Result<()>) -> Result<(), Error> {
        let file = self.folder.path().join(path);
        self.index().add_file(path);
        let folder = file.parent().unwrap_or(&file);
        let made = if folder.is_dir() { Ok(()) } else { fs::create_dir_all(folder) };
        let created = made.and_then(|()| fill(&file));
        created.map_err(|source| Error::Write { path: self.target.join(path), source })
    }

    fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Checks the routes and links, and replaces the old site.
    pub(crate) fn publish(mut self) -> Result<(), Error> {
        self.index().check()?;
        self.replace().map_err(|source| Error::Write { path: self.target.clone(), source })
    }

    fn replace(&mut self) -> io::Result<()> {
        let (draft, target) = (&self.folder.path().to_owned(), &self.target);
        let ours = names_in(draft)?;
        let listing: String = ours.iter().map(|name| format!("{name}\n")).collect();
        fs::write(draft.join(MARKER), listing)?;
        let Ok(marker) = fs::read_to_string(target.join(MARKER)) else {
            return fs::rename(draft, target);
        };
        let is_foreign = |name: &String| {
            name != MARKER && !ours.contains(name) && !marker.lines().any(|line| line == name)
        };
        let foreign: Vec<_> = names_in(target)?.into_iter().filter(is_foreign).collect();
        exchange(draft, target)?;
        // What someone added, such as CNAME or .git, stays. The old site is dropped with the
        // draft's folder.
        let moved =
            foreign.iter().try_for_each(|name| fs::rename(draft.join(name), target.join(name)));
        self.folder.disable_cleanup(moved.is_err());
        moved
    }
}

/// In one step where the file system can, so that there is never no site.
fn exchange(draft: &Path, target: &Path) -> io::Result<()> {
    if renameat_with(CWD, draft, CWD, target, RenameFlags::EXCHANGE).is_ok() {
        return Ok(());
    }
    let old = draft.with_extension("old");
    fs::rename(target, &old)?;
    fs::rename(draft, target).inspect_err(|_| drop(fs::rename(&old, target)))?;
    fs::rename(old, draft)
}

fn names_in(folder: &Path) -> io::Result<BTreeSet<String>> {
    fs::read_dir(folder)?
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
        .collect()
}

fn remove_abandoned(parent: &Path) {
    let names = names_in(parent).unwrap_or_default();
    for name in names.iter().filter(|name| name.starts_with(DRAFT_PREFIX)) {
        let draft = parent.join(name);
        let age = fs::metadata(&draft).and_then(|it| it.modified()).map(|time| time.elapsed());
        // A draft that holds the marker may be an old site in the midst of its exchange.
        if matches!(age, Ok(Ok(age)) if age > ABANDONED) && !draft.join(MARKER).exists() {
            let _ = fs::remove_dir_all(draft);
        }
    }
}
