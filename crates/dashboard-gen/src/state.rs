//! How a suite, a run or a row is shown: a word, a glyph and a colour, so that none stands alone.

use eval_core::state::Health;
use eval_model::{Counts, Excuse, Row, Status, Timestamp, Verdict};
use serde::Serialize;

use crate::html::{Html, Markup, html};
use crate::words;

/// Ordered from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    Failing,
    /// The machine or the run broke.
    Broken,
    /// A file that may be the newest run was set aside.
    Unreadable,
    Late,
    /// Nothing fails, but a lasting regression stands.
    Regressed,
    Flaky,
    Partial,
    /// It did not fail when it last ran, but that is too long ago to count.
    Old,
    Recording,
    /// It did not pass, and its baseline allows for that.
    Excused,
    Passing,
    Skipped,
    Unknown,
}

impl State {
    pub(crate) fn of(health: Health) -> Self {
        match health {
            Health::Failing => Self::Failing,
            Health::Broken => Self::Broken,
            Health::Unreadable => Self::Unreadable,
            Health::Late => Self::Late,
            Health::Regressed => Self::Regressed,
            Health::Partial => Self::Partial,
            Health::Recording => Self::Recording,
            Health::Passing => Self::Passing,
            Health::NoRuns => Self::Unknown,
        }
    }

    pub(crate) fn of_run(status: Status) -> Self {
        Self::of(status.into())
    }

    pub(crate) fn of_verdict(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Passing,
            Verdict::Skip => Self::Skipped,
            Verdict::Record => Self::Recording,
            Verdict::Fail => Self::Failing,
        }
    }

    pub(crate) fn of_row(row: &Row) -> Self {
        match row.verdict {
            Verdict::Fail if !row.is_regression() => Self::Broken,
            _ if row.excuse().is_some() => Self::Excused,
            _ if row.is_flaky() => Self::Flaky,
            verdict => Self::of_verdict(verdict),
        }
    }

    pub(crate) fn of_counts(counts: Counts) -> Self {
        match counts {
            Counts { total: 0, .. } => Self::Unknown,
            Counts { fail: 1.., .. } => Self::Failing,
            _ if counts.true_skips() == counts.total => Self::Skipped,
            _ if counts.true_skips() > 0 => Self::Partial,
            Counts { record: 1.., .. } => Self::Recording,
            _ if counts.true_passes() < counts.total => Self::Excused,
            _ => Self::Passing,
        }
    }

    /// Its style's name, its glyph and its word.
    fn look(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Failing => ("failing", "✕", "Failing"),
            Self::Broken => ("broken", "!", "Broken machine"),
            Self::Unreadable => ("unreadable", "?", "Unreadable run"),
            Self::Late => ("late", "◷", "Late"),
            Self::Regressed => ("regressed", "↘", "Lasting regression"),
            Self::Flaky => ("flaky", "~", "Flaky"),
            Self::Partial => ("partial", "◐", "Partial"),
            Self::Old => ("old", "◷", "Old"),
            Self::Recording => ("recording", "◆", "Recording"),
            Self::Excused => ("excused", "≈", "As expected"),
            Self::Passing => ("passing", "✓", "Passing"),
            Self::Skipped => ("skipped", "○", "Skipped"),
            Self::Unknown => ("unknown", "·", "No runs yet"),
        }
    }

    /// Whether it reassures, which a result may only do while it is current.
    pub(crate) fn is_good(self) -> bool {
        matches!(self, Self::Recording | Self::Excused | Self::Passing)
    }

    pub(crate) fn label(self) -> &'static str {
        self.look().2
    }

    pub(crate) fn badge(self) -> Html {
        self.badge_saying(self.label())
    }

    pub(crate) fn badge_saying(self, label: &str) -> Html {
        self.with_glyph("badge", label)
    }

    pub(crate) fn with_glyph(self, style: &str, label: &str) -> Html {
        let (class, glyph, _) = self.look();
        let glyph = html!("<i aria-hidden=\"true\">{}</i>", glyph);
        html!("<span class=\"{} {}\">{} {}</span>", style, class, glyph, label)
    }

    /// A badge that the script turns to [`Self::Old`] once the reader's clock is past `due`.
    pub(crate) fn badge_until(self, label: &str, due: Timestamp) -> Html {
        let (class, glyph, _) = self.look();
        html!(
            "<span class=\"badge {}\" data-due=\"{}\"><i aria-hidden=\"true\">{}</i> {}</span>",
            class,
            words::iso(due),
            glyph,
            label
        )
    }

    /// A small square for a strip or a grid. These are too many to be stops for the Tab key.
    pub(crate) fn mark(self, href: Option<&str>, title: impl Markup) -> Html {
        let (class, glyph, _) = self.look();
        let Some(href) = href else {
            return html!("<span class=\"mark {}\" title=\"{}\">{}</span>", class, title, glyph);
        };
        html!(
            "<a class=\"mark {}\" href=\"{}\" title=\"{}\" tabindex=\"-1\">{}</a>",
            class,
            href,
            title,
            glyph
        )
    }
}

pub(crate) fn verdict_badge(verdict: Verdict) -> Html {
    State::of_verdict(verdict).badge_saying(verdict.as_str())
}

pub(crate) fn row_look(row: &Row) -> (State, &'static str) {
    let state = State::of_row(row);
    let word = match state {
        State::Broken => "broken",
        State::Flaky => "on retry",
        State::Excused => row.excuse().map_or("", Excuse::noun),
        _ => row.verdict.as_str(),
    };
    (state, word)
}

/// For a row that is shown with its run.
pub(crate) fn row_badge(row: &Row) -> Html {
    let (state, word) = row_look(row);
    state.badge_saying(word)
}
