//! How each failed test ended, which older versions of ctest print but leave out of their file.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;

use eval_model::limits;
use eval_model::plan::Job;

use super::xml::Case;
use crate::text::{pattern, printed};

/// This counts as a crash, so that no crash can meet an expected failure.
const UNTOLD: &str = "failed or crashed";

pub(super) struct Endings<'a> {
    log: Option<&'a Path>,
    by_test: OnceCell<HashMap<String, String>>,
}

impl<'a> Endings<'a> {
    pub(super) fn of(job: Option<&'a Job>) -> Self {
        Self { log: job.map(|job| &*job.log), by_test: OnceCell::new() }
    }

    /// Gives a failure without a message the one that newer versions write.
    pub(super) fn complete(&self, case: &mut Case) {
        let name = case.attributes.get("name").unwrap_or_default();
        for remark in
            case.remarks.iter_mut().filter(|it| it.element == "failure" && it.message.is_empty())
        {
            let by_test =
                self.by_test.get_or_init(|| self.log.and_then(summary).unwrap_or_default());
            remark.message = by_test.get(name).map_or(UNTOLD, String::as_str).to_owned();
        }
    }
}

/// The list that ends ctest's output. A capped log keeps its end.
fn summary(log: &Path) -> Option<HashMap<String, String>> {
    let log = decode::text::read_lossy(log, limits::RESULT_FILE_BYTES).ok()?;
    let log = printed(&log);
    let (_, list) = log.split_once("The following tests FAILED:")?;
    let items = pattern!(r"(?m)^\t *\d+ - (.+) \(([^()\n]+)\)\r?$").captures_iter(list);
    Some(items.map(|item| (item[1].to_owned(), item[2].to_owned())).collect())
}
