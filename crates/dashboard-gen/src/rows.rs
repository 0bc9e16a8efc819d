//! Each workload's tidy rows, as `export` writes them.

use eval_model::{Record, tidy};

use crate::Error;
use crate::data::text_of;
use crate::draft::Draft;
use crate::layout::Workload;
use crate::suite::SuiteView;

/// Beside the workload's first page.
pub(crate) fn file_of(workload: &Workload) -> String {
    format!("{}csv", workload.files[0].trim_end_matches("html"))
}

pub(crate) fn write(suite: &SuiteView<'_>, draft: &Draft) -> Result<(), Error> {
    let (workloads, history) = (&suite.layout.workloads, suite.history);
    let workload_of = &suite.layout.workload_of;
    let mut files = vec![tidy::Rows::default(); workloads.len()];
    let mut add = |record: &Record| {
        let run = tidy::Run::of(suite.name(), record);
        for row in &record.rows {
            let key = row.key();
            let key = history.current_key(&key);
            let Some(cell) = history.cells().get_index_of(key) else { continue };
            files[workload_of[cell]].add_csv(run.lines(key, row));
        }
    };
    let offered = &suite.files[suite.files.len() - suite.runs_in_rows..];
    for run in &offered[..offered.len().saturating_sub(1)] {
        let text = text_of(&run.path)?;
        let repaired = |_| Record::from_json(&decode::json::repair_to_null(&text));
        add(&Record::from_json(&text)
            .or_else(repaired)
            .map_err(|it| Error::read(&run.path, it))?);
    }
    history.latest().map(add);
    let write = |(workload, rows): (_, tidy::Rows)| {
        let parts = [tidy::HEADER, &rows.into_start()];
        let fill = |out: &mut dyn std::io::Write| {
            parts.iter().try_for_each(|it| out.write_all(it.as_bytes()))
        };
        draft.stream(&(suite.dir() + &file_of(workload)), fill)
    };
    workloads.iter().zip(files).try_for_each(write)
}
