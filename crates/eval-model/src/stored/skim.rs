//! Reads a part of the stored form. It takes nothing that a whole read refuses.

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::record::StoredRecord;
use super::row::StoredRow;
use super::scalar::take;
use super::stencil::{Stencil, offset};
use crate::record::{Identity, id_of};
use crate::skimmed::{Lines, Skimmed};
use crate::{Record, Row, Verdict};

/// A row is held against the stencils that fitted last.
const KEPT_STENCILS: usize = 4;
/// Cutting a stencil costs as much as several fits save, so beyond the first few it is earned.
const FITS_PER_STENCIL: usize = 16;
/// The first row tells about how many there are, but may be far shorter than the others.
const MOST_EXPECTED_ROWS: usize = 10_000;

impl Skimmed {
    /// None if it must be read by [`Record::from_json`], which says what is wrong with it.
    pub fn from_json(text: &str) -> Option<Self> {
        let list = text.match_indices("\"entries\"").find_map(|(at, key)| {
            after(b':', &text[at + key.len()..]).filter(|value| value.starts_with('['))
        })?;
        let (rows, lines, rest) = skim_rows(list)?;
        let start = offset(list, text);
        let outline = [&text[..start], "[]", rest].concat();
        let stored: StoredRecord<&RawValue> = serde_json::from_str(&outline).ok()?;
        let (stored, entries) = stored.without_entries();
        // A job's details may have `entries` too.
        (offset(entries.get(), &outline) == start).then_some(())?;
        let id = |time, patterns: &[Row]| {
            let rows = lines.over(patterns).map(|row| Identity {
                names: (row.entry(), row.cell()),
                verdict: row.like.verdict,
                values: row.points().map(|point| point.value),
            });
            id_of(time, rows)
        };
        Some(Self { record: stored.into_record(rows, id).ok()?, lines })
    }
}

impl Record {
    /// Reads the stored form and keeps no rows. None if [`Self::from_json`] would fail, or if the
    /// record has no id but the one that its rows give it.
    #[doc(hidden)]
    pub fn head_from_json(text: &str) -> Option<Self> {
        let stored: StoredRecord<Vec<HasFailed>> = serde_json::from_str(text).ok()?;
        let (stored, rows) = stored.without_entries();
        // The summary is held against it, and an empty id is refused.
        let failure = rows.iter().any(|row| row.0).then(|| Row::new("", None, Verdict::Fail));
        let record = stored.into_record(Vec::from_iter(failure), |_, _| String::new()).ok()?;
        Some(Self { rows: Vec::new(), ..record })
    }
}

/// A row that is read, and of which only this is kept.
struct HasFailed(bool);

impl<'de> Deserialize<'de> for HasFailed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(StoredRow::deserialize(deserializer)?.verdict == Verdict::Fail))
    }
}

