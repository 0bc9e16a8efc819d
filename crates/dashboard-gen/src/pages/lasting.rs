//! Lasting changes, as the lists of a suite, a cell and the front page tell them.

use eval_model::numbers;
use eval_model::{Finding, MoveKind, Shape, Shift, ShiftState};

use super::measured::Measured;
use crate::html::{Html, html};
use crate::state::State;
use crate::suite::At;
use crate::view::{Block, COMMAND_CHARS, Facts, Item, Section};
use crate::words;

/// A finding with more series than this takes one row.
const SERIES_SHOWN: usize = 3;

pub(super) fn section(suite: &At<'_>) -> Section {
    let analysis = suite.analysis;
    let shifts = analysis.findings.iter().flat_map(|finding| {
        let per_row = if finding.shifts.len() > SERIES_SHOWN { finding.shifts.len() } else { 1 };
        finding.shifts.chunks(per_row).map(move |shifts| (finding, shifts))
    });
    let short = format!(" {} have too little history to judge.", analysis.short_series);
    let note = match (analysis.judged_series, analysis.short_series) {
        (0, 0) => String::new(),
        (0, _) => "There is too little history to tell a lasting change from noise.".to_owned(),
        (judged, unjudged) => {
            let found =
                if analysis.findings.is_empty() { "No step or drift in" } else { "Found among" };
            format!("{found} {judged} series.{}", if unjudged > 0 { &short } else { "" })
        }
    };
    Section::new("lasting", "Lasting changes", [table(suite, shifts, 100), Block::note(note)])
}

/// A row for each finding with some of its series.
pub(super) fn table<'a>(
    suite: &At<'_>,
    rows: impl Iterator<Item = (&'a Finding, &'a [Shift])>,
    most: usize,
) -> Block {
    let row = |(finding, shifts): (&Finding, &[Shift])| {
        let commits = (finding.shape != Shape::Alternation)
            .then(|| suite.commit_range(Some(&finding.last_good), suite.history.end_of(finding)));
        let toolchain = words::some(&finding.coincides, 3, words::field_change);
        let line =
            |shift: &Shift| html!("{} {}", suite.cell_link(&shift.key), shift_in_words(shift));
        let heading = (shifts.len() > 1).then(|| html!("<strong>{}</strong>", title(finding)));
        let more = (shifts.len() > SERIES_SHOWN)
            .then(|| words::quiet(format!("and {} more series", shifts.len() - SERIES_SHOWN)));
        let lines =
            heading.into_iter().chain(shifts.iter().take(SERIES_SHOWN).map(line)).chain(more);
        [
            Html::join(lines, "<br>"),
            suite.finding_link(finding, words::onset(finding)),
            Html::join(commits.into_iter().chain([toolchain]), "<br>"),
            // An open shift comes first.
            standing(&shifts[0]),
        ]
    };
    let columns = [("Series", ""), ("When", "wide"), ("What else changed", "wide"), ("Now", "num")];
    Block::table("Lasting changes", &columns, rows, most, row)
}

/// An open finding among what needs a look.
pub(super) fn item(suite: &At<'_>, finding: &Finding) -> Item {
    let open: Vec<_> =
        finding.shifts.iter().filter(|shift| shift.state == ShiftState::Open).collect();
    let (worst, is_single) = (open[0], finding.scope.cell.is_some());
    let name = if is_single { words::code(&worst.key) } else { title(finding) };
    let mut item = Item::new(State::Regressed, kind(finding), suite.finding_link(finding, name));
    let line = |shift: &&Shift| {
        let cell = (!is_single).then(|| suite.cell_link(&shift.key));
        Html::join(cell.into_iter().chain([shift_in_words(shift)]), " ")
    };
    let more =
        (open.len() > 4).then(|| words::quiet(format!("and {} more series", open.len() - 4)));
    item.reasons = open.iter().take(4).map(line).chain(more).collect();
    let chart = Measured::named(suite, &worst.key).map(|cell| cell.only(finding));
    item.chart = chart.and_then(|it| it.small_chart(&worst.metric, finding)).unwrap_or_default();
    item.facts = facts(suite, finding);
    let page = html!("{}: see it, or accept it", words::code(&finding.id));
    item.facts.add("Finding", suite.finding_link(finding, page));
    item.command = bisect_command(suite, finding).filter(|it| it.len() <= COMMAND_CHARS);
    item
}

