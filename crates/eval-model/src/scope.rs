//! What the cells of a finding share, and how that is said.

use serde::Serialize;

use crate::numbers::{count, percent};
use crate::{Finding, Shape};

/// What separates a finding's cells from the rest of the suite. While the finding is open, this
/// speaks of its open regressions.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scope {
    /// How many cells moved; with a family, how many of that.
    pub cells: usize,
    /// The key, if only one cell moved.
    pub cell: Option<String>,
    /// The size of the family that they make up, if there is one. Without `entry` and `part`, it is
    /// the whole suite.
    pub family: Option<usize>,
    /// The family's entry.
    pub entry: Option<String>,
    /// A word of the family's names, such as `bf16` or `batch=4`, or their start and a `*`.
    pub part: Option<String>,
    /// How many cells outside the family moved too.
    pub others: usize,
    /// The device, if the suite has run on several.
    pub device: Option<String>,
    /// The median move.
    pub percent: Option<f64>,
}

impl Finding {
    /// The title in pieces: Owlet's own words, and the names that a workload or a machine chose.
    #[doc(hidden)]
    pub fn title_with<T>(&self, own: impl Fn(&str) -> T, name: impl Fn(&str) -> T) -> Vec<T> {
        let Scope { cells, cell, family, entry, part, others, device, .. } = &self.scope;
        let mut pieces = Vec::new();
        let mut say = |words: &str, named: Option<&String>| {
            pieces.push(own(words));
            pieces.extend(named.map(|named| name(named)));
        };
        match *family {
            None if cell.is_some() => say("", cell.as_ref()),
            None => say(&count(*cells, "cell"), None),
            Some(all) if entry.is_none() && part.is_none() => match all - cells {
                0 => say(&format!("the whole suite ({all} cells)"), None),
                _ => say(&format!("the whole suite ({cells} of {all} cells)"), None),
            },
            Some(all) => {
                let share = if *cells == all { "all" } else { &format!("{cells} of the") };
                say(&format!("{share} {all} "), part.as_ref());
                say(if part.is_some() { " cells" } else { "cells" }, None);
                entry.iter().for_each(|entry| say(" of ", Some(entry)));
            }
        }
        if *others > 0 {
            say(&format!(" and {}", count(*others, "other")), None);
        }
        device.iter().for_each(|device| say(" on ", Some(device)));
        let size = self.scope.percent.map(percent);
        let field = self.coincides.first();
        if self.shape == Shape::Alternation {
            say(", alternating between two levels", None);
            size.iter().for_each(|size| say(&format!(" ({size})"), None));
            field.iter().for_each(|field| say(" with the ", Some(&field.name)));
            return pieces;
        }
        size.iter().for_each(|size| say(&format!(", {size}"), None));
        if let Some(field) = field.filter(|_| self.shape == Shape::Step && cell.is_none()) {
            say(", on the night that ", Some(&field.name));
            say(" changed", None);
        }
        pieces
    }
}
