//! The CSV file that `export` writes, also after a spreadsheet or a notebook has saved it.

use std::collections::HashMap;
use std::ops::Range;

use decode::rows::{self, Numbers, Table};
use eval_model::{
    FailureKind, IndexMap, Metric, Record, Row, Timestamp, Value, Verdict, limits, names, tidy,
};

use super::past_run::timestamp;
use crate::json::Json;
use crate::problem::{Problem, Result};

/// The columns without which a row says nothing.
const NEEDED: [&str; 6] = ["run", "date", "entry", "cell", "metric", "value"];

pub(super) fn table_in(text: &str) -> Option<Table<'_>> {
    Table::find(text, |columns| {
        NEEDED.iter().filter(|it| columns.iter().any(|own| own == *it)).count() >= 4
    })
}

/// Whether it is what `export --format jsonl` writes.
pub(super) fn is_json_lines(text: &str) -> bool {
    let line = text.lines().next().unwrap_or_default();
    Json::new(line).fields(line).is_ok_and(|row| NEEDED.iter().all(|column| row.has(column)))
}

/// Hands over each run, until `take` returns false. The whole file is checked first, since a run
/// that came in without some of its rows could never gain them.
pub(super) fn read(table: &Table<'_>, text: &str, take: &mut dyn FnMut(Record) -> bool) -> Result {
    let reader = Reader::of(table, text)?;
    let mut last_rows = HashMap::new();
    for (number, row) in table.rows().enumerate() {
        let row = row?;
        last_rows.insert(reader.run(&row).map_err(|it| Problem::at(row.line, it.message))?, number);
    }
    if last_rows.is_empty() {
        return Err("it has a header, and no rows".into());
    }
    each_run(table, &reader, &last_rows, &mut |_| true)?;
    each_run(table, &reader, &last_rows, take)
}

/// A run's suite, id and time.
type Run = (String, String, Timestamp);

/// Rows may have been sorted in any way, so a run is held until its last.
fn each_run(
    table: &Table<'_>,
    reader: &Reader,
    last_rows: &HashMap<Run, usize>,
    take: &mut dyn FnMut(Record) -> bool,
) -> Result {
    let mut unfinished = HashMap::new();
    for (number, row) in table.rows().enumerate() {
        let row = row?;
        let run = reader.run(&row)?;
        let rows = unfinished.entry(run.clone()).or_default();
        reader.add(&row, rows).map_err(|problem| Problem::at(row.line, problem.message))?;
        if last_rows[&run] == number {
            let rows = unfinished.remove(&run).unwrap_or_default().into_values().collect();
            let mut record = Record::new(run.0, run.2, rows);
            record.run_id = run.1;
            record.commit = reader.text(&row, "commit").map(str::to_owned);
            record.machine.device = reader.text(&row, "device").map(str::to_owned);
            if !take(record) {
                break;
            }
        }
    }
    Ok(())
}

struct Reader {
    columns: HashMap<&'static str, usize>,
    numbers: Numbers,
}

impl Reader {
    fn of(table: &Table<'_>, text: &str) -> Result<Self> {
        let mut columns = HashMap::new();
        for name in tidy::HEADER.trim_end().split(',') {
            match table.column(&[name])? {
                Some(at) => drop(columns.insert(name, at)),
                None if NEEDED.contains(&name) => {
                    return Err(format!("the column `{name}` is missing").into());
                }
                None => {}
            }
        }
        let values = table.rows().flatten().filter_map(|row| {
            Some((
                row.line,
                row.get(columns["value"]).filter(|it| tidy::is_numeral(it))?.to_owned(),
            ))
        });
        let has_semicolons = text.lines().next().is_some_and(|header| header.contains(';'));
        Ok(Self { numbers: Numbers::among(values, has_semicolons)?, columns })
    }

