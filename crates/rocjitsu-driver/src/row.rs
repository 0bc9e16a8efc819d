//! The client's result row, against what was asked of it.

use std::fmt::Display;
use std::str::FromStr;

use decode::bench::BenchRow;

use crate::evidence::Evidence;
use crate::outcome::{Finding, Outcome};

pub(crate) const UNUSABLE: &str = "missing or failed numerical checks";

pub(crate) struct Row<'a>(pub(crate) BenchRow<'a>);

impl<'a> Row<'a> {
    /// The one result in the log. The client exits 0 without any when it finds no kernel.
    pub(crate) fn only(log: &'a Evidence) -> Result<Self, Finding> {
        if log.refusals > 0 {
            return Err(Finding::new(Outcome::Unsupported, "no heuristic solution"));
        }
        let mut rows = decode::bench::rows(&log.results);
        let found = match (rows.next(), rows.next()) {
            (Some(row), None) if !row.values.is_empty() => return Ok(Self(row)),
            (None, _) => "the client printed none",
            (Some(_), None) => "the client printed a header without its row",
            (Some(_), Some(_)) => "the client printed several",
        };
        Err(Finding::failed("expected one completed bench result").because(found.to_owned()))
    }

    fn get<T: FromStr>(&self, column: &str) -> Result<T, Finding> {
        let unusable = |detail| Finding::failed(UNUSABLE).because(detail);
        let missing = || unusable(format!("the row has no column {column}"));
        let text = self.0.get(column).ok_or_else(missing)?;
        text.parse().map_err(|_| unusable(format!("{column} is `{text}`")))
    }

    /// Fails with `reason` unless each column holds its value.
    pub(crate) fn echoes<T: FromStr + PartialEq + Display>(
        &self,
        reason: &str,
        columns: impl IntoIterator<Item = (&'static str, T)>,
    ) -> Result<(), Finding> {
        for (column, wanted) in columns {
            let found: T = self.get(column)?;
            if found != wanted {
                let detail = format!("{column} is {found}, not {wanted}");
                return Err(Finding::failed(reason).because(detail));
            }
        }
        Ok(())
    }

    /// The norm of the error, if the client's own comparison held. A NaN norm can stand beside good
    /// tolerances.
    pub(crate) fn verified_norm(&self) -> Result<f64, Finding> {
        for column in ["norm_error", "atol", "rtol"] {
            let value: f64 = self.get(column)?;
            if !value.is_finite() || value < 0.0 {
                return Err(Finding::failed("invalid numerical result")
                    .because(format!("{column} is {value}")));
            }
        }
        self.get("norm_error")
    }
}
