//! Which files under a path hold runs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{action, asv, kernel_tables, sanitizers};
use crate::formats::benchmark_json::{META_FILE, is_stored_run};
use crate::json::{Fields, Json};
use crate::text::text_of;

/// Those at or under `path`, in the order of their names.
pub(super) fn under(path: &Path) -> Result<Vec<PathBuf>, String> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let (mut runs, mut folders, mut seen) = (Vec::new(), vec![path.to_owned()], HashSet::new());
    while let Some(folder) = folders.pop() {
        if !seen.insert(folder.canonicalize().map_err(unreadable(&folder))?) {
            continue;
        }
        if sanitizers::is_run(&folder) {
            runs.push(folder.join(META_FILE));
            continue;
        }
        for child in children(&folder)? {
            if child.is_dir() && !child.ends_with(".git") {
                folders.push(child);
            } else if child.ends_with(action::FILE)
                || (is_json_file(&child) && (is_asv_result(&child) || holds_kernel_runs(&child)))
            {
                runs.push(child);
            }
        }
    }
    runs.sort();
    Ok(runs)
}

/// Takes mlir-aie's tables out of `files`. A run is imported only once and must then be whole, so a
/// table brings the others of its folder, and adds the runs beside that to `files`.
pub(super) fn take_tables(files: &mut Vec<PathBuf>) -> Result<Vec<PathBuf>, String> {
    let is_table = |file: &mut PathBuf| has_top(file, kernel_tables::fits);
    let (mut tables, mut folders) = (Vec::new(), HashSet::new());
    for table in Vec::from_iter(files.extract_if(.., is_table)) {
        let whole = std::path::absolute(&table).map_err(unreadable(&table))?;
        let folder = whole.parent().filter(|it| it.ends_with(kernel_tables::FOLDER));
        tables.push(whole.clone());
        if let Some(folder) = folder.filter(|&it| folders.insert(it.to_owned())) {
            tables.extend(children(folder)?.into_iter().filter(|it| is_json_file(it)));
            let runs = kernel_tables::runs_beside(&whole).map(|runs| under(&runs));
            files.extend(runs.transpose()?.into_iter().flatten());
        }
    }
    let mut seen = HashSet::new();
    for list in [&mut tables, files] {
        list.retain(|file| file.canonicalize().map_or(true, |file| seen.insert(file)));
    }
    Ok(tables)
}

pub(super) fn is_asv_result(path: &Path) -> bool {
    !path.ends_with(asv::MACHINE_FILE) && path.with_file_name(asv::MACHINE_FILE).exists()
}

/// Whether the file is a JSON object whose fields fit.
pub(super) fn has_top(path: &Path, fits: impl Fn(&Fields<'_>) -> bool) -> bool {
    text_of(path).is_ok_and(|text| Json::new(&text).fields(&text).is_ok_and(|top| fits(&top)))
}

/// A damaged file in `runs` must be reported, and `latest.json` repeats one of them.
fn holds_kernel_runs(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("runs"))
        || (!path.ends_with("latest.json")
            && has_top(path, |top| is_stored_run(top) || kernel_tables::fits(top)))
}

pub(super) fn is_json_file(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("json"))
}

fn children(folder: &Path) -> Result<Vec<PathBuf>, String> {
    let listed = fs::read_dir(folder).and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut children: Vec<_> = listed.map_err(unreadable(folder))?;
    children.sort();
    Ok(children)
}

fn unreadable(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("cannot read {}: {error}", path.display())
}
