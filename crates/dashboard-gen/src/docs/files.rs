//! Which of the user's files may enter the site: none that git ignores, and none from outside their
//! folder.

use std::fs;
use std::path::Path;

use ignore::{DirEntry, WalkBuilder};

use crate::Error;
use crate::draft::MARKER;

/// What a documentation tool writes.
const WEB_FILES: &str =
    "html css js mjs json map xml inv wasm png jpg jpeg gif webp svg ico woff woff2 ttf eot otf";

/// The files at or under `part` of `root`, as sorted paths from `root`. Below `part`, hidden files,
/// links and sites of ours are left out. Whether `root` itself is ignored does not matter, since
/// the user named it.
pub(super) fn shown(root: &Path, part: &str) -> Result<Vec<String>, Error> {
    walk(root, part, true)
}

/// A built site is often ignored page by page. Its web files are then what the user asked for.
pub(super) fn of_built_site(root: &Path) -> Result<Vec<String>, Error> {
    let mut files = shown(root, "")?;
    if !files.iter().any(|file| file == "index.html") {
        let is_web = |file: &String| {
            file.rsplit_once('.').is_some_and(|(_, end)| WEB_FILES.split(' ').any(|it| it == end))
        };
        files.extend(walk(root, "", false)?.into_iter().filter(is_web));
    }
    Ok(files)
}

fn walk(root: &Path, part: &str, heeds_git: bool) -> Result<Vec<String>, Error> {
    let real_root = fs::canonicalize(root).map_err(|error| Error::read(root, error))?;
    // `part` may be a link, whose target is then what must be inside and not ignored.
    let target =
        fs::canonicalize(root.join(part)).ok().filter(|target| target.starts_with(&real_root));
    let Some(target) = target else { return Ok(Vec::new()) };
    let wanted = target.clone();
    let leads_on = move |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_inside = entry.path().starts_with(&wanted) && !is_hidden;
        (wanted.starts_with(entry.path()) || is_inside) && !entry.path().join(MARKER).exists()
    };
    let in_repository = real_root.ancestors().any(|folder| folder.join(".git").exists());
    let mut walk = WalkBuilder::new(&real_root);
    walk.standard_filters(heeds_git)
        .hidden(false)
        .ignore(false)
        .require_git(in_repository)
        .filter_entry(leads_on);

    let mut files = Vec::new();
    for entry in walk.build() {
        let entry = match entry {
            Ok(entry) => entry,
            // git too passes over a pattern that it cannot read.
            Err(error) if !error.is_io() => continue,
            Err(error) => return Err(Error::read(&root.join(part), error)),
        };
        let below = entry.path().strip_prefix(&target).ok().and_then(Path::to_str);
        let below = below.filter(|_| entry.file_type().is_some_and(|kind| kind.is_file()));
        files.extend(below.map(|below| format!("{part}/{below}").trim_matches('/').to_owned()));
    }
    files.sort();
    Ok(files)
}
