//! A suite's distant past in little room: one median a month for each series.

use std::collections::BTreeMap;
use std::fmt;

use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use crate::{History, Series, Timestamp, numbers, units};

const VERSION: u64 = 1;

/// The folder of a suite's years, from the root of the history branch.
pub fn folder_of(suite: &str) -> String {
    format!("summary/{suite}")
}

/// A calendar month in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Month {
    pub year: i16,
    /// From 0 for January.
    pub number: usize,
}

impl Month {
    pub fn of(time: Timestamp) -> Self {
        let date = Offset::UTC.to_datetime(time);
        Self { year: date.year(), number: date.month() as usize - 1 }
    }
}

/// `2026-01`.
impl fmt::Display for Month {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04}-{:02}", self.year, self.number + 1)
    }
}

/// The scheduled runs of each month. Values are only compared within one device, power mode and
/// method, so a month has those of its last run.
pub fn runs_by_month(history: &History) -> BTreeMap<Month, Vec<usize>> {
    let (runs, mut months) = (history.runs(), BTreeMap::<_, Vec<_>>::new());
    for (at, run) in runs.iter().enumerate().filter(|(_, run)| run.is_measured_night()) {
        months.entry(Month::of(run.place.ended)).or_default().push(at);
    }
    for members in months.values_mut() {
        let last = &runs[members[members.len() - 1]].conditions;
        members.retain(|&run| runs[run].conditions.changes(last).is_empty());
    }
    months
}

/// One file of the summary.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Year {
    /// From January on.
    pub months: [Option<Basis>; 12],
    /// By key and metric.
    pub cells: BTreeMap<String, BTreeMap<String, Line>>,
}

/// What a month's medians were taken from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    pub runs: usize,
    /// Device, power mode and method.
    pub conditions: [Option<String>; 3],
}

/// One series over a year.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    pub medians: [Option<f32>; 12],
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u64,
    summary: T,
}

impl Year {
    /// Makes the month `number` that of these `runs`; with none, it is emptied.
    pub fn set(&mut self, number: usize, history: &History, runs: &[usize]) {
        let lines = self.cells.values_mut().flat_map(BTreeMap::values_mut);
        lines.for_each(|line| line.medians[number] = None);
        self.months[number] = runs.last().map(|&last| {
            let known = history.runs()[last].conditions.clone();
            Basis {
                runs: runs.len(),
                conditions: [known.device, known.power_mode, known.measurement],
            }
        });
        let mut values = Vec::new();
        for (key, cell) in history.cells() {
            for (metric, series) in &cell.series {
                values.clear();
                values.extend(runs.iter().filter_map(|&run| series.number(run)));
                let Some(median) = numbers::median(&mut values) else { continue };
                let line = self.cells.entry(key.clone()).or_default();
                let line = line.entry(metric.clone()).or_default();
                *line = line.in_unit_of(series);
                line.medians[number] = Some(median as f32).filter(|median| median.is_finite());
            }
        }
        self.cells.retain(|_, lines| {
            lines.retain(|_, line| line.medians.iter().any(Option::is_some));
            !lines.is_empty()
        });
    }

    /// Files each cell under the key that `current` gives it, if any.
    pub fn rename(&mut self, current: impl Fn(&str) -> Option<String>) {
        let renamed: Vec<_> =
            self.cells.keys().filter_map(|key| Some((key.clone(), current(key)?))).collect();
        for (old, new) in renamed {
            for (metric, earlier) in self.cells.remove(&old).unwrap_or_default() {
                let lines = self.cells.entry(new.clone()).or_default();
                let line = lines.entry(metric).or_insert_with(|| earlier.clone());
                let earlier = earlier.converted(line.unit.as_deref());
                line.medians = std::array::from_fn(|month| line.medians[month].or(earlier[month]));
            }
        }
    }

    pub fn from_json(text: &[u8]) -> Result<Self, String> {
        match serde_json::from_slice::<Stored<Self>>(text) {
            Ok(Stored { version: VERSION, summary }) => Ok(summary),
            Ok(Stored { version, .. }) => Err(format!("it has version {version}, which is newer")),
            Err(error) => Err(format!("it is damaged ({error})")),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(&Stored { version: VERSION, summary: self })
            .expect("it has only text keys")
            + "\n"
    }
}

impl Line {
    /// Its medians in `unit`; none if that measures something else.
    pub fn converted(&self, unit: Option<&str>) -> [Option<f32>; 12] {
        let factor = units::factor(self.unit.as_deref(), unit);
        self.medians.map(|median| Some((f64::from(median?) * factor?) as f32))
    }

    fn in_unit_of(&self, series: &Series) -> Self {
        Self { medians: self.converted(series.unit.as_deref()), unit: series.unit.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Metric, Record, Row, Verdict};

    /// Each run is its date, device, cell, value and unit.
    fn year(runs: &[(&str, &str, &str, f64, &str)], mut year: Year) -> Year {
        let mut history = History::default();
        for &(date, device, cell, value, unit) in runs {
            let mut row = Row::new("e", Some(cell.into()), Verdict::Pass);
            row.metrics.insert("time".into(), Metric::new(value).with_unit(unit));
            let time = format!("2025-{date}T06:00:00Z").parse().unwrap();
            let mut record = Record::new("nightly", time, vec![row]);
            record.machine.device = Some(device.into());
            history.push(record);
        }
        runs_by_month(&history).iter().for_each(|(it, runs)| year.set(it.number, &history, runs));
        Year::from_json(year.to_json().as_bytes()).unwrap()
    }

    #[test]
    fn a_month_is_the_median_on_its_last_device() {
        let runs =
            [("01", "old", 99.0), ("02", "new", 1.0), ("03", "new", 50.0), ("04", "new", 2.0)];
        let dates = runs.map(|(day, ..)| format!("02-{day}"));
        let runs =
            std::array::from_fn::<_, 4, _>(|n| (&*dates[n], runs[n].1, "c", runs[n].2, "ms"));
        let year = year(&runs, Year::default());
        assert_eq!(year.cells["e::c"]["time"].medians[..3], [None, Some(2.0), None]);
        assert_eq!(year.months[1].as_ref().unwrap().runs, 3);
    }

    #[test]
    fn a_line_outlasts_a_new_unit_and_a_new_name() {
        let first = year(&[("01-01", "d", "c", 2.0, "s")], Year::default());
        let second = year(&[("02-01", "d", "c", 3000.0, "ms")], first);
        let mut third = year(&[("03-01", "d", "new", 4.0, "s")], second);
        third.rename(|key| (key == "e::c").then(|| "e::new".to_owned()));
        assert_eq!(Vec::from_iter(third.cells.keys()), ["e::new"]);
        assert_eq!(third.cells["e::new"]["time"].medians[..3], [2.0, 3.0, 4.0].map(Some));
    }
}