/// What an open finding is called.
pub(super) fn kind(finding: &Finding) -> &'static str {
    match finding.shape {
        Shape::Drift => "Slow drift",
        Shape::Alternation => "Two levels",
        _ => "Lasting regression",
    }
}

/// Since when, why, and whether it is real.
pub(super) fn facts(suite: &At<'_>, finding: &Finding) -> Facts {
    let began = match finding.shape {
        Shape::Drift => "Began about",
        Shape::Alternation => "First seen",
        _ if finding.is_open() => "First bad run",
        _ => "First run after",
    };
    let mut facts = Facts::default();
    facts.add(began, suite.ref_link(&finding.first_bad));
    let fields = words::some(&finding.coincides, 4, words::field_change);
    if finding.shape == Shape::Alternation {
        let none = || words::quiet("no recorded field");
        facts.add("Told apart by", if fields.is_empty() { none() } else { fields });
    } else {
        let before = if finding.is_open() { "Last good run" } else { "Last run before" };
        facts.add(before, suite.ref_link(&finding.last_good));
        facts.add(
            "Commits",
            suite.commit_range(Some(&finding.last_good), suite.history.end_of(finding)),
        );
        facts.add("Changed then", fields);
    }
    suite.add_causes(&finding.investigations, &mut facts);
    facts.add("Evidence", finding.shifts.first().map(evidence));
    facts
}

/// For its worst series, unless there is nothing to search.
pub(super) fn bisect_command(suite: &At<'_>, finding: &Finding) -> Option<String> {
    let worst = finding.shifts.first().filter(|_| finding.needs_a_search())?;
    let (good, bad) = (&finding.last_good, suite.history.end_of(finding));
    suite.settings.bisect_command(&worst.key, Some(&worst.metric), good, bad)
}

/// What a finding's cells share.
pub(super) fn title(finding: &Finding) -> Html {
    Html::join(finding.title_with(|own| Html::text(own), words::code), "")
}

pub(super) fn standing(shift: &Shift) -> Html {
    match shift.state {
        ShiftState::Open => State::Regressed.badge_saying("open"),
        ShiftState::Recovered => State::Passing.badge_saying("recovered"),
        ShiftState::Acknowledged => words::tag("accepted"),
        ShiftState::Retired => words::tag("retired"),
        _ if shift.kind == MoveKind::Improvement => words::tag("a gain"),
        _ => words::tag("noted"),
    }
}

/// `latency 4.0 ms → 4.3 ms, +7.0% worse`.
pub(super) fn shift_in_words(shift: &Shift) -> Html {
    let [before, after] =
        [shift.before, shift.after].map(|level| words::amount(level, shift.unit.as_deref()));
    let movement = words::movement(shift.percent, shift.kind);
    let line = html!("{} {} → {}, {}", words::name(&shift.metric), before, after, movement);
    Html::join([line].into_iter().chain(shift.disturbed.as_deref().map(words::disturbed)), "<br>")
}

pub(super) fn evidence(shift: &Shift) -> String {
    let ratio = (shift.after - shift.before).abs() / shift.noise;
    let digits = if ratio < 100.0 { 2 } else { 3 };
    let size = match ratio < 1000.0 {
        true => format!("{} times the nightly noise", numbers::significant(ratio, digits)),
        false => "the series has no noise".to_owned(),
    };
    if shift.confirmed { format!("{size}; repeat runs agreed") } else { size }
}
