//! A suite's whole past by month, from the stored summary and the runs that were read.

use std::collections::BTreeMap;

use eval_model::summary::{self, Basis, Month, Year};
use eval_model::{Conditions, History, Series};

/// Empty where the charts of single runs already show everything.
#[derive(Default)]
pub(crate) struct LongView(BTreeMap<i16, Year>);

impl LongView {
    /// Of `history`, the newest `charted` runs are charted one by one.
    pub(crate) fn of(mut years: BTreeMap<i16, Year>, history: &History, charted: usize) -> Self {
        let read = summary::runs_by_month(history);
        let first_stored = Self::months_in(&years).next().map(|(month, _)| month);
        let reaches_further = first_stored.is_some_and(|it| Some(&it) < read.keys().next());
        if history.runs().len() <= charted && !reaches_further {
            return Self::default();
        }
        for year in years.values_mut() {
            year.rename(|key| history.todays_key(key));
        }
        for (month, runs) in read {
            let year = years.entry(month.year).or_default();
            if year.months[month.number].as_ref().is_none_or(|stored| stored.runs < runs.len()) {
                year.set(month.number, history, &runs);
            }
        }
        let has_a_line = Self::months_in(&years).count() > 1;
        Self(if has_a_line { years } else { BTreeMap::new() })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The months that have runs, oldest first.
    pub(crate) fn months(&self) -> impl Iterator<Item = (Month, &Basis)> {
        Self::months_in(&self.0)
    }

    /// One for each of [`Self::months`].
    pub(crate) fn conditions(&self) -> impl Iterator<Item = Conditions> {
        self.months().map(|(_, basis)| {
            let mut known = Conditions::default();
            [known.device, known.power_mode, known.measurement] = basis.conditions.clone();
            known
        })
    }

    fn months_in(years: &BTreeMap<i16, Year>) -> impl Iterator<Item = (Month, &Basis)> {
        years.iter().flat_map(|(&year, stored)| {
            let months = stored.months.iter().enumerate();
            months
                .filter_map(move |(number, basis)| Some((Month { year, number }, basis.as_ref()?)))
        })
    }

    /// One for each of [`Self::months`], in the unit that `series` has today. NaN is a gap.
    pub(crate) fn medians(&self, key: &str, metric: &str, series: &Series) -> Vec<f64> {
        let of_year = |year: &Year| {
            let line = year.cells.get(key).and_then(|lines| lines.get(metric));
            let medians =
                line.map(|line| line.converted(series.unit.as_deref())).unwrap_or_default();
            let with_runs = medians.into_iter().zip(&year.months).filter(|(_, it)| it.is_some());
            with_runs.map(|(median, _)| median.map_or(f64::NAN, f64::from)).collect::<Vec<_>>()
        };
        self.0.values().flat_map(of_year).collect()
    }
}
