//! Reads a part of the stored form. It takes and refuses just what a whole read does.

use std::fmt;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::record::StoredRecord;
use super::row::StoredRow;
use crate::skimmed::{Skimmed, Values};
use crate::{Record, Row, Verdict};

impl Skimmed {
    /// None if [`Record::from_json`] would fail, which then says why.
    pub fn from_json(text: &str) -> Option<Self> {
        let stored: StoredRecord<Rows> = serde_json::from_str(text).ok()?;
        let (stored, Rows(rows, values)) = stored.without_entries();
        let sum = |row| crate::record::sum_of(values.of_row(row).map(|point| point.value));
        let id = |time, rows: &[Row]| crate::record::id_of(time, rows, sum);
        Some(Self { record: stored.into_record(rows, id).ok()?, values })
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

#[derive(Default)]
struct Rows(Vec<Row>, Values);

impl<'de> Deserialize<'de> for Rows {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Rows {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<Self, A::Error> {
        while let Some(row) = rows.next_element::<StoredRow<'_>>()? {
            self.0.push(row.skim(&mut self.1));
        }
        Ok(self)
    }
}
