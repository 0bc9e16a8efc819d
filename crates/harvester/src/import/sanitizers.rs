//! A run of aorta's sanitizer nightly: `meta.json` beside a folder for each case.

use std::fs;
use std::path::{Path, PathBuf};

use eval_model::results::Format;
use workloads::sanitizers::{REPORT_FILE, RUN_FOLDER};

use super::past_run::{Naming, PastRun, timestamp};
use crate::collect::label;
use crate::formats::benchmark_json::META_FILE;
use crate::json::{Json, Object};
use crate::problem::Result;
use crate::text::text_of;

/// A night that broke early has a `meta.json` and no report.
pub(super) fn is_run(folder: &Path) -> bool {
    let meta = folder.join(META_FILE);
    let has_gate = |text: String| {
        Json::new(&text).fields(&text).is_ok_and(|top| top.has("gate") && top.has("run"))
    };
    meta.is_file() && (!reports(folder).is_empty() || text_of(&meta).is_ok_and(has_gate))
}

fn reports(folder: &Path) -> Vec<PathBuf> {
    let cases = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut reports: Vec<_> =
        cases.map(|case| case.path().join(REPORT_FILE)).filter(|path| path.is_file()).collect();
    reports.sort();
    reports
}

pub(super) fn read(json: &Json<'_>, path: &Path) -> Result<PastRun> {
    let tree = json.tree(json.text)?;
    let meta = Object::of(&tree)?;
    // A folder is named `<date>-<workflow run>`.
    let name = meta.name("run")?;
    let id = name
        .rsplit('-')
        .next()
        .filter(|id| id.len() > 2 && id.parse::<u64>().is_ok())
        .unwrap_or(name);
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let reading = crate::Reading { format: Some(Format::Sanitizer), ..crate::Reading::default() };
    let mut harvest = crate::read_files(&reports(folder), reading);
    label(&mut harvest.provenance, "device", meta.text("gpu")?.unwrap_or_default());
    label(&mut harvest.provenance, RUN_FOLDER, name);
    Ok(PastRun {
        naming: Naming::Known,
        repo_url: None,
        suite: "sanitizers".to_owned(),
        id: id.to_owned(),
        time: timestamp(meta.name("date")?)?,
        manual: false,
        commit: meta.word("commit")?,
        run_url: meta.word("run_url")?,
        gate: Some(meta.flag("gate")? == Some(true)),
        entries: vec![("sanitizers".to_owned(), harvest)],
    })
}
