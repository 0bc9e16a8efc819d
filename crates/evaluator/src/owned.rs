//! What Owlet makes in a checkout is hidden from git. In a folder that may be the user's, the list
//! of what is hidden is also the list of what Owlet may delete.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use eval_model::names;

const IGNORE_FILE: &str = ".gitignore";
const LIST_HEAD: &str = "# What Owlet made here.\n/.gitignore\n";

/// Hides a folder that is Owlet's alone. A failure costs only a line in `git status`.
pub(crate) fn hide_whole(folder: &Path) {
    let _ = File::create_new(folder.join(IGNORE_FILE)).and_then(|mut file| file.write_all(b"*\n"));
}

/// Hides one name in a folder. An ignore file of the user's is left as it is.
pub fn hide(folder: &Path, name: &str) {
    let (file, line) = (folder.join(IGNORE_FILE), format!("/{name}\n"));
    let _ = File::create_new(&file).and_then(|mut new| new.write_all(LIST_HEAD.as_bytes()));
    if fs::read_to_string(&file)
        .is_ok_and(|list| list.starts_with(LIST_HEAD) && !list.contains(&line))
    {
        let _ = File::options()
            .append(true)
            .open(&file)
            .and_then(|mut list| list.write_all(line.as_bytes()));
    }
}

/// The names that [`hide`] has listed; none if there is no such list.
pub fn hidden_in(folder: &Path) -> Option<Vec<String>> {
    let list = fs::read_to_string(folder.join(IGNORE_FILE)).ok()?;
    let names = list.strip_prefix(LIST_HEAD)?.lines().filter_map(|line| line.strip_prefix('/'));
    Some(names.filter(|name| names::is_safe(name)).map(str::to_owned).collect())
}

/// Removes the listed folders that `is_needed` does not want. What cannot be removed costs only
/// space.
pub fn remove_hidden(folder: &Path, is_needed: impl Fn(&str) -> bool) {
    let Some(mut names) = hidden_in(folder) else { return };
    for name in names.iter().filter(|name| !is_needed(name)) {
        let _ = fs::remove_dir_all(folder.join(name));
    }
    names.retain(|name| folder.join(name).exists());
    let _ = fs::remove_file(folder.join(IGNORE_FILE));
    names.iter().for_each(|name| hide(folder, name));
    // This fails unless it is empty.
    let _ = fs::remove_dir(folder);
}