    fn text<'a>(&self, row: &'a rows::Row, column: &str) -> Option<&'a str> {
        row.get(*self.columns.get(column)?).map(tidy::text)
    }

    fn needed<'a>(&self, row: &'a rows::Row, column: &str) -> Result<&'a str> {
        self.text(row, column).ok_or_else(|| format!("`{column}` is empty").into())
    }

    fn run(&self, row: &rows::Row) -> Result<Run> {
        let suite = names::slug(self.text(row, "suite").unwrap_or(names::DEFAULT_SUITE));
        Ok((suite, self.id(self.needed(row, "run")?)?, timestamp(self.needed(row, "date")?)?))
    }

    /// A spreadsheet takes a workflow's id for a number, and under another id the run would come in
    /// twice.
    fn id(&self, field: &str) -> Result<String> {
        const WORKFLOW_IDS: Range<f64> = 1e6..1e15;
        let is_spelt_anew = tidy::is_numeral(field)
            && field.contains(|c: char| c.is_whitespace() || ".,+".contains(c));
        let number = self.numbers.parse(field).ok().filter(|_| is_spelt_anew);
        match number.filter(|number| WORKFLOW_IDS.contains(number) && number.fract() == 0.0) {
            Some(_) if field.contains(['e', 'E']) => Err(format!(
                "`run` is {field}, which may have lost digits; format the column as text"
            )
            .into()),
            Some(number) => Ok(number.to_string()),
            None => Ok(names::slug(field)),
        }
    }

    fn value(&self, field: &str) -> Result<Value> {
        let exact = tidy::value(field);
        let is_a_float = tidy::is_numeral(field)
            && !field.trim_start_matches('-').bytes().all(|it| it.is_ascii_digit());
        Ok(if is_a_float { self.numbers.parse(field)?.into() } else { exact })
    }

    fn add(&self, line: &rows::Row, rows: &mut IndexMap<String, Row>) -> Result {
        let (entry, cell) = (self.needed(line, "entry")?, self.text(line, "cell"));
        if entry != names::RUN_ENTRY {
            names::check_entry(entry)?;
        }
        let word = self.text(line, "verdict").unwrap_or("record");
        let all = [Verdict::Pass, Verdict::Fail, Verdict::Record, Verdict::Skip];
        let verdict = all.into_iter().find(|verdict| verdict.as_str().eq_ignore_ascii_case(word));
        let verdict = verdict
            .ok_or_else(|| format!("the verdict is {word:?}; write pass, fail, record or skip"))?;
        let key = cell.map_or_else(|| entry.to_owned(), |cell| names::key(entry, cell));
        let row = rows.entry(key).or_insert_with(|| bare_row(entry, cell, verdict));
        if row.verdict != verdict {
            return Err(format!(
                "{} is {} on an earlier line of this run",
                row.key(),
                row.verdict.as_str()
            )
            .into());
        }
        let field = line.get(self.columns["value"]);
        match (self.text(line, "metric"), field) {
            (None, None) => {}
            (None, Some(_)) => return Err("the value has no `metric`".into()),
            (Some(name), _) => {
                let mut metric =
                    Metric::new(field.map_or(Ok(f64::NAN.into()), |it| self.value(it))?);
                metric.unit = self.text(line, "unit").map(str::to_owned);
                if row.metrics.insert(name.to_owned(), metric).is_some() {
                    return Err(
                        format!("{} has `{name}` twice in this run; keep one", row.key()).into()
                    );
                }
            }
        }
        match rows.len() > limits::CELLS + limits::JOBS {
            true => {
                Err(format!("the run has more than the limit of {} cells", limits::CELLS).into())
            }
            false => Ok(()),
        }
    }
}

/// A whole job with parameters is written as the cell `seed=3/*`.
fn bare_row(entry: &str, cell: Option<&str>, verdict: Verdict) -> Row {
    let parameters = cell.and_then(|cell| cell.strip_suffix("/*")).and_then(|all| {
        let pair = |text: &str| {
            text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()))
        };
        all.split('/').map(pair).collect::<Option<eval_model::Labels>>()
    });
    let mut row =
        Row::new(entry, cell.filter(|_| parameters.is_none()).map(str::to_owned), verdict);
    row.params = parameters.unwrap_or_default();
    if row.is_about_run() && verdict == Verdict::Fail {
        row.failure = Some(FailureKind::Machine);
    }
    if verdict != Verdict::Pass {
        row.reasons.push("it was imported from tidy rows, which give no reason".to_owned());
    }
    row
}
