//! The horizontal axes of a suite's charts, each drawn once for all its pages.

use std::sync::Arc;

use eval_model::summary::Basis;
use eval_model::{RunRef, names, numbers};

use super::links::At;
use crate::chart::{Slot, Timeline};
use crate::layout::CHARTED_RUNS;
use crate::words;

impl At<'_> {
    /// The run in the first slot.
    pub(crate) fn first_charted(&self) -> usize {
        self.runs.len().saturating_sub(CHARTED_RUNS)
    }

    pub(crate) fn slot_of(&self, run: &RunRef) -> Option<usize> {
        self.position_of(run)?.checked_sub(self.first_charted())
    }

    /// For a page in any suite's folder.
    pub(crate) fn timeline(&self) -> Arc<Timeline> {
        let known = &self.timelines;
        let own = if self.href("").is_empty() { &known.inside } else { &known.beside };
        Arc::clone(own.get_or_init(|| Timeline::new(self.timeline_id(), &self.slots()).into()))
    }

    pub(crate) fn bare_timeline(&self) -> Arc<Timeline> {
        let make = || Timeline::bare(self.timeline_id(), &self.slots()).into();
        Arc::clone(self.timelines.bare.get_or_init(make))
    }

    pub(crate) fn timeline_of_months(&self) -> Arc<Timeline> {
        let make = || Timeline::new("months".to_owned(), &self.month_slots()).into();
        Arc::clone(self.timelines.months.get_or_init(make))
    }

    fn timeline_id(&self) -> String {
        format!("runs-{}", names::slug(self.name()))
    }

    fn slots(&self) -> Vec<Slot> {
        let slot = |run: usize| {
            let (summary, changes) = (&self.runs[run], self.toolchain_changes(run));
            let tags = self.tags_of(run).map(|tag| format!(", {}", tag.name));
            let changed = changes.iter().map(|it| format!(", {} {}", it.name, it.after));
            let told: String = tags.chain(changed).collect();
            let date = summary.run.date();
            let doubt =
                if summary.disturbed.jobs().is_empty() { "" } else { ", a GPU was disturbed" };
            let manual = if summary.scheduled { "" } else { ", manual" };
            Slot {
                title: format!("{date}{manual}{doubt}{}", words::clip(&told, 80)),
                href: Some(self.run_href(run)),
                manual: !summary.scheduled,
                toolchain_changed: !changes.is_empty(),
                tag: self.tags_of(run).next_back().map(|tag| tag.name.to_owned()),
                date,
            }
        };
        (self.first_charted()..self.runs.len()).map(slot).collect()
    }

    fn month_slots(&self) -> Vec<Slot> {
        let months: Vec<_> = self.long_view.months().collect();
        let slot = |at: usize| {
            let (month, Basis { runs, conditions }) = months[at];
            let (date, earlier) = (month.to_string(), &months[at.saturating_sub(1)].1.conditions);
            let changed =
                conditions.iter().zip(earlier).filter(|(now, then)| then.is_some() && now != then);
            let told: String =
                changed.filter_map(|(now, _)| Some(format!(", {}", now.as_ref()?))).collect();
            let runs = numbers::count(*runs, "run");
            let title = format!("{}, {runs}{}", words::month(&date), words::clip(&told, 80));
            let tag = self.tags.iter().rfind(|tag| tag.month == Some(at));
            let tag = tag.map(|tag| tag.name.to_owned());
            Slot { title, toolchain_changed: !told.is_empty(), date, tag, ..Slot::default() }
        };
        (0..months.len()).map(slot).collect()
    }
}
