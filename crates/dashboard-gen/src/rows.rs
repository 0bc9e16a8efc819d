//! Each workload's tidy rows, as `export` writes them.

use eval_model::skimmed::Skimmed;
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
    let workloads = &suite.layout.workloads;
    let mut files = Files { suite, rows: vec![tidy::Rows::default(); workloads.len()] };
    let offered = &suite.files[suite.files.len() - suite.runs_in_rows..];
    for run in &offered[..offered.len().saturating_sub(1)] {
        let text = text_of(&run.path)?;
        match Skimmed::from_json(&text) {
            Some(skimmed) => files.add_skimmed(&skimmed),
            None => files.add(
                &Record::from_json(&text)
                    .or_else(|_| Record::from_json(&decode::json::repair_to_null(&text)))
                    .map_err(|it| Error::read(&run.path, it))?,
            ),
        }
    }
    suite.history.latest().inspect(|record| files.add(record));
    let write = |(workload, rows): (_, tidy::Rows)| {
        let parts = [tidy::HEADER, &rows.into_start()];
        let fill = |out: &mut dyn std::io::Write| {
            parts.iter().try_for_each(|it| out.write_all(it.as_bytes()))
        };
        draft.stream(&(suite.dir() + &file_of(workload)), fill)
    };
    workloads.iter().zip(files.rows).try_for_each(write)
}

struct Files<'a> {
    suite: &'a SuiteView<'a>,
    /// For each workload.
    rows: Vec<tidy::Rows>,
}

impl<'a> Files<'a> {
    fn add(&mut self, record: &Record) {
        let run = tidy::Run::of(self.suite.name(), record);
        for row in &record.rows {
            let Some((key, rows)) = self.of(&row.key()) else { continue };
            rows.add_csv(run.lines(key, row));
        }
    }

    fn add_skimmed(&mut self, skimmed: &Skimmed) {
        let run = tidy::Run::of(self.suite.name(), &skimmed.record);
        for row in skimmed.rows() {
            let Some((key, rows)) = self.of(&row.key()) else { continue };
            rows.add_csv(run.skimmed_lines(key, row));
        }
    }

    /// A row's key of today, and its file.
    fn of(&mut self, key: &str) -> Option<(&'a str, &mut tidy::Rows)> {
        let cell = self.suite.position_of_cell(key)?;
        Some((self.suite.cell(cell).0, &mut self.rows[self.suite.layout.workload_of[cell]]))
    }
}
