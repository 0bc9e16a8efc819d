//! Each workload's tidy rows, as `export` writes them.

use std::path::Path;

use eval_model::skimmed::{Skimmed, SkimmedRow};
use eval_model::{Record, Row, tidy};

use crate::Error;
use crate::data::text_of;
use crate::draft::Draft;
use crate::layout::Workload;
use crate::suite::SuiteView;

/// Beside the workload's first page.
pub(crate) fn file_of(workload: &Workload) -> String {
    format!("{}csv", workload.files[0].trim_end_matches("html"))
}

/// A run that is read again. The newest is in the history.
enum Earlier {
    Skimmed(Skimmed),
    Whole(Record),
}

#[derive(Clone, Copy)]
enum AnyRow<'a> {
    Skimmed(SkimmedRow<'a>),
    Whole(&'a Row),
}

/// The runs take less room than their text, so that is made one workload at a time.
pub(crate) fn write(suite: &SuiteView<'_>, draft: &Draft) -> Result<(), Error> {
    let offered = &suite.files[suite.files.len() - suite.runs_in_rows..];
    let earlier = offered[..offered.len().saturating_sub(1)].iter().map(|run| read(&run.path));
    let earlier = earlier.collect::<Result<Vec<_>, _>>()?;

    let (mut runs, mut rows_of) = (Vec::new(), vec![Vec::new(); suite.layout.workloads.len()]);
    let mut add = |record, rows: &mut dyn Iterator<Item = (String, _)>| {
        for (cell, row) in rows.filter_map(|(key, row)| Some((suite.position_of_cell(&key)?, row)))
        {
            rows_of[suite.layout.workload_of[cell]].push((runs.len(), cell, row));
        }
        runs.push(tidy::Run::of(suite.name(), record));
    };
    for run in &earlier {
        match run {
            Earlier::Skimmed(run) => {
                add(&run.record, &mut run.rows().map(|row| (row.key(), AnyRow::Skimmed(row))))
            }
            Earlier::Whole(record) => add(record, &mut whole_rows(record)),
        }
    }
    suite.history.latest().inspect(|&record| add(record, &mut whole_rows(record)));

    for (workload, rows) in suite.layout.workloads.iter().zip(rows_of) {
        let mut text = tidy::Rows::default();
        for (run, cell, row) in rows {
            let (run, key) = (&runs[run], suite.cell(cell).0);
            match row {
                AnyRow::Skimmed(row) => text.add_csv(run.skimmed_lines(key, row)),
                AnyRow::Whole(row) => text.add_csv(run.lines(key, row)),
            }
        }
        let (path, text) = (suite.dir() + &file_of(workload), text.into_start());
        draft.stream(&path, |out| write!(out, "{}{text}", tidy::HEADER))?;
    }
    Ok(())
}

fn whole_rows(record: &Record) -> impl Iterator<Item = (String, AnyRow<'_>)> {
    record.rows.iter().map(|row| (row.key(), AnyRow::Whole(row)))
}

fn read(path: &Path) -> Result<Earlier, Error> {
    let text = text_of(path)?;
    if let Some(skimmed) = Skimmed::from_json(&text) {
        return Ok(Earlier::Skimmed(skimmed));
    }
    let repaired = |_| Record::from_json(&decode::json::repair_to_null(&text));
    let whole = Record::from_json(&text).or_else(repaired);
    whole.map(Earlier::Whole).map_err(|error| Error::read(path, error))
}
