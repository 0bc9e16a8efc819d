//! What moved: between two runs, and what was found out about it.

use eval_model::investigation::{Investigation, Symptom};
use eval_model::numbers::{self, count};
use eval_model::{Comparison, Flip, Move, MoveKind, NotCompared, Value, Verdict, names};

use crate::html::{Html, html};
use crate::state::{State, verdict_badge};
use crate::suite::At;
use crate::view::{Block, Facts, Section};
use crate::words;

/// The newest run against the last measured night, with at most `most` lines of each kind.
pub(super) fn tonight(suite: &At<'_>, most: usize) -> Vec<Block> {
    match not_yet(suite) {
        Some(why) => vec![Block::note(why)],
        None => comparison(suite, suite.changed, most),
    }
}

fn not_yet(suite: &At<'_>) -> Option<&'static str> {
    if suite.runs.last().is_some_and(|run| !run.measured) {
        Some("The newest run measured nothing, so there is nothing to compare.")
    } else {
        suite.changed.against.is_none().then_some("Comparisons start with the second measured run.")
    }
}

pub(super) fn in_one_line(suite: &At<'_>) -> Html {
    let changed = suite.changed;
    if let Some(why) = not_yet(suite) {
        return words::quiet(why);
    }
    if changed.is_quiet() {
        return html!("<span class=\"quiet\">{}</span>", quiet_line(suite, changed));
    }
    let moves = |kind| changed.moves.iter().filter(|moved| moved.kind == kind).count();
    let parts = [
        (changed.flips.len(), "verdict", "changed"),
        (moves(MoveKind::Regression), "metric", "worse"),
        (moves(MoveKind::Improvement), "metric", "better"),
        (moves(MoveKind::Change), "metric", "changed"),
        (changed.known_failures.len(), "known failure", "new"),
        (changed.not_run.len(), "cell", "not run"),
        (changed.gained.len(), "cell", "new"),
        (changed.lost.len(), "cell", "gone"),
        (changed.within_noise, "move", "within noise"),
    ];
    let parts = parts.into_iter().filter(|part| part.0 > 0);
    let parts = parts.map(|(number, noun, word)| html!("{} {}", count(number, noun), word));
    let worst = changed.moves.first().map(|moved| {
        let cell = suite.cell_link(&names::key(&moved.entry, &moved.cell));
        let movement = words::movement(moved.percent, moved.kind);
        let line = html!("{} {} {}", cell, words::clip(&moved.metric, 60), movement);
        Html::join([line].into_iter().chain(moved.disturbed.as_deref().map(words::disturbed)), " ")
    });
    let summary =
        words::dotted(parts.chain([words::some(&changed.toolchain, 2, words::field_change)]));
    Html::join([summary].into_iter().chain(worst), "<br>")
}

fn quiet_line(suite: &At<'_>, changed: &Comparison) -> Html {
    let since = changed.against.as_ref().map(|run| suite.ref_link(run)).unwrap_or_default();
    match changed.compared {
        _ if changed.within_noise > 0 => {
            html!(
                "Nothing unusual since {}. {}",
                since,
                changed.noise_in_words().unwrap_or_default()
            )
        }
        0 => html!("No verdict changed since {}. No metric was compared.", since),
        compared => html!(
            "Nothing changed since {}: the same verdicts, and {} within threshold.",
            since,
            count(compared, "metric")
        ),
    }
}

pub(super) fn comparison(suite: &At<'_>, changed: &Comparison, most: usize) -> Vec<Block> {
    let skipped = not_compared(&changed.not_compared, most);
    if changed.is_quiet() {
        return vec![Block::Note(quiet_line(suite, changed)), skipped];
    }
    let mut facts = Facts::default();
    facts.add("Compared with", changed.against.as_ref().map(|run| suite.ref_link(run)));
    facts.add("Toolchain and machine", words::some(&changed.toolchain, most, words::field_change));
    let not_run = words::some(&changed.not_run, most.min(8), |key| suite.cell_link(key));
    facts.add(format!("{} not run", count(changed.not_run.len(), "cell")), not_run);
    let known = words::some(&changed.known_failures, most, |key| suite.cell_link(key));
    facts.add("Now a known failure", known);
    facts.add("New cells", words::some(&changed.gained, most, |key| suite.cell_link(key)));
    facts.add("Cells gone", words::some(&changed.lost, most, |key| suite.cell_link(key)));
    let alias = |(old, new): &(String, String)| words::code(&eval_model::words::alias(old, new));
    facts.add("If renamed, add to aliases", words::some(&changed.renames, most, alias));
    let flip = |flip: &Flip| {
        // A job that ran to its end has not passed: its cells may have failed.
        let is_job = !suite.members_of(&flip.key).is_empty();
        let [before, after] = [flip.before, flip.after].map(|verdict| match verdict {
            Verdict::Pass | Verdict::Record if is_job => State::Unknown.badge_saying("ran"),
            _ => verdict_badge(verdict),
        });
        let verdicts = html!("{} → {}", before, after);
        [suite.cell_link(&flip.key), verdicts]
    };
    let columns = [("Cell", ""), ("Verdict", "num")];
    let flips = Block::table("Changed verdicts", &columns, &changed.flips, most, flip);
    let noise = Block::note(changed.noise_in_words().unwrap_or_default());
    vec![Block::Facts(facts), flips, moves(suite, &changed.moves, most), noise, skipped]
}

fn moves(suite: &At<'_>, moves: &[Move], most: usize) -> Block {
    let row = |moved: &Move| {
        let amount =
            |value: &Value| words::clipped(&numbers::with_unit(value, moved.unit.as_deref()), 40);
        // Rounding would make two checksums look alike.
        let exact = |value: &Value| words::code(&words::clip(&value.to_string(), 40));
        let [before, after] = [&moved.before, &moved.after]
            .map(|value| if moved.percent.is_some() { amount(value) } else { exact(value) });
        let cell = suite.cell_link(&names::key(&moved.entry, &moved.cell));
        let metric = html!("{} {}", cell, words::name(&moved.metric));
        let metric = Html::join(
            [metric].into_iter().chain(moved.disturbed.as_deref().map(words::disturbed)),
            "<br>",
        );
        [metric, before, after, words::movement(moved.percent, moved.kind)]
    };
    let columns =
        [("Metric", ""), ("Before", "num wide"), ("After", "num wide"), ("Change", "num")];
    Block::table("Metrics that moved", &columns, moves, most, row)
}

fn not_compared(skipped: &[NotCompared], most: usize) -> Block {
    let row = |skipped: &NotCompared| {
        let parts = [&skipped.entry, &skipped.cell, &skipped.metric];
        let place: Vec<_> = parts.into_iter().flatten().map(String::as_str).collect();
        let place = if place.is_empty() {
            Html::text("the whole run")
        } else {
            words::code(&place.join("::"))
        };
        [place, words::clipped(&skipped.reason, 300)]
    };
    let table =
        Block::table("Not compared", &[("Not compared", ""), ("Why", "")], skipped, most, row);
    let is_whole_run = skipped.iter().any(|it| it.entry.is_none());
    if is_whole_run {
        table
    } else {
        Block::fold(format!("{} not compared", skipped.len()), [table])
    }
}

pub(super) fn investigated(suite: &At<'_>) -> Section {
    let row = |found: &Investigation| {
        let cells = words::some(&found.symptoms, 3, |symptom| suite.cell_link(&symptom.key));
        let shown = found.symptoms.first().and_then(Symptom::shown).unwrap_or_default();
        [cells, suite.cause(found), words::clipped(&shown, 200)]
    };
    let columns = [("Cells", ""), ("Cause", ""), ("Paired runs", "wide")];
    let table = Block::table("Causes", &columns, &suite.judged.investigated, 40, row);
    Section::new("investigated", "Investigated after the newest run", [table])
}
