//! A finding in a few words.

use crate::numbers::{count, percent};
use crate::{Finding, Scope, Shape};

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