/// Of the list that `text` begins with: the rows that were parsed, all rows, and the text after it.
fn skim_rows(text: &str) -> Option<(Vec<Row>, Lines, &str)> {
    let (mut rows, mut lines) = (Vec::new(), Lines::default());
    let (mut stencils, mut credit) = (Vec::<Stencil<'_>>::new(), KEPT_STENCILS * FITS_PER_STENCIL);
    let mut rest = after(b'[', text)?;
    loop {
        if let Some(rest) = after(b']', rest) {
            return Some((rows, lines, rest));
        }
        let start = if rows.is_empty() { rest } else { after(b',', rest)? };
        let skim = |(at, it): (_, &Stencil<'_>)| Some((at, it.skim(start, &mut lines)?));
        if let Some((at, later)) = stencils.iter().enumerate().find_map(skim) {
            stencils[..=at].rotate_right(1);
            (rest, credit) = (later, credit + 1);
            continue;
        }
        rest = start;
        let stored: StoredRow<'_> = take(&mut rest)?;
        let is_pattern = stored.is_plain() && credit >= FITS_PER_STENCIL;
        let (row, metrics) = stored.skim();
        let line = lines.add_pattern(&row, metrics);
        if rows.is_empty() {
            lines.reserve((rest.len() / offset(rest, start)).min(MOST_EXPECTED_ROWS));
        }
        if is_pattern {
            credit -= FITS_PER_STENCIL;
            stencils.splice(..0, Stencil::cut(&start[..offset(rest, start)], &row, line, &lines));
            stencils.truncate(KEPT_STENCILS);
        }
        rows.push(row);
    }
}

/// What follows `mark`, if `text` begins with it. White space is passed over.
fn after(mark: u8, text: &str) -> Option<&str> {
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\n' | b'\r' | b'\t');
    let blanks = |from: usize| from + text.bytes().skip(from).take_while(is_blank).count();
    let at = blanks(0);
    (text.as_bytes().get(at) == Some(&mark)).then(|| &text[blanks(at + 1)..])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Every field of a row. Spaces set its words apart.
    const ROW: &str = r#"{ "entry" : "e" , "recipe" : "r" , "cell" : "c" , "verdict" : "pass" , "reasons" : [ "why" ] ,
        "metrics" : { "mean_step_time_ms" : 1.5 , "mean_wall_clock_sec" : 2 , "step_time_source" : "per_step" ,
          "summary" : { "a" : 3.5 , "b" : "digest" , "c" : null } } ,
        "deltas" : { "mean_step_time_ms" : { "observed" : 1.5 , "max" : 3 } ,
          "metrics" : { "a" : { "observed" : 3.5 , "policy" : "max" , "value" : 4 , "tolerance" : 0.1 } } } ,
        "passed_count" : 1 , "trials" : 1 , "matrix_path" : "m" , "duration_sec" : 0.5 , "error" : null ,
        "owlet" : { "params" : { "a" : "1" , "b" : "2" } , "formerly" : [ "old" , "older" ] , "outcome" : "passed" ,
          "warnings" : [ "w" ] , "rotating" : false , "reproduce" : "run" , "details" : { "a" : [ 1 , "x" ] } ,
          "metrics" : { "a" : { "unit" : "ms" , "better" : "lower" , "spread" : 0.25 , "range" : [ 1 , 5 ] ,
            "missing_trials" : 1 , "samples" : [ 3.25 ] , "note" : "n" } , "b" : { "note" : "n" } } } }"#;
    const WORDS: &str = r#"7 -7 -0 7.25 1e3 1e999 01 1. 18446744073709551615 18446744073709551616 null true [] {} , NaN
        "" "a" "b" "é\n" "\u0061" "\ud800" "fail" "record" "missing" "mean_step_time_ms" "spread" "log" "entry""#;

    fn words() -> Vec<&'static str> {
        ROW.split_whitespace().collect()
    }

    fn described(patterns: &[Row], lines: &Lines) -> String {
        let rows = lines.over(patterns).map(|row| (row.to_row(), Vec::from_iter(row.points())));
        format!("{:?}", Vec::from_iter(rows))
    }

    /// Stencils must take, refuse and keep just what parsing each row does.
    fn check(rows: &[Vec<&str>]) {
        let list = format!("[{}]", Vec::from_iter(rows.iter().map(|row| row.concat())).join(","));
        let parsed = serde_json::from_str::<Vec<StoredRow<'_>>>(&list).ok().map(|rows| {
            let (mut lines, rows) = (Lines::default(), rows.into_iter().map(StoredRow::skim));
            let add = |(row, metrics)| (lines.add_pattern(&row, metrics), row).1;
            let rows = Vec::from_iter(rows.map(add));
            described(&rows, &lines)
        });
        let skimmed = skim_rows(&list).filter(|(.., rest)| rest.is_empty());
        assert_eq!(skimmed.map(|(rows, lines, _)| described(&rows, &lines)), parsed, "{list}");
    }

    #[test]
    fn a_row_with_other_names_and_numbers_fits() {
        let other = ROW.replace(".5", ".75").replace("\"e\"", "\"other\"");
        let list = format!("[{ROW},{other}]");
        let (patterns, lines, _) = skim_rows(&list).unwrap();
        let second = lines.over(&patterns).nth(1).unwrap();
        assert_eq!((patterns.len(), second.entry()), (1, "other"));
        assert_eq!(second.points().next().unwrap().value.as_f64(), Some(1.75));
    }

    #[test]
    fn any_word_of_a_row_may_differ_from_its_stencil() {
        let is_name = |at: usize| words().get(at + 1) == Some(&":");
        let is_value = |&at: &usize| !"{}[]:,".contains(words()[at]) && !is_name(at);
        for at in (0..words().len()).filter(is_value) {
            for word in WORDS.split_whitespace() {
                let mut other = words();
                other[at] = word;
                check(&[words(), other]);
            }
        }
    }

    #[test]
    fn a_stencil_is_not_misled_by_what_is_named_twice_or_unmeasured() {
        for (old, new) in [
            (r#""b" : "digest""#, r#""a" : 4"#),
            (r#""b" : "digest""#, r#""mean_step_time_ms" : 4"#),
            (r#""c" : null"#, r#""mean_wall_clock_sec" : null"#),
            (r#""b" : "2""#, r#""a" : "2""#),
            (r#""b" : { "note""#, r#""\u0061" : { "note""#),
            ("per_step", "missing"),
        ] {
            let first = ROW.replace(old, new);
            let second = first.replace("1.5", "9").replace("3.5", "8").replace("0.25", "7");
            check(&[
                vec![&first],
                vec![&second.replace(r#""1""#, r#""6""#).replace(": 2 ", ": 5 ")],
            ]);
        }
    }

    #[test]
    fn a_list_of_the_same_name_is_not_taken_for_the_rows() {
        let record = |build: &str| {
            format!(
                r#"{{"schema_version": 1, "generated_at": "2026-01-01T00:00:00Z", "build": {build}, "entries": [{ROW}]}}"#
            )
        };
        assert_eq!(Skimmed::from_json(&record(r#"{"entries": 0}"#)).unwrap().record.rows.len(), 1);
        assert!(Skimmed::from_json(&record(r#"{"entries": []}"#)).is_none());
    }

    fn edits() -> impl Strategy<Value = Vec<(Index, &'static str)>> {
        let word = prop::sample::select(Vec::from_iter(WORDS.split_whitespace()));
        prop::collection::vec((any::<Index>(), word), 0..3)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 256, ..ProptestConfig::default() })]

        #[test]
        fn rows_of_any_kinds_may_take_turns(shared in edits(), own in prop::collection::vec(edits(), 0..6)) {
            let places = Vec::from_iter((0..).zip(words()).filter(|(_, it)| !"{}[]:,".contains(it)));
            let edited = |edits: &Vec<(Index, &'static str)>| {
                let mut row = words();
                for (place, word) in shared.iter().chain(edits) {
                    let mut tried = row.clone();
                    tried[place.get(&places).0] = word;
                    // Most edits would spoil the whole list, which then tests little.
                    if serde_json::from_str::<StoredRow<'_>>(&tried.concat()).is_ok() {
                        row = tried;
                    }
                }
                row
            };
            check(&Vec::from_iter(own.iter().map(edited)));
        }
    }
}
