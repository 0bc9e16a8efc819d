//! Making a record small enough to be stored. Its verdicts are never touched.

use std::io::{self, Write};

use eval_model::{Details, Record, Row};
use serde::Serialize;
use serde_json::Value;

const TRIMMED: &str = "trimmed to fit the record's size limit";
const NO_METRICS: &str = "its metrics were left out to fit the record's size limit";

/// The longest text and the longest list that stay, from the mildest cut to the hardest.
const CUTS: [(usize, usize); 4] = [(16_384, 100), (2048, 20), (256, 3), (64, 1)];
/// A JSON reader stops at 128 levels, of which the record itself takes some.
const DEEPEST: usize = 100;

/// Cuts reasons and details, and as a last resort metrics, until the record's JSON without spaces
/// fits in `limit`.
pub(crate) fn to_fit(record: &mut Record, limit: u64) {
    let mut excess = size(record).saturating_sub(limit);
    for (longest, most) in CUTS {
        if excess == 0 {
            return;
        }
        record.rows.iter_mut().for_each(|row| cut_row(row, longest, most));
        record
            .jobs
            .iter_mut()
            .for_each(|job| _ = cut_details(&mut job.details, longest.max(2048), most.max(20)));
        excess = size(record).saturating_sub(limit);
    }
    // A failure's numbers go last.
    let mut rows: Vec<&mut Row> =
        record.rows.iter_mut().filter(|row| !row.metrics.is_empty()).collect();
    rows.sort_by_key(|row| (row.failure.is_some(), std::cmp::Reverse(row.metrics.len())));
    for row in rows {
        if excess == 0 {
            return;
        }
        let before = size(row);
        (row.metrics, row.checks) = Default::default();
        row.warnings.push(NO_METRICS.to_owned());
        excess = (excess + size(row)).saturating_sub(before);
    }
}

fn cut_row(row: &mut Row, longest: usize, most: usize) {
    let was_cut = row.warnings.pop_if(|last| last == TRIMMED).is_some();
    let mut is_cut = cut_details(&mut row.details, longest, most);
    for list in [&mut row.reasons, &mut row.warnings, &mut row.earlier_failures] {
        is_cut |= list.len() > most;
        list.truncate(most);
        list.iter_mut().for_each(|text| is_cut |= cut_text(text, longest));
    }
    let notes = row.metrics.values_mut().filter_map(|metric| metric.note.as_mut());
    row.error.iter_mut().chain(notes).for_each(|text| is_cut |= cut_text(text, longest));
    // Half a command would do something else.
    is_cut |= row.reproduce.take_if(|command| command.len() > 2 * longest).is_some();
    row.warnings.extend((was_cut || is_cut).then(|| TRIMMED.to_owned()));
}

fn cut_text(text: &mut String, longest: usize) -> bool {
    let is_long = text.len() > longest;
    if is_long {
        text.truncate(text.floor_char_boundary(longest - '…'.len_utf8()));
        text.push('…');
    }
    is_long
}

/// Lists and texts are shortened, so that what reads details still finds its fields. What is still
/// large goes.
fn cut_details(details: &mut Details, longest: usize, most: usize) -> bool {
    let mut is_cut = false;
    details.values_mut().for_each(|value| is_cut |= cut_value(value, longest, most));
    let mut room = 16 * longest as u64;
    details.retain(|key, value| {
        let left = room.checked_sub(size(&(key, value)));
        room = left.unwrap_or(room);
        is_cut |= left.is_none();
        left.is_some()
    });
    is_cut
}

fn cut_value(value: &mut Value, longest: usize, most: usize) -> bool {
    let cut_each = |is_cut: bool, value: &mut Value| is_cut | cut_value(value, longest, most);
    match value {
        Value::String(text) => cut_text(text, longest),
        Value::Array(items) => {
            let is_long = items.len() > most;
            items.truncate(most);
            items.iter_mut().fold(is_long, cut_each)
        }
        Value::Object(fields) => fields.values_mut().fold(false, cut_each),
        _ => false,
    }
}

/// Turns what is nested too deeply to be read back into text.
pub(crate) fn flatten(record: &mut Record) {
    let all = record
        .rows
        .iter_mut()
        .map(|row| &mut row.details)
        .chain(record.jobs.iter_mut().map(|job| &mut job.details));
    all.flat_map(Details::values_mut).for_each(|value| flatten_below(value, DEEPEST));
}

fn flatten_below(value: &mut Value, levels: usize) {
    match value {
        Value::Array(_) | Value::Object(_) if levels == 0 => *value = value.to_string().into(),
        Value::Array(items) => items.iter_mut().for_each(|item| flatten_below(item, levels - 1)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| flatten_below(field, levels - 1))
        }
        _ => {}
    }
}

fn size(value: &impl Serialize) -> u64 {
    let mut counted = Counted::up_to(u64::MAX, io::sink());
    // Neither a record nor a sink can fail.
    let _ = serde_json::to_writer(&mut counted, value);
    counted.bytes
}

/// A writer that fails past its limit.
pub(crate) struct Counted<W> {
    inner: W,
    bytes: u64,
    limit: u64,
}

impl<W> Counted<W> {
    pub(crate) fn up_to(limit: u64, inner: W) -> Self {
        Self { inner, bytes: 0, limit }
    }

    pub(crate) fn has_overflowed(&self) -> bool {
        self.bytes > self.limit
    }
}

impl<W: Write> Write for Counted<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes += bytes.len() as u64;
        if self.has_overflowed() {
            return Err(io::Error::other(format!(
                "it would pass the limit of {} MiB; split the suite",
                self.limit >> 20
            )));
        }
        self.inner.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

#[cfg(test)]
mod tests {
    use eval_model::{FailureKind, Metric, Timestamp, Verdict};

    use super::*;

    fn night() -> Record {
        let row = |n: usize| {
            let mut row = Row::new("e", Some(format!("c{n}")), Verdict::Pass);
            row.metrics.extend((0..40).map(|m| (format!("time{m}"), Metric::new(1.5))));
            if n.is_multiple_of(2) {
                (0..30).for_each(|_| row.fail(FailureKind::Bound, "é".repeat(500)));
                row.details.insert("diff".to_owned(), vec!["x".repeat(300); 200].into());
            }
            row
        };
        Record::new("nightly", Timestamp::UNIX_EPOCH, (0..20).map(row).collect())
    }

    #[test]
    fn words_go_before_numbers_and_verdicts_stay() {
        let whole = night();
        let verdicts = |record: &Record| {
            record.rows.iter().map(|row| (row.key(), row.failure)).collect::<Vec<_>>()
        };
        for (limit, measured) in [(size(&whole), 20), (400_000, 20), (30_000, 20), (9000, 0)] {
            let mut record = whole.clone();
            to_fit(&mut record, limit);
            assert!(
                size(&record) <= limit && verdicts(&record) == verdicts(&whole),
                "{limit}: {}",
                size(&record)
            );
            assert!(
                record.rows.iter().filter(|row| !row.metrics.is_empty()).count() >= measured,
                "{limit}"
            );
            assert_eq!(
                record.rows[0].warnings.iter().any(|warning| warning == TRIMMED),
                limit < size(&whole)
            );
            assert!(record.rows[0].reasons[0].starts_with("ééé"));
        }
    }
}
